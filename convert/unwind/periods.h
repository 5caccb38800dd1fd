/* A sample weighs as its period does. Counts are therefore summed in events, over all traces, and
 * only then brought back to the scale of samples. */
#ifndef PC_UNWIND_PERIODS_H
#define PC_UNWIND_PERIODS_H

#include "support/base/numbers.h"

struct pc_period_sums {
    pc_uint128 periods, squares;
};

/* A period past this limit is damaged, and would overflow the counts. */
static inline bool pc_is_usable_period(uint64_t period, uint64_t samples)
{
    return period && pc_saturating_multiply(period, pc_max(samples, 1)) < UINT64_C(1) << 44;
}

static inline void pc_period_sums_add(struct pc_period_sums *sums, struct pc_period_sums more)
{
    sums->periods += more.periods;
    sums->squares += more.squares;
}

static inline struct pc_period_sums pc_period_sums_of(uint64_t period, uint64_t samples)
{
    pc_uint128 events = (pc_uint128)period * samples;
    return (struct pc_period_sums){events, events * period};
}

/* Whether counts in events could overflow, once each branch of a sample has added to them and a
 * trace's weight has multiplied them. */
static inline bool pc_periods_may_overflow(struct pc_period_sums sums, uint64_t weight)
{
    return pc_saturating_multiply(pc_saturated(sums.periods), weight) >> 54;
}

/* The events that count as one sample. Divided by this, the weights add up to Kish's effective
 * sample size: the number of samples if all periods are equal, and otherwise less. So a few heavy
 * samples never count as many. */
static inline uint64_t pc_events_per_sample(struct pc_period_sums sums)
{
    return sums.periods ? (uint64_t)((sums.squares + sums.periods - 1) / sums.periods) : 1;
}

#endif
