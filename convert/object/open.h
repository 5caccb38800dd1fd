/* The steps of opening an object, for files that hold several. */
#ifndef PC_OBJECT_OPEN_H
#define PC_OBJECT_OPEN_H

#include "object/format.h"

/* These two give bytes of which nothing is known but their format, which is NULL unless they are an
 * object. */
struct profconv_error *pc_object_open_file(const char *path, struct pc_object **ret);
struct profconv_error *pc_object_open_part(const struct pc_object *whole, const char *name,
                                           uint64_t offset, uint64_t size, struct pc_object **ret);

struct profconv_error *pc_object_read_headers(struct pc_object *file);

#endif
