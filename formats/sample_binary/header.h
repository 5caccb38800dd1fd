/* Reading what a binary profile begins with. */
#ifndef PC_SAMPLE_BINARY_HEADER_H
#define PC_SAMPLE_BINARY_HEADER_H

#include "sample_binary/region.h"

/* The magic number and the version. */
struct profconv_error *pc_read_sample_magic(struct pc_cursor *cursor,
                                            enum pc_sample_variant variant);

/* The table of an extensible file. *ret is to be freed, and every section lies within the file. */
struct profconv_error *pc_read_section_table(const struct profconv_session *session,
                                             struct pc_region file, struct pc_section_header **ret,
                                             size_t *ret_count);

#endif
