/* Sends samples, each after the process and the mappings that it needs.
 *
 * Nothing tells the tracer of an exec, a dlopen or a reused pid. So it keeps each process's list of
 * executable mappings, and at every tick checks those that the samples touch. */
#ifndef PC_RECORD_TRACE_OUT_H
#define PC_RECORD_TRACE_OUT_H

#include "record/outbox.h"
#include "record/process.h"

struct pc_code_mapping {
    uint64_t start, end, offset, device, inode;
    uint64_t path_hash;
    uint32_t path; /* a position in its list's `paths` */
    bool is_sent;
    int64_t checked_at;
};

struct pc_mapping_list {
    size_t count, paths_used;
    struct pc_code_mapping items[8192]; /* by address */
    char paths[512 << 10];
};

struct pc_known_process {
    pid_t pid;
    struct pc_thread_status status;
    int64_t read_at, used_at;
    struct pc_mapping_list *mappings;
};

struct pc_trace_out {
    struct pc_outbox outbox;
    pid_t root;
    int64_t now; /* the caller sets it before each tick's samples */
    struct pc_known_process processes[256];
    struct pc_mapping_list *spare;
};

struct pc_taken_sample {
    struct pc_thread_id thread;
    uint64_t ip;
    uint32_t stack_depth, branch_count;
    uint64_t stack[PC_MAX_FRAMES];                       /* leaf first */
    struct profconv_branch branches[PC_SAMPLE_BRANCHES]; /* oldest first */
};

/* Returns false if the sample is lost. Its stack is cut at the first frame that is not in code. */
bool pc_send_sample(struct pc_trace_out *out, const struct pc_taken_sample *sample);

#endif
