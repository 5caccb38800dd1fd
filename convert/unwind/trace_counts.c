/* Handing each sample to the aggregators of the binaries that it touches, and accounting for it. */
#include "unwind/trace_counts.h"

#include "support/base/workers.h"
#include "unwind/branch_records.h"
#include "unwind/processes.h"

/* Every worker meets most contexts, so memory would grow with their number. Hence they share an
 * allowance of ranges while a trace is read, and only a few name their contexts at once at its end.
 */
enum { RANGES_FOR_ALL_WORKERS = 1 << 21, FINISHING_THREADS = 4 };

/* One worker's part of a group, whose counts are still in the aggregator. */
struct open_group {
    struct pc_group_key key;
    struct pc_group group;
    struct pc_aggregator *aggregator; /* NULL until needed */
    const char *last_event;           /* as the reader lends it */
};
PC_DEFINE_TABLE(open_groups, struct open_group, pc_group_key_hash, pc_same_group);

struct pc_trace_counts_worker {
    struct pc_locator locator;
    struct pc_sample_totals totals;
    struct open_groups groups;
    struct open_group *last_group;               /* or NULL */
    PC_VECTOR(const struct pc_target *) touched; /* by the current sample */
    struct pc_map processes;                     /* for pc_is_chosen */
    pc_branch_list branches;                     /* for pc_prepare_branch_records */
    struct pc_located_samples located;           /* of the current batch, if stacks are kept */
    char apart[PC_CACHE_LINE];
};

void pc_sample_totals_add(struct pc_sample_totals *totals, const struct pc_sample_totals *more)
{
    pc_add_count(&totals->read, more->read);
    pc_add_count(&totals->used, more->used);
    pc_add_count(&totals->lost, more->lost);
    pc_add_count(&totals->without_pid, more->without_pid);
    pc_add_count(&totals->with_command, more->with_command);
    pc_add_count(&totals->with_parent, more->with_parent);
    for (size_t i = 0; i < PC_DROP_CAUSE_COUNT; i++)
        pc_add_count(&totals->dropped[i], more->dropped[i]);
}

struct profconv_error *pc_trace_counts_create(struct pc_targets *targets, const char *trace_path,
                                              struct pc_trace_counts **ret)
{
    PC_OWNED(trace_counts) struct pc_trace_counts *trace = NULL;
    PC_TRY(pc_new(&trace, 1));
    PC_TRY(pc_touched_files_init(&trace->files, targets, trace_path));
    *ret = pc_take(&trace);
    return NULL;
}

static void destroy_workers(struct pc_trace_counts *trace)
{
    for (; trace->worker_count; trace->worker_count--) {
        struct pc_trace_counts_worker *worker = &trace->workers[trace->worker_count - 1];
        pc_locator_deinit(&worker->locator);
        for (size_t i = 0; i < worker->groups.count; i++) {
            pc_aggregator_destroy(worker->groups.items[i].aggregator);
            pc_group_deinit(&worker->groups.items[i].group);
        }
        open_groups_deinit(&worker->groups);
        free(worker->touched.items);
        free(worker->branches.items);
        pc_map_deinit(&worker->processes);
        pc_located_samples_deinit(&worker->located);
    }
    pc_free_owned(&trace->workers);
}

void pc_trace_counts_destroy(struct pc_trace_counts *trace)
{
    if (!trace)
        return;
    destroy_workers(trace);
    for (size_t i = 0; i < trace->groups.count; i++)
        pc_group_deinit(&trace->groups.items[i]);
    pc_groups_deinit(&trace->groups);
    pc_sampled_stacks_deinit(&trace->stacks);
    pc_touched_files_deinit(&trace->files);
    free(trace);
}

struct profconv_error *pc_trace_counts_begin(void *data, unsigned worker_count)
{
    struct pc_trace_counts *trace = *(struct pc_trace_counts **)data;
    PC_TRY(pc_new(&trace->workers, worker_count));
    trace->worker_count = worker_count;
    for (unsigned i = 0; i < worker_count; i++)
        trace->workers[i].locator.files = &trace->files;
    return NULL;
}

