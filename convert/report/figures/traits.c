/* How a profile was made, and what the compiler must be told in order to use it. */
#include "model/counters/counters.h"
#include "report/figures/overview.h"
#include "support/text/canonical_name.h"

static void add_trait(struct pc_traits *traits, bool applies, const char *words)
{
    if (!applies)
        return;
    if (traits->description.used)
        pc_put_string(&traits->description, ", ");
    pc_put_string(&traits->description, words);
}

static bool has_wide_discriminator(const struct profconv_function *function)
{
    for (uint32_t i = 0; i < function->line_count; i++) {
        if (pc_is_wide_discriminator(function->lines[i].location))
            return true;
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        if (has_wide_discriminator(&function->inlinees[i]))
            return true;
    }
    return false;
}

/* Whether the profile is flow-sensitive, though its file does not say so. */
static bool hides_flow_sensitivity(const struct pc_samples *samples)
{
    if (samples->is_flow_sensitive || samples->is_probe_based)
        return false;
    for (size_t i = 0; i < samples->functions.count; i++) {
        if (has_wide_discriminator(&samples->functions.items[i].function))
            return true;
    }
    return false;
}

/* The build that uses a sample profile must name and number code as the profiled build did. */
static void find_sample_traits(const struct pc_samples *samples, struct pc_traits *traits)
{
    bool must_be_told = !samples->flow_sensitivity_is_known && hides_flow_sensitivity(samples);
    bool is_flow_sensitive = samples->is_flow_sensitive || must_be_told;
    add_trait(traits, true, samples->is_probe_based ? "pseudo probes" : "source lines");
    add_trait(traits, samples->has_contexts, "calling contexts");
    add_trait(traits, samples->is_pre_inlined, "pre-inlined");
    add_trait(traits, is_flow_sensitive, "flow-sensitive discriminators");
    add_trait(traits, samples->is_partial, "partial");
    add_trait(traits, samples->names.bare_guids, "MD5 names");
    add_trait(traits, pc_names_count(&samples->symbol_list), "symbol list");

    traits->use_option = "-fprofile-sample-use=";
    const char **flag = traits->compiler_flags;
    if (samples->is_probe_based) {
        *flag++ = "-fpseudo-probe-for-profiling";
    } else {
        *flag++ = "-gline-tables-only";
        *flag++ = "-fdebug-info-for-profiling";
    }
    if (pc_has_unique_suffixes(&samples->names))
        *flag++ = "-funique-internal-linkage-names";
    if (is_flow_sensitive) {
        *flag++ = "-mllvm";
        *flag++ = "-enable-fs-discriminator";
        *flag++ = "-mllvm";
        *flag++ = "-improved-fs-discriminator";
    }
    if (must_be_told) {
        *flag++ = "-mllvm";
        *flag++ = "-profile-isfs";
    }
}

static void find_counter_traits(const struct pc_subject *subject, struct pc_traits *traits)
{
    unsigned flags = subject->profile->counters->flags;
    add_trait(traits, true, subject->is_ir_level ? "IR level" : "front end");
    add_trait(traits, flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE, "context-sensitive");
    add_trait(traits, flags & PROFCONV_COUNTERS_ENTRY_FIRST, "entry first");
    add_trait(traits, flags & PROFCONV_COUNTERS_LOOP_ENTRIES, "loop entries");
    add_trait(traits, flags & PROFCONV_COUNTERS_BYTE_COVERAGE, "single-byte coverage");
    add_trait(traits, flags & PROFCONV_COUNTERS_ENTRY_ONLY, "function entries only");
    add_trait(traits, flags & PROFCONV_COUNTERS_TEMPORAL, "temporal traces");
    if (flags & PROFCONV_COUNTERS_ENTRY_ONLY)
        return;
    traits->use_option = subject->is_ir_level ? "-fprofile-use=" : "-fprofile-instr-use=";
    for (size_t i = 0; i < subject->counted.count && !traits->compiler_flags[0]; i++) {
        if (pc_has_unique_suffix(pc_text_of_name(pc_counted_name(&subject->counted, i))))
            traits->compiler_flags[0] = "-funique-internal-linkage-names";
    }
}

struct profconv_error *pc_find_traits(const struct pc_subject *subject, struct pc_traits *traits)
{
    if (subject->samples)
        find_sample_traits(subject->samples, traits);
    else
        find_counter_traits(subject, traits);
    pc_put_char(&traits->description, '\0');
    return pc_sink_check(&traits->description);
}
