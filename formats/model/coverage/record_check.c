/* Finding out which records fit their counters, in load order and on all workers. */
#include "model/coverage/record.h"
#include "model/coverage/summary.h"
#include "support/base/workers.h"

struct checking {
    const struct pc_coverage *coverage;
    bool *is_marked, *lacks_bitmap;
    struct pc_function_brief *briefs;
};

static struct profconv_error *make_brief(const struct pc_function *function,
                                         struct pc_segmenter *segmenter,
                                         struct pc_function_brief *ret)
{
    struct profconv_coverage_summary summary;
    PC_TRY(pc_summarize_function(function, NULL, NULL, segmenter, &summary));
    ret->start = function->start;
    ret->count = function->count;
    for (size_t i = 0; i < PROFCONV_FUNCTIONS; i++) {
        ret->covered[i] = (uint32_t)summary.of[i].covered;
        ret->totals[i] = (uint32_t)summary.of[i].total;
    }
    return NULL;
}

static struct profconv_error *check_batch(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct checking *self = data;
    PC_CLEANUP(pc_record_decoder_deinit) struct pc_record_decoder decoder = {0};
    PC_CLEANUP(pc_segmenter_deinit) struct pc_segmenter segmenter = {0};
    PC_CLEANUP(pc_arena_deinit) struct pc_arena arena = {0};
    for (size_t i = first; i < end; i++) {
        if (!self->is_marked[i])
            continue;
        struct pc_function function;
        PC_TRY(
            pc_record_decode(self->coverage, i, &decoder, &arena, &function, &self->is_marked[i]));
        if (self->lacks_bitmap)
            self->lacks_bitmap[i] = self->is_marked[i] && function.lacks_bitmap;
        if (self->briefs)
            PC_TRY(make_brief(&function, &segmenter, &self->briefs[i]));
    }
    return NULL;
}

struct profconv_error *pc_check_records(const struct profconv_session *session,
                                        const struct pc_coverage *coverage, bool *is_marked,
                                        bool *lacks_bitmap, struct pc_function_brief *briefs)
{
    return pc_for_each_batch(session, coverage->records.count, check_batch,
                             &(struct checking){coverage, is_marked, lacks_bitmap, briefs});
}
