#include "code/block_map.h"

#include "support/base/table.h"

/* The section type of clang 14 and before, whose records have no version and no features. */
#define SHT_LLVM_BB_ADDR_MAP_V0 UINT32_C(0x6fff4c08)

enum {
    FIRST_VERSION_WITH_GAPS = 1, /* before it, offsets count from the function's address */
    FIRST_VERSION_WITH_IDS = 2,
    FIRST_VERSION_WITH_WIDE_FEATURES = 5,
    NEWEST_VERSION = 5,
};

enum feature {
    ENTRY_COUNT = 1 << 0,
    FREQUENCIES = 1 << 1,
    SUCCESSORS = 1 << 2,
    SEVERAL_PARTS = 1 << 3,
    NO_BLOCKS = 1 << 4,
    CALL_OFFSETS = 1 << 5,
    HASHES = 1 << 6,
    POST_LINK_COUNTS = 1 << 7,
    KNOWN_FEATURES = (1 << 8) - 1,
};

enum block_flag { LANDING_PAD = 1 << 2, CAN_FALL_THROUGH = 1 << 3 };

enum { LEAST_BLOCK_BYTES = 3, LEAST_PART_BYTES = 9 };

struct decoder {
    struct pc_cursor *cursor;
    pc_mapped_blocks *blocks;
    uint64_t version, features;
    uint64_t address; /* of the first part */
    uint64_t code_size;
};

static struct profconv_error *read_version(struct decoder *self)
{
    struct pc_cursor start = *self->cursor;
    PC_TRY(pc_read_uint(self->cursor, 1, &self->version));
    if (self->version > NEWEST_VERSION)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "its version is %" PRIu64 ", and the newest known is %d; build with "
                               "a clang up to release 22",
                               self->version, NEWEST_VERSION);
    PC_TRY(pc_read_uint(self->cursor, self->version < FIRST_VERSION_WITH_WIDE_FEATURES ? 1 : 2,
                        &self->features));
    if (self->features & ~(uint64_t)KNOWN_FEATURES)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "it has the unknown features %#" PRIx64
                               "; build with -fbasic-block-address-map alone",
                               self->features & ~(uint64_t)KNOWN_FEATURES);
    if (self->features & NO_BLOCKS)
        return pc_cursor_error(
            &start, UNSUPPORTED,
            "its blocks were left out; build with -fbasic-block-address-map, and "
            "without -basic-block-address-map-skip-bb-entries");
    return NULL;
}

/* It comes in steps: one to the end of each call, and the rest. */
static struct profconv_error *read_size(struct decoder *self, uint64_t *ret)
{
    uint32_t calls = 0;
    if (self->features & CALL_OFFSETS)
        PC_TRY(pc_read_uleb_count(self->cursor, 1, &calls));
    *ret = 0;
    for (uint64_t i = 0; i <= calls; i++) {
        uint32_t step = 0;
        PC_TRY(pc_read_uleb32(self->cursor, &step));
        pc_add_count(ret, step);
    }
    return NULL;
}

/* Moves *end from that of the block before to this one's. */
static struct profconv_error *read_block(struct decoder *self, uint64_t part_start, uint64_t *end)
{
    struct pc_cursor *cursor = self->cursor;
    uint32_t id = (uint32_t)self->blocks->count;
    uint32_t offset = 0;
    uint64_t size = 0;
    uint64_t flags = 0;
    if (self->version >= FIRST_VERSION_WITH_IDS)
        PC_TRY(pc_read_uleb32(cursor, &id));
    PC_TRY(pc_read_uleb32(cursor, &offset));
    PC_TRY(read_size(self, &size));
    PC_TRY(pc_read_uleb(cursor, &flags));
    if (self->features & HASHES)
        PC_TRY(pc_cursor_skip(cursor, sizeof(uint64_t)));

    uint64_t start =
        pc_saturating_add(self->version >= FIRST_VERSION_WITH_GAPS ? *end : part_start, offset);
    if (start < *end)
        return pc_cursor_error(cursor, MALFORMED, "block %" PRIu32 " overlaps the one before", id);
    pc_add_count(&self->code_size, pc_saturating_add(start - *end, size));
    if (self->code_size > UINT32_MAX)
        return pc_cursor_error(cursor, LIMIT, "a function has 4 GiB of code or more");
    *end = pc_saturating_add(start, size);
    return pc_vector_push(self->blocks, {.end = *end,
                                         .size = (uint32_t)(*end - start),
                                         .id = id,
                                         .is_landing_pad = (flags & LANDING_PAD) != 0,
                                         .can_fall_through = (flags & CAN_FALL_THROUGH) != 0});
}

