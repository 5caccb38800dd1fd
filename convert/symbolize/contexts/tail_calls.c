/* The nodes of the graph are call instructions and functions. Edges lead from a call to what it
 * called, and from a function to what it jumped to. */
#include "symbolize/contexts/tail_calls.h"

#include "support/base/table.h"

/* Nodes and edges are known by their index plus one, so that 0 is none. */
struct node {
    uint32_t last_edge;
    bool is_jumped_to;
    uint64_t last_search; /* that reached it */
    uint32_t reached_by;  /* an edge */
    uint32_t distance;
};

struct edge {
    struct edge_key {
        uint64_t address; /* of the call or the jump */
        uint32_t from, to;
    } key;
    uint32_t previous; /* from the same node */
};

static uint64_t edge_hash(struct edge_key key)
{
    return pc_hash_pair(key.address, key.to);
}
PC_DEFINE_TABLE(edges, struct edge, edge_hash, PC_SAME_BYTES);

struct answer {
    uint64_t key;        /* the two nodes */
    size_t first, count; /* in `jumps` */
};
PC_DEFINE_TABLE(answers, struct answer, pc_hash_u64, PC_SAME_VALUE);

struct pc_tail_calls {
    struct pc_map calls, functions; /* their nodes */
    PC_VECTOR(struct node) nodes;
    struct edges edges;
    uint64_t max_edges; /* of a path, the call included */

    uint64_t searches;
    uint32_t *queue; /* of nodes */
    uint32_t *path;  /* of edges */
    struct answers answers;
    PC_VECTOR(uint64_t) jumps;
};

void pc_tail_calls_destroy(struct pc_tail_calls *graph)
{
    pc_map_deinit(&graph->calls);
    pc_map_deinit(&graph->functions);
    free(graph->nodes.items);
    edges_deinit(&graph->edges);
    free(graph->queue);
    free(graph->path);
    answers_deinit(&graph->answers);
    free(graph->jumps.items);
    free(graph);
}

static struct node *node_at(const struct pc_tail_calls *graph, uint32_t node)
{
    return &graph->nodes.items[node - 1];
}

static const struct edge *edge_at(const struct pc_tail_calls *graph, uint32_t edge)
{
    return &graph->edges.items[edge - 1];
}

static struct profconv_error *intern_node(struct pc_tail_calls *graph, struct pc_map *nodes,
                                          uint64_t key, uint32_t *ret)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(nodes, key, &entry));
    if (!entry->value) {
        PC_TRY(pc_vector_append(&graph->nodes, NULL, 1));
        entry->value = graph->nodes.count;
    }
    *ret = (uint32_t)entry->value;
    return NULL;
}

static struct profconv_error *add_edge(struct pc_tail_calls *graph, struct edge_key key)
{
    if (edges_find(&graph->edges, key))
        return NULL;
    struct edge *edge = NULL;
    PC_TRY(edges_add(&graph->edges, key, &edge));
    edge->previous = node_at(graph, key.from)->last_edge;
    node_at(graph, key.from)->last_edge = (uint32_t)graph->edges.count;
    return NULL;
}

struct profconv_error *pc_tail_calls_add_call(struct pc_tail_calls *graph, uint64_t call,
                                              uint64_t callee)
{
    struct edge_key key = {.address = call};
    PC_TRY(intern_node(graph, &graph->calls, call, &key.from));
    PC_TRY(intern_node(graph, &graph->functions, callee, &key.to));
    return add_edge(graph, key);
}

struct profconv_error *pc_tail_calls_add_jump(struct pc_tail_calls *graph, uint64_t address,
                                              uint64_t from, uint64_t to)
{
    if (from == to)
        return NULL;
    struct edge_key key = {.address = address};
    PC_TRY(intern_node(graph, &graph->functions, from, &key.from));
    PC_TRY(intern_node(graph, &graph->functions, to, &key.to));
    node_at(graph, key.to)->is_jumped_to = true;
    return add_edge(graph, key);
}

struct profconv_error *pc_tail_calls_create(uint64_t max_length, struct pc_tail_calls **ret)
{
    PC_TRY(pc_new(ret, 1));
    (*ret)->max_edges = pc_saturating_add(max_length, 1);
    return NULL;
}

/* Searches breadth first for a path that follows `path` for `shared` edges up to `start`, goes on
 * by another edge than `avoided`, and passes no node twice. */
static bool reaches(struct pc_tail_calls *graph, uint32_t start, uint32_t goal, uint32_t shared,
                    uint32_t avoided)
{
    uint64_t search = ++graph->searches;
    for (uint32_t i = 0; i < shared; i++)
        node_at(graph, edge_at(graph, graph->path[i])->key.from)->last_search = search;
    node_at(graph, start)->last_search = search;
    node_at(graph, start)->distance = shared;
    graph->queue[0] = start;
    for (size_t done = 0, queued = 1; done < queued; done++) {
        const struct node *node = node_at(graph, graph->queue[done]);
        if (node->distance >= graph->max_edges)
            return false;
        for (uint32_t edge = node->last_edge; edge; edge = edge_at(graph, edge)->previous) {
            uint32_t to = edge_at(graph, edge)->key.to;
            struct node *next = node_at(graph, to);
            if (edge == avoided || next->last_search == search)
                continue;
            next->last_search = search;
            next->reached_by = edge;
            next->distance = node->distance + 1;
            if (to == goal)
                return true;
            graph->queue[queued++] = to;
        }
    }
    return false;
}

/* Puts the only path into `path` and returns its length, or else 0. Any second path would part from
 * the shortest at one of its edges. */
static uint32_t find_only_path(struct pc_tail_calls *graph, uint32_t start, uint32_t goal)
{
    if (!reaches(graph, start, goal, 0, 0))
        return 0;
    uint32_t length = node_at(graph, goal)->distance;
    for (uint32_t i = length, node = goal; i-- > 0;) {
        graph->path[i] = node_at(graph, node)->reached_by;
        node = edge_at(graph, graph->path[i])->key.from;
    }
    for (uint32_t i = 0; i < length; i++) {
        if (reaches(graph, edge_at(graph, graph->path[i])->key.from, goal, i, graph->path[i]))
            return 0;
    }
    return length;
}

struct profconv_error *pc_tail_calls_find(struct pc_tail_calls *graph, uint64_t call,
                                          uint64_t function, struct pc_jumps *ret)
{
    *ret = (struct pc_jumps){0};
    const struct pc_map_entry *goal = pc_map_find(&graph->functions, function);
    if (!goal || !node_at(graph, (uint32_t)goal->value)->is_jumped_to)
        return NULL;
    const struct pc_map_entry *start = pc_map_find(&graph->calls, call);
    if (!start)
        return NULL;

    if (!graph->queue)
        PC_TRY(pc_new(&graph->queue, graph->nodes.count));
    if (!graph->path)
        PC_TRY(pc_new(&graph->path, graph->nodes.count));
    uint64_t key = start->value << 32 | goal->value;
    struct answer *answer = answers_find(&graph->answers, key);
    if (!answer) {
        uint32_t length = find_only_path(graph, (uint32_t)start->value, (uint32_t)goal->value);
        PC_TRY(answers_add(&graph->answers, key, &answer));
        answer->first = graph->jumps.count;
        for (uint32_t i = 1; i < length; i++, answer->count++)
            PC_TRY(pc_vector_push(&graph->jumps, edge_at(graph, graph->path[i])->key.address));
    }
    if (answer->count)
        *ret = (struct pc_jumps){graph->jumps.items + answer->first, answer->count};
    return NULL;
}
