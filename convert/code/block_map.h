/* Block address maps: where the compiler's basic blocks lie, and the ids by which it knows them.
 *
 * Reading checks every record and keeps only where its code lies. A function's blocks are decoded
 * again when they are asked for, so memory follows the functions that ran. */
#ifndef PC_CODE_BLOCK_MAP_H
#define PC_CODE_BLOCK_MAP_H

#include "object/object.h"
#include "support/io/cursor.h"

#define PC_BLOCK_MAP_SECTION ".llvm_bb_addr_map"

/* Of one function. Its code is also limited to 4 GiB. */
#define PC_MAX_MAPPED_BLOCKS (UINT32_C(1) << 24)

struct pc_mapped_block {
    uint64_t end;  /* first, for pc_count_up_to */
    uint32_t size; /* may be 0 */
    uint32_t id;
    bool starts_part;
    bool is_landing_pad;
    bool can_fall_through;
};

typedef PC_VECTOR(struct pc_mapped_block) pc_mapped_blocks;

struct pc_block_record {
    uint64_t address; /* of the function */
    struct pc_cursor bytes;
    bool has_version;
};

/* Blocks that lie together, in order of address, up to the last that is not empty. A function that
 * was split has several parts. */
struct pc_block_part {
    size_t record;
    uint32_t first_block, block_count;
};

/* Zeroed it is empty. */
struct pc_block_map {
    PC_VECTOR(struct pc_block_record) records; /* no two have the same address */
    PC_VECTOR(struct pc_block_part) parts;
    pc_intervals by_address; /* disjoint, and owned by indexes into `parts` */
    uint32_t oldest_version; /* of the records */
};

/* Reads all maps of `file`, which may be NULL and must outlive the map. *ret must be zeroed, and
 * needs pc_block_map_deinit even after an error. */
struct profconv_error *pc_block_map_read(const struct pc_object *file, struct pc_block_map *ret);
void pc_block_map_deinit(struct pc_block_map *map);

/* NULL where the map has no code. */
const struct pc_block_part *pc_block_part_at(const struct pc_block_map *map, uint64_t address);

/* Fills an empty `ret` with the blocks of all parts, the entry first. */
struct profconv_error *pc_block_record_decode(const struct pc_block_record *record,
                                              pc_mapped_blocks *ret);

#endif
