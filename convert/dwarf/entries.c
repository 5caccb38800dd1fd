#include "dwarf/entries.h"

/* Compilers chain three at most: a concrete instance, its abstract one, and a declaration. */
enum { MAX_ORIGINS = 16 };

/* Of an inlined call. <dwarf.h> does not name it. */
enum { AT_GNU_DISCRIMINATOR = 0x2136 };

static Dwarf_Attribute *field_for(struct pc_attributes *attributes, unsigned code)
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
    case DW_AT_call_file:
        return &attributes->call_file;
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
    Dwarf_Attribute *field = field_for(attributes, attribute->code);
    if (field)
        *field = *attribute;
    return DWARF_CB_OK;
}

static struct profconv_error *read_attributes(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                              struct pc_attributes *ret)
{
    *ret = (struct pc_attributes){0};
    return dwarf_getattrs(entry, keep_attribute, ret, 0) < 0 ? pc_libdw_error(reader) : NULL;
}

struct profconv_error *pc_read_attributes(struct pc_entry_walk *walk, struct pc_attributes *ret)
{
    PC_TRY(pc_entry_walk_fetch(walk));
    return read_attributes(walk->reader, &walk->entry, ret);
}

static struct profconv_error *read_single_range(struct pc_debug_reader *reader,
                                                struct pc_attributes *attributes,
                                                struct pc_interval *range)
{
    PC_TRY(pc_attribute_address(reader, &attributes->low_pc, &range->start));
    if (pc_attribute_is_address(&attributes->high_pc))
        return pc_attribute_address(reader, &attributes->high_pc, &range->end);
    range->end = range->start + pc_attribute_number(&attributes->high_pc);
    return NULL;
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
        return pc_attribute_ranges(reader, entry, &attributes->ranges, owner, ranges);
    return NULL;
}

static struct profconv_error *apply_own(struct pc_debug_reader *reader,
                                        struct pc_attributes *attributes,
                                        struct pc_declaration *declaration)
{
    if (attributes->decl_line.code)
        declaration->line = (uint32_t)pc_attribute_number(&attributes->decl_line);
    if (attributes->linkage_name.code)
        return pc_attribute_text(reader, &attributes->linkage_name, &declaration->linkage_name);
    if (attributes->name.code && declaration->linkage_name.length == 0)
        return pc_attribute_text(reader, &attributes->name, &declaration->plain_name);
    return NULL;
}

static struct profconv_error *declare(struct pc_debug_reader *reader,
                                      struct pc_attributes *attributes, unsigned depth,
                                      struct pc_declaration *ret)
{
    *ret = (struct pc_declaration){0};
    if (attributes->origin.code) {
        if (depth == MAX_ORIGINS)
            return pc_error_in_file(
                pc_error(MALFORMED,
                         "damaged debug information: a function is an instance of itself"),
                reader->source->file->path);
        Dwarf_Die origin;
        struct pc_attributes inherited;
        PC_TRY(pc_attribute_entry(reader, &attributes->origin, &origin));
        PC_TRY(read_attributes(reader, &origin, &inherited));
        PC_TRY(declare(reader, &inherited, depth + 1, ret));
    }
    return apply_own(reader, attributes, ret);
}

/* Many inlined calls share an origin, so each is read once. */
static struct profconv_error *declare_origin(struct pc_debug_reader *reader,
                                             Dwarf_Attribute *reference, struct pc_declaration *ret)
{
    Dwarf_Die origin;
    PC_TRY(pc_attribute_entry(reader, reference, &origin));
    struct pc_known_declaration *known = pc_declarations_find(&reader->declarations, origin.addr);
    if (!known) {
        struct pc_attributes attributes;
        PC_TRY(read_attributes(reader, &origin, &attributes));
        PC_TRY(declare(reader, &attributes, 1, ret));
        PC_TRY(pc_declarations_add(&reader->declarations, origin.addr, &known));
        known->declaration = *ret;
    }
    *ret = known->declaration;
    return NULL;
}

struct profconv_error *pc_read_declaration(struct pc_debug_reader *reader,
                                           struct pc_attributes *attributes,
                                           struct pc_declaration *ret)
{
    bool is_inlined = attributes->origin.code && attributes->call_line.code;
    if (!is_inlined)
        return declare(reader, attributes, 0, ret);
    PC_TRY(declare_origin(reader, &attributes->origin, ret));
    return apply_own(reader, attributes, ret);
}

struct profconv_error *pc_read_text(struct pc_debug_reader *reader, Dwarf_Die *entry, unsigned code,
                                    struct pc_text *ret)
{
    Dwarf_Attribute attribute;
    *ret = pc_text_of("");
    return dwarf_attr(entry, code, &attribute) ? pc_attribute_text(reader, &attribute, ret) : NULL;
}
