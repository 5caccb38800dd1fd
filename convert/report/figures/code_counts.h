/* The figures of code counts. Each count belongs to the function that it starts in. */
#ifndef PC_REPORT_FIGURES_CODE_COUNTS_H
#define PC_REPORT_FIGURES_CODE_COUNTS_H

#include "model/code_counts/code_counts.h"
#include "model/counters/counters.h"

struct pc_code_function {
    pc_name name;
    bool is_listed;
    uint64_t total, mispredicted;
    uint64_t entries; /* the branches to its first byte */
};

struct pc_code_figures {
    const struct pc_code_counts *counts;
    struct pc_code_function *by_name;
    PC_VECTOR(struct pc_code_function) listed; /* those that match, from the hottest down */
    uint64_t total, mispredicted, accesses, functions;
};

/* `figures` starts zeroed. A NULL pattern matches all functions, and another must match one. */
struct profconv_error *pc_code_figures_init(struct pc_code_figures *figures,
                                            const struct profconv_session *session,
                                            const struct profconv_profile *profile,
                                            const char *pattern);
void pc_code_figures_deinit(struct pc_code_figures *figures);

/* Gives empty counters a record for each branch or sample, with a digest of its locations for a
 * hash. The names are borrowed. */
struct profconv_error *pc_code_as_counters(const struct profconv_session *session,
                                           const struct pc_code_counts *counts,
                                           struct pc_counters *into);

#endif
