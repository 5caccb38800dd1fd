/* One ELF file: its headers, and its sections as they are asked for. */
#ifndef PC_OBJECT_ELF_FILE_H
#define PC_OBJECT_ELF_FILE_H

#include "binary/binary.h"
#include "object/lazy.h"
#include "support/base/arena.h"

#include <elf.h>

struct pc_section {
    const char *name;
    Elf64_Shdr header;
    struct pc_lazy content;
};

struct pc_elf_file {
    const char *path;
    int fd;
    uint64_t size;
    uint16_t type, machine;
    struct pc_section *sections;
    size_t section_count;
    struct pc_segment *segments; /* the loadable ones */
    size_t segment_count;
    struct pc_text build_id;
    const char *debug_link; /* NULL: it has no .gnu_debuglink */
    uint32_t debug_link_crc;
    struct pc_arena arena;
};

/* Refuses all but 64-bit little-endian files. */
struct profconv_error *pc_elf_open(const char *path, struct pc_elf_file **ret);
void pc_elf_close(struct pc_elf_file *file);
PC_DEFINE_OWNER(elf, struct pc_elf_file, pc_elf_close);

/* NULL unless the file holds bytes for it. `file` may be NULL. */
const struct pc_section *pc_elf_section(const struct pc_elf_file *file, const char *name);

bool pc_section_is_compressed(const struct pc_section *section);

/* A whole section, decompressed, which the file keeps. NULs follow it, so that a last string
 * without one still ends. A NULL section is empty. */
struct profconv_error *pc_elf_content(const struct pc_elf_file *file,
                                      const struct pc_section *section, struct pc_text *ret);

/* Does the work of pc_elf_content for several sections on all workers. Put the largest first. */
struct profconv_error *pc_elf_preload(const struct profconv_session *session,
                                      const struct pc_elf_file *file,
                                      const struct pc_section *const *sections, size_t count);

/* Fails if the section's header points outside the file. */
struct profconv_error *pc_elf_check_section(const struct pc_elf_file *file,
                                            const struct pc_section *section);

/* Part of a checked section, as it is stored. */
struct profconv_error *pc_elf_read(const struct pc_elf_file *file, const struct pc_section *section,
                                   uint64_t offset, void *buffer, size_t size);

#endif
