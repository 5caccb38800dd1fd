/* The figures of a contextual profile. Only one call of a root is profiled at a time, so counters
 * are scaled up to all of their root's entries. */
#ifndef PC_REPORT_FIGURES_CONTEXTUAL_H
#define PC_REPORT_FIGURES_CONTEXTUAL_H

#include "model/contextual/contextual.h"
#include "model/counters/counters.h"

/* All nodes of one function. Only a profile of several builds has more than one size for a GUID. */
struct pc_function_figures {
    struct pc_function_key {
        uint64_t guid, count_count;
    } key;
    pc_name id;
    uint64_t *counts;
    uint64_t total, contexts;
};

struct pc_root_figures {
    const struct pc_contextual_node *node;
    uint64_t total, contexts, unhandled, depth;
};

/* Functions and roots go from the hottest down. */
struct pc_contextual_figures {
    const struct pc_contextual *profile;
    PC_VECTOR(struct pc_function_figures) listed; /* those that match */
    PC_VECTOR(struct pc_root_figures) roots;
    struct pc_arena arena;
    uint64_t total, functions, contexts, flat_profiles;
};

/* `figures` starts zeroed. A NULL pattern matches all functions, and another must match one. */
struct profconv_error *pc_contextual_figures_init(struct pc_contextual_figures *figures,
                                                  const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const char *pattern);
void pc_contextual_figures_deinit(struct pc_contextual_figures *figures);

/* Gives empty counters a record for each node, with a digest of its path for a hash. The names are
 * borrowed, and may have no text. */
struct profconv_error *pc_contexts_as_counters(const struct profconv_session *session,
                                               const struct pc_contextual *profile,
                                               struct pc_counters *into);

#endif
