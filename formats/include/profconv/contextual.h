/* Walking, querying and building a contextual profile: counters for each path of calls from a few
 * root functions. It is a list of nodes, in which a parent comes before its children. */
#ifndef PROFCONV_CONTEXTUAL_H
#define PROFCONV_CONTEXTUAL_H

#include <profconv/profile.h>

enum profconv_node_role {
    PROFCONV_NODE_ROOT,
    PROFCONV_NODE_CALLEE,    /* called from a call site of its parent, a root or a callee */
    PROFCONV_NODE_UNHANDLED, /* ran under its parent, a root, by a path that was not followed */
    PROFCONV_NODE_FLAT,      /* ran outside all roots */
};

/* The struct is growable, like options: prepare it with PROFCONV_INIT. */
struct profconv_contextual_node {
    size_t size;
    const char *name; /* NULL: only the GUID is known */
    uint64_t guid;    /* where a name is given, it is taken from that */
    size_t parent;    /* the index of a callee's or an unhandled function's parent */
    enum profconv_node_role role;
    uint32_t call_site; /* of a callee */

    const uint64_t *counts; /* the first counts entries */
    size_t count_count;     /* at least 1 */
    uint64_t root_entries;  /* of a root: all of its calls, of which counts[0] were profiled */
};

/* A profile without a contextual part looks empty. */
PROFCONV_API size_t profconv_contextual_node_count(const struct profconv_profile *profile);

/* False past the last node. */
PROFCONV_API bool profconv_contextual_node_at(const struct profconv_profile *profile, size_t index,
                                              struct profconv_contextual_node *ret);

/* Looks for the node that has the function, role, parent and call site of `like`. */
PROFCONV_API bool profconv_contextual_find(const struct profconv_profile *profile,
                                           const struct profconv_contextual_node *like,
                                           size_t *ret_index);

/* Adds a copy of the node, or adds its counts to the one that profconv_contextual_find would give.
 * Another number of counters is a PROFCONV_ERROR_MISMATCH. `ret_index` may be NULL. */
PROFCONV_API struct profconv_error *
profconv_contextual_add(struct profconv_profile *profile,
                        const struct profconv_contextual_node *node, size_t *ret_index);

#endif
