/* The sink of profconv_sink_open_file, whose file appears only when it is complete. */
#ifndef PC_SUPPORT_IO_OUTPUT_FILE_H
#define PC_SUPPORT_IO_OUTPUT_FILE_H

/* The descriptor for "-", /dev/stdout and /dev/stderr, which replace nothing. Otherwise -1. */
int pc_standard_output_named(const char *path);

#endif
