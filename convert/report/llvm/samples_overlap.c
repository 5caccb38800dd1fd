/* `llvm-profdata overlap --sample`. */
#include "report/compare/pairing.h"
#include "report/kinds.h"
#include "report/llvm/layout.h"
#include "support/io/batched_output.h"
#include "support/text/quantities.h"

static void put_sharing(struct profconv_sink *sink, const char *title, const char *things,
                        const struct profconv_sharing *sharing)
{
    pc_printf(sink,
              "  %s overlap: %.3f%%\n"
              "    overlap %s: %" PRIu64 "\n"
              "    %s unique in base profile: %" PRIu64 "\n"
              "    %s unique in test profile: %" PRIu64 "\n",
              title, sharing->overlap * 100, things, sharing->both, things, sharing->base_only,
              things, sharing->test_only);
}

static void put_program_level(struct profconv_sink *sink, const struct pc_pairing *pairing)
{
    const struct profconv_comparison_totals *totals = &pairing->totals;
    pc_printf(sink,
              "Profile overlap information for base_profile: %s and test_profile: %s\n"
              "Program level:\n"
              "  Whole program profile similarity: %.3f%%\n"
              "  Whole program sample overlap: %.3f%%\n"
              "    percentage of samples unique in base profile: %.3f%%\n"
              "    percentage of samples unique in test profile: %.3f%%\n"
              "    total samples in base profile: %" PRIu64 "\n"
              "    total samples in test profile: %" PRIu64 "\n",
              pairing->sides[PC_BASE].profile->name, pairing->sides[PC_TEST].profile->name,
              totals->similarity * 100, totals->counts.overlap * 100,
              pc_share(totals->counts.base_only, totals->base_count) * 100,
              pc_share(totals->counts.test_only, totals->test_count) * 100, totals->base_count,
              totals->test_count);
    put_sharing(sink, "Function", "functions", &totals->functions);
    put_sharing(sink, "Hot-function", "hot functions", &totals->hot_functions);
    put_sharing(sink, "Hot-block", "hot blocks", &totals->hot_blocks);
}

static void put_name(struct profconv_sink *sink, const struct pc_pairing *pairing,
                     const struct pc_pair *pair, enum pc_side side)
{
    const struct pc_subject *subject = &pairing->sides[side];
    pc_put_context(sink, &subject->samples->contexts, subject->names, pair->entries[side]->key);
}

static bool is_detailed(const struct pc_pairing *pairing, const struct pc_pair *pair,
                        const struct profconv_overlap_options *options,
                        struct profconv_sink *scratch)
{
    if (!pair->entries[PC_TEST])
        return false;
    if (pair->max_test_count >= pc_number_or(options->value_cutoff, UINT64_MAX))
        return true;
    if (!pair->entries[PC_BASE])
        return false;
    if (pair->similarity < pc_share(options->similarity_cutoff, PC_CUTOFF_SCALE))
        return true;
    if (!options->function || !options->function[0])
        return false;
    /* One side may know the name by its GUID alone. */
    scratch->used = 0;
    put_name(scratch, pairing, pair, PC_BASE);
    pc_put_char(scratch, '\0');
    put_name(scratch, pairing, pair, PC_TEST);
    return pc_text_find(pc_buffer_text(scratch), options->function) != NULL;
}

/* LLVM leaves ties in the order of a hash table. */
static int by_falling_weight(const void *first, const void *second, void *context_ranks)
{
    const struct pc_pair *a = *(const struct pc_pair *const *)first;
    const struct pc_pair *b = *(const struct pc_pair *const *)second;
    const uint32_t *ranks = context_ranks;
    int order = PC_COMPARE(b->sums[PC_BASE], a->sums[PC_BASE]);
    order = order ? order : PC_COMPARE(b->sums[PC_TEST], a->sums[PC_TEST]);
    return order ? order
                 : PC_COMPARE(ranks[a->entries[PC_TEST]->key], ranks[b->entries[PC_TEST]->key]);
}

