#include "transform/contexts/pre_inline.h"

#include "model/table_prefetch.h"
#include "support/base/priority.h"
#include "support/base/workers.h"
#include "transform/contexts/call_order.h"
#include "transform/contexts/promote.h"

enum {
    DEFAULT_HOT_SIZE = 1500,
    DEFAULT_GROWTH = 12,
    DEFAULT_MIN_BUDGET = 100,
    DEFAULT_MAX_BUDGET = 50000,
    DEFAULT_WAS_INLINED_MULTIPLIER = 100,
};

struct candidate {
    struct pc_node_samples *samples;
    uint64_t weight, size, guid;
};

struct inliner {
    const struct profconv_session *session;
    const struct pc_inlining_policy *policy;
    struct pc_context_tree tree;
    pc_name_list order; /* of the functions' turns */
    /* By name, and then level by level as the tree first was. */
    struct pc_node_samples **contexts;
    uint32_t *starts;                       /* of each name's, and the end of the last */
    PC_VECTOR(struct candidate) candidates; /* a priority queue */
    pc_node_list children;
};

static void inliner_deinit(struct inliner *self)
{
    pc_context_tree_deinit(&self->tree);
    free(self->order.items);
    free(self->contexts);
    free(self->starts);
    free(self->candidates.items);
    free(self->children.items);
}

static bool is_worse(const struct candidate *a, const struct candidate *b, const void *unused)
{
    (void)unused;
    if ((a->size == 0) != (b->size == 0))
        return b->size == 0;
    if (a->weight != b->weight)
        return a->weight < b->weight;
    return a->size != b->size ? a->size > b->size : a->guid < b->guid;
}

PC_DEFINE_PRIORITY_QUEUE(queue, struct candidate, is_worse);

static struct pc_context_key key_of(const void *tree, pc_node node)
{
    return pc_tree_node(tree, node)->key;
}

static uint64_t size_of(const struct inliner *self, pc_node node)
{
    if (!self->policy->sizes)
        return pc_tree_node(&self->tree, node)->samples->function.line_count;
    return pc_code_size(self->policy->sizes, key_of, &self->tree, node);
}

static struct profconv_error *offer_callees(struct inliner *self, pc_node caller)
{
    struct pc_context_tree *tree = &self->tree;
    self->children.count = 0;
    PC_TRY(pc_tree_children(tree, caller, &self->children));
    PC_TRY(pc_vector_reserve(&self->candidates, self->children.count));
    for (size_t i = 0; i < self->children.count; i++)
        pc_prefetch(pc_tree_node(tree, self->children.items[i])->samples);
    for (size_t i = 0; i < self->children.count; i++) {
        pc_node node = self->children.items[i];
        const struct pc_tree_node *callee = pc_tree_node(tree, node);
        if (!callee->samples)
            continue;
        PC_TRY(pc_tree_settle(tree, node));
        struct candidate candidate = {callee->samples, pc_call_weight(tree, node),
                                      size_of(self, node),
                                      pc_name_guid(&tree->samples->names, callee->key.name)};
        queue_push(self->candidates.items, self->candidates.count++, candidate, NULL);
    }
    return NULL;
}

static bool is_worth_inlining(const struct pc_inlining_policy *policy,
                              const struct candidate *candidate)
{
    const struct profconv_refine_options *options = policy->options;
    bool was_inlined = candidate->samples->function.attributes & PROFCONV_WAS_INLINED;
    if (options->replay_inlining)
        return was_inlined;
    uint64_t cold_size = pc_number_or(options->cold_inline_size, 0);
    if (candidate->weight <= policy->cold)
        return candidate->size < cold_size;

    double hotness = candidate->weight >= policy->hottest
                         ? 1
                         : ((double)candidate->weight - (double)policy->cold) /
                               ((double)policy->hottest - (double)policy->cold);
    double hot_size = (double)pc_number_or(options->hot_inline_size, DEFAULT_HOT_SIZE);
    double exact = hot_size * hotness * 100 + (double)cold_size + 1;
    uint64_t bound = exact < 0x1p64 ? (uint64_t)exact : UINT64_MAX;
    if (was_inlined)
        bound = pc_saturating_multiply(
            bound, pc_number_or(options->was_inlined_multiplier, DEFAULT_WAS_INLINED_MULTIPLIER));
    return candidate->size < bound;
}

