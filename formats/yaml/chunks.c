#include "yaml/chunks.h"

#include "support/base/limits.h"
#include "support/base/table.h"
#include "support/base/workers.h"
#include "yaml/simple_mappings.h"

#include <stdio.h>

/* The events are read by one thread, which more workers than these would only wait for. */
enum { CHUNK_SIZE = 64 << 10, CHUNKS_PER_WORKER = 8, MOST_WORKERS = 8 };

/* Cuts expect LLVM's layout, in which each mapping or list is indented by two more. */
enum { STEP = 2, MOST_INDENT = 8, MOST_LISTS = 2 };

struct pc_yaml_chunk {
    struct pc_yaml_input input;
    size_t size, lines;
    size_t lists_before, lists_after;       /* that are open */
    PC_VECTOR(struct pc_yaml_event) events; /* none if the chunk does not count */
    struct pc_arena texts;
    struct pc_simple_mappings simple;
    char apart[PC_CACHE_LINE];
};

const yaml_char_t *pc_yaml_take_event(const yaml_event_t *parsed, struct pc_yaml_event *event)
{
    event->type = parsed->type;
    event->position = (struct pc_yaml_position){(uint32_t)parsed->start_mark.line + 1,
                                                (uint32_t)parsed->start_mark.column + 1};
    if (parsed->type == YAML_MAPPING_START_EVENT)
        return parsed->data.mapping_start.anchor;
    if (parsed->type == YAML_SEQUENCE_START_EVENT)
        return parsed->data.sequence_start.anchor;
    if (parsed->type != YAML_SCALAR_EVENT)
        return NULL;
    event->is_plain = parsed->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    event->text =
        (struct pc_text){(const char *)parsed->data.scalar.value, parsed->data.scalar.length};
    return parsed->data.scalar.anchor;
}

size_t pc_yaml_input_take(struct pc_yaml_input *input, void *buffer, size_t capacity)
{
    struct pc_text *text = input->lead.length ? &input->lead : &input->body;
    size_t size = pc_min(capacity, text->length);
    if (size) {
        memcpy(buffer, text->bytes, size);
        *text = pc_text_from(*text, size);
    }
    return size;
}

void pc_yaml_chunks_deinit(struct pc_yaml_chunks *chunks)
{
    for (size_t i = 0; i < chunks->round.count; i++) {
        free(chunks->round.items[i].events.items);
        pc_arena_deinit(&chunks->round.items[i].texts);
        pc_simple_mappings_deinit(&chunks->round.items[i].simple);
    }
    free(chunks->round.items);
    free(chunks->text.items);
}

static struct pc_text lead_for(const struct pc_yaml_chunks *chunks, size_t lists)
{
    return (struct pc_text){chunks->lead,
                            lists == MOST_LISTS ? strlen(chunks->lead) : lists * strlen("K:\n")};
}

struct pc_yaml_input pc_yaml_chunks_rest(const struct pc_yaml_chunks *chunks)
{
    struct pc_text text = {chunks->text.count ? chunks->text.items : "", chunks->text.count};
    return (struct pc_yaml_input){lead_for(chunks, chunks->open_lists),
                                  pc_text_from(text, chunks->passed)};
}

static int read_chunk(void *data, unsigned char *buffer, size_t capacity, size_t *ret_size)
{
    *ret_size = pc_yaml_input_take(data, buffer, capacity);
    return 1;
}

struct parsing {
    yaml_parser_t parser;
    bool has_parser;
    yaml_event_t parsed;
    size_t depth;
    size_t filled;        /* of the simple mappings */
    size_t regular_depth; /* to which the last mappings and lists to begin are as in a lead */
};

static void parsing_deinit(struct parsing *parsing)
{
    yaml_event_delete(&parsing->parsed);
    if (parsing->has_parser)
        yaml_parser_delete(&parsing->parser);
}

static void descend(struct parsing *parsing, size_t indent, bool is_block, bool is_list)
{
    size_t depth = parsing->depth++;
    size_t column = depth ? indent + STEP * (depth - 1) : 0;
    bool is_regular =
        is_block && is_list == depth % 2 && parsing->parsed.start_mark.column == column;
    if (parsing->regular_depth >= depth)
        parsing->regular_depth = depth + is_regular;
}

