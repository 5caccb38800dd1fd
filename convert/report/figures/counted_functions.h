/* The functions of an instrumentation profile, each with all records of its name. */
#ifndef PC_REPORT_FIGURES_COUNTED_FUNCTIONS_H
#define PC_REPORT_FIGURES_COUNTED_FUNCTIONS_H

#include "model/counters/counters.h"
#include "report/figures/tally.h"

struct pc_counted_functions {
    const struct pc_counters *counters;
    const struct pc_counter_record **records; /* by function, and then by hash */
    uint32_t *starts;      /* each function's first record, and the end of the last */
    uint32_t *function_of; /* for each record that finds a name, its function plus one, or 0 */
    size_t count;
};

/* Takes the records of one set that are not pseudo records. `functions` starts zeroed. */
struct profconv_error *pc_counted_functions_init(struct pc_counted_functions *functions,
                                                 const struct pc_counters *counters,
                                                 enum pc_record_set set);
void pc_counted_functions_deinit(struct pc_counted_functions *functions);

/* The records of one function. */
struct pc_counted_function {
    const struct pc_counter_record *const *records;
    size_t count;
};

static inline struct pc_counted_function
pc_counted_function(const struct pc_counted_functions *functions, size_t index)
{
    const uint32_t *start = &functions->starts[index];
    return (struct pc_counted_function){functions->records + start[0], start[1] - start[0]};
}

static inline struct profconv_name pc_counted_name(const struct pc_counted_functions *functions,
                                                   size_t index)
{
    const struct pc_counter_record *record = functions->records[functions->starts[index]];
    return (struct profconv_name){record->name.bytes, record->name.length, record->key.guid};
}

/* Two profiles of a program mostly have one order, so the function at `likely` is tried first. */
bool pc_find_counted_function(const struct pc_counted_functions *functions, uint64_t guid,
                              size_t likely, size_t *ret);

/* With a counter for a line. */
struct pc_tally pc_tally_of_records(struct pc_counted_function function, uint64_t hot_count);
/* The sum of the first counters. */
uint64_t pc_first_count(struct pc_counted_function function);

/* Makes a sample profile with a line for each counter, at the counter's index and with a digest of
 * its record's hash and shape for a discriminator. `into` is empty. */
struct profconv_error *pc_counters_as_samples(const struct pc_counted_functions *functions,
                                              struct pc_samples *into);

#endif
