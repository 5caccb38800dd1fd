#include "model/coverage/record.h"

#include "support/base/limits.h"

/* A value is an index, and below it a tag. The operator belongs to the use of an expression. */
enum { ZERO_TAG, COUNTER_TAG, DIFFERENCE_TAG, SUM_TAG, TAG_COUNT };

/* A region's head is its value, unless the tag is zero and the index is not. */
enum { EXPANSION_BIT = 4, HEAD_SHIFT = 3 };
#define GAP_BIT (UINT32_C(1) << 31)

enum { FEWEST_REGION_BYTES = 5 };

#define NO_EXPRESSION UINT32_MAX

struct pc_expression {
    uint64_t operands[2]; /* values, each replaced by its count once `known` has passed it */
    uint32_t waiting;     /* while it is being worked out: the value that needs it */
    uint8_t known;
    bool is_begun;
};

struct decoding {
    struct pc_cursor cursor;
    struct pc_record_decoder *room;
    const uint64_t *counts;
    uint64_t count_count;   /* 0 where it never ran */
    uint64_t largest_count; /* any above is negative, and stands for 0 */
    bool fits;
};

void pc_record_decoder_deinit(struct pc_record_decoder *decoder)
{
    free(decoder->files.items);
    free(decoder->regions.items);
    free(decoder->branches.items);
    free(decoder->mcdc_regions.items);
    free(decoder->expressions.items);
}

static struct pc_cursor cursor_of(const struct pc_coverage *coverage,
                                  const struct pc_mapping_record *record)
{
    struct pc_cursor cursor = coverage->sections.items[record->section];
    cursor.at = record->bytes;
    cursor.end = record->bytes + record->size;
    return cursor;
}

#define damaged(cursor, ...)                                                                       \
    pc_error_prefix(pc_cursor_error(cursor, MALFORMED, __VA_ARGS__), "damaged coverage mapping: ")

static struct profconv_error *read_file_count(struct pc_cursor *cursor, uint32_t *ret)
{
    PC_TRY(pc_read_uleb_count(cursor, 2, ret));
    return *ret ? NULL : damaged(cursor, "a function has no file");
}

static inline struct profconv_error *read_path(struct pc_cursor *cursor,
                                               const struct pc_file_table *table, pc_name *ret)
{
    uint64_t index = 0;
    PC_TRY(pc_read_uleb(cursor, &index));
    if (index >= table->count)
        return damaged(cursor, "file %" PRIu64 " is not in a table of %u", index, table->count);
    *ret = table->paths[index];
    return NULL;
}

struct profconv_error *pc_record_paths(const struct pc_coverage *coverage,
                                       const struct pc_mapping_record *record, pc_path_list *paths,
                                       bool *ret_is_placeholder)
{
    struct pc_cursor cursor = cursor_of(coverage, record);
    uint32_t count = 0;
    PC_TRY(read_file_count(&cursor, &count));
    paths->count = 0;
    PC_TRY(pc_vector_reserve(paths, count));
    for (; paths->count < count; paths->count++)
        PC_TRY(read_path(&cursor, &coverage->tables.items[record->table],
                         &paths->items[paths->count]));
    static const uint8_t one_region_of_zero[] = {0, 1, ZERO_TAG};
    *ret_is_placeholder = count == 1 && pc_cursor_left(&cursor) > sizeof one_region_of_zero &&
                          memcmp(cursor.at, one_region_of_zero, sizeof one_region_of_zero) == 0;
    return NULL;
}

/* ---- Counts */

static inline uint64_t count_of_leaf(struct decoding *self, uint64_t value)
{
    uint64_t index = value / TAG_COUNT;
    if (value % TAG_COUNT == ZERO_TAG)
        return 0;
    if (index < self->count_count)
        return self->counts[index];
    self->fits &= self->count_count == 0;
    return 0;
}

static inline uint64_t count_of_known(const struct pc_expression *expression, uint64_t value)
{
    const uint64_t *operands = expression->operands;
    return value % TAG_COUNT == SUM_TAG ? operands[0] + operands[1] : operands[0] - operands[1];
}

