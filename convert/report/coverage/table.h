/* Tables with a row for each file or folder. */
#ifndef PC_REPORT_COVERAGE_TABLE_H
#define PC_REPORT_COVERAGE_TABLE_H

#include "report/coverage/style.h"

struct pc_coverage_row {
    struct pc_text name;
    struct profconv_coverage_summary summary;
};

struct pc_coverage_table {
    const struct pc_coverage_row *rows;
    size_t count;
    struct pc_text name_of_total;
    bool hides_files_without_functions;
    size_t *name_width; /* which it raises as needed; it may start at 0 */
};

void pc_put_coverage_table(const struct pc_coverage_style *style, struct profconv_sink *out,
                           const struct pc_coverage_table *table);

/* The length of the folders that all of these names begin with, with the last "/". */
size_t pc_shared_folder_length(const struct pc_coverage_row *rows, size_t count);

/* *ret, to be freed, has a row for each file, with its whole path. */
struct profconv_error *pc_rows_of_files(const struct pc_coverage *coverage,
                                        const struct profconv_coverage_summary *summaries,
                                        struct pc_coverage_row **ret);

/* The table of all files, whose summaries are given. */
struct profconv_error *pc_put_table_of_files(const struct pc_coverage_style *style,
                                             struct profconv_sink *out,
                                             const struct pc_coverage *coverage,
                                             const struct profconv_coverage_summary *summaries,
                                             bool hides_files_without_functions);

#endif
