/* Strongly connected components by Tarjan's method, each ordered along a maximum spanning forest.
 * Vertices are numbered in the order of their names, which settles every tie as LLVM does. */
#include "transform/contexts/call_order.h"

struct edge {
    uint32_t caller, callee;
    uint64_t weight;
    bool is_in_forest;
};

struct vertex {
    size_t first_edge, end_edge;
    size_t next_edge;      /* of the depth-first search */
    uint32_t visit, reach; /* when it was reached, from 1, and the earliest that it leads back to */
    uint32_t component;    /* from 1, once its component is complete */
    uint32_t rank;         /* within that component */
    uint32_t group;        /* its parent in the union-find forest */
    uint32_t callers_left; /* in the spanning forest */
    bool is_queued;
};

struct graph {
    struct vertex *vertices;
    size_t vertex_count;
    PC_VECTOR(struct edge) edges; /* by caller, then callee */
    bool sorts_cycles;

    uint32_t visits, components;
    PC_VECTOR(uint32_t) path, unfinished;
    PC_VECTOR(uint32_t) finished; /* callees first */
};

static void graph_deinit(struct graph *graph)
{
    free(graph->vertices);
    free(graph->edges.items);
    free(graph->path.items);
    free(graph->unfinished.items);
    free(graph->finished.items);
}

static int by_ends(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct edge *first = a;
    const struct edge *second = b;
    return first->caller != second->caller ? PC_COMPARE(first->caller, second->caller)
                                           : PC_COMPARE(first->callee, second->callee);
}

static struct profconv_error *add_edges(struct graph *graph, const struct pc_context_tree *tree,
                                        const uint32_t *vertex_of, uint64_t cold)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map weights = {0};
    for (pc_node node = 1; node < tree->nodes.count; node++) {
        struct pc_context_key key = pc_tree_node(tree, node)->key;
        if (key.caller == PC_ROOT)
            continue;
        uint64_t caller = vertex_of[pc_tree_node(tree, key.caller)->key.name];
        struct pc_map_entry *sum = NULL;
        PC_TRY(pc_map_insert(&weights, caller << 32 | vertex_of[key.name], &sum));
        pc_add_count(&sum->value, pc_call_weight(tree, node));
    }
    for (size_t i = 0; i < weights.count; i++) {
        const struct pc_map_entry *sum = &weights.items[i];
        if (cold == 0 || sum->value > cold)
            PC_TRY(pc_vector_push(&graph->edges, {(uint32_t)(sum->key >> 32), (uint32_t)sum->key,
                                                  sum->value, false}));
    }
    pc_sort(graph->edges.items, graph->edges.count, sizeof *graph->edges.items, by_ends, NULL);
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct vertex *caller = &graph->vertices[graph->edges.items[i].caller];
        if (caller->end_edge == 0)
            caller->first_edge = caller->next_edge = i;
        caller->end_edge = i + 1;
    }
    return NULL;
}

static int by_falling_weight(const void *a, const void *b, void *data)
{
    const struct vertex *vertices = data;
    const struct edge *first = *(struct edge *const *)a;
    const struct edge *second = *(struct edge *const *)b;
    if (first->weight != second->weight)
        return PC_COMPARE(second->weight, first->weight);
    if (first->caller != second->caller)
        return PC_COMPARE(vertices[first->caller].rank, vertices[second->caller].rank);
    return PC_COMPARE(first->callee, second->callee);
}

static uint32_t group_of(struct vertex *vertices, uint32_t vertex)
{
    while (vertices[vertex].group != vertex)
        vertex = vertices[vertex].group = vertices[vertices[vertex].group].group;
    return vertex;
}

/* Kruskal's method, ignoring direction. */
static void choose_forest(struct vertex *vertices, struct edge *const *edges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t caller = group_of(vertices, edges[i]->caller);
        uint32_t callee = group_of(vertices, edges[i]->callee);
        if (caller == callee)
            continue;
        vertices[caller].group = callee;
        vertices[edges[i]->callee].callers_left++;
        edges[i]->is_in_forest = true;
    }
}

