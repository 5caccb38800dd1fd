/* Folded stacks, "main;work;leaf 120", as flame-graph tools and speedscope read them. A stack is a
 * calling context and then inlinees, and its weight what the last frame has to itself. */
#include "model/samples/samples.h"
#include "registry.h"
#include "support/text/put_name.h"

struct stacks {
    const struct pc_samples *samples;
    struct pc_contexts tree;     /* without call sites, so that equal stacks meet */
    PC_VECTOR(uint64_t) weights; /* by id in the tree */
    bool has_weight;
};

static void stacks_deinit(struct stacks *stacks)
{
    pc_contexts_deinit(&stacks->tree);
    free(stacks->weights.items);
}

static struct profconv_error *add_frame(struct stacks *stacks, pc_context caller, pc_name name,
                                        pc_context *ret)
{
    PC_TRY(pc_context_intern(&stacks->tree, (struct pc_context_key){.caller = caller, .name = name},
                             ret));
    return pc_vector_extend_to(&stacks->weights, stacks->tree.count + 1);
}

static struct profconv_error *add_function(struct stacks *stacks, pc_context stack,
                                           const struct profconv_function *function)
{
    uint64_t own = function->total;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        own = pc_saturating_subtract(own, inlinee->total);
        /* Its samples are drawn once, at top level. */
        if (inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE)
            continue;
        pc_context deeper = PC_NO_CONTEXT;
        PC_TRY(add_frame(stacks, stack, inlinee->name, &deeper));
        PC_TRY(add_function(stacks, deeper, inlinee));
    }
    pc_add_count(&stacks->weights.items[stack], own);
    stacks->has_weight |= own > 0;
    return NULL;
}

static struct profconv_error *gather_stacks(struct stacks *stacks)
{
    const struct pc_samples *samples = stacks->samples;
    PC_FREED pc_context *stack_of = NULL;
    PC_TRY(pc_new(&stack_of, samples->contexts.count + 1));
    for (size_t i = 0; i < samples->contexts.count; i++) {
        const struct pc_context_key *key = &samples->contexts.items[i].key;
        PC_TRY(add_frame(stacks, stack_of[key->caller], key->name, &stack_of[i + 1]));
    }
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        PC_TRY(add_function(stacks, stack_of[entry->key], &entry->function));
    }
    return NULL;
}

/* Besides the separator, tools trim a line, skip one that begins with "#", and take a number after
 * a space for a weight. */
static bool needs_escape(struct pc_text name, size_t at)
{
    if (name.bytes[at] == ' ')
        return at == 0 || at + 1 == name.length || pc_is_digit(name.bytes[at + 1]);
    return name.bytes[at] == ';' || (name.bytes[at] == '#' && at == 0);
}

static void put_frame(struct profconv_sink *out, const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (text.length == 0) {
        if (text.bytes)
            pc_put_string(out, "(unnamed)");
        else
            pc_put_name(out, names, name);
        return;
    }
    size_t start = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (!needs_escape(text, at))
            continue;
        pc_put_printable(out, text.bytes + start, at - start);
        pc_printf(out, "\\x%02x", (unsigned)text.bytes[at]);
        start = at + 1;
    }
    pc_put_printable(out, text.bytes + start, text.length - start);
}

/* Each name is escaped once: its text runs from its entry in `starts` to the next. */
struct frames {
    struct profconv_sink texts;
    size_t *starts;
};

static void frames_deinit(struct frames *frames)
{
    pc_buffer_deinit(&frames->texts);
    free(frames->starts);
}

static struct profconv_error *spell_frames(const struct pc_names *names, struct frames *frames)
{
    PC_TRY(pc_new(&frames->starts, pc_names_count(names) + 1));
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        put_frame(&frames->texts, names, name);
        frames->starts[name + 1] = frames->texts.used;
    }
    return pc_sink_check(&frames->texts);
}

static void put_stack(struct profconv_sink *sink, const struct pc_contexts *tree,
                      const struct frames *frames, pc_context stack)
{
    const struct pc_context_key *key = &pc_context_node(tree, stack)->key;
    if (key->caller) {
        put_stack(sink, tree, frames, key->caller);
        pc_put_char(sink, ';');
    }
    const size_t *start = &frames->starts[key->name];
    pc_put(sink, frames->texts.bytes + start[0], start[1] - start[0]);
}

static struct profconv_error *put_stacks(const struct profconv_session *session,
                                         const struct stacks *stacks, struct profconv_sink *sink)
{
    PC_CLEANUP(frames_deinit) struct frames frames = {0};
    PC_FREED uint32_t *ranks = NULL;
    PC_FREED pc_context *order = NULL;
    PC_TRY(spell_frames(&stacks->samples->names, &frames));
    PC_TRY(pc_contexts_rank(&stacks->tree, &stacks->samples->names, &ranks));
    PC_TRY(pc_new(&order, stacks->tree.count + 1));
    for (pc_context stack = 1; stack <= stacks->tree.count; stack++)
        order[ranks[stack]] = stack;
    for (size_t rank = 1; rank <= stacks->tree.count && !sink->failed; rank++) {
        uint64_t weight = stacks->weights.items[order[rank]];
        if (weight == 0)
            continue;
        PC_TRY(pc_check_cancelled(session));
        put_stack(sink, &stacks->tree, &frames, order[rank]);
        pc_put_char(sink, ' ');
        pc_put_decimal(sink, weight);
        pc_put_char(sink, '\n');
    }
    return NULL;
}

static struct profconv_error *write_folded(const struct profconv_session *session,
                                           const struct profconv_profile *from,
                                           const struct profconv_write_options *options,
                                           struct profconv_sink *sink)
{
    (void)options;
    PC_CLEANUP(stacks_deinit) struct stacks stacks = {.samples = from->samples};
    PC_TRY(gather_stacks(&stacks));
    if (!stacks.has_weight)
        PC_TRY(pc_unless_forced(
            session, pc_error(EMPTY, "every function's total is 0, so there is no stack to draw")));
    return put_stacks(session, &stacks, sink);
}

const struct profconv_format pc_format_folded = {
    .size = sizeof(struct profconv_format),
    .name = "folded",
    .description = "folded stacks, for flame graphs",
    .extensions = (const char *const[]){".folded", NULL},
    .kinds = PROFCONV_SAMPLES,
    .write = write_folded,
};
