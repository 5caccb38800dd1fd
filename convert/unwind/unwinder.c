/* The unwinder's public calls: traces are added one at a time, and then summed up. */
#include "support/io/files.h"
#include "unwind/processes.h"
#include "unwind/reading.h"
#include "unwind/refusals.h"

struct result {
    const struct profconv_binary *binary;
    struct profconv_profile *counts;
};

struct profconv_unwinder {
    struct pc_trace_counts *fed; /* first, so that an unwinder can be the data of its callbacks */
    struct profconv_recording_options options;
    struct pc_targets targets;
    struct pc_account account;
    struct profconv_trace_consumer consumer;
    PC_VECTOR(struct result) results;
    bool is_finished;
};

PC_DEFINE_OWNER(unwinder, struct profconv_unwinder, profconv_unwinder_destroy);

static struct profconv_error *check_unfinished(const struct profconv_unwinder *self)
{
    return self->is_finished ? pc_error(USAGE, "the unwinder has been finished") : NULL;
}

/* Adds a group to the one of its target that has the same scale. */
static struct profconv_error *add_group(const struct pc_targets *targets, struct pc_group *group,
                                        uint64_t weight)
{
    struct pc_target *target = targets->list.items[group->key.target];
    target->was_unmapped |= group->key.file == PC_NO_FILE && group->used;
    size_t i = 0;
    while (i < target->groups.count && !pc_groups_share_scale(&target->groups.items[i], group))
        i++;
    if (i == target->groups.count)
        PC_TRY(pc_vector_push(&target->groups, {.key = group->key}));
    return pc_group_absorb(targets->session, &target->groups.items[i], group, weight);
}

static struct profconv_error *add_trace(struct profconv_unwinder *self,
                                        struct pc_trace_counts *trace, const char *name,
                                        uint64_t weight)
{
    PC_TRY(pc_judge_trace(trace));
    PC_TRY(pc_groups_align(trace->groups.items, trace->groups.count, weight));
    PC_FREED bool *has_run = NULL;
    PC_TRY(pc_new(&has_run, self->targets.list.count));
    for (size_t i = 0; i < trace->groups.count; i++)
        has_run[trace->groups.items[i].key.target] |= trace->groups.items[i].used > 0;
    /* A trace that never ran a binary has nothing to warn of. */
    for (size_t i = 0; i < trace->groups.count; i++) {
        if (has_run[trace->groups.items[i].key.target])
            PC_TRY(add_group(&self->targets, &trace->groups.items[i], weight));
    }
    return pc_account_add(&self->account, trace, name);
}

static struct profconv_error *begin_fed(void *data, unsigned worker_count)
{
    struct profconv_unwinder *self = data;
    PC_TRY(check_unfinished(self));
    if (self->targets.list.count == 0 && !self->options.all_binaries)
        return pc_error(USAGE, "an unwinder that is fed directly needs a binary, or all_binaries");
    pc_trace_counts_destroy(pc_take(&self->fed));
    PC_TRY(pc_trace_counts_create(&self->targets, NULL, &self->fed));
    return pc_trace_counts_begin(&self->fed, worker_count);
}

static struct profconv_error *end_fed(void *data)
{
    struct profconv_unwinder *self = data;
    if (!self->fed)
        return pc_error(USAGE, "a trace must start with the consumer's `begin`");
    PC_OWNED(trace_counts) struct pc_trace_counts *trace = pc_take(&self->fed);
    PC_TRY(pc_trace_counts_finish(trace));
    return add_trace(self, trace, "a trace", 1);
}

