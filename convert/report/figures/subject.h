/* What a readable report is about. Counters are recast as a sample profile with a line for each, so
 * that one body of code serves both kinds. */
#ifndef PC_REPORT_FIGURES_SUBJECT_H
#define PC_REPORT_FIGURES_SUBJECT_H

#include "model/samples.h"

#include <profconv/figures.h>

struct pc_subject {
    const struct profconv_profile *profile;
    uint32_t kind; /* PROFCONV_SAMPLES or PROFCONV_COUNTERS */
    const struct pc_samples *samples;
    struct pc_samples *recast; /* owns `samples`, where they are made from counters */
    struct pc_summary summary;
    uint64_t hot_count;
    bool is_ir_level;
};

struct pc_subject_options {
    const struct profconv_thresholds *thresholds;
    bool context_sensitive; /* which of two sets of counters */
    bool as_llvm;           /* let a count of 0 be hot, if that is where the cutoff falls */
};

/* `subject` starts zeroed, and needs pc_subject_deinit even after an error. */
struct profconv_error *pc_subject_init(struct pc_subject *subject,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_subject_options *options);
void pc_subject_deinit(struct pc_subject *subject);

/* Whether the profile has context-sensitive counters and no others, as a raw one may. Reports then
 * look at those unasked. */
bool pc_has_only_context_counters(const struct profconv_profile *profile);

uint64_t pc_subject_entry_count(const struct pc_subject *subject,
                                const struct profconv_function *function);

/* A step of pc_subject_init. `into` is empty. */
struct profconv_error *pc_recast_counters(const struct pc_counters *counters,
                                          bool context_sensitive, struct pc_samples *into);

/* Whether some name has a ".__uniq.N". */
bool pc_has_unique_suffixes(const struct pc_names *names);

static inline struct profconv_name pc_public_name(const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    return (struct profconv_name){text.bytes, text.length, pc_name_guid(names, name)};
}

static inline struct pc_text pc_text_of_name(struct profconv_name name)
{
    return (struct pc_text){name.text, name.length};
}

/* The order of pc_name_compare. */
int pc_public_name_compare(struct profconv_name a, struct profconv_name b);

#endif
