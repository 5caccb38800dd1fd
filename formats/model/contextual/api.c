/* The public face of the contextual profile. */
#include "model/contextual/contextual.h"

#include "support/base/session.h"

static bool has_parent(enum profconv_node_role role)
{
    return role == PROFCONV_NODE_CALLEE || role == PROFCONV_NODE_UNHANDLED;
}

static struct pc_contextual_key key_of(const struct profconv_contextual_node *node)
{
    return (struct pc_contextual_key){
        .guid = node->name ? profconv_guid(node->name, strlen(node->name)) : node->guid,
        .parent = has_parent(node->role) ? (uint32_t)pc_min(node->parent, PC_NO_NODE) : PC_NO_NODE,
        .call_site = node->role == PROFCONV_NODE_CALLEE ? node->call_site : 0,
        .role = node->role,
    };
}

size_t profconv_contextual_node_count(const struct profconv_profile *profile)
{
    return profile->contextual ? profile->contextual->nodes.count : 0;
}

bool profconv_contextual_node_at(const struct profconv_profile *profile, size_t index,
                                 struct profconv_contextual_node *ret)
{
    if (index >= profconv_contextual_node_count(profile))
        return false;
    const struct pc_contextual_node *node = &profile->contextual->nodes.items[index];
    struct profconv_contextual_node full = {
        .size = ret->size,
        .name = pc_name_text(&profile->contextual->names, node->name).bytes,
        .guid = node->key.guid,
        .parent = node->key.parent == PC_NO_NODE ? 0 : node->key.parent,
        .role = (enum profconv_node_role)node->key.role,
        .call_site = node->key.call_site,
        .counts = node->counts,
        .count_count = node->count_count,
        .root_entries = node->root_entries,
    };
    pc_copy_result(ret, &full);
    return true;
}

bool profconv_contextual_find(const struct profconv_profile *profile,
                              const struct profconv_contextual_node *like, size_t *ret_index)
{
    const struct pc_contextual_position *position =
        profile->contextual ? pc_contextual_index_find(&profile->contextual->index, key_of(like))
                            : NULL;
    if (position)
        *ret_index = position->node;
    return position != NULL;
}

static bool has_valid_parent(const struct profconv_profile *profile,
                             const struct profconv_contextual_node *node)
{
    if (!has_parent(node->role))
        return node->role == PROFCONV_NODE_ROOT || node->role == PROFCONV_NODE_FLAT;
    if (node->parent >= profconv_contextual_node_count(profile))
        return false;
    uint64_t parent_role = profile->contextual->nodes.items[node->parent].key.role;
    return parent_role == PROFCONV_NODE_ROOT ||
           (parent_role == PROFCONV_NODE_CALLEE && node->role == PROFCONV_NODE_CALLEE);
}

struct profconv_error *profconv_contextual_add(struct profconv_profile *profile,
                                               const struct profconv_contextual_node *node,
                                               size_t *ret_index)
{
    struct profconv_contextual_node full;
    PC_TRY(pc_copy_options(&full, node));
    if (full.count_count == 0 || !has_valid_parent(profile, &full))
        return pc_error(USAGE, "a node needs a counter, and a parent that suits its role");
    if (!profile->contextual)
        PC_TRY(pc_contextual_create(&profile->contextual));
    struct pc_contextual_node added = {
        .key = key_of(&full),
        .counts = pc_unconst(full.counts),
        .count_count = full.count_count,
        .root_entries = full.role == PROFCONV_NODE_ROOT ? full.root_entries : 0,
    };
    uint32_t index = 0;
    PC_TRY(pc_contextual_add(profile->contextual, &added,
                             full.name ? pc_text_of(full.name) : (struct pc_text){0}, 1, &index));
    if (ret_index)
        *ret_index = index;
    return NULL;
}
