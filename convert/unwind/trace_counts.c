/* Handing each sample to the aggregators of the binaries that it touches, and accounting for it. */
#include "unwind/trace_counts.h"

#include "support/base/workers.h"
#include "unwind/counting/aggregator.h"

/* Every worker meets most contexts, so memory would grow with their number. Hence they share an
 * allowance of ranges while a trace is read, and only a few name their contexts at once at its end.
 */
enum { RANGES_FOR_ALL_WORKERS = 1 << 21, FINISHING_THREADS = 4 };

struct pc_trace_counts_worker {
    struct pc_locator locator;
    struct pc_sample_totals totals;
    PC_VECTOR(struct pc_aggregator *) aggregators; /* by target; NULL until needed */
    PC_VECTOR(const struct pc_target *) touched;   /* by the current sample */
    char apart[PC_CACHE_LINE];
};

void pc_sample_totals_add(struct pc_sample_totals *totals, const struct pc_sample_totals *more)
{
    pc_add_count(&totals->read, more->read);
    pc_add_count(&totals->used, more->used);
    pc_add_count(&totals->lost, more->lost);
    pc_add_count(&totals->unfiltered, more->unfiltered);
    for (size_t i = 0; i < PC_DROP_CAUSE_COUNT; i++)
        pc_add_count(&totals->dropped[i], more->dropped[i]);
}

struct profconv_error *pc_trace_counts_create(struct pc_targets *targets, const char *trace_path,
                                              struct pc_trace_counts **ret)
{
    PC_OWNED(trace_counts) struct pc_trace_counts *pass = NULL;
    PC_TRY(pc_new(&pass, 1));
    PC_TRY(pc_touched_files_init(&pass->files, targets, trace_path));
    *ret = pc_take(&pass);
    return NULL;
}

static void destroy_workers(struct pc_trace_counts *pass)
{
    for (; pass->worker_count; pass->worker_count--) {
        struct pc_trace_counts_worker *worker = &pass->workers[pass->worker_count - 1];
        pc_locator_deinit(&worker->locator);
        for (size_t i = 0; i < worker->aggregators.count; i++)
            pc_aggregator_destroy(worker->aggregators.items[i]);
        free(worker->aggregators.items);
        free(worker->touched.items);
    }
    pc_free_owned(&pass->workers);
}

void pc_trace_counts_destroy(struct pc_trace_counts *pass)
{
    if (!pass)
        return;
    destroy_workers(pass);
    for (size_t i = 0; i < pass->findings.count; i++)
        pc_target_counts_deinit(&pass->findings.items[i]);
    free(pass->findings.items);
    pc_touched_files_deinit(&pass->files);
    free(pass);
}

struct profconv_error *pc_trace_counts_begin(void *data, unsigned worker_count)
{
    struct pc_trace_counts *pass = *(struct pc_trace_counts **)data;
    PC_TRY(pc_new(&pass->workers, worker_count));
    pass->worker_count = worker_count;
    for (unsigned i = 0; i < worker_count; i++)
        pass->workers[i].locator.files = &pass->files;
    return NULL;
}

static struct profconv_error *counter_for(struct pc_trace_counts_worker *worker,
                                          const struct pc_target *target,
                                          struct pc_aggregator **ret)
{
    const struct pc_targets *targets = worker->locator.files->targets;
    PC_TRY(pc_vector_extend_to(&worker->aggregators, target->index + 1));
    struct pc_aggregator **aggregator = &worker->aggregators.items[target->index];
    if (!*aggregator)
        PC_TRY(
            pc_aggregator_create(targets->session, targets->options, target->binary, aggregator));
    *ret = *aggregator;
    return NULL;
}

static struct profconv_error *touch(struct pc_trace_counts_worker *worker, uint64_t address)
{
    const struct pc_mapped_range *place = NULL;
    PC_TRY(pc_locate(&worker->locator, address, &place));
    if (!place->target)
        return NULL;
    for (size_t i = 0; i < worker->touched.count; i++) {
        if (worker->touched.items[i] == place->target)
            return NULL;
    }
    return pc_vector_push(&worker->touched, place->target);
}

static uint64_t where_taken(const struct profconv_sample *sample)
{
    if (sample->branch_count && sample->branches[0].to)
        return sample->branches[0].to;
    return sample->ip || !sample->stack_depth ? sample->ip : sample->stack[0];
}

static struct profconv_error *find_targets(struct pc_trace_counts_worker *worker,
                                           const struct profconv_sample *sample)
{
    const struct pc_touched_files *files = worker->locator.files;
    worker->touched.count = 0;
    if (!sample->branch_count)
        return touch(worker, where_taken(sample));
    if (!files->targets->options->all_binaries && files->known_count <= 1)
        return pc_vector_append(&worker->touched, files->known, files->known_count);
    for (size_t i = 0; i < sample->branch_count; i++) {
        PC_TRY(touch(worker, sample->branches[i].from));
        PC_TRY(touch(worker, sample->branches[i].to));
    }
    return NULL;
}

/* Of a stack that is ignored LLVM still looks at the leaf, and drops the sample if that is in a
 * prolog or an epilog. */
