/* Reading the sections of binaries that hold their mapping. */
#ifndef PC_COVER_MAPPINGS_H
#define PC_COVER_MAPPINGS_H

#include "cover/covering.h"

/* Also those that the counters lead to by build ID. */
struct profconv_error *pc_read_mappings(struct pc_covering *covering, const char *const *paths,
                                        size_t count);

/* Steps to the next file table or record of a section. False at its end. */
bool pc_find_next_entry(struct pc_cursor *section);

#endif
