/* Mach-O files of one architecture. */
#include "object/format.h"

#define MAGIC_32 UINT32_C(0xfeedface)
#define MAGIC_64 UINT32_C(0xfeedfacf)
#define HOLDS_INSTRUCTIONS UINT32_C(0x80000400)

enum { MH_OBJECT = 1, MH_EXECUTE = 2, MH_DYLIB = 6, MH_BUNDLE = 8, MH_DSYM = 10 };
enum { LC_SEGMENT = 1, LC_SEGMENT_64 = 0x19, LC_UUID = 0x1b };
enum { S_ZEROFILL = 1, S_GB_ZEROFILL = 0xc, S_THREAD_LOCAL_ZEROFILL = 0x12, SECTION_TYPE = 0xff };
enum { S_ATTR_DEBUG = 0x02000000 };
enum { NAME_SIZE = 16, UUID_SIZE = 16 };

#define WORDS(count) ((count) * sizeof(uint32_t))

typedef PC_VECTOR(struct pc_section) sections;

static bool is_magic(uint32_t word)
{
    return word == MAGIC_32 || word == MAGIC_64;
}

static bool recognizes(struct pc_text first_bytes)
{
    uint32_t word = first_bytes.length >= sizeof word ? pc_load_u32(first_bytes.bytes) : 0;
    return is_magic(word) || is_magic(__builtin_bswap32(word));
}

/* DWARF's sections go by the names that they have in ELF, of which one does not fit here. */
static const char *usual_name(char *name)
{
    if (strcmp(name, "__debug_str_offs") == 0)
        return ".debug_str_offsets";
    if (!pc_text_starts_with(pc_text_of(name), "__debug_"))
        return name;
    name[1] = '.';
    return name + 1;
}

static struct profconv_error *read_section(struct pc_object *file, struct pc_cursor *segment,
                                           struct pc_section *section)
{
    const uint8_t *names = NULL; /* its own, and its segment's */
    uint32_t flags = 0;
    PC_TRY(pc_read_bytes(segment, NAME_SIZE + NAME_SIZE, &names));
    PC_TRY(pc_arena_copy_text(&file->arena, (const char *)names, NAME_SIZE, &section->name));
    section->name = usual_name(pc_unconst(section->name));
    PC_TRY(pc_read_uint(segment, file->address_size, &section->address));
    PC_TRY(pc_read_uint(segment, file->address_size, &section->size));
    PC_TRY(pc_read_uint(segment, WORDS(1), &section->offset));
    PC_TRY(pc_cursor_skip(segment, WORDS(3))); /* alignment and relocations */
    PC_TRY(pc_read_u32(segment, &flags));
    uint32_t type = flags & SECTION_TYPE;
    section->has_address = !(flags & S_ATTR_DEBUG);
    section->is_code = flags & HOLDS_INSTRUCTIONS;
    /* A debug file keeps the program's section headers, with an offset of 0. */
    section->has_bytes = section->offset && type != S_ZEROFILL && type != S_GB_ZEROFILL &&
                         type != S_THREAD_LOCAL_ZEROFILL;
    return pc_cursor_skip(segment, file->address_size == 8 ? WORDS(3) : WORDS(2));
}

static struct profconv_error *read_segment(struct pc_object *file, struct pc_cursor *segment,
                                           sections *found)
{
    uint32_t count = 0;
    /* Its name, its extent in memory and in the file, and its protections. */
    PC_TRY(pc_cursor_skip(segment, NAME_SIZE + (size_t)4 * file->address_size + WORDS(2)));
    PC_TRY(pc_read_u32(segment, &count));
    PC_TRY(pc_cursor_skip(segment, WORDS(1)));
    for (uint32_t i = 0; i < count; i++) {
        PC_TRY(pc_vector_append(found, NULL, 1));
        PC_TRY(read_section(file, segment, &found->items[found->count - 1]));
    }
    return NULL;
}

static struct profconv_error *read_command(struct pc_object *file, struct pc_cursor *commands,
                                           sections *found)
{
    uint32_t type = 0;
    uint32_t size = 0;
    struct pc_cursor command;
    PC_TRY(pc_read_u32(commands, &type));
    PC_TRY(pc_read_u32(commands, &size));
    if (size < WORDS(2))
        return pc_cursor_error(commands, MALFORMED,
                               "damaged Mach-O file: a load command of %u bytes", size);
    PC_TRY(pc_read_part(commands, size - WORDS(2), &command));
    if (type == (file->address_size == 8 ? LC_SEGMENT_64 : LC_SEGMENT))
        return read_segment(file, &command, found);
    if (type == LC_UUID && pc_cursor_left(&command) >= UUID_SIZE)
        file->build_id = (struct pc_text){(const char *)command.at, UUID_SIZE};
    return NULL;
}

static enum pc_object_type type_of(uint64_t type)
{
    if (type == MH_OBJECT)
        return PC_RELOCATABLE_OBJECT;
    bool is_linked = type == MH_EXECUTE || type == MH_DYLIB || type == MH_BUNDLE || type == MH_DSYM;
    return is_linked ? PC_MOVABLE_PROGRAM : PC_OTHER_OBJECT;
}

static struct profconv_error *read_headers(struct pc_object *file)
{
    enum { MAGIC, MACHINE, SUBTYPE, TYPE, COMMAND_COUNT, COMMANDS_SIZE, FLAGS, WORD_COUNT };
    uint32_t header[WORD_COUNT];
    PC_TRY(pc_object_copy(file, "the Mach-O header", 0, header, sizeof header));
    file->is_big_endian = !is_magic(header[MAGIC]);
    for (size_t i = 0; i < WORD_COUNT; i++)
        header[i] = (uint32_t)pc_object_number(file, &header[i], WORDS(1));
    file->address_size = header[MAGIC] == MAGIC_64 ? 8 : 4;
    file->machine = header[MACHINE];
    file->type = type_of(header[TYPE]);

    struct pc_cursor commands;
    PC_FREED sections found = {0};
    PC_TRY(pc_object_load(file, "the list of load commands",
                          sizeof header + pc_padding(sizeof header, file->address_size),
                          header[COMMANDS_SIZE], &file->arena, &commands));
    for (uint32_t i = 0; i < header[COMMAND_COUNT]; i++)
        PC_TRY(read_command(file, &commands, &found));
    PC_TRY(pc_arena_copy(&file->arena, &file->sections, found.items, found.count));
    file->section_count = found.count;
    return NULL;
}

const struct pc_object_format pc_mach_o_format = {PC_MACH_O, recognizes, read_headers, NULL, NULL};
