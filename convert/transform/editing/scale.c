/* Multiplying all counts by one ratio. */
#include "transform/editing/counts.h"
#include "transform/editing/editing.h"

/* A double holds 15 decimal digits exactly. */
#define MAX_FACTOR 1e15

struct scaling {
    struct pc_count_visitor visitor;
    uint64_t numerator, denominator;
    bool has_saturated;
    size_t series;      /* of the last count */
    uint64_t remainder; /* that it left */
};

/* To a compiler 0 means that the code never ran, so no count is rounded to that. Most stacks weigh
 * 1 or 2, and rounding those all alike would shift their sums, so each passes its remainder on. */
static void scale_count(struct pc_count_visitor *visitor, uint64_t *count, bool is_in_total)
{
    (void)is_in_total;
    struct scaling *self = (struct scaling *)visitor;
    if (*count == 0)
        return;
    if (!visitor->series || visitor->series != self->series)
        self->remainder = self->denominator / 2;
    pc_uint128 product = (pc_uint128)*count * self->numerator + self->remainder;
    pc_uint128 scaled = product / self->denominator;
    self->series = visitor->series;
    self->remainder = (uint64_t)(product - scaled * self->denominator);
    self->has_saturated |= scaled > UINT64_MAX;
    *count = pc_max(pc_saturated(scaled), visitor->series ? 0 : 1);
}

static struct profconv_error *scale_by(const struct profconv_session *session,
                                       struct profconv_profile *profile, uint64_t numerator,
                                       uint64_t denominator)
{
    struct scaling scaling = {{.visit = scale_count}, numerator, .denominator = denominator};
    PC_TRY(pc_visit_counts(profile, &scaling.visitor));
    if (!scaling.has_saturated)
        return NULL;
    return pc_unless_forced(
        session, pc_error_in_file(pc_error(LIMIT, "scaled counts exceed 64 bits"), profile->name));
}

struct profconv_error *pc_scale(const struct profconv_session *session,
                                struct profconv_profile *profile,
                                const struct profconv_transform_options *options)
{
    double factor = options->scale;
    if (factor == 0)
        return NULL;
    if (!(factor >= 1 / MAX_FACTOR && factor <= MAX_FACTOR))
        return pc_error(USAGE, "`transform.scale` must lie between %g and %g", 1 / MAX_FACTOR,
                        MAX_FACTOR);
    /* As a decimal fraction, 0.3 is what the user wrote and not a little less. */
    uint64_t denominator = 1;
    while (denominator <= UINT64_MAX / 10 && factor * (double)denominator * 10 <= MAX_FACTOR)
        denominator *= 10;
    return scale_by(session, profile, (uint64_t)(factor * (double)denominator + 0.5), denominator);
}

struct adding {
    struct pc_count_visitor visitor;
    uint64_t total, max_count;
};

// NOLINTNEXTLINE(readability-non-const-parameter): other visitors change the count
static void add_count(struct pc_count_visitor *visitor, uint64_t *count, bool is_in_total)
{
    struct adding *self = (struct adding *)visitor;
    pc_add_count(&self->total, is_in_total ? *count : 0);
    self->max_count = pc_max(self->max_count, *count);
}

/* The highest total at which no count of such inputs overflows in their weighted sum. */
static uint64_t highest_level(const struct pc_normalizer *normalizer, const struct adding *input)
{
    uint64_t room = INT64_MAX / pc_max(normalizer->weight_sum, 1);
    return (uint64_t)((pc_uint128)room * input->total / pc_max(input->max_count, input->total));
}

struct profconv_error *pc_normalize_next(const struct profconv_session *session,
                                         struct pc_normalizer *normalizer,
                                         struct profconv_profile *sum,
                                         struct profconv_profile *profile)
{
    struct adding adding = {.visitor = {.visit = add_count}};
    PC_TRY(pc_visit_counts(profile, &adding.visitor));
    if (adding.total == 0) {
        pc_warn(session, "%s has a total of 0, so it cannot get the share of the others",
                profile->name);
        return NULL;
    }
    normalizer->largest = pc_max(normalizer->largest, adding.total);
    uint64_t level = highest_level(normalizer, &adding);
    level =
        pc_max(normalizer->level ? pc_min(level, normalizer->level) : level, normalizer->largest);
    if (sum && normalizer->level && level != normalizer->level)
        PC_TRY(scale_by(session, sum, level, normalizer->level));
    normalizer->level = level;
    return scale_by(session, profile, level, adding.total);
}

struct profconv_error *pc_normalize_sum(const struct profconv_session *session,
                                        const struct pc_normalizer *normalizer,
                                        struct profconv_profile *sum)
{
    return normalizer->level ? scale_by(session, sum, normalizer->largest, normalizer->level)
                             : NULL;
}
