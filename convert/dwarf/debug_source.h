/* One set of DWARF sections, and the libdw handles that read it. libdw is handed the sections in
 * memory, so it opens, maps and inflates nothing, and reads a package's units like any others. */
#ifndef PC_DWARF_DEBUG_SOURCE_H
#define PC_DWARF_DEBUG_SOURCE_H

#include "object/elf_file.h"
#include "support/base/table.h"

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

struct pc_debug_content {
    const struct pc_elf_file *file;
    struct pc_text sections[PC_DEBUG_SECTION_COUNT];
    /* Where not NULL, the strings are still in the file and their entry above is blank. */
    const struct pc_section *unread_strings;
};

struct pc_debug_source {
    struct pc_debug_content content;
    const struct pc_debug_source *supplement;
    uint64_t base_address; /* of a split unit's range lists, which its skeleton holds */
    char *blank_strings;

    pthread_mutex_t lock;
    struct pc_debug_reader *idle_readers, *broken_readers;
};

enum pc_debug_file_kind {
    PC_LINKED_FILE,
    PC_SPLIT_FILE,        /* or a package; the names of its sections end in ".dwo" */
    PC_CLOSED_SPLIT_FILE, /* all of it is read at once, so that it may be closed */
};

struct profconv_error *pc_debug_source_load(const struct profconv_session *session,
                                            const struct pc_elf_file *file,
                                            enum pc_debug_file_kind kind,
                                            struct pc_debug_source **ret);
/* Over sections that another source has loaded. */
struct profconv_error *pc_debug_source_create(const struct pc_debug_content *content,
                                              struct pc_debug_source **ret);
void pc_debug_source_destroy(struct pc_debug_source *source);
PC_DEFINE_OWNER(debug_source, struct pc_debug_source, pc_debug_source_destroy);

/* What a subprogram or an inlined copy is an instance of. */
struct pc_declaration {
    struct pc_text linkage_name, plain_name;
    uint32_t line;
};

struct pc_known_declaration {
    const void *key; /* the entry's place in its section */
    struct pc_declaration declaration;
};
PC_DEFINE_TABLE(pc_declarations, struct pc_known_declaration, pc_hash_pointer, PC_SAME_VALUE);

/* libdw takes a lock to look up an entry's abbreviation, which would be much of a walk's time. */
struct pc_known_abbreviation {
    const Dwarf_CU *unit;
    Dwarf_Abbrev *abbreviation;
    uint32_t code;
    uint16_t tag;
    uint16_t entry_size; /* 0 where it differs from entry to entry */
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
    struct pc_elf_image *image;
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

/* A string attribute's value, which is followed by a NUL and lasts as long as the source. */
struct profconv_error *pc_attribute_text(struct pc_debug_reader *reader, Dwarf_Attribute *attribute,
                                         struct pc_text *ret);

#endif
