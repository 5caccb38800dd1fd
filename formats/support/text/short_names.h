/* Names for people, without the .__uniq.N that only tells apart what would otherwise collide. */
#ifndef PC_SUPPORT_TEXT_SHORT_NAMES_H
#define PC_SUPPORT_TEXT_SHORT_NAMES_H

#include "support/base/names.h"

/* Zeroed it shortens nothing. */
struct pc_short_names {
    struct pc_map whole_by_short; /* hashes of names; 0 where several share the short one */
};

void pc_short_names_deinit(struct pc_short_names *set);

/* The names that may be shown together, from one table or two. `more` may be NULL. */
struct profconv_error *pc_short_names_init(struct pc_short_names *set, const struct pc_names *names,
                                           const struct pc_names *more);

/* The text of a shortened name is not followed by a NUL. */
struct profconv_name pc_short_name(const struct pc_short_names *set, struct profconv_name name);

/* A name up to its .__uniq.N. */
struct pc_text pc_before_unique_suffix(struct pc_text name);

#endif