static struct profconv_error *read_part(struct decoder *self)
{
    size_t first = self->blocks->count;
    uint64_t start = 0;
    uint32_t count = 0;
    PC_TRY(pc_read_u64(self->cursor, &start));
    PC_TRY(pc_read_uleb32(self->cursor, &count));
    if (count > PC_MAX_MAPPED_BLOCKS - first)
        return pc_cursor_error(self->cursor, LIMIT, "a function has more than %" PRIu32 " blocks",
                               PC_MAX_MAPPED_BLOCKS);
    PC_TRY(pc_cursor_expect(self->cursor, count, LEAST_BLOCK_BYTES));
    if (first == 0)
        self->address = start;
    uint64_t end = start;
    for (uint32_t i = 0; i < count; i++)
        PC_TRY(read_block(self, start, &end));
    if (count)
        self->blocks->items[first].starts_part = true;
    return NULL;
}

/* The compiler's own idea of the counts. */
static struct profconv_error *skip_analysis(const struct decoder *self)
{
    bool has_counts = self->features & POST_LINK_COUNTS;
    bool has_frequencies = self->features & FREQUENCIES;
    PC_TRY(pc_skip_ulebs(self->cursor, (self->features & ENTRY_COUNT) != 0));
    for (size_t i = 0; (self->features & (FREQUENCIES | SUCCESSORS)) && i < self->blocks->count;
         i++) {
        uint32_t successors = 0;
        PC_TRY(pc_skip_ulebs(self->cursor, (uint64_t)has_frequencies + has_counts));
        if (self->features & SUCCESSORS)
            PC_TRY(pc_read_uleb32(self->cursor, &successors));
        PC_TRY(pc_skip_ulebs(self->cursor, (uint64_t)successors * (has_counts ? 3 : 2)));
    }
    return NULL;
}

static struct profconv_error *read_record(struct decoder *self, bool has_version)
{
    uint32_t parts = 1;
    if (has_version)
        PC_TRY(read_version(self));
    if (self->features & SEVERAL_PARTS)
        PC_TRY(pc_read_uleb_count(self->cursor, LEAST_PART_BYTES, &parts));
    for (uint32_t i = 0; i < parts; i++)
        PC_TRY(read_part(self));
    return skip_analysis(self);
}

struct profconv_error *pc_block_record_decode(const struct pc_block_record *record,
                                              pc_mapped_blocks *ret)
{
    struct pc_cursor cursor = record->bytes;
    return read_record(&(struct decoder){.cursor = &cursor, .blocks = ret}, record->has_version);
}

/* Of the record that was added last. */
static struct profconv_error *add_parts(struct pc_block_map *map, const pc_mapped_blocks *blocks)
{
    for (uint32_t first = 0, end = 1; first < blocks->count; first = end++) {
        while (end < blocks->count && !blocks->items[end].starts_part)
            end++;
        uint32_t count = end - first;
        while (count && blocks->items[first + count - 1].size == 0)
            count--;
        if (count == 0)
            continue;
        PC_TRY(pc_vector_push(&map->by_address,
                              {blocks->items[first].end - blocks->items[first].size,
                               blocks->items[first + count - 1].end, map->parts.count}));
        PC_TRY(pc_vector_push(&map->parts, {map->records.count - 1, first, count}));
    }
    return NULL;
}

static struct profconv_error *read_section(const struct pc_object *file,
                                           const struct pc_section *section,
                                           struct pc_map *addresses, struct pc_block_map *map)
{
    struct pc_cursor cursor;
    PC_FREED pc_mapped_blocks blocks = {0};
    PC_TRY(pc_section_cursor(file, section, &cursor));
    while (pc_cursor_left(&cursor)) {
        struct pc_block_record record = {.bytes = cursor,
                                         .has_version = section->type != SHT_LLVM_BB_ADDR_MAP_V0};
        struct decoder decoder = {.cursor = &cursor, .blocks = &blocks};
        blocks.count = 0;
        PC_TRY(read_record(&decoder, record.has_version));
        /* A linker may keep the records of functions that it has discarded or folded. */
        if (!pc_is_in_code(file, decoder.address) || pc_map_find(addresses, decoder.address))
            continue;
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_add(addresses, decoder.address, &entry));
        record.address = decoder.address;
        if (map->records.count == 0 || decoder.version < map->oldest_version)
            map->oldest_version = (uint32_t)decoder.version;
        PC_TRY(pc_vector_push(&map->records, record));
        PC_TRY(add_parts(map, &blocks));
    }
    return NULL;
}

struct profconv_error *pc_block_map_read(const struct pc_object *file, struct pc_block_map *ret)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map addresses = {0};
    const struct pc_section *section = NULL;
    while (file && (section = pc_next_section(file, PC_BLOCK_MAP_SECTION, section)))
        PC_TRY(
            pc_error_prefix(read_section(file, section, &addresses, ret), "block address map: "));
    return pc_intervals_flatten(&ret->by_address, PC_FIRST_OWNER_WINS);
}

void pc_block_map_deinit(struct pc_block_map *map)
{
    free(map->records.items);
    free(map->parts.items);
    free(map->by_address.items);
    *map = (struct pc_block_map){0};
}

const struct pc_block_part *pc_block_part_at(const struct pc_block_map *map, uint64_t address)
{
    const struct pc_interval *interval = pc_interval_at(&map->by_address, address);
    return interval ? &map->parts.items[interval->owner] : NULL;
}
