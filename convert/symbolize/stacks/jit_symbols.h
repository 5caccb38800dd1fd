/* The names of code that a process made as it ran, from the perf-PID.map that its runtime wrote. */
#ifndef PC_SYMBOLIZE_STACKS_JIT_SYMBOLS_H
#define PC_SYMBOLIZE_STACKS_JIT_SYMBOLS_H

#include "unwind/trace_counts.h"

/* Zeroed it knows none. */
struct pc_jit_symbols {
    struct pc_text *by_site; /* empty texts where no map has a name; NULL if none could */
    struct pc_arena arena;
};

/* A map is looked for beside the trace, and then in /tmp. */
struct profconv_error *pc_jit_symbols_read(const struct pc_trace_counts *trace,
                                           struct pc_jit_symbols *symbols);
void pc_jit_symbols_deinit(struct pc_jit_symbols *symbols);

#endif
