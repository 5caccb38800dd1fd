/* The values of attributes. Those of a split unit index tables that libdw cannot be given: it joins
 * a skeleton only to a file that it has found and mapped itself, and before 0.191 to no package. So
 * they are looked up here, and all others by libdw. */
#ifndef PC_DWARF_FORMS_H
#define PC_DWARF_FORMS_H

#include "dwarf/debug_source.h"

#include <dwarf.h>

/* 0 for one that is absent or no number. */
uint64_t pc_attribute_number(Dwarf_Attribute *attribute);

/* An offset or an index as it is stored, which libdw would check against a section or resolve. 0
 * for one that is absent or neither. */
uint64_t pc_attribute_offset(Dwarf_Attribute *attribute);

/* A string, which is followed by a NUL and lasts as long as the source. */
struct profconv_error *pc_attribute_text(struct pc_debug_reader *reader, Dwarf_Attribute *attribute,
                                         struct pc_text *ret);

bool pc_attribute_is_address(Dwarf_Attribute *attribute);
struct profconv_error *pc_attribute_address(struct pc_debug_reader *reader,
                                            Dwarf_Attribute *attribute, uint64_t *ret);

struct profconv_error *pc_attribute_entry(struct pc_debug_reader *reader,
                                          Dwarf_Attribute *attribute, Dwarf_Die *ret);

/* Appends the non-empty ranges of the entry's DW_AT_ranges, with the given owner. */
struct profconv_error *pc_attribute_ranges(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                           Dwarf_Attribute *attribute, size_t owner,
                                           pc_intervals *ranges);

#endif
