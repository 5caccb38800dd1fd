/* A folder of annotated files, with tables as their index. */
#ifndef PC_REPORT_COVERAGE_FOLDER_H
#define PC_REPORT_COVERAGE_FOLDER_H

#include "report/coverage/style.h"

/* Writes FOLDER/NAME, and makes the folders on the way. */
struct profconv_error *pc_write_in_folder(const char *folder, struct pc_text name,
                                          const struct profconv_sink *buffer);

/* Appends "coverage/PATH" and the suffix. No path leads out of that folder. */
struct profconv_error *pc_put_annotated_name(struct profconv_sink *buffer, struct pc_text path,
                                             const char *suffix);

/* Writes FOLDER/coverage/PATH.txt. */
struct profconv_error *pc_write_annotated_file(const char *folder, struct pc_text path,
                                               const struct profconv_sink *buffer);

/* Writes FOLDER/index.txt, and if asked one for each folder of sources. */
struct profconv_error *pc_write_indexes(const char *folder, const struct pc_coverage_style *style,
                                        const struct pc_coverage *coverage,
                                        const struct profconv_coverage_summary *summaries,
                                        bool by_folder, bool hides_files_without_functions);

#endif
