/* Reading .memprofraw: one or more dumps of the profiling runtime, in versions 2 to 5. */
#include "model/raw_heap/raw_heap.h"
#include "registry.h"
#include "support/base/table.h"
#include "support/io/source.h"

#define MAGIC UINT64_C(0xff6d70726f667281)

enum {
    OLDEST_VERSION = 2,
    VERSION_WITH_HISTOGRAMS = 4,
    VERSION_WITH_SHORT_COUNTS = 5,
    NEWEST_VERSION = 5,
};

enum { WORD = sizeof(uint64_t), HEADER_SIZE = 6 * WORD, WINDOW_SIZE = 64 << 10 };

/* What a stack id stands for. Each run numbers its stacks anew. */
struct stack {
    uint64_t key;
    uint64_t offset; /* of its depth and addresses, in the latest dump that has it */
    size_t context;  /* the index of its latest context, plus one */
};
PC_DEFINE_TABLE(stacks, struct stack, pc_hash_u64, PC_SAME_VALUE);

struct reader {
    struct pc_raw_heap *raw;
    const struct profconv_source *source;
    struct stacks stacks;
    PC_VECTOR(uint8_t) window; /* onto the file, since only its addresses are needed as they are */

    /* Of the dump being read. */
    uint64_t version;
    uint64_t end;
    struct pc_cursor stack_section; /* in the profile's arena */
    PC_VECTOR(struct pc_raw_segment) segments;
    bool has_saturated;
};

static void reader_deinit(struct reader *reader)
{
    stacks_deinit(&reader->stacks);
    free(reader->window.items);
    free(reader->segments.items);
}

/* Points a cursor at `buffer`, which gets the next `size` bytes of the file. */
static struct profconv_error *load(const struct reader *reader, void *buffer, size_t size,
                                   struct pc_cursor *cursor)
{
    uint64_t offset = pc_cursor_offset(cursor);
    PC_TRY(pc_source_read_at(reader->source, offset, buffer, size, &size));
    *cursor = pc_cursor_over(cursor->file, buffer, size);
    cursor->start_offset = offset;
    return NULL;
}

/* A cursor for `load` and `fetch`, with nothing to read yet. */
static struct pc_cursor cursor_at(const struct reader *reader, uint64_t offset)
{
    struct pc_cursor cursor = pc_cursor_over(profconv_source_name(reader->source), NULL, 0);
    cursor.start_offset = offset;
    return cursor;
}

/* Moves the window so that the cursor has `size` bytes, if the dump has them. */
static struct profconv_error *fetch(struct reader *reader, struct pc_cursor *cursor, size_t size)
{
    if (size <= pc_cursor_left(cursor))
        return NULL;
    size = pc_min(pc_max(size, WINDOW_SIZE), reader->end - pc_cursor_offset(cursor));
    *cursor = cursor_at(reader, pc_cursor_offset(cursor));
    PC_TRY(pc_vector_reserve(&reader->window, size));
    return load(reader, reader->window.items, size, cursor);
}

static struct profconv_error *read_count(struct reader *reader, struct pc_cursor *section,
                                         uint64_t *ret)
{
    PC_TRY(fetch(reader, section, WORD));
    return pc_read_u64(section, ret);
}

static struct profconv_error *read_segment(uint64_t version, struct pc_cursor *section,
                                           struct pc_raw_segment *ret)
{
    const uint8_t *build_id = NULL;
    PC_TRY(pc_read_u64(section, &ret->start));
    PC_TRY(pc_read_u64(section, &ret->end));
    PC_TRY(pc_read_u64(section, &ret->offset));
    if (version >= PC_RAW_HEAP_VERSION_WITH_BUILD_IDS)
        PC_TRY(pc_read_u64(section, &ret->build_id_size));
    if (ret->build_id_size > PC_RAW_BUILD_ID_SIZE)
        return pc_cursor_error(section, MALFORMED, "a build ID claims %" PRIu64 " bytes of %d",
                               ret->build_id_size, PC_RAW_BUILD_ID_SIZE);
    PC_TRY(pc_read_bytes(section, PC_RAW_BUILD_ID_SIZE, &build_id));
    memcpy(ret->build_id, build_id, ret->build_id_size);
    return NULL;
}

static bool continues_last_process(const struct reader *reader)
{
    const struct pc_raw_heap *raw = reader->raw;
    const struct pc_raw_process *last =
        raw->processes.count ? &raw->processes.items[raw->processes.count - 1] : NULL;
    size_t count = reader->segments.count;
    return last && last->version == reader->version && last->segment_count == count &&
           (count == 0 ||
            memcmp(last->segments, reader->segments.items, count * sizeof *last->segments) == 0);
}

