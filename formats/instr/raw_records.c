#include "instr/raw_records.h"

#include "encoding/counter_parts.h"
#include "instr/correlation.h"

/* Weak definitions may share counters, but a file must not unfold to any size that way. */
enum { MAX_SHARING = 64 };

/* On Windows, each area starts one byte past an aligned marker. */
enum { WINDOWS_COUNTER_SKEW = 7 };

/* The header is the runtime's and the records are the compiler's, and both vary by release. */
static struct profconv_error *unfit_record(const struct pc_cursor *record, const char *fault)
{
    return pc_cursor_error(record, MALFORMED,
                           "%s, so the file is damaged, or the program's objects and its profile "
                           "runtime are of different LLVM releases; link the program with the "
                           "runtime of its compiler and run it again",
                           fault);
}

/* A field of the item at the cursor, which is known to be whole. */
static inline uint64_t field_at(const struct pc_cursor *item, size_t offset, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, item->at + offset, size);
    return item->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint64_t pointer_at(const struct pc_raw_module *module, const struct pc_cursor *item,
                                  size_t offset)
{
    return module->pointer_size == 8 ? field_at(item, offset, 8) : field_at(item, offset, 4);
}

static inline struct profconv_error *claim_bytes(struct pc_raw_reading *reading,
                                                 const struct pc_cursor *claimant, uint64_t size)
{
    if (size > reading->bytes_left)
        return pc_cursor_error(claimant, MALFORMED,
                               "damaged: its functions claim far more data than it holds");
    reading->bytes_left -= size;
    return NULL;
}

/* How far into an area a record's pointer leads. `delta` is where that area starts. */
static inline uint64_t pointer_offset(const struct pc_raw_module *module,
                                      const struct pc_cursor *record, size_t field, uint64_t delta)
{
    uint64_t offset = pointer_at(module, record, field) - delta;
    return module->pointer_size == 4 ? (uint32_t)offset : offset;
}

/* Narrows `area` to what a record points at. */
static inline struct profconv_error *follow_pointer(struct pc_raw_reading *reading,
                                                    const struct pc_cursor *record, size_t field,
                                                    uint64_t delta, uint64_t size,
                                                    struct pc_cursor *area)
{
    uint64_t offset = pointer_offset(&reading->module, record, field, delta);
    if (offset > pc_cursor_left(area) || size > pc_cursor_left(area) - offset)
        return unfit_record(record, "a function's counters lie outside their area");
    PC_TRY(claim_bytes(reading, record, size));
    area->at += offset;
    area->end = area->at + size;
    return NULL;
}

static struct profconv_error *take_timestamp(struct pc_raw_reading *reading,
                                             struct pc_cursor *counters, uint64_t guid)
{
    uint64_t time = 0;
    PC_TRY(pc_read_u64(counters, &time));
    bool has_run = time != 0 && time != UINT64_MAX;
    return has_run ? pc_vector_push(&reading->reader->first_calls, {time, guid}) : NULL;
}

static struct profconv_error *load_coverage(struct pc_raw_reading *reading,
                                            const struct pc_cursor *bytes,
                                            struct pc_counter_record *record)
{
    record->count_count = (uint32_t)pc_cursor_left(bytes);
    PC_TRY(pc_arena_new(&reading->into->arena, &record->counts, record->count_count));
    for (size_t i = 0; i < record->count_count; i++)
        record->counts[i] = bytes->at[i] == 0;
    return NULL;
}

static bool is_aligned(const struct pc_cursor *counters)
{
    return (uintptr_t)counters->at % sizeof(uint64_t) == 0;
}

/* Leaves the area at its first counter, and at an aligned address. In the files of Windows and of
 * LLVM 13 it is not. */