static uint32_t frames_to_consider(const struct pc_targets *targets, uint32_t depth)
{
    if (!targets->options->ignore_stacks)
        return depth;
    return targets->session->options.match_llvm ? (uint32_t)pc_min(depth, 1) : 0;
}

static struct profconv_error *count_for(struct pc_trace_counts_worker *worker,
                                        const struct pc_target *target,
                                        struct profconv_sample sample, enum pc_sample_fate *ret)
{
    struct pc_locator *locator = &worker->locator;
    struct pc_aggregator *aggregator = NULL;
    PC_TRY(counter_for(worker, target, &aggregator));
    if (sample.branch_count) {
        sample.stack_depth = frames_to_consider(locator->files->targets, sample.stack_depth);
        PC_TRY(pc_link_sample(locator, target, &sample));
        PC_TRY(pc_count_branches(aggregator, &sample, ret));
    } else {
        uint64_t address = where_taken(&sample) + locator->code.bias;
        PC_TRY(pc_count_pointer(aggregator, address, sample.weight, ret));
    }
    if (*ret == PC_SAMPLE_USED && locator->code.file == PC_NO_FILE)
        pc_target_counts_add(&aggregator->findings, PC_UNMAPPED_SAMPLES, sample.weight);
    return NULL;
}

static struct profconv_error *account_for(struct pc_trace_counts_worker *worker,
                                          const struct profconv_sample *sample,
                                          enum pc_sample_fate fate)
{
    const struct pc_mapped_range *place = NULL;
    PC_TRY(pc_locate(&worker->locator, where_taken(sample), &place));
    struct pc_file_share *share =
        place->file == PC_NO_FILE ? NULL : &worker->locator.shares.items[place->file];
    if (share)
        pc_add_count(&share->samples, sample->weight);

    uint64_t *sum = &worker->totals.dropped[PC_DROPPED_UNMAPPED];
    if (fate == PC_SAMPLE_USED)
        sum = &worker->totals.used;
    else if (fate == PC_SAMPLE_IN_PROLOG)
        sum = &worker->totals.dropped[PC_DROPPED_PROLOG];
    else if (place->target || (share && share->file->target))
        sum = &worker->totals.dropped[PC_DROPPED_NOT_CODE];
    else if (share)
        sum = &share->unused_samples;
    pc_add_count(sum, sample->weight);
    return NULL;
}

static struct profconv_error *take_sample(struct pc_trace_counts_worker *worker,
                                          const struct profconv_sample *sample)
{
    struct profconv_number pid = worker->locator.files->targets->options->pid;
    pc_add_count(&worker->totals.read, sample->weight);
    if (pid.given && sample->pid == PROFCONV_ANY_PROCESS) {
        pc_add_count(&worker->totals.unfiltered, sample->weight);
    } else if (pid.given && sample->pid != (int32_t)pid.value) {
        pc_add_count(&worker->totals.dropped[PC_DROPPED_OTHER_PROCESS], sample->weight);
        return NULL;
    }

    pc_locator_enter(&worker->locator, sample);
    PC_TRY(find_targets(worker, sample));
    enum pc_sample_fate best = PC_SAMPLE_OUTSIDE;
    struct pc_aggregator *sole_user = NULL;
    for (size_t i = 0; i < worker->touched.count; i++) {
        const struct pc_target *target = worker->touched.items[i];
        enum pc_sample_fate fate = PC_SAMPLE_OUTSIDE;
        PC_TRY(count_for(worker, target, *sample, &fate));
        if (fate == PC_SAMPLE_USED)
            sole_user = best == PC_SAMPLE_USED ? NULL : worker->aggregators.items[target->index];
        best = fate > best ? fate : best;
    }
    if (sole_user)
        pc_target_counts_add(&sole_user->findings, PC_SOLE_SAMPLES, sample->weight);
    return account_for(worker, sample, best);
}

static struct profconv_error *worker_of(void *data, unsigned worker,
                                        struct pc_trace_counts_worker **ret)
{
    const struct pc_trace_counts *pass = *(struct pc_trace_counts **)data;
    if (!pass || worker >= pass->worker_count)
        return pc_error(USAGE, "the consumer's `begin` has announced no worker %u", worker);
    *ret = &pass->workers[worker];
    return NULL;
}

struct profconv_error *pc_trace_counts_follows_call(void *data, unsigned worker,
                                                    const struct profconv_mapping *mapping,
                                                    uint64_t address, enum profconv_verdict *ret)
{
    struct pc_trace_counts_worker *self = NULL;
    PC_TRY(worker_of(data, worker, &self));
    struct pc_mapped_range place = {.first = address, .size = 1};
    PC_TRY(pc_locate_in(&self->locator, mapping, address, &place));
    *ret = PROFCONV_UNKNOWN;
    if (!place.target)
        return NULL;
    const struct pc_instruction *call = NULL;
    PC_TRY(pc_call_before(place.target->binary, address + place.bias, &call));
    *ret = call && call->address + call->size == address + place.bias ? PROFCONV_YES : PROFCONV_NO;
    return NULL;
}

