/* The descriptor of contextual profiles. */
#include "model/contextual/contextual.h"

#include "support/text/name_filter.h"

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    return pc_contextual_merge(session, into->contextual, from->contextual, weight);
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->contextual->nodes.count == 0;
}

static struct pc_names *names(const struct profconv_profile *profile)
{
    return &profile->contextual->names;
}

/* A function that is wanted keeps all that it calls, and the path to it from its root. One that is
 * dropped takes all that it calls with it. */
static struct profconv_error *filter_nodes(const struct profconv_session *session,
                                           struct profconv_profile *profile,
                                           const struct pc_name_filter *filter)
{
    const struct pc_contextual_node *nodes = profile->contextual->nodes.items;
    size_t node_count = profile->contextual->nodes.count;
    PC_FREED uint8_t *of_names = NULL;
    PC_FREED uint8_t *of_nodes = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_filter_names(session, filter, names(profile), &of_names));
    PC_TRY(pc_new(&of_nodes, node_count));
    PC_TRY(pc_new(&is_kept, node_count));

    for (size_t i = 0; i < node_count; i++) {
        uint32_t parent = nodes[i].key.parent;
        of_nodes[i] = of_names[nodes[i].name] | (parent == PC_NO_NODE ? 0 : of_nodes[parent]);
    }
    for (size_t i = node_count; i-- > 0;) {
        is_kept[i] |= pc_passes(of_nodes[i]);
        if (is_kept[i] && nodes[i].key.parent != PC_NO_NODE)
            is_kept[nodes[i].key.parent] = true;
    }
    return pc_contextual_rebuild(&profile->contextual, is_kept);
}

const struct pc_kind pc_kind_contextual = {
    .name = "contextual profile",
    .may_be_written_empty = true,
    .merge = merge,
    .is_empty = is_empty,
    .filter = filter_nodes,
    .names = names,
};
