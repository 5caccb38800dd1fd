/* Finding, reading and decompressing the sections of an object file. */
#include "object/format.h"
#include "support/base/limits.h"
#include "support/base/workers.h"
#include "support/io/files.h"

enum { READ_CHUNK = 1 << 20 };

struct content {
    size_t size;
    char bytes[];
};

/* A section on its way into memory. */
struct load {
    const struct pc_object *file;
    const struct pc_section *section;
    char *stream; /* NULL unless it is compressed */
    struct pc_packed packed;
    char *plain;
};

/* Part of a load, for one worker. */
struct task {
    struct profconv_error *(*run)(struct load *load, size_t offset);
    struct load *load;
    size_t offset;
};

struct loader {
    struct load *loads;
    size_t count;
    PC_VECTOR(struct task) tasks;
};

const struct pc_section *pc_object_section(const struct pc_object *file, const char *name)
{
    /* From the end, since sections of type units precede the compile unit's under the same name. */
    for (size_t i = file ? file->section_count : 0; i-- > 0;) {
        const struct pc_section *section = &file->sections[i];
        if (!section->has_bytes || section->size == 0 || section->is_grouped)
            continue;
        /* GNU tools once named a compressed .debug_X .zdebug_X. */
        if (strcmp(section->name, name) == 0 ||
            (section->is_compressed && strncmp(section->name, ".z", 2) == 0 &&
             strcmp(section->name + 2, name + 1) == 0))
            return section;
    }
    return NULL;
}

const struct pc_section *pc_next_section(const struct pc_object *file, const char *name,
                                         const struct pc_section *previous)
{
    for (size_t i = previous ? (size_t)(previous - file->sections) + 1 : 0; i < file->section_count;
         i++) {
        if (strcmp(file->sections[i].name, name) == 0)
            return &file->sections[i];
    }
    return NULL;
}

static struct profconv_error *check_extent(const struct pc_object *file, const char *what,
                                           uint64_t offset, uint64_t size)
{
    if (pc_saturating_add(offset, size) > file->size)
        return pc_error_in_file(
            pc_error(MALFORMED, "truncated or damaged file: %s lies past its end", what),
            file->path);
    if (size > PC_MAX_HELD_SIZE)
        return pc_error_in_file(
            pc_error(LIMIT, "%s, of %" PRIu64 " bytes, is too large", what, size), file->path);
    return NULL;
}

struct profconv_error *pc_section_check(const struct pc_object *file,
                                        const struct pc_section *section)
{
    return check_extent(file, *section->name ? section->name : "a section", section->offset,
                        section->size);
}

static struct profconv_error *read_at(const struct pc_object *file, uint64_t offset, void *buffer,
                                      size_t size)
{
    size_t got = 0;
    struct profconv_error *error =
        pc_read_fully_at(file->fd, file->start + offset, buffer, size, &got);
    if (!error && got < size)
        error = pc_error(IO, "it was truncated while in use");
    return pc_error_in_file(error, file->path);
}

struct profconv_error *pc_object_copy(const struct pc_object *file, const char *what,
                                      uint64_t offset, void *buffer, size_t size)
{
    PC_TRY(check_extent(file, what, offset, size));
    return read_at(file, offset, buffer, size);
}

struct profconv_error *pc_object_load(const struct pc_object *file, const char *what,
                                      uint64_t offset, uint64_t size, struct pc_arena *arena,
                                      struct pc_cursor *ret)
{
    PC_TRY(check_extent(file, what, offset, size));
    char *bytes = NULL;
    PC_TRY(pc_store_allocation(&bytes, pc_arena_alloc(arena, size + 1)));
    bytes[size] = '\0';
    *ret = pc_cursor_over(file->path, bytes, size);
    ret->start_offset = offset;
    ret->big_endian = file->is_big_endian;
    return read_at(file, offset, bytes, size);
}

/* `bytes` are those from `offset` on, and may begin or end within a field. */
static void relocate(const struct pc_section *section, uint64_t offset, char *bytes, size_t size)
{
    const struct pc_relocation *all = section->relocations;
    size_t count = section->relocation_count;
    for (size_t i = pc_count_below(all, count, pc_saturating_subtract(offset, sizeof(uint64_t)));
         i < count && all[i].offset < offset + size; i++) {
        for (unsigned bit = 0; bit < all[i].bits; bit += 8) {
            uint64_t at = all[i].offset + bit / 8 - offset;
            unsigned mask = (1U << pc_min(all[i].bits - bit, 8)) - 1;
            if (at < size)
                bytes[at] = (char)(((uint8_t)bytes[at] & ~mask) | ((all[i].value >> bit) & mask));
        }
    }
}

