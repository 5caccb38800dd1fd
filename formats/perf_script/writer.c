/* Writing traces as the text that llvm-profgen reads.
 *
 * That text cannot name a sample's process, and the latest mapping wins in it: for profconv the
 * latest at an address, and for llvm-profgen the latest of a file. So a mapping that a sample
 * depends on is written again whenever another has taken its place in either sense. */
#include "model/trace/batch.h"
#include "perf_script/branch.h"
#include "perf_script/perf_script.h"
#include "support/io/sink.h"

enum { PAGE = 4096, PERIOD_WIDTH = 10 };

/* A sample without its count and period: the `region_count` regions that its addresses lie in,
 * which a reader needs to know, and then its lines. */
struct rendering {
    struct pc_text bytes;
    size_t region_count;
    bool has_branches;
};

static uint64_t rendering_hash(struct rendering rendering)
{
    return pc_text_hash(rendering.bytes);
}

static bool rendering_equal(struct rendering a, struct rendering b)
{
    return a.region_count == b.region_count && pc_text_equal(a.bytes, b.bytes);
}

struct weighted_rendering {
    struct rendering key;
    uint64_t weight;
    uint64_t events; /* the sum of the samples' periods */
};
PC_DEFINE_TABLE(distinct_samples, struct weighted_rendering, rendering_hash, rendering_equal);

struct worker {
    struct profconv_sink bytes;
    PC_VECTOR(struct rendering) renderings;    /* of its batch; their bytes are not set yet */
    PC_VECTOR(struct profconv_region) regions; /* of one sample */
    char apart[PC_CACHE_LINE];
};

struct writer {
    const struct profconv_session *session;
    struct profconv_sink *sink;
    bool aggregates, has_samples;
    uint64_t lost_samples;
    PC_VECTOR(struct worker) workers;

    struct pc_tasks written;                           /* what a reader knows by now */
    PC_VECTOR(const struct profconv_mapping *) latest; /* by the index of a written file */

    struct distinct_samples distinct; /* of the present trace, when aggregating */
    struct pc_arena arena;
};

static int32_t task_number(int32_t id)
{
    return id == PROFCONV_ANY_PROCESS ? 0 : id;
}

static struct profconv_error *put_mapping(struct writer *writer, const struct pc_change *change)
{
    struct profconv_sink *sink = writer->sink;
    pc_printf(sink,
              "PERF_RECORD_MMAP2 %" PRId32 "/%" PRId32 ": [0x%" PRIx64 "(0x%" PRIx64
              ") @ %#" PRIx64,
              task_number(change->pid), task_number(change->tid), change->start, change->length,
              change->offset);
    if (change->inode || !change->build_id.length)
        pc_printf(sink, " %02" PRIx64 ":%02" PRIx64 " %" PRIu64 " 0", change->device >> 32,
                  change->device & UINT32_MAX, change->inode);
    pc_put_string(sink, change->build_id.length ? " <" : "");
    pc_put_hex_bytes(sink, change->build_id.bytes, change->build_id.length);
    pc_put_string(sink, change->build_id.length ? ">]: r-xp " : "]: r-xp ");
    for (size_t i = 0; i < change->path.length; i++) {
        char c = change->path.bytes[i];
        pc_put_char(sink, (char)(c == '\n' ? '?' : c));
    }
    pc_put_string(sink, change->path.length ? "\n" : "?\n");

    const struct profconv_mapping *mapping = NULL;
    PC_TRY(pc_tasks_apply(&writer->written, change, &mapping));
    PC_TRY(pc_vector_extend_to(&writer->latest, writer->written.files.count));
    writer->latest.items[mapping->file->index] = mapping;
    return NULL;
}

static bool is_same_placement(const struct profconv_mapping *a, const struct profconv_mapping *b)
{
    return a->start - a->offset == b->start - b->offset &&
           (a->pid == b->pid || b->pid == PROFCONV_ANY_PROCESS);
}

