/* The page of a stack profile. Its data is ProfileData, in profile.js. */
#include "model/shorten.h"
#include "pages/assets.h"
#include "pages/drawing.h"
#include "pages/markup.h"
#include "pages/pages.h"
#include "pages/stack_lines.h"

enum { LABEL_COLUMNS = 64 };

static void put_units(const struct pc_call_stacks *stacks, struct profconv_sink *out)
{
    pc_printf(out, ",\"mainUnit\":%zu,\"units\":[", stacks->main_unit);
    for (size_t i = 0; i < stacks->unit_count; i++) {
        pc_put_separator(out);
        pc_put_string(out, "{\"name\":");
        pc_put_page_string(out, pc_name_text(&stacks->texts, stacks->units[i].name));
        pc_put_string(out, ",\"measure\":");
        pc_put_page_string(out, pc_name_text(&stacks->texts, stacks->units[i].measure));
        pc_put_char(out, '}');
    }
    pc_put_char(out, ']');
}

static struct profconv_error *put_functions(const struct pc_drawing *drawing,
                                            struct profconv_sink *out)
{
    PC_BUFFER(label);
    pc_put_string(out, ",\n\"functions\":[");
    for (pc_name function = 0; function < pc_names_count(&drawing->stacks->names); function++) {
        struct pc_text name = pc_drawn_name(drawing, function);
        label.used = 0;
        if (name.length > LABEL_COLUMNS)
            pc_put_shortened(&label, name, LABEL_COLUMNS);
        pc_put_separator(out);
        pc_put_char(out, '[');
        pc_put_page_string(out, name);
        pc_put_char(out, ',');
        pc_put_page_string(out, pc_buffer_text(&label));
        pc_put_page_number(out, pc_tone_of(drawing, function));
        pc_put_char(out, ']');
    }
    pc_put_char(out, ']');
    return pc_sink_check(&label);
}

/* The tree has the same contexts in every unit. The page's first node is the root. */
static struct profconv_error *put_tree(const struct pc_drawing *drawing, struct profconv_sink *out)
{
    const struct pc_call_stacks *stacks = drawing->stacks;
    const struct pc_contexts *contexts = &drawing->tree.contexts;
    const pc_context *order = drawing->tree.order;
    pc_put_string(out, ",\n\"depths\":[0");
    for (size_t rank = 1; rank <= contexts->count; rank++)
        pc_put_page_number(out, pc_context_node(contexts, order[rank])->depth);
    pc_put_string(out, "],\n\"names\":[-1");
    for (size_t rank = 1; rank <= contexts->count; rank++)
        pc_put_page_number(out, pc_context_node(contexts, order[rank])->key.name);
    pc_put_string(out, "],\n\"weights\":[");
    for (size_t unit = 0; unit < stacks->unit_count; unit++) {
        PC_CLEANUP(pc_call_tree_deinit) struct pc_call_tree other = {0};
        if (unit != stacks->main_unit)
            PC_TRY(pc_call_tree_init(&other, stacks, unit));
        const uint64_t *self = other.self ? other.self : drawing->tree.self;
        pc_put_separator(out);
        pc_put_string(out, "[0");
        for (size_t rank = 1; rank <= contexts->count; rank++)
            pc_put_page_number(out, self[order[rank]]);
        pc_put_char(out, ']');
    }
    pc_put_char(out, ']');
    return NULL;
}

struct profconv_error *pc_write_stack_page(const struct profconv_session *session,
                                           const struct pc_stack_page *page,
                                           const struct profconv_write_options *options,
                                           struct profconv_sink *sink)
{
    PC_CLEANUP(pc_drawing_deinit) struct pc_drawing drawing = {0};
    PC_BUFFER(data);
    const char *unused = NULL;
    if (profconv_setting_text(options, "coverage-watermark"))
        unused = "coverage-watermark";
    if (profconv_setting_flag(options, "expand-macros"))
        unused = "expand-macros";
    if (profconv_setting_flag(options, "no-instantiations"))
        unused = "no-instantiations";
    if (unused)
        return pc_error(USAGE, "`write.%s` has no effect on call stacks; leave it out", unused);
    PC_TRY(pc_drawing_init(session, &drawing, page->stacks));
    pc_printf(&data, PC_DATA_START("profile") "{\"isEstimate\":%s,\"similarity\":",
              page->stacks->is_estimate ? "true" : "false");
    if (page->is_difference)
        pc_printf(&data, "%.12g", page->similarity);
    else
        pc_put_string(&data, "null");
    put_units(page->stacks, &data);
    PC_TRY(put_functions(&drawing, &data));
    PC_TRY(put_tree(&drawing, &data));
    PC_TRY(pc_put_stack_lines(session, page->stacks, options, &data));
    pc_put_string(&data, "}" PC_DATA_END);
    PC_TRY(pc_sink_check(&data));

    struct pc_page html = {pc_page_title(options, page->title), pc_profile_html,
                           .scripts = {pc_flame_js, pc_profile_js},
                           profconv_setting_number(options, "tab-size")};
    struct pc_text rest = pc_open_page(sink, &html);
    pc_put_buffer(sink, &data);
    pc_close_page(sink, &html, rest);
    return NULL;
}
