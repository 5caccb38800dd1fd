/* Turning the lines of one chunk into functions. */
#include "model/samples/survey.h"
#include "sample_text/sample_text.h"
#include "support/base/limits.h"

struct pc_open_function {
    struct profconv_function function;
    size_t indent; /* of its header */
    size_t first_line, first_target, first_vtable, first_inlinee;
};

void pc_text_parser_deinit(struct pc_text_parser *parser)
{
    free(parser->functions.items);
    free(parser->names.items);
    free(parser->open.items);
    free(parser->lines.items);
    free(parser->targets.items);
    free(parser->vtables.items);
    free(parser->inlinees.items);
}

static inline void skip_blanks(struct pc_text *text)
{
    while (text->length && pc_is_blank(text->bytes[0]))
        *text = pc_text_from(*text, 1);
}

static inline bool is_at_word_end(struct pc_text text)
{
    return text.length == 0 || pc_is_blank(text.bytes[0]);
}

/* Takes ":123" from the end. */
static inline bool take_last_number(struct pc_text *text, uint64_t *ret)
{
    size_t start = text->length;
    while (start && pc_is_digit(text->bytes[start - 1]))
        start--;
    struct pc_text digits = pc_text_from(*text, start);
    if (start == 0 || text->bytes[start - 1] != ':' || !pc_take_decimal(&digits, ret))
        return false;
    text->length = start - 1;
    return true;
}

bool pc_parse_text_header(struct pc_text line, struct pc_text_header *ret)
{
    if (!take_last_number(&line, &ret->head) || !take_last_number(&line, &ret->total))
        return false;
    ret->is_context = pc_take_prefix(&line, "[");
    if (ret->is_context && !pc_text_ends_with(line, "]"))
        return false;
    ret->name = (struct pc_text){line.bytes, line.length - ret->is_context};
    return ret->name.length > 0;
}

bool pc_take_text_target(struct pc_text *text, struct pc_text *ret_name, uint64_t *ret_count)
{
    const char *end = text->bytes + text->length;
    for (const char *colon = text->bytes; (colon = memchr(colon, ':', (size_t)(end - colon)));
         colon++) {
        struct pc_text rest = pc_text_between(colon + 1, end);
        if (colon > text->bytes && pc_take_decimal(&rest, ret_count) && is_at_word_end(rest)) {
            *ret_name = pc_text_between(text->bytes, colon);
            *text = rest;
            return true;
        }
    }
    return false;
}

bool pc_starts_with_count(struct pc_text text)
{
    uint64_t count = 0;
    return pc_take_decimal(&text, &count) && is_at_word_end(text);
}

__attribute__((cold)) static struct profconv_error *expected(const char *what, struct pc_text found)
{
    return pc_error(MALFORMED, "expected %s, not '%.*s'", what, PC_QUOTE(found));
}

static inline struct profconv_error *add_name(struct pc_text_parser *parser, struct pc_text text,
                                              pc_name *ret)
{
    *ret = (pc_name)parser->names.count;
    return pc_vector_push(&parser->names, pc_spelling_of(text));
}

static inline struct profconv_error *open_function(struct pc_text_parser *parser, size_t indent,
                                                   struct profconv_function **ret)
{
    if (parser->open.count > PC_MAX_NESTING)
        return pc_error(LIMIT, "inlining exceeds the limit of %d levels", PC_MAX_NESTING);
    PC_TRY(pc_vector_reserve(&parser->open, 1));
    struct pc_open_function *open = &parser->open.items[parser->open.count++];
    open->function = (struct profconv_function){0};
    open->indent = indent;
    open->first_line = parser->lines.count;
    open->first_target = parser->targets.count;
    open->first_vtable = parser->vtables.count;
    open->first_inlinee = parser->inlinees.count;
    *ret = &open->function;
    return NULL;
}

/* Moves the top of a stack, from index `first`, to an array in the arena. */
#define POP_ARRAY(parser, stack, first, array, length)                                             \
    do {                                                                                           \
        (length) = (uint32_t)((parser)->stack.count - (first));                                    \
        (parser)->stack.count = (first);                                                           \
        if (length)                                                                                \
            PC_TRY(                                                                                \
                pc_arena_copy((parser)->arena, &(array), &(parser)->stack.items[first], length));  \
    } while (0)

