/* Gathers all that a profile says about some functions, in one walk over it. */
#include "report/figures/locate.h"
#include "report/figures/name_search.h"
#include "report/figures/subject.h"
#include "report/options.h"
#include "support/base/workers.h"

enum { LIST_COUNT = PROFCONV_LIST_CALL_TARGETS + 1 };

struct explained {
    struct profconv_explained_function figures;
    pc_name name;
    bool has_copy;
    uint32_t open_copies; /* in the walk, so that recursion counts once */
    struct {
        size_t first, count;
    } lists[LIST_COUNT]; /* of the explanation's details */
};

struct profconv_explanation {
    struct pc_subject subject;
    struct pc_samples *recast;        /* of counters */
    const struct pc_samples *samples; /* that, or the subject's */
    struct profconv_explanation_totals totals;
    PC_VECTOR(struct explained) functions;
    PC_VECTOR(struct detail) details;
    struct pc_source_lines source;
};

PC_DEFINE_OWNER(explanation, struct profconv_explanation, profconv_explanation_destroy);

struct detail_key {
    uint32_t function; /* its index in `functions` */
    uint16_t list, is_inlined;
    pc_name name;
    struct profconv_location location;
};

struct detail {
    struct detail_key key;
    struct profconv_function_detail figures;
};

/* In a profile with contexts, the callee's context and the caller's target tell of the same calls,
 * and either may have been trimmed. */
struct detail_sum {
    struct detail_key key;
    uint64_t count, count_by_contexts;
};

static uint64_t detail_hash(struct detail_key key)
{
    return pc_hash_bytes(&key, sizeof key);
}
PC_DEFINE_TABLE(detail_sums, struct detail_sum, detail_hash, PC_SAME_BYTES);

struct walk {
    struct profconv_explanation *explanation;
    uint32_t *indexes; /* for each name, its index in `functions` plus one, or 0 */
    struct detail_sums sums;
};

static void walk_deinit(struct walk *walk)
{
    free(walk->indexes);
    detail_sums_deinit(&walk->sums);
}

static uint64_t entry_count_of(const struct walk *walk, const struct profconv_function *function)
{
    const struct profconv_explanation *explanation = walk->explanation;
    return explanation->recast ? pc_function_head(function)
                               : pc_function_entry_estimate(explanation->samples, function);
}

/* Adds to a list of `owner`, if that is being explained. */
static struct profconv_error *add_detail(struct walk *walk, pc_name owner, struct detail_sum more)
{
    if (!walk->indexes[owner])
        return NULL;
    more.key.function = walk->indexes[owner] - 1;
    struct detail_sum *sum = NULL;
    PC_TRY(detail_sums_insert(&walk->sums, more.key, &sum));
    pc_add_count(&sum->count, more.count);
    pc_add_count(&sum->count_by_contexts, more.count_by_contexts);
    return NULL;
}

static struct detail_sum detail_of(enum profconv_detail_list list, pc_name name,
                                   struct profconv_location location, uint64_t count)
{
    return (struct detail_sum){
        {.list = (uint16_t)list, .name = name, .location = location}, count, 0};
}

static struct profconv_error *add_calls(struct walk *walk, const struct profconv_function *caller)
{
    struct pc_calls calls = pc_function_calls(caller);
    for (uint32_t i = 0; i < calls.target_count; i++) {
        const struct pc_call_target *call = &calls.targets[i];
        PC_TRY(add_detail(
            walk, caller->name,
            detail_of(PROFCONV_LIST_CALL_TARGETS, call->name, call->location, call->count)));
        PC_TRY(add_detail(
            walk, call->name,
            detail_of(PROFCONV_LIST_CALLERS, caller->name, call->location, call->count)));
    }
    return NULL;
}

static struct profconv_error *add_inlining(struct walk *walk,
                                           const struct profconv_function *caller,
                                           const struct profconv_function *inlinee)
{
    PC_TRY(add_detail(walk, caller->name,
                      detail_of(PROFCONV_LIST_INLINED_CALLEES, inlinee->name, inlinee->location,
                                inlinee->total)));
    if (!walk->indexes[inlinee->name])
        return NULL;
    struct detail_sum call = detail_of(PROFCONV_LIST_CALLERS, caller->name, inlinee->location,
                                       entry_count_of(walk, inlinee));
    call.key.is_inlined = true;
    return add_detail(walk, inlinee->name, call);
}

static struct profconv_error *add_copy(struct walk *walk, struct explained *explained,
                                       const struct profconv_function *copy, bool is_inlined)
{
    struct profconv_explained_function *figures = &explained->figures;
    explained->has_copy = true;
    if (explained->open_copies == 0) {
        pc_add_count(&figures->total, copy->total);
        pc_add_count(&figures->when_inlined, is_inlined ? copy->total : 0);
    }
    pc_add_count(&figures->entry_count, entry_count_of(walk, copy));
    uint64_t own = copy->total;
    for (uint32_t i = 0; i < copy->inlinee_count; i++)
        own = pc_saturating_subtract(own, copy->inlinees[i].total);
    figures->own = pc_min(pc_saturating_add(figures->own, own), figures->total);
    for (uint32_t i = 0; i < copy->line_count; i++)
        PC_TRY(add_detail(walk, copy->name,
                          detail_of(PROFCONV_LIST_OWN_LINES, copy->name, copy->lines[i].location,
                                    copy->lines[i].count)));
    return NULL;
}

