/* The string instructions, which reach more memory than a stub's buffer holds. */
#ifndef PC_RECORD_X86_64_STRING_INSTRUCTIONS_H
#define PC_RECORD_X86_64_STRING_INSTRUCTIONS_H

#include "record/x86_64/instructions.h"
#include "record/x86_64/page_copies.h"

/* Returns false if a page cannot be had. */
bool pc_run_string_instruction(const struct pc_instruction_ahead *instruction,
                               struct pc_registers *registers, struct pc_page_copies *memory);

#endif
