#include "lcov/lcov.h"
#include "model/coverage/record.h"
#include "model/saturation.h"
#include "support/io/lines.h"
#include "support/io/source_text.h"
#include "support/text/quantities.h"

struct reader {
    struct pc_line_reader lines;
    struct pc_coverage *coverage;
    struct profconv_sink path, label;
    struct pc_points *points; /* of the open section, or NULL */
    size_t added;             /* in it */
    struct pc_map leaders;    /* the line of each FNL, by its index */
    bool lists_lines, claims_lines;
    bool has_saturated;
    uint64_t negative_counts;
};

static void reader_deinit(struct reader *self)
{
    pc_line_reader_deinit(&self->lines);
    pc_buffer_deinit(&self->path);
    pc_buffer_deinit(&self->label);
    pc_map_deinit(&self->leaders);
}

unsigned pc_lcov_probe(const void *prefix, size_t size)
{
    struct pc_text rest = {prefix, size};
    (void)pc_take_prefix(&rest, PC_BYTE_ORDER_MARK);
    for (struct pc_text line; pc_take_content_line(&rest, &line);) {
        line = pc_text_trim(line);
        if (!pc_text_starts_with(line, "TN:"))
            return pc_text_starts_with(line, "SF:") || pc_text_starts_with(line, "KF:") ? 28 : 0;
    }
    return 0;
}

/* Up to the next comma, which goes too, or to the end. */
static struct pc_text take_field(struct pc_text *rest)
{
    const char *comma = memchr(rest->bytes, ',', rest->length);
    struct pc_text field = comma ? pc_text_between(rest->bytes, comma) : *rest;
    *rest = pc_text_from(*rest, field.length + (comma != NULL));
    return pc_text_trim(field);
}

static struct profconv_error *parse_number(struct pc_text field, const char *what, uint64_t limit,
                                           uint64_t *ret)
{
    struct pc_text rest = field;
    if (!pc_take_decimal(&rest, ret) || rest.length)
        return pc_error(MALFORMED, "expected %s, not '%.*s'", what, PC_QUOTE(field));
    return *ret <= limit
               ? NULL
               : pc_error(MALFORMED, "%s is at most %" PRIu64 ", not %" PRIu64, what, limit, *ret);
}

static struct profconv_error *parse_u32(struct pc_text field, const char *what, uint32_t limit,
                                        uint32_t *ret)
{
    uint64_t number = 0;
    PC_TRY(parse_number(field, what, limit, &number));
    *ret = (uint32_t)number;
    return NULL;
}

static struct profconv_error *take_line_number(struct pc_text *rest,
                                               struct pc_coverage_point *point)
{
    uint32_t line = 0;
    PC_TRY(parse_u32(take_field(rest), "a line number", PC_MAX_SOURCE_LINES, &line));
    point->line = line & (2 * PC_MAX_SOURCE_LINES - 1);
    return NULL;
}

/* Counters that raced give negative counts, which llvm-cov prints modulo 2^64. */
static struct profconv_error *parse_count(struct reader *self, struct pc_text field,
                                          struct pc_coverage_point *point)
{
    bool has_sign = field.length > 1 && pc_take_prefix(&field, "-");
    PC_TRY(parse_number(field, "a count", UINT64_MAX, &point->count));
    if (has_sign || point->count > INT64_MAX) {
        point->count = 0;
        self->negative_counts++;
    }
    point->was_evaluated = true;
    return NULL;
}

static struct profconv_error *add(struct reader *self, struct pc_coverage_point *point)
{
    bool conflicts = false;
    self->added++;
    point->key.line = point->key.measure == PROFCONV_FUNCTIONS ? 0 : point->line;
    PC_TRY(pc_add_point(self->points, point, 1, &self->has_saturated, &conflicts));
    return conflicts ? pc_other_version(pc_buffer_text(&self->path)) : NULL;
}

static struct profconv_error *add_labelled(struct reader *self, struct pc_coverage_point *point,
                                           struct pc_text label)
{
    label = pc_text_trim(label);
    if (label.length == 0)
        return pc_error(MALFORMED, "the record lacks a name");
    PC_TRY(pc_names_intern(&self->coverage->tracefile.labels, label, &point->key.label));
    return add(self, point);
}

static uint32_t checksum_of(struct pc_text text)
{
    return text.length ? (uint32_t)pc_text_hash(text) | 1 : 0;
}

