/* The descriptors of perf script text, plain and aggregated. */
#include "perf_script/line.h"
#include "perf_script/perf_script.h"
#include "registry.h"

enum {
    STRONG_BID = 28,
    WEAK_BID = 10,
    LINES_PROBED = 1000,
    MOST_FOREIGN_LINES = 32,
    BYTES_PROBED_FOR_TEXT = 64
};

struct probe_result {
    unsigned bid;
    bool has_counts;
};

/* How surely a line by itself is perf's. */
static unsigned bid_for_line(struct pc_text text, const struct pc_script_line *line)
{
    struct pc_text branches = line->branches;
    struct pc_text fields;
    struct profconv_branch branch;
    struct pc_script_record record;
    if (pc_take_branch(&branches, &branch, &fields) || pc_text_starts_with(text, "# captured on") ||
        (line->kind == PC_LINE_RECORD && pc_script_record_parse(line->detail, &record) &&
         record.is_change))
        return STRONG_BID;
    bool is_padded_address = line->has_address && pc_text_trim(text).length <= 16 &&
                             text.length == 17 && pc_is_blank(text.bytes[0]);
    bool has_labels = line->has_time && line->task != PROFCONV_ANY_PROCESS;
    bool has_named_branches = line->kind == PC_LINE_NAMED_BRANCHES && pc_has_branch_flags(text);
    return is_padded_address || has_labels || has_named_branches ? WEAK_BID : 0;
}

static struct probe_result examine(struct pc_text prefix)
{
    struct probe_result result = {0};
    size_t evidence = 0;
    size_t foreign = 0;
    struct pc_text text;
    if (memchr(prefix.bytes, '\0', pc_min(prefix.length, BYTES_PROBED_FOR_TEXT)))
        return result;
    size_t lines = 0; /* that say something */
    while (lines < LINES_PROBED && foreign < MOST_FOREIGN_LINES && pc_take_line(&prefix, &text)) {
        struct pc_script_line line;
        pc_script_line_parse(text, &line);
        unsigned bid = bid_for_line(text, &line);
        result.bid = bid > result.bid ? bid : result.bid;
        result.has_counts |= line.kind == PC_LINE_COUNT;
        lines += line.kind != PC_LINE_COMMENT && line.kind != PC_LINE_BLANK;
        evidence += bid != 0;
        foreign += line.kind == PC_LINE_UNREADABLE;
    }
    /* Messages from perf may lie among its output, but bare addresses must stand alone. */
    if (result.bid == WEAK_BID && foreign > evidence / 8)
        result.bid = 0;
    return result;
}

static unsigned probe_plain(const void *prefix, size_t size)
{
    struct probe_result result = examine((struct pc_text){prefix, size});
    return result.has_counts ? 0 : result.bid;
}

static unsigned probe_aggregated(const void *prefix, size_t size)
{
    struct probe_result result = examine((struct pc_text){prefix, size});
    return result.has_counts ? result.bid : 0;
}

const struct profconv_format pc_format_perfscript = {
    .size = sizeof(struct profconv_format),
    .name = "perfscript",
    .description = "the text that `perf script` prints",
    .extensions = (const char *const[]){".perfscript", NULL},
    .kinds = PROFCONV_TRACE,
    .flags = PROFCONV_FORMAT_TEXT | PROFCONV_FORMAT_RECORDED,
    .probe = probe_plain,
    .read_trace = pc_script_read,
    .open_trace_writer = pc_script_open_writer,
    .close_trace_writer = pc_script_close_writer,
};

const struct profconv_format pc_format_aggperfscript = {
    .size = sizeof(struct profconv_format),
    .name = "aggperfscript",
    .description = "perf script text with each distinct sample once, after its count",
    .extensions = (const char *const[]){".aggperfscript", NULL},
    .kinds = PROFCONV_TRACE,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe_aggregated,
    .read_trace = pc_script_read,
    .open_trace_writer = pc_script_open_aggregating_writer,
    .close_trace_writer = pc_script_close_writer,
};
