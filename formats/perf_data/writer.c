/* Writing traces as perf.data.
 *
 * The order of the written records is the order of events. A trace need not have that order, and
 * tells of forks and execs only through its samples. So the writer keeps what a reader knows by
 * now, and before each sample writes the records that make its process and addresses come out
 * right. */
#include "model/trace/batch.h"
#include "perf_data/perf_data.h"
#include "perf_data/spool.h"

/* For samples and mappings whose process is not known. No real process has it. */
enum { STAND_IN_PID = INT32_MAX };

struct writer {
    const struct profconv_session *session;
    struct profconv_sink *sink;
    struct pc_perf_spool spool;
    struct pc_tasks written;

    /* Addresses of this process that are known to be right, as long as it has this space. */
    int32_t pid;
    const struct profconv_address_space *space;
    struct profconv_region checked;
};

static const struct profconv_region no_addresses = {1, 0, NULL};

static int32_t written_pid(int32_t pid)
{
    return pid == PROFCONV_ANY_PROCESS ? STAND_IN_PID : pid;
}

static struct profconv_error *put_change(struct writer *writer, struct pc_change change)
{
    writer->checked = no_addresses;
    PC_TRY(pc_tasks_apply(&writer->written, &change, &(const struct profconv_mapping *){NULL}));
    return pc_perf_spool_change(&writer->spool, &change);
}

