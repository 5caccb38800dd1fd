/* Object files: finding them, and their sections, segments, symbols and build IDs.
 *
 * A pc_object is the same whatever the file's format, which is known only to the row of
 * object/format.h that fills it in. Opening one reads its headers alone. Sections are read, and not
 * mapped, when they are first asked for. Nothing here knows of DWARF entries or instructions, so a
 * job that needs only names and bytes pays for nothing else. Every call is safe on several threads
 * at once. */
#ifndef PC_OBJECT_OBJECT_H
#define PC_OBJECT_OBJECT_H

#include "object/intervals.h"
#include "object/lazy.h"
#include "support/base/arena.h"
#include "support/base/session.h"
#include "support/io/cursor.h"

enum pc_container { PC_ELF, PC_MACH_O, PC_COFF, PC_WASM };

enum pc_processor { PC_OTHER_PROCESSOR, PC_X86_64, PC_AARCH64 };

enum pc_object_type {
    PC_OTHER_OBJECT,
    PC_RELOCATABLE_OBJECT,
    PC_FIXED_PROGRAM,
    PC_MOVABLE_PROGRAM, /* a shared library or a position-independent executable */
    PC_KERNEL_MODULE,   /* it reads as if it were linked */
};

/* A value for the low bits of the little-endian field at an offset. */
struct pc_relocation {
    uint64_t offset, value;
    uint8_t bits;
};

struct pc_section {
    const char *name; /* in COFF, up to the "$" by which the linker orders it */
    uint64_t address;
    uint64_t offset, size; /* in the object, so before decompression */
    uint32_t type;         /* as ELF numbers them; 0 in other formats */
    uint32_t link;         /* the index of a section that it refers to */
    bool has_address;      /* it is loaded, once for all threads */
    bool is_code;
    bool has_bytes; /* not so the code in a debug file */
    bool is_compressed;
    bool is_grouped;                   /* the linker keeps one of its kind */
    struct pc_relocation *relocations; /* by offset; every read applies them */
    size_t relocation_count;
    struct pc_lazy content;
    struct pc_lazy with_namesakes; /* its content, and that of the later sections of its name */
};

struct pc_segment {
    uint64_t address, offset, file_size, memory_size; /* as in the program header */
    bool executable;
};

struct pc_object {
    const struct pc_object_format *format;
    const char *path; /* ARCHIVE(MEMBER) for a member */
    int fd;
    uint64_t start, size; /* within the file */
    enum pc_container container;
    enum pc_object_type type;
    enum pc_processor processor;
    bool is_big_endian;
    uint8_t address_size;
    uint32_t machine; /* the format's own number for the processor */
    struct pc_section *sections;
    size_t section_count;
    pc_intervals code;           /* disjoint, and owned by indexes into `sections` */
    struct pc_segment *segments; /* the loadable ones */
    size_t segment_count;
    struct pc_text build_id;
    const char *debug_link; /* the name of its debug file, or NULL */
    uint32_t debug_link_crc;
    struct pc_arena arena;
};

/* Opens a file that is one object. */
struct profconv_error *pc_object_open(const char *path, struct pc_object **ret);
void pc_object_close(struct pc_object *file);
PC_DEFINE_OWNER(object, struct pc_object, pc_object_close);

/* The object is closed afterwards, unless it is taken with pc_take. Each has a file descriptor of
 * its own, which pc_close_fd may close once the sections have been read. */
typedef struct profconv_error *pc_object_fn(void *data, struct pc_object **object);

/* Visits the object in a file, or each object in an archive, in order. `architecture` chooses from
 * a universal file, and any other object must be built for it. It may be NULL where there is no
 * choice. */
struct profconv_error *pc_objects_visit(const char *path, const char *architecture,
                                        pc_object_fn *visit, void *data);

/* Linkers leave the debug information of code that they discard, at an address that fails this. */
bool pc_is_in_code(const struct pc_object *file, uint64_t address);

/* Sections */