static struct profconv_error *align_counters(struct pc_raw_reading *reading)
{
    struct pc_raw_module *module = &reading->module;
    struct pc_cursor *area = &module->counters;
    uint64_t first =
        module->lacks_records
            ? 0
            : pointer_offset(module, &module->records, PC_RAW_COUNTERS, module->counters_delta);
    if (first % sizeof(uint64_t) == WINDOWS_COUNTER_SKEW) {
        PC_TRY(pc_cursor_skip(area, WINDOWS_COUNTER_SKEW));
        module->counters_delta += WINDOWS_COUNTER_SKEW;
    }
    if (is_aligned(area))
        return NULL;
    uint64_t *copy = NULL;
    size_t count = pc_cursor_left(area) / sizeof *copy;
    PC_TRY(pc_arena_copy(&reading->into->arena, &copy, area->at, count));
    struct pc_cursor aligned = pc_cursor_over(area->file, copy, count * sizeof *copy);
    aligned.start_offset = pc_cursor_offset(area);
    aligned.big_endian = area->big_endian;
    *area = aligned;
    return NULL;
}

/* Readies the counters to be used where they lie. */
static void prepare_counters(struct pc_raw_reading *reading)
{
    struct pc_cursor *area = &reading->module.counters;
    uint64_t *counts = pc_unconst(area->at);
    size_t count = pc_cursor_left(area) / sizeof *counts;
    for (size_t i = 0; area->big_endian && i < count; i++)
        counts[i] = __builtin_bswap64(counts[i]);
    area->big_endian = false;
    uint64_t all_bits = 0;
    size_t at = 0;
    for (; at + 4 <= count; at += 4)
        all_bits |= (counts[at] | counts[at + 1]) | (counts[at + 2] | counts[at + 3]);
    for (; at < count; at++)
        all_bits |= counts[at];
    for (size_t i = 0; all_bits > PC_LARGEST_REAL_COUNT && i < count; i++) {
        reading->has_huge_count |= counts[i] > PC_LARGEST_REAL_COUNT;
        counts[i] = pc_min(counts[i], PC_MAX_COUNT);
    }
}

static inline struct profconv_error *take_counts(struct pc_raw_reading *reading,
                                                 const struct pc_cursor *stored,
                                                 struct pc_cursor counters,
                                                 struct pc_counter_record *record)
{
    const struct pc_raw_module *module = &reading->module;
    if (module->flags & PROFCONV_COUNTERS_TEMPORAL)
        PC_TRY(take_timestamp(reading, &counters, record->key.guid));
    if (pc_cursor_left(&counters) == 0)
        return unfit_record(stored, "a function has no counters");
    if (module->counter_size == 1)
        return load_coverage(reading, &counters, record);
    if (!is_aligned(&counters))
        return unfit_record(stored, "a function's counters are misaligned");
    record->counts = pc_unconst(counters.at);
    record->count_count = (uint32_t)(pc_cursor_left(&counters) / sizeof *record->counts);
    return NULL;
}

static struct profconv_error *read_counts(struct pc_raw_reading *reading,
                                          const struct pc_cursor *stored,
                                          struct pc_counter_record *record)
{
    const struct pc_raw_module *module = &reading->module;
    struct pc_cursor counters = module->counters;
    uint64_t size = field_at(stored, module->record.count_count, 4) * module->counter_size;
    PC_TRY(
        follow_pointer(reading, stored, PC_RAW_COUNTERS, module->counters_delta, size, &counters));
    return take_counts(reading, stored, counters, record);
}

static struct profconv_error *read_bitmap(struct pc_raw_reading *reading,
                                          const struct pc_cursor *stored,
                                          struct pc_counter_record *record)
{
    const struct pc_raw_module *module = &reading->module;
    if (module->record.bitmap)
        record->bitmap_size = (uint32_t)field_at(stored, module->record.bitmap_size, 4);
    if (record->bitmap_size == 0)
        return NULL;
    struct pc_cursor bitmap = module->bitmap;
    PC_TRY(follow_pointer(reading, stored, module->record.bitmap, module->bitmap_delta,
                          record->bitmap_size, &bitmap));
    return pc_arena_copy(&reading->into->arena, &record->bitmap, bitmap.at, record->bitmap_size);
}

