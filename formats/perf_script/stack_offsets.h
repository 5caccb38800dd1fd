/* Some releases of perf, Debian 12's among them, print each frame of a call stack as an offset into
 * its file, and name the file only under `-F dso`. This turns such frames back into addresses. */
#ifndef PC_PERF_SCRIPT_STACK_OFFSETS_H
#define PC_PERF_SCRIPT_STACK_OFFSETS_H

#include "perf_script/parser.h"

struct pc_offset_key {
    const struct profconv_address_space *space;
    uint64_t offset;
};

static inline uint64_t pc_offset_hash(struct pc_offset_key key)
{
    return pc_hash_pair((uintptr_t)key.space, key.offset);
}

/* The candidates for one offset. */
struct pc_offset_entry {
    struct pc_offset_key key;
    size_t first, count;
};
PC_DEFINE_TABLE(pc_offsets, struct pc_offset_entry, pc_offset_hash, PC_SAME_BYTES);

/* An address that an offset may stand for. */
struct pc_frame_candidate {
    const struct profconv_mapping *mapping;
    uint64_t address;
    enum profconv_verdict follows_call;
};

/* One worker's. Set the first two members and zero the rest. */
struct pc_rebaser {
    const struct profconv_trace_consumer *consumer;
    unsigned worker;

    const struct profconv_address_space *listed_space;
    PC_VECTOR(struct profconv_region) file_regions; /* of that space */
    struct pc_offsets offsets;
    PC_VECTOR(struct pc_frame_candidate) candidates;
    uint64_t
        guessed_frames; /* that fit several files, of which the trace does not single out one */
};

void pc_rebaser_deinit(struct pc_rebaser *rebaser);

/* What the samples so far have shown. */
struct pc_offset_evidence {
    bool in_stacks;      /* by the latest samples that tell */
    int64_t in_branches; /* the samples that speak for `-F brstackoff`, less those against */
};

/* Looks at some of these samples, which have their spaces. */
struct profconv_error *pc_rebaser_judge(struct pc_rebaser *rebaser, const struct pc_draft *draft,
                                        struct pc_offset_evidence *evidence);

struct profconv_error *pc_rebase_stacks(struct pc_rebaser *rebaser, struct pc_parsed_chunk *parsed);

#endif
