/* The lines that `--show-mmap-events`, `--show-task-events` and `--show-lost-events` add. */
#ifndef PC_PERF_SCRIPT_RECORD_H
#define PC_PERF_SCRIPT_RECORD_H

#include "model/trace/change.h"
#include "support/base/arena.h"

struct pc_script_record {
    bool is_change;
    struct pc_change change; /* its build ID is still in hexadecimal */
    uint64_t lost_samples;
};

/* Reads what follows "PERF_RECORD_". A record of no interest is neither a change nor a loss. */
bool pc_script_record_parse(struct pc_text text, struct pc_script_record *ret);

/* Replaces the hexadecimal digits of a parsed record's build ID with its bytes. */
struct profconv_error *pc_script_decode_build_id(struct pc_arena *arena, struct pc_text *build_id);

/* A task's number, which may be negative. */
bool pc_take_task(struct pc_text *text, int32_t *ret);

#endif
