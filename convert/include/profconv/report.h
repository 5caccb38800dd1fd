/* Reports: what one profile holds, and how two differ. figures.h gives the same as data.
 * Unless it says otherwise, a function only reads its profiles, so threads may share them, and
 * keeps no pointer that it is given. Options, and the options in them, may be NULL. */
#ifndef PROFCONV_REPORT_H
#define PROFCONV_REPORT_H

#include <profconv/binary.h>
#include <profconv/io.h>
#include <profconv/transform.h>

/* How a report is printed. */
struct profconv_print_options {
    size_t size;
    uint32_t llvm_kind; /* an enum profconv_kind: print what llvm-profdata does for it */
    uint32_t width;     /* shorten names to fit this many columns; 0: never */
    bool json;
    bool color;
    bool mangled_names;
    bool escape_controls; /* in LLVM's listings too, as a terminal needs */
};

struct profconv_show_options {
    size_t size;
    const struct profconv_print_options *print;
    const struct profconv_thresholds *thresholds;
    const char *function;       /* a regular expression; in LLVM's listings, as LLVM takes it */
    struct profconv_number top; /* rows of the hottest functions or largest contexts; 0: all */

    /* The rest choose parts of LLVM's listings, and are named for its options. */
    const char *summary_cutoffs; /* millionths, separated by commas */
    uint64_t value_cutoff;
    bool hot_functions; /* also without llvm_kind: the list alone */
    bool detailed_summary;
    bool symbol_list;
    bool all_functions;
    bool counts;
    bool call_targets;
    bool memop_sizes;
    bool vtables;
    bool binary_ids;
    bool covered;
    bool below_cutoff;
    bool profile_version;
    bool context_sensitive;
    bool temporal_traces;
    bool text_dump;

    /* The profiled binaries. With `function`, they give a sample profile its source lines. */
    const struct profconv_binary *const *binaries;
    size_t binary_count;
    const char *source_folder; /* where to look for those files first; may be NULL */
};

/* Prints an overview, or with `function` why that is hot, or with `hot_functions` the hot list. The
 * caller commits the sink. */
PROFCONV_API struct profconv_error *profconv_show(const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const struct profconv_show_options *options,
                                                  struct profconv_sink *sink);

/* The same in less memory, for a large indexed profile of counters, or LLVM's listing of an
 * extensible sample profile. For any other source, or a report that needs the whole profile,
 * *ret_shown is false and nothing is consumed or printed. A listing may be under way when damage is
 * found. */
PROFCONV_API struct profconv_error *
profconv_show_streamed(const struct profconv_session *session, struct profconv_source *source,
                       const struct profconv_show_options *options, struct profconv_sink *sink,
                       bool *ret_shown);

struct profconv_overlap_options {
    size_t size;
    const struct profconv_print_options *print;
    const struct profconv_thresholds *thresholds;
    const char *function;                /* list these functions; as in profconv_show_options */
    struct profconv_number top;          /* rows of the functions that moved most */
    struct profconv_number value_cutoff; /* detail the functions with a count this large */
    uint64_t similarity_cutoff;          /* and those less similar than this, in millionths */
    bool context_sensitive;              /* counters: compare the context-sensitive ones */
};

/* Prints how two profiles differ. The similarity runs from 0 to 1; `ret_similarity` may be NULL. */
PROFCONV_API struct profconv_error *profconv_overlap(const struct profconv_session *session,
                                                     const struct profconv_profile *base,
                                                     const struct profconv_profile *test,
                                                     const struct profconv_overlap_options *options,
                                                     struct profconv_sink *sink,
                                                     double *ret_similarity);

/* The same in less memory, for two files such as profconv_show_streamed takes. For other sources or
 * reports, *ret_compared is false and nothing is printed; the sources must then be opened anew. */
PROFCONV_API struct profconv_error *
profconv_overlap_streamed(const struct profconv_session *session, struct profconv_source *base,
                          struct profconv_source *test,
                          const struct profconv_overlap_options *options,
                          struct profconv_sink *sink, double *ret_similarity, bool *ret_compared);

/* Changes a profile for comparison with one from a build at another path. Names lose their
 * ".__uniq.N", and instrumented local functions their directory; functions that then share a name
 * are added up. The result is of no use to a compiler. After an error it can only be destroyed. */
PROFCONV_API struct profconv_error *
profconv_drop_unique_suffixes(const struct profconv_session *session,
                              struct profconv_profile *profile);

/* The samples for each location that a sample profile has in its hottest functions, those that hold
 * `cutoff` millionths of all samples. llvm-profgen asks for PROFCONV_ENOUGH_DENSITY, which is far
 * more than a compiler needs: see profconv_outcome. */
PROFCONV_API struct profconv_error *profconv_density(const struct profconv_profile *profile,
                                                     uint32_t cutoff, double *ret);
#define PROFCONV_ENOUGH_DENSITY 50

#endif
