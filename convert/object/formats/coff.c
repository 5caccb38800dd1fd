/* COFF objects, and the PE images that are linked from them. Both are always little-endian. */
#include "object/architecture.h"
#include "object/format.h"

enum { SHORT_NAME_SIZE = 8, GUID_SIZE = 16 };
enum { SYMBOLS, STRINGS, TABLE_COUNT };
enum { MACHINE_I386 = 0x14c, MACHINE_ARM = 0x1c4 };
enum { HOLDS_CODE = 0x20, IS_UNINITIALIZED = 0x80, IS_COMDAT = 0x1000, IS_DISCARDABLE = 0x2000000 };

struct file_header {
    uint16_t machine, section_count;
    uint32_t time, symbols_offset, symbol_count;
    uint16_t image_header_size, flags;
};

/* Of an object with more sections than 16 bits can count. */
struct big_header {
    uint16_t signature[2], version, machine;
    uint32_t time;
    uint8_t class_id[GUID_SIZE];
    uint32_t unused[4], section_count, symbols_offset, symbol_count;
};

struct section_header {
    char name[SHORT_NAME_SIZE];
    uint32_t memory_size, address, file_size, offset, relocations_and_lines[3], flags;
};

/* What the three kinds of file say in their different headers. */
struct header {
    uint16_t machine;
    uint64_t section_count, sections_offset;
    uint64_t symbol_count, symbols_offset, symbol_size;
    bool is_image;
    uint64_t image_base;
    uint32_t debug_directory[2]; /* its address and size */
};

static bool is_big_object(struct pc_text first_bytes)
{
    static const char class_id[] =
        "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
    return first_bytes.length >= sizeof(struct big_header) &&
           memcmp(first_bytes.bytes, "\0\0\xff\xff", 4) == 0 &&
           memcmp(first_bytes.bytes + offsetof(struct big_header, class_id), class_id, GUID_SIZE) ==
               0;
}

static bool recognizes(struct pc_text first_bytes)
{
    struct file_header header;
    if (first_bytes.length < sizeof header)
        return false;
    memcpy(&header, first_bytes.bytes, sizeof header);
    return pc_text_starts_with(first_bytes, "MZ") || is_big_object(first_bytes) ||
           (pc_architecture_name(PC_COFF, header.machine) && header.image_header_size == 0);
}

static struct profconv_error *read_file_header(const struct pc_object *file, uint64_t offset,
                                               struct header *ret)
{
    struct file_header stored;
    PC_TRY(pc_object_copy(file, "the COFF header", offset, &stored, sizeof stored));
    *ret = (struct header){stored.machine,
                           stored.section_count,
                           offset + sizeof stored + stored.image_header_size,
                           stored.symbol_count,
                           stored.symbols_offset,
                           .symbol_size = 18};
    return NULL;
}

static struct profconv_error *read_image_header(const struct pc_object *file, struct header *ret)
{
    enum { SIGNATURE_POINTER = 0x3c, PE32_PLUS = 0x20b, DEBUG_DIRECTORY = 6 };
    uint32_t offset = 0;
    char signature[4];
    PC_TRY(pc_object_copy(file, "the DOS header", SIGNATURE_POINTER, &offset, sizeof offset));
    PC_TRY(pc_object_copy(file, "the PE signature", offset, signature, sizeof signature));
    if (memcmp(signature, "PE\0", sizeof signature) != 0)
        return pc_error(MALFORMED, "damaged PE file: it has no signature");
    PC_TRY(read_file_header(file, offset + sizeof signature, ret));

    char fields[240] = {0};
    uint64_t start = offset + sizeof signature + sizeof(struct file_header);
    PC_TRY(pc_object_copy(file, "the PE header", start, fields,
                          pc_min(sizeof fields, ret->sections_offset - start)));
    bool is_wide = pc_load_u16(fields) == PE32_PLUS;
    const char *directories = fields + (is_wide ? 112 : 96);
    ret->is_image = true;
    ret->image_base = is_wide ? pc_load_u64(fields + 24) : pc_load_u32(fields + 28);
    memcpy(ret->debug_directory, directories + DEBUG_DIRECTORY * sizeof ret->debug_directory,
           sizeof ret->debug_directory);
    return NULL;
}

