/* Reading .memprofraw: one or more dumps of the profiling runtime, in versions 2 to 5. */
#include "model/raw_heap.h"
#include "registry.h"
#include "support/source.h"
#include "support/table.h"

#define MAGIC UINT64_C(0xff6d70726f667281)

enum {
    OLDEST_VERSION = 2,
    VERSION_WITH_HISTOGRAMS = 4,
    VERSION_WITH_SHORT_COUNTS = 5,
    NEWEST_VERSION = 5,
};

/* What a stack id stands for. Each run numbers its stacks anew. */
struct stack {
    uint64_t key;
    uint64_t offset; /* of its depth and addresses, in the latest dump that has it */
    size_t context;  /* the index of its latest context, plus one */
};
PC_DEFINE_TABLE(stacks, struct stack, pc_hash_u64, PC_SAME_VALUE);

struct reader {
    struct pc_raw_heap *raw;
    struct stacks stacks;

    /* Of the dump being read. */
    uint64_t version;
    struct pc_cursor stack_section;
    PC_VECTOR(struct pc_raw_segment) segments;
};

static void reader_deinit(struct reader *reader)
{
    stacks_deinit(&reader->stacks);
    free(reader->segments.items);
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
    PC_TRY(pc_read_u64(&section, &count));
    for (reader->segments.count = 0; count > 0; count--) {
        struct pc_raw_segment segment = {0};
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

static struct profconv_error *read_stack(struct pc_cursor *section, uint64_t *ret_depth,
                                         const uint8_t **ret_addresses)
{
    PC_TRY(pc_read_u64_count(section, sizeof(uint64_t), ret_depth));
    return pc_read_bytes(section, *ret_depth * sizeof(uint64_t), ret_addresses);
}

static struct profconv_error *index_stacks(struct reader *reader, struct pc_cursor section)
{
    uint64_t count = 0;
    reader->stack_section = section;
    PC_TRY(pc_read_u64(&section, &count));
    for (; count > 0; count--) {
        uint64_t id = 0;
        uint64_t depth = 0;
        const uint8_t *addresses = NULL;
        struct stack *stack = NULL;
        PC_TRY(pc_read_u64(&section, &id));
        PC_TRY(stacks_insert(&reader->stacks, id, &stack));
        stack->offset = pc_cursor_offset(&section);
        PC_TRY(read_stack(&section, &depth, &addresses));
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
    const uint8_t *addresses = NULL;
    PC_TRY(pc_cursor_seek(&cursor, stack->offset));
    PC_TRY(read_stack(&cursor, &context.depth, &addresses));

    const struct pc_raw_context *known =
        stack->context ? &raw->contexts.items[stack->context - 1] : NULL;
    if (!known || known->process != context.process || known->depth != context.depth ||
        memcmp(known->addresses, addresses, context.depth * sizeof(uint64_t)) != 0) {
        PC_TRY(pc_arena_copy(&raw->arena, &context.addresses, addresses, context.depth));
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
    PC_TRY(pc_read_u64(section, &id));
    PC_TRY(find_context(reader, section, id, &index));
    PC_TRY(pc_read_bytes(section, size, &bytes));
    /* The histogram's address meant something only in the profiled process. */
    memcpy(block.bytes, bytes, pc_min(size, pc_heap_fields[PROFCONV_HEAP_ACCESS_HISTOGRAM].offset));

    uint64_t size_before = 0;
    if (index < raw->blocks.count) {
        size_before = pc_heap_get(&raw->blocks.items[index], PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE);
        pc_heap_block_fold(&raw->blocks.items[index], &block);
    } else {
        PC_TRY(pc_vector_push(&raw->blocks, block));
    }
    return read_histogram(reader, section, pc_heap_get(&block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE),
                          size_before, &raw->contexts.items[index]);
}

static struct profconv_error *read_blocks(struct reader *reader, struct pc_cursor section)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(&section, block_size(reader->version), &count));
    PC_TRY(pc_vector_reserve(&reader->raw->blocks, count));
    PC_TRY(pc_vector_reserve(&reader->raw->contexts, count));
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
    if (*ret < OLDEST_VERSION || *ret > NEWEST_VERSION)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "raw heap profile version %" PRIu64
                               " is not read; versions %d to %d are, from clang 16 to 22",
                               *ret, OLDEST_VERSION, NEWEST_VERSION);
    return NULL;
}

/* Reads an offset from the header, and gives the dump from there on. */
static struct profconv_error *find_section(struct pc_cursor *header, struct pc_cursor dump,
                                           struct pc_cursor *ret)
{
    uint64_t offset = 0;
    PC_TRY(pc_read_u64(header, &offset));
    *ret = dump;
    return pc_cursor_skip(ret, offset);
}

static struct profconv_error *read_dump(struct reader *reader, struct pc_cursor *file)
{
    struct pc_cursor header = *file;
    struct pc_cursor dump;
    uint64_t size = 0;
    PC_TRY(read_version(&header, &reader->version));
    PC_TRY(pc_read_u64(&header, &size));
    PC_TRY(pc_read_part(file, size, &dump));

    struct pc_cursor segments;
    struct pc_cursor blocks;
    struct pc_cursor stacks;
    PC_TRY(find_section(&header, dump, &segments));
    PC_TRY(find_section(&header, dump, &blocks));
    PC_TRY(find_section(&header, dump, &stacks));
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
    struct pc_cursor file;
    PC_TRY(pc_source_cursor(source, &file));
    PC_TRY(pc_new(&into->raw_heap, 1));
    PC_CLEANUP(reader_deinit) struct reader reader = {.raw = into->raw_heap};
    do {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(read_dump(&reader, &file));
    } while (pc_cursor_left(&file));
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
    .probe = probe,
    .read = read_raw,
};
