#include "perf_data/backlog.h"

enum {
    FEWEST_READY_BLOCKS = 32,
    INTERVALS_PER_BLOCK = 256, /* each refill sorts all intervals, which more blocks must pay for */
    MOST_WAITING_BLOCKS = 512, /* for a recording that marks no rounds */
};

void pc_perf_backlog_deinit(struct pc_perf_backlog *backlog)
{
    for (size_t i = 0; i < backlog->held.count; i++)
        pc_perf_block_deinit(&backlog->held.items[i].block);
    free(backlog->held.items);
}

static void swap(struct pc_perf_held_block *a, struct pc_perf_held_block *b)
{
    struct pc_perf_held_block old = *a;
    *a = *b;
    *b = old;
}

static bool next_is_ready(const struct pc_perf_backlog *backlog, uint64_t rounds)
{
    size_t waiting = backlog->filled - backlog->ready;
    return waiting > MOST_WAITING_BLOCKS ||
           (waiting && rounds >= backlog->held.items[backlog->ready].rounds + 2);
}

struct profconv_error *pc_perf_backlog_refill(struct pc_perf_backlog *backlog,
                                              struct pc_perf_survey *survey)
{
    /* The blocks that were given in exchange go to the end, to be filled again. */
    backlog->filled -= backlog->taken;
    for (size_t i = 0; i < backlog->filled; i++)
        swap(&backlog->held.items[i], &backlog->held.items[backlog->taken + i]);
    backlog->ready = backlog->taken = 0;

    size_t wanted =
        FEWEST_READY_BLOCKS +
        (survey->timeline.spaces.count + survey->timeline.threads.count) / INTERVALS_PER_BLOCK;
    while (backlog->ready < wanted) {
        PC_TRY(pc_vector_append(&backlog->held, NULL, backlog->filled == backlog->held.count));
        struct pc_perf_held_block *last = &backlog->held.items[backlog->filled];
        PC_TRY(pc_perf_survey_next(survey, &last->block));
        last->rounds = survey->records[PC_PERF_FINISHED_ROUND];
        last->latest_time = survey->latest_time;
        backlog->filled++;
        if (survey->stream.has_ended) {
            backlog->ready = backlog->filled;
            backlog->known_until = UINT64_MAX;
            return NULL;
        }
        while (next_is_ready(backlog, last->rounds))
            backlog->known_until = backlog->held.items[backlog->ready++].latest_time;
    }
    return NULL;
}

void pc_perf_backlog_take(struct pc_perf_backlog *backlog, struct pc_perf_block *block)
{
    block->records.count = 0;
    if (backlog->taken == backlog->ready)
        return;
    struct pc_perf_block *next = &backlog->held.items[backlog->taken++].block;
    struct pc_perf_block given = *block;
    *block = *next;
    *next = given;
}
