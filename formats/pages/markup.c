#include "pages/markup.h"

#include "pages/assets.h"
#include "support/text/json.h"

enum { DEFAULT_TAB_SIZE = 4 };

void pc_put_markup_text(struct profconv_sink *sink, struct pc_text text)
{
    static const char *const replaced[][2] = {{"&", "&amp;"},
                                              {"<", "&lt;"},
                                              {">", "&gt;"},
                                              {"\xef\xbf\xbe", "\\xef\\xbf\\xbe"},
                                              {"\xef\xbf\xbf", "\\xef\\xbf\\xbf"}};
    const char *plain = text.bytes;
    while (text.length) {
        const char *at = text.bytes;
        size_t i = 0;
        while (i < PC_COUNT_OF(replaced) && !pc_take_prefix(&text, replaced[i][0]))
            i++;
        if (i == PC_COUNT_OF(replaced)) {
            text = pc_text_from(text, 1);
            continue;
        }
        pc_put_printable(sink, plain, (size_t)(at - plain));
        pc_put_string(sink, replaced[i][1]);
        plain = text.bytes;
    }
    pc_put_printable(sink, plain, (size_t)(text.bytes - plain));
}

void pc_put_page_string(struct profconv_sink *buffer, struct pc_text text)
{
    static const char escape[] = "\\u003c";
    size_t start = buffer->used;
    pc_json_text(&(struct pc_json){.sink = buffer}, NULL, text.bytes ? text : pc_text_of(""));
    size_t end = buffer->used;
    size_t growth = 0;
    for (size_t at = start; at < end; at++)
        growth += buffer->bytes[at] == '<' ? sizeof escape - 2 : 0;
    pc_put_repeated(buffer, ' ', growth);
    for (size_t to = buffer->used; to > end && !buffer->failed;) {
        char byte = buffer->bytes[--end];
        size_t size = byte == '<' ? sizeof escape - 1 : 1;
        to -= size;
        memcpy(buffer->bytes + to, byte == '<' ? escape : &byte, size);
    }
}

void pc_put_separator(struct profconv_sink *buffer)
{
    struct pc_text text = pc_buffer_text(buffer);
    if (!pc_text_ends_with(text, "[") && !pc_text_ends_with(text, "{"))
        pc_put_char(buffer, ',');
}

struct pc_text pc_put_until_slot(struct profconv_sink *sink, struct pc_text *rest)
{
    const char *start = pc_text_find(*rest, "{{");
    const char *end = pc_text_find(*rest, "}}");
    if (!start || !end) {
        pc_put_text(sink, *rest);
        return *rest = pc_text_of("");
    }
    pc_put_text(sink, pc_text_between(rest->bytes, start));
    *rest = pc_text_between(end + 2, rest->bytes + rest->length);
    return pc_text_between(start + 2, end);
}

void pc_put_style(struct profconv_sink *sink)
{
    pc_put_string(sink, pc_colors_css);
    pc_put_string(sink, pc_page_css);
}

void pc_put_scripts(struct profconv_sink *sink, const struct pc_page *page)
{
    pc_put_string(sink, pc_common_js);
    for (const char *const *script = page->scripts; *script; script++)
        pc_put_string(sink, *script);
}

struct pc_text pc_open_page(struct profconv_sink *sink, const struct pc_page *page)
{
    struct pc_text rest = pc_text_of(pc_page_html);
    for (struct pc_text slot;
         (slot = pc_put_until_slot(sink, &rest)).length && !pc_text_is(slot, "body");) {
        if (pc_text_is(slot, "title")) {
            pc_put_markup_text(sink, pc_text_of(page->title));
        } else if (pc_text_is(slot, "tab-size")) {
            pc_put_decimal(sink, page->tab_size.given ? page->tab_size.value : DEFAULT_TAB_SIZE);
        } else if (page->root) {
            pc_printf(sink, "<link rel=\"stylesheet\" href=\"%s" PC_STYLE_FILE "\">", page->root);
        } else {
            pc_put_string(sink, "<style>\n");
            pc_put_style(sink);
            pc_put_string(sink, "</style>");
        }
    }
    pc_put_string(sink, page->body);
    return rest;
}

void pc_close_page(struct profconv_sink *sink, const struct pc_page *page, struct pc_text rest)
{
    if (page->root) {
        pc_printf(sink, "<script src=\"%s" PC_SCRIPT_FILE "\">", page->root);
    } else {
        pc_put_string(sink, "<script>\n");
        pc_put_scripts(sink, page);
    }
    pc_put_string(sink, "</script>");
    pc_put_text(sink, rest);
}
