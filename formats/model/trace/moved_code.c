#include "model/trace/moved_code.h"

#include <string.h>

enum { HUGE_PAGE = 2 << 20, PAGE = 4096 };

bool pc_is_anonymous(const struct profconv_mapped_file *file)
{
    static const char *const names[] = {"//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
                                        "[anon",  "[heap]",         "[stack"};
    for (size_t i = 0; i < PC_COUNT_OF(names); i++) {
        if (strncmp(file->path, names[i], strlen(names[i])) == 0)
            return true;
    }
    return false;
}

/* hugetlbfs may be mounted anywhere, but its files are named for what they are. */
static bool may_hold_copy(const struct profconv_mapping *mapping)
{
    const char *path = mapping->file->path;
    return pc_is_anonymous(mapping->file) || strncmp(path, "/memfd:", strlen("/memfd:")) == 0 ||
           (!mapping->file->build_id_size && mapping->start % HUGE_PAGE == 0 &&
            mapping->length % HUGE_PAGE == 0 && strcasestr(path, "huge"));
}

static bool is_code_of_file(const struct profconv_mapping *mapping)
{
    return mapping && !may_hold_copy(mapping);
}

static bool is_on_huge_pages(const struct profconv_mapping *mapping)
{
    return mapping && mapping->start % HUGE_PAGE == 0 && mapping->length >= HUGE_PAGE &&
           may_hold_copy(mapping);
}

bool pc_is_copy_of_code(const struct pc_space_builder *space,
                        const struct profconv_mapping *mapping)
{
    if (!may_hold_copy(mapping))
        return false;
    /* Unmapping is not recorded, and a page may well be reused once a library is closed. */
    const struct profconv_mapping *code = pc_space_find(space, mapping->start).mapping;
    if (is_code_of_file(code) && code->start == mapping->start && code->length == mapping->length)
        return mapping->length > PAGE;
    if (!is_on_huge_pages(mapping))
        return false;
    /* Some programs round their code outward to huge pages. */
    if (!is_code_of_file(code))
        code = pc_space_find(space, mapping->start + HUGE_PAGE - 1).mapping;
    return is_code_of_file(code) && (mapping->start + mapping->length - 1) / HUGE_PAGE <=
                                        (code->start + code->length - 1) / HUGE_PAGE;
}

bool pc_fills_hole_in_code(const struct pc_space_builder *space,
                           const struct profconv_mapping *mapping, struct profconv_mapping *ret)
{
    if (mapping->start == 0 || mapping->start % HUGE_PAGE)
        return false;
    const struct profconv_mapping *below = pc_space_find(space, mapping->start - 1).mapping;
    if (!below || below->start + below->length != mapping->start)
        return false;
    if (is_on_huge_pages(mapping) && is_code_of_file(below)) {
        *ret = *mapping;
        ret->file = below->file;
        ret->offset = below->offset + below->length;
        return is_code_of_file(ret);
    }
    if (!is_on_huge_pages(below) || !is_code_of_file(mapping) || mapping->offset < below->length)
        return false;
    *ret = *below;
    ret->file = mapping->file;
    ret->offset = mapping->offset - below->length;
    return is_code_of_file(ret);
}
