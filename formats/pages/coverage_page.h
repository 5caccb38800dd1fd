/* The parts of coverage pages. One page may hold all files, or a folder a page for each. */
#ifndef PC_PAGES_COVERAGE_PAGE_H
#define PC_PAGES_COVERAGE_PAGE_H

#include "model/coverage/walk.h"
#include "pages/markup.h"
#include "pages/sources.h"

/* Zeroed it is empty. */
struct pc_coverage_pages {
    const struct pc_coverage *coverage;
    struct pc_page page;
    struct pc_source_search search;
    bool expands_macros, shows_instantiations;
    uint64_t high, low; /* the percentages from which coverage is good, and fair */
    struct profconv_coverage_summary *summaries; /* by file */
    bool *lacks_text;                            /* by file */
    PC_VECTOR(struct pc_source_text) texts;      /* by worker */
};

/* Needs pc_coverage_pages_deinit even after an error. */
struct profconv_error *pc_coverage_pages_init(const struct profconv_session *session,
                                              struct pc_coverage_pages *pages,
                                              const struct pc_coverage *coverage,
                                              const struct profconv_write_options *options);
void pc_coverage_pages_deinit(struct pc_coverage_pages *pages);

/* Visits the files on all workers, fills `summaries`, and warns of files without text. */
struct profconv_error *
pc_walk_page_files(const struct profconv_session *session, struct pc_coverage_pages *pages,
                   struct profconv_error *(*visit)(void *data, const struct pc_file_visit *visit),
                   void *data, struct profconv_sink *sink);

/* Appends FileData, of coverage.js, for the file that the page's index lists at `id`. */
struct profconv_error *pc_put_file_data(struct pc_coverage_pages *pages,
                                        const struct pc_file_visit *visit, size_t id,
                                        struct profconv_sink *buffer);

/* These append CoverageIndex. `root` is that of a page with one file of many, or else NULL, and
 * `url` is empty for a file that the page holds itself. */
void pc_open_index(const struct pc_coverage_pages *pages, const char *root,
                   struct profconv_sink *buffer);
void pc_put_index_entry(const struct pc_coverage_pages *pages, size_t file, struct pc_text url,
                        struct profconv_sink *buffer);
void pc_close_index(struct profconv_sink *buffer);

#endif