static bool is_same_name(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static struct profconv_error *put_name(struct writer *writer, enum pc_change_kind kind, int32_t pid,
                                       int32_t tid, const char *name)
{
    return put_change(
        writer, (struct pc_change){
                    .kind = kind, .pid = pid, .tid = tid, .command = pc_text_of(name ? name : "")});
}

static struct profconv_error *introduce(struct writer *writer,
                                        const struct profconv_process *process, int ancestors)
{
    const struct profconv_process *parent = ancestors ? process->parent : NULL;
    const struct profconv_process *known =
        pc_threads_find(&writer->written.threads, process->pid).process;
    if (parent && !(known && known->parent && known->parent->pid == parent->pid)) {
        PC_TRY(introduce(writer, parent, ancestors - 1));
        PC_TRY(put_change(writer, (struct pc_change){.kind = PC_CHANGE_FORK,
                                                     .pid = process->pid,
                                                     .tid = process->pid,
                                                     .parent = parent->pid,
                                                     .parent_thread = parent->pid}));
        known = pc_threads_find(&writer->written.threads, process->pid).process;
    }
    if (is_same_name(known ? known->command : NULL, process->command))
        return NULL;
    return put_name(writer, PC_CHANGE_THREAD, process->pid, process->pid, process->command);
}

static bool resolves_alike(const struct profconv_mapping *a, const struct profconv_mapping *b)
{
    if (!a || !b)
        return a == b;
    struct pc_change first = pc_change_of_mapping(a);
    struct pc_change second = pc_change_of_mapping(b);
    return a->start - a->offset == b->start - b->offset && first.inode == second.inode &&
           pc_text_equal(first.path, second.path) && pc_text_equal(first.build_id, second.build_id);
}

/* Clears *ret_is_right if a reader would resolve the address otherwise, and tries to mend that. */
static struct profconv_error *map_address(struct writer *writer, uint64_t address,
                                          bool *ret_is_right)
{
    if (address >= writer->checked.first && address <= writer->checked.last)
        return NULL;
    const struct profconv_address_space *space = NULL;
    PC_TRY(pc_tasks_space(&writer->written, writer->pid, &space));
    struct profconv_region wanted = profconv_address_space_find(writer->space, address);
    struct profconv_region known = profconv_address_space_find(space, address);
    if (resolves_alike(wanted.mapping, known.mapping)) {
        writer->checked = (struct profconv_region){pc_max(wanted.first, known.first),
                                                   pc_min(wanted.last, known.last), NULL};
        return NULL;
    }
    *ret_is_right = false;
    if (!wanted.mapping)
        return NULL;
    struct pc_change change = pc_change_of_mapping(wanted.mapping);
    if (change.pid != PROFCONV_KERNEL) {
        change.pid = change.tid = writer->pid;
        change.offset += wanted.first - change.start;
        change.start = wanted.first;
        change.length = wanted.last - wanted.first + 1;
    }
    return put_change(writer, change);
}

static struct profconv_error *
map_addresses(struct writer *writer, const struct profconv_sample *sample, bool *ret_is_right)
{
    *ret_is_right = true;
    if (writer->pid != sample->pid || writer->space != sample->space)
        writer->checked = no_addresses;
    writer->pid = sample->pid;
    writer->space = sample->space;
    PC_TRY(map_address(writer, sample->ip, ret_is_right));
    for (size_t i = 0; i < sample->stack_depth; i++)
        PC_TRY(map_address(writer, sample->stack[i], ret_is_right));
    for (size_t i = 0; i < sample->branch_count; i++) {
        PC_TRY(map_address(writer, sample->branches[i].from, ret_is_right));
        PC_TRY(map_address(writer, sample->branches[i].to, ret_is_right));
    }
    return NULL;
}

static struct profconv_error *put_sample(struct writer *writer, struct profconv_sample sample,
                                         const struct profconv_sample_details *details)
{
    enum { MOST_ANCESTORS = 256 };
    int32_t pid = sample.pid = written_pid(sample.pid);
    int32_t tid = details->tid ? (int32_t)details->tid : pid;
    bool is_right = true;
    if (details->process && details->process->pid == pid)
        PC_TRY(introduce(writer, details->process, MOST_ANCESTORS));
    PC_TRY(map_addresses(writer, &sample, &is_right));
    if (!is_right)
        PC_TRY(map_addresses(writer, &sample, &is_right));
    /* Only an exec removes a mapping, or lets generated code take the place of a file's. */
    if (!is_right) {
        PC_TRY(put_name(writer, PC_CHANGE_EXEC, pid, pid,
                        pc_threads_find(&writer->written.threads, pid).command));
        PC_TRY(map_addresses(writer, &sample, &is_right));
    }
    if (details->command &&
        !is_same_name(details->command, pc_threads_find(&writer->written.threads, tid).command))
        PC_TRY(put_name(writer, PC_CHANGE_THREAD, pid, tid, details->command));
    return pc_perf_spool_sample(&writer->spool, &sample, details);
}

static struct profconv_error *put_mapping(struct writer *writer,
                                          const struct profconv_mapping *mapping)
{
    struct pc_change change = pc_change_of_mapping(mapping);
    change.pid = written_pid(change.pid);
    change.tid = change.pid == STAND_IN_PID ? STAND_IN_PID : change.tid;
    return put_change(writer, change);
}

static struct profconv_error *put_batch(void *data, unsigned worker,
                                        const struct profconv_batch *batch)
{
    (void)worker;
    struct writer *writer = data;
    const struct profconv_sample_details *details = profconv_batch_details(batch);
    writer->checked = no_addresses; /* a space of the last trace may have had the same address */
    if (batch->lost_samples)
        PC_TRY(pc_perf_spool_lost(&writer->spool, batch->lost_samples));
    for (size_t i = 0, next = 0;; i++) {
        for (; next < batch->mapping_count && batch->mappings[next].before_sample <= i; next++)
            PC_TRY(put_mapping(writer, batch->mappings[next].mapping));
        if (i == batch->sample_count)
            return NULL;
        PC_TRY(put_sample(writer, batch->samples[i], profconv_sample_details_at(details, i)));
    }
}

static void writer_destroy(struct writer *writer)
{
    pc_perf_spool_deinit(&writer->spool);
    pc_tasks_deinit(&writer->written);
    free(writer);
}
PC_DEFINE_OWNER(writer, struct writer, writer_destroy);

struct profconv_error *pc_perf_open_writer(const struct profconv_session *session,
                                           struct profconv_sink *sink,
                                           struct profconv_trace_consumer *ret)
{
    PC_OWNED(writer) struct writer *writer = NULL;
    PC_TRY(pc_new(&writer, 1));
    writer->session = session;
    writer->sink = sink;
    writer->written.is_complete = true;
    PC_TRY(pc_perf_spool_init(&writer->spool));
    *ret = (struct profconv_trace_consumer){
        .size = sizeof *ret,
        .data = pc_take(&writer),
        .consume_in_order = put_batch,
        .wants = PROFCONV_WANT_BRANCH_FLAGS | PROFCONV_WANT_PROCESSES,
    };
    return NULL;
}

struct profconv_error *pc_perf_close_writer(struct profconv_trace_consumer *consumer, bool complete)
{
    PC_OWNED(writer) struct writer *writer = pc_take(&consumer->data);
    if (!complete)
        return NULL;
    if (!writer->spool.events.count)
        PC_TRY(pc_unless_forced(
            writer->session, pc_error(EMPTY, "the recording holds no samples; record for longer")));
    return pc_perf_spool_finish(writer->session, &writer->spool, writer->sink);
}
