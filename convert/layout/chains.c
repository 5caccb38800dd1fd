/* Every item starts as a chain, and two chains with edges between them form a pair. A join changes
 * the gain of all pairs of both chains, and to work those out at once would take quadratic time
 * around a function with many callers. Gains mostly fall as chains grow, so a pair keeps its old
 * one, and is looked at again only when that comes to the top of the queue. */
#include "layout/chains.h"

#include "support/base/priority.h"
#include "support/base/table.h"

#define NONE UINT32_MAX

/* This bounds how often a pair's edges are walked. A longer chain spans many pages anyway. */
enum { MAX_CHAIN_ITEMS = 1024 };

/* A pair whose gain has fallen less than this is joined without another turn in the queue. */
static const double near_enough = 0.95;

/* A chain has the index of one of its items. */
struct chain {
    int64_t low, high; /* positions of its first byte, and of the one after its last */
    double weight;
    uint32_t first, last, item_count; /* item_count is 0 once it is part of another */
    uint32_t pairs;                   /* a list through pair.next */
};

struct member {
    int64_t position;
    uint32_t chain, next;
};

struct pair {
    uint32_t chain[2], next[2];
    uint32_t first_edge, last_edge; /* a list through next_edge; NONE once the pair is gone */
    double gain;
};

struct queued_pair {
    double gain;
    uint32_t pair;
};

static bool gains_less(const struct queued_pair *a, const struct queued_pair *b, const void *data)
{
    (void)data;
    return a->gain < b->gain || (a->gain <= b->gain && a->pair > b->pair);
}

PC_DEFINE_PRIORITY_QUEUE(queue, struct queued_pair, gains_less);

struct joiner {
    const struct pc_chain_graph *graph;
    struct chain *chains;
    struct member *members; /* by item */
    uint32_t *next_edge;
    struct pair *pairs;    /* as many as pair_of has entries at the start */
    struct pc_map pair_of; /* by pair_key */
    PC_VECTOR(struct queued_pair) queue;
};

static void joiner_deinit(struct joiner *self)
{
    free(self->chains);
    free(self->members);
    free(self->next_edge);
    free(self->pairs);
    pc_map_deinit(&self->pair_of);
    free(self->queue.items);
}

static uint64_t pair_key(uint32_t a, uint32_t b)
{
    return pc_min(a, b) << 32 | pc_max(a, b);
}

static double chain_size(const struct chain *chain)
{
    return (double)pc_max((uint64_t)(chain->high - chain->low), 1);
}

/* Where a byte of an item lies if its chain and another are joined with `front` first. */
static double joined_position(const struct joiner *self, uint32_t front, uint32_t item,
                              uint64_t offset)
{
    const struct member *member = &self->members[item];
    int64_t before =
        member->chain == front ? 0 : self->chains[front].high - self->chains[front].low;
    return (double)(before + member->position - self->chains[member->chain].low) + (double)offset;
}

static double gain_with_front(const struct joiner *self, const struct pair *pair, unsigned front)
{
    const struct pc_chain_graph *graph = self->graph;
    if (graph->first_stays_first && self->members[0].chain == pair->chain[!front])
        return 0;
    double gain = 0;
    for (uint32_t i = pair->first_edge; i != NONE; i = self->next_edge[i]) {
        const struct pc_chain_edge *edge = &graph->edges[i];
        double distance = joined_position(self, pair->chain[front], edge->to, edge->to_offset) -
                          joined_position(self, pair->chain[front], edge->from, edge->from_offset);
        gain += edge->count * (graph->score(distance) - graph->score_apart);
    }
    return gain;
}

/* Sets the pair's gain for each byte of its smaller chain, and returns the side that goes first. */
static unsigned weigh(const struct joiner *self, struct pair *pair)
{
    const struct chain *a = &self->chains[pair->chain[0]];
    const struct chain *b = &self->chains[pair->chain[1]];
    pair->gain = 0;
    if (a->item_count + b->item_count > MAX_CHAIN_ITEMS)
        return 0;
    double gains[] = {gain_with_front(self, pair, 0), gain_with_front(self, pair, 1)};
    unsigned front = gains[1] > gains[0];
    if (gains[front] > 0)
        pair->gain = gains[front] / chain_size(chain_size(a) < chain_size(b) ? a : b);
    return front;
}

static struct profconv_error *enqueue(struct joiner *self, uint32_t pair)
{
    struct queued_pair entry = {self->pairs[pair].gain, pair};
    if (entry.gain <= 0)
        return NULL;
    PC_TRY(pc_vector_reserve(&self->queue, 1));
    queue_push(self->queue.items, self->queue.count++, entry, NULL);
    return NULL;
}

static void attach(struct joiner *self, uint32_t pair, unsigned side, uint32_t chain)
{
    self->pairs[pair].chain[side] = chain;
    self->pairs[pair].next[side] = self->chains[chain].pairs;
    self->chains[chain].pairs = pair;
}

static void append_edges(struct joiner *self, struct pair *pair, uint32_t first, uint32_t last)
{
    self->next_edge[pair->last_edge] = first;
    pair->last_edge = last;
}

static struct profconv_error *add_edge(struct joiner *self, uint32_t index)
{
    const struct pc_chain_edge *edge = &self->graph->edges[index];
    self->next_edge[index] = NONE;
    if (edge->from == edge->to)
        return NULL;
    struct pc_map_entry *entry = pc_map_find(&self->pair_of, pair_key(edge->from, edge->to));
    if (entry) {
        append_edges(self, &self->pairs[entry->value], index, index);
        return NULL;
    }
    PC_TRY(pc_map_add(&self->pair_of, pair_key(edge->from, edge->to), &entry));
    entry->value = self->pair_of.count - 1;
    self->pairs[entry->value] = (struct pair){.first_edge = index, .last_edge = index};
    attach(self, (uint32_t)entry->value, 0, edge->from);
    attach(self, (uint32_t)entry->value, 1, edge->to);
    return NULL;
}

