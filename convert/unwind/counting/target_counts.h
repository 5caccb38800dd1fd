/* All that some samples say about one binary. Workers' counts add up to a trace's, and those to
 * the result. */
#ifndef PC_UNWIND_COUNTING_TARGET_COUNTS_H
#define PC_UNWIND_COUNTING_TARGET_COUNTS_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"

/* Lines or probes, without which a binary's samples cannot become a profile. */
static inline bool pc_has_locations(const struct profconv_binary *binary)
{
    const struct pc_layout *layout = pc_binary_layout(binary);
    return layout->has_debug_info || layout->uses_probes;
}

/* Whether it has what the job needs: locations, or else symbols if it reads no debug information.
 */
bool pc_can_be_profiled(const struct profconv_recording_options *options,
                        const struct profconv_binary *binary);

static inline struct profconv_error *pc_refuse_without_locations(const char *name)
{
    return pc_error(EMPTY,
                    "%s has no debug information; build it with -g, or name its debug file with "
                    "`binary.debug_binary`",
                    name);
}

/* The parts and the wholes of summed-up warnings. */
enum pc_figure {
    /* Ranges that adjacent branch records propose */
    PC_RANGE_OFF_BOUNDARY,
    PC_RANGE_IN_NO_FUNCTION,
    PC_RANGE_IN_RECOVERED_FUNCTION,
    PC_RANGE_ACROSS_FUNCTIONS,
    PC_RANGE_IMPOSSIBLE,
    PC_RANGE_FOREIGN, /* what only another binary explains */
    PC_RANGES,
    PC_STRAY_BRANCHES, /* that propose none, since they end in the middle of instructions */

    /* Samples */
    PC_STACKS,
    PC_EXTERNAL_LEAVES,
    PC_BAD_RETURN_ADDRESSES,
    PC_BRANCH_SAMPLES,  /* used, with branch records */
    PC_POINTER_SAMPLES, /* used, with only an instruction pointer */
    PC_STRAY_POINTERS,  /* in the middle of an instruction */

    /* Branch records that were unwound */
    PC_UNWOUND_BRANCHES,
    PC_UNMATCHED_EXTERNAL_CALLS,
    PC_PAIRED_EXTERNAL_ENDS,
    PC_UNPAIRED_EXTERNAL_ENDS,
    PC_UNMATCHED_CALLS,

    PC_FIGURE_COUNT
};

/* Zeroed it is empty. Addresses outside `counts` are link-time addresses. */
struct pc_target_counts {
    struct pc_address_counts *counts; /* or NULL */
    struct pc_map pointers;           /* samples without branch records, by instruction */
    uint64_t figures[PC_FIGURE_COUNT];
    struct pc_pair_counts cases; /* for details: ranges and addresses, with a figure as context */
};

void pc_target_counts_deinit(struct pc_target_counts *counted);

/* Creates empty counts, unless there are some. */
struct profconv_error *pc_target_counts_start_counts(struct pc_target_counts *counted,
                                                     uint64_t address_base,
                                                     enum pc_context_form form);

/* Leaves `from` empty. Figures are not weighted. */
struct profconv_error *pc_target_counts_absorb(const struct profconv_session *session,
                                               struct pc_target_counts *into,
                                               struct pc_target_counts *from, uint64_t weight);

/* Divides every count and figure. Each is rounded to the nearest, but not down to 0. */
void pc_target_counts_divide(struct pc_target_counts *counted, uint64_t divisor);

static inline void pc_target_counts_add(struct pc_target_counts *counted, enum pc_figure figure,
                                        uint64_t count)
{
    pc_add_count(&counted->figures[figure], count);
}

static inline struct profconv_error *pc_target_counts_add_pointer(struct pc_target_counts *counted,
                                                                  uint64_t address, uint64_t count)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(&counted->pointers, address, &entry));
    pc_add_count(&entry->value, count);
    return NULL;
}

static inline uint64_t pc_target_counts_samples(const struct pc_target_counts *counted)
{
    return pc_saturating_add(counted->figures[PC_BRANCH_SAMPLES],
                             counted->figures[PC_POINTER_SAMPLES]);
}

/* How much of what was sampled the binary's instructions cannot explain. */
struct pc_mismatch {
    uint64_t foreign, all;
    const char *unit; /* "ranges" or "addresses" */
};

struct pc_mismatch pc_target_counts_mismatch(const struct pc_target_counts *counted);

/* Up to a fifth is put down to faulty records. */
static inline bool pc_is_foreign(struct pc_mismatch mismatch)
{
    return mismatch.foreign > mismatch.all / 5;
}

/* Sends the summed-up warnings, each after its details. They name `binary` unless it is NULL. */
struct profconv_error *pc_target_counts_warn(const struct profconv_session *session,
                                             struct pc_target_counts *counted, const char *binary);

#endif
