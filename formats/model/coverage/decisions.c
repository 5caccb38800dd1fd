/* A decision's conditions form a graph, and each path through it is a test vector with one bit in
 * the function's bitmap. Paths can be exponentially many, so they are found from the set bits. */
#include "model/coverage/decisions.h"

#define NONE UINT32_MAX

/* Clang 18 gave a decision one bit for each combination of values, and so allowed few. */
enum { MOST_CONDITIONS_OF_CLANG_18 = 6 };

/* Each condition that a decision claims takes memory, whether or not it comes. */
enum { MOST_CLAIMS_PER_REGION = 64 };

struct node {
    const struct pc_mcdc_region *region; /* NULL until it has been found */
    uint32_t label;                      /* its place among the decision's conditions */
    uint32_t unseen_edges;
    uint32_t last_edge; /* of those that lead here */
    uint64_t paths;     /* that lead here */
};

/* A path's number is the sum of the weights of its edges. */
struct edge {
    uint32_t from;
    uint32_t earlier; /* the edge before it with the same target */
    enum pc_side side;
    uint64_t weight;
};

struct graph {
    const struct pc_mcdc_region *decision;
    struct node *nodes; /* by ID, and then one that stands for the decision's end */
    uint32_t found, labelled;
    struct edge *edges;
    uint32_t edge_count;
};

struct making {
    const struct pc_counter_record *counters;
    struct pc_arena *arena;
    struct pc_function *function;
    bool is_of_clang_18;
};

static struct profconv_error *damaged(const struct pc_mcdc_region *region, const char *fault)
{
    return pc_error(MALFORMED, "the decision on line %u %s", pc_line_of(region->start), fault);
}

static void add_edge(struct graph *graph, uint32_t from, enum pc_side side, struct node *target)
{
    graph->edges[graph->edge_count] = (struct edge){from, target->last_edge, side, target->paths};
    target->last_edge = graph->edge_count++;
    pc_add_count(&target->paths, graph->nodes[from].paths);
}

struct ending {
    uint64_t paths;
    uint32_t order, from;
    enum pc_side side;
};

static int compare_endings(const void *left, const void *right, void *data)
{
    (void)data;
    const struct ending *a = left;
    const struct ending *b = right;
    return a->paths != b->paths ? PC_COMPARE(b->paths, a->paths) : PC_COMPARE(a->order, b->order);
}

/* Breadth first, as the compiler does. */
static struct profconv_error *weigh_edges(struct graph *graph, struct pc_arena *arena)
{
    uint32_t count = graph->decision->condition_count;
    struct node *nodes = graph->nodes;
    uint32_t *queue = NULL;
    struct ending *endings = NULL;
    PC_TRY(pc_arena_new(arena, &queue, count));
    PC_TRY(pc_arena_new(arena, &endings, 2 * (size_t)count));
    PC_TRY(pc_arena_new(arena, &graph->edges, 2 * (size_t)count));
    nodes[count].last_edge = NONE;
    for (size_t i = 0; i < 2 * (size_t)count; i++) {
        uint32_t next = nodes[i / 2].region->next[i % 2];
        if (next == 1 || next > count)
            return damaged(graph->decision, "leads to a wrong condition");
        nodes[i / 2].last_edge = NONE;
        if (next)
            nodes[next - 1].unseen_edges++;
    }

    uint32_t queued = 1;
    uint32_t ending_count = 0;
    nodes[0].paths = 1;
    for (size_t i = 0; i < 2 * (size_t)queued; i++) {
        uint32_t from = queue[i / 2];
        enum pc_side side = i % 2 ? PC_TRUE_SIDE : PC_FALSE_SIDE;
        uint32_t next = nodes[from].region->next[side];
        if (!next) {
            endings[ending_count] = (struct ending){nodes[from].paths, ending_count, from, side};
            ending_count++;
            continue;
        }
        add_edge(graph, from, side, &nodes[next - 1]);
        if (--nodes[next - 1].unseen_edges == 0)
            queue[queued++] = next - 1;
    }
    if (queued < count)
        return damaged(graph->decision, "has a condition that cannot be reached");
    pc_sort(endings, ending_count, sizeof *endings, compare_endings, NULL);
    for (size_t i = 0; i < ending_count; i++)
        add_edge(graph, endings[i].from, endings[i].side, &nodes[count]);
    return NULL;
}

