#include "support/text/json.h"

#include <math.h>

static void start_line(struct pc_json *json)
{
    pc_put_char(json->sink, '\n');
    pc_put_repeated(json->sink, ' ', 2 * (size_t)json->depth);
}

static void start_value(struct pc_json *json, const char *key)
{
    if (json->follows_value)
        pc_put_char(json->sink, ',');
    if (json->depth)
        start_line(json);
    if (key) {
        pc_put_char(json->sink, '"');
        pc_put_string(json->sink, key);
        pc_put_string(json->sink, "\": ");
    }
    json->follows_value = true;
}

static void open_with(struct pc_json *json, const char *key, char bracket)
{
    start_value(json, key);
    pc_put_char(json->sink, bracket);
    json->depth++;
    json->follows_value = false;
}

static void close_with(struct pc_json *json, char bracket)
{
    json->depth--;
    if (json->follows_value)
        start_line(json);
    pc_put_char(json->sink, bracket);
    json->follows_value = json->depth > 0;
    if (json->depth == 0)
        pc_put_char(json->sink, '\n');
}

void pc_json_open_object(struct pc_json *json, const char *key)
{
    open_with(json, key, '{');
}

void pc_json_close_object(struct pc_json *json)
{
    close_with(json, '}');
}

void pc_json_open_array(struct pc_json *json, const char *key)
{
    open_with(json, key, '[');
}

void pc_json_close_array(struct pc_json *json)
{
    close_with(json, ']');
}

void pc_json_count(struct pc_json *json, const char *key, uint64_t value)
{
    start_value(json, key);
    pc_put_decimal(json->sink, value);
}

void pc_json_bool(struct pc_json *json, const char *key, bool value)
{
    start_value(json, key);
    pc_put_string(json->sink, value ? "true" : "false");
}

void pc_json_real(struct pc_json *json, const char *key, double value)
{
    start_value(json, key);
    if (isfinite(value))
        pc_printf(json->sink, "%.12g", value);
    else
        pc_put_string(json->sink, "null");
}

static void put_escaped(struct profconv_sink *sink, uint8_t byte)
{
    if (byte >= 0x80)
        pc_put_string(sink, "\xef\xbf\xbd");
    else if (byte == '\t')
        pc_put_string(sink, "\\t");
    else if (byte == '\n')
        pc_put_string(sink, "\\n");
    else if (byte == '\r')
        pc_put_string(sink, "\\r");
    else
        pc_printf(sink, byte < ' ' ? "\\u%04x" : "\\%c", byte);
}

void pc_json_text(struct pc_json *json, const char *key, struct pc_text text)
{
    start_value(json, key);
    if (!text.bytes) {
        pc_put_string(json->sink, "null");
        return;
    }
    pc_put_char(json->sink, '"');
    size_t plain_from = 0;
    for (size_t at = 0; at < text.length;) {
        uint8_t byte = (uint8_t)text.bytes[at];
        size_t size = byte < 0x80 ? 1 : pc_utf8_length(pc_text_from(text, at));
        if (size && byte >= ' ' && byte != '"' && byte != '\\') {
            at += size;
            continue;
        }
        pc_put(json->sink, text.bytes + plain_from, at - plain_from);
        put_escaped(json->sink, byte);
        plain_from = ++at;
    }
    pc_put_text(json->sink, pc_text_from(text, plain_from));
    pc_put_char(json->sink, '"');
}

void pc_json_string(struct pc_json *json, const char *key, const char *string)
{
    pc_json_text(json, key, (struct pc_text){string, string ? strlen(string) : 0});
}

void pc_json_id(struct pc_json *json, const char *key, uint64_t id)
{
    start_value(json, key);
    pc_put_char(json->sink, '"');
    pc_put_decimal(json->sink, id);
    pc_put_char(json->sink, '"');
}

void pc_json_embed(struct pc_json *json, const char *key, const struct profconv_sink *document)
{
    start_value(json, key);
    json->sink->failed |= document->failed;
    struct pc_text rest = pc_buffer_text(document);
    for (struct pc_text line; pc_take_line(&rest, &line);) {
        pc_put_text(json->sink, line);
        if (rest.length)
            start_line(json);
    }
}
