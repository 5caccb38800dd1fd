#include "report/figures/tally.h"

#include "model/samples_prefetch.h"

static void add_function(struct pc_tally *tally, const struct profconv_function *function,
                         uint64_t hot_count)
{
    pc_prefetch_walk(function);
    struct pc_tally own = *tally;
    for (uint32_t i = 0; i < function->line_count; i++) {
        uint64_t count = function->lines[i].count;
        pc_add_count(&own.sum, count);
        own.max_count = pc_max(own.max_count, count);
        own.hot_lines += count >= hot_count;
    }
    own.lines += function->line_count;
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
