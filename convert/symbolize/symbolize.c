/* From address counts to a sample profile: the checks, the choice of generator, and the finish. */
#include "support/base/workers.h"
#include "symbolize/gcc/functions.h"
#include "symbolize/generator.h"
#include "symbolize/named_counts.h"
#include "unwind/counting/estimate.h"
#include "unwind/counting/target_counts.h"

#include <profconv/symbolize.h>

/* Frees all but the draft, whose sealing is the peak of memory. */
static void end_drafting(struct pc_generator *generator)
{
    pc_sampled_deinit(&generator->sampled);
    pc_probes_deinit(&generator->probes);
    pc_free_owned(&generator->callees);
    pc_free_owned(&generator->probe_names);
    pc_free_owned(&generator->last_path.items);
}

static void generator_deinit(struct pc_generator *generator)
{
    end_drafting(generator);
    pc_address_counts_destroy(generator->estimates);
    pc_sample_draft_deinit(&generator->draft);
}

static bool contexts_suit_binary(const struct pc_generator *generator)
{
    bool uses_probes = pc_binary_layout(generator->binary)->uses_probes;
    return pc_address_counts_suit(generator->counts,
                                  uses_probes ? PC_PROBE_CONTEXTS : PC_LINE_CONTEXTS);
}

static struct profconv_error *refuse_contexts(const struct pc_generator *generator)
{
    const char *path = profconv_binary_path(generator->binary);
    if (generator->counts->form == PC_LINE_CONTEXTS)
        return pc_error(MISMATCH,
                        "its contexts are source lines, but %s has pseudo probes; add "
                        "`binary.ignore_probes`, or `recording.ignore_stacks` for a flat profile",
                        path);
    return pc_error(MISMATCH,
                    "its contexts need pseudo probes, but none of %s are in use; give the binary "
                    "that was recorded, without `binary.ignore_probes`, or add "
                    "`recording.ignore_stacks` for a flat profile",
                    path);
}

/* Where DWARF and the symbols disagree on a name, the probes know the compiler's. */
static struct pc_text function_name(const struct pc_generator *generator,
                                    const struct pc_binary_function *function)
{
    for (size_t i = 0; function->is_mismatched && i < function->range_count; i++) {
        const struct pc_probe_descriptor *owner =
            pc_probe_owner(&generator->probes, function->ranges[i]);
        if (owner && function->ranges[i]->is_entry)
            return owner->name;
    }
    return function->name;
}

/* Leaves *ret as it is unless a branch to the start of the range is a call. */
static struct profconv_error *name_callee(struct pc_generator *generator,
                                          const struct pc_function_range *range, pc_name *ret)
{
    if (generator->uses_gcc_functions) {
        struct pc_gcc_function function = pc_gcc_function_of(generator->binary, range);
        return function.is_entry ? pc_names_intern(generator->names, function.name, ret) : NULL;
    }
    if (!range->is_entry)
        return NULL;
    return pc_names_intern(generator->names,
                           pc_canonical_name(function_name(generator, range->function)), ret);
}

static struct profconv_error *name_callees(struct pc_generator *generator)
{
    const struct pc_sampled_pairs *branches = &generator->sampled.branches.distinct;
    PC_TRY(pc_new(&generator->callees, branches->count));
    for (size_t i = 0; i < branches->count; i++) {
        const struct pc_function_range *range = branches->items[i].to_range;
        generator->callees[i] = PC_NO_NAME;
        if (range && range->start == branches->items[i].key.to)
            PC_TRY(name_callee(generator, range, &generator->callees[i]));
    }
    return NULL;
}

static struct profconv_error *decode_probes(struct pc_generator *generator)
{
    const struct pc_sampled *sampled = &generator->sampled;
    PC_TRY(pc_probes_decode(generator->session, generator->binary, sampled->functions.items,
                            sampled->functions.count, &generator->probes));
    PC_TRY(pc_new(&generator->probe_names, generator->probes.descriptors.count));
    for (size_t i = 0; i < generator->probes.descriptors.count; i++)
        generator->probe_names[i] = PC_NO_NAME;
    return NULL;
}

