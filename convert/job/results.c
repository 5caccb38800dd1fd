#include "job/results.h"

#include "job/gather.h"
#include "job/route.h"
#include "model/address_counts/address_counts.h"
#include "model/samples/samples.h"
#include "transform/emptiness.h"
#include "transform/refine.h"

#include <profconv/report.h>
#include <profconv/symbolize.h>

/* One binary's share of the recordings. */
struct recorded {
    const struct profconv_binary *binary; /* NULL: unknown */
    struct profconv_profile *profile;     /* address counts, and later samples; NULL: left out */
    char *name;                           /* that a trace knows it by, or NULL */
};

struct making {
    const struct pc_job *job;
    struct pc_gathered gathered;
    PC_VECTOR(struct recorded) recorded;
    bool has_refined;
    uint64_t plain_samples; /* without branch records, of the binary that has most */
};

void pc_results_deinit(struct pc_results *results)
{
    for (size_t i = 0; i < results->profiles.count; i++)
        profconv_profile_destroy(results->profiles.items[i]);
    free(results->profiles.items);
}

static void making_deinit(struct making *self)
{
    for (size_t i = 0; i < self->recorded.count; i++) {
        profconv_profile_destroy(self->recorded.items[i].profile);
        free(self->recorded.items[i].name);
    }
    free(self->recorded.items);
    pc_gathered_deinit(&self->gathered);
}

static const struct profconv_binary *only_binary(const struct pc_job *job)
{
    return job->binaries.count == 1 ? job->binaries.items[0] : NULL;
}

static struct profconv_error *collect_unwound(struct making *self)
{
    struct profconv_unwinder *unwinder = self->gathered.unwinder;
    PC_TRY(profconv_unwinder_finish(unwinder));
    size_t count = profconv_unwinder_result_count(unwinder);
    if (count == 0)
        return pc_error(EMPTY, "no sample lies in a binary that can be read; give --binary");
    PC_TRY(pc_vector_append(&self->recorded, NULL, count));
    for (size_t i = 0; i < count; i++) {
        struct recorded *recorded = &self->recorded.items[i];
        recorded->binary = profconv_unwinder_binary(unwinder, i);
        recorded->profile = profconv_unwinder_take_counts(unwinder, i);
        PC_TRY(pc_copy_string(recorded->profile->name, &recorded->name));
    }
    return NULL;
}

static struct profconv_error *collect_unsymbolized(struct making *self)
{
    struct profconv_profile **counts = &self->gathered.counts;
    if (self->job->binaries.count > 1 || self->recorded.count > 1)
        return pc_error_in_file(pc_error(USAGE, "an unsymbolized profile does not say which binary "
                                                "it is of; give one --binary at a time"),
                                (*counts)->name);
    if (self->recorded.count == 0)
        PC_TRY(pc_vector_push(&self->recorded, {.binary = only_binary(self->job)}));
    return pc_add_to_sum(self->job->session, &self->recorded.items[0].profile, counts, 1);
}

static struct profconv_error *symbolize(struct making *self, struct recorded *recorded)
{
    const struct pc_job *job = self->job;
    if (!recorded->binary)
        return pc_error_in_file(pc_error(UNSUPPORTED, "an unsymbolized profile needs its binary; "
                                                      "give --binary, or --format=unsymbolized"),
                                recorded->profile->name);
    PC_OWNED(profile) struct profconv_profile *counts = pc_take(&recorded->profile);
    PC_OWNED(error) struct profconv_error *error = pc_symbolize_and_refine(
        job->session, recorded->binary, counts, &job->refine, &recorded->profile);
    /* Of all mapped files, some have their few samples only in code without debug information. */
    if (error && job->recording.all_binaries && self->recorded.count > 1 &&
        profconv_error_code(error) == PROFCONV_ERROR_EMPTY) {
        pc_warn(job->session, "skipped %s", profconv_error_message(error));
        return NULL;
    }
    self->has_refined = true;
    return pc_take(&error);
}