static struct profconv_error *cover_targets(struct pc_trace_counts *pass)
{
    return pc_vector_extend_to(&pass->findings, pass->files.targets->list.count);
}

/* Moves a finished aggregator's findings to the pass, and destroys it. */
static struct profconv_error *collect(struct pc_trace_counts *pass,
                                      struct pc_trace_counts_worker *worker, size_t target)
{
    struct pc_aggregator *aggregator = worker->aggregators.items[target];
    PC_TRY(cover_targets(pass));
    PC_TRY(pc_target_counts_absorb(aggregator->session, &pass->findings.items[target],
                                   &aggregator->findings, 1));
    pc_aggregator_destroy(pc_take(&worker->aggregators.items[target]));
    return NULL;
}

static struct profconv_error *collect_large_counters(struct pc_trace_counts *pass,
                                                     struct pc_trace_counts_worker *worker)
{
    for (size_t i = 0; i < worker->aggregators.count; i++) {
        struct pc_aggregator *aggregator = worker->aggregators.items[i];
        if (!aggregator || !aggregator->stacks ||
            aggregator->findings.counts->ranges.count <=
                RANGES_FOR_ALL_WORKERS / pass->worker_count)
            continue;
        PC_TRY(pc_aggregator_finish(aggregator, true));
        pthread_mutex_lock(&pass->files.lock);
        pass->has_contexts = true;
        struct profconv_error *error = collect(pass, worker, i);
        pthread_mutex_unlock(&pass->files.lock);
        PC_TRY(error);
    }
    return NULL;
}

struct profconv_error *pc_trace_counts_consume(void *data, unsigned worker,
                                               const struct profconv_batch *batch)
{
    struct pc_trace_counts_worker *self = NULL;
    PC_TRY(worker_of(data, worker, &self));
    pc_add_count(&self->totals.lost, batch->lost_samples);
    pc_add_count(&self->totals.read, batch->unreadable_samples);
    pc_add_count(&self->totals.dropped[PC_DROPPED_UNREADABLE], batch->unreadable_samples);
    for (size_t i = 0; i < batch->sample_count; i++)
        PC_TRY(take_sample(self, &batch->samples[i]));
    return collect_large_counters(*(struct pc_trace_counts **)data, self);
}

static bool has_unwound_stacks(const struct pc_trace_counts *pass)
{
    for (unsigned i = 0; i < pass->worker_count; i++) {
        const struct pc_trace_counts_worker *worker = &pass->workers[i];
        for (size_t j = 0; j < worker->aggregators.count; j++) {
            if (worker->aggregators.items[j] && worker->aggregators.items[j]->stacks)
                return true;
        }
    }
    return false;
}

static struct profconv_error *finish_counters(void *data, unsigned thread, size_t item)
{
    (void)thread;
    const struct pc_trace_counts *pass = data;
    const struct pc_trace_counts_worker *worker = &pass->workers[item];
    for (size_t i = 0; i < worker->aggregators.count; i++) {
        if (worker->aggregators.items[i])
            PC_TRY(pc_aggregator_finish(worker->aggregators.items[i], pass->has_contexts));
    }
    return NULL;
}

static struct profconv_error *gather_worker(void *data, unsigned thread, size_t item)
{
    (void)thread;
    struct pc_trace_counts *pass = data;
    struct pc_trace_counts_worker *worker = &pass->workers[item];
    pc_sample_totals_add(&pass->totals, &worker->totals);
    for (size_t i = 0; i < worker->locator.shares.count; i++) {
        struct pc_file_share share = worker->locator.shares.items[i];
        if (share.file) {
            pc_add_count(&share.file->samples, share.samples);
            pc_add_count(&share.file->unused_samples, share.unused_samples);
        }
    }
    for (size_t i = 0; i < worker->aggregators.count; i++) {
        if (worker->aggregators.items[i])
            PC_TRY(collect(pass, worker, i));
    }
    return NULL;
}

struct profconv_error *pc_trace_counts_finish(struct pc_trace_counts *pass)
{
    struct profconv_session session = *pass->files.targets->session;
    session.options.threads = (unsigned)pc_min(session.options.threads, FINISHING_THREADS);
    PC_TRY(cover_targets(pass));
    pass->has_contexts = pass->has_contexts || has_unwound_stacks(pass);
    struct pc_pipeline pipeline = {
        .data = pass,
        .item_count = pass->worker_count,
        .stages = {{.run = finish_counters}, {.run = gather_worker, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(&session, &pipeline));
    destroy_workers(pass);
    return NULL;
}

void pc_trace_counts_leave_out(struct pc_trace_counts *pass, struct pc_file *file,
                               struct profconv_error *obstacle)
{
    struct pc_target_counts *findings = &pass->findings.items[file->target->index];
    uint64_t samples = findings->figures[PC_SOLE_SAMPLES];
    pass->totals.used = pc_saturating_subtract(pass->totals.used, samples);
    pc_add_count(&file->unused_samples, samples);
    pc_target_counts_deinit(findings);
    file->target = NULL;
    file->obstacle = obstacle;
}