static struct profconv_error *generate(struct pc_generator *generator)
{
    const struct pc_samples *samples = generator->samples;
    if (samples->is_probe_based)
        PC_TRY(decode_probes(generator));
    PC_TRY(name_callees(generator));
    if (samples->has_contexts)
        return samples->is_probe_based ? pc_generate_context_probes(generator)
                                       : pc_generate_context_lines(generator);
    return samples->is_probe_based ? pc_generate_flat_probes(generator)
                                   : pc_generate_flat_lines(generator);
}

/* A line ran at least as often as it made calls. Like LLVM, this leaves inlinees alone. */
static void raise_call_lines(struct profconv_function *function)
{
    struct pc_calls calls = pc_function_calls(function);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < calls.target_count; i++) {
        struct profconv_location location = calls.targets[i].location;
        struct pc_line *line = pc_function_line(function, location);
        if (i > 0 && !PC_SAME_BYTES(location, calls.targets[i - 1].location))
            sum = 0;
        pc_add_count(&sum, calls.targets[i].count);
        line->count = pc_max(line->count, sum);
    }
}

static uint64_t update_total(struct profconv_function *function)
{
    function->total = 0;
    for (uint32_t i = 0; i < function->line_count; i++)
        pc_add_count(&function->total, function->lines[i].count);
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        pc_add_count(&function->total, update_total(&function->inlinees[i]));
    return function->total;
}

/* With contexts LLVM sums totals before it raises lines, and with probes too it does neither. */
static void finish_functions(struct pc_samples *samples, bool update_totals)
{
    if (samples->has_contexts && samples->is_probe_based)
        return;
    for (size_t i = 0; i < samples->functions.count; i++) {
        struct profconv_function *function = &samples->functions.items[i].function;
        if (update_totals && samples->has_contexts)
            update_total(function);
        raise_call_lines(function);
        if (update_totals && !samples->has_contexts)
            update_total(function);
    }
}

static struct profconv_error *check_not_empty(const struct profconv_binary *binary,
                                              const struct pc_samples *samples)
{
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct profconv_function *function = &samples->functions.items[i].function;
        if (function->total || pc_function_head(function))
            return NULL;
    }
    return pc_error(EMPTY,
                    "the profile would be empty: no count falls in code of %s that has %s; record "
                    "for longer, or build the code that runs with %s",
                    profconv_binary_path(binary),
                    samples->is_probe_based ? "pseudo probes" : "debug information",
                    samples->is_probe_based ? "-fpseudo-probe-for-profiling" : "-g");
}

/* Of functions that were folded into one, only the first has code to its name. */
static struct profconv_error *list_symbols(const struct pc_generator *generator,
                                           struct pc_names *list)
{
    size_t count = 0;
    const struct pc_binary_function *const *functions =
        pc_binary_functions(generator->binary, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < functions[i]->range_count; k++) {
            const struct pc_function_range *owner = NULL;
            pc_name name = 0;
            PC_TRY(pc_binary_range_at(generator->binary, functions[i]->ranges[k]->start, &owner));
            if (owner)
                PC_TRY(pc_names_intern(list, owner->function->name, &name));
        }
    }
    return NULL;
}

static struct profconv_error *unless_forced(const struct pc_generator *generator, const char *input,
                                            struct profconv_error *refusal)
{
    return pc_unless_forced(generator->session, pc_error_in_file(refusal, input));
}

static struct profconv_error *choose_kind(const struct pc_generator *generator, const char *input,
                                          struct pc_samples *samples)
{
    const struct pc_layout *layout = pc_binary_layout(generator->binary);
    samples->is_probe_based = layout->uses_probes;
    samples->is_flow_sensitive = layout->is_flow_sensitive;
    samples->flow_sensitivity_is_known = true;
    samples->has_contexts =
        pc_form_has_contexts(generator->counts->form) && !generator->options->ignore_stacks;
    if (samples->has_contexts && !contexts_suit_binary(generator)) {
        PC_TRY(unless_forced(generator, input, refuse_contexts(generator)));
        samples->has_contexts = false;
    }
    if (generator->options->data_access_trace && (samples->has_contexts || samples->is_probe_based))
        return pc_error(USAGE,
                        "vtable counts go into flat line profiles only; drop "
                        "`recording.data_access_trace`, or add `recording.ignore_stacks` and "
                        "`binary.ignore_probes`");
    return NULL;
}

