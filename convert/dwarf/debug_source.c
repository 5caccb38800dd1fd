#include "dwarf/debug_source.h"

#include <errno.h>
#include <setjmp.h>

enum {
    NAME_ROOM = 24,
    /* The strings of a large C++ program are mostly the names of types, which nobody asks for. */
    MAX_READ_STRINGS = 1 << 20,
    FIRST_STRING_READ = 1024,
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

/* An ELF file whose debug sections each hold one NUL, until they are pointed elsewhere. */
struct pc_elf_image {
    Elf64_Ehdr header;
    Elf64_Shdr null_section, names_section, sections[PC_DEBUG_SECTION_COUNT];
    char names[PC_DEBUG_SECTION_COUNT + 1][NAME_ROOM]; /* the first is empty */
};

enum { NAMES_INDEX = 1, FIRST_DEBUG_INDEX = 2 };

struct profconv_error *pc_debug_source_create(const struct pc_debug_content *content,
                                              struct pc_debug_source **ret)
{
    PC_TRY(pc_new(ret, 1));
    (*ret)->content = *content;
    pthread_mutex_init(&(*ret)->lock, NULL);
    return NULL;
}

/* Pages that nobody touches cost nothing, and libdw can still point into them. */
static struct profconv_error *leave_strings_unread(struct pc_debug_source *source,
                                                   const struct pc_section *strings)
{
    PC_TRY(pc_elf_check_section(source->content.file, strings));
    PC_TRY(pc_new(&source->blank_strings, strings->header.sh_size));
    source->content.sections[PC_DEBUG_STR] =
        (struct pc_text){source->blank_strings, strings->header.sh_size};
    source->content.unread_strings = strings;
    return NULL;
}

struct profconv_error *pc_debug_source_load(const struct profconv_session *session,
                                            const struct pc_elf_file *file,
                                            enum pc_debug_file_kind kind,
                                            struct pc_debug_source **ret)
{
    PC_OWNED(debug_source) struct pc_debug_source *source = NULL;
    struct pc_debug_content empty = {.file = file};
    PC_TRY(pc_debug_source_create(&empty, &source));
    const struct pc_section *sections[PC_DEBUG_SECTION_COUNT];
    for (size_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++) {
        char name[NAME_ROOM + sizeof ".dwo"];
        stpcpy(stpcpy(name, section_names[i]), kind == PC_LINKED_FILE ? "" : ".dwo");
        sections[i] = pc_elf_section(file, name);
    }
    const struct pc_section *strings = sections[PC_DEBUG_STR];
    if (strings && kind != PC_CLOSED_SPLIT_FILE && !pc_section_is_compressed(strings) &&
        strings->header.sh_size > MAX_READ_STRINGS) {
        PC_TRY(leave_strings_unread(source, strings));
        sections[PC_DEBUG_STR] = NULL;
    }
    PC_TRY(pc_elf_preload(session, file, sections, PC_DEBUG_SECTION_COUNT));
    for (size_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++) {
        if (sections[i])
            PC_TRY(pc_elf_content(file, sections[i], &source->content.sections[i]));
    }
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
        free(reader->image);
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
    free(source->blank_strings);
    free(source);
}

static void fill_image(struct pc_elf_image *image)
{
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct pc_elf_image, null_section),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST_DEBUG_INDEX + PC_DEBUG_SECTION_COUNT,
        .e_shstrndx = NAMES_INDEX,
    };
    size_t names = offsetof(struct pc_elf_image, names);
    image->names_section =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names, .sh_size = sizeof image->names};
    memcpy(&image->names[1], section_names, sizeof section_names);
    for (uint32_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++)
        image->sections[i] = (Elf64_Shdr){.sh_name = (i + 1) * NAME_ROOM,
                                          .sh_type = SHT_PROGBITS,
                                          .sh_offset = names,
                                          .sh_size = 1};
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
    PC_TRY(pc_new(&reader->image, 1));
    fill_image(reader->image);
    reader->elf = elf_memory((char *)reader->image, sizeof *reader->image);
    /* libdw would take a failure to load the sections' names for a section without one. */
    if (!elf_strptr(reader->elf, NAMES_INDEX, 0))
        return pc_out_of_memory();
    for (size_t i = 0; i < PC_DEBUG_SECTION_COUNT; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(reader->elf, FIRST_DEBUG_INDEX + i), NULL);
        if (!data)
            return pc_out_of_memory();
        struct pc_text section = source->content.sections[i];
        if (section.length) {
            data->d_buf = pc_unconst(section.bytes);
            data->d_size = section.length;
        }
    }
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
    bool is_broken = error && profconv_error_code(error) == PROFCONV_ERROR_MEMORY;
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
                            reader->source->content.file->path);
}

static struct profconv_error *read_string(struct pc_arena *arena,
                                          const struct pc_debug_content *content, uint64_t offset,
                                          struct pc_text *ret)
{
    uint64_t left = content->unread_strings->header.sh_size - offset;
    PC_FREED PC_VECTOR(char) text = {0};
    for (size_t step = FIRST_STRING_READ;; step *= 4) {
        size_t size = pc_min(step, left - text.count);
        PC_TRY(pc_vector_reserve(&text, size + 1));
        char *added = text.items + text.count;
        PC_TRY(
            pc_elf_read(content->file, content->unread_strings, offset + text.count, added, size));
        size_t length = strnlen(added, size);
        text.count += length;
        if (length < step)
            break;
    }
    ret->length = text.count;
    return pc_arena_copy_text(arena, text.items, text.count, &ret->bytes);
}

struct profconv_error *pc_attribute_text(struct pc_debug_reader *reader, Dwarf_Attribute *attribute,
                                         struct pc_text *ret)
{
    const char *string = dwarf_formstring(attribute);
    if (!string)
        return pc_libdw_error(reader);
    for (const struct pc_debug_source *source = reader->source; source;
         source = source->supplement) {
        struct pc_text strings = source->content.sections[PC_DEBUG_STR];
        uint64_t offset = (uintptr_t)string - (uintptr_t)strings.bytes;
        if (source->content.unread_strings && offset < strings.length)
            return read_string(&reader->arena, &source->content, offset, ret);
    }
    *ret = pc_text_of(string);
    return NULL;
}