static uint64_t count_plain_samples(const struct pc_address_counts *counts)
{
    uint64_t sum = 0;
    for (size_t i = 0; counts->form == PC_POINTERS && i < counts->ranges.count; i++)
        pc_add_count(&sum, counts->ranges.items[i].count);
    return sum;
}

static struct profconv_error *symbolize_all(struct making *self, bool per_binary)
{
    const struct pc_job *job = self->job;
    struct pc_route route;
    PC_TRY(pc_find_route(job, PROFCONV_ADDRESS_COUNTS, &route));
    bool stays = route.kinds & PROFCONV_ADDRESS_COUNTS;
    if (stays && self->recorded.count > 1 && !per_binary)
        return pc_error(USAGE, "an unsymbolized profile holds one binary; write to a folder");
    if (stays || (!job->writes && !self->recorded.items[0].binary))
        return NULL;
    for (size_t i = 0; i < self->recorded.count; i++)
        PC_TRY(symbolize(self, &self->recorded.items[i]));
    return NULL;
}

static bool has_bare_guids(const struct profconv_profile *profile)
{
    return profile->samples ? profile->samples->names.bare_guids > 0
                            : !profile->raw_heap && (profile->heap || profile->contextual);
}

static struct profconv_error *prepare_profile(struct making *self, struct profconv_profile *profile)
{
    const struct pc_job *job = self->job;
    for (size_t i = 0; i < job->binaries.count && has_bare_guids(profile); i++)
        PC_TRY(profconv_recover_names(job->session, job->binaries.items[i], profile));
    if (!job->options.refine_samples)
        return NULL;
    self->has_refined = true;
    return profconv_refine(job->session, profile, only_binary(job), NULL, &job->refine);
}

static struct profconv_error *rename_profile(struct profconv_profile *profile, const char *name)
{
    pc_free_owned(&profile->name);
    return pc_copy_string(name, &profile->name);
}

static struct profconv_error *keep_apart(struct making *self, struct pc_results *results)
{
    if (self->gathered.profile || !self->recorded.items[0].binary)
        return pc_error_in_file(
            pc_error(IO, "is a folder, which only recordings can be written to; name a file"),
            self->job->output_path);
    for (size_t i = 0; i < self->recorded.count; i++) {
        struct recorded *recorded = &self->recorded.items[i];
        if (!recorded->profile)
            continue;
        const char *name = recorded->name ? recorded->name : profconv_binary_path(recorded->binary);
        PC_TRY(rename_profile(recorded->profile, name));
        PC_TRY(pc_vector_push(&results->profiles, recorded->profile));
        recorded->profile = NULL;
    }
    return NULL;
}

static struct profconv_error *join_recorded(struct making *self, struct recorded *recorded)
{
    PC_OWNED(error) struct profconv_error *error =
        pc_add_to_sum(self->job->session, &self->gathered.profile, &recorded->profile, 1);
    if (!error || self->recorded.count == 1 ||
        profconv_error_code(error) != PROFCONV_ERROR_MISMATCH)
        return pc_take(&error);
    return pc_error(MISMATCH, "%s, or write to a folder, where each binary gets its own",
                    profconv_error_message(error));
}

static struct profconv_error *join(struct making *self, struct pc_results *results)
{
    struct profconv_profile **sum = &self->gathered.profile;
    for (size_t i = 0; i < self->recorded.count; i++) {
        if (self->recorded.items[i].profile)
            PC_TRY(join_recorded(self, &self->recorded.items[i]));
    }
    if (!*sum)
        return NULL;
    (*sum)->format = self->gathered.format;
    (*sum)->file_size = self->gathered.file_size;
    PC_TRY(rename_profile(*sum, self->job->inputs->list.items[0].name));
    PC_TRY(pc_vector_push(&results->profiles, *sum));
    *sum = NULL;
    return NULL;
}

