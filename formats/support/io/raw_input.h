/* The bytes of an input as they are stored: the layer of a source below decompression.
 * Files are read and never mapped, so one that shrinks gives an error and not SIGBUS. */
#ifndef PC_SUPPORT_IO_RAW_INPUT_H
#define PC_SUPPORT_IO_RAW_INPUT_H

#include <profconv/io.h>

/* A regular file or memory can be read at any offset. Anything else is a stream. */
struct pc_raw_input {
    int fd;             /* -1: none */
    const char *memory; /* NULL: none */
    profconv_read_fn *read;
    void *data;
    bool is_stream;
    uint64_t size; /* unless it is a stream */
    uint64_t position;
};

struct profconv_error *pc_raw_input_open_file(const char *path, struct pc_raw_input *ret);
void pc_raw_input_close(struct pc_raw_input *input);

/* Reads at least one byte, unless the input has ended. */
struct profconv_error *pc_raw_input_read(struct pc_raw_input *input, void *buffer, size_t capacity,
                                         size_t *ret_size);

/* Fills the buffer unless the input ends first. Not for streams; safe on several threads. */
struct profconv_error *pc_raw_input_read_at(const struct pc_raw_input *input, uint64_t offset,
                                            void *buffer, size_t capacity, size_t *ret_size);

#endif
