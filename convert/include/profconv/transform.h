/* Transforms change a profile in place. After an error it can only be destroyed. */
#ifndef PROFCONV_TRANSFORM_H
#define PROFCONV_TRANSFORM_H

#include <profconv/profile.h>
#include <profconv/recording.h>

/* What counts as hot and cold. Cutoffs are in millionths of all counts. */
struct profconv_thresholds {
    size_t size;
    struct profconv_number hot_cutoff;  /* 990000 */
    struct profconv_number cold_cutoff; /* 999999 */
    struct profconv_number hot_count;   /* instead of the count at hot_cutoff */
    struct profconv_number cold_count;  /* instead of the count at cold_cutoff */
};

/* The steps that follow symbolizing. Comments give the defaults. */
struct profconv_refine_options {
    size_t size;
    const struct profconv_thresholds *thresholds;
    const struct profconv_recording_options *recording; /* that the address counts were made with */

    struct profconv_number cold_context_depth; /* 1: frames that a merged cold context keeps */
    struct profconv_number hot_inline_size;    /* 1500 */
    struct profconv_number cold_inline_size;   /* 0 */
    struct profconv_number inline_growth;      /* 12: times its own size that a function may grow */
    struct profconv_number min_inline_budget;  /* 100 */
    struct profconv_number max_inline_budget;  /* 50000 */
    struct profconv_number was_inlined_multiplier; /* 100 */

    enum profconv_switch merge_cold_contexts; /* on, unless the pre-inliner runs */
    bool trim_cold;
    bool no_pre_inliner;
    bool no_code_sizes;        /* the pre-inliner weighs lines, not bytes of code */
    bool no_cycle_sorting;     /* it takes mutually recursive functions in any order */
    bool replay_inlining;      /* it inlines what the profiled build inlined */
    bool no_nesting;           /* keep contexts at top level */
    bool merged_base_profiles; /* nesting also adds each inlinee to its top-level function */
    bool mark_pre_inlined;     /* mark everything as to be inlined */
};

/* Readies a sample profile for the compiler, as llvm-profgen does. `binary` gives the pre-inliner
 * its code sizes; `counts`, from which the profile was symbolized, may be NULL. */
PROFCONV_API struct profconv_error *profconv_refine(const struct profconv_session *session,
                                                    struct profconv_profile *profile,
                                                    const struct profconv_binary *binary,
                                                    const struct profconv_profile *counts,
                                                    const struct profconv_refine_options *options);

enum profconv_layout { PROFCONV_LAYOUT_UNCHANGED, PROFCONV_LAYOUT_NESTED, PROFCONV_LAYOUT_FLAT };

/* The steps that follow merging. Each applies to the kinds named beside it. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): programs rely on the layout
struct profconv_transform_options {
    size_t size;
    const struct profconv_thresholds *thresholds;

    /* POSIX extended regular expressions, which may match a name as it is stored or demangled. One
     * that starts with "?" is a name in Microsoft's mangling. A function known by GUID alone
     * matches its whole name. One to drop that holds " @ " also drops the inlinees whose path it
     * matches, such as "main:2 @ parse". */
    const char *keep_functions;
    const char *drop_functions;

    const char *remapping_file; /* lines of "OLD NEW": functions to rename, before all else */

    const char *symbol_list_file;              /* samples: one name a line, added to the list */
    struct profconv_number cold_context_depth; /* samples: 1 */

    struct profconv_number largest_contexts; /* heap: keep this many allocation contexts */

    struct profconv_number max_trace_length; /* counters: of a temporal trace; 10000 */
    struct profconv_number max_traces;       /* counters: 100 */

    enum profconv_layout layout; /* samples */
    bool merge_cold_contexts;    /* samples */
    bool trim_cold_contexts;     /* samples */
    bool merged_base_profiles;   /* samples: as in profconv_refine_options */
    bool drop_symbol_list;       /* samples: that of the inputs */
    bool mark_partial;           /* samples: functions without samples are not cold */
    bool mark_flow_sensitive;    /* samples */
    bool cold_only;              /* heap: keep the cold allocation contexts */
    bool sparse;                 /* counters: drop functions that never ran */

    /* Further expressions like keep_functions and drop_functions. A function stays if any of those
     * to keep matches it, or there is none, and none of those to drop does. */
    const char *const *keep_patterns;
    size_t keep_pattern_count;
    const char *const *drop_patterns;
    size_t drop_pattern_count;
    bool match_mangled_only; /* as llvm-profdata does */

    /* Flow-sensitive samples: keep this many low bits of each discriminator. 0 keeps all. */
    uint64_t discriminator_bits;
    /* Heap, to test a compiler: unless 0, it seeds tosses that make each context cold or not. */
    uint64_t random_hotness_seed;

    /* Counters: a sample profile of the same program. Functions that are cold in the counters and
     * not in the samples are raised, or marked as warm or hot where most counters are zero. */
    const struct profconv_profile *supplement;
    struct profconv_number supplement_min_counters; /* 10: smaller functions stay as they are */
    struct profconv_number supplement_zero_share;   /* 700000: the millionths that "most" exceeds */
    uint64_t supplement_cold_count;                 /* 0: the count that the summary calls cold */

    /* Samples: a summary counts the lines of each context, not their sums by function. */
    bool summarize_each_context;

    /* Samples and counters: expressions like drop_functions, for the call targets to drop. */
    const char *const *drop_targets;
    size_t drop_target_count;

    /* Unless 0, all counts are multiplied by it after all else, and rounded to the nearest number
     * that is not 0. Heap profiles, coverage and layouts are refused. */
    double scale;
};

PROFCONV_API struct profconv_error *
profconv_transform(const struct profconv_session *session, struct profconv_profile *profile,
                   const struct profconv_transform_options *options);

#endif
