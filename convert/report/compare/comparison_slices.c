/* The comparison of counters that stay in their files. It goes by the totals and thresholds that
 * the files state, and runs a second time only if their records prove those wrong. Of the functions
 * that changed, it keeps those that may rank. */
#include "indexed/slices.h"
#include "report/compare/comparison_counters.h"
#include "report/options.h"

struct worker {
    struct pc_counted_functions functions[2];
    pc_counted_pairs pairs;
    struct pc_pair_sums sums;

    /* Of the slice in hand. */
    PC_VECTOR(struct pc_change_figures) listed;
    pc_uint128 wholes[2];
    double edge_overlap;
    char apart[PC_CACHE_LINE];
};

struct slicing {
    struct profconv_comparison *comparison;
    const struct profconv_overlap_options *options;
    struct pc_counter_sides sides;
    size_t ranks;
    bool is_ranking_full; /* so that a function must beat the last rank */
    PC_VECTOR(struct worker) workers;
    pc_uint128 wholes[2];
    double edge_overlap;
};

static void slicing_deinit(struct slicing *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        struct worker *worker = &self->workers.items[i];
        pc_counted_functions_deinit(&worker->functions[PC_BASE]);
        pc_counted_functions_deinit(&worker->functions[PC_TEST]);
        free(worker->pairs.items);
        free(worker->listed.items);
    }
    free(self->workers.items);
}

static struct profconv_error *compare_slice(void *data, unsigned worker_index,
                                            struct pc_slice *slice)
{
    const struct slicing *self = data;
    struct worker *worker = &self->workers.items[worker_index];
    struct pc_counted_functions *functions = worker->functions;
    PC_TRY(pc_settle_part(slice, PC_TEST));
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        pc_counted_functions_deinit(&functions[side]);
        functions[side] = (struct pc_counted_functions){0};
        PC_TRY(pc_counted_functions_init(&functions[side], &slice->parts[side],
                                         self->sides.sides[side].set));
    }
    PC_TRY(pc_pair_counted(&functions[PC_BASE], &functions[PC_TEST], &worker->pairs));
    worker->listed.count = 0;
    worker->wholes[PC_BASE] = worker->wholes[PC_TEST] = 0;
    worker->edge_overlap = 0;
    for (size_t i = 0; i < worker->pairs.count; i++) {
        struct pc_change_figures change =
            pc_compare_counted(&self->sides, &functions[PC_BASE], &functions[PC_TEST],
                               worker->pairs.items[i], &worker->sums, &worker->edge_overlap);
        worker->wholes[PC_BASE] += change.lent.base_count;
        worker->wholes[PC_TEST] += change.lent.test_count;
        change.move = pc_move_of(&change.lent, false);
        if (pc_change_is_listed(&change, self->options))
            PC_TRY(pc_vector_push(&worker->listed, change));
    }
    return NULL;
}

static struct profconv_error *keep_change(struct slicing *self, struct pc_change_figures change)
{
    struct profconv_comparison *comparison = self->comparison;
    if (self->is_ranking_full &&
        pc_by_falling_move(&change, &comparison->functions.items[self->ranks - 1], NULL) > 0)
        return NULL;
    struct profconv_name *name = &change.lent.name;
    PC_TRY(pc_arena_copy_text(&comparison->arena, name->text, name->length, &name->text));
    PC_TRY(pc_vector_push(&comparison->functions, change));
    if (comparison->functions.count / 2 <= self->ranks)
        return NULL;
    pc_sort(comparison->functions.items, comparison->functions.count, sizeof change,
            pc_by_falling_move, NULL);
    comparison->functions.count = self->ranks;
    self->is_ranking_full = true;
    return NULL;
}

static struct profconv_error *take_slice(void *data, unsigned worker_index, struct pc_slice *slice)
{
    (void)slice;
    struct slicing *self = data;
    const struct worker *worker = &self->workers.items[worker_index];
    self->wholes[PC_BASE] += worker->wholes[PC_BASE];
    self->wholes[PC_TEST] += worker->wholes[PC_TEST];
    self->edge_overlap += worker->edge_overlap;
    self->comparison->totals.changes += worker->listed.count;
    for (size_t i = 0; i < worker->listed.count; i++)
        PC_TRY(keep_change(self, worker->listed.items[i]));
    return NULL;
}

/* Replaces `wholes` with those that it finds. */
static struct profconv_error *compare_once(const struct profconv_session *session,
                                           struct profconv_comparison *comparison,
                                           const struct profconv_overlap_options *options,
                                           bool is_again, pc_uint128 wholes[2])
{
    const struct pc_subject *sides = comparison->sides;
    PC_CLEANUP(slicing_deinit) struct slicing self = {
        comparison,
        options,
        {sides, {(double)wholes[PC_BASE], (double)wholes[PC_TEST]}},
        .ranks = pc_max(pc_row_limit(options->top, SIZE_MAX), 1)};
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    comparison->functions.count = 0;
    comparison->totals = (struct profconv_comparison_totals){0};
    struct pc_sliced_files files = {
        {sides[PC_BASE].profile->counters, sides[PC_TEST].profile->counters}, 2};
    PC_TRY(pc_visit_slices(session, &files,
                           &(struct pc_slice_visitor){pc_least_bucket_count(&files), is_again,
                                                      &self, compare_slice, take_slice}));
    uint64_t larger = 0;
    for (size_t i = 0; i < self.workers.count; i++)
        pc_add_to_totals(&comparison->totals, &self.workers.items[i].sums, &larger);
    pc_set_counter_totals(&comparison->totals, self.wholes, self.edge_overlap);
    memcpy(wholes, self.wholes, sizeof self.wholes);
    return NULL;
}

struct profconv_error *pc_compare_slices(const struct profconv_session *session,
                                         struct profconv_comparison *comparison,
                                         const struct profconv_overlap_options *options)
{
    struct pc_subject *sides = comparison->sides;
    pc_uint128 wholes[2] = {sides[PC_BASE].summary.total, sides[PC_TEST].summary.total};
    PC_TRY(compare_once(session, comparison, options, false, wholes));
    bool was_wrong = false;
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        struct pc_subject *subject = &sides[side];
        if (wholes[side] == subject->summary.total)
            continue;
        was_wrong = true;
        PC_TRY(pc_counters_summarize(session, subject->profile->counters, subject->set,
                                     &subject->summary));
        PC_TRY(pc_subject_find_hot_count(
            subject, &(struct pc_subject_options){.thresholds = options->thresholds}));
    }
    return was_wrong ? compare_once(session, comparison, options, true, wholes) : NULL;
}
