/* Holding, finding and summing up counter records. */
#include "model/counters.h"

#include "support/names.h"

struct profconv_error *pc_counters_create(struct pc_counters **ret)
{
    return pc_new(ret, 1);
}

void pc_counters_destroy(struct pc_counters *self)
{
    pc_counters_clear(self);
    free(self->records.items);
    free(self);
}

void pc_counters_clear(struct pc_counters *counters)
{
    pc_counter_index_deinit(&counters->index);
    pc_counter_symbols_deinit(&counters->symbols);
    pc_binary_ids_deinit(&counters->binary_ids);
    pc_temporal_traces_deinit(&counters->traces);
    pc_arena_deinit(&counters->arena);
    free(counters->origin.listing.items);
    counters->records.count = 0;
    *counters = (struct pc_counters){.records = counters->records};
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

const struct pc_counter_record *pc_counters_find(const struct pc_counters *counters,
                                                 struct pc_counter_key key)
{
    const struct pc_counter_position *position = pc_counter_index_find(&counters->index, key);
    return position ? &counters->records.items[position->record] : NULL;
}

struct pc_text pc_counters_name(const struct pc_counters *counters, uint64_t guid)
{
    const struct pc_counter_symbol *symbol = pc_counter_symbols_find(&counters->symbols, guid);
    return symbol ? symbol->name : (struct pc_text){0};
}

static int by_hash(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE((*(const struct pc_counter_record *const *)a)->key.hash,
                      (*(const struct pc_counter_record *const *)b)->key.hash);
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
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->key.guid == sorted[first]->key.guid)
            end++;
        pc_sort(sorted + first, end - first, sizeof *sorted, by_hash, NULL);
    }
    return NULL;
}

void pc_counter_tally_deinit(struct pc_counter_tally *tally)
{
    pc_histogram_deinit(&tally->histogram);
}

struct profconv_error *pc_counter_tally_add(struct pc_counter_tally *tally,
                                            const struct pc_counter_record *record)
{
    if (pc_record_is_pseudo(record))
        return NULL;
    struct pc_summary *summary = &tally->summary;
    summary->function_count++;
    uint64_t zeros = 0; /* most counters of a large program */
    for (size_t i = 0; i < record->count_count; i++) {
        uint64_t count = record->counts[i];
        uint64_t *max = i == 0 ? &summary->max_function_count : &summary->max_internal_count;
        *max = pc_max(*max, count);
        zeros += count == 0;
        if (count)
            PC_TRY(pc_histogram_add(&tally->histogram, count, 1));
    }
    return zeros ? pc_histogram_add(&tally->histogram, 0, zeros) : NULL;
}

struct profconv_error *pc_counters_summarize(const struct pc_counters *counters,
                                             bool context_sensitive, struct pc_summary *ret)
{
    PC_CLEANUP(pc_counter_tally_deinit) struct pc_counter_tally tally = {0};
    for (size_t i = 0; i < counters->records.count; i++) {
        if (pc_record_is_in_set(counters, &counters->records.items[i], context_sensitive))
            PC_TRY(pc_counter_tally_add(&tally, &counters->records.items[i]));
    }
    *ret = tally.summary;
    return pc_histogram_summarize(&tally.histogram, ret);
}

struct profconv_error *pc_counters_set_origin(struct pc_counters *counters, const char *name)
{
    return pc_arena_copy_text(&counters->arena, name, strlen(name), &counters->origin.name);
}

struct profconv_error *pc_counters_intern(struct pc_counters *counters, uint64_t guid,
                                          bool is_vtable, struct pc_text *name)
{
    struct pc_counter_symbol *symbol = pc_counter_symbols_find(&counters->symbols, guid);
    if (!symbol) {
        PC_TRY(pc_arena_copy_text(&counters->arena, name->bytes, name->length, &name->bytes));
        PC_TRY(pc_counter_symbols_add(&counters->symbols, guid, &symbol));
        symbol->name = *name;
    }
    symbol->is_vtable |= is_vtable;
    *name = symbol->name;
    return NULL;
}

struct profconv_error *pc_counters_add_vtable_name(void *counters, struct pc_text name)
{
    return pc_counters_intern(counters, profconv_guid(name.bytes, name.length), true, &name);
}

struct profconv_error *pc_counters_add_binary_id(struct pc_counters *counters, struct pc_text id)
{
    if (pc_binary_ids_find(&counters->binary_ids, id))
        return NULL;
    struct pc_binary_id *added = NULL;
    PC_TRY(pc_arena_copy_text(&counters->arena, id.bytes, id.length, &id.bytes));
    return pc_binary_ids_add(&counters->binary_ids, id, &added);
}

/* Where a key repeats, the index comes out shorter than the records. */
static struct profconv_error *index_records(struct pc_counters *counters)
{
    pc_counter_index_clear(&counters->index);
    while (counters->index.slots.count < 2 * counters->records.count)
        PC_TRY(pc_slots_grow(&counters->index.slots));
    for (size_t i = 0; i < counters->records.count; i++) {
        struct pc_counter_position *position = NULL;
        PC_TRY(
            pc_counter_index_insert(&counters->index, counters->records.items[i].key, &position));
        position->record = i;
    }
    return NULL;
}

struct profconv_error *pc_counters_settle(const struct profconv_session *session,
                                          struct pc_counters *counters)
{
    PC_TRY(index_records(counters));
    if (counters->index.count == counters->records.count)
        return NULL;
    counters->origin.listing = counters->records;
    counters->records = (struct pc_counter_records){0};
    pc_counter_index_clear(&counters->index);
    return pc_counters_add_all(session, counters, &counters->origin.listing, 1,
                               counters->origin.name);
}

struct profconv_error *pc_counters_retain(struct pc_counters *counters,
                                          bool (*keeps)(const void *data,
                                                        const struct pc_counter_record *record),
                                          const void *data)
{
    size_t kept = 0;
    for (size_t i = 0; i < counters->records.count; i++) {
        if (keeps(data, &counters->records.items[i]))
            counters->records.items[kept++] = counters->records.items[i];
    }
    counters->records.count = kept;
    counters->origin.listing.count = 0;
    return index_records(counters);
}