static bool is_same_file(const struct profconv_mapped_file *a, const struct profconv_mapped_file *b)
{
    const struct profconv_file_details *of_a = profconv_mapped_file_details(a);
    const struct profconv_file_details *of_b = profconv_mapped_file_details(b);
    return of_a->device == of_b->device && of_a->inode == of_b->inode &&
           strcmp(a->path, b->path) == 0 && a->build_id_size == b->build_id_size &&
           memcmp(a->build_id, b->build_id, a->build_id_size) == 0;
}

/* The written mapping through which a reader resolves the addresses as their process did. */
static const struct profconv_mapping *find_written(const struct writer *writer,
                                                   struct profconv_region used)
{
    struct profconv_region region = pc_space_find(&writer->written.all, used.first);
    if (!region.mapping && used.mapping->pid == PROFCONV_KERNEL)
        region = pc_space_find(&writer->written.kernel, used.first);
    bool serves = region.mapping && region.last >= used.last &&
                  is_same_placement(region.mapping, used.mapping) &&
                  is_same_file(region.mapping->file, used.mapping->file);
    return serves ? region.mapping : NULL;
}

static struct profconv_error *put_whole_mapping(struct writer *writer, struct profconv_region used)
{
    if (!used.mapping)
        return NULL;
    const struct profconv_mapping *written = find_written(writer, used);
    if (written && writer->latest.items[written->file->index]->pid == written->pid)
        return NULL;
    struct pc_change change = pc_change_of_mapping(used.mapping);
    return put_mapping(writer, &change);
}

/* For what is still wrong then: the mappings of one sample may overlap, or another process may have
 * a file where this one has nothing. */
static struct profconv_error *put_patch(struct writer *writer, struct profconv_region used)
{
    struct pc_change patch = {.path = pc_text_of("//anon"), .executable = true};
    if (used.mapping) {
        if (find_written(writer, used))
            return NULL;
        patch = pc_change_of_mapping(used.mapping);
        patch.offset += used.first - patch.start;
    } else {
        struct profconv_region region = pc_space_find(&writer->written.all, used.first);
        if (region.last >= used.last && (!region.mapping || pc_is_anonymous(region.mapping->file)))
            return NULL;
    }
    patch.start = used.first;
    patch.length = used.last - used.first + 1;
    return put_mapping(writer, &patch);
}

static struct profconv_region region_of(struct rendering sample, size_t index)
{
    struct profconv_region used;
    memcpy(&used, sample.bytes.bytes + index * sizeof used, sizeof used);
    return used;
}

/* A sample without branches is of no use to llvm-profgen, and has its period where perf puts it. */
static void put_with_period(struct profconv_sink *sink, struct pc_text lines, bool has_branches,
                            uint64_t period)
{
    if (period && has_branches) {
        pc_put(sink, lines.bytes, lines.length - strlen(" \n"));
        pc_put_string(sink, PC_PERIOD_MARK);
        pc_put_decimal(sink, period);
        pc_put_string(sink, " \n");
        return;
    }
    if (period) {
        size_t digits = 1;
        for (uint64_t rest = period; rest >= 10; rest /= 10)
            digits++;
        pc_put_repeated(sink, ' ', pc_saturating_subtract(PERIOD_WIDTH, digits));
        pc_put_decimal(sink, period);
        pc_put_string(sink, lines.bytes[0] == '\t' ? " \n" : " ");
    }
    pc_put_text(sink, lines);
}

static struct profconv_error *put_sample(struct writer *writer, struct rendering sample,
                                         uint64_t weight, uint64_t period)
{
    for (size_t i = 0; i < sample.region_count; i++)
        PC_TRY(put_whole_mapping(writer, region_of(sample, i)));
    for (size_t i = 0; i < sample.region_count; i++)
        PC_TRY(put_patch(writer, region_of(sample, i)));
    struct pc_text lines =
        pc_text_from(sample.bytes, sample.region_count * sizeof(struct profconv_region));
    bool has_count = writer->aggregates || weight != 1;
    if (has_count)
        pc_put_decimal(writer->sink, weight);
    /* A blank line sets a call stack apart from an address above it. */
    if (has_count || lines.bytes[0] == '\t')
        pc_put_char(writer->sink, '\n');
    put_with_period(writer->sink, lines, sample.has_branches, period);
    writer->has_samples = true;
    return NULL;
}

