/* Finding where each binary lay in the processes of a raw heap profile. */
#ifndef PC_SYMBOLIZE_HEAP_MODULES_H
#define PC_SYMBOLIZE_HEAP_MODULES_H

#include "binary/binary.h"
#include "model/raw_heap/raw_heap.h"

/* What one segment of a process holds. */
struct pc_module {
    uint64_t start;
    const struct pc_raw_segment *segment;
    const struct profconv_binary *binary; /* NULL: none of those given */
    uint64_t bias;                        /* a run-time address minus its link-time address */
};

/* *ret, to be freed, has a module for each segment, by address. Fails if a binary is of another
 * build. */
struct profconv_error *pc_find_modules(const struct profconv_session *session,
                                       const struct pc_raw_process *process,
                                       const struct profconv_binary *const *binaries,
                                       size_t binary_count, struct pc_module **ret);

/* Appends "build ID 12ab", or what can be said without one. */
void pc_put_build_id(struct profconv_sink *sink, const uint8_t *id, size_t size);

#endif
