/* The paths and the text of source files. */
#ifndef PC_SUPPORT_IO_SOURCE_TEXT_H
#define PC_SUPPORT_IO_SOURCE_TEXT_H

#include "support/io/sink.h"

/* Appends a path without "." and "folder/..", which go as text: no link is followed. A relative one
 * is first joined to `folder`, which may be empty. */
void pc_put_plain_path(struct profconv_sink *buffer, struct pc_text folder, struct pc_text path);

/* Zeroed it is empty, and it can serve file after file. */
struct pc_source_text {
    PC_VECTOR(char) bytes;
    PC_VECTOR(struct pc_text) lines; /* the first is line 1; each without its LF or CRLF */
};

void pc_source_text_deinit(struct pc_source_text *text);

/* A file that cannot be read gives PROFCONV_ERROR_IO. */
struct profconv_error *pc_source_text_read(struct pc_source_text *text, const char *path);

/* The same, without its lines. */
struct profconv_error *pc_source_text_load(struct pc_source_text *text, const char *path);

#endif
