#include "report/figures/tally.h"

#include "model/samples/prefetch.h"

static void add_function(struct pc_tally *tally, const struct profconv_function *function,
                         uint64_t hot_count)
{
    pc_prefetch_walk(function);
    struct pc_tally own = *tally;
    for (uint32_t i = 0; i < function->line_count; i++)
        pc_tally_add(&own, function->lines[i].count, hot_count);
    *tally = own;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        add_function(tally, &function->inlinees[i], hot_count);
}

struct pc_tally pc_tally_of(const struct profconv_function *function, uint64_t hot_count)
{
    struct pc_tally tally = {0};
    add_function(&tally, function, hot_count);
    return tally;
}