struct profconv_error *pc_section_read(const struct pc_object *file,
                                       const struct pc_section *section, uint64_t offset,
                                       void *buffer, size_t size)
{
    PC_TRY(read_at(file, section->offset + offset, buffer, size));
    if (!section->is_compressed)
        relocate(section, offset, buffer, size);
    return NULL;
}

static struct profconv_error *start_load(struct load *load)
{
    uint64_t size = load->section->size;
    PC_TRY(pc_section_check(load->file, load->section));
    load->packed.plain_size = size;
    return load->section->is_compressed ? pc_store_allocation(&load->stream, malloc(size + 1))
                                        : NULL;
}

static struct profconv_error *read_chunk(struct load *load, size_t offset)
{
    char *bytes = (load->stream ? load->stream : load->plain) + offset;
    size_t size = pc_min(READ_CHUNK, load->section->size - offset);
    pc_populate(bytes, size);
    return pc_section_read(load->file, load->section, offset, bytes, size);
}

static struct profconv_error *read_all(struct load *load)
{
    for (size_t offset = 0; offset < load->section->size; offset += READ_CHUNK)
        PC_TRY(read_chunk(load, offset));
    return NULL;
}

static struct profconv_error *read_plain_size(struct load *load)
{
    load->packed.bytes = pc_cursor_over(load->file->path, load->stream, load->section->size);
    load->packed.bytes.start_offset = load->section->offset;
    PC_TRY(load->file->format->read_compression_header(load->file, load->section, &load->packed));
    return pc_packed_check(&load->packed);
}

static struct profconv_error *decompress(struct load *load, size_t offset)
{
    (void)offset;
    PC_TRY(pc_unpack(&load->packed, load->plain));
    relocate(load->section, 0, load->plain, load->packed.plain_size);
    pc_free_owned(&load->stream);
    return NULL;
}

static void load_deinit(struct load *load)
{
    free(load->stream);
}

/* The bytes follow `header_size` others, and NULs follow them. */
static struct profconv_error *load_section(const struct pc_object *file,
                                           const struct pc_section *section, size_t header_size,
                                           char **ret, size_t *ret_size)
{
    PC_CLEANUP(load_deinit) struct load load = {.file = file, .section = section};
    PC_TRY(start_load(&load));
    if (load.stream) {
        PC_TRY(read_all(&load));
        PC_TRY(read_plain_size(&load));
    }
    *ret_size = load.packed.plain_size;
    PC_FREED char *block = NULL;
    PC_TRY(pc_store_allocation(&block, malloc(header_size + *ret_size + PC_SECTION_PADDING)));
    load.plain = block + header_size;
    memset(load.plain + *ret_size, 0, PC_SECTION_PADDING);
    PC_TRY(load.stream ? decompress(&load, 0) : read_all(&load));
    *ret = pc_take(&block);
    return NULL;
}

struct profconv_error *pc_section_load(const struct pc_object *file,
                                       const struct pc_section *section, char **ret,
                                       size_t *ret_size)
{
    return load_section(file, section, 0, ret, ret_size);
}

static struct profconv_error *load_content(const struct pc_object *file,
                                           const struct pc_section *section)
{
    char *block = NULL;
    size_t size = 0;
    PC_TRY(load_section(file, section, sizeof(struct content), &block, &size));
    struct content *content = (void *)block;
    content->size = size;
    pc_lazy_set(&section->content, content);
    return NULL;
}

struct profconv_error *pc_section_content(const struct pc_object *file,
                                          const struct pc_section *section, struct pc_text *ret)
{
    if (section && section->has_bytes && !pc_lazy_get(&section->content))
        PC_TRY(load_content(file, section));
    const struct content *content = section ? pc_lazy_get(&section->content) : NULL;
    *ret = content ? (struct pc_text){content->bytes, content->size} : pc_text_of("");
    return NULL;
}

static struct pc_cursor cursor_over(const struct pc_object *file, const struct pc_section *section,
                                    struct pc_text content)
{
    struct pc_cursor cursor = pc_cursor_over(file->path, content.bytes, content.length);
    cursor.big_endian = file->is_big_endian;
    if (section && !section->is_compressed)
        cursor.start_offset = section->offset;
    return cursor;
}

struct profconv_error *pc_section_cursor(const struct pc_object *file,
                                         const struct pc_section *section, struct pc_cursor *ret)
{
    struct pc_text content = {0};
    PC_TRY(pc_section_content(file, section, &content));
    *ret = cursor_over(file, section, content);
    return NULL;
}

static struct profconv_error *join_namesakes(const struct pc_object *file,
                                             const struct pc_section *first)
{
    PC_FREED PC_VECTOR(char) block = {0};
    PC_TRY(pc_vector_append(&block, NULL, sizeof(struct content)));
    for (const struct pc_section *next = first; next;
         next = pc_next_section(file, first->name, next)) {
        struct pc_text part = {0};
        PC_TRY(pc_section_content(file, next, &part));
        PC_TRY(pc_vector_append(&block, part.bytes, part.length));
    }
    size_t size = block.count - sizeof(struct content);
    PC_TRY(pc_vector_append(&block, NULL, PC_SECTION_PADDING));
    struct content *content = pc_take(&block.items);
    content->size = size;
    pc_lazy_set(&first->with_namesakes, content);
    return NULL;
}

