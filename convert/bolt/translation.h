/* BOLT's address translation: the table that `llvm-bolt -enable-bat` leaves in a binary, which
 * tells where each block and branch lay in the original. BOLT's docs/BAT.md describes it. */
#ifndef PC_BOLT_TRANSLATION_H
#define PC_BOLT_TRANSLATION_H

#include "bolt/functions.h"

struct pc_moved_code {
    uint64_t address;
    uint32_t offset; /* in the original function */
    bool is_branch;  /* otherwise it starts a block */
};

/* A function, or a cold part that BOLT split off one. */
struct pc_moved_part {
    uint64_t start;
    uint64_t hot_start;
    size_t first, count; /* of its entries, which go by address */
};

/* Empty for a binary that was not rewritten. */
struct pc_translation {
    PC_VECTOR(struct pc_moved_part) parts;
    PC_VECTOR(struct pc_moved_code) entries;
};

/* `translation` starts zeroed, and needs pc_translation_deinit even after an error. A binary that
 * was rewritten and has no table is refused. */
struct profconv_error *pc_translation_read(struct pc_translation *translation,
                                           const struct pc_bolt_functions *functions);
void pc_translation_deinit(struct pc_translation *translation);

/* NULL for a function that BOLT has left as it was. */
const struct pc_moved_part *pc_moved_part_of(const struct pc_translation *translation,
                                             const struct pc_bolt_function *function);

/* How many of the part's entries lie at or before `address`. */
static inline size_t pc_entries_up_to(const struct pc_translation *translation,
                                      const struct pc_moved_part *part, uint64_t address)
{
    return part->count
               ? pc_count_up_to(translation->entries.items + part->first, part->count, address)
               : 0;
}

/* Instructions change their sizes, so a branch's source is known only by an entry of its own or by
 * its block, while a target keeps its distance from the entry. */
uint64_t pc_original_offset(const struct pc_translation *translation,
                            const struct pc_moved_part *part, uint64_t address, bool is_source);

#endif
