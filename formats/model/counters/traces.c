/* The reservoir of temporal traces. */
#include "model/counters/counters.h"

void pc_temporal_traces_deinit(struct pc_temporal_traces *traces)
{
    for (size_t i = 0; i < traces->kept.count; i++)
        free(traces->kept.items[i].guids.items);
    free(traces->kept.items);
    *traces = (struct pc_temporal_traces){0};
}

struct profconv_error *pc_temporal_traces_add(struct pc_temporal_traces *traces, uint64_t weight,
                                              struct pc_temporal_trace **ret)
{
    PC_TRY(pc_vector_push(&traces->kept, {.weight = weight}));
    *ret = &traces->kept.items[traces->kept.count - 1];
    return NULL;
}

/* Reservoir sampling, with a hash of the number of runs seen in place of a random number. A trace
 * that stands for several runs is that much likelier to stay. *ret is NULL if it does not. */
static struct profconv_error *find_slot(struct pc_temporal_traces *traces, uint64_t runs,
                                        struct pc_temporal_trace **ret)
{
    uint64_t limit = pc_number_or(traces->limit, PC_DEFAULT_MAX_TRACES);
    pc_add_count(&traces->seen, runs);
    if (traces->kept.count < limit)
        return pc_temporal_traces_add(traces, 0, ret);
    traces->was_sampled = true;
    uint64_t draw = pc_hash_pair(traces->seen, runs) % traces->seen;
    *ret = draw / runs < limit ? &traces->kept.items[draw % limit] : NULL;
    return NULL;
}

struct profconv_error *pc_temporal_traces_merge(struct pc_temporal_traces *into,
                                                const struct pc_temporal_traces *from,
                                                uint64_t weight)
{
    if (from->limit.given)
        into->limit = from->limit;
    uint64_t runs_left = pc_max(from->seen, from->kept.count);
    for (size_t i = 0; i < from->kept.count; i++) {
        const struct pc_temporal_trace *trace = &from->kept.items[i];
        uint64_t runs = runs_left / (from->kept.count - i);
        runs_left -= runs;
        struct pc_temporal_trace *slot = NULL;
        PC_TRY(find_slot(into, runs, &slot));
        if (!slot)
            continue;
        slot->weight = pc_saturating_multiply(trace->weight, weight);
        slot->guids.count = 0;
        PC_TRY(pc_vector_append(&slot->guids, trace->guids.items, trace->guids.count));
    }
    return NULL;
}
