/* Filling templates, and keeping text apart from markup. */
#ifndef PC_PAGES_MARKUP_H
#define PC_PAGES_MARKUP_H

#include "support/io/sink.h"

#include <profconv/format.h>

/* For the content of an XML or HTML element. What XML cannot hold becomes \xNN. */
void pc_put_markup_text(struct profconv_sink *sink, struct pc_text text);

/* A JSON string that cannot end the script element that it stands in. */
void pc_put_page_string(struct profconv_sink *buffer, struct pc_text text);

/* Puts a comma, unless the buffer ends with the start of an array or an object. */
void pc_put_separator(struct profconv_sink *buffer);

static inline void pc_put_page_number(struct profconv_sink *buffer, uint64_t number)
{
    pc_put_separator(buffer);
    pc_put_decimal(buffer, number);
}

/* Around the JSON that a script reads with readData(ID). */
#define PC_DATA_START(id) "<script type=\"application/json\" id=\"" id "\">"
#define PC_DATA_END "</script>\n"

/* Puts a template up to its next "{{slot}}", and returns the slot's name. It is empty at the end.
 */
struct pc_text pc_put_until_slot(struct profconv_sink *sink, struct pc_text *rest);

static inline const char *pc_page_title(const struct profconv_write_options *options,
                                        const char *otherwise)
{
    const char *title = profconv_setting_text(options, "title");
    return title ? title : otherwise;
}

/* The files that a folder of pages shares. */
#define PC_INDEX_FILE "index.html"
#define PC_STYLE_FILE "style.css"
#define PC_SCRIPT_FILE "script.js"

struct pc_page {
    const char *title;
    const char *body;
    const char *scripts[3]; /* up to the first NULL */
    struct profconv_number tab_size;
    const char *root; /* the URL of the folder with the shared files, or NULL */
};

void pc_put_style(struct profconv_sink *sink);
void pc_put_scripts(struct profconv_sink *sink, const struct pc_page *page);

/* The page's data goes between these two. The first returns what is left of the template. */
struct pc_text pc_open_page(struct profconv_sink *sink, const struct pc_page *page);
void pc_close_page(struct profconv_sink *sink, const struct pc_page *page, struct pc_text rest);

#endif
