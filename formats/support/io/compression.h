/* gzip, zlib and zstd. The errors of a decompressor name no file. */
#ifndef PC_SUPPORT_IO_COMPRESSION_H
#define PC_SUPPORT_IO_COMPRESSION_H

#include "support/io/cursor.h"
#include "support/io/sink.h"

enum pc_compression { PC_UNCOMPRESSED, PC_GZIP, PC_ZSTD };

/* By a file's first four bytes. */
enum pc_compression pc_compression_of(struct pc_text prefix);

/* Undoes a stream of any number of gzip members or zstd frames, as its bytes arrive. */
struct pc_decompressor;

struct profconv_error *pc_decompressor_create(enum pc_compression compression,
                                              struct pc_decompressor **ret);
void pc_decompressor_destroy(struct pc_decompressor *decompressor);

/* Takes what it uses from `input`. Nothing written, with all input taken, asks for more input. */
struct profconv_error *pc_decompress(struct pc_decompressor *decompressor, struct pc_text *input,
                                     void *buffer, size_t capacity, size_t *ret_size);

/* Whether the stream may end here. */
bool pc_decompressor_is_complete(const struct pc_decompressor *decompressor);

/* A compressed section of a file, whose plain size the file states. */
struct pc_packed {
    struct pc_cursor bytes;
    uint64_t plain_size;
    bool is_zstd; /* or else zlib */
};

/* Refuses a plain size that cannot be true or is past the limit, before room is made for it. */
struct profconv_error *pc_packed_check(const struct pc_packed *packed);

/* Fills `plain`, which has room for the plain size. */
struct profconv_error *pc_unpack(const struct pc_packed *packed, void *plain);

/* Takes `packed_size` bytes of zlib stream, which must hold exactly `plain_size`. *ret is to be
 * freed. */
struct profconv_error *pc_read_zlib(struct pc_cursor *cursor, uint64_t packed_size,
                                    uint64_t plain_size, uint8_t **ret);

/* Appends the zlib stream that LLVM makes of these bytes. */
struct profconv_error *pc_put_zlib(struct profconv_sink *sink, struct pc_text plain);

#endif
