/* Samples measure time, and some instructions take a hundred times as long as others. But what
 * flows into a block must flow out, so the blocks around a slow one tell how often it really ran.
 * Each round pulls counts towards the flows at their edges, and then the flows towards the counts.
 */
#include "unwind/counting/flow.h"

#include <math.h>

enum { ROUNDS = 100 };

/* A block's flow in, and again its flow out, weigh as much as this many of its own instructions. */
static const double flow_weight = 100;

/* What each block starts with beyond its samples, since a flow of 0 could never grow. */
static const double benefit_of_doubt = 0.02;

static struct pc_block *block_at(const struct pc_flow_graph *graph, uint32_t index)
{
    return index == PC_NO_BLOCK ? NULL : &graph->blocks.items[index];
}

static void start_flows(struct pc_flow_graph *graph)
{
    for (size_t i = 0; i < graph->blocks.count; i++) {
        struct pc_block *block = &graph->blocks.items[i];
        block->count = (block->samples + benefit_of_doubt) / block->instructions;
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct pc_edge *edge = &graph->edges.items[i];
        const struct pc_block *from = block_at(graph, edge->from);
        const struct pc_block *to = block_at(graph, edge->to);
        double sent = from ? from->count : HUGE_VAL;
        edge->flow = to && to->count < sent ? to->count : sent;
    }
}

static void fit_counts(struct pc_flow_graph *graph)
{
    for (size_t i = 0; i < graph->blocks.count; i++)
        graph->blocks.items[i].inflow = graph->blocks.items[i].outflow = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct pc_edge edge = graph->edges.items[i];
        if (edge.from != PC_NO_BLOCK)
            graph->blocks.items[edge.from].outflow += edge.flow;
        if (edge.to != PC_NO_BLOCK)
            graph->blocks.items[edge.to].inflow += edge.flow;
    }
    for (size_t i = 0; i < graph->blocks.count; i++) {
        struct pc_block *block = &graph->blocks.items[i];
        block->count = (block->samples + flow_weight * (block->inflow + block->outflow)) /
                       (block->instructions + 2 * flow_weight);
    }
}

/* The edge's part of a block's count, if it keeps its share of `total`. */
static double share_of(const struct pc_block *block, double flow, double total)
{
    return total > 0 ? block->count * (flow / total) : 0;
}

static void fit_flows(struct pc_flow_graph *graph)
{
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct pc_edge *edge = &graph->edges.items[i];
        const struct pc_block *from = block_at(graph, edge->from);
        const struct pc_block *to = block_at(graph, edge->to);
        double sent = from ? share_of(from, edge->flow, from->outflow) : 0;
        double received = to ? share_of(to, edge->flow, to->inflow) : 0;
        edge->flow = from && to ? (sent + received) / 2 : sent + received;
    }
}

void pc_smooth_counts(struct pc_flow_graph *graph)
{
    start_flows(graph);
    for (int round = 0; round < ROUNDS; round++) {
        fit_counts(graph);
        fit_flows(graph);
    }
}