/* Makes it the worker's last group. */
static struct profconv_error *open_group(struct pc_trace_counts_worker *worker,
                                         const struct pc_target *target, struct pc_group_key key)
{
    const struct pc_targets *targets = worker->locator.files->targets;
    if (!worker->last_group || !pc_same_group(worker->last_group->key, key))
        PC_TRY(open_groups_insert(&worker->groups, key, &worker->last_group));
    struct pc_aggregator **aggregator = &worker->last_group->aggregator;
    return *aggregator ? NULL
                       : pc_aggregator_create(targets->session, targets->options, target->binary,
                                              aggregator);
}

static struct profconv_error *touch(struct pc_trace_counts_worker *worker, uint64_t address)
{
    const struct pc_mapped_range *range = NULL;
    PC_TRY(pc_locate(&worker->locator, address, &range));
    if (!range->target)
        return NULL;
    for (size_t i = 0; i < worker->touched.count; i++) {
        if (worker->touched.items[i] == range->target)
            return NULL;
    }
    return pc_vector_push(&worker->touched, range->target);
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
    if (targets->options->keep_branch_records)
        return 0;
    if (!targets->options->ignore_stacks)
        return depth;
    return targets->session->options.match_llvm ? (uint32_t)pc_min(depth, 1) : 0;
}

/* The events that a sample weighs, or 0 if it just counts once, as all do in LLVM. So do they
 * for BOLT, whose files hold no scale and are added to those of perf2bolt. */
static uint64_t period_of(const struct pc_targets *targets, const struct profconv_sample *sample,
                          const struct profconv_sample_details *details)
{
    bool weighs = !targets->session->options.match_llvm && !targets->options->keep_branch_records &&
                  pc_is_usable_period(details->period, sample->weight);
    return weighs ? details->period : 0;
}

/* Call stacks need instructions only to show that the binary is the one that ran, which a build ID
 * does without decoding any. */
static bool is_vouched_for(const struct pc_locator *locator, uint32_t file)
{
    return locator->files->targets->keeps_stacks && file != PC_NO_FILE &&
           locator->shares.items[file].file->has_same_build_id;
}

/* Leaves the group that it went to as the worker's last. */
static struct profconv_error *count_in_group(struct pc_trace_counts_worker *worker,
                                             const struct pc_target *target,
                                             struct profconv_sample sample,
                                             const uint64_t *branch_flags, uint64_t period,
                                             enum pc_sample_fate *ret)
{
    struct pc_locator *locator = &worker->locator;
    struct pc_group_key key = {(uint32_t)target->index, locator->code.file, sample.branch_count > 0,
                               period > 0};
    sample.weight *= pc_max(period, 1);
    if (key.has_branches)
        PC_TRY(pc_locate_branches(locator, target, &sample, &key.file));
    PC_TRY(open_group(worker, target, key));
    struct pc_aggregator *aggregator = worker->last_group->aggregator;
    if (!key.has_branches && is_vouched_for(locator, key.file)) {
        *ret = PC_SAMPLE_USED;
        return NULL;
    }
    if (!key.has_branches)
        return pc_count_pointer(aggregator, where_taken(&sample) + locator->code.bias,
                                sample.weight, ret);
    sample.stack_depth = frames_to_consider(locator->files->targets, sample.stack_depth);
    bool is_lone = pc_is_lone_branch(aggregator, &sample);
    if (is_lone)
        sample.branch_count = 1;
    if (aggregator->options->keep_branch_records)
        PC_TRY(pc_prepare_branch_records(locator, target, aggregator, branch_flags,
                                         &worker->branches, &sample));
    PC_TRY(pc_link_sample(locator, target, &sample));
    return is_lone ? pc_count_lone_branch(aggregator, &sample, ret)
                   : pc_count_branches(aggregator, &sample, ret);
}

static struct profconv_error *note_use(struct open_group *open, uint64_t samples, uint64_t period,
                                       const char *event)
{
    pc_add_count(&open->group.used, samples);
    pc_period_sums_add(&open->group.sums, pc_period_sums_of(period, samples));
    if (!period || event == open->last_event)
        return NULL;
    open->last_event = event;
    return pc_group_name_event(&open->group, event);
}

