#include "symbolize/generator.h"

#include "unwind/counting/recursion.h"

/* clang applies a profile before it splits a coroutine into these parts. */
struct pc_text pc_source_function_name(const struct profconv_session *session, struct pc_text name)
{
    static const char *const suffixes[] = {".resume", ".destroy", ".cleanup"};
    if (session->options.match_llvm || !pc_text_starts_with(name, "_Z"))
        return name;
    for (size_t i = 0; i < PC_COUNT_OF(suffixes); i++) {
        if (pc_text_ends_with(name, suffixes[i]))
            return (struct pc_text){name.bytes, name.length - strlen(suffixes[i])};
    }
    return name;
}

static struct profconv_location line_location(struct pc_position position, uint32_t discriminator)
{
    return (struct profconv_location){pc_profile_line(position), discriminator};
}

struct profconv_location pc_base_location(const struct pc_generator *generator,
                                          const struct pc_scope *scope, struct pc_position position)
{
    struct pc_discriminator discriminator = pc_decode_discriminator(
        generator->session, generator->binary, scope, position.discriminator);
    return line_location(position, discriminator.base);
}

/* The callee's body lies under the base discriminator. LLVM takes the raw one here, and so counts
 * the call a second time from the body. */
struct profconv_location pc_call_site(const struct profconv_session *session,
                                      const struct profconv_binary *binary,
                                      const struct pc_scope *scope, struct pc_position position)
{
    uint32_t raw = position.discriminator;
    if (session->options.match_llvm)
        return line_location(position, raw);
    return line_location(position, pc_decode_discriminator(session, binary, scope, raw).base);
}

/* A line ran as often as its most frequent instruction, times the copies that unrolling made. */
struct profconv_error *pc_count_line(struct pc_generator *generator, pc_context function,
                                     const struct pc_run *run, uint64_t count)
{
    struct pc_discriminator discriminator = pc_decode_discriminator(
        generator->session, generator->binary, run->scope, run->position.discriminator);
    uint64_t *line = NULL;
    PC_TRY(pc_sample_draft_line(&generator->draft, function,
                                line_location(run->position, discriminator.base), &line));
    *line = pc_max(*line, pc_saturating_multiply(count, discriminator.factor));
    return NULL;
}

struct profconv_error *pc_cut_sampled_code(const struct pc_generator *generator,
                                           struct pc_disjoint_ranges *disjoint)
{
    const struct pc_binary_function *const *functions = generator->sampled.functions.items;
    size_t count = generator->sampled.functions_with_ranges;
    if (generator->options->zero_fill_all)
        functions = pc_binary_functions(generator->binary, &count);
    PC_TRY(pc_disjoint_ranges_add_sampled(disjoint, &generator->sampled.ranges));
    PC_TRY(pc_disjoint_ranges_add_functions(disjoint, functions, count));
    return pc_disjoint_ranges_cut(disjoint);
}

static uint64_t max_callers(const struct pc_generator *generator)
{
    return pc_number_or(generator->options->max_context_depth, UINT64_MAX);
}

struct profconv_error *pc_intern_shortened(struct pc_generator *generator, struct pc_frame *frames,
                                           size_t count, pc_context *ret)
{
    uint64_t max_repeat = pc_number_or(generator->options->max_recursion_length, UINT64_MAX);
    size_t callers =
        pc_shorten_callers(frames, count - 1, sizeof *frames, max_repeat, max_callers(generator));
    frames[callers] = frames[count - 1];
    PC_TRY(pc_vector_extend_to(&generator->last_path, callers + 1));
    return pc_context_intern_frames(&generator->draft.tree, frames, callers + 1,
                                    generator->last_path.items, ret);
}

bool pc_may_shorten(const struct pc_generator *generator, struct pc_context_key call)
{
    const struct pc_contexts *tree = &generator->draft.tree;
    const struct pc_context_node *caller = pc_context_node(tree, call.caller);
    if (caller->depth > max_callers(generator))
        return true;
    for (struct pc_context_key key = caller->key; key.caller != PC_NO_CONTEXT;) {
        bool is_same_site = PC_SAME_BYTES(key.call_site, call.call_site);
        key = pc_context_node(tree, key.caller)->key;
        if (is_same_site && key.name == caller->key.name)
            return true;
    }
    return false;
}
