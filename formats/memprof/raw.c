/* Reading .memprofraw: one or more dumps of the profiling runtime, in versions 2 to 5.
 * A dump's stacks and its blocks are read side by side, and then joined by the stacks' ids. */
#include "model/raw_heap/raw_heap.h"
#include "registry.h"
#include "support/base/table.h"
#include "support/base/workers.h"
#include "support/io/source.h"

#define MAGIC UINT64_C(0xff6d70726f667281)

enum {
    OLDEST_VERSION = 2,
    VERSION_WITH_HISTOGRAMS = 4,
    VERSION_WITH_SHORT_COUNTS = 5,
    NEWEST_VERSION = 5,
};

enum { WORD = sizeof(uint64_t), HEADER_SIZE = 6 * WORD, WINDOW_SIZE = 64 << 10 };

/* Starting a thread would take longer than reading such a dump. */
enum { SMALL_DUMP_SIZE = 256 << 10 };

enum { FEW_ADDRESSES = 64, SPARSE_SLOTS = 1 << 14 };

/* What a stack id stands for. Each run numbers its stacks anew. */
struct stack {
    uint64_t key;
    const uint32_t *frames; /* in the latest dump that has it */
    uint32_t depth;
    uint32_t context; /* the index of its latest context, plus one */
    uint64_t dump;    /* where that dump ends */
};
PC_DEFINE_TABLE(stacks, struct stack, pc_hash_u64, PC_SAME_VALUE);

struct address {
    uint64_t key;
};
PC_DEFINE_TABLE(addresses, struct address, pc_hash_u64, PC_SAME_VALUE);

/* What goes with a block until the join. */
struct block_head {
    uint64_t stack_id;
    uint64_t *histogram;
};

/* A window that moves through one section, since the file is never held. */
struct section {
    const struct profconv_source *source;
    uint64_t end; /* of the dump */
    struct pc_cursor cursor;
    PC_VECTOR(uint8_t) window;
    struct pc_arena arena; /* for what the profile keeps of it */
    char apart[PC_CACHE_LINE];
};

enum { SEGMENTS, BLOCKS, STACKS, SECTION_COUNT };

struct reader {
    const struct profconv_session *session;
    struct pc_raw_heap *raw;
    const struct profconv_source *source;
    struct stacks stacks;
    struct addresses addresses; /* of the last process */

    /* Of the dump being read. */
    uint64_t version;
    uint64_t end;
    struct section sections[SECTION_COUNT];
    PC_VECTOR(struct pc_raw_segment) segments;
    PC_VECTOR(struct block_head) heads;
    bool has_saturated;
};

static void reader_deinit(struct reader *reader)
{
    stacks_deinit(&reader->stacks);
    addresses_deinit(&reader->addresses);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        free(reader->sections[i].window.items);
        pc_arena_adopt(&reader->raw->arena, &reader->sections[i].arena);
    }
    free(reader->segments.items);
    free(reader->heads.items);
}

/* Moves the window so that the cursor has `size` bytes, if the dump has them. */
static struct profconv_error *fetch(struct section *section, uint64_t size)
{
    if (size <= pc_cursor_left(&section->cursor))
        return NULL;
    uint64_t offset = pc_cursor_offset(&section->cursor);
    size = pc_min(pc_max(size, WINDOW_SIZE), section->end - offset);
    PC_TRY(pc_vector_reserve(&section->window, size));
    return pc_source_cursor_at(section->source, offset, section->window.items, size,
                               &section->cursor);
}

static inline struct profconv_error *read_word(struct section *section, uint64_t *ret)
{
    PC_TRY(fetch(section, WORD));
    return pc_read_u64(&section->cursor, ret);
}

