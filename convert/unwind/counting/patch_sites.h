/* Where the code that ran may differ from the binary's, because a kernel rewrote itself. */
#ifndef PC_UNWIND_COUNTING_PATCH_SITES_H
#define PC_UNWIND_COUNTING_PATCH_SITES_H

#include "binary/binary.h"
#include "code/kernel_patches.h"

/* The site that `address` is any byte of, with its size. That is 0 if there is none. */
struct profconv_error *pc_patch_site_at(const struct profconv_binary *binary, uint64_t address,
                                        struct pc_patch_site *ret);

#endif
