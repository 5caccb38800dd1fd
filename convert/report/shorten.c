#include "report/shorten.h"

#define ELLIPSIS "\xe2\x80\xa6"

enum { DEEPEST_KEPT = 3, KEPT_DIGITS = 4 };

static bool starts_character(char byte)
{
    return ((uint8_t)byte & 0xc0) != 0x80;
}

size_t pc_text_columns(struct pc_text text)
{
    size_t columns = 0;
    for (size_t i = 0; i < text.length; i++)
        columns += starts_character(text.bytes[i]);
    return columns;
}

/* Where the character in `column` begins. */
static size_t offset_of_column(struct pc_text text, size_t column)
{
    size_t at = 0;
    for (; at < text.length; at++) {
        if (starts_character(text.bytes[at]) && column-- == 0)
            break;
    }
    return at;
}

static size_t span_of(struct pc_text text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && strchr(characters, text.bytes[length]))
        length++;
    return length;
}

/* The length of the next piece that must stay whole, since its brackets enclose nothing. */
static size_t piece_length(struct pc_text text)
{
    static const char *const pieces[] = {"operator()", "()", "->", "(anonymous namespace)"};
    for (size_t i = 0; i < PC_COUNT_OF(pieces); i++) {
        if (pc_text_starts_with(text, pieces[i]))
            return strlen(pieces[i]);
    }
    if (pc_take_prefix(&text, "operator"))
        return strlen("operator") + span_of(text, "<>=-");
    return 1;
}

/* Writes what lies within `kept_depth` brackets, and the first digits of a number after a dot. */
static void put_outline(struct profconv_sink *sink, struct pc_text name, size_t kept_depth)
{
    size_t depth = 0;
    for (size_t at = 0, length = 0; at < name.length; at += length) {
        struct pc_text rest = pc_text_from(name, at);
        length = piece_length(rest);
        const char *bracket = length == 1 ? strchr("<(>)", rest.bytes[0]) : NULL;
        /* In Rust's "<Type as Trait>::method" the brackets hold the name itself. */
        bool starts_name = at == 0 || pc_text_ends_with((struct pc_text){name.bytes, at}, "@ ");
        bool opens = bracket && !starts_name && (*bracket == '<' || *bracket == '(');
        if (bracket && !opens && depth > 0)
            depth--;
        size_t digits = rest.bytes[0] == '.' ? span_of(pc_text_from(rest, 1), "0123456789") : 0;
        bool is_cut = digits > KEPT_DIGITS + 1;
        if (depth <= kept_depth) {
            pc_put(sink, rest.bytes, is_cut ? 1 + KEPT_DIGITS : length);
            if (is_cut || (opens && depth == kept_depth))
                pc_put_string(sink, ELLIPSIS);
        }
        length += is_cut ? digits : 0;
        depth += opens;
    }
}

/* Keeps as many inner frames of a context, or scopes of a name, as fit, or else both ends of the
 * innermost. */
static void put_cut(struct profconv_sink *sink, struct pc_text name, size_t width)
{
    size_t excess = pc_text_columns(name) - width + 1;
    struct pc_text tail = pc_text_from(name, offset_of_column(name, excess));
    const char *scope = pc_text_find(tail, " @ ");
    if (!scope)
        scope = pc_text_find(tail, "::");
    if (scope) {
        tail = pc_text_from(tail, (size_t)(scope - tail.bytes));
    } else {
        size_t head = width / 2;
        pc_put(sink, name.bytes, offset_of_column(name, head));
        tail = pc_text_from(name, offset_of_column(name, head + excess));
    }
    pc_put_string(sink, ELLIPSIS);
    pc_put_text(sink, tail);
}

static struct pc_text without_directory(struct pc_text name)
{
    const char *file_end = pc_text_find(name, ";");
    const char *slash = file_end ? memrchr(name.bytes, '/', (size_t)(file_end - name.bytes)) : NULL;
    return slash ? pc_text_from(name, (size_t)(slash + 1 - name.bytes)) : name;
}

void pc_put_shortened(struct profconv_sink *sink, struct pc_text name, size_t width)
{
    if (pc_text_columns(name) <= width) {
        pc_put_text(sink, name);
        return;
    }
    PC_BUFFER(outline);
    for (size_t depth = DEEPEST_KEPT + 1; depth--;) {
        outline.used = 0;
        put_outline(&outline, without_directory(name), depth);
        if (outline.failed || pc_text_columns(pc_buffer_text(&outline)) <= width) {
            pc_put_buffer(sink, &outline);
            return;
        }
    }
    put_cut(sink, pc_buffer_text(&outline), width);
}
