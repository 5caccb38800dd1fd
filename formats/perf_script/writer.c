/* Writing traces as the text that llvm-profgen reads.
 *
 * That text cannot name a sample's process, and the latest mapping wins in it: for profconv the
 * latest at an address, and for llvm-profgen the latest of a file. So a mapping that a sample
 * depends on is written again whenever another has taken its place in either sense. */
#include "model/trace_batch.h"
#include "perf_script/perf_script.h"
#include "support/sink.h"

enum { PAGE = 4096 };

/* The addresses of a sample that lie in one region. */
struct need {
    const struct profconv_mapping *mapping; /* NULL: they are not mapped */
    uint64_t first, last;
};

/* A sample without its count: `need_count` of struct need, and then its lines. */
struct rendering {
    struct pc_text bytes;
    size_t need_count;
};

static uint64_t rendering_hash(struct rendering rendering)
{
    return pc_text_hash(rendering.bytes);
}

static bool rendering_equal(struct rendering a, struct rendering b)
{
    return a.need_count == b.need_count && pc_text_equal(a.bytes, b.bytes);
}

struct weighted_rendering {
    struct rendering key;
    uint64_t weight;
};
PC_DEFINE_TABLE(distinct_samples, struct weighted_rendering, rendering_hash, rendering_equal);

struct worker {
    struct profconv_sink bytes;
    PC_VECTOR(struct rendering) renderings; /* of its batch; their bytes are not set yet */
    PC_VECTOR(struct need) needs;           /* of one sample */
    char apart[PC_CACHE_LINE];
};

struct writer {
    const struct profconv_session *session;
    struct profconv_sink *sink;
    bool aggregates, has_samples;
    PC_VECTOR(struct worker) workers;

    struct pc_tasks written;                           /* what a reader knows by now */
    PC_VECTOR(const struct profconv_mapping *) latest; /* by the index of a written file */

    struct distinct_samples distinct; /* of the present trace, when aggregating */
    struct pc_arena arena;
};

static struct profconv_error *put_mapping(struct writer *writer, const struct pc_change *change)
{
    struct profconv_sink *sink = writer->sink;
    pc_printf(sink,
              "PERF_RECORD_MMAP2 %" PRId32 "/%" PRId32 ": [0x%" PRIx64 "(0x%" PRIx64
              ") @ %#" PRIx64,
              change->pid == PROFCONV_ANY_PROCESS ? 0 : change->pid, change->tid, change->start,
              change->length, change->offset);
    pc_put_string(sink, change->build_id.length ? " <" : " 00:00 0 0");
    pc_put_hex_bytes(sink, change->build_id.bytes, change->build_id.length);
    pc_put_string(sink, change->build_id.length ? ">]: r-xp " : "]: r-xp ");
    for (size_t i = 0; i < change->path.length; i++) {
        char c = change->path.bytes[i];
        pc_put_char(sink, (char)(c == '\n' ? '?' : c));
    }
    pc_put_char(sink, '\n');

    const struct profconv_mapping *mapping = NULL;
    PC_TRY(pc_tasks_apply(&writer->written, change, &mapping));
    PC_TRY(pc_vector_append(&writer->latest, NULL,
                            writer->written.files.count - writer->latest.count));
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
    return strcmp(a->path, b->path) == 0 && a->build_id_size == b->build_id_size &&
           memcmp(a->build_id, b->build_id, a->build_id_size) == 0;
}

/* Makes a reader resolve the addresses as the sample's own process did. */
static struct profconv_error *meet_need(struct writer *writer, struct need need)
{
    struct profconv_region region = pc_space_find(&writer->written.all, need.first);
    if (!region.mapping && need.mapping && need.mapping->pid == PROFCONV_KERNEL)
        region = pc_space_find(&writer->written.kernel, need.first);
    const struct profconv_mapping *known = region.mapping;
    if (!need.mapping) {
        if (!known || pc_is_anonymous(known->file))
            return NULL;
        struct pc_change cover = {.start = need.first & -(uint64_t)PAGE,
                                  .length = PAGE,
                                  .path = pc_text_of("//anon"),
                                  .executable = true};
        return put_mapping(writer, &cover);
    }
    if (known && region.last >= need.last && is_same_placement(known, need.mapping) &&
        is_same_file(known->file, need.mapping->file) &&
        writer->latest.items[known->file->index]->pid == known->pid)
        return NULL;
    struct pc_change change = pc_change_of_mapping(need.mapping);
    return put_mapping(writer, &change);
}