struct profconv_error *profconv_unwinder_create(const struct profconv_session *session,
                                                const struct profconv_binary *const *binaries,
                                                size_t binary_count,
                                                const struct profconv_recording_options *options,
                                                struct profconv_unwinder **ret)
{
    PC_OWNED(unwinder) struct profconv_unwinder *self = NULL;
    PC_TRY(pc_new(&self, 1));
    PC_TRY(pc_copy_options(&self->options, options));
    self->options.ignore_stacks |= self->options.for_gcc;
    PC_TRY(pc_check_process_choice(&self->options));
    self->targets = (struct pc_targets){.session = session, .options = &self->options};
    self->consumer = (struct profconv_trace_consumer){sizeof self->consumer,
                                                      self,
                                                      .begin = begin_fed,
                                                      .consume = pc_trace_counts_consume,
                                                      .end = end_fed,
                                                      .follows_call = pc_trace_counts_follows_call,
                                                      .wants = pc_wanted_details(&self->options)};
    for (size_t i = 0; i < binary_count; i++)
        PC_TRY(pc_targets_add_given(&self->targets, binaries[i]));
    *ret = pc_take(&self);
    return NULL;
}

void profconv_unwinder_destroy(struct profconv_unwinder *unwinder)
{
    if (!unwinder)
        return;
    for (size_t i = 0; i < unwinder->results.count; i++)
        profconv_profile_destroy(unwinder->results.items[i].counts);
    free(unwinder->results.items);
    pc_trace_counts_destroy(unwinder->fed);
    pc_account_deinit(&unwinder->account);
    pc_targets_deinit(&unwinder->targets);
    free(unwinder);
}

struct profconv_error *profconv_unwinder_read(struct profconv_unwinder *unwinder,
                                              struct profconv_source *source,
                                              const struct profconv_read_options *options,
                                              uint64_t weight)
{
    PC_TRY(check_unfinished(unwinder));
    pc_trace_counts_destroy(pc_take(&unwinder->fed));
    struct pc_targets *targets = &unwinder->targets;
    size_t earlier_targets = targets->list.count;
    PC_OWNED(trace_counts) struct pc_trace_counts *trace = NULL;
    struct profconv_error *error = pc_read_trace(targets, source, options, &trace);
    if (!error)
        error = add_trace(unwinder, trace, profconv_source_name(source), weight);
    pc_targets_end_trace(targets, earlier_targets, error != NULL);
    return pc_error_in_file(error, profconv_source_name(source));
}

const struct profconv_trace_consumer *profconv_unwinder_consumer(struct profconv_unwinder *unwinder)
{
    return &unwinder->consumer;
}

static uint64_t samples_of_all(const struct pc_targets *targets, bool with_branches)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        for (size_t k = 0; k < target->groups.count; k++) {
            if (target->groups.items[k].key.has_branches == with_branches)
                pc_add_count(&sum, target->groups.items[k].used);
        }
    }
    return sum;
}

static struct pc_period_sums sums_of_scale(const struct pc_targets *targets,
                                           const struct pc_group *group)
{
    struct pc_period_sums sums = {0};
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        for (size_t k = 0; k < target->groups.count; k++) {
            if (pc_groups_share_scale(&target->groups.items[k], group))
                pc_period_sums_add(&sums, target->groups.items[k].sums);
        }
    }
    return sums;
}

/* Leaves each target with one group, counted in samples. All binaries go by the same rules and
 * scales, since they may end in one profile. */
static struct profconv_error *join_groups(struct profconv_unwinder *self)
{
    const struct pc_targets *targets = &self->targets;
    struct pc_sample_totals *totals = &self->account.totals;
    uint64_t plain = samples_of_all(targets, false);
    bool drops_plain =
        pc_drops_plain_samples(targets->session, plain, samples_of_all(targets, true));
    if (drops_plain) {
        totals->used = pc_saturating_subtract(totals->used, plain);
        totals->dropped[PC_DROPPED_NO_BRANCHES] = plain;
    }
    for (size_t i = 0; i < targets->list.count; i++) {
        struct pc_target *target = targets->list.items[i];
        for (size_t k = 0; k < target->groups.count; k++) {
            struct pc_group *group = &target->groups.items[k];
            if (drops_plain && !group->key.has_branches)
                pc_group_deinit(group);
            else if (group->key.has_periods)
                pc_target_counts_divide(&group->counted,
                                        pc_events_per_sample(sums_of_scale(targets, group)));
        }
    }
    for (size_t i = 0; i < targets->list.count; i++) {
        struct pc_target *target = targets->list.items[i];
        PC_TRY(pc_vector_extend_to(&target->groups, 1));
        for (; target->groups.count > 1; target->groups.count--)
            PC_TRY(pc_group_absorb(targets->session, target->groups.items,
                                   &target->groups.items[target->groups.count - 1], 1));
    }
    return NULL;
}

