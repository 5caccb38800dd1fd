#include "report/compare/sharing.h"

#include "support/text/quantities.h"

static struct profconv_error *refuse_unlike(const struct pc_subject *with,
                                            const struct pc_subject *without, const char *feature)
{
    return pc_error(MISMATCH, "cannot compare %s, which has %s, with %s, which does not",
                    with->profile->name, feature, without->profile->name);
}

static struct profconv_error *check_alike(const struct pc_subject *a, const struct pc_subject *b)
{
    if (a->kind != b->kind)
        return pc_error(MISMATCH, "%s (%s) cannot be compared with %s (%s)", a->profile->name,
                        profconv_kind_name(a->kind), b->profile->name, profconv_kind_name(b->kind));
    if (a->entry_count == 0 || b->entry_count == 0)
        return NULL;
    if (a->has_contexts && !b->has_contexts)
        return refuse_unlike(a, b, "calling contexts");
    if (a->has_probes && !b->has_probes)
        return refuse_unlike(a, b, "pseudo probes");
    if (a->is_ir_level && !b->is_ir_level)
        return refuse_unlike(a, b, "IR-level counters");
    return NULL;
}

struct profconv_error *pc_sides_init(struct pc_subject sides[2],
                                     const struct profconv_session *session,
                                     const struct profconv_profile *base,
                                     const struct profconv_profile *test,
                                     const struct profconv_overlap_options *options)
{
    struct pc_subject_options choice = {
        .thresholds = options->thresholds,
        .context_sensitive = options->context_sensitive || pc_has_only_context_counters(base) ||
                             pc_has_only_context_counters(test),
        .as_llvm = options->print->llvm_kind != 0,
        .is_compared = true,
    };
    PC_TRY(pc_subject_init(&sides[PC_BASE], session, base, &choice));
    PC_TRY(pc_subject_init(&sides[PC_TEST], session, test, &choice));
    PC_TRY(check_alike(&sides[PC_BASE], &sides[PC_TEST]));
    return check_alike(&sides[PC_TEST], &sides[PC_BASE]);
}

void pc_add_function(struct pc_pair_sums *sums, const struct pc_subject sides[2],
                     const struct pc_tally *base, const struct pc_tally *test)
{
    pc_add_members(&sums->functions, base, test, 1);
    pc_add_members(&sums->hot_functions, base && base->max_count >= sides[PC_BASE].hot_count,
                   test && test->max_count >= sides[PC_TEST].hot_count, 1);
    if (base && !test)
        pc_add_unique(sums, sides, PC_BASE, base->sum, base->hot_lines);
    if (test && !base)
        pc_add_unique(sums, sides, PC_TEST, test->sum, test->hot_lines);
}

struct comparing {
    pc_compare_fn *compare;
    void *data;
    struct worker {
        struct pc_pair_sums sums;
        char apart[PC_CACHE_LINE];
    } *workers;
};

static struct profconv_error *compare_batch(void *data, unsigned worker, size_t first, size_t end)
{
    const struct comparing *job = data;
    return job->compare(job->data, first, end, &job->workers[worker].sums);
}

static void add_sharing(struct profconv_sharing *sum, const struct profconv_sharing *more)
{
    sum->both += more->both;
    sum->base_only += more->base_only;
    sum->test_only += more->test_only;
    sum->overlap = pc_share(sum->both, sum->both + sum->base_only + sum->test_only);
}

void pc_add_to_totals(struct profconv_comparison_totals *totals, const struct pc_pair_sums *sums,
                      uint64_t *larger)
{
    pc_add_count(&totals->counts.both, sums->smaller);
    pc_add_count(&totals->counts.base_only, sums->unique[PC_BASE]);
    pc_add_count(&totals->counts.test_only, sums->unique[PC_TEST]);
    pc_add_count(larger, sums->larger);
    add_sharing(&totals->functions, &sums->functions);
    add_sharing(&totals->hot_functions, &sums->hot_functions);
    add_sharing(&totals->hot_blocks, &sums->hot_blocks);
    totals->counts.overlap = pc_share(totals->counts.both, *larger);
}

struct profconv_error *pc_compare_all(const struct profconv_session *session, size_t pair_count,
                                      pc_compare_fn *compare, void *data,
                                      struct profconv_comparison_totals *totals)
{
    PC_FREED struct worker *workers = NULL;
    PC_TRY(pc_new(&workers, pc_worker_count(session)));
    PC_TRY(pc_for_each_batch(session, pair_count, compare_batch,
                             &(struct comparing){compare, data, workers}));

    uint64_t larger = 0;
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        pc_add_to_totals(totals, &workers[i].sums, &larger);
    return NULL;
}