static struct profconv_error *close_function(struct pc_text_parser *parser)
{
    struct pc_open_function *open = &parser->open.items[--parser->open.count];
    struct profconv_function *function = &open->function;
    POP_ARRAY(parser, lines, open->first_line, function->lines, function->line_count);
    POP_ARRAY(parser, inlinees, open->first_inlinee, function->inlinees, function->inlinee_count);
    if (parser->targets.count > open->first_target || parser->vtables.count > open->first_vtable) {
        struct pc_calls calls = {0};
        POP_ARRAY(parser, targets, open->first_target, calls.targets, calls.target_count);
        POP_ARRAY(parser, vtables, open->first_vtable, calls.vtables, calls.vtable_count);
        PC_TRY(pc_function_set_calls(parser->arena, function, calls));
    }
    if (parser->open.count)
        return pc_vector_append(&parser->inlinees, function, 1);
    parser->functions.items[parser->functions.count - 1].function = *function;
    return NULL;
}

/* A line belongs to the nearest header above it that is indented less. */
static inline struct profconv_error *close_from(struct pc_text_parser *parser, size_t indent)
{
    while (parser->open.count && parser->open.items[parser->open.count - 1].indent >= indent)
        PC_TRY(close_function(parser));
    return NULL;
}

static struct profconv_error *parse_header(struct pc_text_parser *parser, struct pc_text line,
                                           uint64_t line_number)
{
    struct pc_parsed_function parsed = {.line_number = line_number};
    if (!pc_parse_text_header(line, &parsed.header))
        return expected("NAME:TOTAL:HEAD, or a line indented by spaces", line);
    struct profconv_function *function = NULL;
    PC_TRY(pc_vector_append(&parser->functions, &parsed, 1));
    PC_TRY(open_function(parser, 0, &function));
    function->total = parsed.header.total;
    return pc_function_set_head(parser->arena, function, parsed.header.head);
}

static struct profconv_error *parse_metadata(struct pc_text_parser *parser, struct pc_text line)
{
    /* The writer works this mark out anew. */
    if (pc_text_is(line, PC_TEXT_FLAT))
        return NULL;
    struct pc_text rest = line;
    bool is_checksum = pc_take_prefix(&rest, PC_TEXT_CHECKSUM);
    if (!is_checksum && !pc_take_prefix(&rest, PC_TEXT_ATTRIBUTES))
        return expected(PC_TEXT_CHECKSUM " N, " PC_TEXT_ATTRIBUTES " N or " PC_TEXT_FLAT, line);
    uint64_t value = 0;
    skip_blanks(&rest);
    if (!pc_take_decimal(&rest, &value) || rest.length || (!is_checksum && value > UINT32_MAX))
        return expected(is_checksum ? "a checksum of 64 bits" : "attributes of 32 bits", line);

    struct profconv_function *function = &parser->open.items[parser->open.count - 1].function;
    if (is_checksum) {
        function->checksum = value;
        parser->functions.items[parser->functions.count - 1].has_checksum = true;
    } else {
        function->attributes = (uint32_t)value;
        parser->has_inlining_advice |= (value & PROFCONV_SHOULD_BE_INLINED) != 0;
    }
    return NULL;
}

static struct profconv_error *parse_targets(struct pc_text_parser *parser, struct pc_text text,
                                            struct profconv_location location, bool are_vtables)
{
    __typeof__(parser->targets) *stack = are_vtables ? &parser->vtables : &parser->targets;
    for (skip_blanks(&text); text.length; skip_blanks(&text)) {
        struct pc_call_target target = {.location = location};
        struct pc_text name;
        if (!pc_take_text_target(&text, &name, &target.count))
            return expected("NAME:COUNT, with a count below 2^64", text);
        PC_TRY(add_name(parser, name, &target.name));
        PC_TRY(pc_vector_append(stack, &target, 1));
    }
    return NULL;
}

static struct profconv_error *parse_inlinee(struct pc_text_parser *parser, struct pc_text text,
                                            struct profconv_location location, size_t indent)
{
    uint64_t total = 0;
    struct pc_text name = text;
    if (!take_last_number(&name, &total) || name.length == 0)
        return expected("a count below 2^64, or an inlinee as NAME:TOTAL", text);
    struct profconv_function *inlinee = NULL;
    PC_TRY(open_function(parser, indent, &inlinee));
    inlinee->location = location;
    inlinee->total = total;
    return add_name(parser, name, &inlinee->name);
}

