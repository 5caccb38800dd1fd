/* The numbers that each format has for processors, and the names that users have for them. */
#ifndef PC_OBJECT_ARCHITECTURE_H
#define PC_OBJECT_ARCHITECTURE_H

#include "object/object.h"

enum pc_processor pc_processor_of(enum pc_container container, uint32_t machine);

/* NULL for an unknown machine. */
const char *pc_architecture_name(enum pc_container container, uint32_t machine);

/* The name of a slice of a universal file, which tells variants such as arm64e apart. */
const char *pc_slice_name(uint32_t machine, uint32_t subtype);

/* Whether the name is one for that machine or a variant of it. An unknown name is taken for that of
 * any unknown machine. */
bool pc_names_architecture(const char *name, enum pc_container container, uint32_t machine);

#endif
