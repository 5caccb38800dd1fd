/* The assembly text of AArch64 instructions. */
#ifndef PC_CODE_AARCH64_LISTING_H
#define PC_CODE_AARCH64_LISTING_H

#include "code/machine.h"

/* As pc_machine.print. */
struct profconv_error *pc_print_aarch64(struct pc_text code, uint64_t address,
                                        const struct pc_instruction *instructions, size_t count,
                                        struct profconv_sink *sink);

#endif
