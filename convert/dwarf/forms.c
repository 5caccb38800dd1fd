#include "dwarf/forms.h"

enum { FIRST_STRING_READ = 1024 };

struct encoding {
    Dwarf_Half version;
    uint8_t address_size, offset_size;
};

static struct encoding encoding_of(Dwarf_Attribute *attribute)
{
    struct encoding encoding = {0};
    dwarf_cu_info(attribute->cu, &encoding.version, NULL, NULL, NULL, NULL, &encoding.address_size,
                  &encoding.offset_size);
    return encoding;
}

uint64_t pc_attribute_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;
    return attribute && attribute->code && dwarf_formudata(attribute, &value) == 0 ? value : 0;
}

uint64_t pc_attribute_offset(Dwarf_Attribute *attribute)
{
    if (!attribute || !attribute->valp)
        return 0;
    /* A value starts within its section, which is padded. */
    struct pc_cursor cursor = pc_cursor_over(NULL, attribute->valp, PC_SECTION_PADDING);
    PC_OWNED(error) struct profconv_error *too_large = NULL;
    uint64_t value = 0;
    unsigned form = attribute->form;
    size_t size = 0;
    if (form >= DW_FORM_strx1 && form <= DW_FORM_strx4)
        size = form - DW_FORM_strx1 + 1;
    else if (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4)
        size = form - DW_FORM_addrx1 + 1;
    else if (form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8)
        size = form == DW_FORM_ref_sup4 ? 4 : 8;
    else if (form == DW_FORM_sec_offset || form == DW_FORM_strp)
        size = encoding_of(attribute).offset_size;
    else if (form == DW_FORM_strx || form == DW_FORM_addrx || form == DW_FORM_rnglistx ||
             form == DW_FORM_GNU_str_index || form == DW_FORM_GNU_addr_index)
        too_large = pc_read_uleb(&cursor, &value);
    memcpy(&value, cursor.start, pc_min(size, sizeof value));
    return too_large ? UINT64_MAX : value;
}

static struct profconv_error *damaged(const struct pc_debug_source *source, const char *what)
{
    return pc_error_in_file(pc_error(MALFORMED, "damaged debug information: invalid %s", what),
                            source->file->path);
}

/* A cell of a table of numbers, which follows a header. */
static struct profconv_error *read_cell(const struct pc_debug_source *source,
                                        enum pc_debug_section which, size_t header_size,
                                        size_t cell_size, uint64_t index, uint64_t *ret)
{
    struct pc_text table = source->sections[which];
    if (table.length < header_size || (cell_size != 4 && cell_size != 8) ||
        index >= (table.length - header_size) / cell_size)
        return damaged(source, "index in a split unit");
    const char *cell = table.bytes + header_size + index * cell_size;
    *ret = cell_size == 4 ? pc_load_u32(cell) : pc_load_u64(cell);
    return NULL;
}

/* Strings */

static struct profconv_error *read_string(struct pc_arena *arena,
                                          const struct pc_debug_source *source, uint64_t offset,
                                          struct pc_text *ret)
{
    uint64_t left = source->unread_strings->size - offset;
    PC_FREED PC_VECTOR(char) text = {0};
    for (size_t step = FIRST_STRING_READ;; step *= 4) {
        size_t size = pc_min(step, left - text.count);
        PC_TRY(pc_vector_reserve(&text, size + 1));
        char *added = text.items + text.count;
        PC_TRY(pc_section_read(source->file, source->unread_strings, offset + text.count, added,
                               size));
        size_t length = strnlen(added, size);
        text.count += length;
        if (length < step)
            break;
    }
    ret->length = text.count;
    return pc_arena_copy_text(arena, text.items, text.count, &ret->bytes);
}

static struct profconv_error *split_text(struct pc_debug_reader *reader, Dwarf_Attribute *attribute,
                                         struct pc_text *ret)
{
    const struct pc_debug_source *source = reader->source;
    struct encoding encoding = encoding_of(attribute);
    size_t header_size = encoding.version >= 5 ? 2U * encoding.offset_size : 0;
    uint64_t offset = pc_attribute_offset(attribute);
    if (attribute->form != DW_FORM_strp)
        PC_TRY(read_cell(source, PC_DEBUG_STR_OFFSETS, header_size, encoding.offset_size, offset,
                         &offset));
    struct pc_text strings = source->sections[PC_DEBUG_STR];
    if (offset >= (source->unread_strings ? source->unread_strings->size : strings.length))
        return damaged(source, "string offset");
    if (source->unread_strings)
        return read_string(&reader->arena, source, offset, ret);
    *ret = pc_text_of(strings.bytes + offset);
    return NULL;
}

struct profconv_error *pc_attribute_text(struct pc_debug_reader *reader, Dwarf_Attribute *attribute,
                                         struct pc_text *ret)
{
    if (reader->source->is_split && attribute->form != DW_FORM_string)
        return split_text(reader, attribute, ret);
    const char *string = dwarf_formstring(attribute);
    if (!string)
        return pc_libdw_error(reader);
    for (const struct pc_debug_reader *holder = reader; holder; holder = holder->supplement) {
        const struct pc_section *unread = holder->source->unread_strings;
        const char *blanks = unread ? dwarf_getstring(holder->dwarf, 0, NULL) : NULL;
        uint64_t offset = (uintptr_t)string - (uintptr_t)blanks;
        if (blanks && offset < unread->size)
            return read_string(&reader->arena, holder->source, offset, ret);
    }
    *ret = pc_text_of(string);
    return NULL;
}

/* Addresses and references */

