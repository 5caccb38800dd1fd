#include "instr/raw_layout.h"

#include "encoding/counter_parts.h"

#define MAGIC_64 UINT64_C(0xff6c70726f667281)
#define MAGIC_32 UINT64_C(0xff6c70726f665281)

/* Each version is named for what it added. */
enum {
    OLDEST = 4,
    PADDING = 5,
    BINARY_IDS = 7,
    RELATIVE_POINTERS = 8,
    BITMAPS = 9,
    VTABLES = 10,
    UNIFORM_COUNTERS = 11,
    NEWEST = UNIFORM_COUNTERS,
};

static const struct pc_releases makers[NEWEST + 1] = {
    [OLDEST] = {5, 9},
    [PADDING] = {10, 12},
    [BINARY_IDS] = {13, 13},
    [RELATIVE_POINTERS] = {14, 17},
    [BITMAPS] = {18, 18},
    [VTABLES] = {19, 22},
    [UNIFORM_COUNTERS] = {23, 23},
};

/* The words of a header after its magic and version, in order. */
enum field {
    BINARY_IDS_SIZE,
    RECORD_COUNT,
    PADDING_BEFORE_COUNTERS,
    COUNTER_COUNT,
    PADDING_AFTER_COUNTERS,
    BITMAP_SIZE,
    PADDING_AFTER_BITMAP,
    UNIFORM_COUNTER_COUNT,
    PADDING_AFTER_UNIFORM_COUNTERS,
    UNIFORM_COUNTERS_DELTA,
    NAMES_SIZE,
    COUNTERS_DELTA,
    BITMAP_DELTA,
    NAMES_DELTA,
    VTABLE_COUNT,
    VTABLE_NAMES_SIZE,
    LAST_VALUE_KIND,
    FIELD_COUNT,
};

static const uint8_t first_versions[FIELD_COUNT] = {
    [PADDING_BEFORE_COUNTERS] = PADDING,
    [PADDING_AFTER_COUNTERS] = PADDING,
    [BINARY_IDS_SIZE] = BINARY_IDS,
    [BITMAP_SIZE] = BITMAPS,
    [PADDING_AFTER_BITMAP] = BITMAPS,
    [BITMAP_DELTA] = BITMAPS,
    [VTABLE_COUNT] = VTABLES,
    [VTABLE_NAMES_SIZE] = VTABLES,
    [UNIFORM_COUNTER_COUNT] = UNIFORM_COUNTERS,
    [PADDING_AFTER_UNIFORM_COUNTERS] = UNIFORM_COUNTERS,
    [UNIFORM_COUNTERS_DELTA] = UNIFORM_COUNTERS,
};

static bool is_magic(uint64_t word)
{
    return word == MAGIC_64 || word == MAGIC_32;
}

bool pc_raw_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof(uint64_t) &&
           (is_magic(pc_load_u64(bytes)) || is_magic(__builtin_bswap64(pc_load_u64(bytes))));
}

/* Lays the record out as a C compiler does. */
static struct pc_raw_record_layout record_layout(uint32_t version, size_t pointer_size)
{
    struct pc_raw_record_layout layout = {
        .kind_count = version >= VTABLES ? PROFCONV_VALUE_KINDS : PROFCONV_VTABLES,
    };
    size_t at = PC_RAW_COUNTERS + pointer_size;
    if (version >= UNIFORM_COUNTERS)
        at += pointer_size;
    if (version >= BITMAPS) {
        layout.bitmap = at;
        at += pointer_size;
    }
    layout.function = at;
    layout.count_count = at + 2 * pointer_size; /* after a pointer to the values in memory */
    layout.site_counts = layout.count_count + sizeof(uint32_t);
    at = layout.site_counts + layout.kind_count * sizeof(uint16_t);
    if (version >= BITMAPS) {
        /* Version 11 keeps a GPU's wave size in this padding. */
        layout.bitmap_size = at + pc_padding(at, sizeof(uint32_t));
        at = layout.bitmap_size + sizeof(uint32_t);
    }
    layout.size = at + pc_padding(at, 8);
    return layout;
}

