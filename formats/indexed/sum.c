#include "indexed/sum.h"

#include "indexed/items.h"
#include "indexed/stream.h"
#include "support/base/workers.h"

void pc_indexed_sum_destroy(struct pc_indexed_sum *sum)
{
    for (size_t i = 0; i < PC_COUNT_OF(sum->summands); i++) {
        profconv_profile_destroy(sum->summands[i].profile);
        profconv_source_close(sum->summands[i].source);
    }
    free(sum);
}

struct profconv_error *pc_indexed_sum_add(const struct profconv_session *session,
                                          struct pc_indexed_sum *sum, const char *path,
                                          uint64_t weight,
                                          const struct profconv_read_options *options,
                                          bool *ret_fits)
{
    struct pc_summand *added = &sum->summands[sum->files.count];
    added->weight = weight;
    *ret_fits = false;
    PC_TRY(profconv_source_open_file(session, path, &added->source));
    PC_TRY(pc_indexed_open_stream(session, added->source, options, &added->profile));
    if (!added->profile)
        return NULL;
    const struct pc_counters *counters = added->profile->counters;
    sum->files.items[sum->files.count++] = counters;
    *ret_fits = counters->flags == sum->files.items[0]->flags &&
                !(counters->flags & PROFCONV_COUNTERS_TEMPORAL) && pc_can_slice(&sum->files);
    return NULL;
}

static struct profconv_error *refuse_visit(const struct profconv_session *session, const void *sum,
                                           const struct pc_record_visitor *visitor)
{
    (void)session, (void)sum, (void)visitor;
    return pc_error(USAGE, "this sum can only be written as an indexed profile");
}

static void close_sum(void *sum)
{
    pc_indexed_sum_destroy(sum);
}

struct profconv_error *pc_profile_of_sum(struct pc_indexed_sum **sum, struct profconv_profile **ret)
{
    const struct pc_sliced_files *files = &(*sum)->files;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(files->items[0]->origin.name, &profile));
    PC_TRY(pc_counters_create(&profile->counters));
    profile->counters->flags = files->items[0]->flags;
    for (size_t i = 0; i < files->count; i++)
        PC_TRY(pc_counters_merge_labels(profile->counters, files->items[i]));
    profile->counters->origin = (struct pc_counters_origin){
        .stream = refuse_visit, .stream_data = pc_take(sum), .close_stream = close_sum};
    *ret = pc_take(&profile);
    return NULL;
}

const struct pc_indexed_sum *pc_indexed_sum_of(const struct pc_counters *counters)
{
    return counters->origin.close_stream == close_sum ? counters->origin.stream_data : NULL;
}

/* ---- Adding up a slice */

struct worker {
    struct pc_counters weighted; /* the sum, unless the first part can be that */
    struct pc_merge_troubles troubles[PC_MAX_SLICED_FILES];
    struct pc_indexed_items items;
    struct pc_arena names;
    struct profconv_sink output;
    char apart[PC_CACHE_LINE];
};

struct summing {
    const struct profconv_session *session;
    const struct pc_indexed_sum *sum;
    PC_VECTOR(struct worker) workers;
    struct pc_sum_names *names;

    /* For the survey. */
    pc_indexed_surveys *surveys;
    struct pc_merge_troubles troubles[PC_MAX_SLICED_FILES];

    /* For writing. */
    uint32_t version;
    struct pc_disk_writer writer;
    struct profconv_sink *file;
};

static void summing_deinit(struct summing *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        struct worker *worker = &self->workers.items[i];
        pc_counters_deinit(&worker->weighted);
        pc_indexed_items_deinit(&worker->items);
        pc_arena_adopt(&self->names->arena, &worker->names);
        pc_buffer_deinit(&worker->output);
    }
    free(self->workers.items);
    pc_disk_writer_deinit(&self->writer);
}

/* Lists the sum in the worker's items. */
static struct profconv_error *add_up(const struct summing *self, struct worker *worker,
                                     struct pc_slice *slice, const struct pc_counters **ret)
{
    const struct pc_summand *summands = self->sum->summands;
    bool adds_to_first = summands[0].weight == 1;
    struct pc_counters *into = adds_to_first ? &slice->parts[0] : &worker->weighted;
    pc_counters_clear(&worker->weighted);
    for (size_t i = adds_to_first; i < self->sum->files.count; i++) {
        const struct pc_counter_records *added = &slice->parts[i].records;
        worker->troubles[i] = (struct pc_merge_troubles){0};
        PC_TRY(pc_counters_add_records(self->session, into, added->items, added->count,
                                       summands[i].weight, &worker->troubles[i]));
    }
    *ret = into;
    pc_indexed_items_deinit(&worker->items);
    worker->items = (struct pc_indexed_items){.version = self->version};
    return pc_indexed_items_list(&worker->items, into);
}

