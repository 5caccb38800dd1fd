#include "dwarf/entry_walk.h"

enum { VARIABLE = -1 };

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

struct measurement {
    int offset_size;
    int size; /* so far; VARIABLE once an attribute is */
    struct pc_known_abbreviation *abbreviation;
};

/* Most entries describe types, and are as long as all others of their abbreviation. */
static int measure_attribute(Dwarf_Attribute *attribute, void *data)
{
    struct measurement *so_far = data;
    unsigned code = dwarf_whatattr(attribute);
    unsigned form = dwarf_whatform(attribute);
    so_far->abbreviation->may_have_code |= code == DW_AT_low_pc || code == DW_AT_ranges;
    if (code == DW_AT_sibling && form == DW_FORM_ref4 && so_far->size != VARIABLE)
        so_far->abbreviation->sibling_at = (uint16_t)so_far->size;
    int size = size_of_form(form, so_far->offset_size);
    bool is_fixed = size != VARIABLE && so_far->size != VARIABLE && so_far->size < INT16_MAX;
    so_far->size = is_fixed ? so_far->size + size : VARIABLE;
    return DWARF_CB_OK;
}

/* A code of more than two bytes is rare enough to be looked up each time. */
static inline bool is_long_code(uint32_t code)
{
    return code >= 1 << 14;
}

static inline const uint8_t *bytes_at(const struct pc_entry_walk *walk, uint64_t offset)
{
    return (const uint8_t *)walk->reader->source->sections[PC_DEBUG_INFO].bytes + offset;
}

/* Entries that are only passed over do without, since libdw searches for their unit. */
static inline struct profconv_error *fetch_entry(struct pc_entry_walk *walk)
{
    if (!walk->has_entry && !dwarf_offdie(walk->reader->dwarf, walk->offset, &walk->entry))
        return pc_libdw_error(walk->reader);
    walk->has_entry = true;
    return NULL;
}

static struct profconv_error *look_up(struct pc_entry_walk *walk, uint32_t code,
                                      struct pc_known_abbreviation *ret)
{
    PC_TRY(fetch_entry(walk));
    int tag = dwarf_tag(&walk->entry);
    struct pc_known_abbreviation known = {.unit = walk->unit, .code = code, .tag = (uint16_t)tag};
    struct measurement measured = {walk->offset_size, code < 0x80 ? 1 : 2, &known};
    if (is_long_code(code))
        measured.size = VARIABLE;
    if (tag == DW_TAG_invalid || dwarf_getattrs(&walk->entry, measure_attribute, &measured, 0) < 0)
        return pc_libdw_error(walk->reader);
    known.entry_size = measured.size == VARIABLE ? 0 : (uint16_t)measured.size;
    known.has_children = dwarf_haschildren(&walk->entry) > 0;
    *ret = known;
    return NULL;
}

static inline struct profconv_error *arrive(struct pc_entry_walk *walk, uint64_t offset,
                                            bool has_entry)
{
    walk->offset = offset;
    walk->has_entry = has_entry;
    /* Sections are padded, so both bytes can be read. */
    const uint8_t *bytes = bytes_at(walk, offset);
    uint32_t code = bytes[0] < 0x80 ? bytes[0] : (bytes[0] & 0x7fU) | (uint32_t)bytes[1] << 7;
    struct pc_known_abbreviation *known =
        &walk->reader->abbreviations[code % PC_COUNT_OF(walk->reader->abbreviations)];
    if (known->unit != walk->unit || known->code != code || is_long_code(code))
        PC_TRY(look_up(walk, code, known));
    walk->abbreviation = *known;
    walk->tag = known->tag;
    walk->may_have_code = known->may_have_code;
    return known->may_have_code || known->tag == DW_TAG_inlined_subroutine ? fetch_entry(walk) : NULL;
}

struct profconv_error *pc_entry_walk_start(struct pc_entry_walk *walk,
                                           struct pc_debug_reader *reader, uint64_t offset)
{
    *walk = (struct pc_entry_walk){.reader = reader, .offset = offset};
    PC_TRY(fetch_entry(walk));
    walk->unit = walk->entry.cu;
    walk->unit_start = offset - dwarf_cuoffset(&walk->entry);
    if (dwarf_nextcu(reader->dwarf, walk->unit_start, &walk->unit_end, NULL, NULL, NULL,
                     &walk->offset_size) != 0)
        return pc_libdw_error(reader);
    walk->unit_end = pc_min(walk->unit_end, reader->source->sections[PC_DEBUG_INFO].length);
    return arrive(walk, offset, true);
}

/* Goes to the entry at or after `next`. Each NUL there ends a list of children. */
static inline struct profconv_error *go_on_from(struct pc_entry_walk *walk, uint64_t next)
{
    for (; next < walk->unit_end && walk->depth; next++, walk->depth--) {
        if (*bytes_at(walk, next))
            return arrive(walk, next, false);
    }
    walk->depth = 0;
    return NULL;
}

static struct profconv_error *ask_libdw(struct pc_entry_walk *walk, bool descend)
{
    enum { FOUND = 0, NONE = 1 };
    PC_TRY(fetch_entry(walk));
    Dwarf_Die next = {0};
    int status = descend ? dwarf_child(&walk->entry, &next) : NONE;
    if (status == FOUND)
        walk->depth++;
    else if (status == NONE && walk->depth)
        status = dwarf_siblingof(&walk->entry, &next);
    if (status < 0)
        return pc_libdw_error(walk->reader);
    /* Without a sibling, it tells where the entries go on. */
    uint64_t offset = next.addr ? walk->offset + (uint64_t)((char *)next.addr - (char *)walk->entry.addr)
                                : walk->unit_end;
    if (status != FOUND)
        return go_on_from(walk, offset);
    walk->entry = next;
    return arrive(walk, offset, true);
}

struct profconv_error *pc_entry_walk_on(struct pc_entry_walk *walk, bool descend)
{
    const struct pc_known_abbreviation *known = &walk->abbreviation;
    if (known->entry_size && (descend || !known->has_children)) {
        walk->depth += known->has_children;
        return go_on_from(walk, walk->offset + known->entry_size);
    }
    if (!descend && known->sibling_at && walk->offset + known->sibling_at < walk->unit_end) {
        uint64_t sibling = walk->unit_start + pc_load_u32(bytes_at(walk, walk->offset + known->sibling_at));
        if (sibling > walk->offset && sibling < walk->unit_end)
            return go_on_from(walk, sibling);
    }
    return ask_libdw(walk, descend && known->has_children);
}
