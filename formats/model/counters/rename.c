/* Renaming the functions of an instrumentation profile, wherever it refers to them. */
#include "model/counters/counters.h"

/* A GUID without a name stays as it is. */
static void replace_guid(const struct pc_map *new_guids, uint64_t *guid)
{
    const struct pc_map_entry *entry = pc_map_find(new_guids, *guid);
    *guid = entry ? entry->value : *guid;
}

static void replace_in_site(const struct pc_map *new_guids, struct profconv_value_site *site)
{
    struct profconv_value *values = pc_unconst(site->values);
    size_t kept = 0;
    for (size_t i = 0; i < site->value_count; i++) {
        struct profconv_value value = values[i];
        replace_guid(new_guids, &value.value);
        size_t at = 0;
        while (at < kept && (values[at].value != value.value || value.value == 0))
            at++;
        if (at < kept)
            pc_add_count(&values[at].count, value.count);
        else
            values[kept++] = value;
    }
    site->value_count = kept;
}

static void replace_guids(const struct pc_map *new_guids, struct pc_counters *counters)
{
    for (size_t i = 0; i < counters->records.count; i++) {
        struct pc_counter_record *record = &counters->records.items[i];
        replace_guid(new_guids, &record->key.guid);
        record->name = pc_counter_symbols_find(&counters->symbols, record->key.guid)->name;
        for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
            for (size_t at = 0; kind != PROFCONV_MEMORY_SIZES && at < record->site_counts[kind];
                 at++)
                replace_in_site(new_guids, pc_record_site(record, kind, at));
        }
    }
    for (size_t i = 0; i < counters->traces.kept.count; i++) {
        const struct pc_temporal_trace *trace = &counters->traces.kept.items[i];
        for (size_t at = 0; at < trace->guids.count; at++)
            replace_guid(new_guids, &trace->guids.items[at]);
    }
}

struct profconv_error *pc_counters_rename(const struct profconv_session *session,
                                          struct pc_counters *counters, pc_rename_fn *rename,
                                          void *data)
{
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        struct pc_counter_symbol *symbol = NULL;
        PC_TRY(pc_counter_symbols_insert(&counters->symbols, record->key.guid, &symbol));
        symbol->name = record->name;
    }
    PC_CLEANUP(pc_counter_symbols_deinit) struct pc_counter_symbols old = counters->symbols;
    PC_CLEANUP(pc_map_deinit) struct pc_map new_guids = {0};
    counters->symbols = (struct pc_counter_symbols){0};
    for (size_t i = 0; i < old.count; i++) {
        struct pc_counter_symbol symbol = old.items[i];
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_add(&new_guids, symbol.key, &entry));
        symbol.name = rename(data, symbol.name);
        symbol.key = entry->value = profconv_guid(symbol.name.bytes, symbol.name.length);
        PC_TRY(pc_counters_add_symbol(counters, symbol));
    }
    replace_guids(&new_guids, counters);
    return pc_counters_settle(session, counters);
}
