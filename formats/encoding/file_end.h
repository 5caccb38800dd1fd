/* Noticing a file that ends too early or too late. */
#ifndef PC_ENCODING_FILE_END_H
#define PC_ENCODING_FILE_END_H

#include "support/base/session.h"
#include "support/io/lines.h"

/* Text does not say where it ends, and a count that has lost digits is still a count. Editors leave
 * out the last line end too, so this is no error. */
void pc_warn_of_unended_line(const struct profconv_session *session,
                             const struct profconv_source *source);

/* pc_read_line, with that warning. It also drops the byte order mark of a file that was joined to
 * another. */
struct profconv_error *pc_read_profile_line(const struct profconv_session *session,
                                            struct pc_line_reader *reader, struct pc_text *ret);

/* Hands `take` each such line, and places its error there. */
struct profconv_error *
pc_read_profile_lines(const struct profconv_session *session, struct profconv_source *source,
                      struct profconv_error *(*take)(void *data, struct pc_text line), void *data);

/* The error for a profile that ends at `end`, where more follows. */
__attribute__((returns_nonnull, cold)) struct profconv_error *pc_joined_files(const char *file,
                                                                              uint64_t end);

#endif