static struct profconv_error *account_for(struct pc_trace_counts_worker *worker,
                                          const struct profconv_sample *sample,
                                          enum pc_sample_fate fate)
{
    const struct pc_mapped_range *range = NULL;
    PC_TRY(pc_locate(&worker->locator, where_taken(sample), &range));
    struct pc_file_share *share =
        range->file == PC_NO_FILE ? NULL : &worker->locator.shares.items[range->file];
    if (share)
        pc_add_count(&share->samples, sample->weight);

    uint64_t *sum = &worker->totals.dropped[PC_DROPPED_UNMAPPED];
    if (fate == PC_SAMPLE_USED) {
        sum = &worker->totals.used;
    } else if (fate == PC_SAMPLE_IN_PROLOG) {
        sum = &worker->totals.dropped[PC_DROPPED_PROLOG];
    } else if (range->target || (share && share->file->target)) {
        sum = &worker->totals.dropped[PC_DROPPED_NOT_CODE];
        if (share)
            pc_add_count(&share->samples_in_no_code, sample->weight);
    } else if (share) {
        sum = &share->unused_samples;
    }
    pc_add_count(sum, sample->weight);
    return NULL;
}

static struct profconv_error *is_of_chosen_process(struct pc_trace_counts_worker *worker,
                                                   const struct profconv_sample *sample,
                                                   const struct profconv_sample_details *details,
                                                   bool *ret)
{
    const struct profconv_recording_options *options = worker->locator.files->targets->options;
    struct pc_sample_totals *totals = &worker->totals;
    *ret = true;
    if (!pc_chooses_processes(options))
        return NULL;
    totals->with_command += details->command != NULL;
    totals->with_parent += details->process && details->process->parent;
    if (!pc_chooses_mappings(options, sample->pid))
        return pc_is_chosen(options, &worker->processes, sample->pid, details, ret);
    totals->without_pid++;
    return NULL;
}

static struct profconv_error *take_sample(struct pc_trace_counts_worker *worker,
                                          const struct profconv_sample *sample,
                                          const struct profconv_sample_details *details)
{
    /* Text may give a lone number, which a process's own thread shares with it. */
    struct profconv_sample named;
    const struct profconv_recording_options *options = worker->locator.files->targets->options;
    if (pc_chooses_processes(options) && sample->pid == PROFCONV_ANY_PROCESS && details->tid > 0 &&
        pc_is_chosen_pid(options, (int32_t)details->tid)) {
        named = *sample;
        named.pid = (int32_t)details->tid;
        sample = &named;
    }
    if (options->ignore_branches && sample->branch_count) {
        named = *sample;
        named.ip = sample->ip ? sample->ip : where_taken(sample);
        named.branch_count = 0;
        sample = &named;
    }
    bool is_chosen = false;
    pc_add_count(&worker->totals.read, sample->weight);
    PC_TRY(is_of_chosen_process(worker, sample, details, &is_chosen));
    if (!is_chosen) {
        pc_add_count(&worker->totals.dropped[PC_DROPPED_OTHER_PROCESS], sample->weight);
        return NULL;
    }

    pc_locator_enter(&worker->locator, sample);
    if (worker->locator.files->targets->keeps_stacks) {
        /* Its own address is still counted, to show whether the binary is the one that ran. */
        named = pc_without_branches(sample);
        sample = &named;
        PC_TRY(pc_locate_stack(&worker->locator, sample, details, &worker->located));
    }
    PC_TRY(find_targets(worker, sample));
    uint64_t period = period_of(worker->locator.files->targets, sample, details);
    enum pc_sample_fate best = PC_SAMPLE_OUTSIDE;
    size_t users = 0;
    size_t last_user = 0;
    for (size_t i = 0; i < worker->touched.count; i++) {
        enum pc_sample_fate fate = PC_SAMPLE_OUTSIDE;
        PC_TRY(count_in_group(worker, worker->touched.items[i], *sample, details->branch_flags,
                              period, &fate));
        best = fate > best ? fate : best;
        if (fate != PC_SAMPLE_USED)
            continue;
        PC_TRY(note_use(worker->last_group, sample->weight, period, details->event));
        last_user = (size_t)(worker->last_group - worker->groups.items);
        users++;
    }
    if (users == 1)
        pc_add_count(&worker->groups.items[last_user].group.used_alone, sample->weight);
    return account_for(worker, sample, best);
}