static struct profconv_error *start(struct joiner *self)
{
    const struct pc_chain_graph *graph = self->graph;
    PC_TRY(pc_new(&self->chains, graph->item_count));
    PC_TRY(pc_new(&self->members, graph->item_count));
    PC_TRY(pc_new(&self->pairs, graph->edge_count));
    PC_TRY(pc_new(&self->next_edge, graph->edge_count));
    for (uint32_t i = 0; i < graph->item_count; i++) {
        /* The cap keeps positions from overflowing, whatever size a symbol claims. */
        self->chains[i] = (struct chain){.high = (int64_t)pc_min(graph->items[i].size, UINT32_MAX),
                                         .weight = graph->items[i].weight,
                                         .first = i,
                                         .last = i,
                                         .item_count = 1,
                                         .pairs = NONE};
        self->members[i] = (struct member){.chain = i, .next = NONE};
    }
    for (uint32_t i = 0; i < graph->edge_count; i++)
        PC_TRY(add_edge(self, i));
    for (uint32_t i = 0; i < self->pair_of.count; i++) {
        (void)weigh(self, &self->pairs[i]);
        PC_TRY(enqueue(self, i));
    }
    return NULL;
}

/* Hands a pair to the chain that its `side` has become part of. */
static struct profconv_error *move_pair(struct joiner *self, uint32_t index, unsigned side,
                                        uint32_t chain)
{
    struct pair *pair = &self->pairs[index];
    uint64_t key = pair_key(chain, pair->chain[!side]);
    struct pc_map_entry *entry = pc_map_find(&self->pair_of, key);
    if (!entry) {
        PC_TRY(pc_map_add(&self->pair_of, key, &entry));
        entry->value = index;
        attach(self, index, side, chain);
        return NULL;
    }
    struct pair *twin = &self->pairs[entry->value];
    append_edges(self, twin, pair->first_edge, pair->last_edge);
    twin->gain += pair->gain;
    pair->first_edge = NONE;
    return enqueue(self, (uint32_t)entry->value);
}

/* The chain with fewer items moves, so that each item and pair moves O(log n) times. */
static struct profconv_error *join(struct joiner *self, uint32_t front, uint32_t back)
{
    bool front_stays = self->chains[front].item_count >= self->chains[back].item_count;
    uint32_t kept_index = front_stays ? front : back;
    uint32_t moved_index = front_stays ? back : front;
    struct chain *kept = &self->chains[kept_index];
    struct chain *moved = &self->chains[moved_index];
    int64_t shift = front_stays ? kept->high - moved->low : kept->low - moved->high;
    for (uint32_t i = moved->first; i != NONE; i = self->members[i].next) {
        self->members[i].chain = kept_index;
        self->members[i].position += shift;
    }
    self->members[self->chains[front].last].next = self->chains[back].first;
    if (front_stays) {
        kept->high = moved->high + shift;
        kept->last = moved->last;
    } else {
        kept->low = moved->low + shift;
        kept->first = moved->first;
    }
    kept->weight += moved->weight;
    kept->item_count += moved->item_count;
    moved->item_count = 0;

    for (uint32_t i = moved->pairs, next = 0; i != NONE; i = next) {
        const struct pair *pair = &self->pairs[i];
        unsigned side = pair->chain[1] == moved_index;
        next = pair->next[side];
        if (pair->first_edge != NONE)
            PC_TRY(move_pair(self, i, side, kept_index));
    }
    return NULL;
}

static struct profconv_error *take_best_pair(struct joiner *self)
{
    struct queued_pair best = queue_pop(self->queue.items, self->queue.count--, NULL);
    struct pair *pair = &self->pairs[best.pair];
    if (pair->first_edge == NONE || PC_COMPARE(pair->gain, best.gain) != 0)
        return NULL;
    unsigned front = weigh(self, pair);
    if (pair->gain <= best.gain * near_enough)
        return enqueue(self, best.pair);
    pair->first_edge = NONE;
    return join(self, pair->chain[front], pair->chain[!front]);
}

static int compare_chains(const void *a, const void *b, void *data)
{
    const struct joiner *self = data;
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    uint32_t pinned = self->graph->first_stays_first ? self->members[0].chain : NONE;
    if (first == pinned || second == pinned)
        return (second == pinned) - (first == pinned);
    int by_density = PC_COMPARE(self->chains[second].weight / chain_size(&self->chains[second]),
                                self->chains[first].weight / chain_size(&self->chains[first]));
    return by_density ? by_density : PC_COMPARE(first, second);
}

struct profconv_error *pc_order_in_chains(const struct profconv_session *session,
                                          const struct pc_chain_graph *graph, uint32_t *order)
{
    PC_CLEANUP(joiner_deinit) struct joiner self = {.graph = graph};
    PC_TRY(start(&self));
    while (self.queue.count) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(take_best_pair(&self));
    }
    PC_FREED uint32_t *chains = NULL;
    size_t count = 0;
    PC_TRY(pc_new(&chains, graph->item_count));
    for (uint32_t i = 0; i < graph->item_count; i++) {
        if (self.chains[i].item_count)
            chains[count++] = i;
    }
    pc_sort(chains, count, sizeof *chains, compare_chains, &self);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t item = self.chains[chains[i]].first; item != NONE;
             item = self.members[item].next)
            *order++ = item;
    }
    return NULL;
}
