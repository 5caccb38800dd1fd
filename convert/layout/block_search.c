/* The one move is to swap two neighbouring runs of blocks, which covers moving a block, rotating a
 * loop and putting a path into the middle of another. A swap has three cuts. To make an edge fall
 * through fixes two of them; the third is chosen by fall-throughs alone, which is cheap, and only
 * that swap is scored in full. */
#include "layout/block_search.h"

#include "support/base/table.h"

enum {
    MAX_SWAPPED_BLOCKS = 128,
    MAX_ROUNDS = 8,
    /* Edges scored, for each edge there is. Only a block with thousands of edges gets near it. */
    WORK_PER_EDGE = 512,
};

/* Less than this share of an edge's count may be a rounding error. */
static const double least_gain = 1e-6;

/* The runs [first, middle) and [middle, end) of the order change places. */
struct swap {
    size_t first, middle, end;
};

/* One bit for each neighbour, by its index modulo 64. They rule out most edges that are asked for,
 * without the cache miss of a look-up. */
struct neighbours {
    uint64_t successors, predecessors;
};

struct search {
    const struct pc_block_graph *graph;
    uint32_t *order;
    uint32_t *rank;     /* by block: its index in `order` */
    uint64_t *starts;   /* by rank, and then the end */
    double *fall_ins;   /* by rank: the count that falls through into it */
    size_t *edges_from; /* by block, and then the end: where its share of `edges` begins */
    uint32_t *edges;    /* each under both its ends */
    struct neighbours *by_block, *by_rank;
    struct pc_map counts; /* by both ends */
    uint64_t work_left;
    uint8_t round;
    uint8_t *last_round; /* by block: the last in which its edges are worth another try */
};

static void search_deinit(struct search *self)
{
    free(self->rank);
    free(self->starts);
    free(self->fall_ins);
    free(self->edges_from);
    free(self->edges);
    free(self->by_block);
    free(self->by_rank);
    free(self->last_round);
    pc_map_deinit(&self->counts);
}

static uint64_t bit_of(uint32_t block)
{
    return UINT64_C(1) << block % 64;
}

/* What would fall through from the block before the cut `from` into the one after the cut `to`. */
static double count_across(const struct search *self, size_t from, size_t to)
{
    if (to == self->graph->block_count ||
        !(self->by_rank[from - 1].successors & bit_of(self->order[to])) ||
        !(self->by_rank[to].predecessors & bit_of(self->order[from - 1])))
        return 0;
    const struct pc_map_entry *entry =
        pc_map_find(&self->counts, pc_edge_key(self->order[from - 1], self->order[to]));
    return entry ? (double)entry->value : 0;
}

static void index_ranks(struct search *self, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        self->rank[self->order[i]] = (uint32_t)i;
        self->starts[i + 1] = self->starts[i] + self->graph->sizes[self->order[i]];
        self->by_rank[i] = self->by_block[self->order[i]];
    }
    for (size_t i = first + 1; i <= end; i++)
        self->fall_ins[i] = count_across(self, i, i);
}

static struct profconv_error *index_edges(struct search *self)
{
    const struct pc_block_graph *graph = self->graph;
    PC_TRY(pc_new(&self->edges_from, graph->block_count + 1));
    PC_TRY(pc_new(&self->by_block, graph->block_count));
    PC_TRY(pc_new(&self->edges, 2 * graph->edge_count));
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct pc_block_edge edge = graph->edges[i];
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_add(&self->counts, pc_edge_key(edge.from, edge.to), &entry));
        entry->value = edge.count;
        self->by_block[edge.from].successors |= bit_of(edge.to);
        self->by_block[edge.to].predecessors |= bit_of(edge.from);
        self->edges_from[edge.from]++;
        self->edges_from[edge.to]++;
    }
    for (size_t i = 0; i < graph->block_count; i++)
        self->edges_from[i + 1] += self->edges_from[i];
    for (uint32_t i = 0; i < graph->edge_count; i++) {
        self->edges[--self->edges_from[graph->edges[i].from]] = i;
        self->edges[--self->edges_from[graph->edges[i].to]] = i;
    }
    return NULL;
}

static double fall_through_gain(const struct search *self, struct swap swap)
{
    return count_across(self, swap.first, swap.middle) + count_across(self, swap.end, swap.first) +
           count_across(self, swap.middle, swap.end) - self->fall_ins[swap.first] -
           self->fall_ins[swap.middle] - self->fall_ins[swap.end];
}

/* How many bytes the swap moves the block at that rank. */
static double shift_of(const struct search *self, struct swap swap, size_t rank)
{
    if (rank < swap.first || rank >= swap.end)
        return 0;
    return rank < swap.middle ? (double)(self->starts[swap.end] - self->starts[swap.middle])
                              : -(double)(self->starts[swap.middle] - self->starts[swap.first]);
}