/* The edge into a node that the path takes. Its weight is taken off the number. */
static const struct edge *step_back(const struct graph *graph, uint32_t node, uint64_t *number)
{
    const struct edge *edge = &graph->edges[graph->nodes[node].last_edge];
    while (edge->weight > *number)
        edge = &graph->edges[edge->earlier];
    *number -= edge->weight;
    return edge;
}

static bool result_of_path(const struct graph *graph, uint64_t number)
{
    return step_back(graph, graph->decision->condition_count, &number)->side == PC_TRUE_SIDE;
}

static void trace_path(const struct graph *graph, uint64_t number, uint8_t *values)
{
    for (uint32_t node = graph->decision->condition_count; node;) {
        const struct edge *edge = step_back(graph, node, &number);
        node = edge->from;
        values[graph->nodes[node].label] = edge->side == PC_TRUE_SIDE ? PC_WAS_TRUE : PC_WAS_FALSE;
    }
}

static uint64_t bit_of_path(const struct making *making, const struct graph *graph, uint64_t number)
{
    const struct pc_mcdc_region *decision = graph->decision;
    if (!making->is_of_clang_18)
        return decision->bitmap_position - graph->nodes[decision->condition_count].paths + number;
    uint8_t values[MOST_CONDITIONS_OF_CLANG_18] = {0};
    uint64_t bit = 8 * (uint64_t)decision->bitmap_position;
    trace_path(graph, number, values);
    for (size_t id = 0; id < decision->condition_count; id++)
        bit += (uint64_t)(values[graph->nodes[id].label] == PC_WAS_TRUE) << id;
    return bit;
}

static struct profconv_error *find_vectors(struct making *making, const struct graph *graph,
                                           struct pc_decision *decision)
{
    uint32_t count = decision->condition_count;
    uint64_t paths = graph->nodes[count].paths;
    uint64_t end = graph->decision->bitmap_position;
    if (making->is_of_clang_18 ? count > MOST_CONDITIONS_OF_CLANG_18 : paths > end)
        return damaged(graph->decision, "has more paths than bits");
    if (making->is_of_clang_18)
        end = 8 * end + (UINT64_C(1) << count);
    const struct pc_counter_record *counters = making->counters;
    making->function->lacks_bitmap |= counters && end > 8 * (uint64_t)counters->bitmap_size;
    if (!counters || making->function->lacks_bitmap)
        return NULL;

    PC_FREED PC_VECTOR(uint64_t) ran = {0};
    for (uint64_t number = 0; number < paths; number++) {
        uint64_t bit = bit_of_path(making, graph, number);
        if (!(counters->bitmap[bit / 8] >> bit % 8 & 1))
            continue;
        if (ran.count == PC_MAX_TEST_VECTORS)
            return pc_error(LIMIT, "more than %d test vectors ran for the decision on line %u",
                            PC_MAX_TEST_VECTORS, pc_line_of(decision->start));
        PC_TRY(pc_vector_push(&ran, number));
        decision->false_vector_count += !result_of_path(graph, number);
    }
    decision->vector_count = (uint32_t)ran.count;
    PC_TRY(pc_arena_new(making->arena, &decision->vectors, ran.count * count));
    size_t next_of_result[2] = {0, decision->false_vector_count};
    for (size_t i = 0; i < ran.count; i++) {
        size_t index = next_of_result[result_of_path(graph, ran.items[i])]++;
        trace_path(graph, ran.items[i], decision->vectors + index * count);
    }
    return NULL;
}

/* The one condition that both evaluate, and differently, or NONE. */
static uint32_t sole_difference(const uint8_t *a, const uint8_t *b, uint32_t count)
{
    uint32_t found = NONE;
    for (uint32_t i = 0; i < count; i++) {
        if ((a[i] | b[i]) != (PC_WAS_FALSE | PC_WAS_TRUE))
            continue;
        if (found != NONE)
            return NONE;
        found = i;
    }
    return found;
}

static void find_pairs(struct pc_decision *decision)
{
    uint32_t left = decision->condition_count;
    for (uint32_t i = decision->false_vector_count; left && i < decision->vector_count; i++) {
        for (uint32_t j = 0; j < decision->false_vector_count; j++) {
            uint32_t label =
                sole_difference(pc_test_vector(decision, i), pc_test_vector(decision, j),
                                decision->condition_count);
            if (label == NONE || decision->conditions[label].true_vector)
                continue;
            decision->conditions[label].false_vector = j + 1;
            decision->conditions[label].true_vector = i + 1;
            left--;
        }
    }
}

