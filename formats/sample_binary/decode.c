/* Decoding the summary and the tables, and sharing out the functions. */
#include "sample_binary/decode.h"

#include "encoding/file_end.h"

enum { CHUNK_SIZE = 64 << 10, NAME_BYTES_PER_LOAD = 128 << 10, NAMES_PER_BATCH = 256 };

struct profconv_error *pc_decoder_init(struct pc_decoder *decoder,
                                       const struct profconv_session *session,
                                       struct profconv_profile *into)
{
    PC_TRY(pc_samples_create(&into->samples));
    PC_TRY(pc_samples_filler_init(&decoder->filler, session, into->samples));
    decoder->interned = &into->samples->names;
    return NULL;
}

void pc_decoder_deinit(struct pc_decoder *decoder)
{
    for (size_t i = 0; i < decoder->sections.count; i++)
        free(decoder->sections.items[i].starts);
    free(decoder->sections.items);
    free(decoder->metadata_entries);
    free(decoder->name_ids);
    free(decoder->context_ids);
    pc_samples_filler_deinit(&decoder->filler);
}

struct profconv_error *pc_decode_summary(struct pc_decoder *decoder, struct pc_cursor *cursor)
{
    PC_FREED struct pc_summary *summary = NULL;
    uint32_t cutoff_count = 0;
    PC_TRY(pc_new(&summary, 1));
    PC_TRY(pc_read_uleb(cursor, &summary->total));
    PC_TRY(pc_read_uleb(cursor, &summary->max_count));
    PC_TRY(pc_read_uleb(cursor, &summary->max_function_count));
    PC_TRY(pc_read_uleb(cursor, &summary->count_count));
    PC_TRY(pc_read_uleb(cursor, &summary->function_count));
    PC_TRY(pc_read_uleb32(cursor, &cutoff_count));
    decoder->promised_functions = summary->function_count;

    for (uint32_t i = 0; i < cutoff_count; i++) {
        struct pc_cutoff *cutoff = &summary->cutoffs[i % PC_CUTOFF_COUNT];
        PC_TRY(pc_read_uleb32(cursor, &cutoff->cutoff));
        PC_TRY(pc_read_uleb(cursor, &cutoff->min_count));
        PC_TRY(pc_read_uleb(cursor, &cutoff->count_count));
    }
    /* With another number of cutoffs, those who need the summary work it out anew. */
    if (cutoff_count == PC_CUTOFF_COUNT)
        decoder->filler.samples->stored_summary = pc_take(&summary);
    return NULL;
}

static struct profconv_error *read_offsets(const struct pc_decoder *decoder,
                                           struct pc_cursor *cursor, uint64_t origin,
                                           struct pc_function_section *section)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb32(cursor, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = 0;
        uint64_t offset = 0;
        PC_TRY(pc_read_index(cursor, decoder->syntax.key_count, &index));
        PC_TRY(pc_read_uleb(cursor, &offset));
        offset -= origin;
        if (offset >= section->region.size)
            return pc_cursor_error(cursor, MALFORMED,
                                   "truncated or damaged: a function's offset lies outside the "
                                   "functions; copy or make the file again");
        section->starts[offset / 64] |= UINT64_C(1) << offset % 64;
    }
    /* The table ends a compact file, and only there does it count from before the functions. */
    if (origin && pc_cursor_left(cursor))
        return pc_joined_files(cursor->file, pc_cursor_offset(cursor));
    return pc_expect_end(cursor, "the function offsets");
}

struct profconv_error *pc_decoder_add_functions(struct pc_decoder *decoder,
                                                struct pc_region functions,
                                                struct pc_cursor *offsets, uint64_t origin)
{
    PC_TRY(pc_vector_push(&decoder->sections, {.region = functions}));
    struct pc_function_section *section = &decoder->sections.items[decoder->sections.count - 1];
    PC_TRY(pc_new(&section->starts, functions.size / 64 + 1));
    return offsets ? read_offsets(decoder, offsets, origin, section) : NULL;
}