/* DA:LINE,COUNT[,CHECKSUM] */
static struct profconv_error *read_line_count(struct reader *self, struct pc_text rest)
{
    struct pc_coverage_point point = {.key.measure = PROFCONV_LINES};
    PC_TRY(take_line_number(&rest, &point));
    PC_TRY(parse_count(self, take_field(&rest), &point));
    point.checksum = checksum_of(take_field(&rest));
    self->lists_lines = true;
    return point.line ? add(self, &point) : NULL;
}

/* VER:VERSION */
static struct profconv_error *read_version(struct reader *self, struct pc_text rest)
{
    return add(self, &(struct pc_coverage_point){.key.measure = PROFCONV_LINES,
                                                 .checksum = checksum_of(rest)});
}

/* FN:LINE,[END,]NAME */
static struct profconv_error *read_function(struct reader *self, struct pc_text rest)
{
    struct pc_coverage_point point = {.key.measure = PROFCONV_FUNCTIONS};
    PC_TRY(take_line_number(&rest, &point));
    struct pc_text name = pc_text_trim(rest);
    bool has_end =
        pc_take_decimal(&name, &(uint64_t){0}) && pc_take_prefix(&name, ",") && name.length;
    return add_labelled(self, &point, has_end ? name : rest);
}

static struct profconv_error *add_function_count(struct reader *self, uint32_t line,
                                                 struct pc_text rest)
{
    struct pc_coverage_point point = {.key.measure = PROFCONV_FUNCTIONS,
                                      .line = line & (2 * PC_MAX_SOURCE_LINES - 1)};
    PC_TRY(parse_count(self, take_field(&rest), &point));
    return add_labelled(self, &point, rest);
}

/* FNDA:COUNT,NAME */
static struct profconv_error *read_function_count(struct reader *self, struct pc_text rest)
{
    return add_function_count(self, 0, rest);
}

/* FNL:INDEX,LINE[,END] */
static struct profconv_error *read_leader(struct reader *self, struct pc_text rest)
{
    uint64_t index = 0;
    struct pc_coverage_point point = {0};
    struct pc_map_entry *leader = NULL;
    PC_TRY(parse_number(take_field(&rest), "an index", UINT32_MAX, &index));
    PC_TRY(take_line_number(&rest, &point));
    PC_TRY(pc_map_insert(&self->leaders, index, &leader));
    leader->value = point.line;
    return NULL;
}

/* FNA:INDEX,COUNT,NAME */
static struct profconv_error *read_alias(struct reader *self, struct pc_text rest)
{
    uint64_t index = 0;
    PC_TRY(parse_number(take_field(&rest), "an index", UINT32_MAX, &index));
    const struct pc_map_entry *leader = pc_map_find(&self->leaders, index);
    return leader ? add_function_count(self, (uint32_t)leader->value, rest)
                  : pc_error(MALFORMED, "no FNL record before it has the index %" PRIu64, index);
}

/* LINE,[e|f][U]BLOCK */
static struct profconv_error *take_block(struct pc_text *rest, struct pc_coverage_point *point)
{
    PC_TRY(take_line_number(rest, point));
    struct pc_text block = take_field(rest);
    if (pc_take_prefix(&block, "e") || pc_take_prefix(&block, "f"))
        point->edge = block.bytes[-1] == PC_EDGE_LETTERS[1] ? 1 : 2;
    point->is_unreachable = pc_take_prefix(&block, "U");
    return parse_u32(block, "a block number", UINT32_MAX, &point->key.block);
}

/* BRDA:LINE,BLOCK,BRANCH,COUNT, where the branch may be an expression with commas. */
static struct profconv_error *read_branch(struct reader *self, struct pc_text rest)
{
    struct pc_coverage_point point = {.key.measure = PROFCONV_BRANCHES};
    PC_TRY(take_block(&rest, &point));
    const char *comma = memrchr(rest.bytes, ',', rest.length);
    if (!comma)
        return pc_error(MALFORMED, "expected BRDA:LINE,BLOCK,BRANCH,COUNT");
    struct pc_text count = pc_text_trim(pc_text_between(comma + 1, rest.bytes + rest.length));
    if (!pc_text_is(count, "-"))
        PC_TRY(parse_count(self, count, &point));
    return add_labelled(self, &point, pc_text_between(rest.bytes, comma));
}

/* MCDC:LINE,SIZE,SENSE,COUNT,INDEX,EXPRESSION */
static struct profconv_error *read_condition(struct reader *self, struct pc_text rest)
{
    struct pc_coverage_point point = {.key.measure = PROFCONV_CONDITIONS};
    PC_TRY(take_block(&rest, &point));
    struct pc_text sense = take_field(&rest);
    if (!pc_text_is(sense, "t") && !pc_text_is(sense, "f"))
        return pc_error(MALFORMED, "expected t or f, not '%.*s'", PC_QUOTE(sense));
    PC_TRY(parse_count(self, take_field(&rest), &point));
    self->label.used = 0;
    pc_put_text(&self->label, sense);
    pc_put_char(&self->label, ',');
    pc_put_text(&self->label, rest);
    PC_TRY(pc_sink_check(&self->label));
    return add_labelled(self, &point, pc_buffer_text(&self->label));
}