static struct profconv_error *read_segments(struct reader *reader, struct pc_cursor section)
{
    uint64_t count = 0;
    PC_TRY(read_count(reader, &section, &count));
    for (reader->segments.count = 0; count > 0; count--) {
        struct pc_raw_segment segment = {0};
        PC_TRY(fetch(reader, &section, sizeof segment));
        PC_TRY(read_segment(reader->version, &section, &segment));
        PC_TRY(pc_vector_push(&reader->segments, segment));
    }
    if (continues_last_process(reader))
        return NULL;
    struct pc_raw_process process = {reader->version, NULL, reader->segments.count};
    PC_TRY(pc_arena_copy(&reader->raw->arena, &process.segments, reader->segments.items,
                         process.segment_count));
    return pc_vector_push(&reader->raw->processes, process);
}

/* The section is aligned in memory and holds only words, so its addresses can stay where they are.
 */
static struct profconv_error *read_stack(struct pc_cursor *section, struct pc_raw_context *ret)
{
    PC_TRY(pc_read_u64_count(section, WORD, &ret->depth));
    ret->addresses = (const void *)section->at;
    return pc_cursor_skip(section, ret->depth * WORD);
}

static struct profconv_error *index_stacks(struct reader *reader, struct pc_cursor section)
{
    size_t size = reader->end - pc_cursor_offset(&section);
    void *words = NULL;
    PC_TRY(pc_store_allocation(&words, pc_arena_alloc(&reader->raw->arena, size)));
    PC_TRY(load(reader, words, size, &section));
    uint64_t count = 0;
    reader->stack_section = section;
    PC_TRY(pc_read_u64(&section, &count));
    for (; count > 0; count--) {
        uint64_t id = 0;
        struct stack *stack = NULL;
        PC_TRY(pc_read_u64(&section, &id));
        PC_TRY(stacks_insert(&reader->stacks, id, &stack));
        stack->offset = pc_cursor_offset(&section);
        PC_TRY(read_stack(&section, &(struct pc_raw_context){0}));
    }
    return NULL;
}

/* Finds the context that an earlier block of the same process has begun, or adds one. */
static struct profconv_error *find_context(struct reader *reader, const struct pc_cursor *section,
                                           uint64_t id, size_t *ret)
{
    struct pc_raw_heap *raw = reader->raw;
    struct stack *stack = stacks_find(&reader->stacks, id);
    struct pc_cursor cursor = reader->stack_section;
    if (!stack || stack->offset < pc_cursor_offset(&cursor))
        return pc_cursor_error(section, MALFORMED, "no call stack has the id %" PRIu64, id);
    struct pc_raw_context context = {.process = raw->processes.count - 1};
    PC_TRY(pc_cursor_seek(&cursor, stack->offset));
    PC_TRY(read_stack(&cursor, &context));

    const struct pc_raw_context *known =
        stack->context ? &raw->contexts.items[stack->context - 1] : NULL;
    if (!known || known->process != context.process || known->depth != context.depth ||
        memcmp(known->addresses, context.addresses, context.depth * WORD) != 0) {
        PC_TRY(pc_vector_push(&raw->contexts, context));
        stack->context = raw->contexts.count;
    }
    *ret = stack->context - 1;
    return NULL;
}

/* Adds `length` counts to a context's histogram, which has `length_before`. */
static struct profconv_error *read_histogram(struct reader *reader, struct pc_cursor *section,
                                             uint64_t length, uint64_t length_before,
                                             struct pc_raw_context *context)
{
    bool is_short = reader->version >= VERSION_WITH_SHORT_COUNTS;
    size_t width = is_short ? sizeof(uint16_t) : sizeof(uint64_t);
    PC_TRY(fetch(reader, section, length * width));
    PC_TRY(pc_cursor_expect(section, length, width));
    if (length > length_before) {
        const uint64_t *before = context->histogram;
        PC_TRY(pc_arena_new(&reader->raw->arena, &context->histogram, length));
        if (before)
            memcpy(context->histogram, before, length_before * sizeof *before);
    }
    for (size_t i = 0; i < length; i++) {
        uint64_t count = 0;
        PC_TRY(pc_read_uint(section, width, &count));
        /* A short count is a 4-bit exponent and a 12-bit mantissa. */
        pc_add_count(&context->histogram[i], is_short ? (count & 0xfff) << (count >> 12) : count);
    }
    return NULL;
}

static size_t block_size(uint64_t version)
{
    return version >= VERSION_WITH_HISTOGRAMS
               ? PC_HEAP_BLOCK_SIZE
               : pc_heap_fields[PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE].offset;
}

static struct profconv_error *read_block(struct reader *reader, struct pc_cursor *section)
{
    struct pc_raw_heap *raw = reader->raw;
    size_t size = block_size(reader->version);
    uint64_t id = 0;
    size_t index = 0;
    const uint8_t *bytes = NULL;
    struct pc_heap_block block = {0};
    PC_TRY(fetch(reader, section, sizeof id + size));
    PC_TRY(pc_read_u64(section, &id));
    PC_TRY(find_context(reader, section, id, &index));
    PC_TRY(pc_read_bytes(section, size, &bytes));
    /* The histogram's address meant something only in the profiled process. */
    memcpy(block.bytes, bytes, pc_min(size, pc_heap_fields[PROFCONV_HEAP_ACCESS_HISTOGRAM].offset));