static struct profconv_error *worker_of(void *data, unsigned worker,
                                        struct pc_trace_counts_worker **ret)
{
    const struct pc_trace_counts *trace = *(struct pc_trace_counts **)data;
    if (!trace || worker >= trace->worker_count)
        return pc_error(USAGE, "the consumer's `begin` has announced no worker %u", worker);
    *ret = &trace->workers[worker];
    return NULL;
}

struct profconv_error *pc_trace_counts_follows_call(void *data, unsigned worker,
                                                    const struct profconv_mapping *mapping,
                                                    uint64_t address, enum profconv_verdict *ret)
{
    struct pc_trace_counts_worker *self = NULL;
    PC_TRY(worker_of(data, worker, &self));
    struct pc_mapped_range range = {.first = address, .size = 1};
    PC_TRY(pc_locate_in(&self->locator, mapping, address, &range));
    *ret = PROFCONV_UNKNOWN;
    if (!range.target)
        return NULL;
    const struct pc_instruction *call = NULL;
    PC_TRY(pc_call_before(range.target->binary, address + range.bias, &call));
    *ret = call && call->address + call->size == address + range.bias ? PROFCONV_YES : PROFCONV_NO;
    return NULL;
}

/* Moves a worker's part of a group to the trace, and destroys its finished aggregator. */
static struct profconv_error *collect(struct pc_trace_counts *trace, struct open_group *open)
{
    const struct profconv_session *session = trace->files.targets->session;
    struct pc_group *group = NULL;
    PC_TRY(pc_groups_insert(&trace->groups, open->key, &group));
    PC_TRY(pc_target_counts_absorb(session, &group->counted, &open->aggregator->counted, 1));
    pc_aggregator_destroy(pc_take(&open->aggregator));
    return pc_group_absorb(session, group, &open->group, 1);
}

static struct profconv_error *collect_large_groups(struct pc_trace_counts *trace,
                                                   struct pc_trace_counts_worker *worker)
{
    for (size_t i = 0; i < worker->groups.count; i++) {
        struct pc_aggregator *aggregator = worker->groups.items[i].aggregator;
        if (!aggregator || !aggregator->stacks ||
            aggregator->counted.counts->ranges.count <=
                RANGES_FOR_ALL_WORKERS / trace->worker_count)
            continue;
        PC_TRY(pc_aggregator_finish(aggregator, true));
        pthread_mutex_lock(&trace->files.lock);
        trace->has_contexts = true;
        struct profconv_error *error = collect(trace, &worker->groups.items[i]);
        pthread_mutex_unlock(&trace->files.lock);
        PC_TRY(error);
    }
    return NULL;
}

static struct profconv_error *load_binaries(const struct pc_touched_files *files)
{
    for (size_t i = 0; i < files->known_count; i++)
        PC_TRY(pc_binary_load_functions(files->known[i]->binary));
    return NULL;
}

struct profconv_error *pc_trace_counts_consume(void *data, unsigned worker,
                                               const struct profconv_batch *batch)
{
    struct pc_trace_counts_worker *self = NULL;
    PC_TRY(worker_of(data, worker, &self));
    /* The other workers go on meanwhile, since branches are counted by the code alone. A batch
     * without samples may be one that they wait for. */
    if (worker == 0 && batch->sample_count)
        PC_TRY(load_binaries(self->locator.files));
    pc_add_count(&self->totals.lost, batch->lost_samples);
    pc_add_count(&self->totals.read, batch->unreadable_samples);
    pc_add_count(&self->totals.dropped[PC_DROPPED_UNREADABLE], batch->unreadable_samples);
    const struct profconv_sample_details *details = profconv_batch_details(batch);
    for (size_t i = 0; i < batch->sample_count; i++)
        PC_TRY(take_sample(self, &batch->samples[i], profconv_sample_details_at(details, i)));
    return collect_large_groups(*(struct pc_trace_counts **)data, self);
}