static uint64_t budget_for(const struct profconv_refine_options *options, uint64_t size)
{
    uint64_t grown =
        pc_saturating_multiply(size, pc_number_or(options->inline_growth, DEFAULT_GROWTH));
    return pc_max(pc_min(grown, pc_number_or(options->max_inline_budget, DEFAULT_MAX_BUDGET)),
                  pc_number_or(options->min_inline_budget, DEFAULT_MIN_BUDGET));
}

static struct profconv_error *inline_into(struct inliner *self, pc_node function)
{
    PC_TRY(pc_tree_settle(&self->tree, function));
    uint64_t size = size_of(self, function);
    uint64_t budget = budget_for(self->policy->options, size);
    self->candidates.count = 0;
    PC_TRY(offer_callees(self, function));
    while (self->candidates.count && size < budget) {
        struct candidate best = queue_pop(self->candidates.items, self->candidates.count--, NULL);
        if (!is_worth_inlining(self->policy, &best))
            continue;
        best.samples->is_inlined = true;
        best.samples->function.attributes |= PROFCONV_SHOULD_BE_INLINED;
        size += best.size;
        PC_TRY(offer_callees(self, best.samples->node));
    }
    return NULL;
}

static struct profconv_error *take_turn(struct inliner *self, pc_name name)
{
    struct pc_context_tree *tree = &self->tree;
    PC_TRY(pc_check_cancelled(self->session));
    for (size_t i = self->starts[name], end = self->starts[name + 1]; i < end; i++) {
        const struct pc_node_samples *samples = self->contexts[i];
        pc_prefetch(self->contexts[pc_min(i + PC_PREFETCH_DISTANCE, end - 1)]);
        if (!samples->is_inlined && !samples->is_used_up &&
            pc_tree_node(tree, samples->node)->key.caller != PC_ROOT)
            PC_TRY(pc_promote(self->session, tree, samples->node));
    }
    pc_node own = pc_tree_find(tree, (struct pc_context_key){.name = name});
    return own && pc_tree_node(tree, own)->samples ? inline_into(self, own) : NULL;
}

static struct profconv_error *list_contexts(struct inliner *self)
{
    PC_FREED pc_node_list nodes = {0};
    size_t name_count = pc_names_count(&self->tree.samples->names);
    PC_TRY(pc_tree_breadth_first(&self->tree, &nodes));
    PC_TRY(pc_new(&self->contexts, nodes.count));
    PC_TRY(pc_new(&self->starts, name_count + 1));
    for (size_t i = 0; i < self->tree.nodes.count; i++)
        self->starts[self->tree.nodes.items[i].key.name] +=
            self->tree.nodes.items[i].samples != NULL;
    for (size_t name = 0; name < name_count; name++)
        self->starts[name + 1] += self->starts[name];
    for (size_t i = nodes.count; i-- > 0;) {
        const struct pc_tree_node *node = pc_tree_node(&self->tree, nodes.items[i]);
        if (node->samples)
            self->contexts[--self->starts[node->key.name]] = node->samples;
    }
    return NULL;
}

static struct profconv_error *list_or_order(void *inliner, unsigned worker, size_t step)
{
    (void)worker;
    struct inliner *self = inliner;
    struct profconv_session session = pc_single_threaded(self->session);
    if (step == 0)
        return list_contexts(self);
    return pc_call_order(&session, &self->tree, self->policy->cold,
                         !self->policy->options->no_cycle_sorting, &self->order);
}

struct profconv_error *pc_pre_inline(const struct profconv_session *session,
                                     struct pc_samples *samples,
                                     const struct pc_inlining_policy *policy)
{
    PC_CLEANUP(inliner_deinit) struct inliner self = {.session = session, .policy = policy};
    PC_TRY(pc_context_tree_init(&self.tree, samples));
    PC_TRY(pc_for_each(session, 2, list_or_order, &self));
    for (size_t i = 0; i < self.order.count; i++)
        PC_TRY(take_turn(&self, self.order.items[i]));

    samples->is_pre_inlined = true;
    PC_TRY(pc_context_tree_store(&self.tree));
    pc_warn_of_sum_losses(session, &samples->names, self.tree.adder.losses, NULL);
    return NULL;
}
