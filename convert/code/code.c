#include "code/code.h"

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
                                         const pc_symbols *symbols)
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

/* NULL for a processor whose instructions cannot be decoded. */
static const struct pc_machine *machine_of(const struct pc_object *file)
{
    if (file->processor == PC_X86_64)
        return &pc_x86_64;
    return file->processor == PC_AARCH64 ? &pc_aarch64 : NULL;
}

struct profconv_error *pc_code_map_init(struct pc_code_map *map, const struct pc_object *file,
                                        const pc_symbols *symbols)
{
    *map = (struct pc_code_map){.file = file, .machine = machine_of(file)};
    for (size_t i = 0; i < file->code.count; i++)
        PC_TRY(add_blocks(map, file->code.items[i], symbols));
    return pc_directory_create(map->blocks.items, map->blocks.count, sizeof *map->blocks.items,
                               &map->directory);
}

void pc_code_map_deinit(struct pc_code_map *map)
{
    for (size_t i = 0; i < map->blocks.count; i++)
        pc_lazy_deinit(&map->blocks.items[i].decoded);
    free(map->blocks.items);
    free(map->directory);
}

static struct profconv_error *lacks_code(const struct pc_code_map *map)
{
    return pc_error_in_file(
        pc_error(UNSUPPORTED, "a debug file, which holds no code; give the executable "
                              "with `job.binary_paths` and this file with `binary.debug_binary`"),
        map->file->path);
}

struct profconv_error *pc_code_require_bytes(const struct pc_code_map *map)
{
    for (size_t i = 0; i < map->file->code.count; i++) {
        if (map->file->sections[map->file->code.items[i].owner].has_bytes)
            return NULL;
    }
    return map->file->code.count ? lacks_code(map) : NULL;
}

struct profconv_error *pc_code_block_read(const struct pc_code_map *map,
                                          const struct pc_code_block *block, char **ret,
                                          size_t *ret_size)
{
    if (!block->section->has_bytes)
        return lacks_code(map);
    PC_TRY(pc_section_check(map->file, block->section));
    uint64_t offset = block->start - block->section->address;
    size_t size =
        pc_min(block->end - block->start + PC_MAX_INSTRUCTION_SIZE, block->section->size - offset);
    PC_FREED char *bytes = NULL;
    PC_TRY(pc_new(&bytes, size));
    PC_TRY(pc_section_read(map->file, block->section, offset, bytes, size));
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

struct profconv_error *pc_code_from(const struct pc_code_map *map, uint64_t address,
                                    const struct pc_code **ret)
{
    size_t index = pc_look_up(map->directory, map->blocks.items, address);
    index -= index && address < map->blocks.items[index - 1].end;
    const struct decoded_block *decoded = NULL;
    if (index < map->blocks.count)
        PC_TRY(code_of(map, index, &decoded));
    *ret = decoded ? &decoded->code : NULL;
    return NULL;
}

struct profconv_error *pc_instruction_at(const struct pc_code_map *map, uint64_t address,
                                         const struct pc_instruction **ret)
{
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

struct profconv_error *pc_instruction_before(const struct pc_code_map *map, uint64_t address,
                                             const struct pc_instruction **ret)
{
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
