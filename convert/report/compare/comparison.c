/* The comparison of two profiles, and which of its functions are listed in what order. */
#include "report/compare/comparison.h"

#include "report/figures/name_search.h"
#include "report/options.h"
#include "support/base/workers.h"
#include "support/text/quantities.h"

/* *ret, to be freed, says for each function whether the pattern means it. */
static struct profconv_error *find_matches(const struct profconv_comparison *comparison,
                                           const struct profconv_session *session,
                                           const char *pattern, bool **ret)
{
    size_t count = comparison->functions.count;
    PC_CLEANUP(pc_names_deinit) struct pc_names names = {0};
    PC_FREED pc_name *ids = NULL;
    PC_TRY(pc_new(&ids, count));
    for (size_t i = 0; i < count; i++) {
        struct profconv_name name = comparison->functions.items[i].lent.name;
        PC_TRY(pc_names_intern_either(&names, pc_text_of_name(name), name.guid, &ids[i]));
    }

    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_names(session, &names, pattern, &matches));
    PC_TRY(pc_new(ret, count));
    for (size_t i = 0; i < count; i++)
        (*ret)[i] = matches[ids[i]] != PC_NO_MATCH;
    return memchr(*ret, true, count) ? NULL : pc_nothing_matches(&names, pattern, NULL);
}

static void measure_moves(struct profconv_comparison *comparison, bool by_totals)
{
    for (size_t i = 0; i < comparison->functions.count; i++) {
        struct pc_change_figures *function = &comparison->functions.items[i];
        function->move = pc_move_of(&function->lent, by_totals);
    }
}

bool pc_change_is_listed(const struct pc_change_figures *function,
                         const struct profconv_overlap_options *options)
{
    const struct profconv_change *change = &function->lent;
    if (!pc_chooses_changes(options))
        return change->similarity < 1 - PC_SIMILARITY_NOISE
                   ? change->base_count || change->test_count
                   : function->move > PC_SIMILARITY_NOISE;
    return change->similarity < pc_share(options->similarity_cutoff, PC_CUTOFF_SCALE) ||
           (options->value_cutoff.given && function->max_test_count >= options->value_cutoff.value);
}

int pc_by_falling_move(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct pc_change_figures *a = first;
    const struct pc_change_figures *b = second;
    int order = PC_COMPARE(b->move, a->move);
    order = order ? order : PC_COMPARE(b->lent.base_share, a->lent.base_share);
    return order ? order : pc_public_name_compare(a->lent.name, b->lent.name);
}

static int by_falling_move(const void *data, uint64_t first, uint64_t second)
{
    const struct pc_change_figures *functions = data;
    return pc_by_falling_move(&functions[first], &functions[second], NULL);
}

/* Roughly that order, in few bits. Those of a positive float rise with it. */
static uint64_t key_of(const struct pc_change_figures *function)
{
    float move = (float)function->move;
    return ~pc_load_u32(&move);
}

static struct profconv_error *rank_changes(struct profconv_comparison *comparison,
                                           const struct profconv_session *session,
                                           const struct profconv_overlap_options *options)
{
    PC_FREED bool *matches = NULL;
    if (options->function)
        PC_TRY(find_matches(comparison, session, options->function, &matches));
    const struct pc_change_figures *functions = comparison->functions.items;
    PC_TRY(pc_vector_reserve(&comparison->ranking, comparison->functions.count));
    for (size_t i = 0; i < comparison->functions.count; i++) {
        if ((matches && matches[i]) || pc_change_is_listed(&functions[i], options))
            PC_TRY(pc_vector_push(&comparison->ranking, {key_of(&functions[i]), i}));
    }
    size_t count = comparison->ranking.count;
    comparison->totals.changes = pc_max(comparison->totals.changes, count);
    comparison->ranking.count = pc_min(count, pc_row_limit(options->top, count));
    return pc_rank_keyed(comparison->ranking.items, count, comparison->ranking.count,
                         by_falling_move, functions);
}

static struct profconv_error *require_counts(const struct profconv_session *session,
                                             const struct pc_subject *subject, uint64_t count)
{
    if (count)
        return NULL;
    struct profconv_error *refusal = pc_error(EMPTY, "has no %s, so there is nothing to compare",
                                              subject->samples ? "samples" : "counts");
    return pc_unless_forced(session, pc_error_in_file(refusal, subject->profile->name));
}

static struct profconv_error *create(const struct profconv_session *session,
                                     const struct profconv_profile *base,
                                     const struct profconv_profile *test,
                                     const struct profconv_overlap_options *options, bool by_totals,
                                     struct profconv_comparison **ret)
{
    struct pc_overlap_options full;
    PC_TRY(pc_overlap_options_init(&full, options));
    PC_OWNED(comparison) struct profconv_comparison *comparison = NULL;
    PC_TRY(pc_new(&comparison, 1));

    const struct pc_subject *sides = comparison->sides;
    struct profconv_comparison_totals *totals = &comparison->totals;
    PC_TRY(pc_sides_init(comparison->sides, session, base, test, &full.overlap));
    if (sides[PC_BASE].samples)
        PC_TRY(pc_compare_samples(session, comparison));
    else if (base->counters && pc_counters_are_streamed(base->counters))
        PC_TRY(pc_compare_slices(session, comparison, &full.overlap));
    else
        PC_TRY(pc_compare_counters(session, comparison));
    totals->kind = sides[PC_BASE].kind;
    totals->has_contexts = sides[PC_BASE].has_contexts;
    PC_TRY(require_counts(session, &sides[PC_BASE], totals->base_count));
    PC_TRY(require_counts(session, &sides[PC_TEST], totals->test_count));
    measure_moves(comparison, by_totals);
    PC_TRY(rank_changes(comparison, session, &full.overlap));
    *ret = pc_take(&comparison);
    return NULL;
}

struct profconv_error *pc_compare_by_totals(const struct profconv_session *session,
                                            const struct profconv_profile *base,
                                            const struct profconv_profile *test,
                                            const struct profconv_overlap_options *options,
                                            struct profconv_comparison **ret)
{
    return create(session, base, test, options, true, ret);
}

static struct profconv_error *call_create(void *data)
{
    const struct pc_report_call *call = data;
    return create(call->session, call->profile, call->test, call->options, false, call->ret);
}

struct profconv_error *profconv_comparison_create(const struct profconv_session *session,
                                                  const struct profconv_profile *base,
                                                  const struct profconv_profile *test,
                                                  const struct profconv_overlap_options *options,
                                                  struct profconv_comparison **ret)
{
    struct pc_report_call call = {
        .session = session, .profile = base, .test = test, .options = options, .ret = ret};
    return pc_with_deep_stack(call_create, &call);
}

void profconv_comparison_destroy(struct profconv_comparison *comparison)
{
    if (!comparison)
        return;
    pc_sides_deinit(&comparison->sides);
    free(comparison->functions.items);
    free(comparison->ranking.items);
    pc_arena_deinit(&comparison->arena);
    free(comparison);
}

const struct profconv_comparison_totals *
profconv_comparison_totals(const struct profconv_comparison *comparison)
{
    return &comparison->totals;
}

const struct profconv_change *
profconv_comparison_change(const struct profconv_comparison *comparison, size_t rank)
{
    if (rank >= comparison->ranking.count)
        return NULL;
    return &comparison->functions.items[comparison->ranking.items[rank].value].lent;
}
