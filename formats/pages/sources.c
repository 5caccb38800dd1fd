#include "pages/sources.h"

#include "support/io/files.h"

struct profconv_error *pc_source_search_init(struct pc_source_search *search,
                                             const struct profconv_write_options *options,
                                             bool trusts_paths)
{
    bool is_off = profconv_setting_flag(options, "no-source");
    const char *folder = profconv_setting_text(options, "source-folder");
    *search = (struct pc_source_search){folder, trusts_paths && !is_off, is_off};
    struct stat status;
    if (folder && is_off)
        return pc_error(
            USAGE, "`write.source-folder` has no effect with `write.no-source`; leave one out");
    if (folder && stat(folder, &status) != 0)
        return pc_error_from_errno(folder, "open");
    if (folder && !S_ISDIR(status.st_mode))
        return pc_error_in_file(pc_error(IO, "not a folder, which `write.source-folder` needs"),
                                folder);
    return NULL;
}

static struct profconv_error *try_path(const char *path, struct pc_source_text *text,
                                       time_t *ret_changed)
{
    PC_OWNED(error) struct profconv_error *error = pc_source_text_read(text, path);
    if (pc_is_out_of_memory(error))
        return pc_take(&error);
    struct stat status;
    if (ret_changed)
        *ret_changed = !error && stat(path, &status) == 0 ? status.st_mtime : 0;
    return NULL;
}

struct profconv_error *pc_find_source(const struct pc_source_search *search, const char *path,
                                      struct pc_source_text *text, time_t *ret_changed)
{
    text->lines.count = 0;
    bool is_absolute = path[0] == '/';
    if (search->follows_paths && is_absolute)
        PC_TRY(try_path(path, text, ret_changed));
    for (const char *end = path; search->folder && *end && !text->lines.count;
         end += strcspn(end, "/")) {
        end += strspn(end, "/");
        PC_FREED char *candidate = NULL;
        PC_TRY(pc_path(&candidate, "%s/%s", search->folder, end));
        if (!strstr(candidate + strlen(search->folder), "/../"))
            PC_TRY(try_path(candidate, text, ret_changed));
    }
    return search->follows_paths && !is_absolute && !text->lines.count
               ? try_path(path, text, ret_changed)
               : NULL;
}
