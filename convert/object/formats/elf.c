/* ELF files of either class and byte order. */
#include "object/format.h"
#include "object/formats/kernel_module.h"

#include <errno.h>
#include <gelf.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

PC_DEFINE_OWNER(libelf, Elf, elf_end);

/* libelf's error numbers are private, but malloc leaves errno. */
static struct profconv_error *libelf_error(void)
{
    if (errno == ENOMEM)
        return pc_out_of_memory();
    return pc_error(MALFORMED, "damaged ELF file: %s", elf_errmsg(-1));
}

/* Looks for the build ID among some notes. Damaged ones are passed over. */
static struct profconv_error *read_notes(struct pc_object *file, Elf_Data *notes)
{
    if (!notes)
        return errno == ENOMEM ? pc_out_of_memory() : NULL;
    const char *bytes = notes->d_buf;
    GElf_Nhdr note;
    size_t name = 0;
    size_t id = 0;
    for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name, &id));) {
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
            note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            file->build_id.length = note.n_descsz;
            return pc_arena_copy_text(&file->arena, bytes + id, note.n_descsz,
                                      &file->build_id.bytes);
        }
    }
    return NULL;
}

static struct profconv_error *read_segments(struct pc_object *file, Elf *elf)
{
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0)
        return libelf_error();
    PC_TRY(pc_arena_new(&file->arena, &file->segments, count));
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return libelf_error();
        if (header.p_type == PT_LOAD)
            file->segments[file->segment_count++] =
                (struct pc_segment){header.p_vaddr, header.p_offset, header.p_filesz,
                                    header.p_memsz, (header.p_flags & PF_X) != 0};
        if (header.p_type == PT_NOTE && file->section_count == 0 && !file->build_id.length)
            PC_TRY(read_notes(
                file, elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz,
                                           header.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR)));
    }
    return NULL;
}

/* Before SHF_COMPRESSED, the name told. */
static bool has_compressed_name(const char *name)
{
    return pc_text_starts_with(pc_text_of(name), ".zdebug_");
}

static struct profconv_error *read_section(struct pc_object *file, Elf *elf, size_t index,
                                           struct pc_text names)
{
    GElf_Shdr header;
    Elf_Scn *stored = elf_getscn(elf, index);
    if (!gelf_getshdr(stored, &header))
        return libelf_error();
    struct pc_section *section = &file->sections[index];
    section->name = header.sh_name < names.length ? names.bytes + header.sh_name : "";
    section->address = header.sh_addr;
    section->offset = header.sh_offset;
    section->size = header.sh_size;
    section->type = header.sh_type;
    section->link = header.sh_link;
    section->has_address = (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC;
    section->is_code = (header.sh_flags & SHF_ALLOC) && (header.sh_flags & SHF_EXECINSTR);
    section->has_bytes = header.sh_type != SHT_NOBITS;
    section->is_compressed =
        (header.sh_flags & SHF_COMPRESSED) || has_compressed_name(section->name);
    section->is_grouped = header.sh_flags & SHF_GROUP;
    if (header.sh_type != SHT_NOTE || file->build_id.length)
        return NULL;
    return read_notes(file, elf_getdata(stored, NULL));
}

static struct profconv_error *read_sections(struct pc_object *file, Elf *elf, uint64_t offset)
{
    size_t count = 0;
    size_t names_index = 0;
    if (elf_getshdrnum(elf, &count) != 0)
        return libelf_error();
    /* libelf passes over a table that does not fit the file. */
    if (count == 0)
        return offset
                   ? pc_error(MALFORMED,
                              "truncated or damaged ELF file: its section table lies past its end")
                   : NULL;
    if (elf_getshdrstrndx(elf, &names_index) != 0 || names_index >= count)
        return pc_error(MALFORMED, "damaged ELF file: its sections have no names");
    PC_TRY(pc_arena_new(&file->arena, &file->sections, count));
    file->section_count = count;
    struct pc_text names = {0};
    PC_TRY(read_section(file, elf, names_index, names));
    PC_TRY(pc_section_content(file, &file->sections[names_index], &names));
    for (size_t i = 0; i < count; i++)
        PC_TRY(read_section(file, elf, i, names));
    return NULL;
}

/* A name, padding, and a checksum in the last four bytes. */
static struct profconv_error *read_debug_link(struct pc_object *file)
{
    struct pc_text link = {0};
    PC_TRY(pc_section_content(file, pc_object_section(file, ".gnu_debuglink"), &link));
    if (strlen(link.bytes) + sizeof file->debug_link_crc < link.length) {
        file->debug_link = link.bytes;
        file->debug_link_crc = (uint32_t)pc_object_number(
            file, link.bytes + link.length - sizeof(uint32_t), sizeof(uint32_t));
    }
    return NULL;
}

static enum pc_object_type type_of(const GElf_Ehdr *header)
{
    switch (header->e_type) {
    case ET_REL:
        return PC_RELOCATABLE_OBJECT;
    case ET_EXEC:
        return PC_FIXED_PROGRAM;
    case ET_DYN:
        return PC_MOVABLE_PROGRAM;
    default:
        return PC_OTHER_OBJECT;
    }
}

/* It sets a variable of libelf's, which other threads may be reading. */
static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static struct profconv_error *read_headers(struct pc_object *file)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    /* Given a descriptor, libelf reads from the start of the file. */
    PC_CLEANUP(pc_arena_deinit) struct pc_arena scratch = {0};
    struct pc_cursor member = {0};
    if (file->start)
        PC_TRY(pc_object_load(file, "the member", 0, file->size, &scratch, &member));
    errno = 0;
    PC_OWNED(libelf) Elf *elf = file->start ? elf_memory(pc_unconst(member.at), file->size)
                                            : elf_begin(file->fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (elf && elf_kind(elf) != ELF_K_ELF)
        return pc_error(MALFORMED, "truncated or damaged ELF file: it has no valid header");
    if (!elf || !gelf_getehdr(elf, &header))
        return libelf_error();
    file->is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    file->address_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    file->type = type_of(&header);
    file->machine = header.e_machine;
    PC_TRY(read_sections(file, elf, header.e_shoff));
    PC_TRY(read_segments(file, elf));
    PC_TRY(pc_link_kernel_module(file, elf));
    return read_debug_link(file);
}

/* The size of an ELF structure, and a member of one at `bytes`, in the file's class. */
#define SIZE_OF(file, type)                                                                        \
    ((file)->address_size == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))
