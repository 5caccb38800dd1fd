/* One set of DWARF sections, and the libdw handles that read it. The sections are decompressed into
 * a well-formed ELF image in memory, so libdw opens, maps and inflates nothing. libdw promises no
 * safety among threads, so each thread takes a handle of its own on that one image. */
#ifndef PC_DWARF_DEBUG_SOURCE_H
#define PC_DWARF_DEBUG_SOURCE_H

#include "object/object.h"
#include "support/base/table.h"
#include "support/io/cursor.h"

#include <elfutils/libdw.h>

/* The usually largest first. */
enum pc_debug_section {
    PC_DEBUG_INFO,
    PC_DEBUG_LINE,
    PC_DEBUG_STR,
    PC_DEBUG_ABBREV,
    PC_DEBUG_RNGLISTS,
    PC_DEBUG_RANGES,
    PC_DEBUG_STR_OFFSETS,
    PC_DEBUG_ADDR,
    PC_DEBUG_LINE_STR,
    PC_DEBUG_ARANGES,
    PC_DEBUG_SECTION_COUNT,
};

/* Takes the next table of a section. The form of its length tells how wide its offsets are. */
static inline struct profconv_error *
pc_read_dwarf_table(struct pc_cursor *section, struct pc_cursor *ret, uint8_t *ret_offset_size)
{
    uint64_t size = 0;
    PC_TRY(pc_read_uint(section, 4, &size));
    *ret_offset_size = size == UINT32_MAX ? 8 : 4;
    if (*ret_offset_size == 8)
        PC_TRY(pc_read_u64(section, &size));
    return pc_read_part(section, size, ret);
}

struct pc_debug_source {
    const struct pc_object *file;
    char *image;
    size_t image_size;
    /* A split unit has only its entries and abbreviations in the image, and borrows the rest. */
    struct pc_text sections[PC_DEBUG_SECTION_COUNT];
    /* Where not NULL, the strings are still in the file, and blank or missing above. */
    const struct pc_section *unread_strings;
    const struct pc_debug_source *supplement;
    bool is_split;
    uint64_t base_address; /* of a split unit's range lists, which its skeleton holds */

    pthread_mutex_t lock;
    struct pc_debug_reader *idle_readers, *broken_readers;
};

/* Of a binary, a debug file or a supplement. */
struct profconv_error *pc_debug_source_load(const struct profconv_session *session,
                                            const struct pc_object *file,
                                            struct pc_debug_source **ret);

/* A unit's share of each section of a package. */
struct pc_contributions {
    struct pc_contribution {
        uint64_t offset, size;
    } of[PC_DEBUG_SECTION_COUNT];
};

enum pc_file_use { PC_KEEP_OPEN, PC_READ_AND_CLOSE };

/* Of one unit in a package, or of a whole .dwo file where `shares` is NULL. */
struct profconv_error *pc_debug_source_load_split(const struct pc_object *file,
                                                  const struct pc_contributions *shares,
                                                  enum pc_file_use use,
                                                  struct pc_debug_source **ret);
void pc_debug_source_destroy(struct pc_debug_source *source);
PC_DEFINE_OWNER(debug_source, struct pc_debug_source, pc_debug_source_destroy);

/* What a subprogram or an inlined copy is an instance of. */
struct pc_declaration {
    struct pc_text linkage_name, plain_name;
    uint32_t line;
};

struct pc_known_declaration {
    const void *key; /* the entry's address */
    struct pc_declaration declaration;
};
PC_DEFINE_TABLE(pc_declarations, struct pc_known_declaration, pc_hash_pointer, PC_SAME_VALUE);

#define PC_MAX_VARIABLE_VALUES 4

/* What all entries of one abbreviation have in common. libdw takes a lock to look one up, which
 * would be much of a walk's time. */
struct pc_known_abbreviation {
    const Dwarf_CU *unit;
    uint32_t code;
    uint16_t tag;
    uint16_t sibling_at; /* the offset of DW_AT_sibling in an entry; 0 where that is unknown */
    /* An entry is fixed[0] bytes, and then for each variable value that value and the next fixed.
     */
    bool is_measured;
    uint8_t variable_count;
    int8_t variable[PC_MAX_VARIABLE_VALUES];
    uint16_t fixed[PC_MAX_VARIABLE_VALUES + 1];
    bool has_children, may_have_code;
};

/* A handle and its working memory, for one thread at a time. */
struct pc_debug_reader {
    const struct pc_debug_source *source;
    Dwarf *dwarf;
    struct pc_arena arena; /* lasts as long as the source */
    struct pc_declarations declarations;
    struct pc_known_abbreviation abbreviations[512];

    struct pc_debug_reader *next, *supplement;
    Elf *elf;
};

/* Calls `use` with a reader that no other thread has. When libdw runs out of memory `use` is left
 * by longjmp, so all that it allocates must hang from `data` or from the reader. */
struct profconv_error *pc_with_reader(const struct pc_debug_source *source,
                                      struct profconv_error *(*use)(struct pc_debug_reader *reader,
                                                                    void *data),
                                      void *data);

/* libdw's last failure on this thread. */
__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_libdw_error(const struct pc_debug_reader *reader);

#endif
