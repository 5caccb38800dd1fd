/* From the address counts of a binary to its code counts, which BOLT reads. */
#ifndef PROFCONV_COUNT_CODE_H
#define PROFCONV_COUNT_CODE_H

#include <profconv/code_counts.h>
#include <profconv/recording.h>

/* The binary needs its symbols, and no debug information. `counts` has no contexts, and is best
 * made with the option `keep_branch_records`: otherwise mispredictions, and calls that leave the
 * binary, are missing. */
PROFCONV_API struct profconv_error *
profconv_count_code(const struct profconv_session *session, const struct profconv_binary *binary,
                    const struct profconv_profile *counts,
                    const struct profconv_recording_options *options,
                    struct profconv_profile **ret);

#endif
