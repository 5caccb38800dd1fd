/* Whether a sample profile has enough samples for the code that matters. */
#include "report/figures/tally.h"
#include "support/base/workers.h"
#include "support/text/quantities.h"

#include <profconv/report.h>

struct density {
    double per_location;
    uint64_t sum;
};

static int by_falling_density(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct density *a = first;
    const struct density *b = second;
    int order = PC_COMPARE(b->per_location, a->per_location);
    return order ? order : PC_COMPARE(a->sum, b->sum);
}

struct profconv_error *pc_density_of(const struct pc_tally *tallies, size_t count, uint32_t cutoff,
                                     double *ret)
{
    PC_FREED PC_VECTOR(struct density) densities = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = tallies[i].sum;
        if (tallies[i].lines)
            PC_TRY(pc_vector_push(&densities, {pc_share(sum, tallies[i].lines), sum}));
        pc_add_count(&total, sum);
    }
    pc_sort(densities.items, densities.count, sizeof *densities.items, by_falling_density, NULL);

    /* Single precision, so that the figure is llvm-profgen's. */
    float wanted = (float)total * (float)cutoff / (float)PC_CUTOFF_SCALE;
    uint64_t sum = 0;
    *ret = 0;
    for (size_t i = 0; i < densities.count && (float)sum < wanted; i++) {
        pc_add_count(&sum, densities.items[i].sum);
        *ret = densities.items[i].per_location;
    }
    return NULL;
}

static struct profconv_error *measure(const struct profconv_profile *profile, uint32_t cutoff,
                                      double *ret, double *ret_unseen)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_SAMPLES));
    if (cutoff > PC_CUTOFF_SCALE)
        return pc_error(USAGE, "the density cutoff %u is above %d", cutoff, PC_CUTOFF_SCALE);
    const struct pc_top_levels *functions = &profile->samples->functions;
    PC_FREED struct pc_tally *tallies = NULL;
    PC_TRY(pc_new(&tallies, functions->count));
    uint64_t total = 0;
    uint64_t seen_once = 0;
    for (size_t i = 0; i < functions->count; i++) {
        tallies[i] = pc_tally_of(&functions->items[i].function, UINT64_MAX);
        pc_add_count(&total, tallies[i].sum);
        seen_once += tallies[i].lines_seen_once;
    }
    *ret_unseen = pc_share(seen_once, total);
    return pc_density_of(tallies, functions->count, cutoff, ret);
}

struct measure_call {
    const struct profconv_profile *profile;
    uint32_t cutoff;
    double *ret, *ret_unseen;
};

static struct profconv_error *call_measure(void *data)
{
    const struct measure_call *call = data;
    return measure(call->profile, call->cutoff, call->ret, call->ret_unseen);
}

struct profconv_error *pc_profile_density(const struct profconv_profile *profile, uint32_t cutoff,
                                          double *ret, double *ret_unseen)
{
    struct measure_call call = {profile, cutoff, ret, ret_unseen};
    return pc_with_deep_stack(call_measure, &call);
}

struct profconv_error *profconv_density(const struct profconv_profile *profile, uint32_t cutoff,
                                        double *ret)
{
    return pc_profile_density(profile, cutoff, ret, &(double){0});
}