/* Instruction pointers alone become blocks and calls, once they are known to fit the binary. */
static struct profconv_error *look_up_counts(struct pc_generator *generator, const char *input)
{
    const struct profconv_session *session = generator->session;
    const struct profconv_binary *binary = generator->binary;
    uint64_t base = pc_address_base(binary, generator->options);
    PC_TRY(pc_sampled_collect(binary, generator->counts, base, &generator->sampled));
    PC_TRY(pc_sampled_decode(session, binary, &generator->sampled));
    PC_TRY(unless_forced(generator, input, pc_sampled_check_fit(binary, &generator->sampled)));
    if (generator->counts->form != PC_POINTERS)
        return NULL;
    PC_TRY(pc_estimate_counts(session, binary, generator->counts, base, &generator->estimates));
    generator->counts = generator->estimates;
    pc_sampled_deinit(&generator->sampled);
    return pc_sampled_collect(binary, generator->counts, base, &generator->sampled);
}

static struct pc_text name_of_original(void *data, struct pc_text clone)
{
    (void)data;
    return pc_gcc_source_name(clone);
}

struct filling {
    struct pc_generator *generator;
    const char *input;
};

static struct profconv_error *fill(void *data)
{
    const struct filling *job = data;
    struct pc_generator *generator = job->generator;
    struct pc_samples *samples = generator->samples;
    const char *input = job->input;
    const struct profconv_binary *binary = generator->binary;
    if (!pc_has_locations(binary))
        PC_TRY(pc_unless_forced(generator->session,
                                pc_refuse_without_locations(profconv_binary_path(binary))));
    PC_TRY(choose_kind(generator, input, samples));
    uint32_t gcc = pc_binary_gcc_release(binary);
    samples->gcc_makers = (struct pc_releases){gcc, gcc};
    generator->uses_gcc_functions = gcc && generator->options->for_gcc && !samples->is_probe_based;
    PC_TRY(look_up_counts(generator, input));
    samples->is_estimate = generator->estimates != NULL;
    PC_TRY(pc_copy_string(profconv_binary_path(binary), &samples->binary_path));
    PC_TRY(generate(generator));
    end_drafting(generator);
    PC_TRY(pc_sample_draft_seal(&generator->draft, samples));
    finish_functions(samples, generator->options->update_totals);
    if (generator->uses_gcc_functions)
        PC_TRY(pc_samples_rename(generator->session, samples, name_of_original, NULL));
    PC_TRY(unless_forced(generator, input, check_not_empty(binary, samples)));
    return generator->options->symbol_list ? list_symbols(generator, &samples->symbol_list) : NULL;
}

struct profconv_error *profconv_symbolize(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct profconv_profile *counts,
                                          const struct profconv_recording_options *options,
                                          struct profconv_profile **ret)
{
    struct profconv_recording_options full;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(pc_copy_options(&full, options));
    full.ignore_stacks |= full.for_gcc;
    PC_CLEANUP(pc_binary_counts_deinit) struct pc_binary_counts own = {0};
    PC_TRY(pc_counts_of_binary(session, counts, binary, options, &own));
    PC_TRY(profconv_profile_create(counts->name, &profile));
    PC_TRY(pc_samples_create(&profile->samples));

    PC_CLEANUP(generator_deinit) struct pc_generator generator = {
        .session = session,
        .binary = binary,
        .options = &full,
        .counts = own.counts,
        .samples = profile->samples,
        .names = &profile->samples->names,
    };
    PC_TRY(pc_with_deep_stack(fill, &(struct filling){&generator, counts->name}));
    *ret = pc_take(&profile);
    return NULL;
}
