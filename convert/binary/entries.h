/* Walking a tree of DWARF entries, and reading those that stand for functions. */
#ifndef PC_BINARY_ENTRIES_H
#define PC_BINARY_ENTRIES_H

#include "binary/debug_source.h"
#include "binary/intervals.h"

#include <dwarf.h>

/* Visits the entries below a root in pre-order. Unlike recursion on dwarf_siblingof, it passes
 * over each entry once. */
struct pc_walk {
    struct pc_debug_reader *reader;
    Dwarf_Die entry;
    int tag;
    bool may_have_code; /* it has an attribute for addresses */
    size_t depth;       /* 0 at the root, and again when the walk is over */
};

/* Starts at the entry at `offset` in the reader's .debug_info. */
struct profconv_error *pc_walk_start(struct pc_walk *walk, struct pc_debug_reader *reader,
                                     uint64_t offset);

/* Moves to the next entry: a child if `descend` allows it. */
struct profconv_error *pc_walk_on(struct pc_walk *walk, bool descend);

/* The attributes of a unit, subprogram or inlined subroutine. Absent ones have the code 0. */
struct pc_attributes {
    Dwarf_Attribute low_pc, high_pc, ranges;
    Dwarf_Attribute origin, linkage_name, name, decl_line;
    Dwarf_Attribute call_line, call_column, discriminator;
};

struct profconv_error *pc_read_attributes(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                          struct pc_attributes *ret);

/* 0 for one that is absent or no number. */
uint64_t pc_attribute_number(Dwarf_Attribute *attribute);

/* Appends the entry's non-empty address ranges, with the given owner. */
struct profconv_error *pc_read_ranges(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                      struct pc_attributes *attributes, size_t owner,
                                      pc_intervals *ranges);

/* Completes the entry's own name and line from its abstract origin and its specification. */
struct profconv_error *pc_read_declaration(struct pc_debug_reader *reader,
                                           struct pc_attributes *attributes,
                                           struct pc_declaration *ret);

static inline struct pc_text pc_declared_name(const struct pc_declaration *declaration)
{
    return declaration->linkage_name.length ? declaration->linkage_name : declaration->plain_name;
}

/* The entry's own string attribute, or "". */
struct profconv_error *pc_read_text(struct pc_debug_reader *reader, Dwarf_Die *entry, unsigned code,
                                    struct pc_text *ret);

#endif
