/* How a recording is counted. Unwinding and symbolizing take the same options, which must agree
 * when they run apart. */
#ifndef PROFCONV_RECORDING_H
#define PROFCONV_RECORDING_H

#include <profconv/binary.h>

struct profconv_recording_options {
    size_t size;
    const struct profconv_binary_options *binary; /* for binaries that a trace leads to */
    const char *data_access_trace;                /* `perf report -D` text, for vtable counts */

    struct profconv_number pid; /* one more process beside `pids` */

    /* No limit unless given. */
    struct profconv_number max_recursion_length; /* the longest repeat of frames to compress */
    struct profconv_number max_context_depth;    /* caller frames to keep */
    struct profconv_number max_call_stack_depth; /* the same, before probes are expanded */
    struct profconv_number max_tail_call_depth;  /* of the search for missing frames */

    bool kernel;        /* look for the Linux kernel; a vmlinux that is given needs no such word */
    bool all_binaries;  /* count every mapped file that has debug information */
    bool ignore_stacks; /* make a flat profile from a trace with call stacks */
    bool no_missing_frames; /* do not restore the frames that tail calls removed */

    /* Address counts are offsets from the first executable segment, unless one of these is set. */
    bool absolute_addresses;
    bool offsets_from_first_segment;

    bool zero_fill_all; /* give every function zero counts, sampled or not */
    bool update_totals; /* make each total the sum of its lines and inlinees */
    bool symbol_list;   /* list all functions of the binary in the profile */

    /* If any process is chosen, by ID or by command name, no other is counted. The lists must last
     * as long as the job or the unwinder. */
    const int32_t *pids;
    size_t pid_count;
    const char *const *commands; /* of which Linux records only the first 15 bytes */
    size_t command_count;
    bool with_children; /* also count the processes that descend from the chosen ones */

    /* Also keep what profconv_count_code needs and an unsymbolized file cannot hold:
     * mispredictions, and the branches that leave the binary. It implies `ignore_stacks`, and that
     * each sample counts once, whatever its period. */
    bool keep_branch_records;
    bool ignore_branches; /* count where each sample was taken, even if it has branch records */

    /* Make the profile as GCC takes it: call stacks are ignored, the clones of a function add up,
     * and local functions have their linkage names. A job sets this for the format gcov. */
    bool for_gcc;
};

#endif