#define MEMBER_AS(file, bytes, type, name)                                                         \
    pc_object_number(file, (bytes) + offsetof(type, name), sizeof((type){0}.name))
#define MEMBER(file, bytes, type, name)                                                            \
    ((file)->address_size == 8 ? MEMBER_AS(file, bytes, Elf64_##type, name)                        \
                               : MEMBER_AS(file, bytes, Elf32_##type, name))

/* The values of other symbols are offsets, such as those that GCC's LTO leaves in .debug_info. */
static bool has_address(const struct pc_object *file, uint64_t section)
{
    if (section >= pc_min(file->section_count, SHN_LORESERVE))
        return section == SHN_XINDEX;
    return file->sections[section].has_address;
}

/* What the values of a section's symbols count from. */
static uint64_t origin_of(const struct pc_object *file, uint64_t section)
{
    bool is_relative = file->type == PC_KERNEL_MODULE && section < file->section_count;
    return is_relative ? file->sections[section].address : 0;
}

static struct profconv_error *read_table(const struct pc_object *file, const char *table_name,
                                         pc_symbols *symbols)
{
    const struct pc_section *section = pc_object_section(file, table_name);
    if (!section)
        return NULL;
    if (section->link >= file->section_count)
        return pc_error(MALFORMED, "damaged ELF file: its symbols have no names");
    struct pc_text table = {0};
    struct pc_text names = {0};
    PC_TRY(pc_section_content(file, section, &table));
    PC_TRY(pc_section_content(file, &file->sections[section->link], &names));
    size_t count = table.length / SIZE_OF(file, Sym);
    PC_TRY(pc_vector_reserve(symbols, count));
    const char *source_file = "";
    for (size_t i = 0; i < count; i++) {
        const char *stored = table.bytes + i * SIZE_OF(file, Sym);
        const char *name = names.bytes + pc_min(MEMBER(file, stored, Sym, st_name), names.length);
        uint64_t info = MEMBER(file, stored, Sym, st_info);
        bool is_local = ELF64_ST_BIND(info) == STB_LOCAL;
        if (ELF64_ST_TYPE(info) == STT_FILE)
            source_file = name;
        if (has_address(file, MEMBER(file, stored, Sym, st_shndx)))
            symbols->items[symbols->count++] = (struct pc_symbol){
                .address = MEMBER(file, stored, Sym, st_value) +
                           origin_of(file, MEMBER(file, stored, Sym, st_shndx)),
                .size = MEMBER(file, stored, Sym, st_size),
                .name = pc_text_of(name),
                .source_file = is_local ? source_file : "",
                .index = (uint32_t)i,
                .is_function = ELF64_ST_TYPE(info) == STT_FUNC,
                .is_resolver = ELF64_ST_TYPE(info) == STT_GNU_IFUNC,
                .is_local = is_local,
            };
    }
    return NULL;
}

static struct profconv_error *read_symbols(const struct pc_object *file, pc_symbols *symbols)
{
    return read_table(file, ".symtab", symbols);
}

struct profconv_error *pc_elf_read_dynamic_symbols(const struct pc_object *file,
                                                   pc_symbols *symbols)
{
    return read_table(file, ".dynsym", symbols);
}

static struct profconv_error *read_compression_header(const struct pc_object *file,
                                                      const struct pc_section *section,
                                                      struct pc_packed *packed)
{
    if (has_compressed_name(section->name)) {
        packed->bytes.big_endian = true;
        PC_TRY(pc_cursor_skip(&packed->bytes, strlen("ZLIB")));
        return pc_read_u64(&packed->bytes, &packed->plain_size);
    }
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(&packed->bytes, SIZE_OF(file, Chdr), &bytes));
    uint64_t type = MEMBER(file, bytes, Chdr, ch_type);
    packed->plain_size = MEMBER(file, bytes, Chdr, ch_size);
    packed->is_zstd = type == ELFCOMPRESS_ZSTD;
    if (!packed->is_zstd && type != ELFCOMPRESS_ZLIB)
        return pc_cursor_error(&packed->bytes, UNSUPPORTED,
                               "%s is compressed with neither zlib nor zstd", section->name);
    return NULL;
}

static bool recognizes(struct pc_text first_bytes)
{
    return pc_text_starts_with(first_bytes, ELFMAG);
}

const struct pc_object_format pc_elf_format = {PC_ELF, recognizes, read_headers, read_symbols,
                                               read_compression_header};
