/* Input past these limits is refused. docs/formats.md lists them for users. */
#ifndef PC_SUPPORT_BASE_LIMITS_H
#define PC_SUPPORT_BASE_LIMITS_H

#include <stdint.h>

/* Levels of inlining, frames of a context, and any other nesting that code follows by recursion. */
#define PC_MAX_NESTING 4096

/* Bytes in one line of text. */
#define PC_MAX_LINE_LENGTH (UINT64_C(16) << 20)

/* Bytes of a file or section that is held in memory whole, after decompression. */
#define PC_MAX_HELD_SIZE (UINT64_C(16) << 30)

/* Threads of one call. */
#define PC_MAX_THREADS 256

#endif
