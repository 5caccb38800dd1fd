/* Address counts: how often each range of instructions ran and each branch was taken, flat or per
 * calling context. */
#ifndef PC_MODEL_ADDRESS_COUNTS_H
#define PC_MODEL_ADDRESS_COUNTS_H

#include "model/contexts.h"
#include "model/profile.h"

/* The link-time address that stands for anything outside the binary's code. */
#define PC_EXTERNAL_ADDRESS UINT64_C(1)

enum pc_context_form {
    PC_FLAT,           /* every count is under PC_NO_CONTEXT */
    PC_LINE_CONTEXTS,  /* contexts are ids in `line_contexts` */
    PC_PROBE_CONTEXTS, /* contexts are ids in `call_stacks` */
};

/* A range from its first instruction to its last, or a branch from its source to its target. */
struct pc_address_pair {
    uint64_t from, to;
    uint64_t context;
};

struct pc_pair_count {
    struct pc_address_pair key;
    uint64_t count;
};

static inline uint64_t pc_address_pair_hash(struct pc_address_pair pair)
{
    return pc_hash_pair(pc_hash_u64(pair.from) + pair.context, pair.to);
}
PC_DEFINE_TABLE(pc_pair_counts, struct pc_pair_count, pc_address_pair_hash, PC_SAME_BYTES);

/* Interned lists of call instructions, outermost first. Ids run from 1; 0 is the empty list. */
struct pc_call_stack {
    struct pc_call_stack_key {
        uint64_t callers; /* the id of the list without its last call */
        uint64_t call;
    } key;
};

static inline uint64_t pc_call_stack_hash(struct pc_call_stack_key key)
{
    return pc_hash_pair(key.callers, key.call);
}
PC_DEFINE_TABLE(pc_call_stacks, struct pc_call_stack, pc_call_stack_hash, PC_SAME_BYTES);

/* Addresses are held as an unsymbolized file spells them: the link-time address, external or not,
 * less the base that pc_address_base gives for the binary and the options. No result may depend on
 * the order of entries or of ids, which follows the threads. */
struct pc_address_counts {
    enum pc_context_form form;
    struct pc_pair_counts ranges, branches;

    struct pc_names names;
    struct pc_contexts line_contexts;
    struct pc_call_stacks call_stacks;
};

#endif
