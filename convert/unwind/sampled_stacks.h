/* The call stacks of one trace, by file and address.
 *
 * Workers locate the frames of their batches side by side. The batches then enter one tree in the
 * order of the trace, which makes its ids the same at any number of threads. */
#ifndef PC_UNWIND_SAMPLED_STACKS_H
#define PC_UNWIND_SAMPLED_STACKS_H

#include "model/call_stacks/call_stacks.h"
#include "unwind/locator.h"

/* An instruction, which is the same in every process that maps its file. */
struct pc_code_site {
    uint64_t address;
    uint32_t file; /* an index, or PC_NO_FILE */
    /* 1: the address is a link-time address in the file's target. 0: it is an offset in the file,
     * or the running address in the kernel, in anonymous memory and in no file. */
    uint32_t is_linked : 1;
    uint32_t pid : 31; /* in anonymous memory, where each process has code of its own; or else 0 */
};

struct pc_located_sample {
    size_t depth;
    uint64_t weight, period; /* the latter may be 0 */
    const char *event;
};

/* One batch. Zeroed it is empty. */
struct pc_located_samples {
    PC_VECTOR(struct pc_located_sample) samples;
    PC_VECTOR(struct pc_code_site) sites; /* of one sample after another, outermost first */
};

void pc_located_samples_deinit(struct pc_located_samples *located);

/* The same sample with a stack of at least one frame, whose leaf is its `ip`. */
struct profconv_sample pc_without_branches(const struct profconv_sample *sample);

/* Adds such a sample, which the locator has entered. */
struct profconv_error *pc_locate_stack(struct pc_locator *locator,
                                       const struct profconv_sample *sample,
                                       const struct profconv_sample_details *details,
                                       struct pc_located_samples *located);

struct pc_code_site_entry {
    struct pc_code_site key;
};
#define PC_HASH_OF_SITE(key) pc_hash_pair((key).address, (uint64_t)(key).pid << 32 | (key).file)
PC_DEFINE_TABLE(pc_code_sites, struct pc_code_site_entry, PC_HASH_OF_SITE, PC_SAME_BYTES);

struct pc_sampled_stack {
    struct pc_call_link key; /* its frame is an index among the sites */
    uint64_t samples, events;
};
PC_DEFINE_TABLE(pc_sampled_tree, struct pc_sampled_stack, PC_HASH_OF_LINK, PC_SAME_BYTES);

/* Zeroed it is empty. */
struct pc_sampled_stacks {
    struct pc_code_sites sites;
    struct pc_sampled_tree tree;   /* a stack's id is its index here plus one */
    PC_VECTOR(pc_call_stack) path; /* of the last sample, most of which the next one shares */
    uint64_t samples;
    bool lacks_periods; /* some sample does */
    char *event;        /* of the first sample, or NULL */
};

void pc_sampled_stacks_deinit(struct pc_sampled_stacks *stacks);

/* Adds the batch and empties it. */
struct profconv_error *pc_sampled_stacks_take(struct pc_sampled_stacks *stacks,
                                              struct pc_located_samples *located);

#endif