static struct profconv_error *read_identity(struct pc_cursor *file, struct pc_raw_module *module)
{
    uint64_t magic = 0;
    PC_TRY(pc_cursor_expect(file, 1, sizeof magic));
    if (!pc_raw_has_magic(file->at, sizeof magic))
        return pc_cursor_error(file, MALFORMED,
                               "no raw profile starts here; if several processes wrote this file "
                               "at once, put %%p or %%m in LLVM_PROFILE_FILE");
    file->big_endian = !is_magic(pc_load_u64(file->at));
    PC_TRY(pc_read_u64(file, &magic));
    PC_TRY(pc_read_u64(file, &module->version_word));
    uint32_t version = (uint32_t)module->version_word;
    if (version > NEWEST || !makers[version].oldest)
        return pc_error(UNSUPPORTED,
                        "raw version %u is not among those read, which LLVM 5 to 23 write; convert "
                        "it to text with the llvm-profdata of its compiler",
                        version);
    module->makers = makers[version];
    module->has_relative_pointers = version >= RELATIVE_POINTERS;
    PC_TRY(pc_flags_of_version_word(module->version_word, &module->flags));
    module->pointer_size = magic == MAGIC_64 ? 8 : 4;
    module->counter_size = module->flags & PROFCONV_COUNTERS_BYTE_COVERAGE ? 1 : 8;
    module->vtable_size = sizeof(uint64_t) + 2 * module->pointer_size;
    module->record = record_layout(version, module->pointer_size);
    return NULL;
}

static struct profconv_error *take_area(struct pc_cursor *file, uint64_t count, size_t item_size,
                                        uint64_t padding, struct pc_cursor *ret)
{
    PC_TRY(pc_read_part(file, pc_saturating_multiply(count, item_size), ret));
    return pc_cursor_skip(file, padding);
}

static struct profconv_error *take_areas(struct pc_cursor *file, const uint64_t *header,
                                         struct pc_raw_module *module)
{
    struct pc_cursor uniform_counters;
    PC_TRY(take_area(file, header[BINARY_IDS_SIZE], 1, 0, &module->binary_ids));
    PC_TRY(take_area(file, header[RECORD_COUNT], module->record.size,
                     header[PADDING_BEFORE_COUNTERS], &module->records));
    PC_TRY(take_area(file, header[COUNTER_COUNT], module->counter_size,
                     header[PADDING_AFTER_COUNTERS], &module->counters));
    PC_TRY(take_area(file, header[BITMAP_SIZE], 1, header[PADDING_AFTER_BITMAP], &module->bitmap));
    PC_TRY(take_area(file, header[UNIFORM_COUNTER_COUNT], sizeof(uint64_t),
                     header[PADDING_AFTER_UNIFORM_COUNTERS], &uniform_counters));
    PC_TRY(
        take_area(file, header[NAMES_SIZE], 1, pc_padding(header[NAMES_SIZE], 8), &module->names));
    PC_TRY(take_area(file, header[VTABLE_COUNT], module->vtable_size, 0, &module->vtables));
    return take_area(file, header[VTABLE_NAMES_SIZE], 1, pc_padding(header[VTABLE_NAMES_SIZE], 8),
                     &module->vtable_names);
}

struct profconv_error *pc_raw_module_locate(struct pc_cursor *file, struct pc_raw_module *ret)
{
    uint64_t header[FIELD_COUNT] = {0};
    PC_TRY(read_identity(file, ret));
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        if ((uint32_t)ret->version_word >= first_versions[field])
            PC_TRY(pc_read_u64(file, &header[field]));
    }
    ret->lacks_records = header[RECORD_COUNT] == 0 && header[COUNTER_COUNT];
    ret->counters_delta = header[COUNTERS_DELTA];
    ret->bitmap_delta = header[BITMAP_DELTA];
    ret->has_uniform_counters = header[UNIFORM_COUNTER_COUNT] > 0;
    PC_TRY(take_areas(file, header, ret));
    /* LLVM 22's runtime gives the names of an offload device's functions as those of vtables. */
    if (header[NAMES_SIZE] == 0 && header[VTABLE_COUNT] == 0) {
        ret->names = ret->vtable_names;
        ret->vtable_names.end = ret->vtable_names.at;
    }
    return NULL;
}
