#include "report/figures/locate.h"

struct pc_located_binary {
    struct pc_sites sites;
    struct pc_site_table by_location; /* whatever is called there */
};

void pc_source_locator_deinit(struct pc_source_locator *locator)
{
    for (size_t i = 0; i < locator->binaries.count; i++) {
        pc_sites_deinit(&locator->binaries.items[i].sites);
        pc_site_table_deinit(&locator->binaries.items[i].by_location);
    }
    free(locator->binaries.items);
    profconv_binary_close(locator->opened);
}

static struct profconv_error *add_binary(struct pc_source_locator *locator,
                                         const struct profconv_session *session,
                                         const struct profconv_binary *binary)
{
    const struct pc_samples *samples = locator->samples;
    const struct pc_layout *layout = pc_binary_layout(binary);
    if (!layout->has_debug_info || (samples->is_probe_based && !layout->uses_probes)) {
        pc_warn(session, "%s has no %s, so it tells no source lines", profconv_binary_path(binary),
                layout->has_debug_info ? "pseudo probes" : "debug information");
        return NULL;
    }
    PC_TRY(pc_vector_push(&locator->binaries,
                          {.sites = {session, binary, .by_probes = samples->is_probe_based}}));
    struct pc_located_binary *added = &locator->binaries.items[locator->binaries.count - 1];
    PC_TRY(pc_sites_add(&added->sites, &samples->names));
    for (size_t i = 0; i < added->sites.table.count; i++) {
        struct pc_site site = added->sites.table.items[i];
        struct pc_site *first = NULL;
        site.key.callee = PC_NO_CALLEE;
        PC_TRY(pc_site_table_insert(&added->by_location, site.key, &first));
        *first = first->address ? *first : site;
    }
    return NULL;
}

struct profconv_error *pc_source_locator_init(struct pc_source_locator *locator,
                                              const struct profconv_session *session,
                                              const struct pc_samples *samples,
                                              const struct profconv_show_options *options)
{
    locator->samples = samples;
    for (size_t i = 0; i < options->binary_count; i++)
        PC_TRY(add_binary(locator, session, options->binaries[i]));
    if (options->source_folder && !options->binary_count && !samples->binary_path)
        return pc_error(USAGE, "`show.source_folder` needs the binary; give `job.binary_paths`");
    if (options->binary_count || !samples->binary_path)
        return NULL;
    PC_OWNED(error) struct profconv_error *error =
        profconv_binary_open(session, samples->binary_path, NULL, &locator->opened);
    if (!error)
        return add_binary(locator, session, locator->opened);
    if (profconv_error_code(error) == PROFCONV_ERROR_MEMORY)
        return pc_take(&error);
    pc_warn(session, "source lines are left out: %s", profconv_error_message(error));
    return NULL;
}

/* A line that has no code is counted from the function's first. A probe without code has none. */
static struct profconv_error *find_frame(struct pc_located_binary *binary, struct profconv_name name,
                                         struct profconv_location location,
                                         struct pc_source_frame *ret)
{
    struct pc_sites *sites = &binary->sites;
    pc_name function = 0;
    PC_TRY(pc_sites_name(sites, name, &function));
    const struct pc_site *site = pc_site_table_find(
        &binary->by_location, pc_site_key_of(sites, function, location, PC_NO_CALLEE));
    if (site)
        return pc_sites_frame(sites, function, site->address, ret);
    const struct pc_map_entry *any = pc_map_find(&sites->addresses, function);
    if (!any || sites->by_probes)
        return NULL;
    PC_TRY(pc_sites_frame(sites, function, any->value, ret));
    bool is_line_zero = ((ret->first_line + location.line) & UINT16_MAX) == 0;
    ret->line = is_line_zero ? 0 : ret->first_line + location.line;
    if (!is_line_zero && location.line > INT16_MAX)
        *ret = (struct pc_source_frame){0};
    return NULL;
}

struct profconv_error *pc_locate_detail(struct pc_source_locator *locator, pc_name function,
                                        struct pc_source_lines *lines,
                                        struct profconv_function_detail *detail)
{
    struct pc_source_frame frame = {0};
    for (size_t i = 0; i < locator->binaries.count && !frame.function.length; i++)
        PC_TRY(find_frame(&locator->binaries.items[i],
                          pc_public_name(&locator->samples->names, function), detail->location,
                          &frame));
    PC_BUFFER(path);
    struct pc_source_line line;
    pc_put_source_path(&path, frame.file);
    PC_TRY(pc_sink_check(&path));
    PC_TRY(pc_source_line_at(lines, pc_buffer_text(&path), frame.line, &line));
    detail->file = line.file;
    detail->source_line = line.file ? frame.line : 0;
    detail->source_text = line.text;
    return NULL;
}