    uint64_t size_before = 0;
    if (index < raw->blocks.count) {
        size_before = pc_heap_get(&raw->blocks.items[index], PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE);
        reader->has_saturated |= !pc_heap_block_fold(&raw->blocks.items[index], &block);
    } else {
        PC_TRY(pc_vector_push(&raw->blocks, block));
    }
    return read_histogram(reader, section, pc_heap_get(&block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE),
                          size_before, &raw->contexts.items[index]);
}

static struct profconv_error *read_blocks(struct reader *reader, struct pc_cursor section)
{
    uint64_t count = 0;
    PC_TRY(read_count(reader, &section, &count));
    for (; count > 0; count--)
        PC_TRY(read_block(reader, &section));
    return NULL;
}

static struct profconv_error *read_version(struct pc_cursor *header, uint64_t *ret)
{
    struct pc_cursor start = *header;
    uint64_t magic = 0;
    PC_TRY(pc_read_u64(header, &magic));
    if (magic != MAGIC)
        return pc_cursor_error(&start, MALFORMED, "no dump of a heap profile starts here");
    PC_TRY(pc_read_u64(header, ret));
    if (*ret == 1)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "raw heap profile version 1, of clang 14 and 15, lacks the access "
                               "densities that say what is cold; profile with clang 16 or later");
    if (*ret < OLDEST_VERSION || *ret > NEWEST_VERSION)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "raw heap profile version %" PRIu64
                               " is not read; versions %d to %d are, from clang 16 to 22",
                               *ret, OLDEST_VERSION, NEWEST_VERSION);
    return NULL;
}

static struct pc_releases makers_of(uint64_t version)
{
    static const struct pc_releases releases[] = {{16, 16}, {17, 18}, {19, 21}, {22, 22}};
    return releases[version - OLDEST_VERSION];
}

/* Reads an offset from the header of the dump that begins at `start`. */
static struct profconv_error *find_section(const struct reader *reader, struct pc_cursor *header,
                                           uint64_t start, struct pc_cursor *ret)
{
    uint64_t offset = 0;
    PC_TRY(pc_read_u64(header, &offset));
    if (offset > reader->end - start)
        return pc_cursor_error(header, MALFORMED, "a section lies outside its dump");
    *ret = cursor_at(reader, start + offset);
    return NULL;
}

/* Reads the dump that begins where the last one ended. */
static struct profconv_error *read_dump(struct reader *reader)
{
    uint8_t bytes[HEADER_SIZE];
    uint64_t start = reader->end;
    uint64_t available = pc_source_size(reader->source) - start;
    uint64_t size = 0;
    struct pc_cursor header = cursor_at(reader, start);
    PC_TRY(load(reader, bytes, sizeof bytes, &header));
    PC_TRY(read_version(&header, &reader->version));
    pc_releases_widen(&reader->raw->makers, makers_of(reader->version));
    PC_TRY(pc_read_u64(&header, &size));
    if (size > available)
        return pc_cursor_error(&header, MALFORMED,
                               "truncated: a dump has %" PRIu64 " of its %" PRIu64 " bytes",
                               available, size);
    reader->end = start + size;

    struct pc_cursor segments;
    struct pc_cursor blocks;
    struct pc_cursor stacks;
    PC_TRY(find_section(reader, &header, start, &segments));
    PC_TRY(find_section(reader, &header, start, &blocks));
    PC_TRY(find_section(reader, &header, start, &stacks));
    PC_TRY(read_segments(reader, segments));
    PC_TRY(index_stacks(reader, stacks));
    return read_blocks(reader, blocks);
}

static struct profconv_error *read_raw(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_source_spool(source));
    PC_TRY(pc_raw_heap_create(&into->raw_heap));
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .raw = into->raw_heap, .source = source, .end = pc_source_position(source)};
    do {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(read_dump(&reader));
    } while (reader.end < pc_source_size(source));
    if (reader.has_saturated)
        pc_warn(session,
                "%s: the counts of some allocation contexts overflowed as its dumps were added up, "
                "and stay at the maximum",
                profconv_source_name(source));
    pc_source_seek(source, reader.end);
    return NULL;
}

static unsigned probe(const void *prefix, size_t size)
{
    return size >= sizeof(uint64_t) && pc_load_u64(prefix) == MAGIC ? 64 : 0;
}

const struct profconv_format pc_format_memprof_raw = {
    .size = sizeof(struct profconv_format),
    .name = "memprof-raw",
    .description = "heap profile as -fmemory-profile dumps it",
    .kinds = PROFCONV_RAW_HEAP,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe,
    .read = read_raw,
};
