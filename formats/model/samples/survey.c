/* Looking a sample profile over before it is written. */
#include "model/samples/survey.h"

#include "model/left_out.h"
#include "model/samples/prefetch.h"
#include "model/saturation.h"
#include "support/base/workers.h"

enum { FIRST_LLVM_WITH_VTABLES = 22 };

static void give_role(const struct pc_survey *survey, pc_name name, enum pc_role role)
{
    if (!(pc_survey_roles(survey, name) & role))
        atomic_fetch_or_explicit(&survey->roles[name], role, memory_order_relaxed);
}

static unsigned features_of_location(struct profconv_location location)
{
    if (location.line <= PC_MAX_LINE_OFFSET)
        return 0;
    return PC_FEATURE_FAR_LINE | (location.discriminator ? 0 : PC_FEATURE_FAR_BARE_LINE);
}

static unsigned features_of_metadata(const struct profconv_function *function,
                                     enum pc_feature attributes, enum pc_feature checksums)
{
    return (function->attributes ? attributes : 0) | (function->checksum ? checksums : 0) |
           (function->attributes & PROFCONV_SHOULD_BE_INLINED ? PC_FEATURE_SHOULD_INLINE : 0);
}

static unsigned survey_calls(const struct pc_survey *survey, const struct pc_calls *calls)
{
    unsigned features = calls->vtable_count ? PC_FEATURE_VTABLES : 0;
    for (uint32_t i = 0; i < calls->target_count; i++)
        give_role(survey, calls->targets[i].name, PC_ROLE_TARGET);
    for (uint32_t i = 0; survey->writes_vtables && i < calls->vtable_count; i++) {
        give_role(survey, calls->vtables[i].name, PC_ROLE_VTABLE);
        features |= features_of_location(calls->vtables[i].location);
    }
    return features;
}

static unsigned survey_body(const struct pc_survey *survey,
                            const struct profconv_function *function)
{
    pc_prefetch_walk(function);
    unsigned features = function->linkage ? survey_calls(survey, &function->linkage->calls) : 0;
    for (uint32_t i = function->line_count;
         i && function->lines[i - 1].location.line > PC_MAX_LINE_OFFSET; i--)
        features |= features_of_location(function->lines[i - 1].location);
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        give_role(survey, inlinee->name, PC_ROLE_INLINEE);
        features |= features_of_location(inlinee->location) & PC_FEATURE_FAR_BARE_LINE;
        features |= features_of_metadata(inlinee, PC_FEATURE_INLINEE_ATTRIBUTES,
                                         PC_FEATURE_INLINEE_CHECKSUMS);
        features |= survey_body(survey, inlinee);
    }
    return features;
}

void pc_survey_add(struct pc_survey *survey, pc_context context,
                   const struct profconv_function *function)
{
    const struct pc_samples *samples = survey->samples;
    give_role(survey, function->name, PC_ROLE_TOP_LEVEL);
    while (samples->has_contexts && context) {
        const struct pc_context_key *key = &pc_context_node(&samples->contexts, context)->key;
        give_role(survey, key->name, PC_ROLE_FRAME);
        context = key->caller;
    }
    unsigned features =
        features_of_metadata(function, PC_FEATURE_ATTRIBUTES, PC_FEATURE_CHECKSUMS) |
        survey_body(survey, function);
    if (features & ~survey->features)
        survey->features |= features;
}

static void visit(void *survey, const struct pc_top_level *entry)
{
    pc_survey_add(survey, entry->key, &entry->function);
}

static struct profconv_error *visit_batch(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    struct pc_survey *survey = data;
    for (size_t i = first; i < end; i++)
        visit(survey, &survey->samples->functions.items[i]);
    return NULL;
}

static unsigned features_of_flags(const struct pc_samples *samples, unsigned found)
{
    bool is_only_flagged = samples->is_pre_inlined && !(found & PC_FEATURE_SHOULD_INLINE);
    return (pc_names_count(&samples->symbol_list) ? PC_FEATURE_SYMBOL_LIST : 0) |
           (samples->is_flow_sensitive ? PC_FEATURE_FLOW_SENSITIVE : 0) |
           (samples->is_partial ? PC_FEATURE_PARTIAL : 0) |
           (is_only_flagged ? PC_FEATURE_PRE_INLINED : 0);
}

struct profconv_error *pc_survey_init(struct pc_survey *survey,
                                      const struct profconv_session *session,
                                      const struct pc_samples *samples,
                                      const struct profconv_write_options *options,
                                      bool holds_vtables)
{
    if (samples->has_saturated_unheard)
        pc_warn_of_saturation(session, NULL);
    survey->samples = samples;
    survey->writes_vtables = holds_vtables && options->vtables != PROFCONV_OFF &&
                             !pc_is_for_llvm_before(options, FIRST_LLVM_WITH_VTABLES);
    return pc_new(&survey->roles, pc_names_count(&samples->names));
}

