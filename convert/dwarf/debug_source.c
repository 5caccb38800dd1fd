#include "dwarf/debug_source.h"

#include <errno.h>
#include <setjmp.h>

enum {
    NAME_ROOM = 24,
    /* The strings of a large C++ program are mostly the names of types, which nobody asks for. */
    MAX_READ_STRINGS = 1 << 20,
};

static const char section_names[PC_DEBUG_SECTION_COUNT][NAME_ROOM] = {
    [PC_DEBUG_INFO] = ".debug_info",
    [PC_DEBUG_LINE] = ".debug_line",
    [PC_DEBUG_STR] = ".debug_str",
    [PC_DEBUG_ABBREV] = ".debug_abbrev",
    [PC_DEBUG_RNGLISTS] = ".debug_rnglists",
    [PC_DEBUG_RANGES] = ".debug_ranges",
    [PC_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [PC_DEBUG_ADDR] = ".debug_addr",
    [PC_DEBUG_LINE_STR] = ".debug_line_str",
    [PC_DEBUG_ARANGES] = ".debug_aranges",
};

/* What precedes the sections in an image. */
struct image_header {
    Elf64_Ehdr file;
    Elf64_Shdr null_section, names_section, sections[PC_DEBUG_SECTION_COUNT];
    char names[PC_DEBUG_SECTION_COUNT + 1][NAME_ROOM]; /* the first is empty */
};

enum { NAMES_INDEX = 1, FIRST_DEBUG_INDEX = 2 };

static void write_name(const struct pc_debug_source *source, size_t which, char name[NAME_ROOM])
{
    stpcpy(stpcpy(name, section_names[which]), source->is_split ? ".dwo" : "");
}

static const struct pc_section *find_section(const struct pc_debug_source *source, size_t which)
{
    char name[NAME_ROOM];
    write_name(source, which, name);
    return pc_object_section(source->file, name);
}

static void write_header(struct pc_debug_source *source,
                         const struct pc_joined_section joined[PC_DEBUG_SECTION_COUNT])
{
    struct image_header *header = (void *)source->image;
    header->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct image_header, null_section),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST_DEBUG_INDEX + PC_DEBUG_SECTION_COUNT,
        .e_shstrndx = NAMES_INDEX,
    };
    header->names_section = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                         .sh_offset = offsetof(struct image_header, names),
                                         .sh_size = sizeof header->names};
    for (uint32_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++) {
        /* libdw refuses a file without entries, such as a supplement that has only strings. */
        size_t size = pc_max(joined[i].size, (size_t)(i == PC_DEBUG_INFO));
        if (size == 0)
            continue;
        write_name(source, i, header->names[i + 1]);
        header->sections[i] = (Elf64_Shdr){.sh_name = (i + 1) * NAME_ROOM,
                                           .sh_type = SHT_PROGBITS,
                                           .sh_offset = joined[i].offset,
                                           .sh_size = size};
        source->sections[i] = (struct pc_text){source->image + joined[i].offset, joined[i].size};
    }
}

static struct profconv_error *create_source(const struct pc_object *file, bool is_split,
                                            enum pc_file_use use, struct pc_debug_source **ret)
{
    PC_TRY(pc_new(ret, 1));
    struct pc_debug_source *source = *ret;
    source->file = file;
    source->is_split = is_split;
    pthread_mutex_init(&source->lock, NULL);
    const struct pc_section *strings = find_section(source, PC_DEBUG_STR);
    if (!strings || use != PC_KEEP_OPEN || strings->is_compressed ||
        strings->size <= MAX_READ_STRINGS)
        return NULL;
    source->unread_strings = strings;
    return pc_section_check(file, strings);
}

