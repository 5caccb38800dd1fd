#include "object/elf_file.h"

#include "support/io/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

PC_DEFINE_OWNER(libelf, Elf, elf_end);

/* libelf's error numbers are private, but malloc leaves errno. */
static struct profconv_error *libelf_error(void)
{
    if (errno == ENOMEM)
        return pc_out_of_memory();
    return pc_error(MALFORMED, "damaged ELF file: %s", elf_errmsg(-1));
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
        return offset
                   ? pc_error(MALFORMED,
                              "truncated or damaged ELF file: its section table lies past its end")
                   : NULL;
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
    errno = 0;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size <= 0 && errno == ENOMEM)
        return pc_out_of_memory();
    if (size > 0) {
        PC_TRY(pc_arena_copy_text(&file->arena, id, (size_t)size, &file->build_id.bytes));
        file->build_id.length = (size_t)size;
    }
    const char *link = dwelf_elf_gnu_debuglink(elf, &file->debug_link_crc);
    if (!link)
        return errno == ENOMEM ? pc_out_of_memory() : NULL;
    return pc_arena_copy_text(&file->arena, link, strlen(link), &file->debug_link);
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

    errno = 0;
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
