/* A space is a treap of disjoint regions. A builder changes in place the nodes that it has made
 * since it was last shared, and copies any other, so a run of mappings that no sample interrupts
 * costs one node each. */
#include "model/trace/address_space.h"

#include "support/base/table.h"

struct pc_space_node {
    struct profconv_region region;
    struct pc_space_node *lower, *higher;
    uint32_t priority, version;
};

struct profconv_address_space {
    const struct pc_space_node *process, *inherited, *kernel;
    struct pc_space_store *store;
};

struct pc_space_store *pc_store_of(const struct profconv_address_space *space)
{
    return space->store;
}

static const struct profconv_region everything = {.last = UINT64_MAX};

/* The region around `address`, cut to the `gap` that holds it. */
static struct profconv_region find(const struct pc_space_node *node, uint64_t address,
                                   struct profconv_region gap)
{
    while (node) {
        if (address < node->region.first) {
            gap.last = pc_min(gap.last, node->region.first - 1);
            node = node->lower;
        } else if (address > node->region.last) {
            gap.first = pc_max(gap.first, node->region.last + 1);
            node = node->higher;
        } else {
            return (struct profconv_region){pc_max(gap.first, node->region.first),
                                            pc_min(gap.last, node->region.last),
                                            node->region.mapping};
        }
    }
    return gap;
}

/* What `node` has in the region that was found above it, if that is a gap. */
static struct profconv_region find_below(const struct pc_space_node *node, uint64_t address,
                                         struct profconv_region above)
{
    return above.mapping ? above : find(node, address, above);
}

struct profconv_region profconv_address_space_find(const struct profconv_address_space *space,
                                                   uint64_t address)
{
    if (!space)
        return everything;
    struct profconv_region region = find(space->process, address, everything);
    return find_below(space->kernel, address, find_below(space->inherited, address, region));
}

struct profconv_region pc_space_find(const struct pc_space_builder *builder, uint64_t address)
{
    return find_below(builder->inherited, address, find(builder->root, address, everything));
}

bool pc_space_overlaps(const struct pc_space_builder *builder, uint64_t start, uint64_t length)
{
    struct profconv_region region = pc_space_find(builder, start);
    return length && (region.mapping || length - 1 > region.last - start);
}

struct edit {
    struct pc_arena *arena;
    uint32_t version;
};

static struct profconv_error *make_changeable(struct edit edit, struct pc_space_node **node)
{
    if ((*node)->version == edit.version)
        return NULL;
    PC_TRY(pc_arena_copy(edit.arena, node, *node, 1));
    (*node)->version = edit.version;
    return NULL;
}

/* Parts the regions that end before `address` from the others. */
static struct profconv_error *split(struct edit edit, struct pc_space_node *node, uint64_t address,
                                    struct pc_space_node **lower, struct pc_space_node **higher)
{
    while (node) {
        PC_TRY(make_changeable(edit, &node));
        if (node->region.last < address) {
            *lower = node;
            lower = &node->higher;
            node = node->higher;
        } else {
            *higher = node;
            higher = &node->lower;
            node = node->lower;
        }
    }
    *lower = *higher = NULL;
    return NULL;
}

/* Adds to `tree` another whose regions all lie above its own. */
static struct profconv_error *join(struct edit edit, struct pc_space_node **tree,
                                   struct pc_space_node *higher)
{
    struct pc_space_node *lower = *tree;
    while (lower && higher) {
        if (lower->priority > higher->priority) {
            PC_TRY(make_changeable(edit, &lower));
            *tree = lower;
            tree = &lower->higher;
            lower = lower->higher;
        } else {
            PC_TRY(make_changeable(edit, &higher));
            *tree = higher;
            tree = &higher->lower;
            higher = higher->lower;
        }
    }
    *tree = lower ? lower : higher;
    return NULL;
}

/* The region lies in a gap. */
static struct profconv_error *insert(struct edit edit, struct pc_space_node **tree,
                                     struct profconv_region region)
{
    struct pc_space_node *node = NULL;
    PC_TRY(pc_arena_new(edit.arena, &node, 1));
    node->region = region;
    node->version = edit.version;
    /* No input can predict this, so none can unbalance the tree. The shape shows in no result. */
    node->priority = (uint32_t)pc_hash_u64(pc_hash_pointer(node));
    while (*tree && (*tree)->priority > node->priority) {
        PC_TRY(make_changeable(edit, tree));
        tree = (*tree)->region.last < region.first ? &(*tree)->higher : &(*tree)->lower;
    }
    PC_TRY(split(edit, *tree, region.first, &node->lower, &node->higher));
    *tree = node;
    return NULL;
}

/* Takes out the regions that end from `first` to `last`. */
static struct profconv_error *remove_regions(struct edit edit, struct pc_space_node **tree,
                                             uint64_t first, uint64_t last)
{
    struct pc_space_node *removed = NULL;
    struct pc_space_node *above = NULL;
    PC_TRY(split(edit, *tree, first, tree, &removed));
    if (last < UINT64_MAX)
        PC_TRY(split(edit, removed, last + 1, &removed, &above));
    return join(edit, tree, above);
}

struct profconv_error *pc_space_map(struct pc_space_store *store, struct pc_space_builder *builder,
                                    const struct profconv_mapping *mapping)
{
    uint64_t first = mapping->start;
    uint64_t last = pc_saturating_add(first, mapping->length - 1);
    struct profconv_region head = find(builder->root, first, everything);
    if (head.mapping == mapping && head.last == last)
        return NULL;
    struct profconv_region tail = head.last >= last ? head : find(builder->root, last, everything);

    if (builder->version == 0)
        builder->version = ++store->last_version;
    builder->snapshot = NULL;
    struct edit edit = {&store->arena, builder->version};
    uint64_t last_replaced = tail.mapping ? tail.last : last;
    if (head.mapping || head.last < last)
        PC_TRY(remove_regions(edit, &builder->root, first, last_replaced));
    if (head.mapping && head.first < first)
        PC_TRY(insert(edit, &builder->root,
                      (struct profconv_region){head.first, first - 1, head.mapping}));
    if (last_replaced > last)
        PC_TRY(insert(edit, &builder->root,
                      (struct profconv_region){last + 1, tail.last, tail.mapping}));
    return insert(edit, &builder->root, (struct profconv_region){first, last, mapping});
}

struct pc_space_builder pc_space_fork(struct pc_space_builder *builder)
{
    builder->version = 0;
    if (builder->inherited)
        return *builder;
    /* The parent's tree may be large, and each mapping of the child would copy a path of it. */
    return (struct pc_space_builder){.inherited = builder->root, .snapshot = builder->snapshot};
}

struct profconv_error *pc_space_snapshot(struct pc_space_store *store,
                                         struct pc_space_builder *builder,
                                         struct pc_space_builder *kernel,
                                         const struct profconv_address_space **ret)
{
    /* A shared tree is never changed in place, so another root means other mappings. */
    if (!builder->snapshot || builder->snapshot->kernel != kernel->root) {
        struct profconv_address_space space = {builder->root, builder->inherited, kernel->root,
                                               store};
        builder->version = kernel->version = 0;
        PC_TRY(pc_arena_copy(&store->arena, &builder->snapshot, &space, 1));
    }
    *ret = builder->snapshot;
    return NULL;
}
