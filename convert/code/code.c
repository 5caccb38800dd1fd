#include "code/code.h"

#include "binary/parts.h"

struct decoded_block {
    struct pc_code code;
    struct pc_directory *directory; /* of the instructions, which it follows in memory */
    struct pc_instruction instructions[];
};

static struct profconv_error *add_block(struct pc_code_map *map, struct pc_interval section,
                                        uint64_t start)
{
    struct pc_code_block *last =
        map->blocks.count ? &map->blocks.items[map->blocks.count - 1] : NULL;
    if (last && last->start == start)
        return NULL;
    if (last)
        last->end = pc_min(last->end, start);
    return pc_vector_push(
        &map->blocks,
        {.start = start, .end = section.end, .section = &map->file->sections[section.owner]});
}

static struct profconv_error *add_blocks(struct pc_code_map *map, struct pc_interval section,
                                         const struct pc_symbols *symbols)
{
    /* A call through the procedure linkage table leaves the binary. */
    if (pc_text_starts_with(pc_text_of(map->file->sections[section.owner].name), ".plt"))
        return NULL;
    if (symbols->count == 0)
        return add_block(map, section, section.start);
    for (size_t i = pc_symbols_from(symbols->items, symbols->count, section.start);
         i < symbols->count && symbols->items[i].address < section.end; i++)
        PC_TRY(add_block(map, section, symbols->items[i].address));
    return NULL;
}

struct profconv_error *pc_code_map_init(struct pc_code_map *map, const struct pc_elf_file *file,
                                        const struct pc_machine *machine,
                                        const struct pc_symbols *symbols)
{
    *map = (struct pc_code_map){.file = file, .machine = machine};
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *header = &file->sections[i].header;
        uint64_t end = pc_saturating_add(header->sh_addr, header->sh_size);
        if ((header->sh_flags & SHF_EXECINSTR) && (header->sh_flags & SHF_ALLOC))
            PC_TRY(pc_vector_push(&map->sections, {header->sh_addr, end, i}));
    }
    PC_TRY(pc_intervals_flatten(&map->sections, PC_FIRST_OWNER_WINS));
    for (size_t i = 0; i < map->sections.count; i++)
        PC_TRY(add_blocks(map, map->sections.items[i], symbols));
    return pc_directory_create(map->blocks.items, map->blocks.count, sizeof *map->blocks.items,
                               &map->directory);
}

void pc_code_map_deinit(struct pc_code_map *map)
{
    for (size_t i = 0; i < map->blocks.count; i++)
        pc_lazy_deinit(&map->blocks.items[i].decoded);
    free(map->blocks.items);
    free(map->directory);
    free(map->sections.items);
}

bool pc_is_in_code(const struct pc_code_map *map, uint64_t address)
{
    size_t at = pc_intervals_from(&map->sections, address);
    return at < map->sections.count && map->sections.items[at].start <= address;
}

static struct profconv_error *lacks_code(const struct pc_code_map *map)
{
    return pc_error_in_file(pc_error(UNSUPPORTED,
                                     "a debug file, which holds no code; give the executable "
                                     "with --binary and this file with --debug-binary"),
                            map->file->path);
}

struct profconv_error *pc_binary_require_code(const struct profconv_binary *binary)
{
    const struct pc_code_map *map = &binary->code;
    for (size_t i = 0; i < map->sections.count; i++) {
        if (map->file->sections[map->sections.items[i].owner].header.sh_type != SHT_NOBITS)
            return NULL;
    }
    return map->sections.count ? lacks_code(map) : NULL;
}

struct profconv_error *pc_code_block_read(const struct pc_code_map *map,
                                          const struct pc_code_block *block, char **ret,
                                          size_t *ret_size)
{
    const Elf64_Shdr *header = &block->section->header;
    if (header->sh_type == SHT_NOBITS)
        return lacks_code(map);
    PC_TRY(pc_elf_check_section(map->file, block->section));
    uint64_t offset = block->start - header->sh_addr;
    size_t size =
        pc_min(block->end - block->start + PC_MAX_INSTRUCTION_SIZE, header->sh_size - offset);
    PC_FREED char *bytes = NULL;
    PC_TRY(pc_new(&bytes, size));
    PC_TRY(pc_elf_read(map->file, block->section, offset, bytes, size));
    *ret = pc_take(&bytes);
    *ret_size = size;
    return NULL;
}

static struct profconv_error *decode_block(const struct pc_code_map *map,
                                           const struct pc_code_block *block,
                                           const struct decoded_block **ret)
{
    PC_FREED char *bytes = NULL;
    size_t size = 0;
    PC_TRY(pc_code_block_read(map, block, &bytes, &size));
    PC_FREED pc_instructions found = {0};
    PC_TRY(pc_vector_reserve(&found, size / 3 + 1));
    PC_TRY(map->machine->decode((struct pc_text){bytes, size}, block->end - block->start,
                                block->start, &found));

    struct decoded_block *decoded = malloc(sizeof *decoded + found.count * sizeof *found.items +
                                           pc_directory_size(found.count));
    if (!decoded)
        return pc_out_of_memory();
    decoded->code = (struct pc_code){block->start, block->end, decoded->instructions, found.count};
    memcpy(decoded->instructions, found.items, found.count * sizeof *found.items);
    decoded->directory = (struct pc_directory *)&decoded->instructions[found.count];
    pc_directory_fill(decoded->directory, found.items, found.count, sizeof *found.items);
    *ret = pc_lazy_set(&block->decoded, decoded);
    return NULL;
}

static struct profconv_error *code_of(const struct pc_code_map *map, size_t index,
                                      const struct decoded_block **ret)
{
    *ret = pc_lazy_get(&map->blocks.items[index].decoded);
    return *ret ? NULL : decode_block(map, &map->blocks.items[index], ret);
}

struct profconv_error *pc_binary_code_from(const struct profconv_binary *binary, uint64_t address,
                                           const struct pc_code **ret)
{
    const struct pc_code_map *map = &binary->code;
    size_t index = pc_look_up(map->directory, map->blocks.items, address);
    index -= index && address < map->blocks.items[index - 1].end;
    const struct decoded_block *decoded = NULL;
    if (index < map->blocks.count)
        PC_TRY(code_of(map, index, &decoded));
    *ret = decoded ? &decoded->code : NULL;
    return NULL;
}

struct profconv_error *pc_binary_instruction_at(const struct profconv_binary *binary,
                                                uint64_t address, const struct pc_instruction **ret)
{
    const struct pc_code_map *map = &binary->code;
    size_t blocks = pc_look_up(map->directory, map->blocks.items, address);
    *ret = NULL;
    if (blocks == 0 || address >= map->blocks.items[blocks - 1].end)
        return NULL;
    const struct decoded_block *code = NULL;
    PC_TRY(code_of(map, blocks - 1, &code));
    size_t count = pc_look_up(code->directory, code->instructions, address);
    if (count && code->instructions[count - 1].address == address)
        *ret = &code->instructions[count - 1];
    return NULL;
}

struct profconv_error *pc_binary_instruction_before(const struct profconv_binary *binary,
                                                    uint64_t address,
                                                    const struct pc_instruction **ret)
{
    const struct pc_code_map *map = &binary->code;
    *ret = NULL;
    for (size_t i = address ? pc_look_up(map->directory, map->blocks.items, address - 1) : 0;
         i && !*ret; i--) {
        const struct decoded_block *code = NULL;
        PC_TRY(code_of(map, i - 1, &code));
        size_t count = pc_look_up(code->directory, code->instructions, address - 1);
        if (count)
            *ret = &code->instructions[count - 1];
    }
    return NULL;
}