uint64_t pc_next_function_start(const struct pc_function_section *section, uint64_t offset)
{
    for (; offset < section->region.size; offset += 64 - offset % 64) {
        uint64_t later = section->starts[offset / 64] >> offset % 64;
        if (later)
            return offset + (uint64_t)__builtin_ctzll(later);
    }
    return section->region.size;
}

/* Takes the names that end within the cursor, from index *next on. */
static struct profconv_error *intern_texts(struct pc_decoder *decoder, struct pc_cursor *cursor,
                                           uint32_t *next)
{
    for (size_t count = NAMES_PER_BATCH; count == NAMES_PER_BATCH; *next += (uint32_t)count) {
        struct pc_spelling batch[NAMES_PER_BATCH];
        for (count = 0; count < pc_min(NAMES_PER_BATCH, decoder->syntax.name_count - *next);
             count++) {
            const uint8_t *end = memchr(cursor->at, '\0', pc_cursor_left(cursor));
            if (!end)
                break;
            struct pc_text text = pc_text_between((const char *)cursor->at, (const char *)end);
            if (text.length > UINT32_MAX)
                return pc_cursor_error(cursor, LIMIT, "a name exceeds the limit of 4 GiB");
            batch[count] = pc_spelling_of(text);
            cursor->at = end + 1;
        }
        PC_TRY(
            pc_names_intern_spellings(decoder->interned, batch, count, &decoder->name_ids[*next]));
    }
    return NULL;
}

/* A little at a time, so that a name is hashed and compared while it is in the cache. */
static struct profconv_error *decode_texts(struct pc_decoder *decoder, struct profconv_sink *buffer)
{
    if (pc_names_count(decoder->interned) == 0)
        PC_TRY(pc_names_reserve(decoder->interned, decoder->syntax.name_count));
    struct pc_region rest = decoder->names;
    struct pc_cursor cursor;
    uint64_t size = NAME_BYTES_PER_LOAD;
    for (uint32_t next = 0; next < decoder->syntax.name_count;) {
        PC_TRY(pc_region_load(pc_region_part(rest, 0, size), buffer, &cursor));
        PC_TRY(intern_texts(decoder, &cursor, &next));
        if (next < decoder->syntax.name_count && size >= rest.size)
            return pc_cursor_truncated(&cursor, pc_cursor_left(&cursor) + 1);
        size *= cursor.at == cursor.start ? 2 : 1;
        rest = pc_region_part(rest, pc_cursor_offset(&cursor) - rest.offset, UINT64_MAX);
    }
    PC_TRY(pc_region_load(rest, buffer, &cursor));
    PC_TRY(pc_expect_end(&cursor, "the names"));
    return pc_names_take_numbers_for_guids(&decoder->filler.samples->names);
}

static struct profconv_error *decode_guids(struct pc_decoder *decoder, struct profconv_sink *buffer)
{
    struct pc_cursor cursor;
    PC_TRY(pc_region_load(decoder->names, buffer, &cursor));
    for (uint32_t i = 0; i < decoder->syntax.name_count; i++) {
        uint64_t guid = 0;
        PC_TRY(decoder->name_encoding == PC_NAMES_AS_U64 ? pc_read_u64(&cursor, &guid)
                                                         : pc_read_uleb(&cursor, &guid));
        PC_TRY(pc_names_intern_guid(decoder->interned, guid, &decoder->name_ids[i]));
    }
    return pc_expect_end(&cursor, "the names");
}

