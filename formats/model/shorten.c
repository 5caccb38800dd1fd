#include "model/shorten.h"

#include "model/contexts.h"

#define ELLIPSIS "\xe2\x80\xa6"

enum { KEPT_DIGITS = 4 };

/* How much of a name is kept, from the most to the least. Depths count brackets. */
static const struct outline {
    size_t template_depth, parameter_depth;
    bool has_suffixes, has_parentheses;
} outlines[] = {{3, 3, true, true}, {2, 2, true, true},  {1, 1, true, true},  {0, 1, true, true},
                {0, 0, true, true}, {0, 0, false, true}, {0, 0, false, false}};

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

/* The length of the next token that must stay whole, since its brackets enclose nothing. */
static size_t token_length(struct pc_text text)
{
    if (text.bytes[0] != 'o' && text.bytes[0] != '(' && text.bytes[0] != '-')
        return 1;
    static const char *const tokens[] = {"operator()", "()", "->", "(anonymous namespace)"};
    for (size_t i = 0; i < PC_COUNT_OF(tokens); i++) {
        if (pc_text_starts_with(text, tokens[i]))
            return strlen(tokens[i]);
    }
    if (pc_take_prefix(&text, "operator"))
        return strlen("operator") + span_of(text, "<>=-");
    return 1;
}

/* Takes what follows a name, such as " [.llvm.123]" or ".__uniq.123". Where it is kept, its numbers
 * keep enough digits to tell namesakes apart. */
static bool take_suffix(struct profconv_sink *sink, struct pc_text *rest, bool is_kept)
{
    size_t length = 0;
    if (pc_text_starts_with(*rest, " [.")) {
        const char *end = pc_text_find(*rest, "]");
        length = end ? (size_t)(end + 1 - rest->bytes) : rest->length;
    } else if (pc_text_starts_with(*rest, ".__uniq.") || pc_text_starts_with(*rest, ".llvm.")) {
        length = span_of(*rest, "._abcdefghijklmnopqrstuvwxyz0123456789");
    }
    for (size_t i = 0, digits = 0; is_kept && i < length; i++) {
        digits = pc_is_digit(rest->bytes[i]) ? digits + 1 : 0;
        if (digits <= KEPT_DIGITS)
            pc_put_char(sink, rest->bytes[i]);
        else if (digits == KEPT_DIGITS + 1)
            pc_put_string(sink, ELLIPSIS);
    }
    *rest = pc_text_from(*rest, length);
    return length > 0;
}

static void put_outline(struct profconv_sink *sink, struct pc_text name,
                        const struct outline *outline)
{
    size_t depth = 0;
    size_t kept_depth = 0;
    bool is_dropped = false; /* the outermost brackets, with all in them */
    for (struct pc_text rest = name; rest.length;) {
        if (depth == 0 && take_suffix(sink, &rest, outline->has_suffixes))
            continue;
        size_t length = token_length(rest);
        int bracket = length == 1 ? rest.bytes[0] : 0;
        /* In Rust's "<Type as Trait>::method" the brackets hold the name itself. */
        struct pc_text before = pc_text_between(name.bytes, rest.bytes);
        bool starts_name = before.length == 0 || pc_text_ends_with(before, PC_FRAME_SEPARATOR);
        bool opens = (bracket == '<' || bracket == '(') && !starts_name;
        if (depth == 0) {
            kept_depth = bracket == '<' ? outline->template_depth : outline->parameter_depth;
            is_dropped = opens && bracket == '(' && !outline->has_parentheses;
        }
        if ((bracket == '>' || bracket == ')') && depth > 0)
            depth--;
        if (depth <= kept_depth && !is_dropped)
            pc_put(sink, rest.bytes, length);
        if (opens && depth == kept_depth && !is_dropped)
            pc_put_string(sink, ELLIPSIS);
        depth += opens;
        rest = pc_text_from(rest, length);
    }
}

/* Keeps as many inner frames of a context, or scopes of a name, as fit; or else both ends of the
 * innermost. */
static void put_cut(struct profconv_sink *sink, struct pc_text name, size_t width)
{
    const char *end = name.bytes + name.length;
    struct pc_text tail =
        pc_text_from(name, offset_of_column(name, pc_text_columns(name) - width + 1));
    const char *kept = pc_text_find(tail, PC_FRAME_SEPARATOR);
    /* The end of one caller tells more than none. */
    if (kept && !pc_text_find(pc_text_between(kept + 1, end), PC_FRAME_SEPARATOR))
        kept = tail.bytes;
    if (!kept)
        kept = pc_text_find(tail, "::");
    if (!kept) {
        for (const char *frame; (frame = pc_text_find(name, PC_FRAME_SEPARATOR));)
            name = pc_text_between(frame + strlen(PC_FRAME_SEPARATOR), end);
        size_t excess = pc_saturating_subtract(pc_text_columns(name) + 1, width);
        size_t head = excess ? width / 2 : 0;
        pc_put(sink, name.bytes, offset_of_column(name, head));
        kept = name.bytes + offset_of_column(name, head + excess);
    }
    pc_put_string(sink, ELLIPSIS);
    pc_put_text(sink, pc_text_between(kept, end));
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
    for (size_t i = 0; i < PC_COUNT_OF(outlines); i++) {
        outline.used = 0;
        put_outline(&outline, without_directory(name), &outlines[i]);
        if (outline.failed || !outline.bytes ||
            pc_text_columns(pc_buffer_text(&outline)) <= width) {
            pc_put_buffer(sink, &outline);
            return;
        }
    }
    put_cut(sink, pc_buffer_text(&outline), width);
}
