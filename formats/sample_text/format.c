/* The descriptor of the text format, and how it is recognized. */
#include "registry.h"
#include "sample_text/sample_text.h"

enum { HEADER_EVIDENCE = 16, BODY_EVIDENCE = 12 };

static bool is_body_line(struct pc_text line)
{
    struct profconv_location location;
    bool is_indented = pc_is_blank(line.bytes[0]);
    line = pc_text_trim(line);
    return is_indented && (pc_text_starts_with(line, "!") ||
                           (pc_take_location(&line, &location) && pc_text_starts_with(line, ":")));
}

static unsigned probe(const void *prefix, size_t size)
{
    struct pc_text rest = {prefix, size};
    struct pc_text line;
    struct pc_text_header header;
    if (!pc_take_content_line(&rest, &line) || memchr(line.bytes, '\0', line.length))
        return 0;
    if (pc_is_blank(line.bytes[0]) || !pc_parse_text_header(pc_text_trim(line), &header))
        return 0;
    bool has_body = pc_take_content_line(&rest, &line) && is_body_line(line);
    return HEADER_EVIDENCE + (has_body ? BODY_EVIDENCE : 0);
}

static const struct profconv_format_option options[] = {
    {"split-layout", PROFCONV_OPTION_FLAG, NULL, "set apart the functions that have no inlinees",
     true},
    {0},
};

const struct profconv_format pc_format_text = {
    .size = sizeof(struct profconv_format),
    .name = "text",
    .description = "LLVM's sample profile as text",
    .extensions = (const char *const[]){".txt", NULL},
    .kinds = PROFCONV_SAMPLES,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = pc_read_sample_text,
    .write = pc_write_sample_text,
    .options = options,
};
