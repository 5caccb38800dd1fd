/* Encoding the summary, the name table and the functions. */
#include "sample_binary/encode.h"

#include "model/samples/prefetch.h"
#include "sample_binary/numbers.h"
#include "support/io/batched_output.h"
#include "support/text/put_name.h"

/* Names are fetched this far ahead (benchmark: "text to extbinary"). */
enum { LOOKAHEAD = 16 };

void pc_encoder_deinit(struct pc_encoder *encoder)
{
    pc_survey_deinit(&encoder->survey);
    free(encoder->order);
    free(encoder->table.items);
    free(encoder->name_indexes);
    free(encoder->keys);
    free(encoder->offsets);
}

static struct profconv_error *make_name_table(struct pc_encoder *encoder)
{
    const struct pc_names *names = &encoder->samples->names;
    PC_TRY(pc_vector_reserve(&encoder->table, pc_names_count(names) + 1));
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (pc_survey_roles(&encoder->survey, name))
            encoder->table.items[encoder->table.count++] = name;
    }
    PC_TRY(pc_names_sort(encoder->session, names, encoder->table.items, encoder->table.count));
    PC_TRY(pc_new(&encoder->name_indexes, pc_names_count(names)));
    for (uint32_t i = 0; i < encoder->table.count; i++)
        encoder->name_indexes[encoder->table.items[i]] = i;
    return NULL;
}

struct profconv_error *pc_encoder_init(struct pc_encoder *encoder,
                                       const struct profconv_session *session,
                                       const struct pc_samples *samples,
                                       const struct profconv_write_options *options,
                                       bool holds_vtables)
{
    encoder->session = session;
    encoder->samples = samples;
    PC_TRY(pc_survey_init(&encoder->survey, session, samples, options, holds_vtables));
    PC_TRY(pc_survey_all(&encoder->survey, session, &encoder->summary));
    PC_TRY(pc_survey_check_lines(&encoder->survey, PC_FEATURE_FAR_LINE));
    encoder->has_vtables =
        encoder->survey.writes_vtables &&
        (encoder->survey.features & PC_FEATURE_VTABLES || options->vtables == PROFCONV_ON);
    PC_TRY(make_name_table(encoder));
    PC_TRY(pc_samples_sorted(samples, &encoder->order));
    PC_TRY(pc_new(&encoder->offsets, samples->functions.count));
    PC_TRY(pc_new(&encoder->keys, samples->functions.count));
    for (size_t i = 0; i < samples->functions.count; i++)
        encoder->keys[i] = encoder->name_indexes[samples->functions.items[i].function.name];
    return NULL;
}

void pc_encode_magic(struct profconv_sink *out, enum pc_sample_variant variant)
{
    pc_put_uleb(out, PC_SAMPLE_MAGIC | variant);
    pc_put_uleb(out, PC_SAMPLE_VERSION);
}

void pc_encode_summary(const struct pc_encoder *encoder, struct profconv_sink *out)
{
    const struct pc_summary *summary = &encoder->summary;
    pc_put_uleb(out, summary->total);
    pc_put_uleb(out, summary->max_count);
    pc_put_uleb(out, summary->max_function_count);
    pc_put_uleb(out, summary->count_count);
    pc_put_uleb(out, summary->function_count);
    pc_put_uleb(out, PC_CUTOFF_COUNT);
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++) {
        pc_put_uleb(out, summary->cutoffs[i].cutoff);
        pc_put_uleb(out, summary->cutoffs[i].min_count);
        pc_put_uleb(out, summary->cutoffs[i].count_count);
    }
}

/* A name keeps its GUID once that has been asked for. */
static struct profconv_error *hash_names(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct pc_encoder *encoder = data;
    for (size_t i = first; i < end; i++)
        (void)pc_name_guid(&encoder->samples->names, encoder->table.items[i]);
    return NULL;
}

static struct profconv_error *check_name(struct pc_text name, unsigned roles, const char *format)
{
    (void)roles;
    if (strlen(name.bytes) == name.length)
        return NULL;
    return pc_error(UNSUPPORTED,
                    "the name that begins '%.*s' holds a NUL byte, which ends a name in "
                    "the format %s; write extbinary with `write.use-md5`",
                    PC_QUOTE(name), format);
}