struct profconv_error *pc_sections_cursor(const struct pc_object *file, const char *name,
                                          struct pc_cursor *ret)
{
    const struct pc_section *first = pc_next_section(file, name, NULL);
    PC_TRY(pc_section_cursor(file, first, ret));
    if (!first || !pc_next_section(file, name, first))
        return NULL;
    if (!pc_lazy_get(&first->with_namesakes))
        PC_TRY(join_namesakes(file, first));
    const struct content *content = pc_lazy_get(&first->with_namesakes);
    *ret = cursor_over(file, NULL, (struct pc_text){content->bytes, content->size});
    return NULL;
}

struct profconv_error *pc_sections_load(const struct pc_object *file, const char *name,
                                        char **ret_owned, struct pc_cursor *ret)
{
    const struct pc_section *first = pc_next_section(file, name, NULL);
    if (!first || !first->has_bytes || pc_next_section(file, name, first))
        return pc_sections_cursor(file, name, ret);
    size_t size = 0;
    PC_TRY(pc_section_load(file, first, ret_owned, &size));
    *ret = cursor_over(file, first, (struct pc_text){*ret_owned, size});
    return NULL;
}

static void loader_deinit(struct loader *loader)
{
    for (size_t i = 0; loader->loads && i < loader->count; i++)
        load_deinit(&loader->loads[i]);
    free(loader->loads);
    free(loader->tasks.items);
}

static struct profconv_error *run_task(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct task task = ((const struct loader *)data)->tasks.items[item];
    return task.run(task.load, task.offset);
}

static struct profconv_error *add_reads(struct loader *loader, struct load *load)
{
    for (size_t offset = 0; offset < load->section->size; offset += READ_CHUNK)
        PC_TRY(pc_vector_push(&loader->tasks, {read_chunk, load, offset}));
    return NULL;
}

/* A stream cannot be shared out, but a second worker can fetch the pages that it will fill. It does
 * so in chunks, since the kernel holds a lock that other threads' allocations need. */
static struct profconv_error *fetch_pages(struct load *load, size_t offset)
{
    for (; offset < load->packed.plain_size; offset += READ_CHUNK)
        pc_populate(load->plain + offset, pc_min(READ_CHUNK, load->packed.plain_size - offset));
    return NULL;
}

/* Only a compressed section itself tells how much room it needs, so those are read first. */
static struct profconv_error *read_streams(const struct profconv_session *session,
                                           struct loader *loader)
{
    for (size_t i = 0; i < loader->count; i++) {
        struct load *load = &loader->loads[i];
        if (load->section)
            PC_TRY(start_load(load));
        if (load->stream)
            PC_TRY(add_reads(loader, load));
    }
    PC_TRY(pc_for_each(session, loader->tasks.count, run_task, loader));
    loader->tasks.count = 0;
    for (size_t i = 0; i < loader->count; i++) {
        if (loader->loads[i].stream)
            PC_TRY(read_plain_size(&loader->loads[i]));
    }
    return NULL;
}

struct profconv_error *pc_sections_join(const struct profconv_session *session,
                                        const struct pc_object *file,
                                        struct pc_joined_section *sections, size_t count,
                                        size_t header_size, char **ret, size_t *ret_size)
{
    PC_CLEANUP(loader_deinit) struct loader loader = {.count = count};
    PC_TRY(pc_new(&loader.loads, count));
    for (size_t i = 0; i < count; i++)
        loader.loads[i] = (struct load){.file = file, .section = sections[i].section};
    PC_TRY(read_streams(session, &loader));

    size_t size = header_size;
    for (size_t i = 0; i < count; i++) {
        sections[i].offset = size;
        sections[i].size = loader.loads[i].packed.plain_size;
        size += sections[i].size + PC_SECTION_PADDING;
    }
    PC_FREED char *block = NULL;
    PC_TRY(pc_new(&block, size));
    for (size_t i = 0; i < count; i++) {
        struct load *load = &loader.loads[i];
        load->plain = block + sections[i].offset;
        if (!load->section || sections[i].is_left_blank)
            continue;
        if (load->stream)
            PC_TRY(pc_vector_push(&loader.tasks, {decompress, load, 0}));
        PC_TRY(load->stream ? pc_vector_push(&loader.tasks, {fetch_pages, load, 0})
                            : add_reads(&loader, load));
    }
    PC_TRY(pc_for_each(session, loader.tasks.count, run_task, &loader));
    *ret = pc_take(&block);
    *ret_size = size;
    return NULL;
}
