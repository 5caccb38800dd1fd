/* Staleness: how much of a profile no longer fits a newer build of its program. */
#ifndef PROFCONV_CHECK_H
#define PROFCONV_CHECK_H

#include <profconv/binary.h>
#include <profconv/report.h>
#include <profconv/samples.h>

enum profconv_stale_reason {
    PROFCONV_STALE_GONE,        /* the binary has no function of that name */
    PROFCONV_STALE_RENAMED,     /* likewise, but a new one has taken its place */
    PROFCONV_STALE_CHECKSUM,    /* the checksum of its probes, or its counters' hash, differs */
    PROFCONV_STALE_CALLS_MOVED, /* it has other calls or inlined callees where the profile's were */
    PROFCONV_STALE_LINES_MOVED, /* it has no code at many of the profile's lines */
};

/* The structs that a staleness lends may grow at their end. */
struct profconv_staleness_totals {
    uint32_t kind;            /* PROFCONV_SAMPLES or PROFCONV_COUNTERS */
    uint64_t total;           /* of the profile, as in the overview */
    uint64_t stale;           /* the part of it that does not fit */
    uint64_t functions;       /* that have counts, inlined ones too */
    uint64_t stale_functions; /* of those */
};

struct profconv_stale_function {
    struct profconv_name name;
    struct profconv_name new_name; /* of one that is renamed, and otherwise zeroed */
    uint64_t stale; /* over all its copies, with the inlinees that are lost with it */
    enum profconv_stale_reason reason;
};

/* It needs neither the profile nor the binary any more, and any number of threads may read it. */
struct profconv_staleness;

/* A sample profile needs a binary with debug information, or with pseudo probes if it has those.
 * Counters need an instrumented binary. Any other pair is a PROFCONV_ERROR_MISMATCH. */
PROFCONV_API struct profconv_error *
profconv_staleness_create(const struct profconv_session *session,
                          const struct profconv_profile *profile,
                          const struct profconv_binary *binary, struct profconv_staleness **ret);
PROFCONV_API void profconv_staleness_destroy(struct profconv_staleness *staleness);

PROFCONV_API const struct profconv_staleness_totals *
profconv_staleness_totals(const struct profconv_staleness *staleness);

/* By falling `stale`, from 0. NULL past the last. */
PROFCONV_API const struct profconv_stale_function *
profconv_staleness_function(const struct profconv_staleness *staleness, size_t rank);

struct profconv_check_options {
    size_t size;
    const struct profconv_print_options *print;
    struct profconv_number top; /* rows of stale functions; 0: all */
};

/* Prints those figures. The stale share runs from 0 to 1. `options` and `ret_share` may be NULL. */
PROFCONV_API struct profconv_error *profconv_check(const struct profconv_session *session,
                                                   const struct profconv_profile *profile,
                                                   const struct profconv_binary *binary,
                                                   const struct profconv_check_options *options,
                                                   struct profconv_sink *sink, double *ret_share);

#endif