static double full_gain(struct search *self, struct swap swap)
{
    double gain = 0;
    for (size_t rank = swap.first; rank < swap.end; rank++) {
        const size_t *share = &self->edges_from[self->order[rank]];
        self->work_left = pc_saturating_subtract(self->work_left, share[1] - share[0]);
        for (size_t i = share[0]; i < share[1]; i++) {
            struct pc_block_edge edge = self->graph->edges[self->edges[i]];
            size_t from = self->rank[edge.from];
            size_t to = self->rank[edge.to];
            if (from != rank && from >= swap.first && from < swap.end)
                continue; /* it is counted at its source */
            double distance = (double)self->starts[to] - (double)self->starts[from + 1];
            double change = shift_of(self, swap, to) - shift_of(self, swap, from);
            gain += (double)edge.count *
                    (pc_ext_tsp_score(distance + change) - pc_ext_tsp_score(distance));
        }
    }
    return gain;
}

static void reverse(uint32_t *order, size_t first, size_t end)
{
    for (; first + 1 < end; first++, end--) {
        uint32_t block = order[first];
        order[first] = order[end - 1];
        order[end - 1] = block;
    }
}

/* Tries `swap` with the cut at *cut, which is one of its own, anywhere from `low` to `high`. */
static bool try_swaps(struct search *self, struct swap *swap, size_t *cut, size_t low, size_t high,
                      double count)
{
    /* To lose more than this in fall-throughs is hardly made up by shorter jumps. */
    double best = -count / 2;
    size_t best_cut = 0;
    for (*cut = low; *cut <= high; ++*cut) {
        double gain = fall_through_gain(self, *swap);
        if (gain > best) {
            best = gain;
            best_cut = *cut;
        }
    }
    *cut = best_cut;
    if (!best_cut || full_gain(self, *swap) <= count * least_gain)
        return false;
    reverse(self->order, swap->first, swap->middle);
    reverse(self->order, swap->middle, swap->end);
    reverse(self->order, swap->first, swap->end);
    index_ranks(self, swap->first - 1, swap->end);
    for (size_t i = swap->first - 1; i <= swap->end && i < self->graph->block_count; i++)
        self->last_round[self->order[i]] = (uint8_t)(self->round + 1);
    return true;
}

static bool try_falling_through(struct search *self, struct pc_block_edge edge)
{
    size_t after_source = (size_t)self->rank[edge.from] + 1;
    size_t target = self->rank[edge.to];
    size_t low = pc_min(after_source, target);
    size_t high = pc_max(after_source, target);
    if (pc_max(self->last_round[edge.from], self->last_round[edge.to]) < self->round)
        return false;
    if (target == 0 || low == high || high - low > MAX_SWAPPED_BLOCKS)
        return false;
    double count = (double)edge.count;
    struct swap swap = {low, .end = high};
    if (target < after_source)
        return try_swaps(self, &swap, &swap.middle, low + 1, high - 1, count);
    /* Either the target and what follows it move up, or the source and what leads to it down. */
    swap = (struct swap){low, high, 0};
    if (try_swaps(self, &swap, &swap.end, high + 1,
                  pc_min(low + MAX_SWAPPED_BLOCKS, self->graph->block_count), count))
        return true;
    swap = (struct swap){0, low, high};
    return try_swaps(self, &swap, &swap.first,
                     pc_max(pc_saturating_subtract(high, MAX_SWAPPED_BLOCKS), 1), low - 1, count);
}

struct profconv_error *pc_improve_block_order(const struct profconv_session *session,
                                              const struct pc_block_graph *graph, uint32_t *order)
{
    PC_CLEANUP(search_deinit) struct search self = {.graph = graph,
                                                    .work_left = WORK_PER_EDGE * graph->edge_count};
    self.order = order;
    PC_TRY(pc_new(&self.rank, graph->block_count));
    PC_TRY(pc_new(&self.by_rank, graph->block_count));
    PC_TRY(pc_new(&self.last_round, graph->block_count));
    PC_TRY(pc_new(&self.starts, graph->block_count + 1));
    PC_TRY(pc_new(&self.fall_ins, graph->block_count + 1));
    PC_TRY(index_edges(&self));
    index_ranks(&self, 0, graph->block_count);
    bool has_improved = true;
    for (; self.round < MAX_ROUNDS && has_improved; self.round++) {
        PC_TRY(pc_check_cancelled(session));
        has_improved = false;
        for (size_t i = 0; i < graph->edge_count && self.work_left; i++)
            has_improved |= try_falling_through(&self, graph->edges[i]);
    }
    return NULL;
}
