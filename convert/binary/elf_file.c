#include "binary/elf_file.h"

#include "support/files.h"
#include "support/limits.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
    CONTENT_PADDING = 16,
    /* The most that one compressed byte can stand for. */
    MAX_ZLIB_RATIO = 1032,
    MAX_ZSTD_RATIO = 32768,
};

struct content {
    size_t size;
    char bytes[];
};

PC_DEFINE_OWNER(libelf, Elf, elf_end);

static struct profconv_error *libelf_error(void)
{
    return pc_error(MALFORMED, "damaged ELF file: %s", elf_errmsg(-1));
}

static struct profconv_error *cut_short(const char *what)
{
    return pc_error(MALFORMED, "truncated or damaged ELF file: %s lies past its end", what);
}

static struct profconv_error *read_segments(struct pc_elf_file *file, Elf *elf)
{
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0)
        return libelf_error();
    const Elf64_Phdr *headers = count ? elf64_getphdr(elf) : NULL;
    if (count && !headers)
        return libelf_error();
    PC_TRY(pc_arena_new(&file->arena, &file->segments, count));
    for (size_t i = 0; i < count; i++) {
        const Elf64_Phdr *header = &headers[i];
        if (header->p_type == PT_LOAD)
            file->segments[file->segment_count++] =
                (struct pc_segment){header->p_vaddr, header->p_offset, header->p_filesz,
                                    header->p_memsz, (header->p_flags & PF_X) != 0};
    }
    return NULL;
}

static struct profconv_error *read_sections(struct pc_elf_file *file, Elf *elf, uint64_t offset)
{
    size_t count = 0;
    size_t names_index = 0;
    if (elf_getshdrnum(elf, &count) != 0)
        return libelf_error();
    /* libelf passes over a table that does not fit the file. */
    if (count == 0)
        return offset ? cut_short("the section table") : NULL;
    if (elf_getshdrstrndx(elf, &names_index) != 0 || names_index >= count)
        return pc_error(MALFORMED, "damaged ELF file: its sections have no names");
    PC_TRY(pc_arena_new(&file->arena, &file->sections, count));
    file->section_count = count;
    for (size_t i = 0; i < count; i++) {
        file->sections[i].name = "";
        if (!gelf_getshdr(elf_getscn(elf, i), &file->sections[i].header))
            return libelf_error();
    }
    struct pc_text names = {0};
    PC_TRY(pc_elf_content(file, &file->sections[names_index], &names));
    for (size_t i = 0; i < count; i++) {
        if (file->sections[i].header.sh_name < names.length)
            file->sections[i].name = names.bytes + file->sections[i].header.sh_name;
    }
    return NULL;
}

static struct profconv_error *read_identity(struct pc_elf_file *file, Elf *elf)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > 0) {
        PC_TRY(pc_arena_copy_text(&file->arena, id, (size_t)size, &file->build_id.bytes));
        file->build_id.length = (size_t)size;
    }
    const char *link = dwelf_elf_gnu_debuglink(elf, &file->debug_link_crc);
    return link ? pc_arena_copy_text(&file->arena, link, strlen(link), &file->debug_link) : NULL;
}