static struct profconv_error *
add_region(struct worker *worker, const struct profconv_address_space *space, uint64_t address)
{
    const struct profconv_region *last =
        worker->regions.count ? &worker->regions.items[worker->regions.count - 1] : NULL;
    if (last && address >= last->first && address <= last->last)
        return NULL;
    struct profconv_region region = profconv_address_space_find(space, address);
    if (!region.mapping) {
        region.first = pc_max(region.first, address & -(uint64_t)PAGE);
        region.last = pc_min(region.last, address | (PAGE - 1));
    }
    return pc_vector_push(&worker->regions, region);
}

static struct profconv_error *list_regions(struct worker *worker,
                                           const struct profconv_sample *sample)
{
    worker->regions.count = 0;
    PC_TRY(add_region(worker, sample->space, sample->ip));
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        PC_TRY(add_region(worker, sample->space, sample->branches[i].to));
        PC_TRY(add_region(worker, sample->space, sample->branches[i].from));
    }
    for (uint32_t i = 0; i < sample->stack_depth; i++)
        PC_TRY(add_region(worker, sample->space, sample->stack[i]));
    return NULL;
}

static void put_address_column(struct profconv_sink *sink, char indent, uint64_t address)
{
    pc_put_char(sink, indent);
    pc_put_repeated(sink, ' ', (size_t)__builtin_clzll(address | 1) / 4);
    pc_put_hex(sink, address);
}

/* Other flags would keep equal samples from being aggregated. */
static void put_flags(struct profconv_sink *sink, uint64_t flags)
{
    pc_put_string(sink, flags & PROFCONV_BRANCH_NOT_TAKEN ? "/-N/-/-/0" : "/-/-/-/0");
    if (PROFCONV_BRANCH_IS_WRONG_PATH(flags))
        pc_put_string(sink, "//" PC_WRONG_PATH_NAME);
    pc_put_char(sink, ' ');
}

static void put_lines(struct profconv_sink *sink, const struct profconv_sample *sample,
                      const uint64_t *flags)
{
    for (uint32_t i = 0; i < sample->stack_depth; i++) {
        put_address_column(sink, '\t', sample->stack[i]);
        pc_put_char(sink, '\n');
    }
    if (sample->stack_depth == 0)
        put_address_column(sink, ' ', sample->ip);
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        pc_put_string(sink, " 0x");
        pc_put_hex(sink, sample->branches[i].from);
        pc_put_string(sink, "/0x");
        pc_put_hex(sink, sample->branches[i].to);
        if (flags)
            put_flags(sink, flags[i]);
        else
            pc_put_string(sink, "/-/-/-/0 ");
    }
    pc_put_char(sink, '\n');
}

static struct profconv_error *begin(void *data, unsigned worker_count)
{
    struct writer *writer = data;
    /* What is left is of a trace that failed, and whose mappings are gone. */
    distinct_samples_clear(&writer->distinct);
    pc_arena_deinit(&writer->arena);
    return pc_vector_extend_to(&writer->workers, worker_count);
}

static struct profconv_error *render_batch(void *data, unsigned worker,
                                           const struct profconv_batch *batch)
{
    struct worker *own = &((struct writer *)data)->workers.items[worker];
    const struct profconv_sample_details *details = profconv_batch_details(batch);
    own->bytes.used = own->renderings.count = 0;
    for (size_t i = 0; i < batch->sample_count; i++) {
        size_t start = own->bytes.used;
        PC_TRY(list_regions(own, &batch->samples[i]));
        pc_put(&own->bytes, own->regions.items, own->regions.count * sizeof *own->regions.items);
        put_lines(&own->bytes, &batch->samples[i],
                  profconv_sample_details_at(details, i)->branch_flags);
        PC_TRY(pc_vector_push(&own->renderings, {{NULL, own->bytes.used - start},
                                                 own->regions.count,
                                                 batch->samples[i].branch_count != 0}));
    }
    return pc_sink_check(&own->bytes);
}

