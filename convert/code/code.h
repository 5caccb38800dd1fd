/* The executable sections, cut at each symbol into blocks that are decoded on first use. */
#ifndef PC_CODE_CODE_H
#define PC_CODE_CODE_H

#include "code/machine.h"
#include "model/address_counts/address_counts.h"
#include "object/intervals.h"
#include "object/symbols.h"

struct pc_code_block {
    uint64_t start, end;
    const struct pc_section *section;
    struct pc_lazy decoded;
};

struct pc_code_map {
    const struct pc_elf_file *file;
    const struct pc_machine *machine;
    pc_intervals sections; /* owned by their index in the file */
    PC_VECTOR(struct pc_code_block) blocks;
    struct pc_directory *directory; /* of the blocks */
};

struct profconv_error *pc_code_map_init(struct pc_code_map *map, const struct pc_elf_file *file,
                                        const struct pc_machine *machine,
                                        const struct pc_symbols *symbols);
void pc_code_map_deinit(struct pc_code_map *map);

/* Linkers leave the debug information of code that they discard, with an address that fails this.
 */
bool pc_is_in_code(const struct pc_code_map *map, uint64_t address);

/* That address is usually 0, so discarded code may cover the one that stands for other files. */
static inline bool pc_covers_external_address(uint64_t start, uint64_t end)
{
    return start <= PC_EXTERNAL_ADDRESS && PC_EXTERNAL_ADDRESS < end;
}

static inline struct pc_interval pc_external_interval(size_t owner)
{
    return (struct pc_interval){PC_EXTERNAL_ADDRESS, PC_EXTERNAL_ADDRESS + 1, owner};
}

/* The block's bytes, and what its last instruction may need of those that follow. */
struct profconv_error *pc_code_block_read(const struct pc_code_map *map,
                                          const struct pc_code_block *block, char **ret,
                                          size_t *ret_size);

#endif
