/* Which source files a page may hold, and where they are. */
#ifndef PC_PAGES_SOURCES_H
#define PC_PAGES_SOURCES_H

#include "support/io/source_text.h"

#include <profconv/format.h>
#include <time.h>

struct pc_source_search {
    const char *folder; /* or NULL */
    bool follows_paths; /* a file is read where its path says */
    bool is_off;
};

/* A page gets passed on, so a path that only a profile vouches for must not put a file into it. */
struct profconv_error *pc_source_search_init(struct pc_source_search *search,
                                             const struct profconv_write_options *options,
                                             bool trusts_paths);

/* Tries an absolute path, then ever shorter ends of the path in the folder, and then a relative
 * path. A file that is not found has no lines. `ret_changed`, unless NULL, gets the time of its
 * last change. */
struct profconv_error *pc_find_source(const struct pc_source_search *search, const char *path,
                                      struct pc_source_text *text, time_t *ret_changed);

#endif
