/* Walking a tree of DWARF entries. */
#ifndef PC_DWARF_ENTRY_WALK_H
#define PC_DWARF_ENTRY_WALK_H

#include "dwarf/debug_source.h"

#include <dwarf.h>

/* Visits the entries below a root in pre-order. Unlike recursion on dwarf_siblingof, it passes
 * over each entry once, and asks libdw only for those that are wanted. One walk at a time may go on
 * in a reader. */
struct pc_entry_walk {
    struct pc_debug_reader *reader;
    Dwarf_Die entry; /* at the root, and after pc_entry_walk_fetch */
    int tag;
    bool may_have_code; /* it has an attribute for addresses */
    size_t depth;       /* 0 at the root, and again when the walk is over */

    const struct pc_known_abbreviation *abbreviation;
    bool has_entry;
    const Dwarf_CU *unit;
    uint64_t offset, unit_start, unit_end; /* in .debug_info */
    uint8_t address_size, offset_size;
};

/* Starts at the entry at `offset` in the reader's .debug_info. */
struct profconv_error *pc_entry_walk_start(struct pc_entry_walk *walk,
                                           struct pc_debug_reader *reader, uint64_t offset);

/* Moves to the next entry: a child if `descend` allows it. */
struct profconv_error *pc_entry_walk_on(struct pc_entry_walk *walk, bool descend);

/* Sets `entry`. */
struct profconv_error *pc_entry_walk_fetch(struct pc_entry_walk *walk);

#endif
