#include "job/steps/density.h"

#include "model/address_counts/address_counts.h"
#include "model/samples/samples.h"
#include "report/figures/tally.h"

#include <math.h>

void pc_count_plain_samples(const struct profconv_profile *counts, struct pc_step_figures *figures)
{
    const struct pc_address_counts *part = counts->address_counts;
    uint64_t sum = 0;
    for (size_t i = 0; part->form == PC_POINTERS && i < part->ranges.count; i++)
        pc_add_count(&sum, part->ranges.items[i].count);
    figures->plain_samples = pc_max(figures->plain_samples, sum);
}

/* Of several profiles, the one with the most samples speaks for the recording. */
static const struct profconv_profile *largest_sample_profile(const pc_results *results)
{
    const struct profconv_profile *largest = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < results->count; i++) {
        const struct pc_samples *samples = results->items[i].profile->samples;
        uint64_t total = 0;
        for (size_t j = 0; samples && j < samples->functions.count; j++)
            pc_add_count(&total, samples->functions.items[j].function.total);
        if (samples && total >= most) {
            largest = results->items[i].profile;
            most = total;
        }
    }
    return largest;
}

/* How many times the samples a compiler needs. The limits are where more of them stopped making
 * programs faster; see docs/performance.md. The density alone cannot tell: that point lies between
 * 0.3 and 7 for branch records. */
static double samples_needed(const struct pc_step_figures *figures, double density, double unseen)
{
    static const double least_plain_samples = 5000;
    static const double least_plain_density = 5;
    static const double least_samples = 400;
    static const double most_unseen = 0.05;
    if (figures->plain_samples)
        return fmax(least_plain_samples / (double)figures->plain_samples,
                    least_plain_density / density);
    /* A few samples of one loop see all of it many times, and nothing else. */
    uint64_t used = figures->account ? figures->account->used : 0;
    return fmax(used ? least_samples / (double)used : 0, unseen / most_unseen);
}

struct profconv_error *pc_measure_density(const struct pc_step_call *call,
                                          const pc_results *results, struct profconv_outcome *ret)
{
    const struct pc_step_figures *figures = call->figures;
    const struct profconv_job_options *options = &call->settings->job;
    const struct profconv_profile *largest =
        figures->has_density ? largest_sample_profile(results) : NULL;
    if (!largest)
        return NULL;
    uint64_t cutoff = pc_number_or(options->density_cutoff, PC_HOT_CUTOFF);
    if (cutoff > PC_CUTOFF_SCALE)
        return pc_error(USAGE, "`job.density_cutoff` is in millionths, and at most %d",
                        PC_CUTOFF_SCALE);
    double density = 0;
    double unseen = 0;
    PC_TRY(pc_profile_density(largest, (uint32_t)cutoff, &density, &unseen));
    /* One plain sample makes a short function look dense. To speak for 99% of the counts, a
     * density must not exceed the samples that make up 1%. */
    ret->density =
        figures->plain_samples ? fmin(density, (double)figures->plain_samples / 100) : density;
    if (density > 0 && !(options->enough_density > 0))
        ret->enough_density = ret->density * samples_needed(figures, density, unseen);
    return NULL;
}