/* Chains of expressions are too deep for recursion, so each one notes which waits for it. */
static struct profconv_error *work_out(struct decoding *self, uint64_t value, uint64_t *ret)
{
    struct pc_expression *all = self->room->expressions.items;
    for (uint32_t waiting = NO_EXPRESSION;;) {
        uint64_t index = value / TAG_COUNT;
        if (value % TAG_COUNT < DIFFERENCE_TAG) {
            *ret = count_of_leaf(self, value);
        } else if (index >= self->room->expressions.count) {
            return damaged(&self->cursor, "there is no expression %" PRIu64, index);
        } else if (all[index].known == 2) {
            *ret = count_of_known(&all[index], value);
        } else if (all[index].is_begun) {
            return damaged(&self->cursor, "expression %" PRIu64 " depends on itself", index);
        } else {
            all[index].is_begun = true;
            all[index].waiting = waiting;
            waiting = (uint32_t)value;
            value = all[index].operands[0];
            continue;
        }
        if (waiting == NO_EXPRESSION)
            return NULL;
        struct pc_expression *user = &all[waiting / TAG_COUNT];
        user->operands[user->known++] = *ret;
        value = user->known == 2 ? waiting : user->operands[1];
        waiting = user->known == 2 ? user->waiting : waiting;
    }
}

/* Threads that race, fork and longjmp leave counters whose difference is negative. */
static inline struct profconv_error *evaluate(struct decoding *self, uint64_t value, uint64_t *ret)
{
    const struct pc_record_decoder *room = self->room;
    uint64_t index = value / TAG_COUNT;
    if (value % TAG_COUNT < DIFFERENCE_TAG)
        *ret = count_of_leaf(self, value);
    else if (index < room->expressions.count && room->expressions.items[index].known == 2)
        *ret = count_of_known(&room->expressions.items[index], value);
    else
        PC_TRY(work_out(self, value, ret));
    *ret = *ret > self->largest_count ? 0 : *ret;
    return NULL;
}

static struct profconv_error *read_expressions(struct decoding *self)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb_count(&self->cursor, 2, &count));
    if (count >= NO_EXPRESSION / TAG_COUNT)
        return damaged(&self->cursor, "a function has %u expressions", count);
    PC_TRY(pc_vector_reserve(&self->room->expressions, count));
    self->room->expressions.count = count;
    for (size_t i = 0; i < count; i++) {
        struct pc_expression *expression = &self->room->expressions.items[i];
        *expression = (struct pc_expression){0};
        PC_TRY(pc_read_uleb(&self->cursor, &expression->operands[0]));
        PC_TRY(pc_read_uleb(&self->cursor, &expression->operands[1]));
    }
    return NULL;
}

/* ---- Regions */

struct range {
    pc_position start, end;
    bool is_gap;
};

struct stored_range {
    uint32_t lines_on, column, line_count, end_column;
};

static struct profconv_error *read_long_range(struct pc_cursor *cursor, struct stored_range *ret)
{
    PC_TRY(pc_read_uleb32(cursor, &ret->lines_on));
    PC_TRY(pc_read_uleb32(cursor, &ret->column));
    PC_TRY(pc_read_uleb32(cursor, &ret->line_count));
    return pc_read_uleb32(cursor, &ret->end_column);
}

/* Nearly every range is four numbers of one byte, and for a gap four more bytes with its bit. Gaps
 * come and go at random, so nothing here branches on them. The section's padding may be read. */
static inline bool take_short_range(struct pc_cursor *cursor, struct stored_range *ret)
{
    uint64_t word = pc_load_u64(cursor->at);
    uint32_t is_gap = (word & UINT64_C(0xffffffff80808080)) == UINT64_C(0x0880808080000000);
    size_t size = 4 + 4 * (size_t)is_gap;
    if ((word & (UINT32_C(0x80808080) ^ is_gap * GAP_BIT)) || size > pc_cursor_left(cursor))
        return false;
    *ret = (struct stored_range){word & 0x7f, word >> 8 & 0x7f, word >> 16 & 0x7f,
                                 (word >> 24 & 0x7f) | is_gap * GAP_BIT};
    cursor->at += size;
    return true;
}

/* `range` holds the range before, whose line this one's is counted from. */
__attribute__((always_inline)) static inline struct profconv_error *
read_range(struct pc_cursor *cursor, struct range *range)
{
    struct stored_range stored;
    if (!take_short_range(cursor, &stored)) {
        struct stored_range long_one;
        PC_TRY(read_long_range(cursor, &long_one));
        stored = long_one;
    }
    uint64_t line = (uint64_t)pc_line_of(range->start) + stored.lines_on;
    if (line + stored.line_count > PC_MAX_SOURCE_LINES)
        return pc_cursor_error(cursor, LIMIT, "a region ends past line %d, which is the limit",
                               PC_MAX_SOURCE_LINES);
    uint32_t end_column = stored.end_column & ~GAP_BIT;
    bool has_whole_lines = (stored.column | end_column) == 0;
    range->is_gap = stored.end_column & GAP_BIT;
    range->start = pc_position_at((uint32_t)line, has_whole_lines ? 1 : stored.column);
    range->end = pc_position_at((uint32_t)line + stored.line_count,
                                has_whole_lines ? UINT32_MAX : end_column);
    return range->start <= range->end ? NULL : damaged(cursor, "a region ends before it starts");
}

