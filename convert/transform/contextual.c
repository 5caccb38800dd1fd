/* Cutting a contextual profile down by function name. */
#include "model/contextual/contextual.h"

#include "transform/kinds.h"

enum verdict { UNWANTED, WANTED, DROPPED };

static enum verdict judge_name(const struct pc_name_filter *filter, const struct pc_names *names,
                               pc_name name)
{
    if (filter->drop.source && pc_pattern_matches(&filter->drop, names, name))
        return DROPPED;
    return pc_name_filter_keeps(filter, names, name) ? WANTED : UNWANTED;
}

/* A function that is wanted keeps all that it calls, and the path to it from its root. One that is
 * dropped takes all that it calls with it. */
struct profconv_error *pc_transform_contextual(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               const struct profconv_transform_options *options,
                                               const struct pc_name_filter *filter)
{
    (void)session;
    (void)options;
    if (!pc_name_filter_is_set(filter))
        return NULL;
    const struct pc_names *names = &profile->contextual->names;
    const struct pc_contextual_node *nodes = profile->contextual->nodes.items;
    size_t node_count = profile->contextual->nodes.count;
    PC_FREED enum verdict *of_names = NULL;
    PC_FREED enum verdict *of_nodes = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_new(&of_names, pc_names_count(names)));
    PC_TRY(pc_new(&of_nodes, node_count));
    PC_TRY(pc_new(&is_kept, node_count));

    for (pc_name name = 0; name < pc_names_count(names); name++)
        of_names[name] = judge_name(filter, names, name);
    for (size_t i = 0; i < node_count; i++) {
        uint32_t parent = nodes[i].key.parent;
        of_nodes[i] = of_names[nodes[i].name];
        if (parent != PC_NO_NODE && of_nodes[parent] > of_nodes[i])
            of_nodes[i] = of_nodes[parent];
    }
    for (size_t i = node_count; i-- > 0;) {
        is_kept[i] |= of_nodes[i] == WANTED;
        if (is_kept[i] && nodes[i].key.parent != PC_NO_NODE)
            is_kept[nodes[i].key.parent] = true;
    }
    return pc_contextual_rebuild(&profile->contextual, is_kept);
}
