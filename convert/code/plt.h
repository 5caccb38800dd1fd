/* The stubs of a procedure linkage table. They have no symbols: each is known by the relocation of
 * the slot that it jumps through. */
#ifndef PC_CODE_PLT_H
#define PC_CODE_PLT_H

#include "object/object.h"
#include "support/base/table.h"

struct pc_plt_stub {
    uint64_t address;
    struct pc_text symbol; /* empty for an indirect function of the binary itself */
    uint64_t resolver;     /* of that function */
};

struct pc_plt_slot {
    uint64_t key; /* its address */
    struct pc_plt_stub stub;
};
PC_DEFINE_TABLE(pc_plt_slots, struct pc_plt_slot, pc_hash_u64, PC_SAME_VALUE);

/* Zeroed but for `file`, it is ready. */
struct pc_plt_reader {
    const struct pc_object *file;
    struct pc_plt_slots slots;
    bool has_slots;
};

static inline void pc_plt_reader_deinit(struct pc_plt_reader *reader)
{
    pc_plt_slots_deinit(&reader->slots);
}

bool pc_is_plt(const struct pc_section *section);

/* Hands `visit` the section's stubs, by address. */
struct profconv_error *
pc_plt_visit(struct pc_plt_reader *reader, const struct pc_section *section,
             struct profconv_error *(*visit)(void *data, struct pc_plt_stub stub), void *data);

#endif
