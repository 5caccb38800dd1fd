/* Without a binary, the start of the trace gives a guess at the most sampled file. Counting then
 * finds the true one, and is repeated only if the guess was wrong. */
#include "unwind/reading.h"

#include "support/source.h"

enum { SAMPLES_FOR_A_GUESS = 2000 };

struct reading {
    struct pc_pass *pass; /* the latest; first, so that a reading can be its consumer's data */
    struct pc_targets *targets;
    struct profconv_source *source;
    const struct profconv_read_options *options;
    uint64_t samples_seen; /* while guessing */
};

static void reading_deinit(struct reading *self)
{
    pc_pass_destroy(self->pass);
}

static struct profconv_error *start_pass(struct reading *self)
{
    if (self->pass) {
        pc_pass_destroy(pc_take(&self->pass));
        pc_source_seek(self->source, 0);
    }
    return pc_pass_create(self->targets, pc_source_path(self->source),
                          self->targets->options->all_binaries, &self->pass);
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
    PC_TRY(start_pass(self));
    struct profconv_trace_consumer consumer = {sizeof consumer, self, .begin = pc_pass_begin,
                                               .consume = pc_pass_consume,
                                               .follows_call = pc_pass_follows_call};
    PC_TRY(profconv_trace_read(session, self->source, self->options, &consumer));
    return pc_pass_finish(self->pass);
}

static struct profconv_error *count_again(struct reading *self)
{
    struct profconv_session silent = silenced(self->targets->session);
    return count(self, &silent);
}

static bool is_more_sampled(const struct pc_file *file, const struct pc_file *other)
{
    if (!other || file->samples != other->samples)
        return file->samples > (other ? other->samples : 0);
    return strcmp(file->recorded.path, other->recorded.path) < 0;
}

static const struct pc_file *most_sampled(const struct reading *self)
{
    const struct pc_file *best = NULL;
    for (size_t i = 0; i < self->pass->files.by_index.count; i++) {
        const struct pc_file *file = self->pass->files.by_index.items[i];
        if (file && pc_file_can_be_opened(self->targets, file) && is_more_sampled(file, best))
            best = file;
    }
    return best;
}

static struct profconv_error *consume_for_guess(void *data, unsigned worker,
                                                const struct profconv_batch *batch)
{
    struct reading *self = data;
    PC_TRY(pc_pass_consume(&self->pass, worker, batch));
    self->samples_seen += batch->sample_count;
    return self->samples_seen < SAMPLES_FOR_A_GUESS ? NULL : pc_error(CANCELLED, "seen enough");
}

/* Whatever else keeps a guess from being made will come up again, if it matters. */
static struct profconv_error *unless_incidental(struct profconv_error *error)
{
    if (error && profconv_error_code(error) == PROFCONV_ERROR_MEMORY)
        return error;
    profconv_error_destroy(error);
    return NULL;
}

static struct profconv_error *choose(struct reading *self, const struct pc_file *file)
{
    return pc_targets_add_mapped(self->targets, file, pc_source_path(self->source), PC_CHOSEN);
}

static struct profconv_error *guess_binary(struct reading *self)
{
    struct profconv_session session = silenced(self->targets->session);
    session.options.on_progress = NULL;
    session.options.threads = 1;
    struct profconv_trace_consumer consumer = {sizeof consumer, self, .begin = pc_pass_begin,
                                               .consume = consume_for_guess};
    PC_TRY(start_pass(self));
    PC_TRY(
        unless_incidental(profconv_trace_read(&session, self->source, self->options, &consumer)));
    PC_TRY(pc_pass_finish(self->pass));
    const struct pc_file *guess = most_sampled(self);
    return guess ? unless_incidental(choose(self, guess)) : NULL;
}

static struct profconv_error *count_most_sampled(struct reading *self)
{
    struct pc_targets *targets = self->targets;
    PC_TRY(pc_source_spool(self->source));
    PC_TRY(guess_binary(self));
    PC_TRY(count(self, targets->session));
    const struct pc_file *best = most_sampled(self);
    if (!best)
        return NULL;
    if (!best->target || best->other_build) {
        if (targets->list.count)
            pc_targets_drop_last(targets);
        PC_TRY(choose(self, best));
        PC_TRY(count_again(self));
    }
    pc_note(targets->session, "profiling %s, the most sampled file; --binary chooses another",
            pc_target_path(targets->list.items[0]));
    return NULL;
}

/* A file that was mapped just as the target would be, when the trace has nothing else to know it
 * by. Branch records then show whether its instructions agree too. */
static const struct pc_file *find_lookalike(const struct pc_pass *pass,
                                            const struct pc_target *target)
{
    const struct pc_file *best = NULL;
    for (size_t i = 0; i < pass->files.by_index.count; i++) {
        const struct pc_file *file = pass->files.by_index.items[i];
        if (!file)
            continue;
        if (file->target == target || file->other_build == target)
            return NULL;
        if (!file->target && !file->recorded.build_id_size &&
            pc_file_can_be_opened(pass->files.targets, file) && pc_target_could_be(target, file) &&
            is_more_sampled(file, best))
            best = file;
    }
    return best;
}

static struct profconv_error *count_renamed(struct reading *self)
{
    bool found = false;
    for (size_t i = 0; i < self->targets->list.count; i++) {
        struct pc_target *target = self->targets->list.items[i];
        if (target->origin != PC_GIVEN || pc_findings_samples(&self->pass->findings[i]))
            continue;
        const struct pc_file *file = find_lookalike(self->pass, target);
        if (!file)
            continue;
        pc_note(self->targets->session, "taking %s for the recorded %s, which has the same layout",
                pc_target_path(target), file->recorded.path);
        PC_TRY(pc_copy_string(file->recorded.path, &target->alias));
        found = true;
    }
    return found ? count_again(self) : NULL;
}

struct profconv_error *pc_read_trace(struct pc_targets *targets, struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct pc_pass **ret)
{
    PC_CLEANUP(reading_deinit) struct reading self = {NULL, targets, source, options, 0};
    if (targets->list.count == 0 && !targets->options->all_binaries) {
        PC_TRY(count_most_sampled(&self));
    } else {
        PC_TRY(count(&self, targets->session));
        if (pc_source_is_seekable(source) && self.pass->ledger.with_branches)
            PC_TRY(count_renamed(&self));
    }
    *ret = pc_take(&self.pass);
    return NULL;
}
