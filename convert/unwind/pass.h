/* One reading of one trace. What it finds stays apart until the trace is known to be sound. */
#ifndef PC_UNWIND_PASS_H
#define PC_UNWIND_PASS_H

#include "unwind/locator.h"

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
struct pc_ledger {
    uint64_t read, used, lost;
    uint64_t dropped[PC_DROP_CAUSE_COUNT];
    uint64_t unfiltered; /* a process was chosen, but they name none */
};

void pc_ledger_add(struct pc_ledger *ledger, const struct pc_ledger *more);

struct pc_pass {
    struct pc_touched_files files;
    struct pc_pass_worker *workers;
    unsigned worker_count;

    /* After pc_pass_finish, which also completes the files' numbers of samples. */
    struct pc_ledger ledger;
    PC_VECTOR(struct pc_findings) findings; /* by target; until then under the files' lock */
    bool has_contexts;
};

/* `trace_path` may be NULL. */
struct profconv_error *pc_pass_create(struct pc_targets *targets, const char *trace_path,
                                      struct pc_pass **ret);
void pc_pass_destroy(struct pc_pass *pass);
PC_DEFINE_OWNER(pass, struct pc_pass, pc_pass_destroy);

/* The callbacks of a trace consumer whose data is a struct pc_pass **. */
struct profconv_error *pc_pass_begin(void *data, unsigned worker_count);
struct profconv_error *pc_pass_consume(void *data, unsigned worker,
                                       const struct profconv_batch *batch);
struct profconv_error *pc_pass_follows_call(void *data, unsigned worker,
                                            const struct profconv_mapping *mapping,
                                            uint64_t address, enum profconv_verdict *ret);

struct profconv_error *pc_pass_finish(struct pc_pass *pass);

/* Makes a counted file of a finished pass one of the other files. Takes `obstacle`. */
void pc_pass_leave_out(struct pc_pass *pass, struct pc_file *file, struct profconv_error *obstacle);

#endif