/* A program in continuous mode writes no value data, although its functions have sites. */
static struct profconv_error *do_without_values(struct pc_raw_reading *reading,
                                                const struct pc_cursor *value_data,
                                                struct pc_counter_record *record)
{
    if (!reading->lacks_values)
        PC_TRY(pc_unless_forced(
            reading->session,
            pc_cursor_error(value_data, MALFORMED,
                            "truncated, or written in continuous mode (%%c), which saves no value "
                            "profiles; `session.force` does without them")));
    reading->lacks_values = true;
    size_t site_count = pc_sites_before(record, PROFCONV_VALUE_KINDS);
    PC_TRY(claim_bytes(reading, value_data, site_count));
    return pc_arena_new(&reading->into->arena, &record->sites, site_count);
}

static struct profconv_error *read_values(struct pc_raw_reading *reading,
                                          const struct pc_cursor *stored,
                                          struct pc_cursor *value_data,
                                          struct pc_counter_record *record)
{
    const struct pc_raw_record_layout *layout = &reading->module.record;
    uint32_t site_counts[PROFCONV_VALUE_KINDS] = {0};
    uint32_t any = 0;
    for (size_t kind = 0; kind < layout->kind_count; kind++) {
        site_counts[kind] = (uint32_t)field_at(stored, layout->site_counts + 2 * kind, 2);
        any |= site_counts[kind];
    }
    if (!any)
        return NULL;
    if (pc_cursor_left(value_data) == 0) {
        memcpy(record->site_counts, site_counts, sizeof site_counts);
        return do_without_values(reading, value_data, record);
    }
    PC_TRY(pc_value_data_read(value_data, &reading->into->arena, record));
    if (!PC_SAME_BYTES(record->site_counts, site_counts))
        return pc_cursor_error(value_data, MALFORMED,
                               "damaged: the value data does not fit the sites of %.*s",
                               PC_QUOTE(record->name));
    return pc_raw_addresses_add_targets(&reading->reader->addresses, record);
}

/* Names mostly come in the order of their records. */
static const struct pc_counter_symbol *find_name(struct pc_raw_reading *reading, uint64_t guid)
{
    const struct pc_counter_symbols *names = reading->names;
    if (reading->next_name < names->count && names->items[reading->next_name].key == guid)
        return &names->items[reading->next_name++];
    const struct pc_counter_symbol *symbol = pc_counter_symbols_find(names, guid);
    reading->next_name = symbol ? (size_t)(symbol - names->items) + 1 : 0;
    return symbol;
}

static inline struct profconv_error *take_name(struct pc_raw_reading *reading,
                                               const struct pc_cursor *at,
                                               struct pc_counter_record *record)
{
    const struct pc_counter_symbol *symbol = find_name(reading, record->key.guid);
    if (!symbol)
        return unfit_record(at, "no name has the GUID of a function");
    record->name = symbol->name;
    return NULL;
}

static struct profconv_error *read_record(struct pc_raw_reading *reading,
                                          const struct pc_cursor *stored,
                                          struct pc_counter_record *record)
{
    struct pc_counter_key key = {field_at(stored, PC_RAW_GUID, 8),
                                 field_at(stored, PC_RAW_HASH, 8)};
    *record = (struct pc_counter_record){.key = key, .name = pc_text_of("a function")};
    if (reading->names)
        PC_TRY(take_name(reading, stored, record));
    PC_TRY(read_counts(reading, stored, record));
    return read_bitmap(reading, stored, record);
}

/* What a record of the commonest layout needs. A copy on the stack stays in registers. */
struct usual_module {
    const uint8_t *counters;
    uint64_t counters_size;
    const struct pc_counter_symbol *names;
    size_t name_count;
    struct pc_raw_record_layout layout;
};

static bool is_usual(const struct pc_raw_reading *reading, struct usual_module *ret)
{
    const struct pc_raw_module *module = &reading->module;
    *ret = (struct usual_module){module->counters.at, pc_cursor_left(&module->counters),
                                 reading->names ? reading->names->items : NULL,
                                 reading->names ? reading->names->count : 0, module->record};
    return module->pointer_size == 8 && module->counter_size == 8 && !module->records.big_endian &&
           !(module->flags & PROFCONV_COUNTERS_TEMPORAL);
}

