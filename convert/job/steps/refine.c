#include "job/steps/refine.h"

#include "model/address_counts/address_counts.h"
#include "model/samples/samples.h"
#include "report/figures/tally.h"

#include <math.h>
#include <profconv/report.h>

static struct profconv_error *refine(const struct pc_step_call *call, struct pc_result *result)
{
    const struct pc_settings *settings = call->settings;
    call->figures->has_density = true;
    call->figures->has_contexts |=
        result->profile->samples && result->profile->samples->has_contexts;
    return profconv_refine(call->session, result->profile,
                           settings->binaries.count == 1 ? settings->binaries.items[0] : NULL, NULL,
                           &settings->refine);
}

const struct pc_step pc_step_refine = {
    .purpose = "refining a sample profile",
    .from = PROFCONV_SAMPLES,
    .to = PROFCONV_SAMPLES,
    .options = PC_OPTIONS(PC_REFINE_OPTIONS),
    .run = refine,
};

void pc_count_plain_samples(const struct profconv_profile *counts, struct pc_step_figures *figures)
{
    const struct pc_address_counts *part = counts->address_counts;
    uint64_t sum = 0;
    for (size_t i = 0; part->form == PC_POINTERS && i < part->ranges.count; i++)
        pc_add_count(&sum, part->ranges.items[i].count);
    figures->plain_samples = pc_max(figures->plain_samples, sum);
}

struct profconv_error *pc_skip_if_one_of_many(const struct pc_step_call *call,
                                              struct profconv_error *error)
{
    if (!error || !call->settings->recording.all_binaries || call->result_count <= 1 ||
        profconv_error_code(error) != PROFCONV_ERROR_EMPTY)
        return error;
    pc_warn(call->session, "skipped %s", profconv_error_message(error));
    profconv_error_destroy(error);
    return NULL;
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
    uint64_t cutoff = pc_min(pc_number_or(options->density_cutoff, PC_HOT_CUTOFF), PC_CUTOFF_SCALE);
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
