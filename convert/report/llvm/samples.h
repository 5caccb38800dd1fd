/* Parts of `llvm-profdata show --sample`. */
#ifndef PC_REPORT_LLVM_SAMPLES_H
#define PC_REPORT_LLVM_SAMPLES_H

#include "report/figures/tally.h"

/* What the hot list tells of a top-level function, beside its total. */
struct pc_listed_figures {
    uint64_t max_count, entry_count;
};

static inline struct pc_listed_figures
pc_listed_figures_of(const struct pc_samples *samples, const struct profconv_function *function)
{
    return (struct pc_listed_figures){pc_tally_of(function, 0).max_count,
                                      pc_function_entry_estimate(samples, function)};
}

/* Unless `figures` is NULL, it gets those of each function, by its index. */
struct profconv_error *pc_list_functions(const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         struct pc_listed_figures *figures,
                                         struct profconv_sink *sink);
struct profconv_error *pc_list_functions_as_json(const struct profconv_session *session,
                                                 const struct pc_samples *samples,
                                                 struct profconv_sink *sink);

/* A NULL entry is listed as an empty function without a name. */
struct profconv_error *pc_list_function(const struct pc_samples *samples,
                                        const struct pc_top_level *entry,
                                        struct profconv_sink *sink);

#endif
