/* Counting loads from vtables in a data-access trace, the text that `perf report -D` prints. */
#ifndef PC_SYMBOLIZE_VTABLES_H
#define PC_SYMBOLIZE_VTABLES_H

#include "binary/binary.h"
#include "support/base/table.h"

struct pc_vtable_load {
    struct pc_vtable_load_key {
        uint64_t address; /* of the instruction, at link time */
        const struct pc_symbol *vtable;
    } key;
    uint64_t count;
};

static inline uint64_t pc_vtable_load_hash(struct pc_vtable_load_key key)
{
    return pc_hash_pair(key.address, key.vtable->address);
}
PC_DEFINE_TABLE(pc_vtable_loads, struct pc_vtable_load, pc_vtable_load_hash, PC_SAME_BYTES);

/* Adds the samples of options->data_access_trace. */
struct profconv_error *pc_vtable_loads_read(const struct profconv_session *session,
                                            const struct profconv_binary *binary,
                                            const struct profconv_recording_options *options,
                                            struct pc_vtable_loads *loads);

#endif
