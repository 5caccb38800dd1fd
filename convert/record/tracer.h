/* Recording without branch hardware.
 *
 *     caller: recorder.c <- socket <- tracer: tick -> hold -> run ahead -> release -> send
 *
 * A tick names a thread that is running (perf_clock.h, or a look into /proc where perf events are
 * refused). The tracer stops it (holding.h), follows its next instructions on copies of its
 * registers and pages (x86_64/), and lets it go. The program's memory is never written.
 *
 * The tracer is a process of its own, so that it can wait for any child, catch faults and run
 * foreign instructions without touching the caller's state. It is a bare copy of a process that may
 * have other threads, so it never calls malloc: its tables have fixed sizes. */
#ifndef PC_RECORD_TRACER_H
#define PC_RECORD_TRACER_H

#include <profconv/record.h>
#include <signal.h>

struct pc_tracer_plan {
    struct profconv_record_options options; /* with the defaults filled in */
    bool limits_cost;
    bool may_disturb; /* stop threads even where that cannot be hidden from them */
    unsigned cores;
    sigset_t program_mask;
    pid_t caller;
    int socket;
};

/* The whole life of the tracer, which begins with all signals blocked. */
_Noreturn void pc_run_tracer(const struct pc_tracer_plan *plan);

#endif
