/* Parsing the shapes that make up nearly all of a trace, with vector instructions. Each
 * function stops at whatever is not of its plain shape, and leaves that to the portable code. They
 * read up to PC_CHUNK_MARGIN bytes past the end of `text`, which must be followed by a blank,
 * newline or NUL. */
#ifndef PC_PERF_SCRIPT_VECTOR_H
#define PC_PERF_SCRIPT_VECTOR_H

#include "support/base/text.h"

#include <profconv/trace.h>

enum { PC_ADDRESS_COLUMNS = 17 };

struct pc_vector_parser {
    /* Takes words such as "0x4005d7/0x4005e5/P/-/-/0" from a line, and returns their number. It
     * stops at a branch that was not taken, and sets *may_be_unusual if one may be on the wrong
     * path. */
    size_t (*take_branches)(struct pc_text *text, struct profconv_branch *branches,
                            bool *may_be_unusual);
    /* Takes up to `room` lines of a tab and an address padded to 16 columns. */
    size_t (*take_frames)(struct pc_text *text, uint64_t *frames, size_t room);
    /* Whether a line has an address in its first PC_ADDRESS_COLUMNS, and then a blank and a branch.
     */
    bool (*starts_plain_sample)(struct pc_text line, uint64_t *ret_address);
};

#if defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define PC_HAS_NEON 1
#endif

/* NULL where this processor has none. */
#if defined(__x86_64__) || defined(PC_HAS_NEON)
const struct pc_vector_parser *pc_vector_parser(void);
#else
static inline const struct pc_vector_parser *pc_vector_parser(void)
{
    return NULL;
}
#endif

#endif
