/* Choosing among address counts that name their binaries. */
#ifndef PC_SYMBOLIZE_NAMED_COUNTS_H
#define PC_SYMBOLIZE_NAMED_COUNTS_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"

/* Of counts in the form PC_BY_BINARY, those of `binary`, as offsets from `base`. They are found by
 * its build ID, or else by its name. */
struct profconv_error *pc_counts_of_binary(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_binary *binary, uint64_t base,
                                           struct pc_address_counts **ret);

#endif
