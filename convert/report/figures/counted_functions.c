#include "report/figures/counted_functions.h"

struct profconv_error *pc_counted_functions_init(struct pc_counted_functions *functions,
                                                 const struct pc_counters *counters,
                                                 enum pc_record_set set)
{
    functions->counters = counters;
    PC_TRY(pc_counters_grouped(counters, &functions->records));
    PC_TRY(pc_new(&functions->starts, counters->records.count + 1));
    PC_TRY(pc_new(&functions->function_of, counters->records.count));

    const struct pc_counter_record **records = functions->records;
    uint32_t kept = 0;
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = records[i];
        if (!pc_record_is_in(set, record) || pc_record_is_pseudo(record))
            continue;
        if (kept == 0 || records[kept - 1]->key.guid != record->key.guid) {
            const struct pc_counter_record *found =
                counters->has_namesakes ? pc_counters_find_name(counters, record->key.guid)
                                        : record;
            functions->starts[functions->count++] = kept;
            functions->function_of[found - counters->records.items] = (uint32_t)functions->count;
        }
        records[kept++] = record;
    }
    functions->starts[functions->count] = kept;
    return NULL;
}

void pc_counted_functions_deinit(struct pc_counted_functions *functions)
{
    free(functions->records);
    free(functions->starts);
    free(functions->function_of);
}

bool pc_find_counted_function(const struct pc_counted_functions *functions, uint64_t guid,
                              size_t likely, size_t *ret)
{
    if (likely < functions->count && pc_counted_name(functions, likely).guid == guid) {
        *ret = likely;
        return true;
    }
    const struct pc_counter_record *record = pc_counters_find_name(functions->counters, guid);
    uint32_t slot =
        record ? functions->function_of[record - functions->counters->records.items] : 0;
    if (slot)
        *ret = slot - 1;
    return slot != 0;
}

struct pc_tally pc_tally_of_records(struct pc_counted_function function, uint64_t hot_count)
{
    struct pc_tally tally = {0};
    for (size_t i = 0; i < function.count; i++) {
        for (size_t at = 0; at < function.records[i]->count_count; at++)
            pc_tally_add(&tally, function.records[i]->counts[at], hot_count);
    }
    return tally;
}

uint64_t pc_first_count(struct pc_counted_function function)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < function.count; i++)
        pc_add_count(&sum, function.records[i]->counts[0]);
    return sum;
}
