/* Choosing the version and the schema in which a heap profile is written. */
#ifndef PC_MEMPROF_SECTION_PLAN_H
#define PC_MEMPROF_SECTION_PLAN_H

#include "memprof/layout.h"

struct pc_memprof_plan {
    enum pc_memprof_version version;
    uint32_t fields;
};

/* Warns of what the plan leaves out. */
struct profconv_error *pc_memprof_plan(const struct profconv_session *session,
                                       const struct pc_heap *heap,
                                       const struct profconv_write_options *options,
                                       struct pc_memprof_plan *ret);

#endif
