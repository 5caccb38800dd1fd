#include "encoding/counter_parts.h"

#include "encoding/disk_order.h"

static const struct {
    unsigned flag, bit;
} flag_bits[] = {
    {PROFCONV_COUNTERS_LOOP_ENTRIES, 55},      {PROFCONV_COUNTERS_IR, 56},
    {PROFCONV_COUNTERS_CONTEXT_SENSITIVE, 57}, {PROFCONV_COUNTERS_ENTRY_FIRST, 58},
    {PROFCONV_COUNTERS_BYTE_COVERAGE, 60},     {PROFCONV_COUNTERS_ENTRY_ONLY, 61},
    {PROFCONV_COUNTERS_TEMPORAL, 63},
};

uint64_t pc_version_word(uint32_t number, unsigned flags)
{
    uint64_t word = number;
    for (size_t i = 0; i < PC_COUNT_OF(flag_bits); i++)
        word |= flags & flag_bits[i].flag ? UINT64_C(1) << flag_bits[i].bit : 0;
    return word;
}

struct profconv_error *pc_flags_of_version_word(uint64_t word, unsigned *ret)
{
    *ret = 0;
    for (size_t i = 0; i < PC_COUNT_OF(flag_bits); i++)
        *ret |= word >> flag_bits[i].bit & 1 ? flag_bits[i].flag : 0;
    uint64_t known = pc_version_word(UINT32_MAX, *ret) | PC_VERSION_CORRELATED | PC_VERSION_MEMPROF;
    if (word & ~known)
        return pc_error(UNSUPPORTED,
                        "the version word has the unknown flags 0x%" PRIx64
                        "; the file is damaged or from a newer LLVM than profconv knows",
                        word & ~known);
    return NULL;
}

/* The sites of one kind, as they lie in a block. */
struct stored_sites {
    const uint8_t *value_counts;
    const uint8_t *values;
    size_t value_count;
};

static struct profconv_error *locate_kind(struct pc_cursor *block, struct pc_counter_record *record,
                                          struct stored_sites kinds[PROFCONV_VALUE_KINDS])
{
    uint32_t kind = 0;
    PC_TRY(pc_read_u32(block, &kind));
    if (kind >= PROFCONV_VALUE_KINDS || record->site_counts[kind])
        return pc_cursor_error(block, MALFORMED, "damaged: value kind %u is unknown or repeated",
                               kind);
    PC_TRY(pc_read_u32(block, &record->site_counts[kind]));
    size_t site_count = record->site_counts[kind];
    PC_TRY(pc_read_bytes(block, site_count + pc_padding(site_count, 8), &kinds[kind].value_counts));
    size_t value_count = 0;
    for (size_t i = 0; i < site_count; i++)
        value_count += kinds[kind].value_counts[i];
    kinds[kind].value_count = value_count;
    return pc_read_bytes(block, value_count * sizeof(struct profconv_value), &kinds[kind].values);
}

static struct profconv_error *load_sites(const struct stored_sites *stored, size_t site_count,
                                         bool is_big_endian, struct pc_arena *arena,
                                         struct profconv_value_site *sites)
{
    struct profconv_value *values = NULL;
    size_t value_count = stored->value_count;
    if (value_count == 0)
        return NULL;
    PC_TRY(pc_arena_copy(arena, &values, stored->values, value_count));
    for (size_t i = 0; is_big_endian && i < value_count; i++) {
        values[i].value = __builtin_bswap64(values[i].value);
        values[i].count = __builtin_bswap64(values[i].count);
    }
    for (size_t i = 0; i < site_count; i++) {
        sites[i] = (struct profconv_value_site){values, stored->value_counts[i]};
        values += sites[i].value_count;
    }
    return NULL;
}

static struct profconv_error *read_kinds(struct pc_cursor *block, uint32_t kind_count,
                                         struct pc_arena *arena, struct pc_counter_record *record)
{
    struct stored_sites kinds[PROFCONV_VALUE_KINDS] = {0};
    for (size_t i = 0; i < kind_count; i++)
        PC_TRY(locate_kind(block, record, kinds));
    if (pc_cursor_left(block))
        return pc_cursor_error(block, MALFORMED, "damaged: value data is longer than its sites");

    size_t site_count = pc_sites_before(record, PROFCONV_VALUE_KINDS);
    if (site_count)
        PC_TRY(pc_arena_new(arena, &record->sites, site_count));
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        if (record->site_counts[kind])
            PC_TRY(load_sites(&kinds[kind], record->site_counts[kind], block->big_endian, arena,
                              pc_record_site(record, kind, 0)));
    }
    return NULL;
}