/* ---- The survey */

void pc_sum_names_deinit(struct pc_sum_names *names)
{
    free(names->guids.items);
    free(names->texts.items);
    pc_arena_deinit(&names->arena);
}

static struct profconv_error *survey_slice(void *data, unsigned worker_index,
                                           struct pc_slice *slice)
{
    const struct summing *self = data;
    struct worker *worker = &self->workers.items[worker_index];
    const struct pc_counters *sum = NULL;
    PC_TRY(add_up(self, worker, slice, &sum));
    for (size_t i = 0; i < worker->items.count; i++) {
        struct pc_text *name = &worker->items.names[i];
        PC_TRY(pc_arena_copy(&worker->names, &name->bytes, name->bytes, name->length));
    }
    return pc_survey_records(&self->surveys->items[worker_index], self->sum->files.items[0]->flags,
                             sum->records.items, sum->records.count);
}

static struct profconv_error *keep_names(void *data, unsigned worker_index, struct pc_slice *slice)
{
    (void)slice;
    struct summing *self = data;
    const struct worker *worker = &self->workers.items[worker_index];
    for (size_t i = 0; i < self->sum->files.count; i++)
        pc_merge_troubles_add(&self->troubles[i], &worker->troubles[i]);
    PC_TRY(pc_vector_append(&self->names->guids, worker->items.guids, worker->items.count));
    return pc_vector_append(&self->names->texts, worker->items.names, worker->items.count);
}

struct profconv_error *pc_survey_sum(const struct profconv_session *session,
                                     const struct pc_indexed_sum *sum, pc_indexed_surveys *surveys,
                                     struct pc_sum_names *names)
{
    PC_CLEANUP(summing_deinit) struct summing self = {session, sum, .names = names,
                                                      .surveys = surveys};
    struct pc_slice_visitor visitor = {pc_least_bucket_count(&sum->files), .data = &self,
                                       survey_slice, keep_names};
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    PC_TRY(pc_vector_reserve(&names->guids, visitor.modulus));
    PC_TRY(pc_vector_reserve(&names->texts, visitor.modulus));
    PC_TRY(pc_visit_slices(session, &sum->files, &visitor));
    for (size_t i = 0; i < sum->files.count; i++)
        pc_warn_of_troubles(session, &self.troubles[i], sum->files.items[i]->origin.name);
    return pc_join_surveys(surveys);
}

/* ---- Writing */

static struct profconv_error *encode_slice(void *data, unsigned worker_index,
                                           struct pc_slice *slice)
{
    const struct summing *self = data;
    struct worker *worker = &self->workers.items[worker_index];
    PC_TRY(add_up(self, worker, slice, &(const struct pc_counters *){NULL}));
    struct pc_disk_table part = pc_table_of_items(&worker->items);
    worker->output.used = 0;
    return pc_disk_put_part(&self->writer, &part, slice->first, slice->size, &worker->output);
}

static struct profconv_error *put_slice(void *data, unsigned worker, struct pc_slice *slice)
{
    (void)slice;
    const struct summing *self = data;
    pc_put_buffer(self->file, &self->workers.items[worker].output);
    return pc_sink_check(self->file);
}

struct profconv_error *pc_write_sum_table(const struct profconv_session *session,
                                          const struct pc_indexed_sum *sum, uint32_t version,
                                          struct pc_sum_names *names, uint64_t offset,
                                          struct profconv_sink *file, uint64_t *ret_index_offset)
{
    PC_CLEANUP(summing_deinit) struct summing self = {session, sum, .names = names,
                                                      .version = version, .file = file};
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    PC_TRY(pc_disk_writer_init(&self.writer, names->texts.items, names->texts.count));
    struct pc_slice_visitor visitor = {self.writer.order.bucket_count, .is_again = true, &self,
                                       encode_slice, put_slice};
    PC_TRY(pc_visit_slices(session, &sum->files, &visitor));
    *ret_index_offset = pc_disk_put_index(&self.writer, offset, file);
    return pc_sink_check(file);
}