/* The NULs that follow a section in memory. */
#define PC_SECTION_PADDING 16

/* NULL unless the file holds bytes for it. `file` may be NULL. */
const struct pc_section *pc_object_section(const struct pc_object *file, const char *name);

/* The next section of that name after `previous`, or the first if that is NULL. Those without bytes
 * count too. */
const struct pc_section *pc_next_section(const struct pc_object *file, const char *name,
                                         const struct pc_section *previous);

/* The section whose bytes are loaded at `address`, or NULL. */
static inline const struct pc_section *pc_section_around(const struct pc_object *file,
                                                         uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct pc_section *section = &file->sections[i];
        if (section->has_address && section->has_bytes &&
            address - section->address < section->size)
            return section;
    }
    return NULL;
}

/* A whole section, decompressed, which the file keeps. NULs follow it, so that a last string
 * without one still ends. A NULL section is empty, as is one without bytes. */
struct profconv_error *pc_section_content(const struct pc_object *file,
                                          const struct pc_section *section, struct pc_text *ret);

/* A copy of the content of a section with bytes, which is to be freed. */
struct profconv_error *pc_section_load(const struct pc_object *file,
                                       const struct pc_section *section, char **ret,
                                       size_t *ret_size);

/* The content, with the object's byte order, and its name and offsets for messages. */
struct profconv_error *pc_section_cursor(const struct pc_object *file,
                                         const struct pc_section *section, struct pc_cursor *ret);

/* The same for all sections of a name, one after another as a linker would put them. */
struct profconv_error *pc_sections_cursor(const struct pc_object *file, const char *name,
                                          struct pc_cursor *ret);

/* The same for a reader that passes over them once. *ret_owned is to be freed. */
struct profconv_error *pc_sections_load(const struct pc_object *file, const char *name,
                                        char **ret_owned, struct pc_cursor *ret);

struct pc_joined_section {
    const struct pc_section *section; /* NULL: an empty one */
    bool is_left_blank;               /* it gets its room, and is not read */
    size_t offset, size;              /* where it is put */
};

/* Reads and decompresses sections on all workers, into one zeroed block that is to be freed. They
 * follow `header_size` bytes, and NULs follow each. Put the largest first. */
struct profconv_error *pc_sections_join(const struct profconv_session *session,
                                        const struct pc_object *file,
                                        struct pc_joined_section *sections, size_t count,
                                        size_t header_size, char **ret, size_t *ret_size);

/* Fails if the section's header points outside the file. */
struct profconv_error *pc_section_check(const struct pc_object *file,
                                        const struct pc_section *section);

/* Part of a checked section, as it is stored. */
struct profconv_error *pc_section_read(const struct pc_object *file,
                                       const struct pc_section *section, uint64_t offset,
                                       void *buffer, size_t size);

/* Symbols */

struct pc_symbol {
    uint64_t address, size;
    struct pc_text name;
    const char *source_file; /* of a local symbol; empty where the table does not tell */
    uint32_t index;          /* in the file's table */
    bool is_function;
    bool is_resolver; /* of an indirect function */
    bool is_local;
};

typedef PC_VECTOR(struct pc_symbol) pc_symbols;

/* The symbols that have an address: by address, and then as in the file, which lends the names.
 * Those of Mach-O and Wasm are not read. */
struct profconv_error *pc_symbols_read(const struct pc_object *file, pc_symbols *ret);

/* The same for those that an ELF file exports, which stripping leaves in it. */
struct profconv_error *pc_dynamic_symbols_read(const struct pc_object *file, pc_symbols *ret);

/* The index of the first symbol at or above `address`. */
static inline size_t pc_symbols_from(const struct pc_symbol *symbols, size_t count,
                                     uint64_t address)
{
    return pc_count_below(symbols, count, address);
}

/* A symbol's name without the suffixes that mark the parts and clones of a function. */
struct pc_text pc_symbol_function_name(struct pc_text name);

#endif
