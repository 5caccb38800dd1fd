/* The MemProf section of an indexed profile. Its offsets count from the start of the file. */
#ifndef PC_MEMPROF_SECTION_H
#define PC_MEMPROF_SECTION_H

#include "model/profile.h"
#include "support/cursor.h"

/* `file` covers the whole file, and stands at the section. */
struct profconv_error *pc_memprof_section_read(const struct profconv_session *session,
                                               struct pc_cursor file, struct pc_heap **ret);

/* `file` is a buffer that holds the file so far. */
struct profconv_error *pc_memprof_section_write(const struct profconv_session *session,
                                                const struct pc_heap *heap,
                                                const struct profconv_write_options *options,
                                                struct profconv_sink *file);

#endif
