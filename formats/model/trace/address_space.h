/* Building address spaces. Versions of a space share all that did not change between them. */
#ifndef PC_MODEL_TRACE_ADDRESS_SPACE_H
#define PC_MODEL_TRACE_ADDRESS_SPACE_H

#include "support/base/arena.h"

#include <profconv/trace.h>

/* The mappings of one process so far. Zeroed it has none. */
struct pc_space_builder {
    struct pc_space_node *root;
    const struct pc_space_node *inherited;         /* shows through the gaps of `root` */
    uint32_t version;                              /* of the nodes that it may change; 0: none */
    const struct profconv_address_space *snapshot; /* NULL: none since the last change */
};

/* The samples that a worker is handing to the consumer, and their details. */
struct pc_batch_in_use {
    _Atomic(const struct profconv_sample *) samples; /* NULL: none */
    size_t count;
    const struct profconv_sample_details *details;
};

/* The memory of all spaces of a trace. Zeroed it is empty. */
struct pc_space_store {
    struct pc_arena arena;
    uint32_t last_version;
    /* By worker. A public batch cannot grow, and callers may make their own, but only the library
     * makes spaces. So a batch's details are found through the space of its first sample. */
    struct pc_batch_in_use *batches;
    unsigned worker_count;
};

struct pc_space_store *pc_store_of(const struct profconv_address_space *space);

/* The mapping, which must not be empty, replaces what it overlaps. */
struct profconv_error *pc_space_map(struct pc_space_store *store, struct pc_space_builder *builder,
                                    const struct profconv_mapping *mapping);

/* Whether any of `length` bytes from `start` is mapped. */
bool pc_space_overlaps(const struct pc_space_builder *builder, uint64_t start, uint64_t length);

/* A builder with the same mappings. From here on the two change apart. */
struct pc_space_builder pc_space_fork(struct pc_space_builder *builder);

/* The space as it is now, with `kernel` showing through its gaps. The result is the same pointer
 * for as long as neither changes. */
struct profconv_error *pc_space_snapshot(struct pc_space_store *store,
                                         struct pc_space_builder *builder,
                                         struct pc_space_builder *kernel,
                                         const struct profconv_address_space **ret);

/* Like profconv_address_space_find, without the kernel. */
struct profconv_region pc_space_find(const struct pc_space_builder *builder, uint64_t address);

#endif
