/* Decoding the summary and the tables, and sharing out the functions. */
#include "sample_binary/decode.h"

#include "encoding/file_end.h"
#include "sample_binary/decode_function.h"

enum { CHUNK_SIZE = 64 << 10, NAMES_PER_BATCH = 256 };

struct profconv_error *pc_decoder_init(struct pc_decoder *decoder,
                                       const struct profconv_session *session,
                                       struct profconv_profile *into)
{
    PC_TRY(pc_samples_create(&into->samples));
    PC_TRY(pc_samples_filler_init(&decoder->filler, session, into->samples));
    return pc_new(&decoder->buffers, pc_worker_count(session));
}

static void metadata_deinit(struct pc_metadata *metadata)
{
    pc_buffer_deinit(&metadata->buffer);
    pc_map_deinit(&metadata->offsets);
    *metadata = (struct pc_metadata){0};
}

void pc_decoder_deinit(struct pc_decoder *decoder)
{
    for (unsigned i = 0; decoder->buffers && i < pc_worker_count(decoder->filler.session); i++)
        pc_buffer_deinit(&decoder->buffers[i]);
    for (size_t i = 0; i < decoder->chunks.count; i++)
        free(decoder->chunks.items[i].functions.items);
    free(decoder->buffers);
    free(decoder->chunks.items);
    metadata_deinit(&decoder->metadata);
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

/* The table may be in any order, so this notes the first function in each CHUNK_SIZE bytes. */
static struct profconv_error *read_offsets(const struct pc_decoder *decoder,
                                           struct pc_cursor *cursor, uint64_t origin, uint64_t size,
                                           uint64_t *starts)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb32(cursor, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = 0;
        uint64_t offset = 0;
        PC_TRY(pc_read_index(cursor, pc_decoder_key_count(decoder), &index));
        PC_TRY(pc_read_uleb(cursor, &offset));
        offset -= origin;
        if (offset >= size)
            return pc_cursor_error(cursor, MALFORMED,
                                   "truncated or damaged: a function's offset lies outside the "
                                   "functions; copy or make the file again");
        uint64_t *start = &starts[offset / CHUNK_SIZE];
        *start = *start ? pc_min(*start, offset) : offset;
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
    size_t slot_count = functions.size / CHUNK_SIZE + 1;
    PC_FREED uint64_t *starts = NULL;
    PC_TRY(pc_new(&starts, slot_count + 1));
    if (offsets)
        PC_TRY(read_offsets(decoder, offsets, origin, functions.size, starts));
    starts[slot_count] = functions.size;
    uint64_t start = 0;
    for (size_t i = 1; i <= slot_count; i++) {
        if (starts[i] == 0)
            continue;
        PC_TRY(pc_vector_push(&decoder->chunks,
                              {.region = pc_region_part(functions, start, starts[i] - start)}));
        start = starts[i];
    }
    return NULL;
}

/* The table is read straight into the arena, where the names then stay. */
static struct profconv_error *decode_texts(struct pc_decoder *decoder, struct pc_cursor *cursor)
{
    struct pc_names *names = &decoder->filler.samples->names;
    void *bytes = NULL;
    PC_TRY(pc_store_allocation(&bytes, pc_arena_alloc(&names->arena, decoder->names.size)));
    PC_TRY(pc_region_copy(decoder->names, bytes, cursor));
    PC_TRY(pc_names_reserve(names, decoder->name_count));
    for (size_t first = 0; first < decoder->name_count; first += NAMES_PER_BATCH) {
        struct pc_spelling batch[NAMES_PER_BATCH];
        size_t count = pc_min(NAMES_PER_BATCH, decoder->name_count - first);
        for (size_t i = 0; i < count; i++) {
            struct pc_text text;
            PC_TRY(pc_read_string(cursor, &text));
            if (text.length > UINT32_MAX)
                return pc_cursor_error(cursor, LIMIT, "a name exceeds the limit of 4 GiB");
            batch[i] = pc_spelling_of(text);
        }
        PC_TRY(pc_names_intern_spellings(names, batch, count, PC_TEXT_IN_ARENA,
                                         &decoder->name_ids[first]));
    }
    return pc_names_take_numbers_for_guids(names);
}

static struct profconv_error *decode_guids(struct pc_decoder *decoder, struct profconv_sink *buffer,
                                           struct pc_cursor *cursor)
{
    PC_TRY(pc_region_load(decoder->names, buffer, cursor));
    for (uint32_t i = 0; i < decoder->name_count; i++) {
        uint64_t guid = 0;
        PC_TRY(decoder->name_encoding == PC_NAMES_AS_U64 ? pc_read_u64(cursor, &guid)
                                                         : pc_read_uleb(cursor, &guid));
        PC_TRY(pc_names_intern_guid(&decoder->filler.samples->names, guid, &decoder->name_ids[i]));
    }
    return NULL;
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
        PC_TRY(pc_read_index(cursor, decoder->name_count, &index));
        key.name = decoder->name_ids[index];
        PC_TRY(pc_context_intern(&decoder->filler.samples->contexts, key, &key.caller));
        PC_TRY(pc_read_location(cursor, &key.call_site));
    }
    *ret = key.caller;
    return NULL;
}

