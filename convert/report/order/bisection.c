#include "report/order/bisection.h"

#include <math.h>

enum { MAX_ROUNDS = 40 };

/* Smaller gains are errors of rounding. */
#define LEAST_GAIN 1e-6

struct candidate {
    double gain; /* if it alone changed sides when the round began */
    uint32_t function;
};

struct bisection {
    const struct profconv_session *session;
    size_t *first_group; /* of each function, in `groups`; one more ends the last */
    uint32_t *groups;
    uint32_t (*members)[2]; /* of each group, on either side of the present cut */
    double *joining_gain;   /* for the member that joins this many others */
    struct candidate *candidates;
};

static void bisection_deinit(struct bisection *self)
{
    free(self->first_group);
    free(self->groups);
    free(self->members);
    free(self->joining_gain);
    free(self->candidates);
}

#define FOR_EACH_GROUP(group, self, function)                                                      \
    for (const uint32_t *group = (self)->groups + (self)->first_group[function];                   \
         group != (self)->groups + (self)->first_group[(function) + 1]; group++)

static void count_members(const struct bisection *self, uint32_t function, unsigned side,
                          int change)
{
    FOR_EACH_GROUP (group, self, function)
        self->members[*group][side] += (uint32_t)change;
}

static void move_from(const struct bisection *self, uint32_t function, unsigned side)
{
    count_members(self, function, side, -1);
    count_members(self, function, !side, 1);
}

static double gain_of_leaving(const struct bisection *self, uint32_t function, unsigned side)
{
    double gain = 0;
    FOR_EACH_GROUP (group, self, function) {
        const uint32_t *members = self->members[*group];
        gain += self->joining_gain[members[!side]] - self->joining_gain[members[side] - 1];
    }
    return gain;
}

static int by_number(const void *a, const void *b, void *data)
{
    (void)data;
    return PC_COMPARE(((const struct candidate *)a)->function,
                      ((const struct candidate *)b)->function);
}

/* Of equals, late functions are the first to leave the front, and early ones the back. */
static int by_falling_gain(const void *a, const void *b, void *side)
{
    int order =
        PC_COMPARE(((const struct candidate *)b)->gain, ((const struct candidate *)a)->gain);
    if (order)
        return order;
    return *(const unsigned *)side ? by_number(a, b, NULL) : by_number(b, a, NULL);
}

static void rank(const struct bisection *self, struct candidate *half, size_t count, unsigned side)
{
    for (size_t i = 0; i < count; i++)
        half[i].gain = gain_of_leaving(self, half[i].function, side);
    pc_sort(half, count, sizeof *half, by_falling_gain, &side);
}

static bool exchange_if_better(const struct bisection *self, struct candidate *front,
                               struct candidate *back)
{
    uint32_t function = front->function;
    double gain = gain_of_leaving(self, function, 0);
    move_from(self, function, 0);
    if (gain + gain_of_leaving(self, back->function, 1) < LEAST_GAIN) {
        move_from(self, function, 1);
        return false;
    }
    move_from(self, back->function, 1);
    front->function = back->function;
    back->function = function;
    return true;
}

static bool exchange_pairs(const struct bisection *self, struct candidate *part, size_t cut,
                           size_t count)
{
    rank(self, part, cut, 0);
    rank(self, part + cut, count - cut, 1);
    bool has_changed = false;
    /* Two of the same groups gain nothing by an exchange, so the first then tries the next. */
    for (size_t front = 0, back = cut;
         back < count && part[front].gain + part[back].gain >= LEAST_GAIN; back++) {
        if (exchange_if_better(self, &part[front], &part[back])) {
            has_changed = true;
            front++;
        }
    }
    return has_changed;
}

static struct profconv_error *bisect(const struct bisection *self, struct candidate *part,
                                     size_t count)
{
    pc_sort(part, count, sizeof *part, by_number, NULL);
    if (count <= 2)
        return NULL;
    PC_TRY(pc_check_cancelled(self->session));
    size_t cut = (count + 1) / 2;
    for (size_t i = 0; i < count; i++)
        count_members(self, part[i].function, i >= cut, 1);
    for (unsigned round = 0; round < MAX_ROUNDS && exchange_pairs(self, part, cut, count);)
        round++;
    for (size_t i = 0; i < count; i++)
        count_members(self, part[i].function, i >= cut, -1);
    PC_TRY(bisect(self, part, cut));
    return bisect(self, part + cut, count - cut);
}

static struct profconv_error *index_groups(struct bisection *self, const struct pc_groups *groups,
                                           size_t count)
{
    const struct pc_membership *memberships = groups->memberships.items;
    PC_TRY(pc_new(&self->first_group, count + 1));
    PC_TRY(pc_new(&self->groups, groups->memberships.count));
    for (size_t i = 0; i < groups->memberships.count; i++)
        self->first_group[memberships[i].function]++;
    for (size_t function = 0; function < count; function++)
        self->first_group[function + 1] += self->first_group[function];
    for (size_t i = 0; i < groups->memberships.count; i++)
        self->groups[--self->first_group[memberships[i].function]] = memberships[i].group;
    return NULL;
}

/* It grows faster than the number, so a group is worth most on one side. */
static double worth_of_members(size_t count)
{
    return (double)count * log2((double)count + 1);
}

struct profconv_error *pc_bisect(const struct profconv_session *session,
                                 const struct pc_groups *groups, size_t count, uint32_t *order)
{
    PC_CLEANUP(bisection_deinit) struct bisection self = {.session = session};
    PC_TRY(index_groups(&self, groups, count));
    PC_TRY(pc_new(&self.members, groups->group_count));
    PC_TRY(pc_new(&self.joining_gain, count));
    PC_TRY(pc_new(&self.candidates, count));
    for (size_t i = 0; i < count; i++) {
        self.joining_gain[i] = worth_of_members(i + 1) - worth_of_members(i);
        self.candidates[i].function = (uint32_t)i;
    }
    PC_TRY(bisect(&self, self.candidates, count));
    for (size_t i = 0; i < count; i++)
        order[i] = self.candidates[i].function;
    return NULL;
}
