/* Finding, reading and decompressing the sections of an ELF file. */
#include "object/elf_file.h"
#include "support/base/limits.h"
#include "support/base/workers.h"
#include "support/io/compression.h"
#include "support/io/files.h"

#include <sys/mman.h>

/* Newer than some C libraries. A kernel before 5.14 refuses the advice, which does no harm. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum { CONTENT_PADDING = 16, READ_CHUNK = 1 << 20 };

struct content {
    size_t size;
    char bytes[];
};

/* A section on its way into memory. */
struct load {
    const struct pc_elf_file *file;
    const struct pc_section *section;
    struct content *stored;
    struct content *plain; /* NULL unless it is compressed */
    struct pc_packed packed;
};

struct chunk {
    const struct load *load;
    size_t offset;
};

struct loader {
    PC_VECTOR(struct load) loads;
    PC_VECTOR(struct chunk) chunks;
};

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
    return pc_error_in_file(pc_error(MALFORMED,
                                     "truncated or damaged ELF file: %s lies past its end",
                                     *section->name ? section->name : "a section"),
                            file->path);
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

static struct profconv_error *allocate_content(const struct load *load, uint64_t size,
                                               struct content **ret)
{
    if (size > PC_MAX_HELD_SIZE)
        return pc_error_in_file(
            pc_error(LIMIT, "a section of %" PRIu64 " bytes is too large", size), load->file->path);
    PC_TRY(pc_store_allocation(ret, malloc(sizeof **ret + size + CONTENT_PADDING)));
    (*ret)->size = size;
    memset((*ret)->bytes + size, 0, CONTENT_PADDING);
    return NULL;
}

/* Asks for pages in one call, which is cheaper than a fault for each. It changes no byte. */
static void populate(char *bytes, size_t size)
{
    size_t unaligned = pc_padding((uintptr_t)bytes, (uint64_t)getpagesize());
    if (size >= READ_CHUNK)
        madvise(bytes + unaligned, size - unaligned, MADV_POPULATE_WRITE);
}

static struct profconv_error *read_part(const struct load *load, size_t offset, size_t size)
{
    populate(load->stored->bytes + offset, size);
    return pc_elf_read(load->file, load->section, offset, load->stored->bytes + offset, size);
}

static struct profconv_error *prepare_to_read(struct load *load)
{
    PC_TRY(pc_elf_check_section(load->file, load->section));
    return allocate_content(load, load->section->header.sh_size, &load->stored);
}

static struct profconv_error *read_compression_header(struct load *load)
{
    struct pc_packed *packed = &load->packed;
    packed->bytes = pc_cursor_over(load->file->path, load->stored->bytes, load->stored->size);
    packed->bytes.start_offset = load->section->header.sh_offset;
    if (has_compressed_name(load->section)) {
        packed->bytes.big_endian = true;
        PC_TRY(pc_cursor_skip(&packed->bytes, strlen("ZLIB")));
        return pc_read_u64(&packed->bytes, &packed->plain_size);
    }
    Elf64_Chdr header;
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(&packed->bytes, sizeof header, &bytes));
    memcpy(&header, bytes, sizeof header);
    packed->plain_size = header.ch_size;
    packed->is_zstd = header.ch_type == ELFCOMPRESS_ZSTD;
    if (!packed->is_zstd && header.ch_type != ELFCOMPRESS_ZLIB)
        return pc_cursor_error(&packed->bytes, UNSUPPORTED,
                               "%s is compressed with neither zlib nor zstd", load->section->name);
    return NULL;
}

static struct profconv_error *prepare_to_decompress(struct load *load)
{
    if (!pc_section_is_compressed(load->section))
        return NULL;
    PC_TRY(read_compression_header(load));
    PC_TRY(pc_packed_check(&load->packed));
    return allocate_content(load, load->packed.plain_size, &load->plain);
}

static struct profconv_error *decompress(struct load *load)
{
    if (!load->plain)
        return NULL;
    PC_TRY(pc_unpack(&load->packed, load->plain->bytes));
    pc_free_owned(&load->stored);
    return NULL;
}

static void publish(struct load *load)
{
    pc_lazy_set(&load->section->content, pc_take(load->plain ? &load->plain : &load->stored));
}

static void load_deinit(struct load *load)
{
    free(load->stored);
    free(load->plain);
}

struct profconv_error *pc_elf_content(const struct pc_elf_file *file,
                                      const struct pc_section *section, struct pc_text *ret)
{
    if (section && !pc_lazy_get(&section->content)) {
        PC_CLEANUP(load_deinit) struct load load = {.file = file, .section = section};
        PC_TRY(prepare_to_read(&load));
        PC_TRY(read_part(&load, 0, section->header.sh_size));
        PC_TRY(prepare_to_decompress(&load));
        PC_TRY(decompress(&load));
        publish(&load);
    }
    const struct content *content = section ? pc_lazy_get(&section->content) : NULL;
    *ret = content ? (struct pc_text){content->bytes, content->size} : pc_text_of("");
    return NULL;
}

static void loader_deinit(struct loader *loader)
{
    for (size_t i = 0; i < loader->loads.count; i++)
        load_deinit(&loader->loads.items[i]);
    free(loader->loads.items);
    free(loader->chunks.items);
}

static struct profconv_error *read_chunk(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct chunk chunk = ((const struct loader *)data)->chunks.items[item];
    return read_part(chunk.load, chunk.offset,
                     pc_min(READ_CHUNK, chunk.load->stored->size - chunk.offset));
}

/* A stream cannot be shared out, but a second worker can fetch the pages that it will fill. */
static struct profconv_error *decompress_or_populate(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct load *load = &((struct loader *)data)->loads.items[item / 2];
    if (item % 2 == 0)
        return decompress(load);
    /* In pieces, since the kernel holds a lock that other threads' allocations need. */
    for (size_t at = 0; load->plain && at < load->plain->size; at += READ_CHUNK)
        populate(load->plain->bytes + at, pc_min(READ_CHUNK, load->plain->size - at));
    return NULL;
}

struct profconv_error *pc_elf_preload(const struct profconv_session *session,
                                      const struct pc_elf_file *file,
                                      const struct pc_section *const *sections, size_t count)
{
    PC_CLEANUP(loader_deinit) struct loader loader = {0};
    for (size_t i = 0; i < count; i++) {
        if (sections[i])
            PC_TRY(pc_vector_push(&loader.loads, {.file = file, .section = sections[i]}));
    }
    for (size_t i = 0; i < loader.loads.count; i++) {
        struct load *load = &loader.loads.items[i];
        PC_TRY(prepare_to_read(load));
        for (size_t offset = 0; offset < load->stored->size; offset += READ_CHUNK)
            PC_TRY(pc_vector_push(&loader.chunks, {load, offset}));
    }
    PC_TRY(pc_for_each(session, loader.chunks.count, read_chunk, &loader));
    bool is_any_compressed = false;
    for (size_t i = 0; i < loader.loads.count; i++) {
        PC_TRY(prepare_to_decompress(&loader.loads.items[i]));
        is_any_compressed |= loader.loads.items[i].plain != NULL;
    }
    if (is_any_compressed)
        PC_TRY(pc_for_each(session, 2 * loader.loads.count, decompress_or_populate, &loader));
    for (size_t i = 0; i < loader.loads.count; i++)
        publish(&loader.loads.items[i]);
    return NULL;
}
