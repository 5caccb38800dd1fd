#include "report/figures/tally.h"

static void add_function(struct pc_tally *tally, const struct profconv_function *function,
                         uint64_t hot_count)
{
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

struct tallying {
    const struct pc_samples *samples;
    uint64_t hot_count;
    struct pc_tally *tallies;
};

static struct profconv_error *tally_run(void *data, unsigned worker, size_t first, size_t count)
{
    (void)worker;
    const struct tallying *job = data;
    const struct pc_top_levels *functions = &job->samples->functions;
    for (size_t i = first; i < first + count; i++)
        job->tallies[i] = pc_tally_of(&functions->items[i].function, job->hot_count);
    return NULL;
}

struct profconv_error *pc_tally_all(const struct profconv_session *session,
                                    const struct pc_samples *samples, uint64_t hot_count,
                                    struct pc_tally **ret)
{
    PC_FREED struct pc_tally *tallies = NULL;
    PC_TRY(pc_new(&tallies, samples->functions.count));
    struct tallying job = {samples, hot_count, tallies};
    PC_TRY(pc_samples_for_each(session, samples, tally_run, &job));
    *ret = pc_take(&tallies);
    return NULL;
}
