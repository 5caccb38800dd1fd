/* The page of a difference. It draws one stack profile, with each side's weights as a unit. */
#include "format_options.h"
#include "model/call_stacks/of_samples.h"
#include "pages/pages.h"
#include "registry.h"
#include "report/stacks/weights.h"
#include "support/base/workers.h"
#include "support/io/files.h"

#include <profconv/pages.h>
#include <profconv/report.h>

enum { BASE, TEST, SIDES };

struct difference {
    const struct profconv_session *session;
    struct profconv_profile sides[SIDES]; /* each lends its name, and its stacks unless `made` */
    struct pc_call_stacks *made[SIDES];
    struct pc_call_stacks *both;
    struct profconv_write_options options;
    struct profconv_sink *sink;
    double similarity;
};

static void difference_deinit(struct difference *self)
{
    pc_release_call_stacks(&self->made[BASE]);
    pc_release_call_stacks(&self->made[TEST]);
    pc_release_call_stacks(&self->both);
}

static struct profconv_error *import_text(struct pc_call_stacks *into,
                                          const struct pc_call_stacks *from, pc_text_id *text)
{
    return pc_names_import(&into->texts, &from->texts, *text, text);
}

/* Only the test keeps its lines, since the source at hand can fit only one build. */
static struct profconv_error *add_side(struct difference *self, size_t side, size_t unit)
{
    const struct pc_call_stacks *from = self->sides[side].call_stacks;
    PC_FREED pc_name *names = NULL;
    PC_FREED pc_call_stack *ids = NULL;
    PC_TRY(pc_names_import_all(&self->both->names, &from->names, &names));
    PC_TRY(pc_new(&ids, from->nodes.count + 1));
    for (pc_call_stack stack = 1; stack <= from->nodes.count; stack++) {
        const struct pc_call_frame *old = pc_call_frame_of(from, stack);
        struct pc_call_frame frame = {0};
        if (side == TEST)
            frame = (struct pc_call_frame){
                .file = old->file, .line = old->line, .first_line = old->first_line};
        frame.function = names[old->function];
        PC_TRY(import_text(self->both, from, &frame.file));
        ids[stack] = ids[pc_call_node_of(from, stack)->key.caller];
        PC_TRY(pc_call_stacks_push_new(self->both, frame, &ids[stack]));
        uint64_t weights[SIDES] = {0};
        weights[side] = pc_call_weights(from, stack)[unit];
        PC_TRY(pc_call_stacks_weigh(self->both, ids[stack], weights, 1));
    }
    self->both->is_estimate |= from->is_estimate;
    return NULL;
}

/* Without the folders that both paths begin with. */
static struct profconv_error *name_page(const char *base, const char *test, char **ret)
{
    size_t shared = 0;
    for (size_t i = 0; base[i] && base[i] == test[i]; i++)
        shared = base[i] == '/' ? i + 1 : shared;
    return pc_path(ret, "%s \xe2\x86\x92 %s", base + shared, test + shared);
}

static struct profconv_error *write_page(void *data)
{
    struct difference *self = data;
    size_t units[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        if (self->sides[side].call_stacks)
            continue;
        PC_TRY(pc_call_stacks_of_samples(self->sides[side].samples, &self->made[side]));
        self->sides[side] =
            (struct profconv_profile){self->sides[side].name, .call_stacks = self->made[side]};
    }
    PC_BUFFER(report);
    PC_TRY(profconv_overlap(self->session, &self->sides[BASE], &self->sides[TEST], NULL, &report,
                            &self->similarity));
    PC_TRY(pc_choose_common_unit(&self->sides[BASE], &self->sides[TEST], units));
    PC_TRY(pc_call_stacks_create(&self->both));
    PC_TRY(pc_call_stacks_add_unit(self->both,
                                   profconv_stacks_unit_at(&self->sides[BASE], units[BASE])));
    self->both->units[self->both->unit_count++] = self->both->units[BASE];
    self->both->has_local_paths = self->sides[TEST].call_stacks->has_local_paths;
    for (size_t side = 0; side < SIDES; side++)
        PC_TRY(add_side(self, side, units[side]));

    PC_FREED char *title = NULL;
    PC_TRY(name_page(self->sides[BASE].name, self->sides[TEST].name, &title));
    struct pc_stack_page page = {self->both, title, true, self->similarity};
    PC_TRY(pc_write_stack_page(self->session, &page, &self->options, self->sink));
    return pc_sink_check(self->sink);
}

struct profconv_error *profconv_overlap_page(const struct profconv_session *session,
                                             const struct profconv_profile *base,
                                             const struct profconv_profile *test,
                                             const struct profconv_write_options *options,
                                             struct profconv_sink *sink, double *ret_similarity)
{
    PC_CLEANUP(difference_deinit) struct difference self = {session, {*base, *test}, .sink = sink};
    PC_TRY(pc_copy_options(&self.options, options));
    PC_TRY(pc_check_settings(&pc_format_html, &self.options));
    for (size_t side = 0; side < SIDES; side++) {
        if (!self.sides[side].call_stacks && !self.sides[side].samples)
            return pc_error_in_file(
                pc_error(UNSUPPORTED,
                         "holds no call stacks for a page to compare; ask for the report as text"),
                self.sides[side].name);
    }
    PC_TRY(pc_with_deep_stack(write_page, &self));
    if (ret_similarity)
        *ret_similarity = self.similarity;
    return NULL;
}
