/* The code that Linux rewrites as it boots and runs. Tables in vmlinux list each such site. What it
 * became depends on the processor and on settings, and is not recorded. */
#ifndef PC_CODE_KERNEL_PATCHES_H
#define PC_CODE_KERNEL_PATCHES_H

#include "object/object.h"

struct pc_patch_site {
    uint64_t start;
    uint8_t size;    /* 0: that of the instruction which vmlinux has there */
    bool may_call;   /* whatever vmlinux has there */
    bool may_return; /* if vmlinux has a jump there */
};

struct pc_kernel_patches {
    size_t count;
    struct pc_patch_site sites[]; /* by address; none starts within the size of another */
};

/* *ret is to be freed. It has no sites unless the file is a kernel. */
struct profconv_error *pc_kernel_patches_read(const struct pc_object *file,
                                              const pc_symbols *symbols,
                                              struct pc_kernel_patches **ret);

#endif
