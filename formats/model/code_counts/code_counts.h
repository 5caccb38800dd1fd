/* Code counts: branches, samples and memory accesses of one build, by function and offset.
 *
 * They are one table, keyed by an event and its locations. Nothing in it needs the binary, so such
 * profiles can be merged, filtered and shown anywhere. */
#ifndef PC_MODEL_CODE_COUNTS_CODE_COUNTS_H
#define PC_MODEL_CODE_COUNTS_CODE_COUNTS_H

#include "model/profile.h"
#include "support/base/names.h"

#include <profconv/code_counts.h>

struct pc_code_location {
    uint64_t offset;
    pc_name name;
    uint32_t is_symbol;
};

struct pc_code_count {
    struct pc_code_key {
        struct pc_code_location from, to; /* the same for a sample */
        uint64_t event;                   /* an enum profconv_code_event */
    } key;
    uint64_t count, mispredicted;
};

static inline uint64_t pc_code_key_hash(struct pc_code_key key)
{
    return pc_hash_pair(key.from.offset + ((uint64_t)key.from.name << 32),
                        key.to.offset + ((uint64_t)key.to.name << 32));
}
PC_DEFINE_TABLE(pc_code_table, struct pc_code_count, pc_code_key_hash, PC_SAME_BYTES);

/* What all counts of a profile have in common. */
struct pc_code_form {
    bool has_samples; /* and so no branches */
    bool is_translated;
};

struct pc_code_counts {
    struct pc_code_form form;
    struct pc_code_table table; /* no result may depend on its order */
    struct pc_names names;
    uint64_t binary; /* a digest that tells binaries apart, or 0, since files do not tell */
    bool has_saturated;
};

/* Gives empty counts the form, and refuses it if the others have another. */
struct profconv_error *pc_code_counts_take_form(struct pc_code_counts *counts,
                                                struct pc_code_form form);

struct profconv_error *pc_code_counts_add(struct pc_code_counts *counts, struct pc_code_count added,
                                          uint64_t weight);

/* For counts that were pushed onto an empty table: adds them all, so that cache misses overlap. */
struct profconv_error *pc_code_counts_index(struct pc_code_counts *counts);

/* The location that stands for every address in no function. */
struct profconv_error *pc_unknown_location(struct pc_code_counts *counts,
                                           struct pc_code_location *ret);

/* *ret, to be freed, points at each count, in the order of profconv_code_counts_visit. */
struct profconv_error *pc_code_counts_sorted(const struct pc_code_counts *counts,
                                             const struct pc_code_count ***ret);

/* A name without the file and the number that tell local symbols apart. */
struct pc_text pc_code_symbol(struct pc_text name);

#endif
