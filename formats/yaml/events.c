#include "yaml/events.h"

/* Aliases of aliases grow exponentially, so they may stand for only so much text: this allowance,
 * and a multiple of what has been read. An event counts as a few bytes beside its text. */
enum { ALIAS_ALLOWANCE = 16 << 20, ALIAS_GROWTH = 100, EVENT_BYTES = 4 };

static int read_source(void *data, unsigned char *buffer, size_t capacity, size_t *ret_size)
{
    struct pc_yaml *yaml = data;
    *ret_size = pc_yaml_input_take(&yaml->rest, buffer, capacity);
    if (*ret_size == 0)
        yaml->source_error = profconv_source_read(yaml->source, buffer, capacity, ret_size);
    if (*ret_size)
        yaml->last_byte = buffer[*ret_size - 1];
    return yaml->source_error == NULL;
}

struct profconv_error *pc_yaml_init(struct pc_yaml *yaml, const struct profconv_session *session,
                                    struct profconv_source *source)
{
    yaml->session = session;
    yaml->source = source;
    yaml->has_parser = yaml_parser_initialize(&yaml->parser);
    if (!yaml->has_parser)
        return pc_out_of_memory();
    yaml_parser_set_input(&yaml->parser, read_source, yaml);
    return NULL;
}

void pc_yaml_deinit(struct pc_yaml *yaml)
{
    yaml_event_delete(&yaml->parsed);
    if (yaml->has_parser)
        yaml_parser_delete(&yaml->parser);
    pc_yaml_chunks_deinit(&yaml->chunks);
    free(yaml->kept.items);
    free(yaml->open_anchors.items);
    pc_yaml_anchors_deinit(&yaml->anchors);
    pc_arena_deinit(&yaml->texts);
}

struct profconv_error *pc_yaml_error_at(const struct pc_yaml *yaml,
                                        struct pc_yaml_position position,
                                        struct profconv_error *error)
{
    return pc_error_at_line(error, profconv_source_name(yaml->source), position.line,
                            position.column);
}

struct profconv_error *pc_yaml_unexpected(const struct pc_yaml *yaml, const char *expected)
{
    const struct pc_yaml_event *event = &yaml->event;
    const char *owner = yaml->key ? yaml->key : "the document";
    if (event->type == YAML_SCALAR_EVENT && event->text.length)
        return pc_yaml_error(yaml, event->position, MALFORMED, "%s needs %s, not '%.*s'", owner,
                             expected, PC_QUOTE(event->text));
    if (event->type == YAML_SCALAR_EVENT)
        return pc_yaml_error(yaml, event->position, MALFORMED, "%s needs %s, but is empty", owner,
                             expected);
    return pc_yaml_error(yaml, event->position, MALFORMED, "%s needs %s, not a %s", owner, expected,
                         event->type == YAML_MAPPING_START_EVENT ? "mapping" : "list");
}

static struct pc_yaml_position position_of(const struct pc_yaml *yaml, yaml_mark_t mark)
{
    return (struct pc_yaml_position){(uint32_t)(mark.line + 1 + pc_yaml_line_shift(&yaml->chunks)),
                                     (uint32_t)mark.column + 1};
}

static struct profconv_error *parser_error(struct pc_yaml *yaml)
{
    const yaml_parser_t *parser = &yaml->parser;
    if (yaml->source_error)
        return pc_take(&yaml->source_error);
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return pc_out_of_memory();
    if (parser->error == YAML_READER_ERROR)
        return pc_error_at_offset(
            pc_error(MALFORMED, "%s; YAML must be saved as UTF-8 text", parser->problem),
            profconv_source_name(yaml->source),
            parser->problem_offset + pc_yaml_offset_shift(&yaml->chunks));

    struct pc_yaml_position position = position_of(yaml, parser->problem_mark);
    if (strstr(parser->problem, "cannot start any token"))
        return pc_yaml_error(yaml, position, MALFORMED,
                             "%s; indent with spaces, not tabs, and put odd names in quotes",
                             parser->problem);
    /* What the lead opens began in some earlier chunk. */
    size_t lists = yaml->chunks.open_lists;
    if (!parser->context || parser->context_mark.line < lists ||
        (lists && parser->context_mark.line == lists &&
         strstr(parser->context, "block collection")))
        return pc_yaml_error(yaml, position, MALFORMED, "%s; check the indentation and the colons",
                             parser->problem);
    return pc_yaml_error(yaml, position, MALFORMED, "%s %s that starts on line %" PRIu32,
                         parser->problem, parser->context,
                         position_of(yaml, parser->context_mark).line);
}

