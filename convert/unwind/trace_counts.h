/* Unwinding turns traces into address counts. This folder decides whose a sample is, and counting/
 * counts the samples of one binary.
 *
 * On each worker a locator resolves addresses to mapped files, and those to targets: the binaries
 * that are counted. A sample then goes to a group for its file. What one trace has counted, which
 * this header holds, stays apart until the refusals have judged it, so a trace or a file that
 * proves foreign leaves nothing behind, and a pipe need not be read twice. The unwinder adds up the
 * accepted groups, and the account says what became of every sample. */
#ifndef PC_UNWIND_TRACE_COUNTS_H
#define PC_UNWIND_TRACE_COUNTS_H

#include "unwind/sampled_stacks.h"

enum pc_drop_cause {
    PC_DROPPED_OTHER_PROCESS,
    PC_DROPPED_UNMAPPED,
    PC_DROPPED_NOT_CODE,
    PC_DROPPED_PROLOG,
    PC_DROPPED_NO_BRANCHES,
    PC_DROPPED_UNREADABLE,
    PC_DROP_CAUSE_COUNT
};

/* Samples that were read and are neither used nor dropped lie in other files. */
struct pc_sample_totals {
    uint64_t read, used, lost;
    uint64_t dropped[PC_DROP_CAUSE_COUNT];
    uint64_t without_pid, with_command, with_parent; /* counted only if processes are chosen */
};

void pc_sample_totals_add(struct pc_sample_totals *totals, const struct pc_sample_totals *more);

struct pc_trace_counts {
    struct pc_touched_files files;
    struct pc_trace_counts_worker *workers;
    unsigned worker_count;

    /* After pc_trace_counts_finish, which also completes the files' numbers of samples. */
    struct pc_sample_totals totals;
    struct pc_groups groups; /* in no order; until then under the files' lock */
    bool has_contexts;
    struct pc_sampled_stacks stacks; /* if the targets keep them */
};

/* `trace_path` may be NULL. */
struct profconv_error *pc_trace_counts_create(struct pc_targets *targets, const char *trace_path,
                                              struct pc_trace_counts **ret);
void pc_trace_counts_destroy(struct pc_trace_counts *trace);
PC_DEFINE_OWNER(trace_counts, struct pc_trace_counts, pc_trace_counts_destroy);

/* The callbacks of a trace consumer whose data is a struct pc_trace_counts **. */
struct profconv_error *pc_trace_counts_begin(void *data, unsigned worker_count);
struct profconv_error *pc_trace_counts_consume(void *data, unsigned worker,
                                               const struct profconv_batch *batch);
struct profconv_error *
pc_trace_counts_add_stacks(void *data, unsigned worker,
                           const struct profconv_batch *batch); /* in order */
struct profconv_error *pc_trace_counts_follows_call(void *data, unsigned worker,
                                                    const struct profconv_mapping *mapping,
                                                    uint64_t address, enum profconv_verdict *ret);

struct profconv_error *pc_trace_counts_finish(struct pc_trace_counts *trace);

/* Of a finished trace. */
struct pc_evidence pc_evidence_of_target(const struct pc_trace_counts *trace,
                                         const struct pc_target *target);
struct pc_evidence pc_evidence_of_file(const struct pc_trace_counts *trace,
                                       const struct pc_file *file);

/* Makes a counted file of a finished trace one of the other files. Takes `obstacle`. */
void pc_trace_counts_leave_out(struct pc_trace_counts *trace, struct pc_file *file,
                               struct profconv_error *obstacle);

#endif
