/* What llvm-profdata overlap prints for two instrumentation profiles. */
#include "indexed/slices.h"
#include "report/compare/edge_overlap.h"
#include "report/kinds.h"
#include "support/base/workers.h"
#include "support/io/sink.h"

/* A figure for each kind of value, and last one for the counters. */
enum { EDGES = PROFCONV_VALUE_KINDS, FIGURE_COUNT };

struct figures {
    double of[FIGURE_COUNT];
    size_t items; /* functions, or the counters of one */
};

/* Of the whole program or of one function. */
struct comparison {
    struct figures base, test;                 /* sums of counts */
    struct figures shared, mismatched, unique; /* shares of them */
};

/* The comparison of all functions, or of a slice of them. */
struct overlapping {
    const struct profconv_overlap_options *options;
    enum pc_record_set test_set;
    struct comparison program;
    double similarity;
};

static void add_sums(struct figures *sums, const struct pc_counter_record *record)
{
    sums->of[EDGES] += (double)pc_record_sum(record);
    for (unsigned kind = 0; record->sites && kind < PROFCONV_VALUE_KINDS; kind++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < record->site_counts[kind]; i++) {
            const struct profconv_value_site *site = pc_record_site(record, kind, i);
            for (size_t at = 0; at < site->value_count; at++)
                sum += site->values[at].count;
        }
        sums->of[kind] += (double)sum;
    }
}

struct summing {
    enum pc_record_set set;
    struct figures *sums;
};

static struct profconv_error *add_batch(void *data, unsigned worker,
                                        const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    const struct summing *self = data;
    for (size_t i = 0; i < count; i++) {
        if (pc_record_is_in(self->set, &records[i]))
            add_sums(self->sums, &records[i]);
    }
    return NULL;
}

static struct profconv_error *add_up(const struct profconv_session *session,
                                     const struct pc_counters *counters, bool context_sensitive,
                                     struct figures *sums)
{
    struct summing self = {pc_counters_set(counters, context_sensitive), sums};
    return pc_counters_visit(session, counters,
                             &(struct pc_record_visitor){&self, .take = add_batch});
}

static double common_share(const struct comparison *level, unsigned figure, uint64_t base,
                           uint64_t test)
{
    return pc_common_share(base, level->base.of[figure], test, level->test.of[figure]);
}

static double share_of_site(const struct comparison *level, unsigned kind,
                            const struct profconv_value_site *base,
                            const struct profconv_value_site *test)
{
    struct pc_value_pairs pairs;
    pc_pair_values(base, test, &pairs);

    /* LLVM adds the shares up by rising value, and their sum depends on the order. */
    struct profconv_value indexes[PC_COUNT_OF(pairs.items)];
    for (size_t i = 0; i < pairs.count; i++)
        indexes[i] = (struct profconv_value){pairs.items[i].value, i};
    pc_sort_values(indexes, pairs.count, PC_BY_VALUE);
    double share = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        const struct pc_value_pair *pair = &pairs.items[indexes[i].count];
        share += common_share(level, kind, pair->ours, pair->theirs);
    }
    return share;
}

/* Returns what it added for the counters. */
static double add_shared(struct comparison *level, const struct pc_counter_record *base,
                         const struct pc_counter_record *test)
{
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < test->site_counts[kind]; i++)
            level->shared.of[kind] += share_of_site(level, kind, pc_record_site(base, kind, i),
                                                    pc_record_site(test, kind, i));
    }
    double share = 0;
    for (size_t i = 0; i < test->count_count; i++)
        share += common_share(level, EDGES, base->counts[i], test->counts[i]);
    level->shared.of[EDGES] += share;
    return share;
}

static void add_unmatched(struct figures *shares, const struct figures *function,
                          const struct figures *program)
{
    shares->items++;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        if (program->of[figure] >= 1)
            shares->of[figure] += function->of[figure] / program->of[figure];
    }
}

static void put_figure(const struct comparison *level, unsigned figure, struct profconv_sink *sink)
{
    static const char *const titles[FIGURE_COUNT] = {
        [PROFCONV_CALL_TARGETS] = "IndirectCall",
        [PROFCONV_MEMORY_SIZES] = "MemOP",
        [PROFCONV_VTABLES] = "VTable",
        [EDGES] = "Edge",
    };
    const char *title = titles[figure];
    pc_printf(sink, "  %s profile overlap: %.3f%%\n", title, level->shared.of[figure] * 100);
    if (level->mismatched.items)
        pc_printf(sink, "  Mismatched count percentage (%s): %.3f%%\n", title,
                  level->mismatched.of[figure] * 100);
    if (level->unique.items)
        pc_printf(sink, "  Percentage of %s profile only in test_profile: %.3f%%\n", title,
                  level->unique.of[figure] * 100);
    pc_printf(sink, "  %s profile base count sum: %.0f\n  %s profile test count sum: %.0f\n", title,
              level->base.of[figure], title, level->test.of[figure]);
}

static void put_comparison(const struct comparison *level, const char *items,
                           struct profconv_sink *sink)
{
    pc_printf(sink, "  # of %s overlap: %zu\n", items, level->shared.items);
    if (level->mismatched.items)
        pc_printf(sink, "  # of %s mismatch: %zu\n", items, level->mismatched.items);
    if (level->unique.items)
        pc_printf(sink, "  # of %s only in test_profile: %zu\n", items, level->unique.items);
    put_figure(level, EDGES, sink);
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        if (level->base.of[kind] >= 1 || level->test.of[kind] >= 1)
            put_figure(level, kind, sink);
    }
}

