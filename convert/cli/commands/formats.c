/* profconv formats. */
#include "options/groups.h"
#include "run.h"

static struct profconv_error *run_formats(struct run *run)
{
    static const char row[] = "%-14s %-5s %-6s %-16s %s\n";
    if (run->operands.count)
        return usage_error("formats takes no file; `profconv show FILE` tells a file's format");
    TRY(open_printed(run, run->settings.output));
    struct profconv_sink *sink = run->printed.sink;
    profconv_sink_printf(sink, row, "FORMAT", "READ", "WRITE", "EXTENSION", "DESCRIPTION");
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(run->session, i)); i++) {
        profconv_sink_printf(
            sink, row, format->name, format->read || format->read_trace ? "yes" : "-",
            format->write || format->open_trace_writer ? "yes" : "-",
            format->extensions && format->extensions[0] ? format->extensions[0] : "-",
            format->description);
    }
    return NULL;
}

const struct command formats_command = {
    .name = "formats",
    .operands = "",
    .summary = "list the file formats",
    .description = "The names are those that --format and --from take.",
    .examples = EXAMPLES({"profconv formats", "what is read and what is written"}),
    .groups = GROUPS(&output_options, &general_options),
    .run = run_formats,
};
