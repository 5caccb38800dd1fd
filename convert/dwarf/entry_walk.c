#include "dwarf/entry_walk.h"

#include "support/base/workers.h"

/* What stands for the size of a value that has no fixed one. */
enum { NUMBER = -1, STRING = -2, EXPRESSION = -3, OTHER = -4 };

/* Rare forms are left to libdw. */
static int size_of_form(const struct pc_entry_walk *walk, unsigned form)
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
    case DW_FORM_addr:
        return walk->address_size;
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        return walk->offset_size;
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_addrx:
    case DW_FORM_rnglistx:
    case DW_FORM_loclistx:
    case DW_FORM_GNU_str_index:
    case DW_FORM_GNU_addr_index:
        return NUMBER;
    case DW_FORM_string:
        return STRING;
    case DW_FORM_exprloc:
        return EXPRESSION;
    default:
        return OTHER;
    }
}

struct measurement {
    const struct pc_entry_walk *walk;
    struct pc_known_abbreviation known;
};

static int measure_attribute(Dwarf_Attribute *attribute, void *data)
{
    struct measurement *measurement = data;
    struct pc_known_abbreviation *known = &measurement->known;
    unsigned code = dwarf_whatattr(attribute);
    unsigned form = dwarf_whatform(attribute);
    uint16_t *fixed = &known->fixed[known->variable_count];
    known->may_have_code |= code == DW_AT_low_pc || code == DW_AT_ranges;
    if (code == DW_AT_sibling && form == DW_FORM_ref4 && known->is_measured &&
        !known->variable_count)
        known->sibling_at = *fixed;
    int size = size_of_form(measurement->walk, form);
    if (size >= 0 && *fixed < INT16_MAX)
        *fixed = (uint16_t)(*fixed + size);
    else if (size < 0 && size != OTHER && known->variable_count < PC_MAX_VARIABLE_VALUES)
        known->variable[known->variable_count++] = (int8_t)size;
    else
        known->is_measured = false;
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

struct profconv_error *pc_entry_walk_fetch(struct pc_entry_walk *walk)
{
    if (!walk->has_entry && !dwarf_offdie(walk->reader->dwarf, walk->offset, &walk->entry))
        return pc_libdw_error(walk->reader);
    walk->has_entry = true;
    return NULL;
}

static struct profconv_error *look_up(struct pc_entry_walk *walk, uint32_t code,
                                      struct pc_known_abbreviation *ret)
{
    PC_TRY(pc_entry_walk_fetch(walk));
    int tag = dwarf_tag(&walk->entry);
    struct measurement measured = {walk,
                                   {.unit = walk->unit,
                                    .code = code,
                                    .tag = (uint16_t)tag,
                                    .is_measured = !is_long_code(code),
                                    .fixed = {code < 0x80 ? 1 : 2}}};
    if (tag == DW_TAG_invalid || dwarf_getattrs(&walk->entry, measure_attribute, &measured, 0) < 0)
        return pc_libdw_error(walk->reader);
    measured.known.has_children = dwarf_haschildren(&walk->entry) > 0;
    *ret = measured.known;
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
    walk->abbreviation = known;
    walk->tag = known->tag;
    walk->may_have_code = known->may_have_code;
    return NULL;
}

struct profconv_error *pc_entry_walk_start(struct pc_entry_walk *walk,
                                           struct pc_debug_reader *reader, uint64_t offset)
{
    *walk = (struct pc_entry_walk){.reader = reader, .offset = offset};
    PC_TRY(pc_entry_walk_fetch(walk));
    walk->unit = walk->entry.cu;
    walk->unit_start = offset - dwarf_cuoffset(&walk->entry);
    if (dwarf_nextcu(reader->dwarf, walk->unit_start, &walk->unit_end, NULL, NULL,
                     &walk->address_size, &walk->offset_size) != 0)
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
    PC_TRY(pc_entry_walk_fetch(walk));
    Dwarf_Die next = {0};
    int status = descend ? dwarf_child(&walk->entry, &next) : NONE;
    if (status == FOUND)
        walk->depth++;
    else if (status == NONE && walk->depth)
        status = dwarf_siblingof(&walk->entry, &next);
    if (status < 0)
        return pc_libdw_error(walk->reader);
    /* Without a sibling, it tells where the entries go on. */
    uint64_t offset = next.addr
                          ? walk->offset + (uint64_t)((char *)next.addr - (char *)walk->entry.addr)
                          : walk->unit_end;
    if (status != FOUND)
        return go_on_from(walk, offset);
    walk->entry = next;
    return arrive(walk, offset, true);
}

/* Where the entry's attributes end, or 0 where libdw must tell. */
static inline uint64_t end_of_entry(const struct pc_entry_walk *walk)
{
    const struct pc_known_abbreviation *known = walk->abbreviation;
    uint64_t at = walk->offset + known->fixed[0];
    for (size_t i = 0; i < known->variable_count; at += known->fixed[++i]) {
        if (at >= walk->unit_end)
            return 0;
        /* The section's padding ends a string or a number. */
        const uint8_t *value = bytes_at(walk, at);
        if (known->variable[i] == STRING) {
            at += strlen((const char *)value) + 1;
        } else if (known->variable[i] == NUMBER) {
            for (at++; *value >= 0x80; value++)
                at++;
        } else if (*value < 0x80) {
            at += 1U + *value;
        } else {
            return 0;
        }
    }
    return known->is_measured && at <= walk->unit_end ? at : 0;
}

/* Each jump to a sibling would wait for memory, since the processor cannot foresee it. */
static inline void prefetch_beyond(const struct pc_entry_walk *walk, uint64_t sibling)
{
    enum { REACH = 2048 };
    uint64_t end = pc_min(sibling + REACH, walk->unit_end);
    for (uint64_t at = pc_max(sibling, walk->offset + REACH); at < end; at += PC_CACHE_LINE)
        pc_prefetch(bytes_at(walk, at));
}

struct profconv_error *pc_entry_walk_on(struct pc_entry_walk *walk, bool descend)
{
    const struct pc_known_abbreviation *known = walk->abbreviation;
    uint64_t end = descend || !known->has_children ? end_of_entry(walk) : 0;
    if (end) {
        walk->depth += known->has_children;
        return go_on_from(walk, end);
    }
    if (!descend && known->sibling_at && walk->offset + known->sibling_at < walk->unit_end) {
        uint64_t sibling =
            walk->unit_start + pc_load_u32(bytes_at(walk, walk->offset + known->sibling_at));
        if (sibling > walk->offset && sibling < walk->unit_end) {
            prefetch_beyond(walk, sibling);
            return go_on_from(walk, sibling);
        }
    }
    return ask_libdw(walk, descend && known->has_children);
}