static void put_function(const struct pc_counter_record *base, const struct pc_counter_record *test,
                         struct profconv_sink *sink)
{
    struct comparison function = {.shared.items = test->count_count};
    add_sums(&function.base, base);
    add_sums(&function.test, test);
    (void)add_shared(&function, base, test);
    pc_put_string(sink, "Function level:\n  Function: ");
    pc_put_text(sink, test->name);
    pc_printf(sink, " (Hash=%" PRIu64 ")\n", test->key.hash);
    put_comparison(&function, "edge counters", sink);
}

/* Returns what the function adds to the overlap of the counters. */
static double compare_function(struct overlapping *self, const struct pc_counters *all_base,
                               const struct pc_counter_record *base,
                               const struct pc_counter_record *test, struct profconv_sink *sink)
{
    const struct profconv_overlap_options *options = self->options;
    struct comparison *program = &self->program;
    struct figures sums = {0};
    add_sums(&sums, test);
    if (!base && !pc_counters_find_name(all_base, test->key.guid)) {
        add_unmatched(&program->unique, &sums, &program->test);
        return 0;
    }
    if (sums.of[EDGES] < 1) {
        program->shared.items++;
        return 0;
    }
    if (!base || !pc_records_count_alike(base, test)) {
        add_unmatched(&program->mismatched, &sums, &program->test);
        return 0;
    }
    if (pc_record_max(test) >= pc_number_or(options->value_cutoff, UINT64_MAX) ||
        (options->function && *options->function && pc_text_find(test->name, options->function)))
        put_function(base, test, sink);
    program->shared.items++;
    return add_shared(program, base, test);
}

static void compare_functions(struct overlapping *self, const struct pc_counters *base,
                              const struct pc_counters *test, struct profconv_sink *sink)
{
    const struct pc_counter_records *records = pc_counters_listing(test);
    const struct pc_counter_record *found = NULL;
    for (size_t i = 0; i < records->count; i++) {
        found = pc_counters_find_next(base, found, records->items[i].key);
        double share = compare_function(self, base, found, &records->items[i], sink);
        /* The listing counts both sets against the sums of one, and so may pass 100%. */
        if (pc_record_is_in(self->test_set, &records->items[i]))
            self->similarity += share;
    }
}

/* ---- Profiles that stay in their files */

struct slicing {
    struct overlapping *whole;
    struct overlapping start; /* with the sums alone */
    struct profconv_sink *sink;
    PC_VECTOR(struct worker {
        struct overlapping slice;
        struct profconv_sink output;
        char apart[PC_CACHE_LINE];
    })
    workers;
};

static void slicing_deinit(struct slicing *self)
{
    for (size_t i = 0; i < self->workers.count; i++)
        pc_buffer_deinit(&self->workers.items[i].output);
    free(self->workers.items);
}

static void add_figures(struct figures *into, const struct figures *more)
{
    into->items += more->items;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        into->of[figure] += more->of[figure];
}

static struct profconv_error *compare_slice(void *data, unsigned worker, struct pc_slice *slice)
{
    const struct slicing *self = data;
    struct worker *own = &self->workers.items[worker];
    own->slice = self->start;
    own->output.used = 0;
    compare_functions(&own->slice, &slice->parts[0], &slice->parts[1], &own->output);
    return NULL;
}

static struct profconv_error *take_shares(void *data, unsigned worker, struct pc_slice *slice)
{
    (void)slice;
    const struct slicing *self = data;
    const struct worker *own = &self->workers.items[worker];
    struct comparison *program = &self->whole->program;
    add_figures(&program->shared, &own->slice.program.shared);
    add_figures(&program->mismatched, &own->slice.program.mismatched);
    add_figures(&program->unique, &own->slice.program.unique);
    self->whole->similarity += own->slice.similarity;
    pc_put_buffer(self->sink, &own->output);
    return pc_sink_check(self->sink);
}

static struct profconv_error *compare_slices(const struct profconv_session *session,
                                             const struct pc_counters *base,
                                             const struct pc_counters *test,
                                             struct overlapping *whole, struct profconv_sink *sink)
{
    PC_CLEANUP(slicing_deinit) struct slicing self = {whole, *whole, .sink = sink};
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    struct pc_slice_visitor visitor = {pc_bucket_count_of(test), .is_again = true, &self,
                                       compare_slice, take_shares};
    return pc_visit_slices(session, &(struct pc_sliced_files){{base, test}, 2}, &visitor);
}

struct profconv_error *pc_overlap_counters_as_llvm(const struct profconv_session *session,
                                                   const struct profconv_profile *base,
                                                   const struct profconv_profile *test,
                                                   const struct profconv_overlap_options *options,
                                                   struct profconv_sink *sink,
                                                   double *ret_similarity)
{
    struct overlapping self = {
        options, .test_set = pc_counters_set(test->counters, options->context_sensitive)};
    *ret_similarity = 0;
    PC_TRY(add_up(session, base->counters, options->context_sensitive, &self.program.base));
    PC_TRY(add_up(session, test->counters, options->context_sensitive, &self.program.test));
    if (self.program.base.of[EDGES] < 1 || self.program.test.of[EDGES] < 1) {
        pc_printf(sink, "Sum of edge counts for profile %s is 0.\n",
                  self.program.base.of[EDGES] < 1 ? base->name : test->name);
        return NULL;
    }
    if (pc_counters_are_streamed(test->counters))
        PC_TRY(compare_slices(session, base->counters, test->counters, &self, sink));
    else
        compare_functions(&self, base->counters, test->counters, sink);
    *ret_similarity = self.similarity;
    pc_printf(sink,
              "Profile overlap information for base_profile: %s and test_profile: %s\n"
              "Program level:\n",
              base->name, test->name);
    put_comparison(&self.program, "functions", sink);
    return NULL;
}