static inline struct profconv_error *read_branch(struct decoding *self, uint32_t file_id,
                                                 bool is_condition, struct range *range)
{
    struct pc_record_decoder *room = self->room;
    PC_TRY(pc_vector_reserve(&room->branches, 1));
    struct pc_branch *branch = &room->branches.items[room->branches.count];
    for (size_t side = 0; side < 2; side++) {
        uint64_t value = 0;
        PC_TRY(pc_read_uleb(&self->cursor, &value));
        PC_TRY(evaluate(self, value, &branch->counts[side]));
        branch->is_folded[side] = value % TAG_COUNT == ZERO_TAG;
    }
    uint32_t ids[3] = {0};
    for (size_t i = 0; is_condition && i < PC_COUNT_OF(ids); i++)
        PC_TRY(pc_read_uleb32(&self->cursor, &ids[i]));
    PC_TRY(read_range(&self->cursor, range));
    branch->start = range->start;
    branch->end = range->end;
    branch->file_id = file_id;
    branch->is_condition = is_condition;
    uint32_t index = (uint32_t)room->branches.count++;
    if (!is_condition)
        return NULL;
    if (ids[0] == 0)
        return damaged(&self->cursor, "a condition has no ID");
    return pc_vector_push(
        &room->mcdc_regions,
        {false, range->start, range->end, file_id, .branch = index, ids[0] - 1, {ids[1], ids[2]}});
}

static struct profconv_error *read_decision(struct decoding *self, uint32_t file_id,
                                            struct range *range)
{
    struct pc_mcdc_region decision = {.is_decision = true, .file_id = file_id};
    PC_TRY(pc_read_uleb32(&self->cursor, &decision.bitmap_position));
    PC_TRY(pc_read_uleb32(&self->cursor, &decision.condition_count));
    PC_TRY(read_range(&self->cursor, range));
    decision.start = range->start;
    decision.end = range->end;
    return pc_vector_push(&self->room->mcdc_regions, decision);
}

/* For the region that is about to be added. */
static struct profconv_error *link_expansion(struct decoding *self, uint32_t file_id, uint64_t id)
{
    struct pc_record_decoder *room = self->room;
    const struct pc_function_file *parent = &room->files.items[file_id];
    if (id <= file_id || id >= room->files.count || room->files.items[id].depth)
        return damaged(&self->cursor, "file ID %u cannot expand file ID %" PRIu64, file_id, id);
    if (parent->depth == PC_MAX_NESTING)
        return pc_cursor_error(&self->cursor, LIMIT, "macros are nested more than %d deep",
                               PC_MAX_NESTING);
    struct pc_function_file *file = &room->files.items[id];
    file->parent = file_id;
    file->expansion = (uint32_t)room->regions.count;
    file->depth = parent->depth + 1;
    file->is_under_main_file = parent->is_under_main_file;
    return NULL;
}

static inline struct profconv_error *read_region(struct decoding *self, uint32_t file_id,
                                                 struct range *range)
{
    uint64_t head = 0;
    PC_TRY(pc_read_uleb(&self->cursor, &head));
    uint64_t number = head >> HEAD_SHIFT;
    struct pc_region *region = &self->room->regions.items[self->room->regions.count];
    enum pc_region_kind kind = PC_CODE_REGION;
    region->count = region->expanded = 0;
    if (head % TAG_COUNT != ZERO_TAG) {
        PC_TRY(evaluate(self, head, &region->count));
    } else if (head & EXPANSION_BIT) {
        PC_TRY(link_expansion(self, file_id, number));
        kind = PC_EXPANSION_REGION;
        region->expanded = (uint32_t)number;
    } else if (number == PC_BRANCH_REGION || number == PC_CONDITION_REGION) {
        return read_branch(self, file_id, number == PC_CONDITION_REGION, range);
    } else if (number == PC_DECISION_REGION) {
        return read_decision(self, file_id, range);
    } else if (number == PC_SKIPPED_REGION) {
        kind = PC_SKIPPED_REGION;
    } else if (number != PC_CODE_REGION) {
        return damaged(&self->cursor, "there is no kind of region %" PRIu64, number);
    }
    PC_TRY(read_range(&self->cursor, range));
    region->start = range->start;
    region->end = range->end;
    region->kind = kind == PC_CODE_REGION ? range->is_gap * PC_GAP_REGION : kind;
    self->room->regions.count++;
    return NULL;
}

