/* Staleness: which counts of a profile a newer binary has no place for.
 *
 * Samples and counters are each judged by what the compiler matches them by, in a file of their
 * own. Both fill one list of verdicts, with an entry for each name of the profile or the binary.
 * The search for new names and the ranking then work on that list alone. */
#ifndef PC_REPORT_STALENESS_STALENESS_H
#define PC_REPORT_STALENESS_STALENESS_H

#include "model/profile.h"
#include "support/base/names.h"

#include <profconv/check.h>

struct pc_verdict {
    uint64_t stale;
    enum profconv_stale_reason reason;
    bool is_in_profile, has_counts, is_in_binary;

    /* Clues to a new name. */
    uint64_t shape;    /* a digest of its code that does not depend on its name, or 0 */
    uint64_t stand_in; /* what its callers now call in its place, plus one, or 0 */
};

struct pc_verdicts {
    PC_VECTOR(struct pc_verdict) by_name;
    struct pc_names names;
    uint64_t total;
};

typedef struct profconv_error *pc_judge_fn(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_binary *binary,
                                           struct pc_verdicts *ret);
pc_judge_fn pc_judge_samples, pc_judge_counters;

/* Turns functions that are gone into renamed ones, with the new name in `stand_in`. */
struct profconv_error *pc_find_new_names(struct pc_verdicts *verdicts);

struct profconv_staleness {
    struct profconv_staleness_totals totals;
    struct pc_verdicts verdicts;
    PC_VECTOR(struct profconv_stale_function) functions;
};

PC_DEFINE_OWNER(staleness, struct profconv_staleness, profconv_staleness_destroy);

#endif