static struct profconv_error *aggregate(struct writer *writer, struct rendering sample,
                                        uint64_t weight, uint64_t period)
{
    struct weighted_rendering *entry = distinct_samples_find(&writer->distinct, sample);
    if (!entry) {
        PC_TRY(pc_arena_copy(&writer->arena, &sample.bytes.bytes, sample.bytes.bytes,
                             sample.bytes.length));
        PC_TRY(distinct_samples_add(&writer->distinct, sample, &entry));
    }
    pc_add_count(&entry->weight, weight);
    pc_add_count(&entry->events, pc_saturating_multiply(weight, period));
    return NULL;
}

static struct profconv_error *put_batch(void *data, unsigned worker,
                                        const struct profconv_batch *batch)
{
    struct writer *writer = data;
    const struct worker *own = &writer->workers.items[worker];
    const struct profconv_sample_details *details = profconv_batch_details(batch);
    const char *bytes = own->bytes.bytes;
    pc_add_count(&writer->lost_samples, batch->lost_samples);
    for (size_t i = 0, next = 0;; i++) {
        for (; next < batch->mapping_count && batch->mappings[next].before_sample <= i; next++) {
            /* llvm-profgen would take a mapping of data for one of code. */
            struct pc_change change = pc_change_of_mapping(batch->mappings[next].mapping);
            if (change.executable)
                PC_TRY(put_mapping(writer, &change));
        }
        if (i == batch->sample_count)
            return pc_sink_check(writer->sink);
        struct rendering sample = own->renderings.items[i];
        sample.bytes.bytes = bytes;
        bytes += sample.bytes.length;
        PC_TRY((writer->aggregates ? aggregate
                                   : put_sample)(writer, sample, batch->samples[i].weight,
                                                 profconv_sample_details_at(details, i)->period));
    }
}

static struct profconv_error *put_distinct_samples(void *data)
{
    struct writer *writer = data;
    for (size_t i = 0; i < writer->distinct.count; i++) {
        struct weighted_rendering sample = writer->distinct.items[i];
        uint64_t mean_period =
            sample.weight ? pc_saturating_add(sample.events, sample.weight / 2) / sample.weight : 0;
        PC_TRY(put_sample(writer, sample.key, sample.weight, mean_period));
    }
    return pc_sink_check(writer->sink);
}

struct profconv_error *pc_script_open_writer(const struct profconv_session *session,
                                             struct profconv_sink *sink,
                                             struct profconv_trace_consumer *ret)
{
    struct writer *writer = NULL;
    PC_TRY(pc_new(&writer, 1));
    writer->session = session;
    writer->sink = sink;
    *ret = (struct profconv_trace_consumer){
        .size = sizeof *ret,
        .data = writer,
        .begin = begin,
        .consume = render_batch,
        .consume_in_order = put_batch,
        .end = put_distinct_samples,
    };
    return NULL;
}

struct profconv_error *pc_script_open_aggregating_writer(const struct profconv_session *session,
                                                         struct profconv_sink *sink,
                                                         struct profconv_trace_consumer *ret)
{
    PC_TRY(pc_script_open_writer(session, sink, ret));
    ((struct writer *)ret->data)->aggregates = true;
    return NULL;
}

struct profconv_error *pc_script_close_writer(struct profconv_trace_consumer *consumer,
                                              bool complete)
{
    PC_FREED struct writer *writer = pc_take(&consumer->data);
    for (size_t i = 0; i < writer->workers.count; i++) {
        pc_buffer_deinit(&writer->workers.items[i].bytes);
        free(writer->workers.items[i].renderings.items);
        free(writer->workers.items[i].regions.items);
    }
    free(writer->workers.items);
    pc_tasks_deinit(&writer->written);
    free(writer->latest.items);
    distinct_samples_deinit(&writer->distinct);
    pc_arena_deinit(&writer->arena);
    if (complete && writer->lost_samples)
        pc_warn(writer->session,
                "the recorder lost %" PRIu64 " samples, which the text does not say",
                writer->lost_samples);
    if (!complete || writer->has_samples)
        return NULL;
    return pc_unless_forced(writer->session,
                            pc_error(EMPTY, "the recording holds no samples; record for longer, "
                                            "or use `session.force` to write its mappings alone"));
}
