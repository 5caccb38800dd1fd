#include "sample_binary/decode_function.h"

#include "encoding/file_end.h"
#include "model/samples/function.h"
#include "model/samples/survey.h"
#include "sample_binary/layout.h"
#include "support/base/limits.h"

/* The fewest bytes that each can take. */
enum { LINE_SIZE = 4, TARGET_SIZE = 2, INLINEE_SIZE = 6, SITE_SIZE = 3 };

struct body_decoder {
    struct pc_cursor cursor;
    struct pc_adder *adder;
    struct pc_function_syntax syntax;
    PC_VECTOR(struct pc_call_target) targets; /* whose number the file does not give beforehand */
};

static void body_decoder_deinit(struct body_decoder *decoder)
{
    free(decoder->targets.items);
}

static struct profconv_error *too_deep(const struct pc_cursor *cursor)
{
    return pc_cursor_error(cursor, LIMIT, "inlining exceeds the limit of %d levels",
                           PC_MAX_NESTING);
}

static inline struct profconv_error *read_name(const struct pc_function_syntax *syntax,
                                               struct pc_cursor *cursor, pc_name *ret)
{
    PC_TRY(pc_read_index(cursor, syntax->name_count, ret));
    if (syntax->name_ids)
        *ret = syntax->name_ids[*ret];
    return NULL;
}

static inline struct profconv_error *read_line_location(struct pc_cursor *cursor,
                                                        struct profconv_location *ret)
{
    PC_TRY(pc_read_location(cursor, ret));
    if (ret->line > PC_MAX_LINE_OFFSET)
        return pc_cursor_error(cursor, MALFORMED, "damaged: the line offset %" PRIu32 " exceeds %d",
                               ret->line, PC_MAX_LINE_OFFSET);
    return NULL;
}

static struct profconv_error *read_targets(struct body_decoder *decoder,
                                           struct profconv_location location)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb_count(&decoder->cursor, TARGET_SIZE, &count));
    for (uint32_t i = 0; i < count; i++) {
        struct pc_call_target target = {.location = location};
        PC_TRY(read_name(&decoder->syntax, &decoder->cursor, &target.name));
        PC_TRY(pc_read_uleb(&decoder->cursor, &target.count));
        PC_TRY(pc_vector_append(&decoder->targets, &target, 1));
    }
    return NULL;
}

/* Moves the targets that were read to the function. */
static struct profconv_error *keep_targets(struct body_decoder *decoder,
                                           struct profconv_function *function, bool are_vtables)
{
    if (decoder->targets.count > UINT32_MAX)
        return pc_cursor_error(&decoder->cursor, LIMIT, "a function has more than 2^32 entries");
    struct pc_calls calls = pc_function_calls(function);
    PC_TRY(pc_arena_copy(decoder->adder->arena, are_vtables ? &calls.vtables : &calls.targets,
                         decoder->targets.items, decoder->targets.count));
    *(are_vtables ? &calls.vtable_count : &calls.target_count) = (uint32_t)decoder->targets.count;
    decoder->targets.count = 0;
    return pc_function_set_calls(decoder->adder->arena, function, calls);
}

/* Clears *is_normal unless the lines rise and have no targets. */
static inline struct profconv_error *read_lines(struct body_decoder *decoder,
                                                struct profconv_function *function, bool *is_normal)
{
    struct pc_cursor *cursor = &decoder->cursor;
    PC_TRY(pc_read_uleb_count(cursor, LINE_SIZE, &function->line_count));
    if (function->line_count == 0)
        return NULL;
    struct pc_line *line =
        pc_arena_alloc(decoder->adder->arena, function->line_count * sizeof *line);
    if (!line)
        return pc_out_of_memory();
    function->lines = line;
    uint64_t least = 0;
    for (const struct pc_line *end = line + function->line_count; line < end; line++) {
        PC_TRY(read_line_location(cursor, &line->location));
        PC_TRY(pc_read_count(cursor, &line->count));
        *is_normal &= pc_location_order(line->location) >= least;
        least = pc_location_order(line->location) + 1;
        if (pc_cursor_left(cursor) && *cursor->at == 0)
            cursor->at++;
        else
            PC_TRY(read_targets(decoder, line->location));
    }
    *is_normal &= decoder->targets.count == 0;
    return decoder->targets.count ? keep_targets(decoder, function, false) : NULL;
}

static struct profconv_error *read_vtables(struct body_decoder *decoder,
                                           struct profconv_function *function)
{
    uint32_t site_count = 0;
    PC_TRY(pc_read_uleb_count(&decoder->cursor, SITE_SIZE, &site_count));
    for (uint32_t i = 0; i < site_count; i++) {
        struct profconv_location location = {0};
        PC_TRY(read_line_location(&decoder->cursor, &location));
        PC_TRY(read_targets(decoder, location));
    }
    return decoder->targets.count ? keep_targets(decoder, function, true) : NULL;
}

