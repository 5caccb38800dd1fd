/* An output file that appears only when it is complete. */
#ifndef PC_SUPPORT_IO_OUTPUT_FILE_H
#define PC_SUPPORT_IO_OUTPUT_FILE_H

#include <profconv/error.h>

struct pc_output_file;

struct profconv_error *pc_output_file_open(const char *path, struct pc_output_file **ret);
void pc_output_file_close(struct pc_output_file *file);

/* A profconv_write_fn. */
struct profconv_error *pc_output_file_write(void *data, const void *bytes, size_t size);
struct profconv_error *pc_output_file_commit(struct pc_output_file *file);

#endif
