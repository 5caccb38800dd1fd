/* The inside of a heap profile's overview, on which the comparison builds too. */
#ifndef PC_REPORT_FIGURES_HEAP_OVERVIEW_H
#define PC_REPORT_FIGURES_HEAP_OVERVIEW_H

#include "transform/heap_contexts.h"

struct profconv_heap_overview {
    struct profconv_heap_totals totals;
    pc_heap_contexts contexts;
};

PC_DEFINE_OWNER(heap_overview, struct profconv_heap_overview, profconv_heap_overview_destroy);

struct profconv_error *pc_require_symbolized_heap(const struct profconv_profile *profile);

/* *ret, to be freed, says for each stack whether it has a function that the pattern means. */
struct profconv_error *pc_search_stacks(const struct profconv_session *session,
                                        const struct pc_heap *heap, const char *pattern,
                                        uint8_t **ret);

#endif
