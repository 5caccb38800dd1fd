/* Choosing among address counts that name their binaries. */
#ifndef PC_SYMBOLIZE_NAMED_COUNTS_H
#define PC_SYMBOLIZE_NAMED_COUNTS_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"

#include <profconv/recording.h>

/* The address counts that a step takes from a profile. */
struct pc_binary_counts {
    const struct pc_address_counts *counts; /* as offsets from `base` */
    uint64_t base;
    struct pc_address_counts *chosen; /* owns `counts` where they are not the profile's own */
};

/* Of counts in the form PC_BY_BINARY, those of `binary` are found by its build ID, or else by its
 * name. *ret starts zeroed, and needs pc_binary_counts_deinit even after an error. */
struct profconv_error *pc_counts_of_binary(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_binary *binary,
                                           const struct profconv_recording_options *options,
                                           struct pc_binary_counts *ret);
void pc_binary_counts_deinit(struct pc_binary_counts *self);

#endif