static struct profconv_error *read_regions(struct decoding *self, uint32_t file_id)
{
    struct pc_record_decoder *room = self->room;
    struct pc_function_file *file = &room->files.items[file_id];
    uint32_t count = 0;
    PC_TRY(pc_read_uleb_count(&self->cursor, FEWEST_REGION_BYTES, &count));
    PC_TRY(pc_vector_reserve(&room->regions, count));
    file->first_region = (uint32_t)room->regions.count;
    file->first_branch = (uint32_t)room->branches.count;
    struct range range = {0};
    for (size_t i = 0; i < count; i++)
        PC_TRY(read_region(self, file_id, &range));
    file->region_end = (uint32_t)room->regions.count;
    file->branch_end = (uint32_t)room->branches.count;
    return NULL;
}

/* An expansion counts as the first region that it expands to, which may be another expansion. */
static void count_expansions(struct pc_function *function)
{
    for (size_t id = function->file_count; id-- > 1;) {
        const struct pc_function_file *file = &function->files[id];
        if (file->depth && file->first_region < file->region_end)
            function->regions[file->expansion].count = function->regions[file->first_region].count;
    }
}

struct profconv_error *pc_record_decode(const struct pc_coverage *coverage, size_t index,
                                        struct pc_record_decoder *decoder, struct pc_arena *arena,
                                        struct pc_function *ret, bool *ret_fits)
{
    const struct pc_mapping_record *record = &coverage->records.items[index];
    if (index + PC_LATER < coverage->records.count)
        pc_prefetch_records(record + PC_SOONER, record + PC_LATER);
    struct decoding self = {
        .cursor = cursor_of(coverage, record),
        .room = decoder,
        .counts = record->counters ? record->counters->counts : NULL,
        .count_count = record->counters ? record->counters->count_count : 0,
        .largest_count = coverage->keeps_negative_counts ? UINT64_MAX : INT64_MAX,
        .fits = true,
    };
    uint32_t file_count = 0;
    PC_TRY(read_file_count(&self.cursor, &file_count));
    decoder->files.count = decoder->regions.count = decoder->branches.count = 0;
    decoder->mcdc_regions.count = decoder->expressions.count = 0;
    PC_TRY(pc_vector_append(&decoder->files, NULL, file_count));
    decoder->files.items[0].is_under_main_file = true;
    for (size_t id = 0; id < file_count; id++)
        PC_TRY(read_path(&self.cursor, &coverage->tables.items[record->table],
                         &decoder->files.items[id].path));
    PC_TRY(read_expressions(&self));
    for (uint32_t id = 0; id < file_count; id++)
        PC_TRY(read_regions(&self, id));

    *ret = (struct pc_function){.record = (uint32_t)index,
                                .files = decoder->files.items,
                                .regions = decoder->regions.items,
                                .branches = decoder->branches.items,
                                .file_count = file_count,
                                .region_count = (uint32_t)decoder->regions.count,
                                .branch_count = (uint32_t)decoder->branches.count};
    count_expansions(ret);
    if (ret->region_count == 0)
        return damaged(&self.cursor, "a function has no region");
    ret->count = ret->regions[0].count;
    ret->start = ret->regions[0].start;
    *ret_fits = self.fits;
    if (!arena || decoder->mcdc_regions.count == 0)
        return NULL;
    return pc_cursor_locate(&self.cursor, pc_make_decisions(decoder->mcdc_regions.items,
                                                            decoder->mcdc_regions.count,
                                                            record->counters, arena, ret));
}

struct profconv_error *pc_function_keep(struct pc_function *function, struct pc_arena *arena)
{
    PC_TRY(pc_arena_copy(arena, &function->files, function->files, function->file_count));
    PC_TRY(pc_arena_copy(arena, &function->regions, function->regions, function->region_count));
    return pc_arena_copy(arena, &function->branches, function->branches, function->branch_count);
}
