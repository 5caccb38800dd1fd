/* Which source files are reported, and where their text is. */
#ifndef PC_COVER_SELECTION_H
#define PC_COVER_SELECTION_H

#include "cover/covering.h"

/* Refuses patterns and pairs of folders that are malformed. */
struct profconv_error *pc_check_selection(const struct profconv_cover_options *options);

/* Lists the files, as yet without their functions. */
struct profconv_error *pc_select_files(struct pc_covering *covering);

#endif