static struct profconv_error *decode_context(struct pc_decoder *decoder, struct pc_cursor *cursor,
                                             pc_context *ret)
{
    uint32_t depth = 0;
    PC_TRY(pc_read_uleb32(cursor, &depth));
    if (depth == 0)
        return pc_cursor_error(cursor, MALFORMED, "damaged: a calling context has no frames");
    struct pc_context_key key = {0};
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t index = 0;
        PC_TRY(pc_read_index(cursor, decoder->syntax.name_count, &index));
        key.name = decoder->name_ids[index];
        PC_TRY(pc_context_intern(&decoder->filler.samples->contexts, key, &key.caller));
        PC_TRY(pc_read_location(cursor, &key.call_site));
    }
    *ret = key.caller;
    return NULL;
}

struct profconv_error *pc_decode_tables(struct pc_decoder *decoder)
{
    PC_BUFFER(buffer);
    struct pc_cursor cursor;
    PC_TRY(pc_new(&decoder->name_ids, decoder->syntax.name_count));
    PC_TRY(decoder->name_encoding == PC_NAMES_AS_TEXT ? decode_texts(decoder, &buffer)
                                                      : decode_guids(decoder, &buffer));
    if (!decoder->contexts.source)
        return NULL;
    PC_TRY(pc_new(&decoder->context_ids, decoder->context_count));
    PC_TRY(pc_region_load(decoder->contexts, &buffer, &cursor));
    for (uint32_t i = 0; i < decoder->context_count; i++)
        PC_TRY(decode_context(decoder, &cursor, &decoder->context_ids[i]));
    return pc_expect_end(&cursor, "the contexts");
}

struct profconv_error *pc_index_metadata(struct pc_decoder *decoder, struct pc_cursor metadata)
{
    if (pc_cursor_left(&metadata))
        PC_TRY(pc_new(&decoder->metadata_entries, decoder->syntax.key_count));
    while (pc_cursor_left(&metadata)) {
        uint32_t key = 0;
        PC_TRY(pc_read_index(&metadata, decoder->syntax.key_count, &key));
        decoder->metadata_entries[key] = metadata.at;
        PC_TRY(pc_decode_metadata(&decoder->syntax, &metadata, NULL));
    }
    return NULL;
}

struct profconv_error *pc_decoder_intern_key(struct pc_decoder *decoder, uint32_t key,
                                             pc_context *ret)
{
    struct pc_samples *samples = decoder->filler.samples;
    if (!samples->has_contexts)
        return pc_context_intern(&samples->contexts,
                                 (struct pc_context_key){.name = decoder->name_ids[key]}, ret);
    *ret = decoder->context_ids[key];
    return NULL;
}

/* Whole functions, which one worker decodes. */
struct chunk {
    struct pc_region region;
    PC_VECTOR(struct profconv_function) functions; /* named by their keys */
};

struct decoding {
    struct pc_decoder *decoder;
    PC_VECTOR(struct chunk) chunks;
    PC_VECTOR(struct profconv_sink) buffers; /* one for each worker, and last the metadata's */
    struct pc_cursor metadata;
};

static void decoding_deinit(struct decoding *self)
{
    for (size_t i = 0; i < self->chunks.count; i++)
        free(self->chunks.items[i].functions.items);
    for (size_t i = 0; i < self->buffers.count; i++)
        pc_buffer_deinit(&self->buffers.items[i]);
    free(self->chunks.items);
    free(self->buffers.items);
}

static struct profconv_error *cut_chunks(struct decoding *self)
{
    for (size_t i = 0; i < self->decoder->sections.count; i++) {
        struct pc_function_section *section = &self->decoder->sections.items[i];
        for (uint64_t start = 0, end = 0; start < section->region.size; start = end) {
            end = pc_next_function_start(section, start + CHUNK_SIZE);
            PC_TRY(pc_vector_push(&self->chunks,
                                  {.region = pc_region_part(section->region, start, end - start)}));
        }
        pc_free_owned(&section->starts);
    }
    return NULL;
}

/* Item 0 is the tables, and the others are the chunks, which wait here for the first of them to
 * index the metadata. */
