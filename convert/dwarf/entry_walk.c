#include "dwarf/entry_walk.h"

enum { VARIABLE = -1, MAX_MEASURED_ATTRIBUTES = 32 };

/* Rare forms count as variable too, which leaves them to libdw. */
static int size_of_form(unsigned form, int offset_size)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_strx1:
    case DW_FORM_flag:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_strx2:
        return 2;
    case DW_FORM_strx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return 4;
    case DW_FORM_data8:
        return 8;
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        return offset_size;
    default:
        return VARIABLE;
    }
}

/* Most entries describe types, and are as long as all others of their abbreviation. */
static uint16_t measure_entry(Dwarf_Abbrev *abbreviation, int code_size, int offset_size)
{
    int total = code_size;
    for (size_t i = 0; i < MAX_MEASURED_ATTRIBUTES; i++) {
        unsigned form = 0;
        if (dwarf_getabbrevattr(abbreviation, i, NULL, &form, NULL) != 0)
            return (uint16_t)total;
        int size = size_of_form(form, offset_size);
        if (size == VARIABLE)
            break;
        total += size;
    }
    return 0;
}

/* A code of more than two bytes is rare enough to be looked up each time. */
static inline bool is_long_code(uint32_t code)
{
    return code >= 1 << 14;
}

static struct profconv_error *look_up(const struct pc_entry_walk *walk, Dwarf_Die entry,
                                      uint32_t code, struct pc_known_abbreviation *ret)
{
    int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_invalid)
        return pc_libdw_error(walk->reader);
    int code_size = code < 0x80 ? 1 : 2;
    *ret = (struct pc_known_abbreviation){
        .unit = entry.cu,
        .abbreviation = entry.abbrev,
        .code = code,
        .tag = (uint16_t)tag,
        .entry_size =
            is_long_code(code) ? 0 : measure_entry(entry.abbrev, code_size, walk->offset_size),
        .has_children = dwarf_abbrevhaschildren(entry.abbrev) > 0,
        .may_have_code = dwarf_hasattr(&entry, DW_AT_low_pc) || dwarf_hasattr(&entry, DW_AT_ranges),
    };
    return NULL;
}

static inline struct profconv_error *arrive(struct pc_entry_walk *walk, void *address)
{
    /* Sections are padded, so both bytes can be read. */
    const uint8_t *bytes = address;
    uint32_t code = bytes[0] < 0x80 ? bytes[0] : (bytes[0] & 0x7fU) | (uint32_t)bytes[1] << 7;
    struct pc_known_abbreviation *known =
        &walk->reader->abbreviations[code % PC_COUNT_OF(walk->reader->abbreviations)];
    if (known->unit != walk->entry.cu || known->code != code || is_long_code(code))
        PC_TRY(look_up(walk, (Dwarf_Die){.addr = address, .cu = walk->entry.cu}, code, known));
    walk->entry.addr = address;
    walk->entry.abbrev = known->abbreviation;
    walk->tag = known->tag;
    walk->may_have_code = known->may_have_code;
    walk->has_children = known->has_children;
    walk->entry_size = known->entry_size;
    return NULL;
}

struct profconv_error *pc_entry_walk_start(struct pc_entry_walk *walk,
                                           struct pc_debug_reader *reader, uint64_t offset)
{
    *walk = (struct pc_entry_walk){.reader = reader};
    Dwarf_Off end = 0;
    if (!dwarf_offdie(reader->dwarf, offset, &walk->entry) ||
        dwarf_nextcu(reader->dwarf, offset - dwarf_cuoffset(&walk->entry), &end, NULL, NULL, NULL,
                     &walk->offset_size) != 0)
        return pc_libdw_error(reader);
    struct pc_text info = reader->source->content.sections[PC_DEBUG_INFO];
    walk->unit_end = info.bytes + pc_min(end, info.length);
    return arrive(walk, walk->entry.addr);
}

/* Goes to the entry at or after `next`. Each NUL there ends a list of children. */
static inline struct profconv_error *go_on_from(struct pc_entry_walk *walk, char *next)
{
    for (; next && next < walk->unit_end && walk->depth; next++, walk->depth--) {
        if (*next)
            return arrive(walk, next);
    }
    walk->depth = 0;
    return NULL;
}

struct profconv_error *pc_entry_walk_on(struct pc_entry_walk *walk, bool descend)
{
    if (walk->entry_size && (descend || !walk->has_children)) {
        walk->depth += walk->has_children;
        return go_on_from(walk, (char *)walk->entry.addr + walk->entry_size);
    }
    enum { FOUND = 0, NONE = 1 };
    Dwarf_Die next = {0};
    int status = descend && walk->has_children ? dwarf_child(&walk->entry, &next) : NONE;
    if (status == FOUND)
        walk->depth++;
    else if (status == NONE && walk->depth)
        status = dwarf_siblingof(&walk->entry, &next);
    return status < 0 ? pc_libdw_error(walk->reader) : go_on_from(walk, next.addr);
}
