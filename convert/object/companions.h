/* Finding the files that belong to a binary. Each result is NULL where there is none. */
#ifndef PC_OBJECT_COMPANIONS_H
#define PC_OBJECT_COMPANIONS_H

#include "object/search.h"

/* The file at `given`, which must be of the same build, or else one that the binary leads to. */
struct profconv_error *pc_find_debug_file(const struct profconv_session *session,
                                          const struct pc_object *binary, const char *given,
                                          struct pc_object **ret);

/* The file into which dwz moved what `debug` shares with others. A missing one is an error. */
struct profconv_error *pc_find_supplement(const struct pc_object *debug, struct pc_object **ret);

/* The package of split units: the file at `given`, or else one beside the binary or `debug`. */
struct profconv_error *pc_find_package(const struct pc_object *binary,
                                       const struct pc_object *debug, const char *given,
                                       struct pc_object **ret);

/* Adds where a split unit's file may be, given what its skeleton recorded. */
struct profconv_error *pc_split_unit_paths(const struct pc_object *binary, const char *folder,
                                           const char *name, pc_paths *paths);

#endif