/* LF:LINES */
static struct profconv_error *read_line_total(struct reader *self, struct pc_text rest)
{
    uint64_t total = 0;
    PC_TRY(parse_number(take_field(&rest), "a number of lines", UINT64_MAX, &total));
    self->claims_lines |= total > 0;
    return NULL;
}

static struct profconv_error *unended_section(const struct reader *self)
{
    return pc_error(
        MALFORMED,
        "the section of %.*s has no end_of_record, so it was cut short; write the file again",
        PC_QUOTE(pc_buffer_text(&self->path)));
}

static struct profconv_error *open_section(struct reader *self, struct pc_text path)
{
    if (self->points)
        return unended_section(self);
    self->path.used = 0;
    pc_put_plain_path(&self->path, pc_text_of(""), pc_text_trim(path));
    PC_TRY(pc_sink_check(&self->path));
    path = pc_buffer_text(&self->path);
    if (path.length == 0 || pc_text_trim(path).length < path.length ||
        memchr(path.bytes, '\0', path.length))
        return pc_error(MALFORMED, "expected the path of a source file");
    pc_map_deinit(&self->leaders);
    return pc_points_of_path(self->coverage, path, &self->points);
}

static struct profconv_error *read_record(struct reader *self, struct pc_text line)
{
    static const struct {
        const char *tag;
        struct profconv_error *(*read)(struct reader *self, struct pc_text rest);
    } records[] = {
        {"DA:", read_line_count},
        {"BRDA:", read_branch},
        {"FN:", read_function},
        {"FNDA:", read_function_count},
        {"FNL:", read_leader},
        {"FNA:", read_alias},
        {"MCDC:", read_condition},
        {"VER:", read_version},
        {"LF:", read_line_total},
        {"LH:", NULL},
        {"FNF:", NULL},
        {"FNH:", NULL},
        {"BRF:", NULL},
        {"BRH:", NULL},
        {"MCF:", NULL},
        {"MCH:", NULL},
    };
    for (size_t i = 0; i < PC_COUNT_OF(records); i++) {
        if (!pc_take_prefix(&line, records[i].tag))
            continue;
        if (!self->points)
            return pc_error(MALFORMED, "no SF record says which source file this is of");
        return records[i].read ? records[i].read(self, line) : NULL;
    }
    /* Files that were joined may lack the line end between them. */
    if (pc_take_prefix(&line, "end_of_record") && self->points) {
        pc_points_close(pc_take(&self->points), self->added);
        self->added = 0;
    }
    if (pc_take_prefix(&line, "SF:") || pc_take_prefix(&line, "KF:"))
        return open_section(self, line);
    if (line.length == 0 || pc_text_starts_with(line, "TN:"))
        return NULL;
    return pc_error(MALFORMED, "'%.*s' is no record of a tracefile", PC_QUOTE(line));
}

struct profconv_error *pc_lcov_read(const struct profconv_session *session,
                                    struct profconv_source *source,
                                    const struct profconv_read_options *options,
                                    struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_coverage_create(&into->coverage));
    PC_CLEANUP(reader_deinit) struct reader self = {pc_line_reader_over(source),
                                                    .coverage = into->coverage};
    for (;;) {
        struct pc_text line;
        PC_TRY(pc_read_line(&self.lines, &line));
        if (line.length == 0)
            break;
        (void)pc_take_prefix(&line, PC_BYTE_ORDER_MARK);
        PC_TRY(pc_line_locate(&self.lines, read_record(&self, line)));
    }
    if (self.points)
        return pc_line_locate(&self.lines, unended_section(&self));
    if (self.claims_lines && !self.lists_lines)
        return pc_error(UNSUPPORTED,
                        "it has only totals, and no count of any line; export it with the details");
    const char *name = profconv_source_name(source);
    if (self.negative_counts)
        pc_warn(session,
                "%s: took 0 for %" PRIu64 " negative count%s, as threads that race leave them",
                name, self.negative_counts, pc_plural(self.negative_counts));
    if (self.has_saturated)
        pc_warn_of_saturation(session, name);
    pc_sort_source_files(into->coverage);
    return NULL;
}
