#include "yaml/writer.h"

#include "yaml/reader.h"

enum { VALUE_COLUMN = 17 };

size_t pc_yaml_put_key(struct profconv_sink *sink, const char *key)
{
    size_t length = strlen(key);
    size_t width = pc_max(length + 2, VALUE_COLUMN);
    pc_put(sink, key, length);
    pc_put_char(sink, ':');
    pc_put_repeated(sink, ' ', width - length - 1);
    return width;
}

void pc_yaml_put_number_line(struct profconv_sink *sink, size_t indent, const char *key,
                             uint64_t value)
{
    pc_put_repeated(sink, ' ', indent);
    pc_yaml_put_key(sink, key);
    pc_put_decimal(sink, value);
    pc_put_char(sink, '\n');
}

static size_t span_of(struct pc_text text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && text.bytes[length] && strchr(characters, text.bytes[length]))
        length++;
    return length;
}

static bool take_span(struct pc_text *text, const char *characters)
{
    size_t length = span_of(*text, characters);
    *text = pc_text_from(*text, length);
    return length > 0;
}

static bool is_number(struct pc_text text)
{
    static const char digits[] = "0123456789";
    if (pc_take_prefix(&text, "0x") || pc_take_prefix(&text, "0o"))
        return take_span(&text, "0123456789abcdefABCDEF") && text.length == 0;
    bool has_digits = take_span(&text, digits);
    if (pc_take_prefix(&text, "."))
        has_digits |= take_span(&text, digits);
    if (has_digits && take_span(&text, "eE")) {
        (void)take_span(&text, "+-");
        has_digits = take_span(&text, digits);
    }
    return has_digits && text.length == 0;
}

static bool is_reserved_word(struct pc_text text)
{
    static const char *const words[] = {"null", "Null",  "NULL",  "true",  "True",
                                        "TRUE", "false", "False", "FALSE", ".nan",
                                        ".NaN", ".NAN",  ".inf",  ".Inf",  ".INF"};
    for (size_t i = 0; i < PC_COUNT_OF(words); i++) {
        if (pc_text_is(text, words[i]))
            return true;
    }
    return false;
}

enum quoting { PLAIN, SINGLE_QUOTES, DOUBLE_QUOTES };

static enum quoting quoting_of(struct pc_text text, bool in_brackets)
{
    enum quoting quoting = PLAIN;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        bool is_letter = (unsigned)((c | 0x20) - 'a') < 26;
        if (is_letter || pc_is_digit(c) || c == '_')
            continue;
        if (((uint8_t)c < ' ' && c != '\t') || (uint8_t)c >= 0x7f)
            return DOUBLE_QUOTES;
        if (!strchr(in_brackets ? "-^." : "-^., \t", c))
            quoting = SINGLE_QUOTES;
    }
    if (text.length == 0 || span_of(text, "-, \t") || pc_is_blank(text.bytes[text.length - 1]) ||
        is_number(text) || is_reserved_word(text))
        return SINGLE_QUOTES;
    return quoting;
}

/* A byte that is not UTF-8 stands for the character of its value. */
static uint32_t take_code_point(struct pc_text *text)
{
    size_t length = pc_max(pc_utf8_length(*text), 1);
    uint32_t code = (uint8_t)text->bytes[0] & (length == 1 ? 0xffU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((uint8_t)text->bytes[i] & 0x3fU);
    *text = pc_text_from(*text, length);
    return code;
}

static void put_escaped(struct profconv_sink *sink, struct pc_text text)
{
    while (text.length) {
        const char *start = text.bytes;
        bool is_malformed = pc_utf8_length(text) == 0;
        uint32_t code = take_code_point(&text);
        if (code == '"' || code == '\\')
            pc_printf(sink, "\\%c", (char)code);
        else if (code >= '\a' && code <= '\r')
            pc_printf(sink, "\\%c", "abtnvfr"[code - '\a']);
        else if (is_malformed || code < ' ' || (code >= 0x7f && code <= 0xa0))
            pc_printf(sink, "\\x%02" PRIX32, code);
        else if (code == 0x2028 || code == 0x2029 || code == 0xfeff || (code | 1) == 0xffff)
            pc_printf(sink, "\\u%04" PRIX32, code);
        else
            pc_put_text(sink, pc_text_between(start, text.bytes));
    }
}

static void put_scalar(struct profconv_sink *sink, struct pc_text text, bool in_brackets)
{
    switch (quoting_of(text, in_brackets)) {
    case PLAIN:
        pc_put_text(sink, text);
        break;
    case SINGLE_QUOTES:
        pc_put_char(sink, '\'');
        for (size_t i = 0; i < text.length; i++)
            pc_put_repeated(sink, text.bytes[i], text.bytes[i] == '\'' ? 2 : 1);
        pc_put_char(sink, '\'');
        break;
    case DOUBLE_QUOTES:
        pc_put_char(sink, '"');
        put_escaped(sink, text);
        pc_put_char(sink, '"');
        break;
    }
}

void pc_yaml_put_text(struct profconv_sink *sink, struct pc_text text)
{
    put_scalar(sink, text, false);
}

static bool is_utf8(struct pc_text text)
{
    while (text.length && pc_utf8_length(text))
        text = pc_text_from(text, pc_utf8_length(text));
    return text.length == 0;
}

bool pc_yaml_put_name(struct profconv_sink *sink, const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (!text.bytes || pc_yaml_is_guid(text) || !is_utf8(text))
        return false;
    put_scalar(sink, text, true);
    return true;
}

struct pc_yaml_flow pc_yaml_flow_open(struct profconv_sink *sink, char bracket, size_t column,
                                      size_t wrap)
{
    struct pc_yaml_flow flow = {.sink = sink,
                                .line_start = pc_sink_position(sink) - column,
                                .indent = column + 2,
                                .wrap = wrap,
                                .closing = bracket == '[' ? ']' : '}'};
    pc_put_char(sink, bracket);
    pc_put_char(sink, ' ');
    return flow;
}

void pc_yaml_flow_wrap(struct pc_yaml_flow *flow)
{
    pc_put_char(flow->sink, '\n');
    flow->line_start = pc_sink_position(flow->sink);
    pc_put_repeated(flow->sink, ' ', flow->indent);
}

void pc_yaml_flow_close(const struct pc_yaml_flow *flow)
{
    pc_put(flow->sink, flow->closing == ']' ? " ]\n" : " }\n", 3);
}
