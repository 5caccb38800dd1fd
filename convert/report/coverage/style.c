#include "report/coverage/style.h"

#include "support/io/source_text.h"

static struct profconv_error *split_names(struct pc_coverage_style *style, size_t count)
{
    struct pc_text rest = pc_text_of(style->options.shown_names);
    size_t found = 0;
    PC_TRY(pc_new(&style->shown_names, count));
    for (struct pc_text line; pc_take_line(&rest, &line);) {
        if (line.length && found++ < count)
            style->shown_names[found - 1] = line;
    }
    return found == count
               ? NULL
               : pc_error(MISMATCH, "the demangler gave %zu names for %zu functions", found, count);
}

struct profconv_error *pc_coverage_style_init(struct pc_coverage_style *style,
                                              const struct profconv_profile *profile,
                                              const struct profconv_coverage_table_options *options)
{
    struct profconv_print_options print;
    PC_TRY(pc_profile_require(profile, PROFCONV_COVERAGE));
    PC_TRY(pc_copy_options(&style->options, options));
    PC_TRY(pc_copy_options(&print, style->options.print));
    if (!pc_coverage_has_regions(profile->coverage) && style->options.regions == PROFCONV_DEFAULT)
        style->options.regions = PROFCONV_OFF;
    if (style->options.by_function)
        PC_TRY(pc_require_regions(profile->coverage, "a table of functions"));
    style->color = print.color;
    style->escapes_controls = print.escape_controls;
    return style->options.shown_names ? split_names(style, profile->coverage->records.count) : NULL;
}

void pc_coverage_style_deinit(struct pc_coverage_style *style)
{
    free(style->shown_names);
}

void pc_put_escaped_but_tabs(struct profconv_sink *out, struct pc_text text)
{
    for (const char *tab = NULL; text.length && (tab = memchr(text.bytes, '\t', text.length));) {
        size_t length = (size_t)(tab - text.bytes);
        pc_put_printable(out, text.bytes, length);
        pc_put_char(out, '\t');
        text = pc_text_from(text, length + 1);
    }
    pc_put_printable(out, text.bytes, text.length);
}

void pc_put_shown_path(const struct pc_coverage_style *style, struct profconv_sink *out,
                       struct pc_text path)
{
    PC_BUFFER(plain);
    pc_put_plain_path(&plain, pc_text_of(""), path);
    pc_put_shown(style, out, pc_buffer_text(&plain));
    out->failed |= plain.failed;
}

struct profconv_error *profconv_coverage_names(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               struct profconv_sink *sink)
{
    const struct pc_coverage *coverage = profile->coverage;
    PC_TRY(pc_profile_require(profile, PROFCONV_COVERAGE));
    PC_TRY(pc_coverage_find_names(session, coverage, true));
    for (size_t i = 0; i < coverage->records.count; i++) {
        pc_put_text(sink, pc_record_name(coverage, &coverage->records.items[i]));
        pc_put_char(sink, '\n');
    }
    return pc_sink_check(sink);
}
