/* Ticks from the kernel's task clock, which counts each thread's running time and says where in
 * user code a period ran out. New threads and children inherit it. It signals the tracer, never the
 * program. */
#ifndef PC_RECORD_PERF_CLOCK_H
#define PC_RECORD_PERF_CLOCK_H

#include "record/trace_out.h"

struct pc_perf_clock_options {
    int64_t period;
    bool starts_at_exec;
    bool signals_each_tick; /* with SIGIO */
    bool call_stacks;
};

enum { PC_MAX_PROCESSORS = 4096 };

/* Inherited events need a ring for each processor. Zeroed it is closed. */
struct pc_perf_clock {
    bool call_stacks;
    size_t ring_count, ring_size, event_count;
    struct perf_event_mmap_page *rings[PC_MAX_PROCESSORS];
    int events[1 << 16];
    uint64_t lost;

    /* The latest threads that have had no tick yet. One that ends within a period never has. */
    struct pc_thread_id new_threads[16]; /* a tid of 0 is none */
    uint64_t births;
};

/* Returns false with errno set, and then leaves it closed. */
bool pc_perf_clock_open(struct pc_perf_clock *clock, const struct pc_thread_list *threads,
                        struct pc_perf_clock_options options);
void pc_perf_clock_close(struct pc_perf_clock *clock);

/* Visits the ticks since the last call, as samples without branches. */
void pc_perf_clock_read(struct pc_perf_clock *clock,
                        void (*visit)(void *data, const struct pc_taken_sample *tick), void *data);

#endif
