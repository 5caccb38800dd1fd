/* Opening an object file of any format. */
#include "object/open.h"

#include "object/architecture.h"
#include "support/io/files.h"

#include <fcntl.h>
#include <sys/stat.h>

/* COFF is last, since its objects have no magic number. */
static const struct pc_object_format *const formats[] = {&pc_elf_format, &pc_mach_o_format,
                                                         &pc_wasm_format, &pc_coff_format};

static struct profconv_error *recognize(struct pc_object *file)
{
    char first_bytes[64];
    size_t size = pc_min(sizeof first_bytes, file->size);
    PC_TRY(pc_object_copy(file, "the header", 0, first_bytes, size));
    for (size_t i = 0; i < PC_COUNT_OF(formats) && !file->format; i++) {
        if (formats[i]->recognizes((struct pc_text){first_bytes, size}))
            file->format = formats[i];
    }
    return NULL;
}

static struct profconv_error *create_object(const char *path, struct pc_object **ret)
{
    PC_TRY(pc_new(ret, 1));
    (*ret)->fd = -1;
    return pc_arena_copy_text(&(*ret)->arena, path, strlen(path), &(*ret)->path);
}

struct profconv_error *pc_object_open_file(const char *path, struct pc_object **ret)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_TRY(create_object(path, &file));
    /* Without O_NONBLOCK, a path that names a pipe would wait for a writer. */
    file->fd = pc_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return pc_error_from_errno(path, "open");
    if (!S_ISREG(status.st_mode))
        return pc_error_in_file(
            pc_error(UNSUPPORTED, "not a regular file; name an executable or a library"), path);
    file->size = (uint64_t)status.st_size;
    PC_TRY(recognize(file));
    *ret = pc_take(&file);
    return NULL;
}

struct profconv_error *pc_object_open_part(const struct pc_object *whole, const char *name,
                                           uint64_t offset, uint64_t size, struct pc_object **ret)
{
    if (pc_saturating_add(offset, size) > whole->size)
        return pc_error_in_file(
            pc_error(MALFORMED, "truncated or damaged file: %s lies past its end", name),
            whole->path);
    PC_FREED char *path = NULL;
    PC_OWNED(object) struct pc_object *part = NULL;
    PC_TRY(pc_path(&path, "%s(%s)", whole->path, name));
    PC_TRY(create_object(path, &part));
    part->fd = pc_duplicate(whole->fd);
    if (part->fd < 0)
        return pc_error_from_errno(path, "open");
    part->start = whole->start + offset;
    part->size = size;
    PC_TRY(recognize(part));
    *ret = pc_take(&part);
    return NULL;
}

static struct profconv_error *list_code(struct pc_object *file)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct pc_section *section = &file->sections[i];
        uint64_t end = pc_saturating_add(section->address, section->size);
        if (section->is_code)
            PC_TRY(pc_vector_push(&file->code, {section->address, end, i}));
    }
    return pc_intervals_flatten(&file->code, PC_FIRST_OWNER_WINS);
}

struct profconv_error *pc_object_read_headers(struct pc_object *file)
{
    file->container = file->format->container;
    PC_TRY(pc_error_in_file(file->format->read_headers(file), file->path));
    file->processor = pc_processor_of(file->container, file->machine);
    return list_code(file);
}

struct profconv_error *pc_object_open(const char *path, struct pc_object **ret)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_TRY(pc_object_open_file(path, &file));
    if (!file->format && strstr(pc_base_name(path), ".ko."))
        return pc_error_in_file(pc_error(UNSUPPORTED,
                                         "a compressed kernel module; decompress it, and "
                                         "name the result with `job.binary_paths`"),
                                path);
    if (!file->format)
        return pc_error_in_file(pc_error(UNSUPPORTED,
                                         "not an ELF file; name the executable or shared library "
                                         "that ran, not a script or an archive"),
                                path);
    PC_TRY(pc_object_read_headers(file));
    *ret = pc_take(&file);
    return NULL;
}

void pc_object_close(struct pc_object *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->section_count; i++) {
        pc_lazy_deinit(&file->sections[i].content);
        pc_lazy_deinit(&file->sections[i].with_namesakes);
    }
    free(file->code.items);
    pc_close_fd(&file->fd);
    pc_arena_deinit(&file->arena);
    free(file);
}

bool pc_is_in_code(const struct pc_object *file, uint64_t address)
{
    return pc_interval_at(&file->code, address) != NULL;
}