/* False for what later text may refer to, which no lead could stand for. */
static bool follow_shape(struct parsing *parsing, size_t indent)
{
    const yaml_event_t *parsed = &parsing->parsed;
    switch (parsed->type) {
    case YAML_DOCUMENT_START_EVENT:
        parsing->regular_depth = 0;
        return parsed->data.document_start.tag_directives.start ==
               parsed->data.document_start.tag_directives.end;
    case YAML_DOCUMENT_END_EVENT:
        parsing->regular_depth = parsed->data.document_end.implicit ? parsing->regular_depth : 0;
        return true;
    case YAML_MAPPING_START_EVENT:
        descend(parsing, indent,
                parsed->data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE &&
                    parsed->data.mapping_start.implicit,
                false);
        return true;
    case YAML_SEQUENCE_START_EVENT:
        descend(parsing, indent,
                parsed->data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE &&
                    parsed->data.sequence_start.implicit,
                true);
        return true;
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        parsing->depth--;
        return true;
    default:
        return parsed->type != YAML_ALIAS_EVENT;
    }
}

/* Drops the events that close what the next chunk goes on with, or else all. */
static void reopen_lists(struct pc_yaml_chunk *chunk, size_t regular_depth)
{
    size_t depth = 2 * chunk->lists_after;
    size_t closing = depth + 2; /* with the document's and the stream's */
    bool fits = regular_depth >= depth;
    for (size_t i = 0; fits && i < depth; i++)
        fits = chunk->events.items[chunk->events.count - closing + i].type ==
               (i % 2 ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT);
    chunk->events.count = fits ? chunk->events.count - closing : 0;
}

/* Follows the start of a mapping with its words, if it is the next of those that were emptied. */
static struct profconv_error *fill_mapping(struct pc_yaml_chunk *chunk, struct parsing *parsing,
                                           struct pc_yaml_position position)
{
    const struct pc_simple_mappings *simple = &chunk->simple;
    if (parsing->filled == simple->mappings.count ||
        parsing->parsed.data.mapping_start.style != YAML_FLOW_MAPPING_STYLE ||
        !PC_SAME_BYTES(simple->mappings.items[parsing->filled].position, position))
        return NULL;
    const struct pc_simple_mapping *mapping = &simple->mappings.items[parsing->filled++];
    for (size_t i = mapping->first_word; i < mapping->end_word; i++) {
        const struct pc_yaml_word *word = &simple->words.items[i];
        PC_TRY(pc_vector_push(&chunk->events,
                              {YAML_SCALAR_EVENT, true, word->position, .text = word->text}));
    }
    return NULL;
}

static struct profconv_error *parse_chunk(void *data, unsigned worker, size_t item)
{
    (void)worker;
    const struct pc_yaml_chunks *chunks = data;
    struct pc_yaml_chunk *chunk = &chunks->round.items[item];

    PC_CLEANUP(parsing_deinit) struct parsing parsing = {0};
    parsing.has_parser = yaml_parser_initialize(&parsing.parser);
    if (!parsing.has_parser)
        return pc_out_of_memory();
    PC_TRY(pc_simple_mappings_find(&chunk->simple, chunk->input.body,
                                   (uint32_t)chunk->lists_before + 1));
    chunk->input.body = pc_buffer_text(&chunk->simple.rest);
    yaml_parser_set_input(&parsing.parser, read_chunk, &chunk->input);
    pc_arena_deinit(&chunk->texts);
    chunk->events.count = 0;
    while (parsing.parsed.type != YAML_STREAM_END_EVENT) {
        struct pc_yaml_event event = {0};
        yaml_event_delete(&parsing.parsed);
        if (!yaml_parser_parse(&parsing.parser, &parsing.parsed) ||
            pc_yaml_take_event(&parsing.parsed, &event) ||
            !follow_shape(&parsing, chunks->indent) || parsing.depth > PC_MAX_NESTING) {
            chunk->events.count = 0;
            return NULL;
        }
        if (event.type == YAML_SCALAR_EVENT)
            PC_TRY(pc_arena_copy_text(&chunk->texts, event.text.bytes, event.text.length,
                                      &event.text.bytes));
        PC_TRY(pc_vector_push(&chunk->events, event));
        if (event.type == YAML_MAPPING_START_EVENT)
            PC_TRY(fill_mapping(chunk, &parsing, event.position));
    }
    chunk->lines = parsing.parsed.start_mark.line - chunk->lists_before;
    reopen_lists(chunk, parsing.regular_depth);
    if (parsing.filled < chunk->simple.mappings.count) /* one lay within a text */
        chunk->events.count = 0;
    return NULL;
}

