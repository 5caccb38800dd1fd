/* llvm-cov's reports of coverage: its tables, and source text with counts.
 *
 * Scripts read these, so their layout is llvm-cov's to the byte. Each file's text is made on one of
 * the workers, from model/coverage/walk.h. This header has what all the reports share. */
#ifndef PC_REPORT_COVERAGE_STYLE_H
#define PC_REPORT_COVERAGE_STYLE_H

#include "model/coverage/walk.h"

#include <profconv/coverage_report.h>

struct pc_coverage_style {
    struct profconv_coverage_table_options options;
    bool color, escapes_controls;
    struct pc_text *shown_names; /* by record, or NULL */
};

struct profconv_error *
pc_coverage_style_init(struct pc_coverage_style *style, const struct profconv_profile *profile,
                       const struct profconv_coverage_table_options *options);
void pc_coverage_style_deinit(struct pc_coverage_style *style);

static inline struct pc_text pc_shown_name(const struct pc_coverage_style *style,
                                           const struct pc_function *function)
{
    return style->shown_names ? style->shown_names[function->record] : function->name;
}

/* The numbers are the terminal's. */
enum pc_color {
    PC_NO_COLOR = 0,
    PC_IN_RED = 31,
    PC_IN_GREEN = 32,
    PC_IN_YELLOW = 33,
    PC_IN_MAGENTA = 35,
    PC_IN_CYAN = 36,
    PC_ON_RED = 41,
    PC_ON_CYAN = 46,
};

static inline void pc_start_color(const struct pc_coverage_style *style, struct profconv_sink *out,
                                  enum pc_color color)
{
    if (style->color && color)
        pc_printf(out, "\033[0;%dm", (int)color);
}

static inline void pc_end_color(const struct pc_coverage_style *style, struct profconv_sink *out,
                                enum pc_color color)
{
    if (style->color && color)
        pc_put_string(out, "\033[0m");
}

void pc_put_escaped_but_tabs(struct profconv_sink *out, struct pc_text text);

/* For names, paths and source text, which must not steer a terminal. */
static inline void pc_put_shown(const struct pc_coverage_style *style, struct profconv_sink *out,
                                struct pc_text text)
{
    if (style->escapes_controls)
        pc_put_escaped_but_tabs(out, text);
    else
        pc_put_text(out, text);
}

/* Without "." and "..". */
void pc_put_shown_path(const struct pc_coverage_style *style, struct profconv_sink *out,
                       struct pc_text path);

/* Aligned to the right. A longer one takes the room that it needs. */
static inline void pc_put_aligned(struct profconv_sink *out, struct pc_text text, size_t width)
{
    pc_put_repeated(out, ' ', pc_saturating_subtract(width, text.length));
    pc_put_text(out, text);
}

struct pc_digits {
    char bytes[20];
};

/* The text lies in `room`. */
static inline struct pc_text pc_digits_of(uint64_t number, struct pc_digits *room)
{
    char *end = room->bytes + sizeof room->bytes;
    char *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    return pc_text_between(start, end);
}

#endif