/* Raises *max_count to the largest count in the function. */
static struct profconv_error *visit(struct walk *walk, const struct profconv_function *function,
                                    bool is_inlined, uint64_t *max_count)
{
    uint32_t slot = walk->indexes[function->name];
    struct explained *explained = slot ? &walk->explanation->functions.items[slot - 1] : NULL;
    if (explained) {
        PC_TRY(add_copy(walk, explained, function, is_inlined));
        explained->open_copies++;
    }
    PC_TRY(add_calls(walk, function));
    uint64_t largest = 0;
    for (uint32_t i = 0; i < function->line_count; i++)
        largest = pc_max(largest, function->lines[i].count);
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        PC_TRY(add_inlining(walk, function, inlinee));
        if (!(inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE))
            PC_TRY(visit(walk, inlinee, true, &largest));
    }
    if (explained) {
        explained->open_copies--;
        explained->figures.max_count = pc_max(explained->figures.max_count, largest);
    }
    *max_count = pc_max(*max_count, largest);
    return NULL;
}

static struct profconv_error *visit_top_level(struct walk *walk, const struct pc_top_level *entry)
{
    const struct pc_contexts *contexts = &walk->explanation->samples->contexts;
    const struct profconv_function *function = &entry->function;
    pc_add_count(&walk->explanation->totals.total, function->total);
    struct pc_context_key key = pc_context_node(contexts, entry->key)->key;
    if (key.caller != PC_NO_CONTEXT) {
        pc_name caller = pc_context_node(contexts, key.caller)->key.name;
        struct detail_sum call = detail_of(PROFCONV_LIST_CALLERS, caller, key.call_site, 0);
        call.count_by_contexts = entry_count_of(walk, function);
        PC_TRY(add_detail(walk, function->name, call));
    }
    uint64_t max_count = 0;
    return visit(walk, function, false, &max_count);
}

static struct profconv_error *
choose_functions(struct walk *walk, const struct profconv_session *session, const char *pattern)
{
    struct profconv_explanation *explanation = walk->explanation;
    const struct pc_names *names = &explanation->samples->names;
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_names(session, names, pattern, &matches));
    PC_TRY(pc_new(&walk->indexes, pc_names_count(names)));
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (matches[name] == PC_NO_MATCH)
            continue;
        PC_TRY(pc_vector_push(&explanation->functions,
                              {.name = name,
                               .figures.name = pc_public_name(names, name),
                               .figures.is_whole_match = matches[name] == PC_WHOLE_MATCHES}));
        walk->indexes[name] = (uint32_t)explanation->functions.count;
    }
    return NULL;
}

static int in_listing_order(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct detail *a = first;
    const struct detail *b = second;
    int order = PC_COMPARE(a->key.function, b->key.function);
    order = order ? order : PC_COMPARE(a->key.list, b->key.list);
    order = order ? order : PC_COMPARE(b->figures.count, a->figures.count);
    order = order ? order : pc_location_compare(a->key.location, b->key.location);
    order = order ? order : pc_public_name_compare(a->figures.name, b->figures.name);
    return order ? order : PC_COMPARE(a->key.is_inlined, b->key.is_inlined);
}

static struct profconv_error *list_details(struct profconv_explanation *explanation,
                                           const struct detail_sums *sums)
{
    const struct pc_names *names = &explanation->samples->names;
    for (size_t i = 0; i < sums->count; i++) {
        const struct detail_sum *sum = &sums->items[i];
        struct profconv_function_detail figures = {
            .name = pc_public_name(names, sum->key.name),
            .location = sum->key.location,
            .count = pc_max(sum->count, sum->count_by_contexts),
            .is_inlined = sum->key.is_inlined,
        };
        PC_TRY(pc_vector_push(&explanation->details, {sum->key, figures}));
    }
    pc_sort(explanation->details.items, explanation->details.count, sizeof(struct detail),
            in_listing_order, NULL);
    for (size_t i = explanation->details.count; i--;) {
        struct detail_key key = explanation->details.items[i].key;
        explanation->functions.items[key.function].lists[key.list].first = i;
        explanation->functions.items[key.function].lists[key.list].count++;
    }
    return NULL;
}

static struct profconv_error *locate_details(struct profconv_explanation *explanation,
                                             const struct profconv_session *session,
                                             const struct profconv_show_options *options)
{
    if (explanation->recast && (options->binary_count || options->source_folder))
        return pc_error(USAGE, "counters have no source lines, which only coverage gives them");
    if (explanation->recast || explanation->details.count == 0)
        return NULL;
    PC_TRY(pc_source_lines_init(&explanation->source, options->source_folder, true));
    PC_CLEANUP(pc_source_locator_deinit) struct pc_source_locator locator = {0};
    PC_TRY(pc_source_locator_init(&locator, session, explanation->samples, options));
    for (size_t i = 0; locator.binaries.count && i < explanation->details.count; i++) {
        struct detail *detail = &explanation->details.items[i];
        pc_name function = detail->key.list == PROFCONV_LIST_CALLERS
                               ? detail->key.name
                               : explanation->functions.items[detail->key.function].name;
        PC_TRY(pc_locate_detail(&locator, function, &explanation->source, &detail->figures));
    }
    return NULL;
}

