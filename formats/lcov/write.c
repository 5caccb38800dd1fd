#include "lcov/lcov.h"
#include "model/coverage/walk.h"

struct writer {
    unsigned parts;
    bool has_branches;
    uint64_t branch_mask;
    const struct pc_names *labels;
};

/* The format has no escapes, so a line break would start a record of its own. */
static struct profconv_error *put_last_field(struct profconv_sink *out, struct pc_text text)
{
    if (memchr(text.bytes, '\n', text.length))
        return pc_error(UNSUPPORTED, "'%.*s' holds a line break, which lcov cannot; write JSON",
                        PC_QUOTE(text));
    pc_put_text(out, text);
    pc_put_char(out, '\n');
    return NULL;
}

/* Most of a file is such fields, and most of their numbers are below 10,000. Their lengths cannot
 * be predicted, so no branch depends on them. */
__attribute__((always_inline)) static inline void
put_field(struct profconv_sink *out, const char *before, uint64_t number, char after)
{
    if (number >= 10000) {
        pc_put_string(out, before);
        pc_put_decimal(out, number);
        pc_put_char(out, after);
        return;
    }
    size_t length = strlen(before);
    char *room = pc_sink_reserve(out, length + 5);
    if (!room)
        return;
    uint32_t pairs = (uint32_t)number / 100 | (uint32_t)number % 100 << 16;
    uint32_t tens = pairs * 103 >> 10 & 0x000f000f;
    uint32_t digits = tens | (pairs - 10 * tens) << 8;
    unsigned zeros = (unsigned)__builtin_ctz(digits | 1 << 24) / 8;
    digits = (digits | 0x30303030) >> 8 * zeros;
    memcpy(mempcpy(room, before, length), &digits, sizeof digits);
    length += sizeof digits - zeros;
    room[length] = after;
    out->used += length + 1;
}

static struct profconv_error *put_functions(struct profconv_sink *out,
                                            const struct pc_file_coverage *file)
{
    for (size_t i = 0; i < file->function_count; i++) {
        put_field(out, "FN:", pc_line_of(file->functions[i].function.start), ',');
        PC_TRY(put_last_field(out, file->functions[i].function.name));
    }
    for (size_t i = 0; i < file->function_count; i++) {
        put_field(out, "FNDA:", file->functions[i].function.count, ',');
        pc_put_text(out, file->functions[i].function.name);
        pc_put_char(out, '\n');
    }
    return NULL;
}

static void put_branches(const struct writer *writer, struct profconv_sink *out,
                         const struct pc_file_coverage *file)
{
    for (size_t i = 0, pair = 0; i < file->line_branch_count; i++) {
        const struct pc_line_branch *branch = &file->line_branches[i];
        pair = i && branch[-1].line == branch->line ? pair + 1 : 0;
        bool was_reached = (branch->counts[0] | branch->counts[1]) & writer->branch_mask;
        for (size_t side = 0; side < 2; side++) {
            put_field(out, "BRDA:", branch->line, ',');
            put_field(out, "", pair, ',');
            put_field(out, "", 2 * pair + side, ',');
            if (was_reached)
                put_field(out, "", branch->counts[side] & writer->branch_mask, '\n');
            else
                pc_put_string(out, "-\n");
        }
    }
}

static void put_point(const struct writer *writer, struct profconv_sink *out,
                      const struct pc_coverage_point *point)
{
    struct pc_text label = pc_name_text(writer->labels, point->key.label);
    bool is_branch = point->key.measure == PROFCONV_BRANCHES;
    size_t before_count = is_branch ? label.length : 1;
    put_field(out, is_branch ? "BRDA:" : "MCDC:", point->line, ',');
    pc_put(out, &PC_EDGE_LETTERS[point->edge], point->edge != 0);
    put_field(out, point->is_unreachable ? "U" : "", point->key.block, ',');
    pc_put(out, label.bytes, before_count);
    pc_put_char(out, ',');
    if (point->was_evaluated)
        pc_put_decimal(out, point->count);
    else
        pc_put_char(out, '-');
    pc_put_text(out, pc_text_from(label, before_count));
    pc_put_char(out, '\n');
}

static void put_figure(struct profconv_sink *out, const char *found, const char *hit,
                       struct profconv_covered figure)
{
    put_field(out, found, figure.total, '\n');
    put_field(out, hit, figure.covered, '\n');
}

static struct profconv_error *put_file(void *data, const struct pc_file_visit *visit)
{
    const struct writer *writer = data;
    const struct pc_file_coverage *file = visit->file;
    struct profconv_sink *out = visit->out;
    pc_put_string(out, "SF:");
    PC_TRY(put_last_field(out, file->path));
    if (writer->parts & PC_FILE_NAMES)
        PC_TRY(put_functions(out, file));
    put_figure(out, "FNF:", "FNH:", file->summary.of[PROFCONV_FUNCTIONS]);
    for (size_t i = 0; i < file->line_count; i++) {
        put_field(out, "DA:", file->lines[i].line, ',');
        put_field(out, "", file->lines[i].count, '\n');
    }
    for (size_t i = 0; i < file->branch_point_count; i++)
        put_point(writer, out, file->branch_points[i]);
    if (!file->branch_points)
        put_branches(writer, out, file);
    else if (file->summary.of[PROFCONV_CONDITIONS].total && writer->has_branches)
        put_figure(out, "MCF:", "MCH:", file->summary.of[PROFCONV_CONDITIONS]);
    if (writer->has_branches)
        put_figure(out, "BRF:", "BRH:", file->summary.of[PROFCONV_BRANCHES]);
    put_figure(out, "LF:", "LH:", file->summary.of[PROFCONV_LINES]);
    pc_put_string(out, "end_of_record\n");
    return NULL;
}

struct profconv_error *pc_lcov_write(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink)
{
    struct writer writer = {
        .parts = PC_FILE_SUMMARY,
        .has_branches = !profconv_setting_flag(options, "skip-branches"),
        .branch_mask = session->options.match_llvm ? UINT32_MAX : UINT64_MAX,
        .labels = &from->coverage->tracefile.labels,
    };
    if (profconv_setting_flag(options, "branches-apart"))
        PC_TRY(pc_require_regions(from->coverage, "`write.branches-apart`"));
    if (!profconv_setting_flag(options, "summary-only")) {
        writer.parts |= PC_FILE_LINES | (writer.has_branches ? PC_FILE_LINE_BRANCHES : 0);
        writer.parts |= profconv_setting_flag(options, "skip-functions") ? 0 : PC_FILE_NAMES;
        writer.parts |=
            profconv_setting_flag(options, "branches-apart") ? PC_FILE_BRANCHES_APART : 0;
    }
    return pc_walk_files(session, from->coverage,
                         &(struct pc_file_walk){writer.parts, put_file, .data = &writer}, sink);
}