struct profconv_error *pc_debug_source_load(const struct profconv_session *session,
                                            const struct pc_object *file,
                                            struct pc_debug_source **ret)
{
    PC_OWNED(debug_source) struct pc_debug_source *source = NULL;
    PC_TRY(create_source(file, false, PC_KEEP_OPEN, &source));
    struct pc_joined_section joined[PC_DEBUG_SECTION_COUNT];
    for (size_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++)
        joined[i] = (struct pc_joined_section){.section = find_section(source, i)};
    /* Pages that nobody touches cost nothing. */
    joined[PC_DEBUG_STR].is_left_blank = source->unread_strings != NULL;
    PC_TRY(pc_sections_join(session, file, joined, PC_DEBUG_SECTION_COUNT,
                            sizeof(struct image_header), &source->image, &source->image_size));
    write_header(source, joined);
    *ret = pc_take(&source);
    return NULL;
}

/* A split unit's share of a section. It is still in the file where `bytes` is NULL. */
struct share {
    const struct pc_section *section;
    uint64_t offset;
    struct pc_text text;
};

static struct profconv_error *find_share(const struct pc_debug_source *source,
                                         const struct pc_contributions *shares, size_t which,
                                         bool may_stay_in_file, struct share *ret)
{
    *ret = (struct share){.section = find_section(source, which)};
    if (may_stay_in_file && ret->section && !ret->section->is_compressed) {
        PC_TRY(pc_section_check(source->file, ret->section));
        ret->text.length = ret->section->size;
    } else {
        PC_TRY(pc_section_content(source->file, ret->section, &ret->text));
    }
    if (!shares)
        return NULL;
    struct pc_contribution own = shares->of[which];
    if (own.offset + own.size > ret->text.length)
        return pc_error_in_file(pc_error(MALFORMED, "its index points outside a section"),
                                source->file->path);
    ret->offset = own.offset;
    ret->text = (struct pc_text){ret->text.bytes ? ret->text.bytes + own.offset : NULL, own.size};
    return NULL;
}

/* The image is a .dwo file of one unit, without the tables that its attributes index. */
static struct profconv_error *make_split_image(struct pc_debug_source *source,
                                               const struct pc_contributions *shares)
{
    static const enum pc_debug_section held[] = {PC_DEBUG_INFO, PC_DEBUG_ABBREV};
    struct share found[PC_COUNT_OF(held)];
    struct pc_joined_section joined[PC_DEBUG_SECTION_COUNT] = {0};
    source->image_size = sizeof(struct image_header);
    for (size_t i = 0; i < PC_COUNT_OF(held); i++) {
        PC_TRY(find_share(source, shares, held[i], true, &found[i]));
        joined[held[i]].offset = source->image_size;
        joined[held[i]].size = found[i].text.length;
        source->image_size += found[i].text.length + PC_SECTION_PADDING;
    }
    PC_TRY(pc_new(&source->image, source->image_size));
    for (size_t i = 0; i < PC_COUNT_OF(held); i++) {
        struct share share = found[i];
        char *room = source->image + joined[held[i]].offset;
        if (share.text.bytes)
            memcpy(room, share.text.bytes, share.text.length);
        else
            PC_TRY(pc_section_read(source->file, share.section, share.offset, room,
                                   share.text.length));
    }
    write_header(source, joined);
    return NULL;
}

static struct profconv_error *borrow(struct pc_debug_source *source,
                                     const struct pc_contributions *shares, size_t which)
{
    struct share share;
    PC_TRY(find_share(source, shares, which, false, &share));
    source->sections[which] = share.text;
    return NULL;
}

struct profconv_error *pc_debug_source_load_split(const struct pc_object *file,
                                                  const struct pc_contributions *shares,
                                                  enum pc_file_use use,
                                                  struct pc_debug_source **ret)
{
    PC_OWNED(debug_source) struct pc_debug_source *source = NULL;
    PC_TRY(create_source(file, true, use, &source));
    PC_TRY(make_split_image(source, shares));
    PC_TRY(borrow(source, shares, PC_DEBUG_STR_OFFSETS));
    PC_TRY(borrow(source, shares, PC_DEBUG_RNGLISTS));
    if (!source->unread_strings)
        PC_TRY(borrow(source, NULL, PC_DEBUG_STR));
    *ret = pc_take(&source);
    return NULL;
}

