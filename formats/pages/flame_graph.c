/* The flame graph as a picture without a script, so that it shows wherever images do. */
#include "model/shorten.h"
#include "pages/assets.h"
#include "pages/drawing.h"
#include "pages/markup.h"
#include "pages/pages.h"
#include "support/io/files.h"
#include "support/text/quantities.h"

/* In pixels. */
enum { WIDTH = 1200, TOP = 54, BOTTOM = 12, ROW_HEIGHT = 18, BASELINE = 12 };
static const double MARGIN = 12, PADDING = 3, NARROWEST = 0.2, CHARACTER_WIDTH = 6.7;

static const double SHORTEST_LABEL = 3; /* in characters */

struct picture {
    struct pc_drawing drawing;
    struct profconv_unit unit;
    const char *about; /* goes before each weight */
    struct profconv_sink frames, label;
    uint32_t depth;
};

static void picture_deinit(struct picture *self)
{
    pc_drawing_deinit(&self->drawing);
    pc_buffer_deinit(&self->frames);
    pc_buffer_deinit(&self->label);
}

static double width_of(const struct picture *self, uint64_t weight)
{
    return pc_share(weight, self->drawing.tree.total[PC_NO_CONTEXT]) * ((double)WIDTH - 2 * MARGIN);
}

static void put_weight(const struct picture *self, struct profconv_sink *sink, uint64_t weight)
{
    pc_printf(sink, "%s%s ", self->about, pc_weight_in(self->unit, weight).text);
    pc_put_markup_text(sink, pc_text_of(self->unit.name));
}

/* `before` is the weight of all that lies to its left. */
static void put_frame(struct picture *self, pc_context context, uint64_t before)
{
    const struct pc_call_tree *tree = &self->drawing.tree;
    const struct pc_context_node *node = pc_context_node(&tree->contexts, context);
    struct pc_text name = pc_drawn_name(&self->drawing, node->key.name);
    struct profconv_sink *out = &self->frames;
    double left = (double)MARGIN + width_of(self, before);
    double width = width_of(self, tree->total[context]);
    uint32_t top = TOP + (node->depth - 1) * ROW_HEIGHT;
    self->depth = node->depth > self->depth ? node->depth : self->depth;

    pc_printf(out, "<g class=\"tone-%u\"><title>", pc_tone_of(&self->drawing, node->key.name));
    pc_put_markup_text(out, name);
    pc_put_string(out, " (");
    put_weight(self, out, tree->total[context]);
    pc_put_string(out, ", ");
    pc_put_markup_text(
        out,
        pc_text_of(pc_percent(pc_share(tree->total[context], tree->total[PC_NO_CONTEXT])).text));
    pc_printf(out,
              ")</title><rect x=\"%.1f\" y=\"%" PRIu32 "\" width=\"%.1f\" height=\"%d\" rx=\"2\"/>",
              left, top, width > 2 ? width - 0.7 : width, ROW_HEIGHT - 1);
    double columns = (width - 2 * PADDING) / CHARACTER_WIDTH;
    if (columns >= (double)SHORTEST_LABEL) {
        self->label.used = 0;
        pc_put_shortened(&self->label, name, (size_t)columns);
        pc_printf(out, "<text x=\"%.1f\" y=\"%" PRIu32 "\">", left + (double)PADDING,
                  top + BASELINE);
        pc_put_markup_text(out, pc_buffer_text(&self->label));
        pc_put_string(out, "</text>");
    }
    pc_put_string(out, "</g>\n");
}

static struct profconv_error *put_frames(struct picture *self)
{
    const struct pc_call_tree *tree = &self->drawing.tree;
    PC_FREED uint64_t *next_left = NULL; /* by context: where its next callee begins */
    PC_TRY(pc_new(&next_left, tree->contexts.count + 1));
    for (size_t rank = 1; rank <= tree->contexts.count; rank++) {
        pc_context context = tree->order[rank];
        uint64_t *left = &next_left[pc_context_node(&tree->contexts, context)->key.caller];
        next_left[context] = *left;
        if (width_of(self, tree->total[context]) >= NARROWEST)
            put_frame(self, context, *left);
        pc_add_count(left, tree->total[context]);
    }
    PC_TRY(pc_sink_check(&self->label));
    return pc_sink_check(&self->frames);
}

struct profconv_error *pc_write_flame_graph(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    const struct pc_call_stacks *stacks = from->call_stacks;
    PC_CLEANUP(picture_deinit) struct picture self = {.about = stacks->is_estimate ? "\xe2\x89\x88"
                                                                                   : ""};
    PC_TRY(pc_drawing_init(session, &self.drawing, stacks));
    self.unit = profconv_stacks_unit_at(from, stacks->main_unit);
    PC_TRY(put_frames(&self));

    struct pc_text rest = pc_text_of(pc_flame_svg);
    for (struct pc_text slot; (slot = pc_put_until_slot(sink, &rest)).length;) {
        if (pc_text_is(slot, "width")) {
            pc_put_decimal(sink, WIDTH);
        } else if (pc_text_is(slot, "height")) {
            pc_put_decimal(sink, TOP + self.depth * ROW_HEIGHT + BOTTOM);
        } else if (pc_text_is(slot, "title")) {
            pc_put_markup_text(sink, pc_text_of(pc_page_title(options, pc_base_name(from->name))));
        } else if (pc_text_is(slot, "style")) {
            pc_put_string(sink, pc_colors_css);
        } else if (pc_text_is(slot, "facts")) {
            put_weight(&self, sink, self.drawing.tree.total[PC_NO_CONTEXT]);
            pc_put_string(
                sink, stacks->is_estimate ? ", estimated from samples without branch records" : "");
        } else {
            pc_put_buffer(sink, &self.frames);
        }
    }
    return NULL;
}
