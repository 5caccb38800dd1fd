#include "symbolize/contexts/sums.h"

struct profconv_error *pc_context_sums_init(struct pc_context_sums *sums,
                                            const struct pc_generator *generator, size_t item_count)
{
    const struct pc_address_counts *counts = generator->counts;
    sums->sampled = &generator->sampled.ranges;
    PC_TRY(pc_group_by_context(counts, &counts->ranges, &sums->ranges));
    PC_TRY(pc_group_by_context(counts, &counts->branches, &sums->branches));
    PC_TRY(pc_new(&sums->spans, sums->sampled->distinct.count));
    PC_TRY(pc_new(&sums->counts, item_count));
    return pc_vector_reserve(&sums->hits, item_count);
}

void pc_context_sums_deinit(struct pc_context_sums *sums)
{
    pc_grouped_pairs_deinit(&sums->ranges);
    pc_grouped_pairs_deinit(&sums->branches);
    free(sums->spans);
    free(sums->counts);
    free(sums->hits.items);
}

void pc_context_sums_add_up(struct pc_context_sums *sums, size_t context)
{
    while (sums->hits.count)
        sums->counts[sums->hits.items[--sums->hits.count]] = 0;
    for (size_t i = 0; i < pc_group_size(&sums->ranges, context); i++) {
        const struct pc_pair_count *range = pc_group_entry(&sums->ranges, context, i);
        struct pc_item_span span = sums->spans[pc_sampled_index(sums->sampled, range)];
        for (size_t item = span.first; range->count && item < span.end; item++) {
            if (sums->counts[item] == 0)
                sums->hits.items[sums->hits.count++] = item;
            pc_add_count(&sums->counts[item], range->count);
        }
    }
}
