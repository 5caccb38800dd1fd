/* Trying the paths where an object file may be, until one holds the file that is wanted. */
#ifndef PC_OBJECT_SEARCH_H
#define PC_OBJECT_SEARCH_H

#include "object/object.h"

#define PC_DEBUG_ROOT "/usr/lib/debug"

/* Paths to try, in order. Zeroed it is empty. */
typedef PC_VECTOR(char *) pc_paths;
void pc_paths_deinit(pc_paths *paths);

__attribute__((format(printf, 2, 3))) struct profconv_error *pc_paths_add(pc_paths *paths,
                                                                          const char *format, ...);

/* Adds ROOT/.build-id/ab/cdef and a suffix. */
struct profconv_error *pc_paths_add_build_id(pc_paths *paths, const char *root, struct pc_text id,
                                             const char *suffix);

/* perf keeps a copy of each sampled file, and of its debug file. */
struct profconv_error *pc_paths_add_perf_cache(pc_paths *paths, struct pc_text id,
                                               const char *suffix);

/* The folder that really holds a file, whatever links led to it. */
struct profconv_error *pc_real_folder_of(const struct pc_object *file, char **ret);

struct pc_search {
    pc_paths paths;
    /* Returns why the file will not do. */
    struct profconv_error *(*check)(const struct pc_object *candidate, const void *wanted);
    const void *wanted;
    struct profconv_error *rejection; /* of the first file that was passed over */
};

void pc_search_deinit(struct pc_search *search);

/* *ret is NULL if no file will do. */
struct profconv_error *pc_open_first_fit(struct pc_search *search, struct pc_object **ret);

/* The rejection of a file that lacks the build ID which `owner` wants. */
struct profconv_error *pc_other_build(const struct pc_object *file, const char *owner,
                                      struct pc_text wanted, const char *remedy);

#endif
