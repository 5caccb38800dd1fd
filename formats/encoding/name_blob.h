/* Name blobs: lists of names, often compressed, in raw and indexed profiles. */
#ifndef PC_ENCODING_NAME_BLOB_H
#define PC_ENCODING_NAME_BLOB_H

#include "support/io/cursor.h"
#include "support/io/sink.h"

/* The name is lent for the call. */
typedef struct profconv_error *pc_blob_name_fn(void *data, struct pc_text name);

/* Visits the names of all blobs from the cursor to its end. */
struct profconv_error *pc_name_blobs_read(struct pc_cursor blobs, pc_blob_name_fn *visit,
                                          void *data);

/* Splits off whole blobs, until they have `wanted` bytes or there are no more. */
struct profconv_error *pc_name_blobs_take(struct pc_cursor *blobs, size_t wanted,
                                          struct pc_cursor *ret);

/* Appends the size of one compressed blob as a u64, the blob, and zeros that pad it to a multiple
 * of 8 bytes. Without names the blob is empty. */
struct profconv_error *pc_name_blob_write(const struct pc_text *names, size_t count,
                                          struct profconv_sink *sink);

/* Reads what pc_name_blob_write wrote. */
struct profconv_error *pc_name_blob_read(struct pc_cursor *cursor, pc_blob_name_fn *visit,
                                         void *data);

#endif
