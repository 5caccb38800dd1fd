/* From the sampled stacks of a trace to a stack profile.
 *
 * Each distinct address is looked up once: in the debug information, which also gives the inlined
 * frames, and failing that in the symbols or a JIT's map. An address that none knows is named for
 * its file, so no sample is lost. A file has one mapping for all processes, at its link-time
 * addresses. */
#ifndef PC_SYMBOLIZE_STACKS_STACKS_H
#define PC_SYMBOLIZE_STACKS_STACKS_H

#include "unwind/trace_counts.h"

/* NULL where it is in no binary, or in one that has since proved to be another build. */
const struct pc_target *pc_target_of_site(const struct pc_trace_counts *trace,
                                          struct pc_code_site site, const struct pc_segment **ret);

/* Fills an empty profile from a finished trace whose targets keep stacks. */
struct profconv_error *pc_symbolize_stacks(const struct pc_trace_counts *trace,
                                           struct profconv_profile *into);

#endif
