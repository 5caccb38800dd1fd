#include "gcov/adapt.h"

#include "model/samples/draft.h"
#include "support/text/canonical_name.h"

struct adaptation {
    const struct pc_samples *from;
    const struct pc_gcov_dialect *dialect;
    bool has_copies; /* the discriminators of `from` mark them */
    struct pc_names *names;
    struct pc_sample_draft draft;
    PC_VECTOR(struct pc_line) lines; /* of one function */
    size_t left_out;
};

static void adaptation_deinit(struct adaptation *self)
{
    pc_sample_draft_deinit(&self->draft);
    free(self->lines.items);
}

static struct profconv_error *adapt_name(struct adaptation *self, pc_name name, pc_name *ret)
{
    struct pc_text text = pc_name_text(&self->from->names, name);
    return pc_names_intern(self->names, self->dialect->first_gcc ? pc_gcc_source_name(text) : text,
                           ret);
}

/* From GCC 16 on, a discriminator has a base of 8 bits, then 7 that say how many iterations the
 * code does at once, and then the number of the copy. */

static struct profconv_location without_copy(const struct adaptation *self,
                                             struct profconv_location location)
{
    if (self->has_copies)
        location.discriminator &= 0xff;
    return location;
}

static uint64_t multiplicity(const struct adaptation *self, struct profconv_location location)
{
    return self->has_copies ? pc_max(location.discriminator >> 8 & 0x7f, 1) : 1;
}

/* False if no compiler of the dialect could ask for it. */
static bool adapt_location(struct adaptation *self, struct profconv_location location,
                           struct profconv_location *ret)
{
    *ret = without_copy(self, location);
    ret->line &= 0xffff;
    if (self->dialect->max_discriminator == 0)
        ret->discriminator = 0;
    bool fits = ret->discriminator <= self->dialect->max_discriminator;
    self->left_out += !fits;
    return fits;
}

static int by_location(const void *a, const void *b, void *data)
{
    (void)data;
    return pc_location_compare(((const struct pc_line *)a)->location,
                               ((const struct pc_line *)b)->location);
}

typedef uint64_t combine_fn(uint64_t a, uint64_t b);

/* Makes one line of those that share a location. */
static void combine_lines(struct adaptation *self, combine_fn *combine)
{
    struct pc_line *lines = self->lines.items;
    pc_sort(lines, self->lines.count, sizeof *lines, by_location, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < self->lines.count; i++) {
        if (kept && PC_SAME_BYTES(lines[kept - 1].location, lines[i].location))
            lines[kept - 1].count = combine(lines[kept - 1].count, lines[i].count);
        else
            lines[kept++] = lines[i];
    }
    self->lines.count = kept;
}

/* Copies of a block share its runs, so they add up. A line ran as often as its hottest block. */
static struct profconv_error *adapt_lines(struct adaptation *self,
                                          const struct profconv_function *function, pc_context into)
{
    self->lines.count = 0;
    for (uint32_t i = 0; i < function->line_count; i++) {
        struct pc_line line = function->lines[i];
        PC_TRY(pc_vector_push(
            &self->lines, {without_copy(self, line.location),
                           pc_saturating_multiply(line.count, multiplicity(self, line.location))}));
    }
    combine_lines(self, pc_saturating_add);

    struct pc_line *lines = self->lines.items;
    size_t kept = 0;
    for (size_t i = 0; i < self->lines.count; i++) {
        lines[kept] = lines[i];
        kept += adapt_location(self, lines[kept].location, &lines[kept].location);
    }
    self->lines.count = kept;
    combine_lines(self, pc_max);

    PC_TRY(pc_sample_draft_reserve(&self->draft, into, (uint32_t)self->lines.count));
    for (size_t i = 0; i < self->lines.count; i++)
        PC_TRY(pc_sample_draft_add_to_line(&self->draft, into, lines[i].location, lines[i].count));
    return NULL;
}

/* `key` has its caller and call site. */
static struct profconv_error *adapt_function(struct adaptation *self,
                                             const struct profconv_function *function,
                                             struct pc_context_key key)
{
    pc_context into = PC_NO_CONTEXT;
    PC_TRY(adapt_name(self, function->name, &key.name));
    PC_TRY(pc_sample_draft_open_callee(&self->draft, key, &into));
    if (key.caller == PC_NO_CONTEXT)
        pc_sample_draft_add_head(&self->draft, into, pc_function_head(function));
    PC_TRY(adapt_lines(self, function, into));

    struct pc_calls calls = pc_function_calls(function);
    for (uint32_t i = 0; i < calls.target_count; i++) {
        struct pc_drafted_key target = {.function = into};
        if (!adapt_location(self, calls.targets[i].location, &target.location))
            continue;
        PC_TRY(adapt_name(self, calls.targets[i].name, &target.name));
        PC_TRY(pc_sample_draft_add_target(&self->draft, target, calls.targets[i].count));
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        struct pc_context_key inlinee = {.caller = into};
        if (adapt_location(self, function->inlinees[i].location, &inlinee.call_site))
            PC_TRY(adapt_function(self, &function->inlinees[i], inlinee));
    }
    return NULL;
}

struct profconv_error *pc_gcov_adapt(const struct profconv_session *session,
                                     const struct pc_samples *from,
                                     const struct pc_gcov_dialect *dialect, struct pc_samples *into)
{
    /* A profile that does not say otherwise is taken to be of the compiler that it is for. */
    const struct pc_gcov_dialect *own = pc_gcov_dialect_of_gcc(from->gcc_makers.newest);
    PC_CLEANUP(adaptation_deinit) struct adaptation self = {
        .from = from,
        .dialect = dialect,
        .has_copies = (own ? own : dialect)->marks_copies,
        .names = &into->names,
    };
    for (size_t i = 0; i < from->functions.count; i++) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(
            adapt_function(&self, &from->functions.items[i].function, (struct pc_context_key){0}));
    }
    if (self.left_out)
        pc_warn(session,
                "left out %zu of the lines and calls, since this version of the format gcov has no "
                "discriminator over %" PRIu32,
                self.left_out, dialect->max_discriminator);
    return pc_sample_draft_seal(&self.draft, into);
}