struct profconv_error *pc_prepare_names(const struct pc_encoder *encoder,
                                        enum pc_name_encoding encoding, const char *format)
{
    if (encoding != PC_NAMES_AS_TEXT)
        return pc_for_each_batch(encoder->session, encoder->table.count, hash_names,
                                 pc_unconst(encoder));
    return pc_survey_check_names(&encoder->survey, encoder->session, check_name, format);
}

struct name_encoder {
    const struct pc_encoder *encoder;
    enum pc_name_encoding encoding;
};

static struct profconv_error *encode_names(void *data, size_t first, size_t end,
                                           struct profconv_sink *out)
{
    const struct name_encoder *self = data;
    const struct pc_names *names = &self->encoder->samples->names;
    const pc_name *table = self->encoder->table.items;
    for (size_t i = first; i < end; i++) {
        if (self->encoding == PC_NAMES_AS_U64) {
            pc_put_u64(out, pc_name_guid(names, table[i]));
        } else if (self->encoding == PC_NAMES_AS_ULEB) {
            pc_put_uleb(out, pc_name_guid(names, table[i]));
        } else {
            pc_prefetch_name(names, table[pc_min(i + LOOKAHEAD, end - 1)]);
            pc_put_name(out, names, table[i]);
            pc_put_char(out, '\0');
        }
    }
    return NULL;
}

struct profconv_error *pc_encode_names(const struct pc_encoder *encoder,
                                       enum pc_name_encoding encoding, struct profconv_sink *out)
{
    pc_put_uleb(out, encoder->table.count);
    return pc_put_batches(encoder->session, encoder->table.count, encode_names,
                          &(struct name_encoder){encoder, encoding}, out);
}

static inline char *store_targets(const struct pc_encoder *encoder, char *at,
                                  const struct pc_call_target *targets, uint32_t first,
                                  uint32_t end)
{
    at = pc_store_uleb(at, end - first);
    for (uint32_t i = first; i < end; i++)
        at = pc_store_uleb(pc_store_uleb(at, encoder->name_indexes[targets[i].name]),
                           targets[i].count);
    return at;
}

static struct profconv_error *encode_vtables(const struct pc_encoder *encoder,
                                             struct profconv_sink *out,
                                             const struct pc_call_target *vtables, uint32_t count)
{
    uint32_t site_count = 0;
    for (uint32_t i = 0; i < count; site_count++)
        i = pc_targets_end(vtables, count, i, vtables[i].location);
    char *at = pc_sink_reserve(out, PC_ULEB_ROOM * (1 + 5 * (size_t)count));
    if (!at)
        return pc_out_of_memory();
    at = pc_store_uleb(at, site_count);
    for (uint32_t i = 0, end = 0; i < count; i = end) {
        end = pc_targets_end(vtables, count, i, vtables[i].location);
        at = store_targets(encoder, pc_store_location(at, vtables[i].location), vtables, i, end);
    }
    out->used = (size_t)(at - out->bytes);
    return NULL;
}

static inline struct profconv_error *encode_call(const struct pc_encoder *encoder,
                                                 struct profconv_sink *out,
                                                 const struct profconv_function *inlinee)
{
    char *at = pc_sink_reserve(out, 3 * PC_ULEB_ROOM);
    if (!at)
        return pc_out_of_memory();
    at = pc_store_uleb(pc_store_location(at, inlinee->location),
                       encoder->name_indexes[inlinee->name]);
    out->used = (size_t)(at - out->bytes);
    return NULL;
}

