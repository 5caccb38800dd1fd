/* What is known about each type of section of the extensible format. */
#ifndef PC_SAMPLE_BINARY_SECTIONS_H
#define PC_SAMPLE_BINARY_SECTIONS_H

#include "sample_binary/layout.h"

/* NULL for an unknown type. */
const char *pc_section_name(uint64_t type);

/* The flags of a section that no known release of LLVM sets. */
uint64_t pc_unknown_section_flags(const struct pc_section_header *header);

#endif