/* All that follows the name. */
static struct profconv_error *read_body(struct body_decoder *decoder,
                                        struct profconv_function *function, unsigned depth)
{
    bool is_normal = !decoder->syntax.has_vtables;
    PC_TRY(pc_read_count(&decoder->cursor, &function->total));
    PC_TRY(read_lines(decoder, function, &is_normal));
    PC_TRY(pc_read_uleb_count(&decoder->cursor, INLINEE_SIZE, &function->inlinee_count));
    if (function->inlinee_count) {
        if (depth == PC_MAX_NESTING)
            return too_deep(&decoder->cursor);
        function->inlinees = pc_arena_alloc(decoder->adder->arena,
                                            function->inlinee_count * sizeof *function->inlinees);
        if (!function->inlinees)
            return pc_out_of_memory();
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        struct profconv_function *inlinee = &function->inlinees[i];
        *inlinee = (struct profconv_function){0};
        PC_TRY(pc_read_location(&decoder->cursor, &inlinee->location));
        PC_TRY(read_name(&decoder->syntax, &decoder->cursor, &inlinee->name));
        is_normal &= i == 0 || pc_inlinee_key(inlinee - 1) < pc_inlinee_key(inlinee);
        PC_TRY(read_body(decoder, inlinee, depth + 1));
    }
    if (decoder->syntax.has_vtables)
        PC_TRY(read_vtables(decoder, function));
    return is_normal ? NULL : pc_adder_normalize(decoder->adder, function);
}

/* What belongs to a function without samples is read and dropped: `function` is then NULL. */
static struct profconv_error *read_metadata(const struct pc_function_syntax *syntax,
                                            struct pc_cursor *cursor,
                                            struct profconv_function *function, unsigned depth)
{
    uint64_t checksum = 0;
    uint32_t attributes = 0;
    uint32_t count = 0;
    if (syntax->metadata_flags & PC_METADATA_CHECKSUMS)
        PC_TRY(pc_read_count(cursor, &checksum));
    if (syntax->metadata_flags & PC_METADATA_ATTRIBUTES)
        PC_TRY(pc_read_uleb32(cursor, &attributes));
    if (!syntax->has_contexts)
        PC_TRY(pc_read_uleb32(cursor, &count));
    if (count && depth == PC_MAX_NESTING)
        return too_deep(cursor);

    struct pc_finder inlinees = {0};
    if (function) {
        function->checksum = checksum;
        function->attributes = attributes;
        inlinees = PC_FINDER(function->inlinees, function->inlinee_count, pc_inlinee_key);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct profconv_location location = {0};
        pc_name name = 0;
        PC_TRY(pc_read_location(cursor, &location));
        PC_TRY(read_name(syntax, cursor, &name));
        struct profconv_function *inlinee =
            function ? pc_find_key(&inlinees, pc_key_of(location, name)) : NULL;
        PC_TRY(read_metadata(syntax, cursor, inlinee, depth + 1));
    }
    return NULL;
}

struct profconv_error *pc_decode_metadata(const struct pc_function_syntax *syntax,
                                          struct pc_cursor *cursor,
                                          struct profconv_function *function)
{
    return read_metadata(syntax, cursor, function, 0);
}

struct profconv_error *pc_decode_head(const struct pc_function_syntax *syntax,
                                      struct pc_cursor *cursor, uint64_t *ret_head,
                                      uint32_t *ret_key)
{
    uint64_t start = pc_cursor_offset(cursor);
    PC_TRY(pc_read_uleb(cursor, ret_head));
    /* The functions of a raw file run to its end, where another file's magic would be a count. */
    if (*ret_head >> 8 == PC_SAMPLE_MAGIC >> 8)
        return pc_joined_files(cursor->file, start);
    return pc_read_index(cursor, syntax->key_count, ret_key);
}

struct profconv_error *pc_decode_function(const struct pc_function_syntax *syntax,
                                          struct pc_adder *adder, struct pc_cursor *cursor,
                                          struct profconv_function *ret)
{
    *ret = (struct profconv_function){0};
    uint64_t head = 0;
    PC_TRY(pc_decode_head(syntax, cursor, &head, &ret->name));
    PC_TRY(pc_function_set_head(adder->arena, ret, head));
    PC_CLEANUP(body_decoder_deinit) struct body_decoder body = {*cursor, adder, *syntax, {0}};
    PC_TRY(read_body(&body, ret, 0));
    *cursor = body.cursor;
    return NULL;
}
