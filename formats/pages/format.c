#include "pages/pages.h"
#include "registry.h"
#include "support/io/files.h"

#define TITLE_OPTION                                                                               \
    {"title", PROFCONV_OPTION_TEXT, "TEXT", "the heading of a picture or a page", true}

static struct profconv_error *write_html(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink)
{
    if (!from->call_stacks)
        return pc_write_coverage_page(session, from, options, sink);
    struct pc_stack_page page = {from->call_stacks, .title = pc_base_name(from->name)};
    return pc_write_stack_page(session, &page, options, sink);
}

const struct profconv_format pc_format_svg = {
    .size = sizeof(struct profconv_format),
    .name = "svg",
    .description = "a flame graph",
    .extensions = (const char *const[]){".svg", NULL},
    .kinds = PROFCONV_STACKS,
    .write = pc_write_flame_graph,
    .options = (const struct profconv_format_option[]){TITLE_OPTION, {0}},
};

static const struct profconv_format_option html_options[] = {
    TITLE_OPTION,
    {"source-folder", PROFCONV_OPTION_TEXT, "DIR", "where to look for the source files of a page",
     true},
    {"no-source", PROFCONV_OPTION_FLAG, NULL, "leave source text out of a page", true},
    {"tab-size", PROFCONV_OPTION_NUMBER, "N", "the width of a tab in a page's source (default: 4)",
     true},
    {"expand-macros", PROFCONV_OPTION_FLAG, NULL,
     "show each use of a macro with its own counts in a page of coverage", true},
    {"no-instantiations", PROFCONV_OPTION_FLAG, NULL,
     "do not show a template's instantiations apart in a page of coverage", true},
    {"coverage-watermark", PROFCONV_OPTION_TEXT, "HIGH,LOW",
     "the percentages from which a page is green and yellow (default: 90,70)", true},
    {0},
};

const struct profconv_format pc_format_html = {
    .size = sizeof(struct profconv_format),
    .name = "html",
    .description = "a page with a flame graph, functions and source, or with coverage",
    .extensions = (const char *const[]){".html", ".htm", NULL},
    .kinds = PROFCONV_STACKS | PROFCONV_COVERAGE,
    .write = write_html,
    .options = html_options,
};