static struct profconv_error *make(struct making *self, bool per_binary, struct pc_results *results)
{
    PC_TRY(pc_gather(self->job, &self->gathered));
    if (self->gathered.unwinder)
        PC_TRY(collect_unwound(self));
    if (self->gathered.counts)
        PC_TRY(collect_unsymbolized(self));
    for (size_t i = 0; i < self->recorded.count; i++) {
        uint64_t samples = count_plain_samples(self->recorded.items[i].profile->address_counts);
        self->plain_samples = pc_max(self->plain_samples, samples);
    }
    if (self->recorded.count)
        PC_TRY(symbolize_all(self, per_binary));
    if (self->gathered.profile)
        PC_TRY(prepare_profile(self, self->gathered.profile));
    PC_TRY(per_binary ? keep_apart(self, results) : join(self, results));
    if (results->profiles.count == 0)
        return pc_error(EMPTY, "no sample lies in code with debug information; build with -g");
    /* Heap and contextual profiles serve as test fixtures, where an empty one is meant. */
    for (size_t i = 0; i < results->profiles.count && self->job->writes; i++) {
        const struct profconv_profile *profile = results->profiles.items[i];
        if (profile->samples || (profile->counters && !profile->heap))
            PC_TRY(pc_require_functions(self->job->session, profile));
    }
    return NULL;
}

/* Of several profiles, the one with the most samples speaks for the recording. */
static struct profconv_error *measure_density(const struct making *self,
                                              const struct pc_results *results, double *ret)
{
    const struct profconv_profile *largest = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < results->profiles.count; i++) {
        const struct pc_samples *samples = results->profiles.items[i]->samples;
        uint64_t total = 0;
        for (size_t j = 0; j < samples->functions.count; j++)
            pc_add_count(&total, samples->functions.items[j].function.total);
        if (total >= most) {
            largest = results->profiles.items[i];
            most = total;
        }
    }
    uint64_t cutoff = pc_number_or(self->job->options.density_cutoff, PC_HOT_CUTOFF);
    PC_TRY(profconv_density(largest, (uint32_t)pc_min(cutoff, PC_CUTOFF_SCALE), ret));
    /* One plain sample makes a short function look dense. To speak for 99% of the counts, a
     * density must not exceed the samples that make up 1%. */
    double limit = (double)self->plain_samples / 100;
    if (self->plain_samples && *ret > limit)
        *ret = limit;
    return NULL;
}

/* Returns `error`, which the outcome explains, or else the callback's own. */
static struct profconv_error *tell_outcome(const struct making *self,
                                           const struct pc_results *results,
                                           struct profconv_error *error)
{
    const struct profconv_job_options *options = &self->job->options;
    const struct profconv_unwinder *unwinder = self->gathered.unwinder;
    if (!options->on_outcome || (error && !unwinder))
        return error;
    struct profconv_outcome outcome = {
        .account = unwinder ? profconv_unwinder_account(unwinder) : NULL,
        .refusal = error ? profconv_error_message(error) : NULL,
        .density = -1,
        .enough_density =
            options->enough_density > 0 ? options->enough_density : PROFCONV_ENOUGH_DENSITY,
        .is_estimate = self->plain_samples,
    };
    if (!error && self->has_refined)
        PC_TRY(measure_density(self, results, &outcome.density));
    PC_OWNED(error) struct profconv_error *objection = options->on_outcome(options->data, &outcome);
    return error ? error : pc_take(&objection);
}

struct profconv_error *pc_make_results(const struct pc_job *job, bool per_binary,
                                       struct pc_results *results)
{
    PC_CLEANUP(making_deinit) struct making self = {.job = job};
    PC_TRY(tell_outcome(&self, results, make(&self, per_binary, results)));
    for (size_t i = 0; i < results->profiles.count; i++)
        PC_TRY(
            profconv_transform(job->session, results->profiles.items[i], job->options.transform));
    return NULL;
}
