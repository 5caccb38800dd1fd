/* A kernel module is a relocatable ELF file that the kernel links as it loads it. */
#ifndef PC_OBJECT_FORMATS_KERNEL_MODULE_H
#define PC_OBJECT_FORMATS_KERNEL_MODULE_H

#include "object/object.h"

#include <libelf.h>

/* If the file is a module of a known processor, gives its sections addresses and relocations, and
 * its code a segment. */
struct profconv_error *pc_link_kernel_module(struct pc_object *file, Elf *elf);

#endif
