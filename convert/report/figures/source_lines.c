#include "report/figures/source_lines.h"

struct profconv_error *pc_source_lines_init(struct pc_source_lines *lines, const char *folder,
                                            bool trusts_paths)
{
    struct profconv_setting setting = {"source-folder", folder};
    struct profconv_write_options as_for_a_page = {
        .size = sizeof as_for_a_page, .settings = &setting, .setting_count = folder != NULL};
    return pc_source_search_init(&lines->search, &as_for_a_page, trusts_paths);
}

void pc_source_lines_deinit(struct pc_source_lines *lines)
{
    for (size_t i = 0; i < lines->files.count; i++)
        pc_source_text_deinit(&lines->files.items[i]);
    free(lines->files.items);
    pc_map_deinit(&lines->file_by_path);
    pc_names_deinit(&lines->texts);
}

/* A file that cannot be read has no lines. */
static struct profconv_error *read_file(struct pc_source_lines *lines, const char *path)
{
    PC_TRY(pc_vector_append(&lines->files, NULL, 1));
    return pc_find_source(&lines->search, path, &lines->files.items[lines->files.count - 1], NULL);
}

struct profconv_error *pc_source_line_at(struct pc_source_lines *lines, struct pc_text path,
                                         uint32_t line, struct pc_source_line *ret)
{
    *ret = (struct pc_source_line){0};
    if (path.length == 0)
        return NULL;
    pc_name id = 0;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_names_intern(&lines->texts, path, &id));
    ret->file = pc_name_text(&lines->texts, id).bytes;
    PC_TRY(pc_map_insert(&lines->file_by_path, id, &entry));
    if (lines->file_by_path.count > lines->files.count)
        PC_TRY(read_file(lines, ret->file));
    const struct pc_source_text *file = &lines->files.items[entry - lines->file_by_path.items];
    if (line == 0 || line > file->lines.count)
        return NULL;
    PC_TRY(pc_names_intern(&lines->texts, pc_text_trim(file->lines.items[line - 1]), &id));
    ret->text = pc_name_text(&lines->texts, id).bytes;
    return NULL;
}