struct profconv_error *pc_trace_counts_add_stacks(void *data, unsigned worker,
                                                  const struct profconv_batch *batch)
{
    (void)batch;
    struct pc_trace_counts *trace = *(struct pc_trace_counts **)data;
    return pc_sampled_stacks_take(&trace->stacks, &trace->workers[worker].located);
}

static bool has_unwound_stacks(const struct pc_trace_counts *trace)
{
    for (unsigned i = 0; i < trace->worker_count; i++) {
        const struct open_groups *groups = &trace->workers[i].groups;
        for (size_t j = 0; j < groups->count; j++) {
            if (groups->items[j].aggregator && groups->items[j].aggregator->stacks)
                return true;
        }
    }
    return false;
}

static struct profconv_error *finish_aggregators(void *data, unsigned thread, size_t item)
{
    (void)thread;
    const struct pc_trace_counts *trace = data;
    const struct open_groups *groups = &trace->workers[item].groups;
    for (size_t i = 0; i < groups->count; i++) {
        if (groups->items[i].aggregator)
            PC_TRY(pc_aggregator_finish(groups->items[i].aggregator, trace->has_contexts));
    }
    return NULL;
}

static struct profconv_error *gather_worker(void *data, unsigned thread, size_t item)
{
    (void)thread;
    struct pc_trace_counts *trace = data;
    struct pc_trace_counts_worker *worker = &trace->workers[item];
    pc_sample_totals_add(&trace->totals, &worker->totals);
    for (size_t i = 0; i < worker->locator.shares.count; i++) {
        struct pc_file_share share = worker->locator.shares.items[i];
        if (share.file) {
            pc_add_count(&share.file->samples, share.samples);
            pc_add_count(&share.file->unused_samples, share.unused_samples);
            pc_add_count(&share.file->samples_in_no_code, share.samples_in_no_code);
        }
    }
    for (size_t i = 0; i < worker->groups.count; i++) {
        if (worker->groups.items[i].aggregator)
            PC_TRY(collect(trace, &worker->groups.items[i]));
    }
    return NULL;
}

struct profconv_error *pc_trace_counts_finish(struct pc_trace_counts *trace)
{
    struct profconv_session session = *trace->files.targets->session;
    session.options.threads = (unsigned)pc_min(session.options.threads, FINISHING_THREADS);
    PC_TRY(load_binaries(&trace->files));
    trace->has_contexts = trace->has_contexts || has_unwound_stacks(trace);
    struct pc_pipeline pipeline = {
        .data = trace,
        .item_count = trace->worker_count,
        .stages = {{.run = finish_aggregators}, {.run = gather_worker, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(&session, &pipeline));
    destroy_workers(trace);
    return NULL;
}

struct pc_evidence pc_evidence_of_target(const struct pc_trace_counts *trace,
                                         const struct pc_target *target)
{
    struct pc_evidence evidence = {0};
    for (size_t i = 0; i < trace->groups.count; i++) {
        if (trace->groups.items[i].key.target == target->index)
            pc_evidence_add(&evidence, &trace->groups.items[i]);
    }
    return evidence;
}

struct pc_evidence pc_evidence_of_file(const struct pc_trace_counts *trace,
                                       const struct pc_file *file)
{
    struct pc_evidence evidence = {0};
    for (size_t i = 0; i < trace->groups.count; i++) {
        if (trace->groups.items[i].key.file == file->recorded.index)
            pc_evidence_add(&evidence, &trace->groups.items[i]);
    }
    return evidence;
}

static void move_samples(uint64_t *from, uint64_t *to, uint64_t samples)
{
    *from = pc_saturating_subtract(*from, samples);
    pc_add_count(to, samples);
}

void pc_trace_counts_leave_out(struct pc_trace_counts *trace, struct pc_file *file,
                               struct profconv_error *obstacle)
{
    for (size_t i = 0; i < trace->groups.count; i++) {
        struct pc_group *group = &trace->groups.items[i];
        if (group->key.file != file->recorded.index)
            continue;
        move_samples(&trace->totals.used, &file->unused_samples, group->used_alone);
        pc_group_deinit(group);
    }
    move_samples(&trace->totals.dropped[PC_DROPPED_NOT_CODE], &file->unused_samples,
                 file->samples_in_no_code);
    file->target = NULL;
    file->obstacle = obstacle;
}
