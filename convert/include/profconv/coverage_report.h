/* Coverage for people to read, as llvm-cov prints it. */
#ifndef PROFCONV_COVERAGE_REPORT_H
#define PROFCONV_COVERAGE_REPORT_H

#include <profconv/cover.h>
#include <profconv/report.h>

struct profconv_coverage_table_options {
    size_t size;
    const struct profconv_print_options *print; /* for `color` and `escape_controls` */
    /* What to call functions: the lines of profconv_coverage_names, each changed at will. */
    const char *shown_names;

    /* Columns. By default instantiations are off, and conditions on if there are any. */
    enum profconv_switch regions, instantiations, branches, conditions;
    bool by_function; /* a table for each file, with a row for each function */
};

/* Prints a row for each file. `ret_total` may be NULL. */
PROFCONV_API struct profconv_error *
profconv_coverage_table(const struct profconv_session *session,
                        const struct profconv_profile *profile,
                        const struct profconv_coverage_table_options *options,
                        struct profconv_sink *sink, struct profconv_coverage_summary *ret_total);

enum profconv_branch_display {
    PROFCONV_NO_BRANCHES,
    PROFCONV_BRANCH_COUNTS,
    PROFCONV_BRANCH_PERCENTAGES,
};

struct profconv_annotation_options {
    size_t size;
    const struct profconv_coverage_table_options *table; /* for colour, names and an index */

    /* With any of these, only functions are shown. One must pass one of the three lists, if there
     * are any, and one of the four percentages, if any is not NULL. Names are mangled. */
    const char *const *name_parts;
    size_t name_part_count;
    const char *const *name_patterns;
    size_t name_pattern_count;
    const char *const *allowlists; /* files with lines of "allowlist_fun:GLOB" */
    size_t allowlist_count;
    const double *lines_below, *lines_above, *regions_below, *regions_above;

    const char *title, *created; /* head each file of a folder */

    enum profconv_branch_display branches;
    bool no_line_counts;
    bool region_marks;
    bool expansions;
    bool no_instantiations;
    bool decisions;
    bool binary_counts;   /* every count above 0 is shown as 1 */
    bool index_by_folder; /* a folder gets an index for each folder of sources */
};

/* Prints the source text with its counts. A source that cannot be read gets a warning. */
PROFCONV_API struct profconv_error *profconv_coverage_annotate(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_annotation_options *options, struct profconv_sink *sink);

/* The same into FOLDER/coverage/PATH.txt, with the table as FOLDER/index.txt. */
PROFCONV_API struct profconv_error *profconv_coverage_annotate_into(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_annotation_options *options, const char *folder);

/* Prints the mangled names of the functions, one a line, as a demangler takes them. */
PROFCONV_API struct profconv_error *profconv_coverage_names(const struct profconv_session *session,
                                                            const struct profconv_profile *profile,
                                                            struct profconv_sink *sink);

#endif