static struct profconv_error *put_row(struct profconv_sink *sink, const struct pc_pairing *pairing,
                                      const struct pc_pair *pair)
{
    /* Keeping these sums for every pair would cost more than finding them again for some. */
    struct pc_pair_sums sums = {0};
    struct pc_pair again = *pair;
    PC_TRY(pc_compare_pairs(pairing->sides, &again, 1, &sums));
    const struct {
        double share;
        size_t next_column;
    } cells[] = {
        {pc_pair_share(pairing, pair, PC_BASE), 15},
        {pc_pair_share(pairing, pair, PC_TEST), 30},
        {pair->similarity, 43},
        {pc_share(sums.smaller, sums.larger), 53},
        {pc_share(sums.unique[PC_BASE], pair->sums[PC_BASE]), 67},
        {pc_share(sums.unique[PC_TEST], pair->sums[PC_TEST]), 81},
    };
    uint64_t line_start = pc_sink_position(sink);
    for (size_t i = 0; i < PC_COUNT_OF(cells); i++) {
        pc_printf(sink, "%.2f%%", cells[i].share * 100);
        pc_pad_to_column(sink, line_start, cells[i].next_column);
    }
    pc_put_decimal(sink, pair->sums[PC_BASE]);
    pc_pad_to_column(sink, line_start, 96);
    pc_put_decimal(sink, pair->sums[PC_TEST]);
    pc_pad_to_column(sink, line_start, 111);
    put_name(sink, pairing, pair, PC_TEST);
    pc_put_char(sink, '\n');
    return NULL;
}

struct details {
    const struct pc_pairing *pairing;
    const struct pc_pair **rows;
};

static struct profconv_error *put_rows(void *data, size_t first, size_t end,
                                       struct profconv_sink *buffer)
{
    const struct details *details = data;
    for (size_t i = first; i < end; i++)
        PC_TRY(put_row(buffer, details->pairing, details->rows[i]));
    return NULL;
}

static struct profconv_error *put_function_level(const struct profconv_session *session,
                                                 struct profconv_sink *sink,
                                                 const struct pc_pairing *pairing,
                                                 const struct profconv_overlap_options *options)
{
    PC_FREED PC_VECTOR(const struct pc_pair *) rows = {0};
    PC_BUFFER(scratch);
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        if (is_detailed(pairing, &pairing->pairs.items[i], options, &scratch))
            PC_TRY(pc_vector_push(&rows, &pairing->pairs.items[i]));
    }
    PC_TRY(pc_sink_check(&scratch));
    if (rows.count == 0)
        return NULL;
    PC_FREED uint32_t *ranks = NULL;
    const struct pc_subject *test = &pairing->sides[PC_TEST];
    PC_TRY(pc_contexts_rank(&test->samples->contexts, test->names, &ranks));
    pc_sort(rows.items, rows.count, sizeof *rows.items, by_falling_weight, ranks);
    pc_put_string(sink, "Function-level details:\n"
                        "Base weight    Test weight    Similarity   Overlap   Base unique   "
                        "Test unique   Base samples   Test samples   Function name\n");
    return pc_put_batches(session, rows.count, put_rows, &(struct details){pairing, rows.items},
                          sink);
}

struct profconv_error *pc_overlap_samples_as_llvm(const struct profconv_session *session,
                                                  const struct profconv_profile *base,
                                                  const struct profconv_profile *test,
                                                  const struct profconv_overlap_options *options,
                                                  struct profconv_sink *sink,
                                                  double *ret_similarity)
{
    PC_CLEANUP(pc_sides_deinit) struct pc_subject sides[2] = {0};
    PC_CLEANUP(pc_pairing_deinit) struct pc_pairing pairing = {0};
    PC_TRY(pc_sides_init(sides, session, base, test, options));
    PC_TRY(pc_pairing_init(&pairing, session, sides));
    const struct profconv_comparison_totals *totals = &pairing.totals;
    *ret_similarity = 0;
    if (totals->base_count == 0)
        pc_printf(sink, "Sum of sample counts for profile %s is 0.\n", base->name);
    if (totals->test_count == 0)
        pc_printf(sink, "Sum of sample counts for profile %s is 0.\n", test->name);
    if (totals->base_count == 0 || totals->test_count == 0)
        return NULL;
    *ret_similarity = totals->similarity;
    put_program_level(sink, &pairing);
    return put_function_level(session, sink, &pairing, options);
}
