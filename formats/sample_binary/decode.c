/* Decoding the summary and the tables, and sharing out the functions. */
#include "sample_binary/decode.h"

#include "encoding/file_end.h"
#include "model/samples/packed.h"
#include "sample_binary/decode_function.h"

enum { CHUNK_SIZE = 64 << 10, NAME_BYTES_PER_LOAD = 128 << 10, NAMES_PER_BATCH = 256 };

struct profconv_error *pc_decoder_init(struct pc_decoder *decoder,
                                       const struct profconv_session *session,
                                       struct profconv_profile *into)
{
    PC_TRY(pc_samples_create(&into->samples));
    PC_TRY(pc_samples_filler_init(&decoder->filler, session, into->samples));
    decoder->interned = &into->samples->names;
    return pc_new(&decoder->workers, pc_worker_count(session));
}

static void metadata_deinit(struct pc_metadata *metadata)
{
    pc_buffer_deinit(&metadata->buffer);
    free(metadata->by_key);
    *metadata = (struct pc_metadata){0};
}

void pc_decoder_deinit(struct pc_decoder *decoder)
{
    for (unsigned i = 0; decoder->workers && i < pc_worker_count(decoder->filler.session); i++) {
        pc_buffer_deinit(&decoder->workers[i].buffer);
        pc_arena_deinit(&decoder->workers[i].scratch);
    }
    for (size_t i = 0; i < decoder->chunks.count; i++)
        free(decoder->chunks.items[i].functions.items);
    free(decoder->workers);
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
        PC_TRY(pc_read_index(cursor, pc_decoder_syntax(decoder).key_count, &index));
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

static bool has_names_of_sum(const struct pc_decoder *decoder)
{
    return decoder->interned != &decoder->filler.samples->names;
}

/* Takes the names that end within the cursor, from index *next on. */
static struct profconv_error *intern_texts(struct pc_decoder *decoder, struct pc_cursor *cursor,
                                           uint32_t *next)
{
    for (size_t count = NAMES_PER_BATCH; count == NAMES_PER_BATCH; *next += (uint32_t)count) {
        struct pc_spelling batch[NAMES_PER_BATCH];
        for (count = 0; count < pc_min(NAMES_PER_BATCH, decoder->name_count - *next); count++) {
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
        PC_TRY(pc_names_reserve(decoder->interned, decoder->name_count));
    struct pc_region rest = decoder->names;
    struct pc_cursor cursor;
    uint64_t size = NAME_BYTES_PER_LOAD;
    for (uint32_t next = 0; next < decoder->name_count;) {
        PC_TRY(pc_region_load(pc_region_part(rest, 0, size), buffer, &cursor));
        PC_TRY(intern_texts(decoder, &cursor, &next));
        if (next < decoder->name_count && size >= rest.size)
            return pc_cursor_truncated(&cursor, pc_cursor_left(&cursor) + 1);
        size *= cursor.at == cursor.start ? 2 : 1;
        rest = pc_region_part(rest, pc_cursor_offset(&cursor) - rest.offset, UINT64_MAX);
    }
    PC_TRY(pc_region_load(rest, buffer, &cursor));
    PC_TRY(pc_expect_end(&cursor, "the names"));
    return has_names_of_sum(decoder) ? NULL : pc_names_take_numbers_for_guids(decoder->interned);
}

static struct profconv_error *decode_guids(struct pc_decoder *decoder, struct profconv_sink *buffer)
{
    struct pc_cursor cursor;
    PC_TRY(pc_region_load(decoder->names, buffer, &cursor));
    for (uint32_t i = 0; i < decoder->name_count; i++) {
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
    PC_TRY(decoder->name_encoding == PC_NAMES_AS_TEXT ? decode_texts(decoder, buffer)
                                                      : decode_guids(decoder, buffer));
    if (!decoder->contexts.source)
        return NULL;
    PC_TRY(pc_new(&decoder->context_ids, decoder->context_count));
    PC_TRY(pc_region_load(decoder->contexts, buffer, &cursor));
    for (uint32_t i = 0; i < decoder->context_count; i++)
        PC_TRY(decode_context(decoder, &cursor, &decoder->context_ids[i]));
    return pc_expect_end(&cursor, "the contexts");
}

/* What stays packed is read into the profile's arena, and anything else into `buffer`. */
static struct profconv_error *load(struct pc_decoder *decoder, unsigned worker,
                                   struct pc_region region, struct profconv_sink *buffer,
                                   struct pc_cursor *ret)
{
    if (!decoder->keeps_packed)
        return pc_region_load(region, buffer, ret);
    void *bytes = pc_arena_alloc(&decoder->filler.workers[worker].arena, region.size);
    return bytes ? pc_region_copy(region, bytes, ret) : pc_out_of_memory();
}

/* Item 0 is the tables, and the others are the chunks, which wait here for the first of them to
 * note where the entries of the metadata lie. */
static struct profconv_error *index_metadata(void *data, unsigned worker, size_t item)
{
    struct pc_decoder *decoder = data;
    struct pc_metadata *metadata = &decoder->metadata;
    if (item != 1 || metadata->region.size == 0)
        return NULL;
    struct pc_function_syntax syntax = pc_decoder_syntax(decoder);
    PC_TRY(load(decoder, worker, metadata->region, &metadata->buffer, &metadata->entries));
    PC_TRY(pc_new(&metadata->by_key, syntax.key_count));
    for (struct pc_cursor cursor = metadata->entries; pc_cursor_left(&cursor);) {
        uint32_t key = 0;
        PC_TRY(pc_read_index(&cursor, syntax.key_count, &key));
        metadata->by_key[key] = cursor.at;
        PC_TRY(pc_decode_metadata(&syntax, &cursor, NULL));
    }
    return NULL;
}

/* `entry` may be NULL. */
static struct profconv_error *apply_metadata(const struct pc_function_syntax *syntax,
                                             struct pc_cursor entries, const uint8_t *entry,
                                             struct profconv_function *function)
{
    entries.at = entry;
    return entry ? pc_decode_metadata(syntax, &entries, function) : NULL;
}

static const uint8_t *metadata_of(const struct pc_decoder *decoder, uint32_t key)
{
    return decoder->metadata.by_key ? decoder->metadata.by_key[key] : NULL;
}

/* A function that stays packed is decoded too, so that damage shows before any of it is used. */
static struct profconv_error *decode_item(void *data, unsigned worker, size_t item)
{
    struct pc_decoder *decoder = data;
    struct pc_decoder_worker *own = &decoder->workers[worker];
    if (item == 0)
        return decode_tables(decoder, &own->buffer);
    struct pc_function_chunk *chunk = &decoder->chunks.items[item - 1];
    struct pc_function_syntax syntax = pc_decoder_syntax(decoder);
    struct pc_adder *lasting = &decoder->filler.workers[worker].adder;
    struct pc_adder passing = pc_absorbing_adder(&own->scratch);
    struct pc_cursor cursor;
    PC_TRY(load(decoder, worker, chunk->region, &own->buffer, &cursor));
    while (pc_cursor_left(&cursor)) {
        struct pc_decoded_function decoded = {.bytes = cursor.at};
        struct profconv_function *function = &decoded.function;
        PC_TRY(pc_decode_function(&syntax, decoder->keeps_packed ? &passing : lasting, &cursor,
                                  function));
        decoded.size = (size_t)(cursor.at - decoded.bytes);
        if (decoder->keeps_packed) {
            function->lines = NULL;
            function->linkage = NULL;
            function->inlinees = NULL;
            pc_arena_clear(&own->scratch);
        } else {
            PC_TRY(apply_metadata(&syntax, decoder->metadata.entries,
                                  metadata_of(decoder, function->name), function));
        }
        PC_TRY(pc_vector_append(&chunk->functions, &decoded, 1));
    }
    pc_sum_losses_add(&lasting->losses, passing.losses);
    return NULL;
}

static struct profconv_error *intern_key(struct pc_decoder *decoder, uint32_t index,
                                         pc_context *ret)
{
    struct pc_samples *samples = decoder->filler.samples;
    if (!samples->has_contexts)
        return pc_context_intern(&samples->contexts,
                                 (struct pc_context_key){.name = decoder->name_ids[index]}, ret);
    *ret = decoder->context_ids[index];
    return NULL;
}

static struct profconv_error *hand_in(struct pc_decoder *decoder,
                                      struct profconv_function *function)
{
    /* A name's index is its id, unless the table holds a name twice. */
    if (pc_names_count(decoder->interned) != decoder->name_count)
        PC_TRY(pc_adder_rename(&decoder->filler.workers[0].adder, decoder->name_ids, function));
    pc_context key = PC_NO_CONTEXT;
    PC_TRY(intern_key(decoder, function->name, &key));
    return pc_samples_filler_put(&decoder->filler, 0, key, function);
}

struct packed_file {
    struct pc_packed_functions base;
    struct pc_function_syntax syntax;
    struct pc_cursor metadata;
    struct packed_function {
        const uint8_t *bytes, *metadata;
        size_t size;
    } *functions;
};

static struct profconv_error *unpack(const struct pc_packed_functions *self, size_t index,
                                     struct pc_adder *adder, struct profconv_function *ret)
{
    const struct packed_file *file = (const struct packed_file *)self;
    const struct packed_function *function = &file->functions[index];
    struct pc_cursor cursor = pc_cursor_over(NULL, function->bytes, function->size);
    PC_TRY(pc_decode_function(&file->syntax, adder, &cursor, ret));
    return apply_metadata(&file->syntax, file->metadata, function->metadata, ret);
}

static struct profconv_error *start_packed_file(struct pc_decoder *decoder, size_t count,
                                                struct packed_file **ret)
{
    struct pc_arena *arena = &decoder->filler.workers[0].arena;
    struct packed_file file = {.base = {unpack, has_names_of_sum(decoder)},
                               .syntax = pc_decoder_syntax(decoder),
                               .metadata = decoder->metadata.entries};
    file.metadata.file = NULL;
    PC_TRY(pc_arena_new(arena, &file.functions, count));
    if (has_names_of_sum(decoder) || pc_names_count(decoder->interned) != decoder->name_count)
        PC_TRY(pc_arena_copy(arena, &file.syntax.name_ids, decoder->name_ids, decoder->name_count));
    PC_TRY(pc_arena_copy(arena, ret, &file, 1));
    decoder->filler.samples->packed = &(*ret)->base;
    return NULL;
}

static struct profconv_error *hand_in_packed(struct pc_decoder *decoder, struct packed_file *file,
                                             const struct pc_decoded_function *decoded)
{
    struct pc_samples *samples = decoder->filler.samples;
    size_t index = samples->functions.count;
    pc_context key = PC_NO_CONTEXT;
    struct profconv_function *function = NULL;
    PC_TRY(intern_key(decoder, decoded->function.name, &key));
    PC_TRY(pc_samples_function(samples, key, &function));
    decoder->is_irregular |= samples->functions.count == index; /* it came before */
    function->total = decoded->function.total;
    function->line_count = decoded->function.line_count;
    function->inlinee_count = decoded->function.inlinee_count;
    file->functions[index] = (struct packed_function){
        decoded->bytes, metadata_of(decoder, decoded->function.name), decoded->size};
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
    bool is_small = decoder->chunks.count <= 1 && decoder->names.size < CHUNK_SIZE;
    struct pc_pipeline pipeline = {
        .data = decoder,
        .item_count = decoder->chunks.count + 1,
        .stages = {{.run = index_metadata, .in_order = true}, {.run = decode_item}},
    };
    PC_TRY(pc_pipeline_run(is_small ? &alone : session, &pipeline));

    size_t found = 0;
    for (size_t i = 0; i < decoder->chunks.count; i++)
        found += decoder->chunks.items[i].functions.count;
    struct packed_file *packed = NULL;
    if (decoder->keeps_packed)
        PC_TRY(start_packed_file(decoder, found, &packed));
    else
        metadata_deinit(&decoder->metadata);
    PC_TRY(pc_samples_reserve(decoder->filler.samples, found));
    PC_TRY(pc_contexts_reserve(&decoder->filler.samples->contexts, found));
    for (size_t i = 0; i < decoder->chunks.count; i++) {
        struct pc_function_chunk *chunk = &decoder->chunks.items[i];
        for (size_t j = 0; j < chunk->functions.count; j++)
            PC_TRY(packed ? hand_in_packed(decoder, packed, &chunk->functions.items[j])
                          : hand_in(decoder, &chunk->functions.items[j].function));
        free(pc_take(&chunk->functions.items));
    }
    decoder->is_irregular |= packed && found < decoder->promised_functions;
    if (decoder->is_irregular)
        return NULL;
    PC_TRY(check_count(decoder, found, file));
    return pc_samples_filler_finish(&decoder->filler, file);
}
