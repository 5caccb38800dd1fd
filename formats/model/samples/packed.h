/* Sample profiles whose functions stay as a file spells them, in a fifth of the memory. A walk
 * unpacks one top-level function at a time, and so finds it in the cache. Such a profile is only
 * listed, compared, or merged into another, and never reaches a program. */
#ifndef PC_MODEL_SAMPLES_PACKED_H
#define PC_MODEL_SAMPLES_PACKED_H

#include "model/samples/function_sum.h"

/* It lies in the profile's arena, with all that it needs. */
struct pc_packed_functions {
    /* Takes the index of a top-level function. The reader has made sure that it is sound. */
    struct profconv_error *(*unpack)(const struct pc_packed_functions *self, size_t index,
                                     struct pc_adder *adder, struct profconv_function *ret);
    /* The ids are those of the one profile that it will be merged into, and its own `names` are
     * empty. */
    bool has_names_of_sum;
};

/* Zeroed it is ready. */
struct pc_unpacker {
    struct pc_arena arena;
    struct profconv_function function;
};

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
    struct pc_adder adder = pc_absorbing_adder(&unpacker->arena);
    PC_TRY(samples->packed->unpack(samples->packed, (size_t)(entry - samples->functions.items),
                                   &adder, &unpacker->function));
    unpacker->function.name = entry->function.name;
    return NULL;
}

#endif