/* Moves `rest` on to the next line that starts an item, and returns its indentation. */
static size_t next_item(struct pc_text *rest)
{
    for (struct pc_text line; pc_take_line(rest, &line);) {
        size_t blanks = 0;
        while (blanks < rest->length && rest->bytes[blanks] == ' ')
            blanks++;
        if (pc_text_starts_with(pc_text_from(*rest, blanks), "- "))
            return blanks;
    }
    return SIZE_MAX;
}

/* Leaves the start of the next chunk in `text`, and returns how many lists are open there, or 0. */
static size_t cut_chunk(struct pc_text *text, size_t indent)
{
    *text = pc_text_from(*text, pc_min(CHUNK_SIZE, text->length));
    for (size_t found = 0; (found = next_item(text)) != SIZE_MAX;) {
        /* Before its first item, a list is not open yet. */
        bool is_first = text->bytes[text->bytes[-2] == '\r' ? -3 : -2] == ':';
        if (!is_first && (found == indent || found == indent + 2 * (size_t)STEP))
            return found == indent ? 1 : MOST_LISTS;
    }
    return 0;
}

static struct profconv_error *refill(struct pc_yaml_chunks *chunks, struct profconv_source *source,
                                     size_t size)
{
    size_t kept = chunks->text.count - chunks->passed;
    size_t added = 0;
    if (chunks->passed)
        memmove(chunks->text.items, chunks->text.items + chunks->passed, kept);
    chunks->text.count = kept;
    chunks->passed = 0;
    PC_TRY(pc_vector_reserve(&chunks->text, size));
    PC_TRY(profconv_source_read(source, chunks->text.items + kept, size, &added));
    chunks->text.count += added;
    return NULL;
}

static struct profconv_error *parse_round(struct pc_yaml_chunks *chunks,
                                          const struct profconv_session *session,
                                          struct profconv_source *source)
{
    chunks->chunk_count = chunks->chunk = 0;
    if (pc_worker_count(session) == 1)
        return NULL;
    PC_TRY(refill(chunks, source,
                  pc_min(pc_worker_count(session), MOST_WORKERS) * CHUNKS_PER_WORKER * CHUNK_SIZE));
    struct pc_text rest = pc_yaml_chunks_rest(chunks).body;
    if (chunks->open_lists == 0) {
        struct pc_text head = rest;
        chunks->indent = pc_min(next_item(&head), MOST_INDENT);
        (void)snprintf(chunks->lead, sizeof chunks->lead, "K:\n%*s- K:\n", (int)chunks->indent, "");
    }
    for (size_t before = chunks->open_lists;;) {
        const char *start = rest.bytes;
        size_t after = cut_chunk(&rest, chunks->indent);
        if (after == 0)
            break;
        PC_TRY(pc_vector_extend_to(&chunks->round, chunks->chunk_count + 1));
        struct pc_yaml_chunk *chunk = &chunks->round.items[chunks->chunk_count++];
        chunk->input =
            (struct pc_yaml_input){lead_for(chunks, before), pc_text_between(start, rest.bytes)};
        chunk->size = chunk->input.body.length;
        chunk->lists_before = before;
        before = chunk->lists_after = after;
    }
    return pc_for_each(session, chunks->chunk_count, parse_chunk, chunks);
}

static void pass_chunk(struct pc_yaml_chunks *chunks)
{
    const struct pc_yaml_chunk *chunk = &chunks->round.items[chunks->chunk++];
    chunks->passed += chunk->size;
    chunks->passed_bytes += chunk->size;
    chunks->passed_lines += chunk->lines;
    chunks->open_lists = chunk->lists_after;
    chunks->event = pc_yaml_lead_events(chunks->open_lists);
}

struct profconv_error *pc_yaml_chunks_next(struct pc_yaml_chunks *chunks,
                                           const struct profconv_session *session,
                                           struct profconv_source *source,
                                           struct pc_yaml_event *ret)
{
    if (chunks->chunk_count && chunks->event == chunks->round.items[chunks->chunk].events.count)
        pass_chunk(chunks);
    if (chunks->chunk == chunks->chunk_count)
        PC_TRY(parse_round(chunks, session, source));
    ret->type = YAML_NO_EVENT;
    if (chunks->chunk_count == 0 || chunks->round.items[chunks->chunk].events.count == 0)
        return NULL;
    *ret = chunks->round.items[chunks->chunk].events.items[chunks->event++];
    ret->position.line += (uint32_t)pc_yaml_line_shift(chunks);
    return NULL;
}