static struct profconv_error *await_metadata(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct decoding *self = data;
    if (item != 1 || self->decoder->metadata.size == 0)
        return NULL;
    PC_TRY(pc_region_load(self->decoder->metadata, &self->buffers.items[self->buffers.count - 1],
                          &self->metadata));
    return pc_index_metadata(self->decoder, self->metadata);
}

static struct profconv_error *decode_item(void *data, unsigned worker, size_t item)
{
    struct decoding *self = data;
    struct pc_decoder *decoder = self->decoder;
    if (item == 0)
        return pc_decode_tables(decoder);
    struct chunk *chunk = &self->chunks.items[item - 1];
    struct pc_cursor cursor;
    struct pc_cursor metadata = self->metadata;
    PC_TRY(pc_region_load(chunk->region, &self->buffers.items[worker], &cursor));
    while (pc_cursor_left(&cursor)) {
        struct profconv_function function;
        PC_TRY(pc_decode_function(&decoder->syntax, &decoder->filler.workers[worker].adder, &cursor,
                                  &function));
        metadata.at = pc_metadata_entry(decoder, function.name);
        if (metadata.at)
            PC_TRY(pc_decode_metadata(&decoder->syntax, &metadata, &function));
        PC_TRY(pc_vector_append(&chunk->functions, &function, 1));
    }
    return NULL;
}

static struct profconv_error *hand_in(struct pc_decoder *decoder, struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->functions.count; i++) {
        struct profconv_function *function = &chunk->functions.items[i];
        pc_context key = PC_NO_CONTEXT;
        if (!pc_indexes_are_ids(decoder))
            PC_TRY(pc_adder_rename(&decoder->filler.workers[0].adder, decoder->name_ids, function));
        PC_TRY(pc_decoder_intern_key(decoder, function->name, &key));
        PC_TRY(pc_samples_filler_put(&decoder->filler, 0, key, function));
    }
    pc_free_owned(&chunk->functions.items);
    return NULL;
}

/* Nothing else shows that a raw file was cut between two functions. */
static struct profconv_error *check_count(struct pc_decoder *decoder, size_t found,
                                          const char *file)
{
    if (found >= decoder->promised_functions)
        return NULL;
    free(pc_take(&decoder->filler.samples->stored_summary));
    struct profconv_error *error =
        pc_error(MALFORMED,
                 "truncated or damaged: the summary tells of %" PRIu64
                 " functions, but %zu follow; copy or make the file again",
                 decoder->promised_functions, found);
    return pc_unless_forced(decoder->filler.session, pc_error_in_file(error, file));
}

struct profconv_error *pc_decoder_run(struct pc_decoder *decoder, const char *file)
{
    const struct profconv_session *session = decoder->filler.session;
    struct profconv_session alone = pc_single_threaded(session);
    PC_CLEANUP(decoding_deinit) struct decoding self = {.decoder = decoder};
    PC_TRY(cut_chunks(&self));
    PC_TRY(pc_vector_append(&self.buffers, NULL, pc_worker_count(session) + 1));
    bool is_small = self.chunks.count <= 1 && decoder->names.size < CHUNK_SIZE;
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = self.chunks.count + 1,
        .stages = {{.run = await_metadata, .in_order = true}, {.run = decode_item}},
    };
    PC_TRY(pc_pipeline_run(is_small ? &alone : session, &pipeline));
    pc_buffer_deinit(&self.buffers.items[self.buffers.count - 1]);

    size_t found = 0;
    for (size_t i = 0; i < self.chunks.count; i++)
        found += self.chunks.items[i].functions.count;
    PC_TRY(pc_samples_reserve(decoder->filler.samples, found));
    PC_TRY(pc_contexts_reserve(&decoder->filler.samples->contexts, found));
    for (size_t i = 0; i < self.chunks.count; i++)
        PC_TRY(hand_in(decoder, &self.chunks.items[i]));
    PC_TRY(check_count(decoder, found, file));
    return pc_samples_filler_finish(&decoder->filler, file);
}