static struct profconv_error *put_sample(struct writer *writer, struct rendering sample,
                                         uint64_t weight)
{
    for (size_t i = 0; i < sample.need_count; i++) {
        struct need need;
        memcpy(&need, sample.bytes.bytes + i * sizeof need, sizeof need);
        PC_TRY(meet_need(writer, need));
    }
    if (writer->aggregates || weight != 1) {
        pc_put_decimal(writer->sink, weight);
        pc_put_char(writer->sink, '\n');
    }
    pc_put_text(writer->sink, pc_text_from(sample.bytes, sample.need_count * sizeof(struct need)));
    writer->has_samples = true;
    return NULL;
}

/* `region` is that of the address before, whose need is the last. */
static struct profconv_error *add_need(struct worker *worker,
                                       const struct profconv_address_space *space,
                                       struct profconv_region *region, uint64_t address)
{
    if (address < region->first || address > region->last) {
        *region = profconv_address_space_find(space, address);
        if (!region->mapping) {
            region->first = pc_max(region->first, address & -(uint64_t)PAGE);
            region->last = pc_min(region->last, address | (PAGE - 1));
        }
        return pc_vector_push(&worker->needs, {region->mapping, address, address});
    }
    struct need *need = &worker->needs.items[worker->needs.count - 1];
    need->first = pc_min(need->first, address);
    need->last = pc_max(need->last, address);
    return NULL;
}

static struct profconv_error *list_needs(struct worker *worker,
                                         const struct profconv_sample *sample)
{
    struct profconv_region region = {.first = 1, .last = 0};
    worker->needs.count = 0;
    PC_TRY(add_need(worker, sample->space, &region, sample->ip));
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        PC_TRY(add_need(worker, sample->space, &region, sample->branches[i].to));
        PC_TRY(add_need(worker, sample->space, &region, sample->branches[i].from));
    }
    for (uint32_t i = 0; i < sample->stack_depth; i++)
        PC_TRY(add_need(worker, sample->space, &region, sample->stack[i]));
    return NULL;
}

static void put_address_column(struct profconv_sink *sink, char indent, uint64_t address)
{
    pc_put_char(sink, indent);
    pc_put_repeated(sink, ' ', (size_t)__builtin_clzll(address | 1) / 4);
    pc_put_hex(sink, address);
}

static void put_lines(struct profconv_sink *sink, const struct profconv_sample *sample)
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
    return pc_vector_append(&writer->workers, NULL,
                            pc_saturating_subtract(worker_count, writer->workers.count));
}

static struct profconv_error *render_batch(void *data, unsigned worker,
                                           const struct profconv_batch *batch)
{
    struct worker *own = &((struct writer *)data)->workers.items[worker];
    own->bytes.used = own->renderings.count = 0;
    for (size_t i = 0; i < batch->sample_count; i++) {
        size_t start = own->bytes.used;
        PC_TRY(list_needs(own, &batch->samples[i]));
        pc_put(&own->bytes, own->needs.items, own->needs.count * sizeof *own->needs.items);
        put_lines(&own->bytes, &batch->samples[i]);
        PC_TRY(
            pc_vector_push(&own->renderings, {{NULL, own->bytes.used - start}, own->needs.count}));
    }
    return pc_sink_check(&own->bytes);
}

static struct profconv_error *aggregate(struct writer *writer, struct rendering sample,
                                        uint64_t weight)
{
    struct weighted_rendering *entry = distinct_samples_find(&writer->distinct, sample);
    if (!entry) {
        PC_TRY(pc_arena_copy(&writer->arena, &sample.bytes.bytes, sample.bytes.bytes,
                             sample.bytes.length));
        PC_TRY(distinct_samples_add(&writer->distinct, sample, &entry));
    }
    pc_add_count(&entry->weight, weight);
    return NULL;
}

static struct profconv_error *put_batch(void *data, unsigned worker,
                                        const struct profconv_batch *batch)
{
    struct writer *writer = data;
    const struct worker *own = &writer->workers.items[worker];
    const char *bytes = own->bytes.bytes;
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
        PC_TRY((writer->aggregates ? aggregate : put_sample)(writer, sample,
                                                             batch->samples[i].weight));
    }
}

static struct profconv_error *put_distinct_samples(void *data)
{
    struct writer *writer = data;
    for (size_t i = 0; i < writer->distinct.count; i++)
        PC_TRY(put_sample(writer, writer->distinct.items[i].key, writer->distinct.items[i].weight));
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
        free(writer->workers.items[i].needs.items);
    }
    free(writer->workers.items);
    pc_tasks_deinit(&writer->written);
    free(writer->latest.items);
    distinct_samples_deinit(&writer->distinct);
    pc_arena_deinit(&writer->arena);
    if (!complete || writer->has_samples)
        return NULL;
    return pc_unless_forced(writer->session,
                            pc_error(EMPTY, "the recording holds no samples; record for longer, "
                                            "or use --force to write its mappings alone"));
}
