/* The figures that profconv_show and profconv_overlap print for heap profiles.
 *
 * Stacks are those of the profile that they came from: walk them with profconv_heap_take_frame. The
 * structs that an object lends may grow at their end. A function that takes a `rank` counts from 0,
 * and returns NULL past the last. */
#ifndef PROFCONV_HEAP_FIGURES_H
#define PROFCONV_HEAP_FIGURES_H

#include <profconv/heap.h>
#include <profconv/report.h>

/* One call stack that allocates. It has a site from each merged run, and from each copy of its
 * code. */
struct profconv_heap_context {
    uint64_t allocations, bytes; /* over all its sites */
    profconv_heap_stack stack;
    uint32_t sites;
    /* It is cold if all its sites are. The averages are those of the first site that is not cold,
     * or else of the first. */
    float lifetime;       /* in milliseconds */
    float access_density; /* accesses for each byte and second */
    bool is_short_lived, is_often_accessed;
    bool is_cold;
};

struct profconv_heap_totals {
    uint64_t contexts, allocations, bytes;
    uint64_t cold_contexts, cold_bytes;
    uint64_t functions, call_sites;
    uint64_t accessed_data, cold_data; /* symbols and string literals */
};

/* ---- The overview: totals, and contexts from the largest down */

struct profconv_heap_overview;

/* The options' `function` chooses the contexts whose stacks have it, and leaves the totals as they
 * are. No match is a PROFCONV_ERROR_EMPTY. */
PROFCONV_API struct profconv_error *profconv_heap_overview_create(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_show_options *options, struct profconv_heap_overview **ret);
PROFCONV_API void profconv_heap_overview_destroy(struct profconv_heap_overview *overview);

PROFCONV_API const struct profconv_heap_totals *
profconv_heap_overview_totals(const struct profconv_heap_overview *overview);
PROFCONV_API const struct profconv_heap_context *
profconv_heap_overview_context(const struct profconv_heap_overview *overview, size_t rank);

/* ---- The comparison of a base and a test profile. Contexts are the same if their functions, lines
 * and columns are, whatever was inlined. */

struct profconv_heap_comparison;

struct profconv_heap_comparison_totals {
    const struct profconv_heap_totals *base, *test;
    /* From 0 to 1: the sum, over contexts, of the smaller of its two shares of all bytes. */
    double similarity;
    uint64_t shared_contexts, base_only_contexts, test_only_contexts;
    uint64_t base_only_bytes, test_only_bytes;
    uint64_t turned_cold, turned_not_cold;
};

/* A side is NULL where that profile lacks the context. */
struct profconv_heap_change {
    const struct profconv_heap_context *base, *test;
    bool has_other_verdict;
};

/* A profile without contexts is a PROFCONV_ERROR_EMPTY. The options' `function` chooses among the
 * changes, and leaves the totals as they are. */
PROFCONV_API struct profconv_error *profconv_heap_comparison_create(
    const struct profconv_session *session, const struct profconv_profile *base,
    const struct profconv_profile *test, const struct profconv_overlap_options *options,
    struct profconv_heap_comparison **ret);
PROFCONV_API void profconv_heap_comparison_destroy(struct profconv_heap_comparison *comparison);

PROFCONV_API const struct profconv_heap_comparison_totals *
profconv_heap_comparison_totals(const struct profconv_heap_comparison *comparison);

/* The contexts whose verdict changed, from the largest down, and then those whose bytes differ,
 * from the largest difference down. */
PROFCONV_API const struct profconv_heap_change *
profconv_heap_comparison_change(const struct profconv_heap_comparison *comparison, size_t rank);

#endif
