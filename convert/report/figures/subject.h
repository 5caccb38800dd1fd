/* The figures of one profile, as data. A subject presents samples and counters alike as functions
 * with counts and a threshold for what is hot, so that the overview, the explanation and the
 * comparison are each written once. Heap and contextual profiles have figures of their own. */
#ifndef PC_REPORT_FIGURES_SUBJECT_H
#define PC_REPORT_FIGURES_SUBJECT_H

#include "model/samples/samples.h"
#include "report/figures/counted_functions.h"

#include <profconv/figures.h>

struct pc_subject {
    const struct profconv_profile *profile;
    uint32_t kind;                    /* one of those in subject.c */
    const struct pc_samples *samples; /* NULL for the other kinds, which have `counted` */
    const struct pc_names *names;     /* of the samples */
    struct pc_counted_functions counted;
    struct pc_counters *recast; /* owns what `counted` has of the kinds that are only compared */
    size_t entry_count;         /* of top-level functions, or contexts of samples */
    struct pc_summary summary;
    uint64_t hot_count;
    enum pc_record_set set; /* of an instrumentation profile */
    bool has_contexts, has_probes, is_ir_level;
};

struct pc_subject_options {
    const struct profconv_thresholds *thresholds;
    bool context_sensitive; /* which of two sets of counters */
    bool as_llvm;           /* let a count of 0 be hot, if that is where the cutoff falls */
    bool is_compared;
};

/* `subject` starts zeroed, and needs pc_subject_deinit even after an error. Streamed counters get
 * no functions, and the summary that their file must state. */
struct profconv_error *pc_subject_init(struct pc_subject *subject,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_subject_options *options);
void pc_subject_deinit(struct pc_subject *subject);

/* Once more, for a summary that has changed. */
struct profconv_error *pc_subject_find_hot_count(struct pc_subject *subject,
                                                 const struct pc_subject_options *options);

/* Whether the profile has context-sensitive counters and no others, as a raw one may. Reports then
 * look at those unasked. */
bool pc_has_only_context_counters(const struct profconv_profile *profile);

/* The order of pc_name_compare. */
int pc_public_name_compare(struct profconv_name a, struct profconv_name b);

#endif
