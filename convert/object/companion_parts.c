/* Finding the files into which parts of the debug information were moved. */
#include "object/companions.h"
#include "support/io/cursor.h"
#include "support/io/files.h"

#include <limits.h>

struct supplement_link {
    struct pc_text path; /* empty: there is no link */
    struct pc_text id;
};

/* Reads DWARF 5's .debug_sup, which a supplement has too, or the GNU section before it. */
static struct profconv_error *read_supplement_link(const struct pc_object *file,
                                                   struct supplement_link *ret)
{
    const struct pc_section *standard = pc_object_section(file, ".debug_sup");
    struct pc_text content = {0};
    PC_TRY(pc_section_content(
        file, standard ? standard : pc_object_section(file, ".gnu_debugaltlink"), &content));
    if (content.length == 0)
        return NULL;
    struct pc_cursor cursor = pc_cursor_over(file->path, content.bytes, content.length);
    PC_TRY(pc_cursor_skip(&cursor, standard ? 3 : 0)); /* a version and a flag */
    PC_TRY(pc_read_string(&cursor, &ret->path));
    uint64_t id_size = pc_cursor_left(&cursor);
    if (standard)
        PC_TRY(pc_read_uleb(&cursor, &id_size));
    ret->id = (struct pc_text){(const char *)cursor.at, id_size};
    return pc_cursor_skip(&cursor, id_size);
}

static struct profconv_error *check_supplement(const struct pc_object *file, const void *wanted)
{
    const struct supplement_link *link = wanted;
    struct supplement_link own = {.id = file->build_id};
    PC_TRY(read_supplement_link(file, &own));
    if (pc_text_equal(own.id, link->id))
        return NULL;
    return pc_other_build(file, "the link to it", link->id,
                          "install the dwz supplement of the same build");
}

struct profconv_error *pc_find_supplement(const struct pc_object *debug, struct pc_object **ret)
{
    *ret = NULL;
    struct supplement_link link = {0};
    PC_TRY(read_supplement_link(debug, &link));
    if (link.path.length == 0)
        return NULL;
    const char *path = link.path.bytes;
    PC_CLEANUP(pc_search_deinit) struct pc_search search = {.check = check_supplement,
                                                            .wanted = &link};
    PC_FREED char *folder = NULL;
    PC_TRY(pc_real_folder_of(debug, &folder));
    PC_TRY(pc_paths_add(&search.paths, "%s/%s", *path == '/' ? "/." : folder, path));
    PC_TRY(pc_paths_add(&search.paths, "%s/%s", folder, pc_base_name(path)));
    PC_TRY(pc_paths_add_build_id(&search.paths, PC_DEBUG_ROOT, link.id, ".debug"));
    PC_TRY(pc_open_first_fit(&search, ret));
    if (*ret)
        return NULL;
    if (search.rejection)
        return pc_take(&search.rejection);
    return pc_error_in_file(pc_error(IO,
                                     "part of its debug information is in the dwz supplement %s, "
                                     "which is missing; install it, or put it beside this file",
                                     path),
                            debug->path);
}

struct profconv_error *pc_find_package(const struct pc_object *binary,
                                       const struct pc_object *debug, const char *given,
                                       struct pc_object **ret)
{
    if (given)
        return pc_object_open(given, ret);
    char resolved[PATH_MAX];
    PC_CLEANUP(pc_search_deinit) struct pc_search search = {0};
    PC_TRY(pc_paths_add(&search.paths, "%s.dwp", binary->path));
    if (realpath(binary->path, resolved))
        PC_TRY(pc_paths_add(&search.paths, "%s.dwp", resolved));
    PC_TRY(pc_paths_add(&search.paths, "%s.dwp", debug->path));
    PC_TRY(pc_open_first_fit(&search, ret));
    return *ret ? NULL : pc_take(&search.rejection);
}

struct profconv_error *pc_split_unit_paths(const struct pc_object *binary, const char *folder,
                                           const char *name, pc_paths *paths)
{
    PC_FREED char *beside = NULL;
    PC_TRY(pc_folder_of(binary->path, &beside));
    if (*name == '/' || !*folder)
        PC_TRY(pc_paths_add(paths, "%s", name));
    else
        PC_TRY(pc_paths_add(paths, "%s/%s", folder, name));
    PC_TRY(pc_paths_add(paths, "%s/%s", beside, name));
    PC_TRY(pc_paths_add(paths, "%s/%s", beside, pc_base_name(name)));
    return NULL;
}
