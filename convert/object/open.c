/* Opening an object file of any format. */
#include "object/format.h"
#include "support/io/files.h"

#include <fcntl.h>
#include <sys/stat.h>

static const struct pc_object_format *const formats[] = {&pc_elf_format};

static struct profconv_error *recognize(struct pc_object *file)
{
    char first_bytes[64];
    size_t size = 0;
    PC_TRY(pc_read_fully_at(file->fd, 0, first_bytes, sizeof first_bytes, &size));
    for (size_t i = 0; i < PC_COUNT_OF(formats); i++) {
        file->format = formats[i];
        if (file->format->recognizes((struct pc_text){first_bytes, size}))
            return NULL;
    }
    return pc_error(UNSUPPORTED, "not an ELF file; name the executable or shared library that "
                                 "ran, not a script or an archive");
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

static struct profconv_error *read_file(struct pc_object *file)
{
    /* Without O_NONBLOCK, a path that names a pipe would wait for a writer. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return pc_error_from_errno(NULL, "open");
    if (!S_ISREG(status.st_mode))
        return pc_error(UNSUPPORTED, "not a regular file; name an ELF executable or library");
    file->size = (uint64_t)status.st_size;
    PC_TRY(recognize(file));
    PC_TRY(file->format->read_headers(file));
    return list_code(file);
}

struct profconv_error *pc_object_open(const char *path, struct pc_object **ret)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_TRY(pc_new(&file, 1));
    file->fd = -1;
    PC_TRY(pc_arena_copy_text(&file->arena, path, strlen(path), &file->path));
    PC_TRY(pc_error_in_file(read_file(file), path));
    *ret = pc_take(&file);
    return NULL;
}

void pc_object_close(struct pc_object *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->section_count; i++)
        pc_lazy_deinit(&file->sections[i].content);
    free(file->code.items);
    pc_close_fd(&file->fd);
    pc_arena_deinit(&file->arena);
    free(file);
}

bool pc_is_in_code(const struct pc_object *file, uint64_t address)
{
    size_t at = pc_intervals_from(&file->code, address);
    return at < file->code.count && file->code.items[at].start <= address;
}
