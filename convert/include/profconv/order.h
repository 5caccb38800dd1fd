/* The order of functions in which a program starts with few page faults. */
#ifndef PROFCONV_ORDER_H
#define PROFCONV_ORDER_H

#include <profconv/io.h>
#include <profconv/profile.h>

struct profconv_order_options {
    size_t size;
    /* Keep the last traces out of the ordering, and print how well it suits them. */
    uint64_t test_traces;
};

/* Prints a file for the linker, with each function that the temporal traces of an instrumentation
 * profile name. A profile without traces is a PROFCONV_ERROR_EMPTY. The caller commits the sink. */
PROFCONV_API struct profconv_error *profconv_order(const struct profconv_session *session,
                                                   const struct profconv_profile *profile,
                                                   const struct profconv_order_options *options,
                                                   struct profconv_sink *sink);

#endif
