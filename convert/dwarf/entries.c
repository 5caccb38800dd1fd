#include "dwarf/entries.h"

/* Compilers chain three at most: a concrete instance, its abstract one, and a declaration. */
enum { MAX_ORIGINS = 16 };

/* Of an inlined call. <dwarf.h> does not name it. */
enum { AT_GNU_DISCRIMINATOR = 0x2136 };

static Dwarf_Attribute *place_of(struct pc_attributes *attributes, unsigned code)
{
    switch (code) {
    case DW_AT_low_pc:
        return &attributes->low_pc;
    case DW_AT_high_pc:
        return &attributes->high_pc;
    case DW_AT_ranges:
        return &attributes->ranges;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
        return &attributes->origin;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return &attributes->linkage_name;
    case DW_AT_name:
        return &attributes->name;
    case DW_AT_decl_line:
        return &attributes->decl_line;
    case DW_AT_call_line:
        return &attributes->call_line;
    case DW_AT_call_column:
        return &attributes->call_column;
    case AT_GNU_DISCRIMINATOR:
        return &attributes->discriminator;
    default:
        return NULL;
    }
}

static int keep_attribute(Dwarf_Attribute *attribute, void *attributes)
{
    Dwarf_Attribute *place = place_of(attributes, attribute->code);
    if (place)
        *place = *attribute;
    return DWARF_CB_OK;
}

struct profconv_error *pc_read_attributes(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                          struct pc_attributes *ret)
{
    *ret = (struct pc_attributes){0};
    return dwarf_getattrs(entry, keep_attribute, ret, 0) < 0 ? pc_libdw_error(reader) : NULL;
}

uint64_t pc_attribute_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;
    return attribute && attribute->code && dwarf_formudata(attribute, &value) == 0 ? value : 0;
}

static struct profconv_error *read_single_range(struct pc_debug_reader *reader,
                                                struct pc_attributes *attributes,
                                                struct pc_interval *range)
{
    if (dwarf_formaddr(&attributes->low_pc, &range->start) != 0)
        return pc_libdw_error(reader);
    /* The end is an address or a size. */
    if (dwarf_formaddr(&attributes->high_pc, &range->end) != 0)
        range->end = range->start + pc_attribute_number(&attributes->high_pc);
    return NULL;
}

/* Where a range list of a split DWARF 5 unit lies in its section. */
static struct profconv_error *find_split_list(const struct pc_debug_source *source,
                                              Dwarf_Attribute *attribute, size_t offset_size,
                                              ptrdiff_t *ret)
{
    struct pc_text lists = source->content.sections[PC_DEBUG_RNGLISTS];
    struct pc_cursor cursor = pc_cursor_over(source->content.file->path, lists.bytes, lists.length);
    uint64_t offset = pc_attribute_number(attribute);
    if (attribute->form == DW_FORM_rnglistx) {
        uint64_t header_size = offset_size == 4 ? 12 : 20;
        PC_TRY(pc_cursor_skip(&cursor, header_size));
        PC_TRY(pc_cursor_skip(&cursor, pc_saturating_multiply(offset, offset_size)));
        PC_TRY(pc_read_uint(&cursor, offset_size, &offset));
        offset += header_size;
    }
    *ret = (ptrdiff_t)pc_min(offset, lists.length);
    return NULL;
}

static struct profconv_error *read_range_list(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                              Dwarf_Attribute *attribute, size_t owner,
                                              pc_intervals *ranges)
{
    /* libdw cannot see a split unit's base address. It takes one when it resumes a list, so a
     * DWARF 5 list is resumed at its start. In DWARF 4 every range is relative to the base. */
    Dwarf_Addr base = reader->source->base_address;
    uint64_t unseen_base = base;
    ptrdiff_t offset = 0;
    Dwarf_Half version = 0;
    uint8_t offset_size = 0;
    if (base &&
        dwarf_cu_info(entry->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size) == 0 &&
        version >= 5) {
        PC_TRY(find_split_list(reader->source, attribute, offset_size, &offset));
        unseen_base = 0;
    }
    struct pc_interval range = {.owner = owner};
    while ((offset = dwarf_ranges(entry, offset, &base, &range.start, &range.end)) > 0) {
        uint64_t shift = base ? 0 : unseen_base;
        if (range.start < range.end)
            PC_TRY(pc_vector_push(ranges, {range.start + shift, range.end + shift, owner}));
    }
    return offset < 0 ? pc_libdw_error(reader) : NULL;
}