static struct profconv_error *read_headers(struct pc_elf_file *file)
{
    /* Without O_NONBLOCK, a path that names a pipe would wait for a writer. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return pc_error_from_errno(NULL, "open");
    if (!S_ISREG(status.st_mode))
        return pc_error(UNSUPPORTED, "not a regular file; name an ELF executable or library");
    file->size = (uint64_t)status.st_size;

    elf_version(EV_CURRENT);
    PC_OWNED(libelf) Elf *elf = elf_begin(file->fd, ELF_C_READ, NULL);
    if (!elf)
        return libelf_error();
    if (elf_kind(elf) != ELF_K_ELF)
        return pc_error(UNSUPPORTED, "not an ELF file; name the executable or shared library "
                                     "that ran, not a script or an archive");
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return libelf_error();
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return pc_error(UNSUPPORTED, "a %s ELF file; only x86-64 and AArch64 are supported",
                        header.e_ident[EI_CLASS] == ELFCLASS64 ? "big-endian" : "32-bit");
    file->type = header.e_type;
    file->machine = header.e_machine;
    PC_TRY(read_sections(file, elf, header.e_shoff));
    PC_TRY(read_segments(file, elf));
    return read_identity(file, elf);
}

struct profconv_error *pc_elf_open(const char *path, struct pc_elf_file **ret)
{
    PC_OWNED(elf) struct pc_elf_file *file = NULL;
    PC_TRY(pc_new(&file, 1));
    file->fd = -1;
    PC_TRY(pc_arena_copy_text(&file->arena, path, strlen(path), &file->path));
    PC_TRY(pc_error_in_file(read_headers(file), path));
    *ret = pc_take(&file);
    return NULL;
}

void pc_elf_close(struct pc_elf_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->section_count; i++)
        pc_lazy_deinit(&file->sections[i].content);
    pc_close_fd(&file->fd);
    pc_arena_deinit(&file->arena);
    free(file);
}

/* Before SHF_COMPRESSED, a compressed .debug_X was named .zdebug_X. */
static bool has_compressed_name(const struct pc_section *section)
{
    return pc_text_starts_with(pc_text_of(section->name), ".zdebug_");
}

bool pc_section_is_compressed(const struct pc_section *section)
{
    return (section->header.sh_flags & SHF_COMPRESSED) || has_compressed_name(section);
}

const struct pc_section *pc_elf_section(const struct pc_elf_file *file, const char *name)
{
    /* From the end, since sections of type units precede the compile unit's under the same name. */
    for (size_t i = file ? file->section_count : 0; i-- > 0;) {
        const struct pc_section *section = &file->sections[i];
        const Elf64_Shdr *header = &section->header;
        if (header->sh_type == SHT_NOBITS || header->sh_size == 0 || (header->sh_flags & SHF_GROUP))
            continue;
        if (strcmp(section->name, name) == 0 ||
            (has_compressed_name(section) && strcmp(section->name + 2, name + 1) == 0))
            return section;
    }
    return NULL;
}

struct profconv_error *pc_elf_check_section(const struct pc_elf_file *file,
                                            const struct pc_section *section)
{
    if (pc_saturating_add(section->header.sh_offset, section->header.sh_size) <= file->size)
        return NULL;
    return pc_error_in_file(cut_short(*section->name ? section->name : "a section"), file->path);
}

struct profconv_error *pc_elf_read(const struct pc_elf_file *file, const struct pc_section *section,
                                   uint64_t offset, void *buffer, size_t size)
{
    size_t got = 0;
    struct profconv_error *error =
        pc_read_fully_at(file->fd, section->header.sh_offset + offset, buffer, size, &got);
    if (!error && got < size)
        error = pc_error(IO, "it was truncated while in use");
    return pc_error_in_file(error, file->path);
}

static struct profconv_error *allocate_content(uint64_t size, struct content **ret)
{
    if (size > PC_MAX_HELD_SIZE)
        return pc_error(LIMIT, "a section of %" PRIu64 " bytes is too large", size);
    struct content *content = malloc(sizeof *content + size + CONTENT_PADDING);
    if (!content)
        return pc_out_of_memory();
    content->size = size;
    memset(content->bytes + size, 0, CONTENT_PADDING);
    *ret = content;
    return NULL;
}

static struct profconv_error *read_compression_header(const struct pc_section *section,
                                                      struct pc_cursor *cursor, Elf64_Chdr *ret)
{
    if (has_compressed_name(section)) {
        cursor->big_endian = true;
        ret->ch_type = ELFCOMPRESS_ZLIB;
        PC_TRY(pc_cursor_skip(cursor, strlen("ZLIB")));
        return pc_read_u64(cursor, &ret->ch_size);
    }
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(cursor, sizeof *ret, &bytes));
    memcpy(ret, bytes, sizeof *ret);
    return NULL;
}

static struct profconv_error *decompress(const struct pc_section *section, struct pc_cursor packed,
                                         struct content **ret)
{
    Elf64_Chdr header = {0};
    PC_TRY(read_compression_header(section, &packed, &header));
    bool is_zlib = header.ch_type == ELFCOMPRESS_ZLIB;
    if (!is_zlib && header.ch_type != ELFCOMPRESS_ZSTD)
        return pc_error(UNSUPPORTED, "%s is compressed with neither zlib nor zstd", section->name);
    size_t packed_size = pc_cursor_left(&packed);
    if (header.ch_size / (is_zlib ? MAX_ZLIB_RATIO : MAX_ZSTD_RATIO) > packed_size)
        return pc_error(MALFORMED, "%s claims more bytes than it can hold", section->name);

    PC_FREED struct content *plain = NULL;
    PC_TRY(allocate_content(header.ch_size, &plain));
    bool is_sound = false;
    if (is_zlib) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            return pc_out_of_memory();
        is_sound = libdeflate_zlib_decompress(inflater, packed.at, packed_size, plain->bytes,
                                              plain->size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    } else {
        is_sound =
            ZSTD_decompress(plain->bytes, plain->size, packed.at, packed_size) == plain->size;
    }
    if (!is_sound)
        return pc_error(MALFORMED, "the compressed data of %s is damaged", section->name);
    *ret = pc_take(&plain);
    return NULL;
}

static struct profconv_error *load_content(const struct pc_elf_file *file,
                                           const struct pc_section *section, struct content **ret)
{
    PC_TRY(pc_elf_check_section(file, section));
    PC_FREED struct content *stored = NULL;
    PC_TRY(allocate_content(section->header.sh_size, &stored));
    PC_TRY(pc_elf_read(file, section, 0, stored->bytes, stored->size));
    if (pc_section_is_compressed(section)) {
        struct pc_cursor packed = pc_cursor_over(file->path, stored->bytes, stored->size);
        packed.start_offset = section->header.sh_offset;
        return decompress(section, packed, ret);
    }
    *ret = pc_take(&stored);
    return NULL;
}

struct profconv_error *pc_elf_content(const struct pc_elf_file *file,
                                      const struct pc_section *section, struct pc_text *ret)
{
    if (!section) {
        *ret = pc_text_of("");
        return NULL;
    }
    struct content *content = pc_lazy_get(&section->content);
    if (!content) {
        PC_TRY(pc_error_in_file(load_content(file, section, &content), file->path));
        content = pc_lazy_set(&section->content, content);
    }
    *ret = (struct pc_text){content->bytes, content->size};
    return NULL;
}
