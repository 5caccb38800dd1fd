/* Symbolizing turns addresses into functions and lines. */
#ifndef PROFCONV_SYMBOLIZE_H
#define PROFCONV_SYMBOLIZE_H

#include <profconv/profile.h>
#include <profconv/recording.h>

/* Makes a sample profile of the address counts in `counts`, before any trimming, pre-inlining or
 * nesting: see profconv_refine. */
PROFCONV_API struct profconv_error *
profconv_symbolize(const struct profconv_session *session, const struct profconv_binary *binary,
                   const struct profconv_profile *counts,
                   const struct profconv_recording_options *options, struct profconv_profile **ret);

/* Gives a profile that holds a raw heap profile its heap profile too. */
PROFCONV_API struct profconv_error *
profconv_symbolize_heap(const struct profconv_session *session,
                        const struct profconv_binary *const *binaries, size_t binary_count,
                        struct profconv_profile *profile);

/* Finds in a binary the names of functions that a profile of any kind knows by GUID alone. */
PROFCONV_API struct profconv_error *profconv_recover_names(const struct profconv_session *session,
                                                           const struct profconv_binary *binary,
                                                           struct profconv_profile *profile);

#endif