struct profconv_error *pc_read_ranges(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                      struct pc_attributes *attributes, size_t owner,
                                      pc_intervals *ranges)
{
    if (attributes->low_pc.code && attributes->high_pc.code) {
        struct pc_interval range = {.owner = owner};
        PC_TRY(read_single_range(reader, attributes, &range));
        return range.start < range.end ? pc_vector_push(ranges, range) : NULL;
    }
    if (attributes->ranges.code)
        return read_range_list(reader, entry, &attributes->ranges, owner, ranges);
    return NULL;
}

static struct profconv_error *declare(struct pc_debug_reader *reader,
                                      struct pc_attributes *attributes, unsigned depth,
                                      struct pc_declaration *ret);

/* Many entries share an origin, so each is read once. */
static struct profconv_error *read_origin(struct pc_debug_reader *reader,
                                          Dwarf_Attribute *reference, unsigned depth,
                                          struct pc_declaration *ret)
{
    /* libdw 0.188 follows only the GNU form into the supplement. */
    if (reference->form == DW_FORM_ref_sup4 || reference->form == DW_FORM_ref_sup8)
        reference->form = DW_FORM_GNU_ref_alt;
    Dwarf_Die origin;
    if (!dwarf_formref_die(reference, &origin))
        return pc_libdw_error(reader);
    struct pc_known_declaration *known = pc_declarations_find(&reader->declarations, origin.addr);
    if (known) {
        *ret = known->declaration;
        return NULL;
    }
    if (depth == MAX_ORIGINS)
        return pc_error_in_file(
            pc_error(MALFORMED, "damaged debug information: a function is an instance of itself"),
            reader->source->content.file->path);
    struct pc_attributes attributes;
    PC_TRY(pc_read_attributes(reader, &origin, &attributes));
    PC_TRY(declare(reader, &attributes, depth + 1, ret));
    PC_TRY(pc_declarations_add(&reader->declarations, origin.addr, &known));
    known->declaration = *ret;
    return NULL;
}

static struct profconv_error *declare(struct pc_debug_reader *reader,
                                      struct pc_attributes *attributes, unsigned depth,
                                      struct pc_declaration *ret)
{
    *ret = (struct pc_declaration){0};
    if (attributes->origin.code)
        PC_TRY(read_origin(reader, &attributes->origin, depth, ret));
    if (attributes->decl_line.code)
        ret->line = (uint32_t)pc_attribute_number(&attributes->decl_line);
    if (attributes->linkage_name.code)
        return pc_attribute_text(reader, &attributes->linkage_name, &ret->linkage_name);
    if (attributes->name.code && ret->linkage_name.length == 0)
        return pc_attribute_text(reader, &attributes->name, &ret->plain_name);
    return NULL;
}

struct profconv_error *pc_read_declaration(struct pc_debug_reader *reader,
                                           struct pc_attributes *attributes,
                                           struct pc_declaration *ret)
{
    return declare(reader, attributes, 0, ret);
}

struct profconv_error *pc_read_text(struct pc_debug_reader *reader, Dwarf_Die *entry, unsigned code,
                                    struct pc_text *ret)
{
    Dwarf_Attribute attribute;
    *ret = pc_text_of("");
    return dwarf_attr(entry, code, &attribute) ? pc_attribute_text(reader, &attribute, ret) : NULL;
}
