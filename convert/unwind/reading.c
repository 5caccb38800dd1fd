/* Without a binary, the start of the trace gives a guess at the most sampled file. Counting then
 * finds the true one, and is repeated only if the guess was wrong. */
#include "unwind/reading.h"

#include "support/io/source.h"
#include "unwind/processes.h"

enum { SAMPLES_FOR_A_GUESS = 2000 };

struct reading {
    struct pc_trace_counts *trace; /* the latest; first, so that this can be its consumer's data */
    struct pc_targets *targets;
    struct profconv_source *source;
    const struct profconv_read_options *options;
    uint64_t samples_seen; /* while guessing */
};

static void reading_deinit(struct reading *self)
{
    pc_trace_counts_destroy(self->trace);
}

static struct profconv_error *start_over(struct reading *self)
{
    if (self->trace) {
        pc_trace_counts_destroy(pc_take(&self->trace));
        PC_TRY(pc_source_rewind(self->source));
    }
    return pc_trace_counts_create(self->targets, pc_source_path(self->source), &self->trace);
}

/* For a reading whose warnings another one gives. */
static struct profconv_session silenced(const struct profconv_session *session)
{
    struct profconv_session copy = *session;
    copy.options.on_message = NULL;
    return copy;
}

static struct profconv_error *count(struct reading *self, const struct profconv_session *session)
{
    PC_TRY(start_over(self));
    struct profconv_trace_consumer consumer = {sizeof consumer,
                                               self,
                                               .begin = pc_trace_counts_begin,
                                               .consume = pc_trace_counts_consume,
                                               .follows_call = pc_trace_counts_follows_call,
                                               .wants = pc_wanted_details(self->targets->options)};
    if (self->targets->keeps_stacks)
        consumer.consume_in_order = pc_trace_counts_add_stacks;
    PC_TRY(profconv_trace_read(session, self->source, self->options, &consumer));
    return pc_trace_counts_finish(self->trace);
}

static struct profconv_error *count_again(struct reading *self)
{
    struct profconv_session silent = silenced(self->targets->session);
    return count(self, &silent);
}

static struct profconv_error *consume_for_guess(void *data, unsigned worker,
                                                const struct profconv_batch *batch)
{
    struct reading *self = data;
    PC_TRY(pc_trace_counts_consume(&self->trace, worker, batch));
    self->samples_seen += batch->sample_count;
    return self->samples_seen < SAMPLES_FOR_A_GUESS ? NULL : pc_error(CANCELLED, "seen enough");
}

static struct profconv_error *choose(struct reading *self, const struct pc_file *file)
{
    const char *trace_path = pc_source_path(self->source);
    PC_OWNED(error) struct profconv_error *error =
        pc_targets_add_mapped(self->targets, file, trace_path, PC_CHOSEN);
    if (!error || profconv_error_code(error) != PROFCONV_ERROR_MISMATCH ||
        !self->targets->session->options.force)
        return pc_take(&error);
    /* Judging the trace will warn that this is another build. */
    struct pc_file any_build = *file;
    any_build.recorded.build_id_size = 0;
    return pc_targets_add_mapped(self->targets, &any_build, trace_path, PC_CHOSEN);
}

/* Reads, without a word, until the consumer has seen enough. */
static struct profconv_error *glance_at(const struct profconv_session *session,
                                        struct profconv_source *source,
                                        const struct profconv_read_options *options,
                                        const struct profconv_trace_consumer *consumer)
{
    struct profconv_session quiet = silenced(session);
    quiet.options.on_progress = NULL;
    quiet.options.threads = 1;
    return pc_unless_incidental(profconv_trace_read(&quiet, source, options, consumer));
}

static struct profconv_error *guess_binary(struct reading *self)
{
    struct profconv_trace_consumer consumer = {
        sizeof consumer, self, .begin = pc_trace_counts_begin, .consume = consume_for_guess,
        .wants = pc_wanted_details(self->targets->options)};
    PC_TRY(start_over(self));
    PC_TRY(glance_at(self->targets->session, self->source, self->options, &consumer));
    PC_TRY(pc_trace_counts_finish(self->trace));
    const struct pc_file *guess = pc_most_sampled(&self->trace->files, NULL);
    return guess ? pc_unless_incidental(choose(self, guess)) : NULL;
}

/* A file without debug information is seldom the one that was meant. */
static void tell_choice(const struct reading *self)
{
    const struct pc_target *target = self->targets->list.items[0];
    const struct pc_touched_files *files = &self->trace->files;
    const struct pc_file *next = pc_can_be_profiled(self->targets->options, target->binary)
                                     ? NULL
                                     : pc_most_sampled(files, pc_most_sampled(files, NULL));
    pc_note(self->targets->session,
            "profiling %s, the most sampled file of the program; `job.binary_paths` chooses "
            "another%s%s",
            pc_target_name(target), next ? ", such as " : "", next ? next->recorded.path : "");
}

