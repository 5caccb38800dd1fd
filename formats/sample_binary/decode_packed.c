/* Leaving the functions as the file spells them. The table of offsets says where each lies, and
 * only its key and total are read until it is unpacked. */
#include "model/saturation.h"
#include "sample_binary/decode.h"

/* Less than this is read sooner than a thread starts. */
enum { SMALL_SIZE = 64 << 10 };

struct packed_file {
    struct pc_packed_functions base;
    const struct profconv_session *session;
    struct pc_function_syntax syntax;
    const uint8_t *metadata_end;
    atomic_bool has_saturated;
    struct packed_function {
        const struct pc_cursor *section;
        const uint8_t *bytes, *metadata;
    } *functions;
};

static struct profconv_error *unpack(struct pc_packed_functions *self, size_t index,
                                     struct pc_unpacker *unpacker)
{
    struct packed_file *file = (struct packed_file *)self;
    const struct packed_function *function = &file->functions[index];
    struct pc_adder adder = pc_absorbing_adder(&unpacker->arena);
    struct pc_cursor cursor = *function->section;
    cursor.at = function->bytes;
    cursor.end = cursor.at + self->sizes[index];
    PC_TRY(pc_decode_function(&file->syntax, &adder, &cursor, &unpacker->function));
    PC_TRY(pc_expect_end(&cursor, "a function"));
    if (adder.losses.saturated && !atomic_exchange(&file->has_saturated, true))
        pc_warn_of_saturation(file->session, cursor.file);
    if (!function->metadata || unpacker->skips_metadata)
        return NULL;
    cursor = pc_cursor_over(cursor.file, function->metadata,
                            (size_t)(file->metadata_end - function->metadata));
    return pc_decode_metadata(&file->syntax, &cursor, &unpacker->function);
}

struct packing {
    struct pc_decoder *decoder;
    struct pc_arena *arena;
    struct packed_file *file;
    struct pc_cursor *sections;
    char *name_room; /* where the texts will be interned, or NULL */
};

static struct profconv_error *load(struct pc_arena *arena, struct pc_region region,
                                   struct pc_cursor *ret)
{
    void *bytes = pc_arena_alloc(arena, region.size);
    return bytes ? pc_region_copy(region, bytes, ret) : pc_out_of_memory();
}

/* One worker takes the tables. Another asks for their pages, which is half of that work, and then
 * takes the rest. */
static struct profconv_error *load_part(void *data, unsigned worker, size_t item)
{
    (void)worker;
    const struct packing *self = data;
    struct pc_decoder *decoder = self->decoder;
    if (item == 0)
        return pc_decode_tables(decoder);
    if (self->name_room)
        pc_populate(self->name_room, decoder->names.size);
    for (size_t i = 0; i < decoder->sections.count; i++) {
        PC_TRY(load(self->arena, decoder->sections.items[i].region, &self->sections[i]));
        self->sections[i].file = decoder->filler.samples->file;
    }
    if (decoder->metadata.size == 0)
        return NULL;
    struct pc_cursor metadata;
    PC_TRY(load(self->arena, decoder->metadata, &metadata));
    self->file->metadata_end = metadata.end;
    return pc_index_metadata(decoder, metadata);
}

/* A function that came before adds nothing to the profile. */
static struct profconv_error *add_function(const struct packing *self,
                                           const struct pc_cursor *section, uint64_t start,
                                           uint64_t end)
{
    struct pc_decoder *decoder = self->decoder;
    struct pc_cursor cursor = *section;
    uint64_t head = 0;
    uint32_t key = 0;
    pc_context context = PC_NO_CONTEXT;
    struct profconv_function *function = NULL;
    size_t index = decoder->filler.samples->functions.count;
    cursor.at += start;
    self->file->base.sizes[index] = end - start;
    PC_TRY(pc_decode_head(&decoder->syntax, &cursor, &head, &key));
    self->file->functions[index] =
        (struct packed_function){section, section->at + start, pc_metadata_entry(decoder, key)};
    PC_TRY(pc_decoder_intern_key(decoder, key, &context));
    PC_TRY(pc_samples_function(decoder->filler.samples, context, &function));
    return pc_read_uleb(&cursor, &function->total);
}

/* 0 if a section does not start with a function that its table knows. */
static size_t count_functions(const struct pc_decoder *decoder)
{
    size_t count = 0;
    for (size_t i = 0; i < decoder->sections.count; i++) {
        const struct pc_function_section *section = &decoder->sections.items[i];
        if (pc_next_function_start(section, 0) != 0)
            return 0;
        for (uint64_t at = 0; at < section->region.size; count++)
            at = pc_next_function_start(section, at + 1);
    }
    return count;
}

static struct profconv_error *add_functions(const struct packing *self, size_t count)
{
    struct pc_decoder *decoder = self->decoder;
    PC_TRY(pc_arena_new(self->arena, &self->file->functions, count));
    PC_TRY(pc_arena_new(self->arena, &self->file->base.sizes, count));
    PC_TRY(pc_samples_reserve(decoder->filler.samples, count));
    PC_TRY(pc_contexts_reserve(&decoder->filler.samples->contexts, count));
    for (size_t i = 0; i < decoder->sections.count; i++) {
        const struct pc_function_section *section = &decoder->sections.items[i];
        for (uint64_t start = 0, end = 0; start < section->region.size; start = end) {
            end = pc_next_function_start(section, start + 1);
            PC_TRY(add_function(self, &self->sections[i], start, end));
        }
    }
    return NULL;
}

struct profconv_error *pc_decoder_pack(struct pc_decoder *decoder, const char *file,
                                       bool *ret_is_packed)
{
    const struct profconv_session *session = decoder->filler.session;
    struct pc_samples *samples = decoder->filler.samples;
    size_t count = count_functions(decoder);
    *ret_is_packed = false;
    if (count == 0 || count < decoder->promised_functions)
        return NULL;

    struct packing self = {decoder, .arena = &decoder->filler.workers[0].arena};
    struct profconv_session alone = pc_single_threaded(session);
    PC_TRY(pc_copy_string(file, &samples->file));
    PC_TRY(pc_arena_new(self.arena, &self.file, 1));
    PC_TRY(pc_arena_new(self.arena, &self.sections, decoder->sections.count));
    if (decoder->name_encoding == PC_NAMES_AS_TEXT && decoder->interned == &samples->names) {
        PC_TRY(pc_arena_reserve(&samples->names.arena, decoder->names.size));
        self.name_room = samples->names.arena.next;
    }
    PC_TRY(pc_for_each(decoder->names.size < SMALL_SIZE ? &alone : session, 2, load_part, &self));
    PC_TRY(add_functions(&self, count));

    self.file->base.unpack = unpack;
    self.file->base.names = decoder->interned;
    self.file->session = session;
    self.file->syntax = decoder->syntax;
    if (!pc_indexes_are_ids(decoder))
        PC_TRY(pc_arena_copy(self.arena, &self.file->syntax.name_ids, decoder->name_ids,
                             decoder->syntax.name_count));
    samples->packed = &self.file->base;
    *ret_is_packed = samples->functions.count == count;
    return NULL;
}
