#include "perf_script/boundary.h"

#include "perf_script/line.h"
#include "support/base/limits.h"

/* How far to look back. A longer run of bare addresses is a list of samples, and not a stack. */
enum { MOST_BARE_FRAMES = 256, MOST_LINES = 4 * PC_MAX_NESTING, MOST_LINES_AFTER_COUNT = 64 };

/* Removes the last line from whole lines, and parses it. */
static bool take_last_line(struct pc_text *lines, struct pc_script_line *ret)
{
    if (lines->length == 0)
        return false;
    const char *newline = memrchr(lines->bytes, '\n', lines->length - 1);
    struct pc_text last = pc_text_from(*lines, newline ? (size_t)(newline + 1 - lines->bytes) : 0);
    lines->length -= last.length;
    struct pc_text text = last;
    (void)pc_take_line(&last, &text);
    pc_script_line_parse(text, ret);
    return true;
}

static bool is_between_samples(enum pc_line_kind kind)
{
    return kind == PC_LINE_BLANK || kind == PC_LINE_RECORD || kind == PC_LINE_COMMENT;
}

/* The length of `lines`, less a count at their end, which belongs with the sample that follows. */
static size_t without_count(struct pc_text lines)
{
    struct pc_text before = lines;
    struct pc_script_line line;
    for (int i = 0; i < MOST_LINES_AFTER_COUNT && take_last_line(&before, &line); i++) {
        if (line.kind == PC_LINE_COUNT)
            return before.length;
        if (!is_between_samples(line.kind))
            break;
    }
    return lines.length;
}

size_t pc_script_last_boundary(struct pc_text lines)
{
    struct pc_text before = lines;
    size_t bare_frames = 0;
    size_t data_end = 0; /* of the line below, if that may be a physical address */
    for (int i = 0; i < MOST_LINES && bare_frames < MOST_BARE_FRAMES; i++) {
        struct pc_text through = before;
        struct pc_script_line line;
        if (!take_last_line(&before, &line))
            return 0;
        if (line.branches.length || line.kind == PC_LINE_UNREADABLE ||
            line.kind == PC_LINE_NAMED_BRANCHES)
            return through.length;
        if (line.kind == PC_LINE_BLANK || line.kind == PC_LINE_RECORD)
            return without_count(through);
        if (line.kind == PC_LINE_COUNT || line.kind == PC_LINE_COLUMNS)
            return without_count(before);
        if (line.kind == PC_LINE_FRAME && data_end)
            return data_end;
        data_end = line.kind == PC_LINE_ADDRESS && line.may_be_data ? through.length : 0;
        bare_frames += line.kind == PC_LINE_ADDRESS;
    }
    return lines.length;
}
