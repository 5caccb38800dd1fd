/* The figures that profconv_show and profconv_overlap print, for sample and instrumentation
 * profiles. A counter takes the place of a line: its index is the line's number, and a digest of
 * its record's hash and shape the discriminator.
 *
 * Each object borrows from its profiles, which must outlive it unchanged, and any number of threads
 * may read it. The structs that it lends may grow at their end, so reach them through the functions
 * and never by pointer arithmetic. A function that takes a `rank` counts from 0, and returns NULL
 * past the last. */
#ifndef PROFCONV_FIGURES_H
#define PROFCONV_FIGURES_H

#include <profconv/report.h>
#include <profconv/samples.h>

/* ---- The overview: totals, and functions from the hottest down */

struct profconv_overview;

struct profconv_overview_totals {
    uint32_t kind;      /* PROFCONV_SAMPLES or PROFCONV_COUNTERS */
    uint64_t total;     /* of the totals of all functions */
    uint64_t functions; /* at top level */
    uint64_t entries;   /* the same, except that each calling context counts */
    uint64_t locations; /* lines, probes or counters, inlined ones too */
    uint64_t count_sum; /* over all locations; `total` may weigh them by their code */
    uint64_t max_count; /* at one location */

    uint64_t hot_count;   /* a location with this count is hot; UINT64_MAX: none is */
    uint64_t hot_entries; /* with a hot location */
    uint64_t hot_total;   /* of their totals */
    double density;       /* as from profconv_density, at the default hot cutoff; samples only */

    const char *description;           /* such as "pseudo probes, calling contexts" */
    const char *const *compiler_flags; /* what clang needs beside the file; ends with NULL */
    bool is_estimate; /* of a recording without branch records; a file does not tell */
};

struct profconv_hotness {
    struct profconv_name name;
    uint64_t total;
    uint64_t max_count;   /* at one location, inlined ones too */
    uint64_t entry_count; /* an estimate; of an instrumented function, its first counter */
    size_t index;         /* among a sample profile's functions; of several contexts, the hottest */
    bool is_hot;
};

/* Of the options, `thresholds` applies. So does `top`, which limits the ranks and saves sorting the
 * rest. */
PROFCONV_API struct profconv_error *profconv_overview_create(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_show_options *options, struct profconv_overview **ret);
PROFCONV_API void profconv_overview_destroy(struct profconv_overview *overview);

PROFCONV_API const struct profconv_overview_totals *
profconv_overview_totals(const struct profconv_overview *overview);

/* By falling total. An entry is one calling context, and a function adds up all of its own. */
PROFCONV_API const struct profconv_hotness *
profconv_overview_entry(const struct profconv_overview *overview, size_t rank);
PROFCONV_API const struct profconv_hotness *
profconv_overview_function(const struct profconv_overview *overview, size_t rank);

/* ---- The explanation: why some functions are hot */

struct profconv_explanation;

struct profconv_explanation_totals {
    uint32_t kind;
    bool has_probes;
    uint64_t total;     /* of the profile, as in the overview */
    uint64_t hot_count; /* likewise */
    uint64_t functions; /* that match */
    bool is_estimate;   /* as in the overview */
};

/* A function in all its copies: at top level, in each context, and inlined into others. */
struct profconv_explained_function {
    struct profconv_name name;
    uint64_t total;
    uint64_t own;          /* the part of `total` that is not in an inlined callee */
    uint64_t when_inlined; /* the part of `total` that is in copies inlined into callers */
    uint64_t entry_count;
    uint64_t max_count;
    bool is_hot;
    bool is_whole_match; /* the pattern is its name, with or without parameters */
};

enum profconv_detail_list {
    PROFCONV_LIST_OWN_LINES,       /* the function's name, a location in it, and its count */
    PROFCONV_LIST_INLINED_CALLEES, /* a callee, the call site, and the callee's total */
    PROFCONV_LIST_CALLERS,         /* a caller, the call site in that caller, and the calls */
    PROFCONV_LIST_CALL_TARGETS,    /* a callee, the call site, and the calls */
};

struct profconv_function_detail {
    struct profconv_name name;
    struct profconv_location location;
    uint64_t count;
    bool is_inlined; /* of a caller: it holds a copy of the function */

    /* The location in the source, where a binary tells. */
    const char *file;        /* or NULL */
    uint32_t source_line;    /* 0: the compiler gave the code no line */
    const char *source_text; /* without its indentation; NULL where the file cannot be read */
};

/* Of the options, `thresholds`, `function`, `binaries` and `source_folder` apply. The pattern is
 * tried on each name both as it is and demangled. No match is a PROFCONV_ERROR_EMPTY. */
PROFCONV_API struct profconv_error *profconv_explanation_create(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_show_options *options, struct profconv_explanation **ret);
PROFCONV_API void profconv_explanation_destroy(struct profconv_explanation *explanation);

PROFCONV_API const struct profconv_explanation_totals *
profconv_explanation_totals(const struct profconv_explanation *explanation);

/* By falling total, except that whole matches come first. */
PROFCONV_API const struct profconv_explained_function *
profconv_explanation_function(const struct profconv_explanation *explanation, size_t rank);

/* By falling count. */
PROFCONV_API const struct profconv_function_detail *
profconv_explanation_detail(const struct profconv_explanation *explanation, size_t function_rank,
                            enum profconv_detail_list list, size_t rank);

/* ---- The comparison of a base and a test profile. Counts are sums over locations. */

struct profconv_comparison;

struct profconv_sharing {
    uint64_t both, base_only, test_only;
    double overlap; /* from 0 to 1 */
};

struct profconv_comparison_totals {
    uint32_t kind;
    bool has_contexts;
    double similarity; /* from 0 to 1, at any scale; of counters, LLVM's edge overlap */
    uint64_t base_count, test_count;
    /* `both` adds up the smaller count of each location, and `overlap` divides it by the larger.
     * The others count what is at locations that the other profile lacks. */
    struct profconv_sharing counts;
    struct profconv_sharing functions, hot_functions; /* each calling context counts */
    struct profconv_sharing hot_blocks;
    uint64_t changes; /* however few of them `top` lets through */
};

/* A top-level function, with all its contexts. */
struct profconv_change {
    struct profconv_name name;
    uint64_t base_count, test_count;
    double base_share, test_share; /* of their profile's count */
    double similarity;
    bool in_base, in_test;
    /* The shares that the overview gives it. They differ from those above only for samples, whose
     * totals may weigh lines by their code. */
    double base_total_share, test_total_share;
};

/* Contextual profiles are compared too, as counters that match only within one context. A profile
 * without counts is a PROFCONV_ERROR_EMPTY. The options' `function`, `value_cutoff` and
 * `similarity_cutoff` choose among the changes, and `top` limits their ranks. */
PROFCONV_API struct profconv_error *
profconv_comparison_create(const struct profconv_session *session,
                           const struct profconv_profile *base, const struct profconv_profile *test,
                           const struct profconv_overlap_options *options,
                           struct profconv_comparison **ret);
PROFCONV_API void profconv_comparison_destroy(struct profconv_comparison *comparison);

PROFCONV_API const struct profconv_comparison_totals *
profconv_comparison_totals(const struct profconv_comparison *comparison);

/* The function whose share moved most comes first. Unless the options choose, there is one for each
 * function that differs at all. */
PROFCONV_API const struct profconv_change *
profconv_comparison_change(const struct profconv_comparison *comparison, size_t rank);

#endif