/* A guess whose debug information cannot be read may yet prove wrong. */
static struct profconv_error *count_guess(struct reading *self)
{
    struct pc_targets *targets = self->targets;
    PC_OWNED(error) struct profconv_error *error = count(self, targets->session);
    if (!error || targets->list.count == 0 || pc_is_out_of_memory(error))
        return pc_take(&error);
    struct profconv_error *fault = pc_binary_load_functions(targets->list.items[0]->binary);
    if (!fault)
        return pc_take(&error);
    PC_TRY(pc_unless_incidental(fault));
    pc_targets_drop_last(targets);
    return count(self, targets->session);
}

static struct profconv_error *count_most_sampled(struct reading *self)
{
    struct pc_targets *targets = self->targets;
    if (!pc_source_can_rewind(self->source))
        PC_TRY(pc_source_spool(self->source));
    PC_TRY(guess_binary(self));
    PC_TRY(count_guess(self));
    const struct pc_file *best = pc_most_sampled(&self->trace->files, NULL);
    if (!best)
        return NULL;
    if (!best->target || best->other_build) {
        if (targets->list.count)
            pc_targets_drop_last(targets);
        PC_TRY(choose(self, best));
        PC_TRY(count_again(self));
    }
    tell_choice(self);
    return NULL;
}

/* A file that was mapped just as the target would be, when the trace has nothing else to know it
 * by. */
static const struct pc_file *find_lookalike(const struct pc_trace_counts *trace,
                                            const struct pc_target *target)
{
    const struct pc_file *best = NULL;
    for (size_t i = 0; i < trace->files.by_index.count; i++) {
        const struct pc_file *file = trace->files.by_index.items[i];
        if (!file)
            continue;
        if (file->target == target || file->other_build == target)
            return NULL;
        if (!file->target && !file->recorded.build_id_size &&
            pc_file_is_eligible(trace->files.targets, file) && pc_target_could_be(target, file) &&
            pc_is_more_sampled(file, best))
            best = file;
    }
    return best;
}

static struct profconv_error *try_lookalikes(struct reading *self)
{
    bool found = false;
    for (size_t i = 0; i < self->targets->list.count; i++) {
        struct pc_target *target = self->targets->list.items[i];
        if (target->origin != PC_GIVEN || pc_evidence_of_target(self->trace, target).used)
            continue;
        const struct pc_file *file = find_lookalike(self->trace, target);
        if (file)
            PC_TRY(pc_copy_string(file->recorded.path, &target->alias));
        found = found || file;
    }
    return found ? count_again(self) : NULL;
}

/* Small programs all have one layout, so a lookalike counts only if its samples bear it out. */
static struct profconv_error *count_renamed(struct reading *self)
{
    PC_TRY(try_lookalikes(self));
    bool was_mistaken = false;
    for (size_t i = 0; i < self->targets->list.count; i++) {
        struct pc_target *target = self->targets->list.items[i];
        if (!target->alias)
            continue;
        struct pc_evidence evidence = pc_evidence_of_target(self->trace, target);
        if (pc_evidence_confirms(&evidence)) {
            pc_note(self->targets->session, "taking %s for the recorded %s, whose samples fit it",
                    pc_target_name(target), target->alias);
        } else {
            pc_free_owned(&target->alias);
            was_mistaken = true;
        }
    }
    return was_mistaken ? count_again(self) : NULL;
}

struct profconv_error *pc_read_trace(struct pc_targets *targets, struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct pc_trace_counts **ret)
{
    PC_CLEANUP(reading_deinit) struct reading self = {NULL, targets, source, options, 0};
    if (targets->list.count == 0 && !targets->options->all_binaries) {
        PC_TRY(count_most_sampled(&self));
    } else {
        PC_TRY(count(&self, targets->session));
        if (pc_source_can_rewind(source))
            PC_TRY(count_renamed(&self));
    }
    *ret = pc_take(&self.trace);
    return NULL;
}

struct stack_search {
    uint64_t samples_seen;
    bool is_found;
};

static struct profconv_error *look_for_stack(void *data, unsigned worker,
                                             const struct profconv_batch *batch)
{
    (void)worker;
    struct stack_search *search = data;
    for (size_t i = 0; i < batch->sample_count; i++)
        search->is_found |= batch->samples[i].stack_depth > 1;
    search->samples_seen += batch->sample_count;
    bool goes_on = !search->is_found && search->samples_seen < SAMPLES_FOR_A_GUESS;
    return goes_on ? NULL : pc_error(CANCELLED, "seen enough");
}

struct profconv_error *pc_trace_has_stacks(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options, bool *ret)
{
    struct stack_search search = {0};
    struct profconv_trace_consumer consumer = {sizeof consumer, &search, .consume = look_for_stack};
    if (!pc_source_can_rewind(source))
        PC_TRY(pc_source_spool(source));
    PC_TRY(glance_at(session, source, options, &consumer));
    *ret = search.is_found;
    return pc_source_rewind(source);
}
