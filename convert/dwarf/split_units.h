/* Split DWARF: the units that -gsplit-dwarf leaves in .dwo files, or that a .dwp package gathers.
 */
#ifndef PC_DWARF_SPLIT_UNITS_H
#define PC_DWARF_SPLIT_UNITS_H

#include "dwarf/debug_source.h"

/* What the binary keeps of a split unit. */
struct pc_skeleton {
    uint64_t id;
    const char *name, *folder;
    uint64_t base_address, addresses_offset, ranges_offset;
};

struct profconv_error *pc_read_skeleton(struct pc_debug_reader *reader, Dwarf_Die *unit,
                                        uint64_t id, struct pc_skeleton **ret);

struct pc_package;

/* Takes `file`, even on failure. */
struct profconv_error *pc_package_open(struct pc_object *file, struct pc_package **ret);
void pc_package_close(struct pc_package *package);

/* Where split units are looked for. */
struct pc_split_origin {
    const struct pc_object *binary;
    const struct pc_debug_source *skeletons;
    const struct pc_package *package; /* may be NULL */
};

/* Zeroed it is missing. */
struct pc_split_unit {
    struct pc_object *file; /* NULL in a package */
    struct pc_debug_source *source;
    uint64_t offset; /* of its root entry */
};

/* Leaves `unit` missing unless one with the skeleton's ID is found. A program may have more
 * units than a process may have open files, so one that is to stay is PC_READ_AND_CLOSE. */
struct profconv_error *pc_split_unit_open(const struct pc_split_origin *origin,
                                          const struct pc_skeleton *skeleton, enum pc_file_use use,
                                          struct pc_split_unit *unit);
void pc_split_unit_deinit(struct pc_split_unit *unit);

#endif
