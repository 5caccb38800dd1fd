/* An event of a trace that is not a sample. */
#ifndef PC_MODEL_TRACE_CHANGE_H
#define PC_MODEL_TRACE_CHANGE_H

#include "support/base/text.h"

#include <profconv/trace.h>

enum pc_change_kind {
    PC_CHANGE_MAP,
    PC_CHANGE_FORK,
    PC_CHANGE_EARLIER_FORK, /* from before the recording: it passes on no mappings */
    PC_CHANGE_EXEC,
    PC_CHANGE_THREAD, /* says that `tid` belongs to `pid`, and what it is called */
};

struct pc_change {
    enum pc_change_kind kind;
    int32_t pid, tid;
    int32_t parent, parent_thread; /* of a fork; `parent` is the same as `pid` for a new thread */
    struct pc_text command;        /* of an exec or a thread */

    /* Of a mapping. */
    uint64_t start, length, offset;
    uint64_t device, inode;
    struct pc_text path, build_id;
    bool executable;
};

/* Whether the process gets other mappings altogether. */
static inline bool pc_starts_process(const struct pc_change *change)
{
    return change->pid >= 0 && (change->kind == PC_CHANGE_EXEC ||
                                (change->kind == PC_CHANGE_FORK && change->parent != change->pid));
}

#endif
