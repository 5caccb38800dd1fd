#include "unwind/groups.h"

enum { TELLING_ADDRESSES = 12 };

void pc_group_deinit(struct pc_group *group)
{
    pc_target_counts_deinit(&group->counted);
    free(group->event);
    *group = (struct pc_group){.key = group->key};
}

struct profconv_error *pc_group_name_event(struct pc_group *group, const char *event)
{
    if (!event || (group->event && strcmp(group->event, event) <= 0))
        return NULL;
    pc_free_owned(&group->event);
    return pc_copy_string(event, &group->event);
}

struct profconv_error *pc_group_absorb(const struct profconv_session *session,
                                       struct pc_group *into, struct pc_group *from,
                                       uint64_t weight)
{
    PC_TRY(pc_group_name_event(into, from->event));
    PC_TRY(pc_target_counts_absorb(session, &into->counted, &from->counted, weight));
    pc_add_count(&into->used, from->used);
    pc_add_count(&into->used_alone, from->used_alone);
    pc_period_sums_add(&into->sums, from->sums);
    pc_group_deinit(from);
    return NULL;
}

bool pc_groups_share_scale(const struct pc_group *a, const struct pc_group *b)
{
    if (a->key.has_branches != b->key.has_branches || a->key.has_periods != b->key.has_periods)
        return false;
    return a->event && b->event ? strcmp(a->event, b->event) == 0 : a->event == b->event;
}

struct profconv_error *pc_groups_align(struct pc_group *groups, size_t count, uint64_t weight)
{
    PC_CLEANUP(pc_group_deinit) struct pc_group all = {0};
    for (size_t i = 0; i < count; i++) {
        pc_period_sums_add(&all.sums, groups[i].sums);
        PC_TRY(pc_group_name_event(&all, groups[i].event));
    }
    for (size_t i = 0; i < count; i++) {
        struct pc_group *group = &groups[i];
        if (!group->key.has_periods)
            continue;
        if (pc_periods_may_overflow(all.sums, weight)) {
            pc_target_counts_divide(&group->counted, pc_events_per_sample(all.sums));
            pc_free_owned(&group->event);
            group->key.has_periods = false;
        } else {
            PC_TRY(pc_group_name_event(group, all.event));
        }
    }
    return NULL;
}

void pc_evidence_add(struct pc_evidence *evidence, const struct pc_group *group)
{
    const struct pc_target_counts *counted = &group->counted;
    for (enum pc_figure figure = 0; figure < PC_FIGURE_COUNT; figure++)
        pc_target_counts_add(&evidence->counted, figure, counted->figures[figure]);
    pc_add_count(&evidence->used, group->used);
    pc_add_count(&evidence->unmapped, group->key.file == PC_NO_FILE ? group->used : 0);
    for (size_t i = 0; i < counted->pointers.count; i++)
        evidence->unaligned_addresses += counted->pointers.items[i].key % 4 != 0;
}

/* Ranges fit only their own binary. So do instruction pointers, if there are enough of them and
 * instructions differ in length: those of AArch64 all lie at multiples of 4. */
bool pc_evidence_confirms(const struct pc_evidence *evidence)
{
    struct pc_mismatch mismatch = pc_target_counts_mismatch(&evidence->counted);
    if (evidence->counted.figures[PC_RANGES])
        return !pc_is_foreign(mismatch);
    return mismatch.foreign == 0 && evidence->unaligned_addresses >= TELLING_ADDRESSES;
}