/* A name may also be that of a vtable, or of a function that has been filtered out. */
static bool is_mentioned(const struct explained *explained)
{
    return explained->has_copy || explained->lists[PROFCONV_LIST_CALLERS].count;
}

static int most_wanted_first(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct explained *a = first;
    const struct explained *b = second;
    int order = PC_COMPARE(b->figures.is_whole_match, a->figures.is_whole_match);
    order = order ? order : PC_COMPARE(b->figures.total, a->figures.total);
    return order ? order : pc_public_name_compare(a->figures.name, b->figures.name);
}

static void rank_functions(struct profconv_explanation *explanation)
{
    struct explained *functions = explanation->functions.items;
    size_t count = 0;
    for (size_t i = 0; i < explanation->functions.count; i++) {
        functions[i].figures.is_hot =
            functions[i].figures.max_count >= explanation->totals.hot_count;
        if (is_mentioned(&functions[i]))
            functions[count++] = functions[i];
    }
    explanation->totals.functions = explanation->functions.count = count;
    pc_sort(functions, count, sizeof *functions, most_wanted_first, NULL);
}

static struct profconv_error *create(const struct profconv_session *session,
                                     const struct profconv_profile *profile,
                                     const struct profconv_show_options *options,
                                     struct profconv_explanation **ret)
{
    struct pc_show_options full;
    PC_TRY(pc_show_options_init(&full, options));
    if (!full.show.function)
        return pc_error(USAGE, "an explanation needs the pattern of a function");
    PC_OWNED(explanation) struct profconv_explanation *explanation = NULL;
    PC_TRY(pc_new(&explanation, 1));
    struct pc_subject_options choice = {.thresholds = &full.thresholds,
                                        .context_sensitive = full.show.context_sensitive};
    PC_TRY(pc_subject_init(&explanation->subject, session, profile, &choice));
    explanation->totals.kind = explanation->subject.kind;
    explanation->totals.has_probes = explanation->subject.has_probes;
    explanation->totals.hot_count = explanation->subject.hot_count;

    if (!explanation->subject.samples) {
        PC_TRY(pc_samples_create(&explanation->recast));
        PC_TRY(pc_counters_as_samples(&explanation->subject.counted, explanation->recast));
    }
    const struct pc_samples *samples = explanation->samples =
        explanation->recast ? explanation->recast : explanation->subject.samples;
    PC_CLEANUP(walk_deinit) struct walk walk = {.explanation = explanation};
    PC_TRY(choose_functions(&walk, session, full.show.function));
    for (size_t i = 0; i < samples->functions.count; i++)
        PC_TRY(visit_top_level(&walk, &samples->functions.items[i]));
    PC_TRY(list_details(explanation, &walk.sums));
    PC_TRY(locate_details(explanation, session, &full.show));
    explanation->totals.is_estimate = samples->is_estimate;
    rank_functions(explanation);
    if (explanation->functions.count == 0)
        return pc_nothing_matches(&samples->names, full.show.function, profile->name);
    *ret = pc_take(&explanation);
    return NULL;
}

static struct profconv_error *call_create(void *data)
{
    const struct pc_report_call *call = data;
    return create(call->session, call->profile, call->options, call->ret);
}

struct profconv_error *profconv_explanation_create(const struct profconv_session *session,
                                                   const struct profconv_profile *profile,
                                                   const struct profconv_show_options *options,
                                                   struct profconv_explanation **ret)
{
    struct pc_report_call call = {
        .session = session, .profile = profile, .options = options, .ret = ret};
    return pc_with_deep_stack(call_create, &call);
}

void profconv_explanation_destroy(struct profconv_explanation *explanation)
{
    if (!explanation)
        return;
    pc_subject_deinit(&explanation->subject);
    pc_samples_destroy(explanation->recast);
    free(explanation->functions.items);
    free(explanation->details.items);
    pc_source_lines_deinit(&explanation->source);
    free(explanation);
}

const struct profconv_explanation_totals *
profconv_explanation_totals(const struct profconv_explanation *explanation)
{
    return &explanation->totals;
}

const struct profconv_explained_function *
profconv_explanation_function(const struct profconv_explanation *explanation, size_t rank)
{
    return rank < explanation->functions.count ? &explanation->functions.items[rank].figures : NULL;
}

const struct profconv_function_detail *
profconv_explanation_detail(const struct profconv_explanation *explanation, size_t function_rank,
                            enum profconv_detail_list list, size_t rank)
{
    if (function_rank >= explanation->functions.count || (unsigned)list >= LIST_COUNT)
        return NULL;
    const struct explained *function = &explanation->functions.items[function_rank];
    if (rank >= function->lists[list].count)
        return NULL;
    return &explanation->details.items[function->lists[list].first + rank].figures;
}
