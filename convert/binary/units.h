/* Compile units: which one an address belongs to, and the functions and lines of each. */
#ifndef PC_BINARY_UNITS_H
#define PC_BINARY_UNITS_H

#include "binary/line_table.h"
#include "binary/split_units.h"

/* One range of a subprogram, or the extent of a symbol. */
struct pc_piece {
    struct pc_function_range range; /* complete once `has_function` is set */
    atomic_bool has_function;
    bool is_first; /* of its subprogram's ranges */
    struct pc_text name;
    uint64_t entry_offset;          /* of the subprogram; 0 for a symbol */
    struct pc_piece *next_namesake; /* in the same unit */
    struct pc_lazy spans;
};

struct pc_named_pieces {
    struct pc_text key;
    struct pc_piece *first;
};
PC_DEFINE_TABLE(pc_pieces_by_name, struct pc_named_pieces, pc_text_hash, pc_text_equal);

typedef PC_VECTOR(struct pc_piece) pc_pieces;

/* The last of sorted pieces with the nearest start at or below `address`, or NULL. */
static inline struct pc_piece *pc_nearest_piece(const pc_pieces *pieces, uint64_t address)
{
    size_t count = pc_count_up_to(pieces->items, pieces->count, address);
    return count ? &pieces->items[count - 1] : NULL;
}

/* Work that one thread does while the others who need it wait. It is tried again after a failure.
 */
struct pc_once {
    pthread_mutex_t lock;
    atomic_bool is_done;
};

struct pc_unit {
    uint64_t offset;              /* of its root entry, or of its skeleton's */
    struct pc_skeleton *skeleton; /* NULL unless it is split */
    size_t first_interval;        /* of the chain through pc_units.next_interval */

    struct pc_once scan;
    struct pc_split_unit split;
    bool is_from_gcc;
    pc_pieces pieces; /* by start, and then in the order of their entries */
    struct pc_pieces_by_name by_name;
    PC_VECTOR(uint64_t) discarded; /* the entries of subprograms that the linker left out */
    struct pc_lazy external_spans;

    struct pc_once lines_read;
    struct pc_line_table *lines; /* NULL where it has none */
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
void pc_units_deinit(struct pc_units *units);

/* NULL where there is none. */
struct pc_unit *pc_unit_at(const struct profconv_binary *binary, uint64_t address);

/* These fill in the unit's pieces, and its lines. */
struct profconv_error *pc_unit_scan(const struct profconv_binary *binary, struct pc_unit *unit);
struct profconv_error *pc_unit_read_lines(const struct profconv_binary *binary,
                                          struct pc_unit *unit);

/* Where the entries of a scanned unit are. */
const struct pc_debug_source *pc_unit_source(const struct profconv_binary *binary,
                                             const struct pc_unit *unit, uint64_t *ret_root);

#endif
