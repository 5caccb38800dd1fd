/* Archives of the GNU, BSD and Windows kinds, and thin ones, whose members are other files. */
#ifndef PC_OBJECT_ARCHIVE_H
#define PC_OBJECT_ARCHIVE_H

#include "object/object.h"

/* By a file's first eight bytes. */
bool pc_is_archive(struct pc_text first_bytes);

/* Visits the members in order, as pc_object_open_part gives them. */
struct profconv_error *pc_archive_visit(const struct pc_object *file, pc_object_fn *visit,
                                        void *data);

#endif
