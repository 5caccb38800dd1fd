/* Reading the raw profiles of programs built with -profile-correlate, which hold counters alone. */
#ifndef PROFCONV_CORRELATE_H
#define PROFCONV_CORRELATE_H

#include <profconv/format.h>

struct profconv_correlation_options {
    size_t size;
    /* ELF binaries or debug files. Each raw profile takes the one with its build ID. */
    const char *const *paths;
    size_t path_count;
    /* Failing that, FOLDER/.build-id/xx/rest.debug. With no folder, under /usr/lib/debug. */
    const char *const *debug_folders;
    size_t debug_folder_count;
};

/* For read->correlator. It opens a file when a raw profile first needs it, and any number of reads
 * may share it. A job that ends in coverage makes one of its binaries by itself. */
PROFCONV_API struct profconv_error *
profconv_correlator_create(const struct profconv_correlation_options *options,
                           struct profconv_correlator **ret);
PROFCONV_API void profconv_correlator_destroy(struct profconv_correlator *correlator);

#endif
