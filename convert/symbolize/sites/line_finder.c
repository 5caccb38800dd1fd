#include "symbolize/sites/line_finder.h"

void pc_line_finder_deinit(struct pc_line_finder *finder)
{
    pc_sites_deinit(&finder->sites);
    pc_site_table_deinit(&finder->by_location);
}

struct profconv_error *pc_line_finder_init(struct pc_line_finder *finder,
                                           const struct profconv_session *session,
                                           const struct profconv_binary *binary,
                                           const struct pc_samples *samples)
{
    *finder =
        (struct pc_line_finder){.sites = {session, binary, .by_probes = samples->is_probe_based}};
    const struct pc_layout *layout = pc_binary_layout(binary);
    if (!layout->has_debug_info || (samples->is_probe_based && !layout->uses_probes)) {
        pc_warn(session, "%s has no %s, so it tells no source lines", profconv_binary_path(binary),
                layout->has_debug_info ? "pseudo probes" : "debug information");
        return NULL;
    }
    PC_TRY(pc_sites_add(&finder->sites, &samples->names));
    for (size_t i = 0; i < finder->sites.table.count; i++) {
        struct pc_site site = finder->sites.table.items[i];
        struct pc_site *first = NULL;
        site.key.callee = PC_NO_CALLEE;
        PC_TRY(pc_site_table_insert(&finder->by_location, site.key, &first));
        *first = first->address ? *first : site;
    }
    return NULL;
}

/* A line that has no code is counted from the function's first. A probe without code has none. */
struct profconv_error *pc_find_line(struct pc_line_finder *finder, struct profconv_name function,
                                    struct profconv_location location, struct pc_source_frame *ret)
{
    struct pc_sites *sites = &finder->sites;
    pc_name name = 0;
    *ret = (struct pc_source_frame){0};
    if (sites->addresses.count == 0)
        return NULL;
    PC_TRY(pc_sites_name(sites, function, &name));
    const struct pc_site *site = pc_site_table_find(
        &finder->by_location, pc_site_key_of(sites, name, location, PC_NO_CALLEE));
    if (site)
        return pc_sites_frame(sites, name, site->address, ret);
    const struct pc_map_entry *any = pc_map_find(&sites->addresses, name);
    if (!any || sites->by_probes)
        return NULL;
    PC_TRY(pc_sites_frame(sites, name, any->value, ret));
    bool is_line_zero = ((ret->first_line + location.line) & UINT16_MAX) == 0;
    ret->line = is_line_zero ? 0 : ret->first_line + location.line;
    if (!is_line_zero && location.line > INT16_MAX)
        *ret = (struct pc_source_frame){0};
    return NULL;
}
