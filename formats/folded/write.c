/* Writing folded stacks, each name as one frame that no tool can misread. */
#include "folded/folded.h"
#include "model/call_stacks/call_tree.h"
#include "model/call_stacks/of_samples.h"
#include "support/text/put_name.h"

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
                                         const struct pc_call_tree *tree,
                                         struct profconv_sink *sink)
{
    PC_CLEANUP(frames_deinit) struct frames frames = {0};
    PC_TRY(spell_frames(tree->names, &frames));
    for (size_t rank = 1; rank <= tree->contexts.count && !sink->failed; rank++) {
        uint64_t weight = tree->self[tree->order[rank]];
        if (weight == 0)
            continue;
        PC_TRY(pc_check_cancelled(session));
        put_stack(sink, &tree->contexts, &frames, tree->order[rank]);
        pc_put_char(sink, ' ');
        pc_put_decimal(sink, weight);
        pc_put_char(sink, '\n');
    }
    return NULL;
}

struct profconv_error *pc_write_folded(const struct profconv_session *session,
                                       const struct profconv_profile *from,
                                       const struct profconv_write_options *options,
                                       struct profconv_sink *sink)
{
    (void)options;
    PC_OWNED(call_stacks) struct pc_call_stacks *made = NULL;
    if (!from->call_stacks)
        PC_TRY(pc_call_stacks_of_samples(from->samples, &made));
    const struct pc_call_stacks *stacks = from->call_stacks ? from->call_stacks : made;
    PC_CLEANUP(pc_call_tree_deinit) struct pc_call_tree tree = {0};
    PC_TRY(pc_call_tree_init(&tree, stacks, stacks->main_unit));
    if (!tree.total[PC_NO_CONTEXT])
        PC_TRY(pc_unless_forced(
            session, pc_error(EMPTY, "every function's total is 0, so there is no stack to draw")));
    return put_stacks(session, &tree, sink);
}