static struct profconv_error *add_result(struct profconv_unwinder *self, struct pc_target *target)
{
    const struct profconv_session *session = self->targets.session;
    struct pc_target_counts *counted = &target->groups.items[0].counted;
    uint64_t base = pc_address_base(target->binary, &self->options);
    if (target->was_unmapped)
        pc_warn(session,
                "No relevant mmap event is matched for %s, will use preferred address (0x%" PRIx64
                ") as the base loading address!",
                pc_base_name(pc_target_name(target)),
                pc_binary_layout(target->binary)->preferred_base);
    PC_TRY(pc_target_counts_warn(session, counted,
                                 self->targets.list.count > 1 ? pc_target_name(target) : NULL));

    if (counted->pointers.count)
        pc_address_counts_destroy(pc_take(&counted->counts));
    PC_TRY(pc_target_counts_start_counts(counted, base,
                                         counted->pointers.count ? PC_POINTERS : PC_FLAT));
    for (size_t i = 0; i < counted->pointers.count; i++) {
        struct pc_map_entry pointer = counted->pointers.items[i];
        struct pc_address_pair range = {pointer.key - base, pointer.key - base, PC_NO_CONTEXT};
        PC_TRY(pc_count_pair(&counted->counts->ranges, range, pointer.value));
    }

    PC_TRY(pc_vector_push(&self->results, {target->binary, NULL}));
    struct result *result = &self->results.items[self->results.count - 1];
    PC_TRY(profconv_profile_create(pc_target_name(target), &result->counts));
    result->counts->address_counts = pc_take(&counted->counts);
    return NULL;
}

/* The order in which files were discovered follows the threads. */
static int compare_targets(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_target *a = *(struct pc_target *const *)left;
    const struct pc_target *b = *(struct pc_target *const *)right;
    if (a->origin != PC_DISCOVERED || b->origin != PC_DISCOVERED)
        return PC_COMPARE(a->index, b->index);
    int order = strcmp(a->recorded_path, b->recorded_path);
    return order ? order : strcmp(pc_target_path(a), pc_target_path(b));
}

struct profconv_error *profconv_unwinder_finish(struct profconv_unwinder *unwinder)
{
    PC_TRY(check_unfinished(unwinder));
    unwinder->is_finished = true;
    pc_trace_counts_destroy(pc_take(&unwinder->fed));
    struct pc_targets *targets = &unwinder->targets;
    const struct pc_sample_totals *totals = &unwinder->account.totals;
    pc_sort(targets->list.items, targets->list.count, sizeof *targets->list.items, compare_targets,
            NULL);
    PC_TRY(join_groups(unwinder));
    PC_TRY(pc_account_publish(&unwinder->account, targets));
    PC_TRY(pc_judge_result(targets, &unwinder->account));
    for (size_t i = 0; i < targets->list.count; i++) {
        if (pc_target_samples(targets->list.items[i]) || totals->used == 0)
            PC_TRY(add_result(unwinder, targets->list.items[i]));
    }
    return NULL;
}

size_t profconv_unwinder_result_count(const struct profconv_unwinder *unwinder)
{
    return unwinder->results.count;
}

const struct profconv_binary *profconv_unwinder_binary(const struct profconv_unwinder *unwinder,
                                                       size_t index)
{
    return index < unwinder->results.count ? unwinder->results.items[index].binary : NULL;
}

struct profconv_profile *profconv_unwinder_take_counts(struct profconv_unwinder *unwinder,
                                                       size_t index)
{
    return index < unwinder->results.count ? pc_take(&unwinder->results.items[index].counts) : NULL;
}

const struct profconv_account *profconv_unwinder_account(const struct profconv_unwinder *unwinder)
{
    return &unwinder->account.published;
}