/* How many of `count` items, each of `size` bytes or more, the dump has room for. */
static size_t room_for(const struct section *section, uint64_t count, size_t size)
{
    return pc_min(count, (section->end - pc_cursor_offset(&section->cursor)) / size);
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

static struct profconv_error *read_segments(struct reader *reader, struct section *section)
{
    uint64_t count = 0;
    PC_TRY(read_word(section, &count));
    for (reader->segments.count = 0; count > 0; count--) {
        struct pc_raw_segment segment = {0};
        PC_TRY(fetch(section, sizeof segment));
        PC_TRY(read_segment(reader->version, &section->cursor, &segment));
        PC_TRY(pc_vector_push(&reader->segments, segment));
    }
    if (continues_last_process(reader))
        return NULL;
    addresses_deinit(&reader->addresses);
    struct pc_raw_process process = {reader->version, NULL, reader->segments.count,
                                     reader->raw->addresses.count};
    PC_TRY(pc_arena_copy(&reader->raw->arena, &process.segments, reader->segments.items,
                         process.segment_count));
    return pc_vector_push(&reader->raw->processes, process);
}

static struct profconv_error *read_stack(struct reader *reader, struct section *section)
{
    uint64_t id = 0;
    uint64_t depth = 0;
    const uint8_t *words = NULL;
    PC_TRY(read_word(section, &id));
    PC_TRY(read_word(section, &depth));
    PC_TRY(fetch(section, pc_saturating_multiply(depth, WORD)));
    PC_TRY(pc_read_bytes(&section->cursor, pc_saturating_multiply(depth, WORD), &words));
    if (depth > UINT32_MAX)
        return pc_cursor_error(&section->cursor, LIMIT, "a call stack has more than 2^32 frames");
    uint32_t *frames = pc_arena_alloc(&section->arena, depth * sizeof *frames);
    if (!frames)
        return pc_out_of_memory();
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = pc_load_u64(words + i * WORD);
        struct address *entry = addresses_find(&reader->addresses, address);
        if (!entry) {
            /* A program has few, and in a sparse table nearly every look-up takes one step. */
            if (reader->addresses.count == FEW_ADDRESSES)
                PC_TRY(pc_slots_grow(&reader->addresses.slots, SPARSE_SLOTS));
            PC_TRY(addresses_add(&reader->addresses, address, &entry));
            PC_TRY(pc_vector_push(&reader->raw->addresses, address));
        }
        frames[i] = (uint32_t)(entry - reader->addresses.items);
    }
    struct stack *stack = NULL;
    PC_TRY(stacks_insert(&reader->stacks, id, &stack));
    *stack = (struct stack){id, frames, (uint32_t)depth, stack->context, reader->end};
    return NULL;
}

static struct profconv_error *read_stacks(struct reader *reader, struct section *section)
{
    uint64_t count = 0;
    PC_TRY(read_word(section, &count));
    size_t slots = 2 * room_for(section, count, 2 * (size_t)WORD);
    if (reader->stacks.slots.count < slots)
        PC_TRY(pc_slots_grow(&reader->stacks.slots, slots));
    for (; count > 0; count--)
        PC_TRY(read_stack(reader, section));
    return NULL;
}

static struct profconv_error *read_histogram(uint64_t version, struct section *section,
                                             uint64_t length, uint64_t **ret)
{
    bool is_short = version >= VERSION_WITH_SHORT_COUNTS;
    size_t width = is_short ? sizeof(uint16_t) : sizeof(uint64_t);
    PC_TRY(fetch(section, length * width));
    PC_TRY(pc_cursor_expect(&section->cursor, length, width));
    PC_TRY(pc_arena_new(&section->arena, ret, length));
    for (size_t i = 0; i < length; i++) {
        uint64_t count = 0;
        PC_TRY(pc_read_uint(&section->cursor, width, &count));
        /* A short count is a 4-bit exponent and a 12-bit mantissa. */
        (*ret)[i] = is_short ? (count & 0xfff) << (count >> 12) : count;
    }
    return NULL;
}

static size_t block_size(uint64_t version)
{
    return version >= VERSION_WITH_HISTOGRAMS
               ? PC_HEAP_BLOCK_SIZE
               : pc_heap_fields[PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE].offset;
}

static uint64_t histogram_length(const struct pc_heap_block *block)
{
    return pc_heap_get(block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE);
}

static struct profconv_error *read_blocks(struct reader *reader, struct section *section)
{
    size_t size = block_size(reader->version);
    uint64_t count = 0;
    PC_TRY(read_word(section, &count));
    PC_TRY(pc_vector_reserve(&reader->raw->blocks, room_for(section, count, WORD + size)));
    for (reader->heads.count = 0; count > 0; count--) {
        struct block_head head = {0};
        struct pc_heap_block block = {0};
        const uint8_t *bytes = NULL;
        PC_TRY(fetch(section, WORD + size));
        PC_TRY(pc_read_u64(&section->cursor, &head.stack_id));
        PC_TRY(pc_read_bytes(&section->cursor, size, &bytes));
        /* The histogram's address meant something only in the profiled process. */
        memcpy(block.bytes, bytes,
               pc_min(size, pc_heap_fields[PROFCONV_HEAP_ACCESS_HISTOGRAM].offset));
        if (histogram_length(&block))
            PC_TRY(read_histogram(reader->version, section, histogram_length(&block),
                                  &head.histogram));
        PC_TRY(pc_vector_push(&reader->raw->blocks, block));
        PC_TRY(pc_vector_push(&reader->heads, head));
    }
    return NULL;
}

