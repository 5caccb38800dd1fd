/* Compile units: which one an address belongs to, and the functions and lines of each. */
#ifndef PC_DWARF_UNITS_H
#define PC_DWARF_UNITS_H

#include "dwarf/debug_info.h"
#include "dwarf/line_table.h"
#include "dwarf/split_units.h"

typedef PC_VECTOR(struct pc_subprogram_range) pc_subprogram_ranges;

/* The last of sorted ranges with the nearest start at or below `address`, or NULL. */
static inline struct pc_subprogram_range *pc_nearest_range(const pc_subprogram_ranges *ranges,
                                                           uint64_t address)
{
    size_t count = pc_count_up_to(ranges->items, ranges->count, address);
    return count ? &ranges->items[count - 1] : NULL;
}

struct pc_unit {
    uint64_t offset;              /* of its root entry, or of its skeleton's */
    struct pc_skeleton *skeleton; /* NULL unless it is split */
    size_t first_interval;        /* of the chain through pc_units.next_interval */
    bool has_code;

    /* Found by the scan. */
    uint32_t gcc_release; /* 0: another compiler made it, or none is named */
    bool is_from_gcc;
    bool is_bare; /* it has lines, but does not describe its functions */
    bool lacks_split_unit;
    struct profconv_error *fault;     /* why it is incomplete, which matters once it is sampled */
    pc_subprogram_ranges subprograms; /* by start, and then in the order of their entries */
    struct pc_arena names;            /* of the ranges, in a split unit */
    PC_VECTOR(uint64_t) discarded;    /* the entries of subprograms that the linker left out */

    /* Read when it is opened. */
    pthread_mutex_t lock;
    atomic_bool is_open;
    struct pc_split_unit split;
    struct pc_line_table *lines; /* NULL where it has none */
    const char *compiled_in;     /* the folder, where it has lines */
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

struct pc_debug_info {
    struct pc_debug_input input;
    struct pc_object *supplement_file;
    struct pc_debug_source *source, *supplement; /* NULL where there is none */
    struct pc_units units;
    atomic_bool has_warned_of_bare_lines;
};

static inline struct pc_split_origin pc_split_origin_of(const struct pc_debug_info *info)
{
    return (struct pc_split_origin){info->input.binary, info->source, info->units.package};
}

static inline struct pc_interval pc_external_interval(size_t owner)
{
    return (struct pc_interval){PC_EXTERNAL_ADDRESS, PC_EXTERNAL_ADDRESS + 1, owner};
}

/* Lists the units of info->source and the addresses that each covers. */
struct profconv_error *pc_units_index(struct pc_debug_info *info);

/* Finds their subprograms. */
struct profconv_error *pc_units_scan(struct pc_debug_info *info);

/* 0 unless this DW_AT_producer is a GCC. */
uint32_t pc_gcc_release_in(struct pc_text producer);

void pc_units_deinit(struct pc_units *units);

/* NULL where there is none. */
struct pc_unit *pc_unit_at(const struct pc_debug_info *info, uint64_t address);

/* Readies a unit for questions about frames, once. This is where its fault is reported. */
struct profconv_error *pc_unit_open(const struct pc_debug_info *info, struct pc_unit *unit);

/* Where the unit's entries are: in its split unit while that is open, else in the binary. */
const struct pc_debug_source *pc_unit_source(const struct pc_debug_info *info,
                                             const struct pc_unit *unit, uint64_t *ret_root);

#endif
