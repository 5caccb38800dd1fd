/* Choosing the version and the schema in which a heap profile is written. */
#ifndef PC_MEMPROF_SECTION_PLAN_H
#define PC_MEMPROF_SECTION_PLAN_H

#include "memprof/layout.h"

struct pc_memprof_plan {
    enum pc_memprof_version version;
    uint32_t fields;
};

/* The oldest release that may have made the profile, or a later one if that reads no version which
 * holds it all or is asked for. */
uint32_t pc_memprof_default_release(const struct pc_heap *heap,
                                    const struct profconv_write_options *options);

/* Warns of what the plan leaves out. `release` is 0 where none is asked for. */
struct profconv_error *pc_memprof_plan(const struct profconv_session *session,
                                       const struct pc_heap *heap,
                                       const struct profconv_write_options *options,
                                       uint32_t release, struct pc_memprof_plan *ret);

#endif
