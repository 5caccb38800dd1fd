/* The inside of an overview. */
#ifndef PC_REPORT_FIGURES_OVERVIEW_H
#define PC_REPORT_FIGURES_OVERVIEW_H

#include "report/figures/subject.h"
#include "report/figures/tally.h"

struct pc_traits {
    struct profconv_sink description; /* ends with a NUL */
    const char *compiler_flags[10];
    const char *use_option; /* that takes the file, such as "-fprofile-use="; NULL: none does */
};

struct profconv_overview {
    struct pc_subject subject;
    struct pc_traits traits;
    struct profconv_overview_totals totals;
    struct pc_tally *tallies; /* by the index of an entry */
    PC_VECTOR(struct profconv_hotness) entries;
    size_t ranks;                                 /* that are lent, at most */
    PC_VECTOR(struct profconv_hotness) functions; /* empty without contexts */
};

PC_DEFINE_OWNER(overview, struct profconv_overview, profconv_overview_destroy);

/* All that a hot list needs: the totals, and the hot entries. */
struct profconv_error *pc_overview_of_hot_entries(const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const struct pc_subject_options *options,
                                                  struct profconv_overview **ret);

/* For streamed counters: fills in all but the traits of an overview that has only its `ranks`. */
struct profconv_error *pc_overview_of_stream(struct profconv_overview *overview,
                                             const struct profconv_session *session,
                                             const struct profconv_profile *profile,
                                             const struct pc_subject_options *options);

/* The order of ranks, for pc_sort on struct profconv_hotness. */
int pc_by_falling_total(const void *first, const void *second, void *unused);

/* How the profile was made, and so what the compiler must be told. `traits` starts zeroed. */
struct profconv_error *pc_find_traits(const struct pc_subject *subject, struct pc_traits *traits);

#endif