/* Takes a sound record without a bitmap, whose name is the next, up to its values. */
static inline bool take_usual_record(struct pc_raw_reading *reading,
                                     const struct usual_module *usual,
                                     struct pc_counter_record *record)
{
    const uint8_t *stored = reading->module.records.at;
    struct pc_counter_key key = {pc_load_u64(stored + PC_RAW_GUID),
                                 pc_load_u64(stored + PC_RAW_HASH)};
    uint64_t offset = pc_load_u64(stored + PC_RAW_COUNTERS) - reading->module.counters_delta;
    uint32_t count = pc_load_u32(stored + usual->layout.count_count);
    uint64_t size = count * sizeof(uint64_t);
    size_t name = reading->next_name;
    if (name >= usual->name_count || usual->names[name].key != key.guid || count == 0 ||
        offset % sizeof(uint64_t) || offset > usual->counters_size ||
        size > usual->counters_size - offset || size > reading->bytes_left ||
        (usual->layout.bitmap && pc_load_u32(stored + usual->layout.bitmap_size)))
        return false;
    reading->next_name++;
    reading->bytes_left -= size;
    *record = (struct pc_counter_record){
        key, usual->names[name].name, pc_unconst(usual->counters + offset), .count_count = count};
    return true;
}

static struct profconv_error *read_records(struct pc_raw_reading *reading,
                                           struct pc_cursor *value_data)
{
    struct pc_raw_module *module = &reading->module;
    struct pc_counter_records *records = &reading->into->records;
    PC_TRY(pc_vector_reserve(records, pc_cursor_left(&module->records) / module->record.size));
    if (module->counter_size == sizeof(uint64_t) && pc_cursor_left(&module->records)) {
        PC_TRY(align_counters(reading));
        prepare_counters(reading);
    }
    size_t step = module->has_relative_pointers ? module->record.size : 0;
    reading->bytes_left =
        MAX_SHARING * (pc_cursor_left(&module->counters) + pc_cursor_left(&module->bitmap));
    struct usual_module usual;
    bool has_usual_layout = is_usual(reading, &usual);
    while (pc_cursor_left(&module->records)) {
        struct pc_counter_record *record = &records->items[records->count];
        if (!has_usual_layout || !take_usual_record(reading, &usual, record))
            PC_TRY(read_record(reading, &module->records, record));
        PC_TRY(read_values(reading, &module->records, value_data, record));
        records->count++;
        module->records.at += module->record.size;
        module->counters_delta -= step;
        module->bitmap_delta -= step;
    }
    return NULL;
}

static void name_targets(const struct pc_raw_reading *reading, struct pc_cursor stored)
{
    const struct pc_raw_module *module = &reading->module;
    struct pc_raw_addresses *addresses = &reading->reader->addresses;
    for (; addresses->targets.count && pc_cursor_left(&stored); stored.at += module->record.size)
        pc_raw_addresses_offer(addresses, pointer_at(module, &stored, module->record.function),
                               field_at(&stored, PC_RAW_GUID, 8));
}

static struct profconv_error *find_functions(const struct pc_raw_reading *reading,
                                             const pc_correlated_functions **ret)
{
    const struct profconv_correlator *correlator = reading->reader->correlator;
    if (!correlator)
        return pc_error(UNSUPPORTED,
                        "it holds counters without their functions, which are in the binary or its "
                        "debug information; name that file in `correlation.paths`");
    struct pc_cursor ids = reading->module.binary_ids;
    uint64_t length = 0;
    const uint8_t *id = ids.at;
    if (pc_cursor_left(&ids)) {
        PC_TRY(pc_read_u64(&ids, &length));
        PC_TRY(pc_read_bytes(&ids, length, &id));
    }
    return correlator->find(reading->session, correlator, &reading->module,
                            (struct pc_text){(const char *)id, length}, ret);
}

