/* What was sampled, whatever its context: each distinct range and branch, looked up in the binary
 * once. Addresses here are link-time addresses. */
#ifndef PC_SYMBOLIZE_SAMPLED_H
#define PC_SYMBOLIZE_SAMPLED_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"
#include "unwind/counting/target_counts.h"

struct pc_sampled_pair {
    struct pc_address_pair key; /* its context is 0 */
    uint64_t count;
    const struct pc_function_range *from_range, *to_range; /* NULL outside functions */

    /* Set by pc_sampled_decode. */
    const struct pc_instruction *from_instruction; /* NULL where none starts */
    bool fits;                                     /* the code could have run that way */
};
PC_DEFINE_TABLE(pc_sampled_pairs, struct pc_sampled_pair, pc_address_pair_hash, PC_SAME_BYTES);

struct pc_sampled_list {
    struct pc_sampled_pairs distinct;
    const struct pc_pair_count *entries; /* of the address counts */
    uint32_t *index_of;                  /* in `distinct`, for each of `entries` */
};

struct pc_sampled {
    struct pc_sampled_list ranges, branches;
    /* Those that hold the start of a range, an end of a branch or a call of a context. */
    PC_VECTOR(const struct pc_binary_function *) functions;
    size_t functions_with_ranges; /* they come first */
};

/* *ret must be zeroed, and needs pc_sampled_deinit even after an error. */
struct profconv_error *pc_sampled_collect(const struct profconv_binary *binary,
                                          const struct pc_address_counts *counts, uint64_t base,
                                          struct pc_sampled *ret);
void pc_sampled_deinit(struct pc_sampled *sampled);

/* Looks up the instructions too. */
struct profconv_error *pc_sampled_decode(const struct profconv_session *session,
                                         const struct profconv_binary *binary,
                                         struct pc_sampled *sampled);

static inline size_t pc_sampled_index(const struct pc_sampled_list *list,
                                      const struct pc_pair_count *entry)
{
    return list->index_of[entry - list->entries];
}

/* Refuses decoded counts of which the code could not have given too many. */
struct profconv_error *pc_sampled_check_fit(const struct profconv_binary *binary,
                                            const struct pc_sampled *sampled);

#endif