/* Leaves out the name, and the location of an inlinee. */
static struct profconv_error *encode_body(const struct pc_encoder *encoder,
                                          struct profconv_sink *out,
                                          const struct profconv_function *function)
{
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, &encoder->samples->names, function));
    pc_prefetch_walk(function);
    /* Functions go by their totals, so this walk mostly waits for memory. */
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        pc_prefetch(&encoder->name_indexes[view.inlinees[i].name]);
        pc_prefetch(view.inlinees[i].lines);
        pc_prefetch(view.inlinees[i].inlinees);
    }
    char *at = pc_sink_reserve(
        out, PC_ULEB_ROOM * (3 + 4 * (size_t)function->line_count + 2 * (size_t)view.target_count));
    if (!at)
        return pc_out_of_memory();
    at = pc_store_uleb(pc_store_uleb(at, function->total), function->line_count);
    for (uint32_t i = 0, target = 0; i < function->line_count; i++) {
        struct pc_line line = function->lines[i];
        if (pc_is_wide_discriminator(line.location) && !encoder->has_wide_discriminators)
            ((struct pc_encoder *)pc_unconst(encoder))->has_wide_discriminators = true;
        at = pc_store_uleb(pc_store_location(at, line.location), line.count);
        uint32_t end = pc_targets_end(view.targets, view.target_count, target, line.location);
        at = store_targets(encoder, at, view.targets, target, end);
        target = end;
    }
    out->used = (size_t)(pc_store_uleb(at, function->inlinee_count) - out->bytes);

    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        PC_TRY(encode_call(encoder, out, &view.inlinees[i]));
        PC_TRY(encode_body(encoder, out, &view.inlinees[i]));
    }
    return encoder->has_vtables ? encode_vtables(encoder, out, view.vtables, view.vtable_count)
                                : NULL;
}

static uint32_t key_of(const struct pc_encoder *encoder, const struct pc_top_level *entry)
{
    return encoder->keys[entry - encoder->samples->functions.items];
}

static struct profconv_error *encode_function(const void *data, const struct pc_top_level *entry,
                                              const struct profconv_function *function,
                                              struct profconv_sink *out)
{
    pc_put_uleb(out, pc_function_head(function));
    pc_put_uleb(out, key_of(data, entry));
    return encode_body(data, out, function);
}

struct profconv_error *pc_encode_functions(const struct pc_encoder *encoder, const uint32_t *order,
                                           size_t count, struct profconv_sink *out)
{
    struct pc_listing listing = {encoder->samples, order,   count,
                                 encode_function,  encoder, encoder->offsets};
    return pc_put_listing(encoder->session, &listing, out);
}

void pc_encode_offsets(const struct pc_encoder *encoder, const uint32_t *order, size_t count,
                       uint64_t origin, struct profconv_sink *out)
{
    pc_put_uleb(out, count);
    for (size_t i = 0; i < count; i++) {
        pc_put_uleb(out, encoder->keys[order[i]]);
        pc_put_uleb(out, origin + encoder->offsets[order[i]]);
    }
}

struct metadata_encoder {
    const struct pc_encoder *encoder;
    uint64_t flags;
};

static struct profconv_error *encode_nested_metadata(const struct metadata_encoder *metadata,
                                                     struct profconv_sink *out,
                                                     const struct profconv_function *function)
{
    const struct pc_encoder *encoder = metadata->encoder;
    if (metadata->flags & PC_METADATA_CHECKSUMS)
        pc_put_uleb(out, function->checksum);
    if (metadata->flags & PC_METADATA_ATTRIBUTES)
        pc_put_uleb(out, function->attributes);
    if (encoder->samples->has_contexts)
        return NULL;
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, &encoder->samples->names, function));
    pc_prefetch_walk(function);
    pc_put_uleb(out, function->inlinee_count);
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        PC_TRY(encode_call(encoder, out, &view.inlinees[i]));
        PC_TRY(encode_nested_metadata(metadata, out, &view.inlinees[i]));
    }
    return NULL;
}

static struct profconv_error *encode_metadata(const void *data, const struct pc_top_level *entry,
                                              const struct profconv_function *function,
                                              struct profconv_sink *out)
{
    const struct metadata_encoder *metadata = data;
    pc_put_uleb(out, key_of(metadata->encoder, entry));
    return encode_nested_metadata(metadata, out, function);
}

struct profconv_error *pc_encode_metadata(const struct pc_encoder *encoder, uint64_t flags,
                                          struct profconv_sink *out)
{
    struct metadata_encoder metadata = {encoder, flags};
    struct pc_listing listing = {
        encoder->samples, encoder->order, encoder->samples->functions.count,
        encode_metadata,  &metadata,      NULL};
    return pc_put_listing(encoder->session, &listing, out);
}