static struct profconv_error *decode_tables(struct pc_decoder *decoder,
                                            struct profconv_sink *buffer)
{
    struct pc_cursor cursor;
    PC_TRY(pc_new(&decoder->name_ids, decoder->name_count));
    PC_TRY(decoder->name_encoding == PC_NAMES_AS_TEXT ? decode_texts(decoder, &cursor)
                                                      : decode_guids(decoder, buffer, &cursor));
    PC_TRY(pc_expect_end(&cursor, "the names"));
    if (!decoder->contexts.source)
        return NULL;
    PC_TRY(pc_new(&decoder->context_ids, decoder->context_count));
    PC_TRY(pc_region_load(decoder->contexts, buffer, &cursor));
    for (uint32_t i = 0; i < decoder->context_count; i++)
        PC_TRY(decode_context(decoder, &cursor, &decoder->context_ids[i]));
    return pc_expect_end(&cursor, "the contexts");
}

/* Item 0 is the tables, and the others are the chunks, which wait here for the first of them. */
static struct profconv_error *prepare_item(void *decoder, unsigned worker, size_t item)
{
    (void)worker;
    return item == 1 ? pc_index_metadata(decoder) : NULL;
}

static struct profconv_error *decode_item(void *data, unsigned worker, size_t item)
{
    struct pc_decoder *decoder = data;
    if (item == 0)
        return decode_tables(decoder, &decoder->buffers[worker]);
    struct pc_function_chunk *chunk = &decoder->chunks.items[item - 1];
    struct pc_cursor cursor;
    PC_TRY(pc_region_load(chunk->region, &decoder->buffers[worker], &cursor));
    while (pc_cursor_left(&cursor)) {
        struct profconv_function function;
        PC_TRY(pc_decode_function(decoder, &decoder->filler.workers[worker].adder, &cursor,
                                  &function));
        PC_TRY(pc_vector_append(&chunk->functions, &function, 1));
    }
    return NULL;
}

static struct profconv_error *hand_in(struct pc_decoder *decoder,
                                      struct profconv_function *function)
{
    struct pc_samples *samples = decoder->filler.samples;
    /* A name's index is its id, unless the table holds a name twice. */
    if (pc_names_count(&samples->names) != decoder->name_count)
        PC_TRY(pc_adder_rename(&decoder->filler.workers[0].adder, decoder->name_ids, function));
    pc_context key = PC_NO_CONTEXT;
    if (samples->has_contexts)
        key = decoder->context_ids[function->name];
    else
        PC_TRY(pc_context_intern(&samples->contexts,
                                 (struct pc_context_key){.name = decoder->name_ids[function->name]},
                                 &key));
    return pc_samples_filler_put(&decoder->filler, 0, key, function);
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
    bool is_small = decoder->chunks.count <= 1 && decoder->names.size < CHUNK_SIZE;
    struct pc_pipeline pipeline = {
        .data = decoder,
        .item_count = decoder->chunks.count + 1,
        .stages = {{.run = prepare_item, .in_order = true}, {.run = decode_item}},
    };
    PC_TRY(pc_pipeline_run(is_small ? &alone : session, &pipeline));
    metadata_deinit(&decoder->metadata);

    size_t found = 0;
    for (size_t i = 0; i < decoder->chunks.count; i++) {
        struct pc_function_chunk *chunk = &decoder->chunks.items[i];
        for (size_t j = 0; j < chunk->functions.count; j++)
            PC_TRY(hand_in(decoder, &chunk->functions.items[j]));
        found += chunk->functions.count;
        free(pc_take(&chunk->functions.items));
    }
    PC_TRY(check_count(decoder, found, file));
    return pc_samples_filler_finish(&decoder->filler, file);
}