/* Fills `members` from its end, so that callers in the forest come last. */
static void follow_forest(struct graph *graph, struct edge *const *edges, size_t edge_count,
                          uint32_t *members, size_t count)
{
    size_t queued = count;
    for (size_t i = 0; i < edge_count; i++) {
        struct vertex *caller = &graph->vertices[edges[i]->caller];
        if (caller->callers_left == 0 && !caller->is_queued)
            members[--queued] = edges[i]->caller;
        caller->is_queued = true;
    }
    for (size_t next = count; next > queued;) {
        const struct vertex *caller = &graph->vertices[members[--next]];
        for (size_t i = caller->first_edge; i < caller->end_edge; i++) {
            const struct edge *edge = &graph->edges.items[i];
            if (edge->is_in_forest && --graph->vertices[edge->callee].callers_left == 0)
                members[--queued] = edge->callee;
        }
    }
}

static struct profconv_error *sort_cycle(struct graph *graph, uint32_t *members, size_t count)
{
    PC_FREED PC_VECTOR(struct edge *) edges = {0};
    for (uint32_t rank = 0; rank < count; rank++) {
        struct vertex *member = &graph->vertices[members[rank]];
        member->rank = rank;
        member->group = members[rank];
        for (size_t i = member->first_edge; i < member->end_edge; i++) {
            if (graph->vertices[graph->edges.items[i].callee].component == member->component)
                PC_TRY(pc_vector_push(&edges, &graph->edges.items[i]));
        }
    }
    pc_sort(edges.items, edges.count, sizeof *edges.items, by_falling_weight, graph->vertices);
    choose_forest(graph->vertices, edges.items, edges.count);
    follow_forest(graph, edges.items, edges.count, members, count);
    return NULL;
}

static struct profconv_error *finish_component(struct graph *graph, uint32_t head)
{
    size_t first = graph->finished.count;
    graph->components++;
    while (!graph->vertices[head].component) {
        uint32_t member = graph->unfinished.items[--graph->unfinished.count];
        graph->vertices[member].component = graph->components;
        PC_TRY(pc_vector_push(&graph->finished, member));
    }
    size_t count = graph->finished.count - first;
    return count > 1 && graph->sorts_cycles
               ? sort_cycle(graph, graph->finished.items + first, count)
               : NULL;
}

static struct profconv_error *enter(struct graph *graph, uint32_t vertex)
{
    graph->vertices[vertex].visit = graph->vertices[vertex].reach = ++graph->visits;
    PC_TRY(pc_vector_push(&graph->path, vertex));
    return pc_vector_push(&graph->unfinished, vertex);
}

/* Call chains have no bound, so the search keeps its own stack. */
static struct profconv_error *search_from(struct graph *graph, uint32_t start)
{
    PC_TRY(enter(graph, start));
    while (graph->path.count) {
        uint32_t current = graph->path.items[graph->path.count - 1];
        struct vertex *vertex = &graph->vertices[current];
        if (vertex->next_edge == vertex->end_edge) {
            graph->path.count--;
            if (vertex->reach == vertex->visit)
                PC_TRY(finish_component(graph, current));
            continue;
        }
        uint32_t callee = graph->edges.items[vertex->next_edge].callee;
        if (!graph->vertices[callee].visit) {
            PC_TRY(enter(graph, callee));
            continue;
        }
        if (!graph->vertices[callee].component)
            vertex->reach = (uint32_t)pc_min(vertex->reach, graph->vertices[callee].reach);
        vertex->next_edge++;
    }
    return NULL;
}

struct profconv_error *pc_call_order(const struct profconv_session *session,
                                     const struct pc_context_tree *tree, uint64_t cold,
                                     bool sorts_cycles, pc_name_list *order)
{
    PC_CLEANUP(graph_deinit) struct graph graph = {
        .vertex_count = pc_names_count(&tree->samples->names), .sorts_cycles = sorts_cycles};
    PC_FREED pc_name *name_of = NULL;
    PC_FREED uint32_t *vertex_of = NULL;
    PC_TRY(pc_names_sorted(session, &tree->samples->names, &name_of));
    PC_TRY(pc_new(&vertex_of, graph.vertex_count));
    PC_TRY(pc_new(&graph.vertices, graph.vertex_count));
    for (uint32_t vertex = 0; vertex < graph.vertex_count; vertex++)
        vertex_of[name_of[vertex]] = vertex;
    PC_TRY(add_edges(&graph, tree, vertex_of, cold));

    for (uint32_t vertex = 0; vertex < graph.vertex_count; vertex++) {
        if (!graph.vertices[vertex].visit)
            PC_TRY(search_from(&graph, vertex));
    }
    for (size_t i = graph.finished.count; i > 0; i--)
        PC_TRY(pc_vector_push(order, name_of[graph.finished.items[i - 1]]));
    return NULL;
}
