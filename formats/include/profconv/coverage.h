/* Reading code coverage. profconv_cover makes it from counters and binaries. */
#ifndef PROFCONV_COVERAGE_H
#define PROFCONV_COVERAGE_H

#include <profconv/profile.h>

enum profconv_measure {
    PROFCONV_LINES,
    PROFCONV_REGIONS,
    PROFCONV_BRANCHES,       /* each side counts, unless the compiler has ruled it out */
    PROFCONV_CONDITIONS,     /* MC/DC */
    PROFCONV_FUNCTIONS,      /* the instantiations of a template count as one */
    PROFCONV_INSTANTIATIONS, /* and here each counts */
};
#define PROFCONV_MEASURES 6

struct profconv_covered {
    uint64_t covered, total;
};

/* As in llvm-cov, a template counts with the figures of its best instantiation. */
struct profconv_coverage_summary {
    struct profconv_covered of[PROFCONV_MEASURES];
};

struct profconv_line_count {
    uint64_t line, count;
};

/* Fields may be added at the end. */
struct profconv_covered_file {
    const char *path;
    struct profconv_coverage_summary summary;
    const struct profconv_line_count *lines; /* those with code, in order */
    size_t line_count;
};

/* The file is lent for the call. Calls come from any thread, one at a time and in order. */
typedef struct profconv_error *profconv_covered_file_fn(void *data,
                                                        const struct profconv_covered_file *file);

PROFCONV_API struct profconv_error *profconv_coverage_visit(const struct profconv_session *session,
                                                            const struct profconv_profile *profile,
                                                            profconv_covered_file_fn *visit,
                                                            void *data);

/* The sum over all files. */
PROFCONV_API struct profconv_error *profconv_coverage_total(const struct profconv_session *session,
                                                            const struct profconv_profile *profile,
                                                            struct profconv_coverage_summary *ret);

#endif
