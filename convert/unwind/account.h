/* What became of the samples of all traces. */
#ifndef PC_UNWIND_ACCOUNT_H
#define PC_UNWIND_ACCOUNT_H

#include "unwind/trace_counts.h"

#include <profconv/unwind.h>

struct pc_other_file {
    struct pc_text key; /* its path, followed by a NUL */
    uint64_t samples;
    const char *obstacle; /* as in a pc_file */
};
PC_DEFINE_TABLE(pc_other_files, struct pc_other_file, pc_text_hash, pc_text_equal);

/* Zeroed it is empty. */
struct pc_account {
    struct pc_sample_totals totals;
    struct pc_other_files other_files; /* all files, where stacks are kept */
    size_t idle_traces;                /* of which no sample was used */
    const char *first_idle_trace;
    struct pc_arena arena;
    struct profconv_account published;
};

void pc_account_deinit(struct pc_account *account);

struct profconv_error *pc_account_add(struct pc_account *account,
                                      const struct pc_trace_counts *trace, const char *trace_name);

/* Fills `published`. */
struct profconv_error *pc_account_publish(struct pc_account *account,
                                          const struct pc_targets *targets);

#endif
