/* Finding a file that a trace names. */
#ifndef PC_OBJECT_MAPPED_FILE_H
#define PC_OBJECT_MAPPED_FILE_H

#include "object/object.h"

#include <profconv/trace.h>

/* Whether that is its build ID, as perf records one. */
bool pc_has_recorded_id(const struct pc_object *file, struct pc_text recorded);

/* Whether a trace would give the file that recorded path, if `path` were where it lay. */
bool pc_has_recorded_name(const struct pc_object *file, const char *path, const char *recorded);

/* Where a mapping of the file starts, as its segments count offsets. */
uint64_t pc_mapped_offset(const struct pc_object *file, const struct profconv_mapping *mapping);

/* Opens the file that a trace names: beside the trace (whose path may be NULL), at its recorded
 * path, or by build ID in perf's cache. A file with another build ID is passed over. */
struct profconv_error *pc_find_mapped_file(const struct profconv_mapped_file *file,
                                           const char *trace_path, struct pc_object **ret);

#endif