static struct profconv_error *add_decision(struct making *making, struct graph *graph)
{
    const struct pc_mcdc_region *region = graph->decision;
    struct pc_function *function = making->function;
    struct pc_decision *decision = &function->decisions[function->decision_count++];
    *decision = (struct pc_decision){region->start, region->end, region->file_id,
                                     .condition_count = region->condition_count};
    PC_TRY(pc_arena_new(making->arena, &decision->conditions, decision->condition_count));
    for (size_t id = 0; id < decision->condition_count; id++) {
        const struct node *node = &graph->nodes[id];
        const struct pc_branch *branch = &function->branches[node->region->branch];
        decision->conditions[node->label] =
            (struct pc_condition){branch->start, .is_constant = branch->is_folded[PC_TRUE_SIDE] ||
                                                                branch->is_folded[PC_FALSE_SIDE]};
    }
    PC_TRY(weigh_edges(graph, making->arena));
    PC_TRY(find_vectors(making, graph, decision));
    find_pairs(decision);
    return NULL;
}

/* A condition in a macro lies where the macro is used. */
static bool lacks(const struct graph *graph, const struct pc_mcdc_region *condition,
                  const struct pc_function *function)
{
    const struct pc_mcdc_region *decision = graph->decision;
    if (condition->id >= decision->condition_count || graph->nodes[condition->id].region)
        return false;
    pc_position start = condition->start;
    pc_position end = condition->end;
    uint32_t id = condition->file_id;
    for (; id > decision->file_id && function->files[id].depth; id = function->files[id].parent) {
        start = function->regions[function->files[id].expansion].start;
        end = function->regions[function->files[id].expansion].end;
    }
    return id == decision->file_id && decision->start <= start && end <= decision->end;
}

typedef PC_VECTOR(struct graph) graph_list;

/* The newest decision comes first, since one can lie within a condition of another. */
static struct profconv_error *add_condition(struct making *making, graph_list *unfinished,
                                            const struct pc_mcdc_region *condition)
{
    for (size_t i = unfinished->count; i-- > 0;) {
        struct graph *graph = &unfinished->items[i];
        if (!lacks(graph, condition, making->function))
            continue;
        graph->nodes[condition->id].region = condition;
        graph->nodes[condition->id].label = condition->id ? ++graph->labelled : 0;
        if (++graph->found < graph->decision->condition_count)
            return NULL;
        PC_TRY(add_decision(making, graph));
        memmove(graph, graph + 1, (--unfinished->count - i) * sizeof *graph);
        return NULL;
    }
    return NULL;
}

struct profconv_error *pc_make_decisions(const struct pc_mcdc_region *regions, size_t count,
                                         const struct pc_counter_record *counters,
                                         struct pc_arena *arena, struct pc_function *function)
{
    struct making making = {counters, arena, function, false};
    size_t decision_count = 0;
    for (size_t i = 0; i < count; i++) {
        decision_count += regions[i].is_decision;
        /* Since 19 the position is that of a decision's end, and so never 0. */
        making.is_of_clang_18 |= regions[i].is_decision && regions[i].bitmap_position == 0;
    }
    PC_TRY(pc_arena_new(arena, &function->decisions, decision_count));

    PC_FREED graph_list unfinished = {0};
    size_t condition_count = count - decision_count;
    size_t claimed = 0;
    for (const struct pc_mcdc_region *region = regions; region < regions + count; region++) {
        if (!region->is_decision) {
            PC_TRY(add_condition(&making, &unfinished, region));
            continue;
        }
        if (region->condition_count == 0)
            return damaged(region, "has no condition");
        /* One that never gets all its conditions is not reported. */
        if (region->condition_count > condition_count)
            continue;
        claimed += region->condition_count;
        if (claimed > MOST_CLAIMS_PER_REGION * count)
            return damaged(region, "and others claim far more conditions than there are");
        struct graph graph = {.decision = region};
        PC_TRY(pc_arena_new(arena, &graph.nodes, (size_t)region->condition_count + 1));
        PC_TRY(pc_vector_push(&unfinished, graph));
    }
    return NULL;
}