static struct profconv_error *read_header(const struct pc_object *file, struct header *ret)
{
    struct big_header big = {0};
    struct pc_text start = {(const char *)&big, pc_min(sizeof big, file->size)};
    PC_TRY(pc_object_copy(file, "the header", 0, &big, start.length));
    if (pc_text_starts_with(start, "MZ"))
        return read_image_header(file, ret);
    if (!is_big_object(start))
        return read_file_header(file, 0, ret);
    *ret = (struct header){big.machine,      big.section_count,  sizeof big,
                           big.symbol_count, big.symbols_offset, .symbol_size = 20};
    return NULL;
}

/* The symbols and the long names count as two more sections, so that the object keeps them. The
 * names follow the symbols, and begin with their own size. */
static struct profconv_error *add_tables(const struct pc_object *file, const struct header *header,
                                         struct pc_section tables[TABLE_COUNT])
{
    tables[SYMBOLS].name = "the symbol table";
    tables[STRINGS].name = "the string table";
    if (!header->symbols_offset)
        return NULL;
    tables[SYMBOLS].has_bytes = tables[STRINGS].has_bytes = true;
    tables[SYMBOLS].offset = header->symbols_offset;
    tables[SYMBOLS].size = header->symbol_count * header->symbol_size;
    tables[STRINGS].offset = tables[SYMBOLS].offset + tables[SYMBOLS].size;
    return pc_object_copy(file, tables[STRINGS].name, tables[STRINGS].offset, &tables[STRINGS].size,
                          sizeof(uint32_t));
}

/* An offset too large for seven decimal digits is written in base 64. */
static bool take_name_offset(struct pc_text name, uint64_t *ret)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!pc_take_prefix(&name, "//"))
        return pc_take_prefix(&name, "/") && pc_take_decimal(&name, ret);
    for (size_t i = 0; i < name.length; i++) {
        const char *digit = strchr(digits, name.bytes[i]);
        if (!digit)
            return false;
        *ret = *ret * 64 + (uint64_t)(digit - digits);
    }
    return true;
}

static struct profconv_error *read_section_name(struct pc_object *file,
                                                const struct section_header *stored,
                                                struct pc_text strings, const char **ret)
{
    enum { MAX_CUT_NAME = 64 }; /* so that sections which share a long name copy little */
    struct pc_text name = {stored->name, strnlen(stored->name, SHORT_NAME_SIZE)};
    uint64_t offset = 0;
    bool is_long = take_name_offset(name, &offset);
    if (is_long && offset >= strings.length)
        return pc_error(MALFORMED,
                        "damaged COFF file: a section's name lies outside the string table");
    if (is_long)
        name =
            (struct pc_text){strings.bytes + offset, strnlen(strings.bytes + offset, MAX_CUT_NAME)};
    const char *cut = pc_text_find(name, "$");
    *ret = name.bytes;
    if (is_long && !cut)
        return NULL;
    return pc_arena_copy_text(&file->arena, name.bytes,
                              cut ? (size_t)(cut - name.bytes) : name.length, ret);
}

static struct profconv_error *read_sections(struct pc_object *file, const struct header *header,
                                            struct pc_arena *scratch)
{
    struct pc_cursor table;
    struct pc_text strings = {0};
    struct section_header stored;
    PC_TRY(pc_object_load(file, "the section table", header->sections_offset,
                          header->section_count * sizeof stored, scratch, &table));
    PC_TRY(pc_arena_new(&file->arena, &file->sections, header->section_count + TABLE_COUNT));
    file->section_count = header->section_count + TABLE_COUNT;
    PC_TRY(add_tables(file, header, &file->sections[header->section_count]));
    PC_TRY(pc_section_content(file, &file->sections[header->section_count + STRINGS], &strings));
    for (size_t i = 0; i < header->section_count; i++) {
        struct pc_section *section = &file->sections[i];
        memcpy(&stored, table.at + i * sizeof stored, sizeof stored);
        PC_TRY(read_section_name(file, &stored, strings, &section->name));
        section->address = header->image_base + stored.address;
        section->offset = stored.offset;
        section->has_bytes = stored.offset && !(stored.flags & IS_UNINITIALIZED);
        /* An image pads what it stores, and leaves out zeros at the end. */
        section->size = stored.file_size;
        if (header->is_image && stored.memory_size)
            section->size = section->has_bytes ? pc_min(stored.memory_size, stored.file_size)
                                               : stored.memory_size;
        section->has_address = !(stored.flags & IS_DISCARDABLE);
        section->is_code = stored.flags & HOLDS_CODE;
        section->is_grouped = stored.flags & IS_COMDAT;
    }
    return NULL;
}

