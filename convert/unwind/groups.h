/* A group is the samples of one binary that must share their fate. Those of each mapped file are
 * kept apart until the file is known to be that binary, and those of each kind until it is known
 * how they compare with the others. */
#ifndef PC_UNWIND_GROUPS_H
#define PC_UNWIND_GROUPS_H

#include "unwind/counting/target_counts.h"
#include "unwind/periods.h"

#define PC_NO_FILE UINT32_MAX

/* Zeroed it is empty. */
struct pc_group {
    struct pc_group_key {
        uint32_t target; /* an index */
        uint32_t file;   /* an index, or PC_NO_FILE */
        uint32_t has_branches, has_periods;
    } key;
    struct pc_target_counts counted; /* in events if it has periods */
    uint64_t used;                   /* samples, whatever their periods */
    uint64_t used_alone;             /* those of them that no other binary used */
    struct pc_period_sums sums;      /* of the used samples */
    char *event; /* or NULL; the first by name where each kind of core has its own */
};

static inline uint64_t pc_group_key_hash(struct pc_group_key key)
{
    return pc_hash_pair(key.target, key.file);
}

static inline bool pc_same_group(struct pc_group_key a, struct pc_group_key b)
{
    return a.target == b.target && a.file == b.file && a.has_branches == b.has_branches &&
           a.has_periods == b.has_periods;
}
PC_DEFINE_TABLE(pc_groups, struct pc_group, pc_group_key_hash, pc_same_group);

void pc_group_deinit(struct pc_group *group);

/* `event` may be NULL. */
struct profconv_error *pc_group_name_event(struct pc_group *group, const char *event);

/* Leaves `from` empty. The weight applies to the counts alone. */
struct profconv_error *pc_group_absorb(const struct profconv_session *session,
                                       struct pc_group *into, struct pc_group *from,
                                       uint64_t weight);

/* Whether the periods of the two measure the same thing. */
bool pc_groups_share_scale(const struct pc_group *a, const struct pc_group *b);

/* Prepares the groups of one trace for being added to those of others. All that have periods get
 * one name for their event. If `weight` leaves no room for counts in events, they lose their
 * periods here, on a scale of their own. */
struct profconv_error *pc_groups_align(struct pc_group *groups, size_t count, uint64_t weight);

/* What some groups say of their binary. */
struct pc_evidence {
    struct pc_target_counts counted; /* only its figures */
    uint64_t used, unmapped;
    size_t unaligned_addresses; /* of samples without branch records */
};

void pc_evidence_add(struct pc_evidence *evidence, const struct pc_group *group);

/* Whether the samples could hardly have come from another binary. */
bool pc_evidence_confirms(const struct pc_evidence *evidence);

#endif