bool pc_attribute_is_address(Dwarf_Attribute *attribute)
{
    unsigned form = attribute->form;
    return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

struct profconv_error *pc_attribute_address(struct pc_debug_reader *reader,
                                            Dwarf_Attribute *attribute, uint64_t *ret)
{
    if (reader->source->is_split && attribute->form != DW_FORM_addr &&
        pc_attribute_is_address(attribute))
        return read_cell(reader->source, PC_DEBUG_ADDR, 0, encoding_of(attribute).address_size,
                         pc_attribute_offset(attribute), ret);
    return dwarf_formaddr(attribute, ret) == 0 ? NULL : pc_libdw_error(reader);
}

struct profconv_error *pc_attribute_entry(struct pc_debug_reader *reader,
                                          Dwarf_Attribute *attribute, Dwarf_Die *ret)
{
    /* libdw 0.188 follows only the GNU form into the supplement. */
    if (attribute->form != DW_FORM_ref_sup4 && attribute->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(attribute, ret) ? NULL : pc_libdw_error(reader);
    if (!reader->supplement)
        return damaged(reader->source, "reference to a supplement");
    return dwarf_offdie(reader->supplement->dwarf, pc_attribute_offset(attribute), ret)
               ? NULL
               : pc_libdw_error(reader);
}

/* Range lists */

struct range_list {
    const struct pc_debug_source *source;
    struct pc_cursor cursor;
    size_t address_size;
    uint64_t base;
    size_t owner;
    pc_intervals *ranges;
};

static struct profconv_error *add_range(const struct range_list *list, uint64_t start, uint64_t end)
{
    return start < end ? pc_vector_push(list->ranges, {start, end, list->owner}) : NULL;
}

static struct profconv_error *read_address(struct range_list *list, bool is_index, uint64_t *ret)
{
    if (!is_index)
        return pc_read_uint(&list->cursor, list->address_size, ret);
    PC_TRY(pc_read_uleb(&list->cursor, ret));
    return read_cell(list->source, PC_DEBUG_ADDR, 0, list->address_size, *ret, ret);
}

/* Before DWARF 5: pairs of offsets, where a start of all ones sets the base. */
static struct profconv_error *read_pairs(struct range_list *list)
{
    uint64_t all_ones = list->address_size == 4 ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        uint64_t start = 0;
        uint64_t end = 0;
        PC_TRY(read_address(list, false, &start));
        PC_TRY(read_address(list, false, &end));
        if (start == 0 && end == 0)
            return NULL;
        if (start == all_ones)
            list->base = end;
        else
            PC_TRY(add_range(list, list->base + start, list->base + end));
    }
}

static struct profconv_error *read_list_entry(struct range_list *list, uint8_t kind)
{
    uint64_t start = 0;
    uint64_t end = 0;
    switch (kind) {
    case DW_RLE_base_address:
    case DW_RLE_base_addressx:
        return read_address(list, kind == DW_RLE_base_addressx, &list->base);
    case DW_RLE_offset_pair:
        PC_TRY(pc_read_uleb(&list->cursor, &start));
        PC_TRY(pc_read_uleb(&list->cursor, &end));
        return add_range(list, list->base + start, list->base + end);
    case DW_RLE_start_end:
    case DW_RLE_startx_endx:
        PC_TRY(read_address(list, kind == DW_RLE_startx_endx, &start));
        PC_TRY(read_address(list, kind == DW_RLE_startx_endx, &end));
        return add_range(list, start, end);
    case DW_RLE_start_length:
    case DW_RLE_startx_length:
        PC_TRY(read_address(list, kind == DW_RLE_startx_length, &start));
        PC_TRY(pc_read_uleb(&list->cursor, &end));
        return add_range(list, start, start + end);
    default:
        return damaged(list->source, "range list");
    }
}

static struct profconv_error *read_split_list(struct range_list *list, Dwarf_Attribute *attribute)
{
    struct encoding encoding = encoding_of(attribute);
    if (encoding.address_size != 4 && encoding.address_size != 8)
        return damaged(list->source, "address size");
    list->address_size = encoding.address_size;
    list->base = list->source->base_address;
    uint64_t offset = pc_attribute_offset(attribute);
    if (attribute->form == DW_FORM_rnglistx) {
        size_t header_size = encoding.offset_size == 4 ? 12 : 20;
        PC_TRY(read_cell(list->source, PC_DEBUG_RNGLISTS, header_size, encoding.offset_size, offset,
                         &offset));
        offset += header_size;
    }
    struct pc_text lists =
        list->source->sections[encoding.version < 5 ? PC_DEBUG_RANGES : PC_DEBUG_RNGLISTS];
    if (!lists.bytes)
        return damaged(list->source, "reference to a list of ranges");
    list->cursor = pc_cursor_over(list->source->file->path, lists.bytes, lists.length);
    PC_TRY(pc_cursor_skip(&list->cursor, offset));
    if (encoding.version < 5)
        return read_pairs(list);
    for (;;) {
        uint8_t kind = 0;
        PC_TRY(pc_read_u8(&list->cursor, &kind));
        if (kind == DW_RLE_end_of_list)
            return NULL;
        PC_TRY(read_list_entry(list, kind));
    }
}

struct profconv_error *pc_attribute_ranges(struct pc_debug_reader *reader, Dwarf_Die *entry,
                                           Dwarf_Attribute *attribute, size_t owner,
                                           pc_intervals *ranges)
{
    struct range_list list = {.source = reader->source, .owner = owner, .ranges = ranges};
    if (reader->source->is_split)
        return read_split_list(&list, attribute);
    ptrdiff_t next = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    while ((next = dwarf_ranges(entry, next, &list.base, &start, &end)) > 0)
        PC_TRY(add_range(&list, start, end));
    return next < 0 ? pc_libdw_error(reader) : NULL;
}