/* It is the GUID of the CodeView record, which is also what the profile runtime writes. */
static struct profconv_error *read_build_id(struct pc_object *file, const struct header *header,
                                            struct pc_arena *scratch)
{
    enum { CODEVIEW = 2 };
    struct {
        uint32_t flags, time, version, type, size, address, offset;
    } entry;
    struct {
        char signature[4], guid[GUID_SIZE];
    } record;
    uint64_t address = header->image_base + header->debug_directory[0];
    const struct pc_section *holder = pc_section_around(file, address);
    struct pc_cursor entries;
    if (!holder)
        return NULL;
    PC_TRY(pc_object_load(file, "the debug directory", holder->offset + (address - holder->address),
                          header->debug_directory[1], scratch, &entries));
    for (; pc_cursor_left(&entries) >= sizeof entry; entries.at += sizeof entry) {
        memcpy(&entry, entries.at, sizeof entry);
        if (entry.type != CODEVIEW || entry.size < sizeof record)
            continue;
        PC_TRY(pc_object_copy(file, "the CodeView record", entry.offset, &record, sizeof record));
        if (memcmp(record.signature, "RSDS", sizeof record.signature) != 0)
            continue;
        file->build_id.length = GUID_SIZE;
        return pc_arena_copy_text(&file->arena, record.guid, GUID_SIZE, &file->build_id.bytes);
    }
    return NULL;
}

/* An image is loaded as one piece, so a segment reaches from its base to the end of its code. */
static struct profconv_error *add_segment(struct pc_object *file, uint64_t image_base)
{
    uint64_t size = 0;
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].is_code)
            size = pc_max(size, file->sections[i].address - image_base + file->sections[i].size);
    }
    PC_TRY(pc_arena_new(&file->arena, &file->segments, 1));
    file->segments[file->segment_count++] =
        (struct pc_segment){image_base, 0, size, size, size != 0};
    return NULL;
}

static struct profconv_error *read_headers(struct pc_object *file)
{
    PC_CLEANUP(pc_arena_deinit) struct pc_arena scratch = {0};
    struct header header = {0};
    PC_TRY(read_header(file, &header));
    file->machine = header.machine;
    file->address_size = header.machine == MACHINE_I386 || header.machine == MACHINE_ARM ? 4 : 8;
    file->type = header.is_image ? PC_MOVABLE_PROGRAM : PC_RELOCATABLE_OBJECT;
    PC_TRY(read_sections(file, &header, &scratch));
    if (!header.is_image)
        return NULL;
    PC_TRY(add_segment(file, header.image_base));
    return read_build_id(file, &header, &scratch);
}

struct __attribute__((packed)) symbol {
    char name[SHORT_NAME_SIZE]; /* or four zeros and an offset among the strings */
    uint32_t value;
    uint16_t section, type;
    uint8_t storage_class, auxiliary_count;
};

/* Only an image's symbols have addresses. None has a size. */
static struct profconv_error *read_symbols(const struct pc_object *file, pc_symbols *symbols)
{
    enum { FUNCTION_TYPE = 0x20 };
    if (file->type == PC_RELOCATABLE_OBJECT)
        return NULL;
    const struct pc_section *tables = &file->sections[file->section_count - TABLE_COUNT];
    struct pc_text stored = {0};
    struct pc_text strings = {0};
    PC_TRY(pc_section_content(file, &tables[SYMBOLS], &stored));
    PC_TRY(pc_section_content(file, &tables[STRINGS], &strings));
    struct symbol symbol;
    for (size_t i = 0; i < stored.length / sizeof symbol; i += 1U + symbol.auxiliary_count) {
        const char *bytes = stored.bytes + i * sizeof symbol;
        memcpy(&symbol, bytes, sizeof symbol);
        bool is_function = symbol.type == FUNCTION_TYPE;
        /* Other symbols with auxiliary records stand for sections and source files. */
        if (symbol.section == 0 || symbol.section > file->section_count ||
            !file->sections[symbol.section - 1].has_address ||
            (symbol.auxiliary_count && !is_function))
            continue;
        struct pc_text name = {bytes, strnlen(bytes, SHORT_NAME_SIZE)};
        if (pc_load_u32(bytes) == 0)
            name = pc_text_of(strings.bytes + pc_min(pc_load_u32(bytes + 4), strings.length));
        PC_TRY(pc_vector_push(symbols,
                              {.address = file->sections[symbol.section - 1].address + symbol.value,
                               .name = name,
                               .index = (uint32_t)i,
                               .is_function = is_function}));
    }
    return NULL;
}

const struct pc_object_format pc_coff_format = {PC_COFF, recognizes, read_headers, read_symbols,
                                                NULL};