static struct profconv_error *read_section(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct reader *reader = data;
    return item == 0 ? read_stacks(reader, &reader->sections[STACKS])
                     : read_blocks(reader, &reader->sections[BLOCKS]);
}

/* The longer histogram takes the sum. */
static void fold(struct reader *reader, size_t index, const struct pc_heap_block *later,
                 uint64_t *later_histogram)
{
    struct pc_heap_block *block = &reader->raw->blocks.items[index];
    uint64_t **histogram = &reader->raw->contexts.items[index].histogram;
    const uint64_t *shorter = later_histogram;
    if (histogram_length(later) > histogram_length(block)) {
        shorter = *histogram;
        *histogram = later_histogram;
    }
    for (size_t i = 0; shorter && i < pc_min(histogram_length(later), histogram_length(block)); i++)
        pc_add_count(&(*histogram)[i], shorter[i]);
    reader->has_saturated |= !pc_heap_block_fold(block, later);
}

/* Gives each new block a context, or folds it into one that the same process has begun. */
static struct profconv_error *join(struct reader *reader, const struct pc_cursor *header)
{
    struct pc_raw_heap *raw = reader->raw;
    size_t first = raw->contexts.count;
    uint32_t process = (uint32_t)(raw->processes.count - 1);
    PC_TRY(pc_vector_reserve(&raw->contexts, reader->heads.count));
    for (size_t i = 0; i < reader->heads.count; i++) {
        struct block_head head = reader->heads.items[i];
        struct stack *stack = stacks_find(&reader->stacks, head.stack_id);
        if (!stack || stack->dump != reader->end)
            return pc_cursor_error(header, MALFORMED, "no call stack has the id %" PRIu64,
                                   head.stack_id);
        const struct pc_raw_context *known =
            stack->context ? &raw->contexts.items[stack->context - 1] : NULL;
        if (known && known->process == process && known->depth == stack->depth &&
            memcmp(known->frames, stack->frames, stack->depth * sizeof *stack->frames) == 0) {
            fold(reader, stack->context - 1, &raw->blocks.items[first + i], head.histogram);
            continue;
        }
        if (raw->contexts.count != first + i)
            raw->blocks.items[raw->contexts.count] = raw->blocks.items[first + i];
        PC_TRY(
            pc_vector_push(&raw->contexts, {stack->frames, stack->depth, process, head.histogram}));
        stack->context = (uint32_t)raw->contexts.count;
    }
    raw->blocks.count = raw->contexts.count;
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
                                           uint64_t start, struct section *section)
{
    uint64_t offset = 0;
    PC_TRY(pc_read_u64(header, &offset));
    if (offset > reader->end - start)
        return pc_cursor_error(header, MALFORMED, "a section lies outside its dump");
    section->source = reader->source;
    section->end = reader->end;
    return pc_source_cursor_at(reader->source, start + offset, NULL, 0, &section->cursor);
}

/* Reads the dump that begins where the last one ended. */
static struct profconv_error *read_dump(struct reader *reader)
{
    uint8_t bytes[HEADER_SIZE];
    uint64_t start = reader->end;
    uint64_t available = pc_source_size(reader->source) - start;
    uint64_t size = 0;
    struct pc_cursor header;
    PC_TRY(pc_source_cursor_at(reader->source, start, bytes, sizeof bytes, &header));
    PC_TRY(read_version(&header, &reader->version));
    pc_releases_widen(&reader->raw->makers, makers_of(reader->version));
    PC_TRY(pc_read_u64(&header, &size));
    if (size > available)
        return pc_cursor_error(&header, MALFORMED,
                               "truncated: a dump has %" PRIu64 " of its %" PRIu64 " bytes",
                               available, size);
    reader->end = start + size;

    for (size_t i = 0; i < SECTION_COUNT; i++)
        PC_TRY(find_section(reader, &header, start, &reader->sections[i]));
    PC_TRY(read_segments(reader, &reader->sections[SEGMENTS]));
    struct profconv_session alone = pc_single_threaded(reader->session);
    PC_TRY(pc_for_each(size < SMALL_DUMP_SIZE ? &alone : reader->session, 2, read_section, reader));
    return join(reader, &header);
}

static struct profconv_error *read_raw(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_source_spool(source));
    PC_TRY(pc_raw_heap_create(&into->raw_heap));
    PC_CLEANUP(reader_deinit) struct reader reader = {.session = session,
                                                      .raw = into->raw_heap,
                                                      .source = source,
                                                      .end = pc_source_position(source)};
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
