/* Reading the DWARF entries that stand for units and functions. */
#ifndef PC_DWARF_ENTRIES_H
#define PC_DWARF_ENTRIES_H

#include "dwarf/entry_walk.h"
#include "dwarf/forms.h"

/* The attributes of a unit, subprogram or inlined subroutine. Absent ones have the code 0. */
struct pc_attributes {
    Dwarf_Attribute low_pc, high_pc, ranges;
    Dwarf_Attribute origin, linkage_name, name, decl_line;
    Dwarf_Attribute call_file, call_line, call_column, discriminator;
};

/* Of the walk's entry, which this fetches. */
struct profconv_error *pc_read_attributes(struct pc_entry_walk *walk, struct pc_attributes *ret);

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