static struct profconv_error *read_correlated(struct pc_raw_reading *reading)
{
    const struct pc_raw_module *module = &reading->module;
    struct pc_arena *arena = &reading->into->arena;
    const pc_correlated_functions *functions = NULL;
    PC_TRY(find_functions(reading, &functions));
    if (module->counter_size == sizeof(uint64_t)) {
        PC_TRY(align_counters(reading));
        prepare_counters(reading);
    }
    for (size_t i = 0; i < functions->count; i++) {
        const struct pc_correlated_function *function = &functions->items[i];
        struct pc_counter_record record = {function->key, function->name,
                                           .bitmap_size = function->bitmap_size};
        struct pc_cursor counters = module->counters;
        counters.at += function->counters_offset;
        counters.end = counters.at + function->count_count * module->counter_size;
        PC_TRY(take_counts(reading, &counters, counters, &record));
        PC_TRY(
            pc_arena_copy_text(arena, record.name.bytes, record.name.length, &record.name.bytes));
        if (record.bitmap_size)
            PC_TRY(pc_arena_copy(arena, &record.bitmap, module->bitmap.at + function->bitmap_offset,
                                 record.bitmap_size));
        PC_TRY(pc_vector_push(&reading->into->records, record));
    }
    return NULL;
}

static struct profconv_error *read_vtables(struct pc_raw_reading *reading)
{
    const struct pc_raw_module *module = &reading->module;
    for (struct pc_cursor stored = module->vtables; pc_cursor_left(&stored);
         stored.at += module->vtable_size) {
        uint64_t guid = field_at(&stored, 0, 8);
        uint64_t start = pointer_at(module, &stored, 8);
        uint64_t size = field_at(&stored, 8 + module->pointer_size, 4);
        if (start)
            PC_TRY(
                pc_vector_push(&reading->reader->addresses.vtables, {start, start + size, guid}));
    }
    const struct pc_counter_symbols *names = NULL;
    PC_TRY(pc_raw_names_decode(reading->session, &reading->reader->names, module->vtable_names,
                               &names));
    for (size_t i = 0; i < names->count; i++)
        PC_TRY(pc_counters_add_symbol(
            reading->into,
            (struct pc_counter_symbol){names->items[i].key, names->items[i].name, true}));
    return NULL;
}

struct profconv_error *pc_raw_read_records(struct pc_raw_reading *reading, struct pc_cursor *file)
{
    struct pc_raw_reader *reader = reading->reader;
    const struct pc_raw_module *module = &reading->module;
    const struct pc_counter_records *records = &reading->into->records;
    struct pc_cursor stored = module->records;
    size_t first_record = records->count;
    pc_raw_addresses_clear(&reader->addresses);
    PC_TRY(read_vtables(reading));
    bool defers_names = reader->defers_names && !module->lacks_records;
    reading->names = NULL;
    if (!defers_names)
        PC_TRY(
            pc_raw_names_decode(reading->session, &reader->names, module->names, &reading->names));
    PC_TRY(module->lacks_records ? read_correlated(reading) : read_records(reading, file));
    if (defers_names)
        PC_TRY(pc_vector_push(&reader->unnamed, {module->names, first_record, records->count}));
    name_targets(reading, stored);
    pc_raw_addresses_resolve(&reader->addresses, records, first_record);
    return NULL;
}

struct profconv_error *pc_raw_name_records(const struct profconv_session *session,
                                           struct pc_raw_reader *reader,
                                           const struct pc_counters *known,
                                           struct pc_counters *into)
{
    const struct pc_counter_record *found = NULL;
    for (size_t i = 0; i < reader->unnamed.count; i++) {
        const struct pc_unnamed_module *module = &reader->unnamed.items[i];
        struct pc_raw_reading reading = {0};
        for (size_t at = module->first_record; at < module->record_end; at++) {
            struct pc_counter_record *record = &into->records.items[at];
            found = known ? pc_counters_find_next(known, found, record->key) : NULL;
            if (found) {
                record->name = found->name;
                continue;
            }
            if (!reading.names)
                PC_TRY(pc_raw_names_decode(session, &reader->names, module->names, &reading.names));
            PC_TRY(take_name(&reading, &module->names, record));
        }
    }
    reader->unnamed.count = 0;
    return NULL;
}