static struct profconv_error *resolve_alias(struct pc_yaml *yaml)
{
    struct pc_text name = pc_text_of((const char *)yaml->parsed.data.alias.anchor);
    const struct pc_yaml_anchor *anchor = pc_yaml_anchors_find(&yaml->anchors, name);
    if (!anchor)
        return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                             "no value that ends before this alias has the anchor &%.*s",
                             PC_QUOTE(name));
    yaml->event.target = anchor->range;
    return NULL;
}

static struct profconv_error *open_anchor(struct pc_yaml *yaml, const yaml_char_t *name)
{
    struct pc_yaml_open_anchor anchor = {pc_text_of((const char *)name), yaml->kept.count,
                                         yaml->parser_depth};
    PC_TRY(pc_arena_copy_text(&yaml->texts, anchor.name.bytes, anchor.name.length,
                              &anchor.name.bytes));
    return pc_vector_push(&yaml->open_anchors, anchor);
}

/* Keeps the event for the open anchors, and closes the innermost if its value ends here. */
static struct profconv_error *keep_event(struct pc_yaml *yaml)
{
    struct pc_yaml_event event = yaml->event;
    if (event.type == YAML_SCALAR_EVENT)
        PC_TRY(pc_arena_copy_text(&yaml->texts, event.text.bytes, event.text.length,
                                  &event.text.bytes));
    PC_TRY(pc_vector_push(&yaml->kept, event));

    struct pc_yaml_open_anchor innermost = yaml->open_anchors.items[yaml->open_anchors.count - 1];
    if (innermost.depth != yaml->parser_depth)
        return NULL;
    yaml->open_anchors.count--;
    struct pc_yaml_anchor *anchor = NULL;
    PC_TRY(pc_yaml_anchors_insert(&yaml->anchors, innermost.name, &anchor));
    anchor->range = (struct pc_yaml_range){innermost.start, yaml->kept.count};
    return NULL;
}

static struct profconv_error *parse_event(struct pc_yaml *yaml)
{
    yaml_event_t *parsed = &yaml->parsed;
    yaml_event_delete(parsed);
    if (!yaml_parser_parse(&yaml->parser, parsed))
        return parser_error(yaml);
    const yaml_char_t *anchor = pc_yaml_take_event(parsed, &yaml->event);
    yaml->event.position.line += (uint32_t)pc_yaml_line_shift(&yaml->chunks);
    if (parsed->type == YAML_ALIAS_EVENT)
        PC_TRY(resolve_alias(yaml));
    if (anchor)
        PC_TRY(open_anchor(yaml, anchor));
    yaml->parser_depth += (size_t)pc_yaml_depth_change(parsed->type);
    return yaml->open_anchors.count ? keep_event(yaml) : NULL;
}

static struct profconv_error *replay_event(struct pc_yaml *yaml)
{
    yaml->event = yaml->kept.items[yaml->replay.start++];
    yaml->replayed_bytes +=
        EVENT_BYTES + (yaml->event.type == YAML_SCALAR_EVENT ? yaml->event.text.length : 0);
    if (yaml->replayed_bytes <= ALIAS_ALLOWANCE + ALIAS_GROWTH * pc_source_position(yaml->source))
        return NULL;
    return pc_yaml_error(yaml, position_of(yaml, yaml->parsed.start_mark), LIMIT,
                         "aliases expand to more than %d times the size of the file", ALIAS_GROWTH);
}

static struct profconv_error *take_from_chunks(struct pc_yaml *yaml)
{
    PC_TRY(pc_yaml_chunks_next(&yaml->chunks, yaml->session, yaml->source, &yaml->event));
    if (yaml->event.type != YAML_NO_EVENT)
        return NULL;
    yaml->is_past_chunks = true;
    yaml->rest = pc_yaml_chunks_rest(&yaml->chunks);
    for (size_t left = pc_yaml_lead_events(yaml->chunks.open_lists); left; left--)
        PC_TRY(parse_event(yaml));
    return parse_event(yaml);
}

struct profconv_error *pc_yaml_advance(struct pc_yaml *yaml)
{
    if (!yaml->is_past_chunks)
        return take_from_chunks(yaml);
    return yaml->replay.start < yaml->replay.end ? replay_event(yaml) : parse_event(yaml);
}

bool pc_yaml_is_null(const struct pc_yaml_event *event)
{
    return event->type == YAML_SCALAR_EVENT && event->is_plain &&
           (event->text.length == 0 || pc_text_is(event->text, "~") ||
            pc_text_is(event->text, "null"));
}
