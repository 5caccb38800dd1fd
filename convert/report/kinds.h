/* The reports that profconv_show and profconv_overlap hand on by kind. Options arrive at full size,
 * with `print` and `thresholds` set. */
#ifndef PC_REPORT_KINDS_H
#define PC_REPORT_KINDS_H

#include <profconv/report.h>

typedef struct profconv_error *pc_show_fn(const struct profconv_session *session,
                                          const struct profconv_profile *profile,
                                          const struct profconv_show_options *options,
                                          struct profconv_sink *sink);
typedef struct profconv_error *pc_overlap_fn(const struct profconv_session *session,
                                             const struct profconv_profile *base,
                                             const struct profconv_profile *test,
                                             const struct profconv_overlap_options *options,
                                             struct profconv_sink *sink, double *ret_similarity);

/* The readable reports that sample and counter profiles share. */
pc_show_fn pc_show_overview, pc_show_hot_list, pc_show_explanation;
pc_overlap_fn pc_overlap_functions;

pc_show_fn pc_show_samples_as_llvm;
pc_overlap_fn pc_overlap_samples_as_llvm;

pc_show_fn pc_show_address_counts, pc_show_code_counts;

pc_show_fn pc_show_heap, pc_show_heap_as_llvm;
pc_overlap_fn pc_overlap_heap;

pc_show_fn pc_show_counters_as_llvm;
pc_overlap_fn pc_overlap_counters_as_llvm;

pc_show_fn pc_show_contextual;

pc_show_fn pc_show_stacks;
pc_overlap_fn pc_overlap_stacks;

pc_show_fn pc_show_coverage;
pc_overlap_fn pc_overlap_coverage;

#endif