static inline struct profconv_error *parse_located(struct pc_text_parser *parser,
                                                   struct pc_text line, size_t indent)
{
    struct pc_text rest = line;
    struct profconv_location location;
    if (!pc_take_location(&rest, &location) || !pc_take_prefix(&rest, ":"))
        return expected("OFFSET: or OFFSET.DISCRIMINATOR: on an indented line", line);
    if (location.line > PC_MAX_LINE_OFFSET && location.discriminator == 0)
        return pc_error(MALFORMED, "the line offset %" PRIu32 " exceeds %d", location.line,
                        PC_MAX_LINE_OFFSET);
    skip_blanks(&rest);

    struct pc_text targets = rest;
    uint64_t count = 0;
    if (pc_take_decimal(&targets, &count) && is_at_word_end(targets)) {
        PC_TRY(pc_vector_push(&parser->lines, {location, count}));
        return targets.length ? parse_targets(parser, targets, location, false) : NULL;
    }
    if (pc_take_prefix(&rest, PC_TEXT_VTABLES))
        return parse_targets(parser, rest, location, true);
    return parse_inlinee(parser, rest, location, indent);
}

/* Eight at a time. The line's end or the chunk's margin stops it. */
static inline size_t count_spaces(const char *line)
{
    for (size_t count = 0;; count += 8) {
        uint64_t others = pc_load_u64(line + count) ^ UINT64_C(0x2020202020202020);
        if (others)
            return count + (size_t)__builtin_ctzll(others) / 8;
    }
}

static inline struct profconv_error *parse_line(struct pc_text_parser *parser, struct pc_text line,
                                                uint64_t line_number)
{
    (void)pc_take_prefix(&line, PC_BYTE_ORDER_MARK); /* of a file that was joined to another */
    size_t indent = count_spaces(line.bytes);
    struct pc_text content = pc_text_trim(pc_text_from(line, indent));
    if (content.length == 0 || content.bytes[0] == '#')
        return NULL;
    if (content.bytes != line.bytes + indent)
        return pc_error(MALFORMED, "the line is indented by a tab; use one space for each level");
    PC_TRY(close_from(parser, indent));
    if (indent == 0)
        return parse_header(parser, content, line_number);
    if (parser->open.count == 0)
        return expected("NAME:TOTAL:HEAD at the start of the line", line);
    return content.bytes[0] == '!' ? parse_metadata(parser, content)
                                   : parse_located(parser, content, indent);
}

static struct profconv_error *blame_truncation(struct profconv_error *error)
{
    if (profconv_error_code(error) != PROFCONV_ERROR_MALFORMED)
        return error;
    return pc_error_prefix(error, "the file seems truncated, as it ends within a line: ");
}

struct profconv_error *pc_text_parse(struct pc_text_parser *parser, const struct pc_chunk *chunk,
                                     const char *file, struct pc_arena *arena)
{
    /* This also keeps every array's length within 32 bits. */
    if (chunk->text.length > UINT32_MAX)
        return pc_error(LIMIT, "one function exceeds the limit of 4 GiB of text");
    const char *nul = memchr(chunk->text.bytes, '\0', chunk->text.length);
    if (nul)
        return pc_error_at_line(
            pc_error(MALFORMED, "the line holds a NUL byte; the file is damaged, or not UTF-8"),
            file, chunk->first_line + pc_count_newlines(pc_text_between(chunk->text.bytes, nul)),
            0);

    parser->arena = arena;
    parser->functions.count = parser->names.count = 0;
    struct pc_text rest = chunk->text;
    struct pc_text line;
    for (uint64_t number = chunk->first_line; pc_take_line(&rest, &line); number++) {
        struct profconv_error *error = parse_line(parser, line, number);
        if (!error)
            continue;
        if (rest.length == 0 && !pc_text_ends_with(chunk->text, "\n"))
            error = blame_truncation(error);
        return pc_error_at_line(error, file, number, 0);
    }
    return close_from(parser, 0);
}
