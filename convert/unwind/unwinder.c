/* The unwinder's public calls: traces are added one at a time, and then summed up. */
#include "support/io/files.h"
#include "unwind/reading.h"
#include "unwind/refusals.h"

struct result {
    const struct profconv_binary *binary;
    struct profconv_profile *counts;
};

struct profconv_unwinder {
    struct pc_trace_counts
        *fed; /* first, so that an unwinder can be the data of the pass's callbacks */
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

static struct profconv_error *add_pass(struct profconv_unwinder *self, struct pc_trace_counts *pass,
                                       const char *name, uint64_t weight)
{
    PC_TRY(pc_judge_trace(pass));
    for (size_t i = 0; i < pass->findings.count; i++) {
        struct pc_target_counts *findings = &pass->findings.items[i];
        /* A trace that never ran the binary has nothing to warn of. */
        if (!pc_target_counts_samples(findings))
            memset(findings->figures, 0, sizeof findings->figures);
        PC_TRY(pc_target_counts_absorb(self->targets.session,
                                       &self->targets.list.items[i]->findings, findings, weight));
    }
    return pc_account_add(&self->account, pass, name);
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
    PC_OWNED(trace_counts) struct pc_trace_counts *pass = pc_take(&self->fed);
    PC_TRY(pc_trace_counts_finish(pass));
    return add_pass(self, pass, "a trace", 1);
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
    self->targets = (struct pc_targets){.session = session, .options = &self->options};
    self->consumer = (struct profconv_trace_consumer){
        sizeof self->consumer, self,
        .begin = begin_fed,    .consume = pc_trace_counts_consume,
        .end = end_fed,        .follows_call = pc_trace_counts_follows_call};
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
    PC_OWNED(trace_counts) struct pc_trace_counts *pass = NULL;
    struct profconv_error *error = pc_read_trace(targets, source, options, &pass);
    if (!error)
        error = add_pass(unwinder, pass, profconv_source_name(source), weight);
    while (error && targets->list.count > earlier_targets)
        pc_targets_drop_last(targets);
    for (size_t i = 0; i < earlier_targets; i++)
        pc_free_owned(&targets->list.items[i]->alias);
    return pc_error_in_file(error, profconv_source_name(source));
}

const struct profconv_trace_consumer *profconv_unwinder_consumer(struct profconv_unwinder *unwinder)
{
    return &unwinder->consumer;
}

static uint64_t figure_of_all(const struct pc_targets *targets, enum pc_figure figure)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < targets->list.count; i++)
        pc_add_count(&sum, targets->list.items[i]->findings.figures[figure]);
    return sum;
}

/* Estimates are on a scale of their own, so they cannot stand beside true counts, not even those of
 * another binary: the two may end in one profile. */
static void drop_pointers_beside_branches(struct profconv_unwinder *self)
{
    const struct pc_targets *targets = &self->targets;
    struct pc_sample_totals *totals = &self->account.totals;
    if (!figure_of_all(targets, PC_BRANCH_SAMPLES))
        return;
    uint64_t pointers = figure_of_all(targets, PC_POINTER_SAMPLES);
    pc_warn_of_share(targets->session, pointers, totals->used,
                     "of samples have no branch records and are left out, since the others have.");
    totals->used = pc_saturating_subtract(totals->used, pointers);
    totals->dropped[PC_DROPPED_NO_BRANCHES] = pointers;
    for (size_t i = 0; i < targets->list.count; i++) {
        struct pc_target_counts *findings = &targets->list.items[i]->findings;
        findings->figures[PC_POINTER_SAMPLES] = 0;
        pc_map_deinit(&findings->pointers);
    }
}

static struct profconv_error *add_result(struct profconv_unwinder *self, struct pc_target *target)
{
    const struct profconv_session *session = self->targets.session;
    struct pc_target_counts *findings = &target->findings;
    uint64_t base = pc_address_base(target->binary, &self->options);
    if (findings->figures[PC_UNMAPPED_SAMPLES])
        pc_warn(session,
                "No relevant mmap event is matched for %s, will use preferred address (0x%" PRIx64
                ") as the base loading address!",
                pc_base_name(pc_target_name(target)),
                pc_binary_layout(target->binary)->preferred_base);
    PC_TRY(pc_target_counts_warn(session, findings,
                                 self->targets.list.count > 1 ? pc_target_name(target) : NULL));

    if (findings->pointers.count)
        pc_address_counts_destroy(pc_take(&findings->counts));
    PC_TRY(pc_target_counts_start_counts(findings, base,
                                         findings->pointers.count ? PC_POINTERS : PC_FLAT));
    for (size_t i = 0; i < findings->pointers.count; i++) {
        struct pc_map_entry pointer = findings->pointers.items[i];
        struct pc_address_pair range = {pointer.key - base, pointer.key - base, PC_NO_CONTEXT};
        PC_TRY(pc_count_pair(&findings->counts->ranges, range, pointer.value));
    }

    PC_TRY(pc_vector_push(&self->results, {target->binary, NULL}));
    struct result *result = &self->results.items[self->results.count - 1];
    PC_TRY(profconv_profile_create(pc_target_name(target), &result->counts));
    result->counts->address_counts = pc_take(&findings->counts);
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
    drop_pointers_beside_branches(unwinder);
    PC_TRY(pc_account_publish(&unwinder->account, targets));
    PC_TRY(pc_judge_result(targets, &unwinder->account));
    if (totals->unfiltered)
        pc_warn(targets->session, "the samples name no process, so --pid chose among the mappings "
                                  "only; add pid to the fields of `perf script -F`");

    for (size_t i = 0; i < targets->list.count; i++) {
        if (pc_target_counts_samples(&targets->list.items[i]->findings) || totals->used == 0)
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
