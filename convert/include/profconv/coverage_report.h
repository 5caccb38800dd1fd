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

/* Prints the mangled names of the functions, one a line, as a demangler takes them. */
PROFCONV_API struct profconv_error *profconv_coverage_names(const struct profconv_session *session,
                                                            const struct profconv_profile *profile,
                                                            struct profconv_sink *sink);

#endif