static void destroy_readers(struct pc_debug_reader *reader)
{
    while (reader) {
        struct pc_debug_reader *next = reader->next;
        dwarf_end(reader->dwarf);
        elf_end(reader->elf);
        destroy_readers(reader->supplement);
        pc_declarations_deinit(&reader->declarations);
        pc_arena_deinit(&reader->arena);
        free(reader);
        reader = next;
    }
}

PC_DEFINE_OWNER(reader, struct pc_debug_reader, destroy_readers);

void pc_debug_source_destroy(struct pc_debug_source *source)
{
    if (!source)
        return;
    destroy_readers(source->idle_readers);
    destroy_readers(source->broken_readers);
    pthread_mutex_destroy(&source->lock);
    free(source->image);
    free(source);
}

/* libdw's handler gets no argument and must not return; its default ends the process. */
static _Thread_local jmp_buf *on_exhaustion;

__attribute__((noreturn)) static void leave_libdw(void)
{
    longjmp(*on_exhaustion, 1); // NOLINT(cert-err52-cpp)
}

/* The image is sound, so only memory can fail here. */
static struct profconv_error *create_reader(const struct pc_debug_source *source,
                                            struct pc_debug_reader **ret)
{
    PC_OWNED(reader) struct pc_debug_reader *reader = NULL;
    PC_TRY(pc_new(&reader, 1));
    reader->source = source;
    reader->elf = elf_memory(source->image, source->image_size);
    /* libdw would take a failure to load the sections' names for sections without any. */
    if (!elf_strptr(reader->elf, NAMES_INDEX, 0))
        return pc_out_of_memory();
    reader->dwarf = dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
    if (!reader->dwarf)
        return pc_out_of_memory();
    dwarf_new_oom_handler(reader->dwarf, leave_libdw);
    if (source->supplement) {
        PC_TRY(create_reader(source->supplement, &reader->supplement));
        dwarf_setalt(reader->dwarf, reader->supplement->dwarf);
    }
    *ret = pc_take(&reader);
    return NULL;
}

static struct profconv_error *take_reader(struct pc_debug_source *source,
                                          struct pc_debug_reader **ret)
{
    pthread_mutex_lock(&source->lock);
    *ret = source->idle_readers;
    if (*ret)
        source->idle_readers = (*ret)->next;
    pthread_mutex_unlock(&source->lock);
    return *ret ? NULL : create_reader(source, ret);
}

static struct profconv_error *
use_guarded(struct pc_debug_reader *reader,
            struct profconv_error *(*use)(struct pc_debug_reader *reader, void *data), void *data)
{
    jmp_buf here;
    jmp_buf *outer = on_exhaustion;
    on_exhaustion = &here;
    if (setjmp(here)) { // NOLINT(cert-err52-cpp)
        on_exhaustion = outer;
        return pc_out_of_memory();
    }
    errno = 0;
    struct profconv_error *error = use(reader, data);
    on_exhaustion = outer;
    return error;
}

struct profconv_error *pc_with_reader(const struct pc_debug_source *source,
                                      struct profconv_error *(*use)(struct pc_debug_reader *reader,
                                                                    void *data),
                                      void *data)
{
    struct pc_debug_source *pool = pc_unconst(source);
    struct pc_debug_reader *reader = NULL;
    PC_TRY(take_reader(pool, &reader));
    struct profconv_error *error = use_guarded(reader, use, data);

    /* A broken reader is kept for what its arena has lent. */
    bool is_broken = pc_is_out_of_memory(error);
    pthread_mutex_lock(&pool->lock);
    struct pc_debug_reader **list = is_broken ? &pool->broken_readers : &pool->idle_readers;
    reader->next = *list;
    *list = reader;
    pthread_mutex_unlock(&pool->lock);
    return error;
}

struct profconv_error *pc_libdw_error(const struct pc_debug_reader *reader)
{
    /* Not all of its allocations go through the handler. */
    if (errno == ENOMEM)
        return pc_out_of_memory();
    return pc_error_in_file(pc_error(MALFORMED, "damaged debug information: %s", dwarf_errmsg(-1)),
                            reader->source->file->path);
}
