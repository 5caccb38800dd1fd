/* Making a trace out of events that the caller pushes. */
#include "model/trace/batch.h"

/* Samples, frames, branches and mappings in one batch. */
enum { BATCH_ITEMS = 8192 };

struct profconv_feed {
    const struct profconv_session *session;
    struct profconv_trace_consumer consumer;
    struct pc_tasks tasks;
    struct pc_draft draft;
    bool is_finished;
};

PC_DEFINE_OWNER(feed, struct profconv_feed, profconv_feed_destroy);

struct profconv_error *profconv_feed_create(const struct profconv_session *session,
                                            const struct profconv_trace_consumer *consumer,
                                            struct profconv_feed **ret)
{
    PC_OWNED(feed) struct profconv_feed *feed = NULL;
    PC_TRY(pc_new(&feed, 1));
    feed->session = session;
    PC_TRY(pc_copy_options(&feed->consumer, consumer));
    PC_TRY(pc_consumer_begin(&feed->consumer, &feed->tasks, 1));
    *ret = pc_take(&feed);
    return NULL;
}

void profconv_feed_destroy(struct profconv_feed *feed)
{
    if (!feed)
        return;
    pc_tasks_deinit(&feed->tasks);
    pc_draft_deinit(&feed->draft);
    free(feed);
}

/* Checks that the feed may go on, and passes on its batch if that is full. */
static struct profconv_error *make_room(struct profconv_feed *feed)
{
    if (feed->is_finished)
        return pc_error(USAGE, "the feed is finished; create another for the next trace");
    PC_TRY(pc_check_cancelled(feed->session));
    struct pc_draft *draft = &feed->draft;
    size_t items =
        draft->samples.count + draft->frames.count + draft->branches.count + draft->mappings.count;
    return items < BATCH_ITEMS ? NULL : pc_draft_flush(feed->session, draft, &feed->consumer);
}

static struct profconv_error *push_change(struct profconv_feed *feed, struct pc_change change)
{
    PC_TRY(make_room(feed));
    return pc_draft_apply(&feed->draft, &feed->tasks, &change, feed->draft.samples.count);
}

struct profconv_error *profconv_feed_mapping(struct profconv_feed *feed,
                                             const struct profconv_mapping *mapping)
{
    return profconv_feed_detailed_mapping(feed, mapping, NULL);
}

struct profconv_error *profconv_feed_detailed_mapping(struct profconv_feed *feed,
                                                      const struct profconv_mapping *mapping,
                                                      const struct profconv_file_details *details)
{
    if (!mapping->file || !mapping->file->path)
        return pc_error(USAGE, "a mapping needs a file with a path");
    struct pc_change change = pc_change_of_mapping(mapping);
    if (details) {
        struct profconv_file_details file;
        PC_TRY(pc_copy_options(&file, details));
        change.device = file.device;
        change.inode = file.inode;
    }
    return push_change(feed, change);
}

struct profconv_error *profconv_feed_fork(struct profconv_feed *feed, int32_t pid, int32_t parent)
{
    return push_change(feed, (struct pc_change){.kind = PC_CHANGE_FORK,
                                                .pid = pid,
                                                .tid = pid,
                                                .parent = parent,
                                                .parent_thread = parent});
}

struct profconv_error *profconv_feed_exec(struct profconv_feed *feed, int32_t pid)
{
    return push_change(feed, (struct pc_change){.kind = PC_CHANGE_EXEC, .pid = pid, .tid = pid});
}

struct profconv_error *profconv_feed_command(struct profconv_feed *feed, int32_t pid, int32_t tid,
                                             const char *command)
{
    return push_change(feed, (struct pc_change){.kind = PC_CHANGE_THREAD,
                                                .pid = pid,
                                                .tid = tid,
                                                .command = pc_text_of(command ? command : "")});
}

struct profconv_error *profconv_feed_sample(struct profconv_feed *feed,
                                            const struct profconv_sample *sample)
{
    return profconv_feed_detailed_sample(feed, sample, NULL);
}

static struct profconv_error *keep_name(struct profconv_feed *feed, const char **name)
{
    return *name ? pc_threads_keep_name(&feed->tasks.threads, pc_text_of(*name), name) : NULL;
}

struct profconv_error *profconv_feed_detailed_sample(struct profconv_feed *feed,
                                                     const struct profconv_sample *sample,
                                                     const struct profconv_sample_details *details)
{
    PC_TRY(make_room(feed));
    struct profconv_sample_details kept = {0};
    if (details)
        PC_TRY(pc_copy_options(&kept, details));
    PC_TRY(keep_name(feed, &kept.event));
    PC_TRY(keep_name(feed, &kept.command));
    pc_threads_describe(&feed->tasks.threads, sample->pid, &kept);
    if (kept.branch_flags)
        PC_TRY(
            pc_vector_append(&feed->draft.branch_flags, kept.branch_flags, sample->branch_count));
    struct profconv_sample copy = *sample;
    PC_TRY(pc_tasks_space(&feed->tasks, sample->pid, &copy.space));
    PC_TRY(pc_vector_append(&feed->draft.frames, sample->stack, sample->stack_depth));
    PC_TRY(pc_vector_append(&feed->draft.branches, sample->branches, sample->branch_count));
    return pc_draft_add(&feed->draft, &copy, &kept);
}

void profconv_feed_lost(struct profconv_feed *feed, uint64_t samples)
{
    pc_add_count(&feed->draft.lost_samples, samples);
}

struct profconv_error *profconv_feed_finish(struct profconv_feed *feed)
{
    PC_TRY(make_room(feed));
    feed->is_finished = true;
    PC_TRY(pc_draft_flush(feed->session, &feed->draft, &feed->consumer));
    return pc_consumer_end(&feed->consumer);
}
