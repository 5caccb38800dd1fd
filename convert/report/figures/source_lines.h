/* The text of lines in source files, each of which is read once. */
#ifndef PC_REPORT_FIGURES_SOURCE_LINES_H
#define PC_REPORT_FIGURES_SOURCE_LINES_H

#include "pages/sources.h"
#include "support/base/names.h"

/* It starts zeroed, and then finds no text. */
struct pc_source_lines {
    struct pc_source_search search;
    struct pc_names texts; /* the paths, and the lines that were asked for */
    struct pc_map file_by_path;
    PC_VECTOR(struct pc_source_text) files;
};

/* `folder` may be NULL. */
struct profconv_error *pc_source_lines_init(struct pc_source_lines *lines, const char *folder,
                                            bool trusts_paths);
void pc_source_lines_deinit(struct pc_source_lines *lines);

/* Strings that last as long as the lines do. */
struct pc_source_line {
    const char *file; /* NULL for an empty path */
    const char *text; /* without its indentation; NULL where the file or the line is not there */
};

struct profconv_error *pc_source_line_at(struct pc_source_lines *lines, struct pc_text path,
                                         uint32_t line, struct pc_source_line *ret);

#endif
