#include "object/search.h"

#include "support/io/files.h"
#include "support/io/sink.h"

#include <limits.h>

void pc_paths_deinit(pc_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
}

struct profconv_error *pc_paths_add(pc_paths *paths, const char *format, ...)
{
    PC_TRY(pc_vector_append(paths, NULL, 1));
    va_list arguments;
    va_start(arguments, format);
    struct profconv_error *error =
        pc_path_from_list(&paths->items[paths->count - 1], format, arguments);
    va_end(arguments);
    return error;
}

static struct profconv_error *id_as_hex(struct pc_text id, char **ret)
{
    PC_BUFFER(hex);
    pc_put_hex_bytes(&hex, id.bytes, id.length);
    pc_put_char(&hex, '\0');
    PC_TRY(pc_sink_check(&hex));
    *ret = pc_take(&hex.bytes);
    return NULL;
}

struct profconv_error *pc_paths_add_build_id(pc_paths *paths, const char *root, struct pc_text id,
                                             const char *suffix)
{
    if (id.length < 2)
        return NULL;
    PC_FREED char *hex = NULL;
    PC_TRY(id_as_hex(id, &hex));
    return pc_paths_add(paths, "%s/.build-id/%.2s/%s%s", root, hex, hex + 2, suffix);
}

struct profconv_error *pc_paths_add_perf_cache(pc_paths *paths, struct pc_text id,
                                               const char *suffix)
{
    const char *chosen = secure_getenv("PERF_BUILDID_DIR");
    const char *home = secure_getenv("HOME");
    if (chosen)
        return pc_paths_add_build_id(paths, chosen, id, suffix);
    if (!home)
        return NULL;
    PC_FREED char *root = NULL;
    PC_TRY(pc_path(&root, "%s/.debug", home));
    return pc_paths_add_build_id(paths, root, id, suffix);
}

struct profconv_error *pc_real_folder_of(const struct pc_object *file, char **ret)
{
    char resolved[PATH_MAX];
    return pc_folder_of(realpath(file->path, resolved) ? resolved : file->path, ret);
}

struct profconv_error *pc_other_build(const struct pc_object *file, const char *owner,
                                      struct pc_text wanted, const char *remedy)
{
    PC_FREED char *found_hex = NULL;
    PC_FREED char *wanted_hex = NULL;
    PC_TRY(id_as_hex(file->build_id, &found_hex));
    PC_TRY(id_as_hex(wanted, &wanted_hex));
    return pc_error_in_file(pc_error(MISMATCH, "its build ID is %s, but %s has %s; %s",
                                     *found_hex ? found_hex : "missing", owner, wanted_hex, remedy),
                            file->path);
}

void pc_search_deinit(struct pc_search *search)
{
    pc_paths_deinit(&search->paths);
    profconv_error_destroy(search->rejection);
}

struct profconv_error *pc_open_first_fit(struct pc_search *search, struct pc_object **ret)
{
    *ret = NULL;
    for (size_t i = 0; i < search->paths.count && !*ret; i++) {
        if (access(search->paths.items[i], F_OK) != 0)
            continue;
        PC_OWNED(object) struct pc_object *file = NULL;
        PC_OWNED(error) struct profconv_error *error =
            pc_object_open(search->paths.items[i], &file);
        if (!error && search->check)
            error = search->check(file, search->wanted);
        if (!error)
            *ret = pc_take(&file);
        else if (pc_is_out_of_memory(error))
            return pc_take(&error);
        else if (!search->rejection)
            search->rejection = pc_take(&error);
    }
    return NULL;
}
