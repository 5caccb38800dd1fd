/* Parsing a repeated line once. A large profile is a few thousand lines of the form
 * "- { Key: value }" over and over, and libyaml takes most of the time. So the events of such a
 * line are kept, and the parser is given "- *12" in its place.
 *
 * That means the same wherever the line is an item of a list, and not part of a longer scalar.
 * Plain scalars end at a colon, so it is done only after a line that ends with one, or after
 * another item. The first character that could begin any other scalar, or an anchor, stops it for
 * good. */
#include "yaml/events.h"

enum { MAX_LINES = 1 << 16, MAX_DIGITS = 5 };

/* What is not ASCII stops it too, so that an error in the encoding has no alias after it. */
static bool stops_aliasing(struct pc_text text)
{
    bool stops = false;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t c = (uint8_t)text.bytes[i];
        stops |= (c < ' ' && c != '\t' && c != '\r' && c != '\n') || c > '~' || c == '\'' ||
                 c == '"' || c == '|' || c == '>' || c == '&' || c == '*';
    }
    return stops;
}

/* The part in braces, or nothing if the line has another form. */
static struct pc_text mapping_of(struct pc_text line)
{
    struct pc_text rest = pc_text_trim(line);
    if (pc_take_prefix(&rest, "- ") && pc_text_starts_with(rest, "{") &&
        pc_text_ends_with(rest, "}") && rest.length > MAX_DIGITS)
        return rest;
    return (struct pc_text){0};
}

/* Leaves *ret as it is if the mapping has a mistake, which the main parser will come to. */
static struct profconv_error *keep_events(struct pc_yaml *yaml, struct pc_text mapping,
                                          size_t column, struct pc_yaml_range *ret)
{
    PC_CLEANUP(yaml_parser_delete) yaml_parser_t parser = {0};
    if (!yaml_parser_initialize(&parser))
        return pc_out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)mapping.bytes, mapping.length);
    size_t start = yaml->kept.count;
    for (;;) {
        PC_CLEANUP(yaml_event_delete) yaml_event_t parsed = {0};
        if (!yaml_parser_parse(&parser, &parsed))
            return pc_yaml_lacked_memory(&parser) ? pc_out_of_memory() : NULL;
        if (parsed.type == YAML_STREAM_END_EVENT)
            break;
        struct pc_yaml_event event = pc_yaml_event_of(&parsed);
        event.place = (struct pc_yaml_place){0, event.place.column + (uint32_t)column};
        if (event.type == YAML_SCALAR_EVENT || pc_yaml_depth_change(event.type))
            PC_TRY(pc_yaml_keep(yaml, event));
    }
    *ret = (struct pc_yaml_range){start, yaml->kept.count};
    return NULL;
}

static struct profconv_error *remember(struct pc_yaml *yaml, struct pc_text line)
{
    struct pc_yaml_line *entry = NULL;
    bool is_one_item =
        pc_text_find(line, ": ") && !pc_text_find(line, "#") && !pc_text_find(line, "\r");
    if (!is_one_item || yaml->repeats.lines.count == MAX_LINES)
        return NULL;
    PC_TRY(pc_arena_copy_text(&yaml->texts, line.bytes, line.length, &line.bytes));
    return pc_yaml_lines_add(&yaml->repeats.lines, line, &entry);
}

/* Sets *ret to the line's entry if an alias can stand for its mapping. */
static struct profconv_error *look_up(struct pc_yaml *yaml, struct pc_text line,
                                      struct pc_text mapping, const struct pc_yaml_line **ret)
{
    struct pc_yaml_line *entry = pc_yaml_lines_find(&yaml->repeats.lines, line);
    if (!entry) {
        yaml->repeats.has_stopped = stops_aliasing(line);
        return remember(yaml, line);
    }
    if (!entry->is_seen_again)
        PC_TRY(keep_events(yaml, mapping, (size_t)(mapping.bytes - line.bytes), &entry->events));
    entry->is_seen_again = true;
    if (entry->events.end)
        *ret = entry;
    return NULL;
}

static void move_text(char **to, struct pc_text text)
{
    memmove(*to, text.bytes, text.length);
    *to += text.length;
}

/* Its digits come lowest first. */
static void put_alias(char **to, size_t index)
{
    *(*to)++ = '*';
    do {
        *(*to)++ = (char)('0' + index % 10);
        index /= 10;
    } while (index);
    *(*to)++ = '\n';
}

bool pc_yaml_take_repeat(struct pc_yaml *yaml, struct pc_text alias, struct pc_yaml_range *ret)
{
    /* The file's own aliases come after all of these. */
    if (yaml->repeats.waiting == 0)
        return false;
    yaml->repeats.waiting--;
    size_t index = 0;
    while (alias.length)
        index = index * 10 + (size_t)(alias.bytes[--alias.length] - '0');
    *ret = yaml->repeats.lines.items[index].events;
    return true;
}

/* Moves the next line, or what this piece has of it, from `rest` to *to. */
static struct profconv_error *pass_line(struct pc_yaml *yaml, struct pc_text *rest, char **to)
{
    struct pc_yaml_repeats *repeats = &yaml->repeats;
    struct pc_text line = {0};
    (void)pc_take_line(rest, &line);
    struct pc_text with_end = pc_text_between(line.bytes, rest->bytes);
    bool has_end = pc_text_ends_with(with_end, "\n");
    struct pc_text mapping =
        has_end && !repeats->is_in_line ? mapping_of(line) : (struct pc_text){0};
    const struct pc_yaml_line *known = NULL;
    if (mapping.length)
        PC_TRY(look_up(yaml, line, mapping, &known));
    else
        repeats->has_stopped = stops_aliasing(line);

    bool is_replaced = known && repeats->expects_item;
    repeats->expects_item = known || pc_text_ends_with(line, ":");
    repeats->is_in_line = !has_end;
    move_text(to, is_replaced ? pc_text_between(line.bytes, mapping.bytes) : with_end);
    if (is_replaced) {
        put_alias(to, (size_t)(known - repeats->lines.items));
        repeats->waiting++;
    }
    return NULL;
}

struct profconv_error *pc_yaml_alias_repeats(struct pc_yaml *yaml, char *bytes, size_t *size)
{
    struct pc_text rest = {bytes, *size};
    char *to = bytes;
    while (rest.length && !yaml->repeats.has_stopped)
        PC_TRY(pass_line(yaml, &rest, &to));
    move_text(&to, rest);
    yaml->repeats.removed_bytes += *size - (size_t)(to - bytes);
    *size = (size_t)(to - bytes);
    return NULL;
}
