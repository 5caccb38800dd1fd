/* The model: a profile holds one part for each kind of data in it, and readers, writers, steps and
 * reports meet there.
 *
 * Each kind has a folder with its data and a descriptor, a struct pc_kind. What holds for every
 * kind, such as merging and filtering, walks the descriptors, so that a new kind needs only its
 * folder and a line in PC_KINDS. Code for one kind uses that kind's member of the profile directly.
 */
#ifndef PC_MODEL_PROFILE_H
#define PC_MODEL_PROFILE_H

#include "support/base/memory.h"
#include "support/base/session.h"
#include "support/base/text.h"

#include <profconv/format.h>

/* The one list, in the order of merging. X(id, NAME) stands for the folder model/NAME, which
 * defines struct pc_NAME, pc_NAME_create, pc_NAME_destroy and the descriptor pc_kind_NAME. A trace
 * is not in it, since no profile holds one. */
#define PC_KINDS(X)                                                                                \
    X(PROFCONV_ADDRESS_COUNTS, address_counts)                                                     \
    X(PROFCONV_CODE_COUNTS, code_counts)                                                           \
    X(PROFCONV_SAMPLES, samples)                                                                   \
    X(PROFCONV_COUNTERS, counters)                                                                 \
    X(PROFCONV_STACKS, call_stacks)                                                                \
    X(PROFCONV_CODE_LAYOUT, code_layout)                                                           \
    X(PROFCONV_COVERAGE, coverage)                                                                 \
    X(PROFCONV_RAW_HEAP, raw_heap)                                                                 \
    X(PROFCONV_HEAP, heap)                                                                         \
    X(PROFCONV_CONTEXTUAL, contextual)

struct profconv_profile {
    char *name;
    const struct profconv_format *format;
    uint64_t file_size;

    /* A part is NULL when the profile does not hold that kind. */
#define PC_PART_MEMBER(id, part) struct pc_##part *part;
    PC_KINDS(PC_PART_MEMBER)
};

PC_DEFINE_OWNER(profile, struct profconv_profile, profconv_profile_destroy);

struct pc_names;
struct pc_name_filter;

/* The new name of a function, which must last until the next call. */
typedef struct pc_text pc_rename_fn(void *data, struct pc_text old);

/* Its functions are given profiles that hold the kind, and work on that part alone. Where one is
 * NULL, what needs it is refused. */
struct pc_kind {
    const char *name;          /* such as "sample profile" */
    unsigned shares_file_with; /* the other kinds that one file may hold beside it */
    /* A kind that is made from this one in the same profile, and from then on stands for it. */
    unsigned superseded_by;
    bool may_be_written_empty; /* since empty ones are made on purpose */

    /* An empty part merges with anything. A merge that is refused with PROFCONV_ERROR_MISMATCH
     * changes nothing, and its cause reads on from "B: cannot be merged with A: ". It warns of
     * counts that saturate. */
    struct profconv_error *(*merge)(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight);
    bool (*is_empty)(const struct profconv_profile *profile); /* never NULL */

    /* Keeps the functions that pass. */
    struct profconv_error *(*filter)(const struct profconv_session *session,
                                     struct profconv_profile *profile,
                                     const struct pc_name_filter *filter);
    /* Functions that come to share a name are added up. */
    struct profconv_error *(*rename)(const struct profconv_session *session,
                                     struct profconv_profile *profile, pc_rename_fn *rename,
                                     void *data);
    /* For a kind that may know functions by GUID alone: the table in which to give them names. */
    struct pc_names *(*names)(const struct profconv_profile *profile);
};

#define PC_DECLARE_KIND(id, part)                                                                  \
    extern const struct pc_kind pc_kind_##part;                                                    \
    struct profconv_error *pc_##part##_create(struct pc_##part **ret);                             \
    void pc_##part##_destroy(struct pc_##part *self);
PC_KINDS(PC_DECLARE_KIND)

/* NULL unless `id` is a kind of PC_KINDS. */
const struct pc_kind *pc_kind_of(enum profconv_kind id);

/* Removes the first kind of PC_KINDS from a mask and returns it, or NULL when none is left:
 *     for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) */
const struct pc_kind *pc_take_kind(unsigned *kinds);

/* The kinds that it holds, less those that another of them has superseded. */
unsigned pc_current_kinds(const struct profconv_profile *profile);

/* Destroys the parts of these kinds, as far as it holds them. */
void pc_profile_drop(struct profconv_profile *profile, unsigned kinds);

/* Whether all its parts are. */
bool pc_profile_is_empty(const struct profconv_profile *profile);

/* Whether some function is known by its GUID alone. */
bool pc_profile_has_bare_guids(const struct profconv_profile *profile);

/* A PROFCONV_ERROR_USAGE unless the profile holds `kind`. */
struct profconv_error *pc_profile_require(const struct profconv_profile *profile,
                                          enum profconv_kind kind);

/* The lowest kind in a mask that is not empty. */
static inline enum profconv_kind pc_first_kind(unsigned kinds)
{
    return (enum profconv_kind)(kinds & -kinds);
}

#endif
