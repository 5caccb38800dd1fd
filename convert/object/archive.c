#include "object/archive.h"

#include "object/open.h"
#include "support/io/files.h"

#include <ar.h>
#include <limits.h>

#define THIN_MAGIC "!<thin>\n"
#define FIELD(header, name) pc_text_trim((struct pc_text){(header)->name, sizeof(header)->name})

struct archive {
    const struct pc_object *file;
    bool is_thin;
    struct pc_cursor long_names;
    struct pc_arena arena;
};

struct member {
    uint64_t header_offset, offset, size;
    char name[PATH_MAX];
};

static void archive_deinit(struct archive *archive)
{
    pc_arena_deinit(&archive->arena);
}

bool pc_is_archive(struct pc_text first_bytes)
{
    return pc_text_starts_with(first_bytes, ARMAG) || pc_text_starts_with(first_bytes, THIN_MAGIC);
}

static struct profconv_error *damaged(const struct archive *archive, const struct member *member,
                                      const char *what)
{
    return pc_error_at_offset(
        pc_error(MALFORMED, "damaged archive: a member has no valid %s", what), archive->file->path,
        member->header_offset);
}

/* BSD puts a long name before the content, and the others refer to a table of them. */
static struct profconv_error *read_name(const struct archive *archive, struct pc_text name,
                                        struct member *member)
{
    uint64_t number = 0;
    if (pc_take_prefix(&name, "#1/")) {
        if (!pc_take_decimal(&name, &number) ||
            number > pc_min(member->size, sizeof member->name - 1))
            return damaged(archive, member, "name");
        member->name[number] = '\0';
        member->offset += number;
        member->size -= number;
        return pc_object_copy(archive->file, "a member's name", member->offset - number,
                              member->name, number);
    }
    if (pc_take_prefix(&name, "/")) {
        if (!pc_take_decimal(&name, &number) || number >= pc_cursor_left(&archive->long_names))
            return damaged(archive, member, "name");
        name.bytes = (const char *)archive->long_names.at + number;
        name.length = strcspn(name.bytes, "\n");
    }
    name.length -= pc_text_ends_with(name, "/");
    if (name.length >= sizeof member->name)
        return damaged(archive, member, "name");
    memcpy(member->name, name.bytes, name.length);
    member->name[name.length] = '\0';
    return NULL;
}

static struct profconv_error *open_member(const struct archive *archive,
                                          const struct member *member, struct pc_object **ret)
{
    const struct pc_object *file = archive->file;
    if (!archive->is_thin)
        return pc_object_open_part(file, member->name, member->offset, member->size, ret);
    PC_FREED char *path = NULL;
    int folder_length = *member->name == '/' ? 0 : (int)(pc_base_name(file->path) - file->path);
    PC_TRY(pc_path(&path, "%.*s%s", folder_length, file->path, member->name));
    return pc_error_prefix(pc_object_open_file(path, ret), "a member of %s: ", file->path);
}

/* Moves *offset to the next header. *ret stays NULL for the archive's own tables. */
static struct profconv_error *read_member(struct archive *archive, uint64_t *offset,
                                          struct pc_object **ret)
{
    struct ar_hdr header;
    struct member member = {.header_offset = *offset, .offset = *offset + sizeof header};
    PC_TRY(pc_object_copy(archive->file, "a member's header", *offset, &header, sizeof header));
    struct pc_text size = FIELD(&header, ar_size);
    if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
        !pc_take_decimal(&size, &member.size))
        return damaged(archive, &member, "header");
    struct pc_text name = FIELD(&header, ar_name);
    bool is_table =
        pc_text_starts_with(name, "/") && (name.length == 1 || !pc_is_digit(name.bytes[1]));
    *offset = member.offset + (is_table || !archive->is_thin ? member.size : 0);
    if (is_table && *offset > archive->file->size)
        return damaged(archive, &member, "size");
    *offset += pc_padding(*offset, 2);
    if (pc_text_is(name, "//"))
        return pc_object_load(archive->file, "the table of names", member.offset, member.size,
                              &archive->arena, &archive->long_names);
    if (is_table)
        return NULL;
    PC_TRY(read_name(archive, name, &member));
    return open_member(archive, &member, ret);
}

struct profconv_error *pc_archive_visit(const struct pc_object *file, pc_object_fn *visit,
                                        void *data)
{
    char magic[SARMAG];
    PC_TRY(pc_object_copy(file, "the header", 0, magic, sizeof magic));
    PC_CLEANUP(archive_deinit) struct archive archive = {
        file, .is_thin = memcmp(magic, THIN_MAGIC, SARMAG) == 0};
    for (uint64_t offset = SARMAG; offset < file->size;) {
        PC_OWNED(object) struct pc_object *member = NULL;
        PC_TRY(read_member(&archive, &offset, &member));
        if (member)
            PC_TRY(visit(data, &member));
    }
    return NULL;
}
