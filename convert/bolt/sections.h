/* Finding the tables that instructions and unwind entries point to. */
#ifndef PC_BOLT_SECTIONS_H
#define PC_BOLT_SECTIONS_H

#include "object/object.h"

/* The section whose bytes are loaded at `address`, or NULL. */
static inline const struct pc_section *pc_section_around(const struct pc_object *file,
                                                         uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct pc_section *section = &file->sections[i];
        if (section->has_address && section->has_bytes &&
            address - section->address < section->size)
            return section;
    }
    return NULL;
}

#endif
