/* Compile units: which one an address belongs to, and the functions and lines of each. */
#ifndef PC_DWARF_UNITS_H
#define PC_DWARF_UNITS_H

#include "dwarf/line_table.h"
#include "dwarf/split_units.h"

/* One range of a subprogram. */
struct pc_piece {
    uint64_t start, end;
    struct pc_text name;
    uint64_t entry_offset; /* of the subprogram */
    bool is_first;         /* of its ranges */
    struct pc_lazy spans;
};

typedef PC_VECTOR(struct pc_piece) pc_pieces;

/* The last of sorted pieces with the nearest start at or below `address`, or NULL. */
static inline struct pc_piece *pc_nearest_piece(const pc_pieces *pieces, uint64_t address)
{
    size_t count = pc_count_up_to(pieces->items, pieces->count, address);
    return count ? &pieces->items[count - 1] : NULL;
}

struct pc_unit {
    uint64_t offset;              /* of its root entry, or of its skeleton's */
    struct pc_skeleton *skeleton; /* NULL unless it is split */
    size_t first_interval;        /* of the chain through pc_units.next_interval */
    bool has_code;

    /* Found by the scan. */
    bool is_from_gcc;
    bool is_bare; /* it has lines, but does not describe its functions */
    bool lacks_split_unit;
    struct profconv_error *fault;  /* why it is incomplete, which matters once it is sampled */
    pc_pieces pieces;              /* by start, and then in the order of their entries */
    struct pc_arena names;         /* of the pieces, in a split unit */
    PC_VECTOR(uint64_t) discarded; /* the entries of subprograms that the linker left out */

    /* Read when it is opened. */
    pthread_mutex_t lock;
    atomic_bool is_open;
    struct pc_split_unit split;
    struct pc_line_table *lines; /* NULL where it has none */
    struct pc_lazy external_spans;
};

/* Zeroed it is empty. */
struct pc_units {
    struct pc_unit *items; /* those that may have code, as in the file */
    size_t count;
    pc_intervals by_address;
    struct pc_directory *directory; /* of by_address; NULL without debug information */
    size_t *next_interval;          /* of the same unit; by_address.count after its last */
    struct pc_package *package;
};

/* Lists the units of binary->debug and the addresses that each covers. */
struct profconv_error *pc_units_index(struct profconv_binary *binary, const char *package_path);

/* Finds the pieces of all units, on all workers. */
struct profconv_error *pc_units_scan(const struct profconv_binary *binary);
void pc_units_deinit(struct pc_units *units);

/* NULL where there is none. */
struct pc_unit *pc_unit_at(const struct profconv_binary *binary, uint64_t address);

/* Readies a unit for questions about frames, once. This is where its fault is reported. */
struct profconv_error *pc_unit_open(const struct profconv_binary *binary, struct pc_unit *unit);

/* Where the unit's entries are: in its split unit while that is open, else in the binary. */
const struct pc_debug_source *pc_unit_source(const struct profconv_binary *binary,
                                             const struct pc_unit *unit, uint64_t *ret_root);

#endif
