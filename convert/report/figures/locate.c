#include "report/figures/locate.h"

void pc_source_locator_deinit(struct pc_source_locator *locator)
{
    for (size_t i = 0; i < locator->binaries.count; i++)
        pc_line_finder_deinit(&locator->binaries.items[i]);
    free(locator->binaries.items);
    profconv_binary_close(locator->opened);
}

static struct profconv_error *add_binary(struct pc_source_locator *locator,
                                         const struct profconv_session *session,
                                         const struct profconv_binary *binary)
{
    PC_TRY(pc_vector_append(&locator->binaries, NULL, 1));
    return pc_line_finder_init(&locator->binaries.items[locator->binaries.count - 1], session,
                               binary, locator->samples);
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
    if (pc_is_out_of_memory(error))
        return pc_take(&error);
    pc_warn(session, "source lines are left out: %s", profconv_error_message(error));
    return NULL;
}

struct profconv_error *pc_locate_detail(struct pc_source_locator *locator, pc_name function,
                                        struct pc_source_lines *lines,
                                        struct profconv_function_detail *detail)
{
    struct pc_source_frame frame = {0};
    for (size_t i = 0; i < locator->binaries.count && !frame.function.length; i++)
        PC_TRY(pc_find_line(&locator->binaries.items[i],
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
