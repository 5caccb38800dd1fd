/* What a binary's code holds: instructions, and the pseudo probes on them.
 *
 * The executable sections are cut at each symbol into blocks. A block is read and decoded when an
 * address in it is first asked for, by whichever thread gets there, so work follows the samples and
 * not the binary's size. Only code/machine.h differs between processors. This folder needs an
 * object file and its symbols, and no debug information. */
#ifndef PC_CODE_CODE_H
#define PC_CODE_CODE_H

#include "code/machine.h"
#include "object/object.h"

/* The instructions from one symbol to the next, decoded on first use. Bytes that do not decode
 * leave a gap. */
struct pc_code {
    uint64_t start, end;
    const struct pc_instruction *instructions;
    size_t count;
};

struct pc_code_block {
    uint64_t start, end;
    const struct pc_section *section;
    struct pc_lazy decoded;
};

struct pc_code_map {
    const struct pc_object *file;
    const struct pc_machine *machine;
    PC_VECTOR(struct pc_code_block) blocks;
    struct pc_directory *directory; /* of the blocks */
};

struct profconv_error *pc_code_map_init(struct pc_code_map *map, const struct pc_object *file,
                                        const pc_symbols *symbols);
void pc_code_map_deinit(struct pc_code_map *map);

/* Refuses a debug file, which has the layout of the code but not its bytes. */
struct profconv_error *pc_code_require_bytes(const struct pc_code_map *map);

/* The code that holds `address`, or else the first after it. NULL past the last. */
struct profconv_error *pc_code_from(const struct pc_code_map *map, uint64_t address,
                                    const struct pc_code **ret);

/* The instruction that starts exactly there, or NULL. */
struct profconv_error *pc_instruction_at(const struct pc_code_map *map, uint64_t address,
                                         const struct pc_instruction **ret);

/* The last instruction that starts below `address`, or NULL. */
struct profconv_error *pc_instruction_before(const struct pc_code_map *map, uint64_t address,
                                             const struct pc_instruction **ret);

/* The block's bytes, and what its last instruction may need of those that follow. */
struct profconv_error *pc_code_block_read(const struct pc_code_map *map,
                                          const struct pc_code_block *block, char **ret,
                                          size_t *ret_size);

#endif