struct profconv_error *pc_value_data_read(struct pc_cursor *cursor, struct pc_arena *arena,
                                          struct pc_counter_record *record)
{
    uint32_t size = 0;
    uint32_t kind_count = 0;
    struct pc_cursor block = *cursor;
    PC_TRY(pc_read_u32(cursor, &size));
    if (size == 0 || size % 8)
        return pc_cursor_error(cursor, MALFORMED, "damaged: value data cannot be %u bytes", size);
    PC_TRY(pc_read_bytes(cursor, size - sizeof size, &block.at));
    block.end = cursor->at;
    PC_TRY(pc_read_u32(&block, &kind_count));
    return kind_count || pc_cursor_left(&block) ? read_kinds(&block, kind_count, arena, record)
                                                : NULL;
}

static void put_sites(const struct profconv_value_site *sites, uint32_t count,
                      struct profconv_sink *buffer)
{
    pc_put_u32(buffer, count);
    for (size_t i = 0; i < count; i++)
        pc_put_char(buffer, (char)sites[i].value_count);
    pc_put_repeated(buffer, 0, pc_padding(count, 8));
    for (size_t i = 0; i < count; i++) {
        struct profconv_value values[PROFCONV_MAX_SITE_VALUES];
        pc_site_sorted(&sites[i], PC_BY_FALLING_COUNT, values);
        pc_put(buffer, values, sites[i].value_count * sizeof *values);
    }
}

size_t pc_value_data_size(const struct pc_counter_record *record, unsigned kind_count)
{
    size_t size = 2 * sizeof(uint32_t);
    for (unsigned kind = 0; kind < kind_count; kind++) {
        size_t count = record->site_counts[kind];
        size += count ? 2 * sizeof(uint32_t) + count + pc_padding(count, 8) : 0;
        for (size_t i = 0; i < count; i++)
            size += pc_record_site(record, kind, i)->value_count * sizeof(struct profconv_value);
    }
    return size;
}

void pc_value_data_write(const struct pc_counter_record *record, unsigned kind_count,
                         struct profconv_sink *buffer)
{
    struct {
        uint32_t size, kind_count;
    } header = {0};
    size_t start = buffer->used;
    pc_put(buffer, &header, sizeof header);
    for (unsigned kind = 0; kind < kind_count; kind++) {
        if (record->site_counts[kind] == 0)
            continue;
        header.kind_count++;
        pc_put_u32(buffer, kind);
        put_sites(pc_record_site(record, kind, 0), record->site_counts[kind], buffer);
    }
    header.size = (uint32_t)(buffer->used - start);
    pc_buffer_patch(buffer, start, &header, sizeof header);
}

struct profconv_error *pc_binary_ids_read(struct pc_cursor ids, struct pc_counters *into)
{
    bool are_padded = pc_cursor_left(&ids) % 8 == 0; /* LLVM 13 does not pad them */
    while (pc_cursor_left(&ids)) {
        uint64_t size = 0;
        const uint8_t *bytes = NULL;
        PC_TRY(pc_read_u64(&ids, &size));
        if (size == 0)
            return pc_cursor_error(&ids, MALFORMED, "damaged: a binary ID is empty");
        PC_TRY(pc_read_bytes(&ids, size, &bytes));
        PC_TRY(pc_cursor_skip(&ids, are_padded ? pc_padding(size, 8) : 0));
        PC_TRY(pc_counters_add_binary_id(into, (struct pc_text){(const char *)bytes, size}));
    }
    return NULL;
}

struct profconv_error *pc_binary_ids_write(const struct pc_binary_ids *ids,
                                           struct profconv_sink *buffer)
{
    PC_FREED struct pc_text *sorted = NULL;
    PC_TRY(pc_new(&sorted, ids->count));
    for (size_t i = 0; i < ids->count; i++)
        sorted[i] = ids->items[i].key;
    pc_sort_texts(sorted, ids->count);

    size_t start = buffer->used;
    pc_put_u64(buffer, 0);
    for (size_t i = 0; i < ids->count; i++) {
        pc_put_u64(buffer, sorted[i].length);
        pc_put_text(buffer, sorted[i]);
        pc_put_repeated(buffer, 0, pc_padding(sorted[i].length, 8));
    }
    pc_buffer_patch_u64(buffer, start, buffer->used - start - sizeof(uint64_t));
    return NULL;
}
