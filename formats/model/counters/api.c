/* The public face of the instrumentation profile. */
#include "model/counters/counters.h"

#include "support/base/session.h"

enum { ALL_FLAGS = 2 * PROFCONV_COUNTERS_TEMPORAL - 1 };

const struct pc_counters *pc_counters_of(const struct profconv_profile *profile)
{
    static const struct pc_counters none;
    return profile->counters ? profile->counters : &none;
}

unsigned profconv_counters_flags(const struct profconv_profile *profile)
{
    return pc_counters_of(profile)->flags;
}

size_t profconv_counters_record_count(const struct profconv_profile *profile)
{
    return pc_counters_of(profile)->records.count;
}

static bool lend_record(const struct pc_counter_record *record, struct profconv_counter_record *ret)
{
    if (!record)
        return false;
    struct profconv_counter_record full = {
        .size = ret->size,
        .name = record->name.bytes,
        .hash = record->key.hash,
        .counts = record->counts,
        .count_count = record->count_count,
        .bitmap = record->bitmap,
        .bitmap_size = record->bitmap_size,
    };
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        full.site_counts[kind] = record->site_counts[kind];
        full.sites[kind] = record->site_counts[kind] ? pc_record_site(record, kind, 0) : NULL;
    }
    pc_copy_result(ret, &full);
    return true;
}

bool profconv_counters_record_at(const struct profconv_profile *profile, size_t index,
                                 struct profconv_counter_record *ret)
{
    const struct pc_counter_records *records = &pc_counters_of(profile)->records;
    return index < records->count && lend_record(&records->items[index], ret);
}

bool profconv_counters_find(const struct profconv_profile *profile, const char *name, uint64_t hash,
                            struct profconv_counter_record *ret)
{
    struct pc_counter_key key = {profconv_guid(name, strlen(name)), hash};
    return lend_record(pc_counters_find(pc_counters_of(profile), key), ret);
}

const char *profconv_counters_name(const struct profconv_profile *profile, uint64_t guid)
{
    return pc_counters_name(pc_counters_of(profile), guid).bytes;
}

bool profconv_counters_binary_id_at(const struct profconv_profile *profile, size_t index,
                                    const uint8_t **ret_bytes, size_t *ret_size)
{
    const struct pc_binary_ids *ids = &pc_counters_of(profile)->binary_ids;
    if (index >= ids->count)
        return false;
    *ret_bytes = (const uint8_t *)ids->items[index].key.bytes;
    *ret_size = ids->items[index].key.length;
    return true;
}

bool profconv_counters_trace_at(const struct profconv_profile *profile, size_t index,
                                struct profconv_temporal_trace *ret)
{
    const struct pc_temporal_traces *traces = &pc_counters_of(profile)->traces;
    if (index >= traces->kept.count)
        return false;
    const struct pc_temporal_trace *trace = &traces->kept.items[index];
    *ret = (struct profconv_temporal_trace){trace->guids.items, trace->guids.count, trace->weight};
    return true;
}

static struct profconv_error *ensure_counters(struct profconv_profile *profile)
{
    return profile->counters ? NULL : pc_counters_create(&profile->counters);
}

struct profconv_error *profconv_counters_set_flags(struct profconv_profile *profile, unsigned flags)
{
    if (flags & ~(unsigned)ALL_FLAGS)
        return pc_error(USAGE, "0x%x is not a mask of enum profconv_counters_flag", flags);
    PC_TRY(ensure_counters(profile));
    if (flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE)
        flags |= PROFCONV_COUNTERS_IR;
    if (profile->counters->traces.kept.count)
        flags |= PROFCONV_COUNTERS_TEMPORAL;
    profile->counters->flags = flags;
    return NULL;
}

static bool is_valid(const struct profconv_counter_record *record)
{
    if (!record->name || !*record->name || record->count_count == 0 ||
        record->count_count > UINT32_MAX || record->bitmap_size > UINT32_MAX)
        return false;
    for (size_t kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        if (record->site_counts[kind] > UINT16_MAX)
            return false;
        for (size_t i = 0; i < record->site_counts[kind]; i++) {
            if (record->sites[kind][i].value_count > PROFCONV_MAX_SITE_VALUES)
                return false;
        }
    }
    return true;
}

struct profconv_error *profconv_counters_add(struct profconv_profile *profile,
                                             const struct profconv_counter_record *record)
{
    struct profconv_counter_record full;
    PC_TRY(pc_copy_options(&full, record));
    if (!is_valid(&full))
        return pc_error(USAGE, "a record needs a name and a counter, and has at most 65535 sites "
                               "of a kind with 255 values each");
    struct pc_counter_record added = {
        .key = {profconv_guid(full.name, strlen(full.name)), full.hash},
        .name = pc_text_of(full.name),
        .counts = pc_unconst(full.counts),
        .count_count = (uint32_t)full.count_count,
        .bitmap = pc_unconst(full.bitmap),
        .bitmap_size = (uint32_t)full.bitmap_size,
    };
    PC_FREED PC_VECTOR(struct profconv_value_site) sites = {0};
    for (size_t kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        added.site_counts[kind] = (uint32_t)full.site_counts[kind];
        PC_TRY(pc_vector_append(&sites, full.sites[kind], full.site_counts[kind]));
    }
    added.sites = sites.items;

    const struct pc_counter_record *present = pc_counters_find(pc_counters_of(profile), added.key);
    if (present && !pc_records_have_one_shape(present, &added))
        return pc_error(MISMATCH, "%.*s already has a record of this hash with other counters",
                        PC_QUOTE(added.name));
    PC_TRY(ensure_counters(profile));
    return pc_counters_add(profile->counters, &added);
}

struct profconv_error *profconv_counters_add_vtable_name(struct profconv_profile *profile,
                                                         const char *name)
{
    if (!*name)
        return pc_error(USAGE, "a vtable's name cannot be empty");
    PC_TRY(ensure_counters(profile));
    return pc_counters_add_vtable_name(profile->counters, pc_text_of(name));
}

struct profconv_error *profconv_counters_add_binary_id(struct profconv_profile *profile,
                                                       const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return pc_error(USAGE, "a binary ID cannot be empty");
    PC_TRY(ensure_counters(profile));
    return pc_counters_add_binary_id(profile->counters,
                                     (struct pc_text){(const char *)bytes, size});
}

struct profconv_error *profconv_counters_add_trace(struct profconv_profile *profile,
                                                   const struct profconv_temporal_trace *trace)
{
    struct pc_temporal_trace *added = NULL;
    PC_TRY(ensure_counters(profile));
    PC_TRY(pc_temporal_traces_add(&profile->counters->traces, trace->weight, &added));
    pc_add_count(&profile->counters->traces.seen, 1);
    profile->counters->flags |= PROFCONV_COUNTERS_TEMPORAL;
    return pc_vector_append(&added->guids, trace->guids, trace->length);
}
