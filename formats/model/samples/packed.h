/* Sample profiles whose functions stay as a file spells them, in a fifth of the memory. A walk
 * unpacks one top-level function at a time, and so finds it in the cache. Damage shows only then,
 * so every job unpacks them all. Such a profile is only listed, compared, written as text or merged
 * into another, and never reaches a program. */
#ifndef PC_MODEL_SAMPLES_PACKED_H
#define PC_MODEL_SAMPLES_PACKED_H

#include "model/samples/samples.h"

/* Zeroed it is ready. */
struct pc_unpacker {
    bool skips_metadata; /* so that checksums and attributes may be 0 */
    struct pc_arena arena;
    struct profconv_function function;
};

/* It lies in the profile's arena. */
struct pc_packed_functions {
    /* Takes the index of a top-level function. Runs on any worker. */
    struct profconv_error *(*unpack)(struct pc_packed_functions *self, size_t index,
                                     struct pc_unpacker *unpacker);
    size_t *sizes;                /* of each function in the file */
    const struct pc_names *names; /* the profile's own, or those that it has borrowed */
};

static inline const struct pc_names *pc_samples_names(const struct pc_samples *samples)
{
    return samples->packed ? samples->packed->names : &samples->names;
}

static inline void pc_unpacker_deinit(struct pc_unpacker *unpacker)
{
    pc_arena_deinit(&unpacker->arena);
}

#define PC_UNPACKER(name) PC_CLEANUP(pc_unpacker_deinit) struct pc_unpacker name = {0}

/* The whole of a top-level function, in any profile. It lasts until the unpacker's next use. */
static inline struct profconv_error *pc_unpack_function(struct pc_unpacker *unpacker,
                                                        const struct pc_samples *samples,
                                                        const struct pc_top_level *entry,
                                                        const struct profconv_function **ret)
{
    *ret = samples->packed ? &unpacker->function : &entry->function;
    if (!samples->packed)
        return NULL;
    pc_arena_clear(&unpacker->arena);
    size_t index = (size_t)(entry - samples->functions.items);
    PC_TRY(samples->packed->unpack(samples->packed, index, unpacker));
    unpacker->function.name = entry->function.name;
    return NULL;
}

#endif
