/* The contextual profile: trees of counters under root functions, kept as one list of nodes. */
#ifndef PC_MODEL_CONTEXTUAL_CONTEXTUAL_H
#define PC_MODEL_CONTEXTUAL_CONTEXTUAL_H

#include "model/profile.h"
#include "support/base/names.h"

#include <profconv/contextual.h>

#define PC_NO_NODE UINT32_MAX

/* The YAML form spends a line on each call site, used or not. */
#define PC_MAX_CALL_SITES (UINT32_C(1) << 20)

/* Where a node hangs. */
struct pc_contextual_key {
    uint64_t guid;
    uint32_t parent; /* PC_NO_NODE for roots and flat profiles */
    uint32_t call_site;
    uint64_t role; /* an enum profconv_node_role, so wide that the key has no padding */
};

struct pc_contextual_node {
    struct pc_contextual_key key;
    pc_name name;
    uint32_t depth; /* ancestors; fewer than PC_MAX_NESTING */
    uint64_t *counts;
    size_t count_count;
    uint64_t root_entries;
};

static inline uint64_t pc_contextual_key_hash(struct pc_contextual_key key)
{
    return pc_hash_pair(key.guid, (uint64_t)key.parent << 32 | key.call_site);
}

struct pc_contextual_position {
    struct pc_contextual_key key;
    uint32_t node;
};
PC_DEFINE_TABLE(pc_contextual_index, struct pc_contextual_position, pc_contextual_key_hash,
                PC_SAME_BYTES);

struct pc_contextual {
    struct pc_names names;
    PC_VECTOR(struct pc_contextual_node) nodes; /* a parent comes before its children */
    struct pc_contextual_index index;
    struct pc_arena arena;
    bool has_saturated, has_warned; /* of that */
};

PC_DEFINE_OWNER(contextual, struct pc_contextual, pc_contextual_destroy);

/* Building. A file may give a node's children before its function, so a node is first opened, then
 * named and filled in any order, and then closed. */

struct profconv_error *pc_contextual_open_node(struct pc_contextual *profile,
                                               enum profconv_node_role role, uint32_t parent,
                                               uint64_t call_site, uint32_t *ret);

/* By the name, or by the GUID if the name's bytes are NULL. */
struct profconv_error *pc_contextual_set_function(struct pc_contextual *profile, uint32_t node,
                                                  struct pc_text name, uint64_t guid);
struct profconv_error *pc_contextual_set_counts(struct pc_contextual *profile, uint32_t node,
                                                const uint64_t *counts, size_t count);

/* Refuses a node without counters. If it repeats the key of another, the profile can only be
 * destroyed or given to pc_contextual_rebuild. */
struct profconv_error *pc_contextual_close_node(struct pc_contextual *profile, uint32_t node,
                                                bool *ret_is_repeated);

/* Adds to the node of the same key, which is made if need be. The name's bytes may be NULL. */
struct profconv_error *pc_contextual_add(struct pc_contextual *profile,
                                         const struct pc_contextual_node *added,
                                         struct pc_text name, uint64_t weight, uint32_t *ret);

struct profconv_error *pc_contextual_merge(const struct profconv_session *session,
                                           struct pc_contextual *into,
                                           const struct pc_contextual *from, uint64_t weight);

/* For writers: a program's additions have no session that could hear of it. */
void pc_contextual_warn_if_saturated(const struct profconv_session *session,
                                     const struct pc_contextual *profile);

/* Replaces *profile by a copy in which nodes of one key are added up. If `is_kept` is given, it has
 * only the nodes marked there, whose parents must be marked too. */
struct profconv_error *pc_contextual_rebuild(struct pc_contextual **profile, const bool *is_kept);

/* The nodes grouped by parent, for writers to descend through. */
struct pc_contextual_tree {
    const struct pc_contextual *profile;
    uint32_t *order;  /* by parent, then role, then call site */
    uint32_t *starts; /* where each node's children begin in `order` */
};

struct pc_contextual_span {
    const uint32_t *at, *end;
};

/* Orders the nodes of one parent, role and call site. */
typedef int pc_sibling_order_fn(const struct pc_contextual_node *a,
                                const struct pc_contextual_node *b);

struct profconv_error *pc_contextual_tree_init(struct pc_contextual_tree *tree,
                                               const struct pc_contextual *profile,
                                               pc_sibling_order_fn *compare);
void pc_contextual_tree_deinit(struct pc_contextual_tree *tree);

/* `parent` is PC_NO_NODE for the roots and the flat profiles. */
struct pc_contextual_span pc_contextual_children(const struct pc_contextual_tree *tree,
                                                 uint32_t parent, enum profconv_node_role role);

#endif