struct profconv_error *pc_survey_all(struct pc_survey *survey,
                                     const struct profconv_session *session,
                                     struct pc_summary *ret_summary)
{
    const struct pc_samples *samples = survey->samples;
    PC_TRY(ret_summary
               ? pc_samples_summarize_and_visit(session, samples, visit, survey, ret_summary)
               : pc_for_each_batch(session, samples->functions.count, visit_batch, survey));
    pc_survey_finish(survey);
    return NULL;
}

void pc_survey_finish(struct pc_survey *survey)
{
    const struct pc_samples *samples = survey->samples;
    survey->features |= features_of_flags(samples, survey->features);
    for (pc_name name = 0; name < pc_names_count(&samples->names); name++) {
        if (pc_survey_roles(survey, name))
            ++*(pc_name_text(&samples->names, name).bytes ? &survey->text_count
                                                          : &survey->guid_count);
    }
}

static struct profconv_error *ambiguous_number(uint64_t number, const char *format)
{
    return pc_error(UNSUPPORTED,
                    "the format %s cannot tell whether %" PRIu64 " is a name or a GUID; "
                    "write extbinary with `write.use-md5`",
                    format, number);
}

static struct profconv_error *check_numbers(const struct pc_survey *survey, const char *format)
{
    const struct pc_names *names = &survey->samples->names;
    size_t numbers = 0;
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        uint64_t number = 0;
        if (!pc_survey_roles(survey, name))
            continue;
        if (!text.bytes && survey->text_count && pc_name_guid(names, name) <= UINT32_MAX)
            return ambiguous_number(pc_name_guid(names, name), format);
        if (text.bytes && pc_spells_guid(text, &number) &&
            (number > UINT32_MAX || ++numbers == survey->text_count))
            return ambiguous_number(number, format);
    }
    return NULL;
}

struct name_check {
    const struct pc_survey *survey;
    pc_name_check_fn *check;
    const char *format;
    atomic_bool has_number; /* a text that might be taken for a GUID */
};

static struct profconv_error *check_names(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    struct name_check *job = data;
    for (pc_name name = (pc_name)first; name < end; name++) {
        struct pc_text text = pc_name_text(&job->survey->samples->names, name);
        unsigned roles = pc_survey_roles(job->survey, name);
        if (!roles || !text.bytes)
            continue;
        PC_TRY(job->check(text, roles, job->format));
        if (pc_is_digit(text.bytes[0]))
            job->has_number = true;
    }
    return NULL;
}

struct profconv_error *pc_survey_check_names(const struct pc_survey *survey,
                                             const struct profconv_session *session,
                                             pc_name_check_fn *check, const char *format)
{
    struct name_check job = {.survey = survey, .check = check, .format = format};
    PC_TRY(pc_for_each_batch(session, pc_names_count(&survey->samples->names), check_names, &job));
    return job.has_number || survey->guid_count ? check_numbers(survey, format) : NULL;
}

struct profconv_error *pc_survey_check_lines(const struct pc_survey *survey,
                                             enum pc_feature feature)
{
    if (!(survey->features & feature))
        return NULL;
    return pc_error(UNSUPPORTED,
                    "a line offset exceeds %d, and LLVM refuses such a file; "
                    "compilers take offsets modulo 65536, so the profile's maker must too",
                    PC_MAX_LINE_OFFSET);
}

struct profconv_error *pc_survey_warn(const struct pc_survey *survey,
                                      const struct profconv_session *session,
                                      const struct profconv_write_options *options,
                                      const char *format, unsigned lost)
{
    static const struct pc_omission omissions[] = {
        {PC_FEATURE_VTABLES, "vtable counts"},
        {PC_FEATURE_ATTRIBUTES | PC_FEATURE_INLINEE_ATTRIBUTES, "inlining attributes"},
        {PC_FEATURE_CHECKSUMS | PC_FEATURE_INLINEE_CHECKSUMS, "checksums"},
        {PC_FEATURE_SYMBOL_LIST, "the symbol list"},
        {PC_FEATURE_FLOW_SENSITIVE, "the flow-sensitive flag"},
        {PC_FEATURE_PARTIAL, "the partial flag"},
        {PC_FEATURE_PRE_INLINED, "the pre-inlined flag"},
        {0},
    };
    if (!survey->writes_vtables && options->vtables != PROFCONV_OFF)
        lost |= PC_FEATURE_VTABLES;
    lost &= survey->features;
    return options->for_llvm ? pc_warn_of_left_out(session, omissions, lost, "%s for LLVM %" PRIu32,
                                                   format, options->for_llvm)
                             : pc_warn_of_left_out(session, omissions, lost, "%s", format);
}
