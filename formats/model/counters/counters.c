/* Holding, ordering and dropping counter records. */
#include "model/counters/counters.h"

#include "support/base/names.h"

struct profconv_error *pc_counters_create(struct pc_counters **ret)
{
    return pc_new(ret, 1);
}

void pc_counters_destroy(struct pc_counters *self)
{
    pc_counters_deinit(self);
    free(self);
}

void pc_counters_deinit(struct pc_counters *counters)
{
    pc_counters_clear(counters);
    free(counters->records.items);
    pc_arena_deinit(&counters->arena);
}

void pc_counters_clear(struct pc_counters *counters)
{
    if (counters->origin.close_stream)
        counters->origin.close_stream(counters->origin.stream_data);
    free(counters->index.items);
    pc_counter_symbols_deinit(&counters->symbols);
    pc_binary_ids_deinit(&counters->binary_ids);
    pc_temporal_traces_deinit(&counters->traces);
    pc_arena_clear(&counters->arena);
    free(counters->origin.listing.items);
    counters->records.count = 0;
    *counters = (struct pc_counters){.records = counters->records, .arena = counters->arena};
}

unsigned pc_record_kind_count(const struct pc_counter_record *record)
{
    unsigned count = 0;
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++)
        count += record->site_counts[kind] > 0;
    return count;
}

uint64_t pc_record_sum(const struct pc_counter_record *record)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < record->count_count; i++)
        sum += record->counts[i];
    return sum;
}

uint64_t pc_record_max(const struct pc_counter_record *record)
{
    uint64_t max = 0;
    for (size_t i = 0; i < record->count_count; i++)
        max = pc_max(max, record->counts[i]);
    return max;
}

static int by_key(const void *a, const void *b, void *unused)
{
    (void)unused;
    struct pc_counter_key first = (*(const struct pc_counter_record *const *)a)->key;
    struct pc_counter_key second = (*(const struct pc_counter_record *const *)b)->key;
    return first.guid != second.guid ? PC_COMPARE(first.guid, second.guid)
                                     : PC_COMPARE(first.hash, second.hash);
}

struct profconv_error *pc_counters_grouped(const struct pc_counters *counters,
                                           const struct pc_counter_record ***ret)
{
    const struct pc_counter_record *records = counters->records.items;
    size_t count = counters->records.count;
    PC_FREED bool *has_namesake = NULL;
    PC_TRY(pc_new(&has_namesake, count));
    PC_TRY(pc_new(ret, count));
    for (size_t i = 0; counters->has_namesakes && i < count; i++) {
        size_t other = (size_t)(pc_counters_find_name(counters, records[i].key.guid) - records);
        if (other != i)
            has_namesake[i] = has_namesake[other] = true;
    }
    size_t single = 0;
    size_t shared = count;
    for (size_t i = 0; i < count; i++)
        (*ret)[has_namesake[i] ? --shared : single++] = &records[i];
    pc_sort(*ret + shared, count - shared, sizeof **ret, by_key, NULL);
    return NULL;
}

/* Lends the records' names to the sorter of name tables. */
static struct profconv_error *order_by_name(const struct profconv_session *session,
                                            const struct pc_counter_records *records, pc_name **ret)
{
    PC_FREED struct pc_name_record *names = NULL;
    PC_TRY(pc_new(&names, records->count));
    PC_TRY(pc_new(ret, records->count));
    for (pc_name i = 0; i < records->count; i++) {
        names[i].text = records->items[i].name;
        (*ret)[i] = i;
    }
    const struct pc_names table = {.records = {.items = names, .count = records->count}};
    return pc_names_sort(session, &table, *ret, records->count);
}

struct profconv_error *pc_counters_by_name(const struct profconv_session *session,
                                           const struct pc_counters *counters,
                                           const struct pc_counter_record ***ret)
{
    size_t count = counters->records.count;
    PC_FREED pc_name *order = NULL;
    PC_TRY(order_by_name(session, &counters->records, &order));
    PC_TRY(pc_new(ret, count));
    const struct pc_counter_record **sorted = *ret;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &counters->records.items[order[i]];
    for (size_t first = 0, end = 0; counters->has_namesakes && first < count; first = end) {
        while (end < count && sorted[end]->key.guid == sorted[first]->key.guid)
            end++;
        pc_sort(sorted + first, end - first, sizeof *sorted, by_key, NULL);
    }
    return NULL;
}

struct profconv_error *pc_counters_set_origin(struct pc_counters *counters, const char *name)
{
    return pc_arena_copy_text(&counters->arena, name, strlen(name), &counters->origin.name);
}

struct profconv_error *pc_counters_add_symbol(struct pc_counters *counters,
                                              struct pc_counter_symbol symbol)
{
    struct pc_counter_symbol *known = pc_counter_symbols_find(&counters->symbols, symbol.key);
    if (!known) {
        PC_TRY(pc_arena_copy_text(&counters->arena, symbol.name.bytes, symbol.name.length,
                                  &symbol.name.bytes));
        PC_TRY(pc_counter_symbols_add(&counters->symbols, symbol.key, &known));
        known->name = symbol.name;
    }
    known->is_vtable |= symbol.is_vtable;
    return NULL;
}

struct profconv_error *pc_counters_add_vtable_name(void *counters, struct pc_text name)
{
    return pc_counters_add_symbol(
        counters, (struct pc_counter_symbol){profconv_guid(name.bytes, name.length), name, true});
}

struct profconv_error *pc_counters_add_binary_id(struct pc_counters *counters, struct pc_text id)
{
    if (pc_binary_ids_find(&counters->binary_ids, id))
        return NULL;
    struct pc_binary_id *added = NULL;
    PC_TRY(pc_arena_copy_text(&counters->arena, id.bytes, id.length, &id.bytes));
    return pc_binary_ids_add(&counters->binary_ids, id, &added);
}

static struct profconv_error *save_name(struct pc_counters *counters, const bool *is_kept,
                                        uint64_t guid)
{
    const struct pc_counter_record *record = pc_counters_find_name(counters, guid);
    if (!record || is_kept[record - counters->records.items])
        return NULL;
    return pc_counters_add_symbol(counters, (struct pc_counter_symbol){guid, record->name, false});
}

static struct profconv_error *save_names(struct pc_counters *counters, const bool *is_kept)
{
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        for (size_t j = 0; is_kept[i] && j < record->site_counts[PROFCONV_CALL_TARGETS]; j++) {
            const struct profconv_value_site *site =
                pc_record_site(record, PROFCONV_CALL_TARGETS, j);
            for (size_t at = 0; at < site->value_count; at++)
                PC_TRY(save_name(counters, is_kept, site->values[at].value));
        }
    }
    for (size_t i = 0; i < counters->traces.kept.count; i++) {
        const struct pc_temporal_trace *trace = &counters->traces.kept.items[i];
        for (size_t at = 0; at < trace->guids.count; at++)
            PC_TRY(save_name(counters, is_kept, trace->guids.items[at]));
    }
    return NULL;
}

struct profconv_error *pc_counters_retain(const struct profconv_session *session,
                                          struct pc_counters *counters, const bool *is_kept)
{
    PC_TRY(save_names(counters, is_kept));
    size_t kept = 0;
    for (size_t i = 0; i < counters->records.count; i++) {
        if (is_kept[i])
            counters->records.items[kept++] = counters->records.items[i];
    }
    counters->records.count = kept;
    return pc_counters_settle(session, counters);
}
