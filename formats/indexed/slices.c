#include "indexed/slices.h"

#include "indexed/table.h"
#include "support/base/workers.h"

enum { FEWEST_BUCKETS = 4 * PC_BUCKET_GROUP, MOST_UNEVEN = 8 };

struct worker {
    struct pc_slice slice;
    PC_VECTOR(uint8_t) bytes[PC_MAX_SLICED_FILES];
    struct pc_table_tally tallies[PC_MAX_SLICED_FILES];
    char apart[PC_CACHE_LINE];
};

struct slicing {
    const struct pc_sliced_files *files;
    const struct pc_slice_visitor *visitor;
    size_t slice_size;
    PC_VECTOR(struct worker) workers;
};

static void slicing_deinit(struct slicing *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        for (size_t file = 0; file < self->files->count; file++) {
            pc_counters_deinit(&self->workers.items[i].slice.parts[file]);
            free(self->workers.items[i].bytes[file].items);
        }
    }
    free(self->workers.items);
}

static const struct pc_indexed_table *table_of(const struct pc_counters *streamed)
{
    return streamed->origin.stream_data;
}

size_t pc_bucket_count_of(const struct pc_counters *streamed)
{
    return table_of(streamed)->index.bucket_count;
}

size_t pc_least_bucket_count(const struct pc_sliced_files *files)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < files->count; i++)
        least = pc_min(least, pc_bucket_count_of(files->items[i]));
    return least;
}

bool pc_can_slice(const struct pc_sliced_files *files)
{
    size_t least = pc_least_bucket_count(files);
    for (size_t i = 0; i < files->count; i++) {
        const struct pc_disk_index *index = &table_of(files->items[i])->index;
        if (index->bucket_count != pc_disk_bucket_count(index->item_count) ||
            index->bucket_count / MOST_UNEVEN > least)
            return false;
    }
    return least >= FEWEST_BUCKETS;
}

static struct profconv_error *repeats_function(const struct pc_counters *file)
{
    return pc_error_in_file(pc_error(MALFORMED, "damaged: its table repeats a function"),
                            file->origin.name);
}

struct profconv_error *pc_settle_part(struct pc_slice *slice, size_t file)
{
    bool repeats = false;
    PC_TRY(pc_counters_index(&slice->parts[file], &repeats));
    return repeats ? repeats_function(slice->files->items[file]) : NULL;
}

static struct profconv_error *read_part(const struct slicing *self, struct worker *worker,
                                        size_t file)
{
    const struct pc_indexed_table *table = table_of(self->files->items[file]);
    struct pc_slice *slice = &worker->slice;
    size_t modulus = self->visitor->modulus;
    size_t first = slice->first % table->index.bucket_count / PC_BUCKET_GROUP;
    size_t run = slice->size / PC_BUCKET_GROUP;
    size_t step = modulus / PC_BUCKET_GROUP;
    const uint64_t *starts = table->group_starts;
    size_t size = 1;
    for (size_t group = first; group < table->group_count; group += step)
        size += starts[group + run] - starts[group];
    PC_TRY(pc_vector_reserve(&worker->bytes[file], size));

    pc_counters_clear(&slice->parts[file]);
    struct pc_bucket_reading reading = {
        .table = table,
        .mask = modulus - slice->size,
        .wanted = slice->first,
        .checks_names = table->checks_names && !self->visitor->is_again,
        .known = file ? &slice->parts[0] : NULL,
        .into = &slice->parts[file],
    };
    uint8_t *buffer = worker->bytes[file].items;
    for (size_t group = first; group < table->group_count; group += step) {
        PC_TRY(pc_indexed_read_buckets(&reading, starts[group], starts[group + run], buffer));
        buffer += starts[group + run] - starts[group];
    }
    pc_table_tally_add(&worker->tallies[file], reading.tally);
    return file ? NULL : pc_settle_part(slice, 0);
}

static struct profconv_error *prepare_slice(void *data, unsigned worker_index, size_t item)
{
    const struct slicing *self = data;
    struct worker *worker = &self->workers.items[worker_index];
    worker->slice.files = self->files;
    worker->slice.first = item * self->slice_size;
    worker->slice.size = self->slice_size;
    for (size_t file = 0; file < self->files->count; file++)
        PC_TRY(
            pc_error_in_file(read_part(self, worker, file), self->files->items[file]->origin.name));
    return self->visitor->prepare(self->visitor->data, worker_index, &worker->slice);
}

static struct profconv_error *take_slice(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct slicing *self = data;
    return self->visitor->take(self->visitor->data, worker, &self->workers.items[worker].slice);
}

/* So that the parts of a slice stay in the cache together. */
static size_t choose_slice_size(const struct pc_sliced_files *files, size_t modulus)
{
    size_t size = modulus;
    for (size_t i = 0; i < files->count; i++) {
        const struct pc_indexed_table *table = table_of(files->items[i]);
        size_t buckets = pc_min(table->index.bucket_count, modulus);
        size = pc_min(size, buckets);
        size_t bytes_each = 1 + (table->end - table->start) / buckets;
        while (size > PC_BUCKET_GROUP && size * bytes_each > PC_TABLE_CHUNK_SIZE)
            size /= 2;
    }
    return size;
}

struct profconv_error *pc_visit_slices(const struct profconv_session *session,
                                       const struct pc_sliced_files *files,
                                       const struct pc_slice_visitor *visitor)
{
    /* The files have claimed more names than this modulus was chosen for. */
    if (visitor->modulus < FEWEST_BUCKETS)
        return repeats_function(files->items[0]);
    PC_CLEANUP(slicing_deinit) struct slicing self = {
        files, visitor, .slice_size = choose_slice_size(files, visitor->modulus)};
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = visitor->modulus / self.slice_size,
        .stages = {{.run = prepare_slice}, {.run = take_slice, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(session, &pipeline));
    for (size_t file = 0; file < files->count; file++) {
        struct pc_table_tally tally = {0};
        for (size_t i = 0; i < self.workers.count; i++)
            pc_table_tally_add(&tally, self.workers.items[i].tallies[file]);
        tally.has_uniformity &= !visitor->is_again;
        PC_TRY(pc_table_tally_check(session, table_of(files->items[file]), tally));
    }
    return NULL;
}
