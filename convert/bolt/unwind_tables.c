#include "bolt/unwind_tables.h"

#include "support/base/table.h"
#include "support/io/cursor.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* A part of a section that is loaded at `address`. */
struct table {
    struct pc_cursor bytes;
    uint64_t address;
};

static struct profconv_error *open_table(const struct pc_object *file,
                                         const struct pc_section *section, struct table *ret)
{
    ret->address = section ? section->address : 0;
    return pc_section_cursor(file, section, &ret->bytes);
}

static struct profconv_error *read_number(struct pc_cursor *bytes, uint8_t encoding, uint64_t *ret)
{
    static const uint8_t sizes[FORMAT_MASK + 1] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8,
        [DW_EH_PE_signed] = 8, [DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4, [DW_EH_PE_sdata8] = 8};
    uint8_t format = encoding & FORMAT_MASK;
    if (format == DW_EH_PE_uleb128)
        return pc_read_uleb(bytes, ret);
    if (format == DW_EH_PE_sleb128)
        return pc_read_sleb(bytes, (int64_t *)ret);
    if (!sizes[format])
        return pc_cursor_error(bytes, MALFORMED, "damaged unwind table: no encoding is 0x%x",
                               encoding);
    PC_TRY(pc_read_uint(bytes, sizes[format], ret));
    uint64_t sign = format & DW_EH_PE_signed ? UINT64_C(1) << (8 * sizes[format] - 1) : 0;
    *ret = (*ret ^ sign) - sign;
    return NULL;
}

/* 0 stands for no address, whatever the base. */
static struct profconv_error *read_address(struct table *table, uint8_t encoding, uint64_t *ret)
{
    uint64_t here = table->address + (uint64_t)(table->bytes.at - table->bytes.start);
    *ret = 0;
    if (encoding == DW_EH_PE_omit)
        return NULL;
    PC_TRY(read_number(&table->bytes, encoding, ret));
    if (*ret && (encoding & BASE_MASK) == DW_EH_PE_pcrel)
        *ret += here;
    return NULL;
}

/* What a common information entry says of the entries that refer to it. */
struct common_entry {
    uint64_t key; /* its offset */
    uint8_t address_encoding, table_encoding;
};
PC_DEFINE_TABLE(common_entries, struct common_entry, pc_hash_u64, PC_SAME_VALUE);

static struct profconv_error *read_augmentation(struct table *entry, struct pc_text letters,
                                                struct common_entry *common)
{
    uint64_t unused = 0;
    uint8_t encoding = 0;
    PC_TRY(pc_read_uleb(&entry->bytes, &unused));
    for (size_t i = 0; i < letters.length; i++) {
        if (letters.bytes[i] == 'R')
            PC_TRY(pc_read_u8(&entry->bytes, &common->address_encoding));
        if (letters.bytes[i] == 'L')
            PC_TRY(pc_read_u8(&entry->bytes, &common->table_encoding));
        if (letters.bytes[i] == 'P') {
            PC_TRY(pc_read_u8(&entry->bytes, &encoding));
            PC_TRY(read_address(entry, encoding, &unused));
        }
    }
    return NULL;
}

static struct profconv_error *read_common_entry(struct table *entry, struct common_entry *common)
{
    struct pc_text letters;
    uint8_t version = 0;
    uint64_t unused = 0;
    common->address_encoding = DW_EH_PE_absptr;
    common->table_encoding = DW_EH_PE_omit;
    PC_TRY(pc_read_u8(&entry->bytes, &version));
    PC_TRY(pc_read_string(&entry->bytes, &letters));
    if (!pc_take_prefix(&letters, "z"))
        return NULL;
    /* The sizes of addresses and segments, two alignments, and the return address's register */
    PC_TRY(pc_cursor_skip(&entry->bytes, version >= 4 ? 2 : 0));
    PC_TRY(read_number(&entry->bytes, DW_EH_PE_uleb128, &unused));
    PC_TRY(read_number(&entry->bytes, DW_EH_PE_sleb128, &unused));
    PC_TRY(version == 1 ? pc_cursor_skip(&entry->bytes, 1) : pc_read_uleb(&entry->bytes, &unused));
    return read_augmentation(entry, letters, common);
}

static struct profconv_error *read_function_entry(struct table *entry,
                                                  const struct common_entry *common,
                                                  struct pc_unwind_entry *ret)
{
    uint64_t unused = 0;
    *ret = (struct pc_unwind_entry){0};
    if (!common)
        return pc_cursor_error(&entry->bytes, MALFORMED,
                               "damaged unwind table: an entry refers to no common entry");
    PC_TRY(read_address(entry, common->address_encoding, &ret->start));
    PC_TRY(read_number(&entry->bytes, common->address_encoding, &ret->size));
    if (common->table_encoding == DW_EH_PE_omit)
        return NULL;
    PC_TRY(pc_read_uleb(&entry->bytes, &unused));
    return read_address(entry, common->table_encoding, &ret->exception_table);
}

struct profconv_error *
pc_unwind_entries_visit(const struct pc_object *file,
                        struct profconv_error *(*visit)(void *data, struct pc_unwind_entry entry),
                        void *data)
{
    PC_CLEANUP(common_entries_deinit) struct common_entries commons = {0};
    struct table section;
    PC_TRY(open_table(file, pc_object_section(file, ".eh_frame"), &section));
    while (pc_cursor_left(&section.bytes) >= sizeof(uint32_t)) {
        uint64_t start = pc_cursor_offset(&section.bytes);
        uint64_t length = 0;
        PC_TRY(pc_read_uint(&section.bytes, sizeof(uint32_t), &length));
        if (length == UINT32_MAX)
            PC_TRY(pc_read_u64(&section.bytes, &length));
        if (length == 0)
            continue;

        struct table entry = section;
        uint64_t body = pc_cursor_offset(&section.bytes);
        uint32_t back = 0; /* to its common entry, or 0 in one */
        PC_TRY(pc_read_part(&section.bytes, length, &entry.bytes));
        PC_TRY(pc_read_u32(&entry.bytes, &back));
        if (back == 0) {
            struct common_entry *common = NULL;
            PC_TRY(common_entries_add(&commons, start, &common));
            PC_TRY(read_common_entry(&entry, common));
        } else {
            struct pc_unwind_entry found;
            PC_TRY(read_function_entry(&entry, common_entries_find(&commons, body - back), &found));
            PC_TRY(visit(data, found));
        }
    }
    return NULL;
}

struct call_site {
    uint64_t start, size, pad;
};

static struct profconv_error *read_call_site(struct pc_cursor *sites, uint8_t encoding,
                                             struct call_site *ret)
{
    uint64_t action = 0;
    PC_TRY(read_number(sites, encoding, &ret->start));
    PC_TRY(read_number(sites, encoding, &ret->size));
    PC_TRY(read_number(sites, encoding, &ret->pad));
    return pc_read_uleb(sites, &action);
}

/* Replaces `site` with the next. The length of a table may take in those of the function's other
 * parts, so it also ends at what is no further call of this one. */
static bool take_call_site(struct pc_cursor *sites, uint8_t encoding, uint64_t function_size,
                           struct call_site *site)
{
    uint64_t earlier_end = site->start + site->size;
    if (!pc_cursor_left(sites))
        return false;
    PC_OWNED(error) struct profconv_error *error = read_call_site(sites, encoding, site);
    return !error && site->size && site->start >= earlier_end &&
           pc_saturating_add(site->start, site->size) <= function_size;
}

struct profconv_error *pc_landing_pads_visit(const struct pc_object *file,
                                             struct pc_unwind_entry function,
                                             void (*visit)(void *data, uint64_t address),
                                             void *data)
{
    uint64_t exception_table = function.exception_table;
    uint64_t start = function.start; /* from which landing pads count */
    const struct pc_section *section =
        exception_table ? pc_section_around(file, exception_table) : NULL;
    /* Other languages point to tables of their own. */
    if (!section || !strstr(section->name, ".gcc_except_table"))
        return NULL;
    struct table table;
    uint8_t encoding = 0;
    uint64_t number = 0;
    PC_TRY(open_table(file, section, &table));
    PC_TRY(pc_cursor_skip(&table.bytes, exception_table - section->address));
    PC_TRY(pc_read_u8(&table.bytes, &encoding));
    if (encoding != DW_EH_PE_omit)
        PC_TRY(read_address(&table, encoding, &start));
    PC_TRY(pc_read_u8(&table.bytes, &encoding));
    if (encoding != DW_EH_PE_omit)
        PC_TRY(pc_read_uleb(&table.bytes, &number)); /* where the types are */

    struct pc_cursor sites;
    PC_TRY(pc_read_u8(&table.bytes, &encoding));
    PC_TRY(pc_read_uleb(&table.bytes, &number));
    PC_TRY(pc_read_part(&table.bytes, number, &sites));
    struct call_site site = {0};
    while (take_call_site(&sites, encoding, function.size, &site)) {
        if (site.pad)
            visit(data, start + site.pad);
    }
    return NULL;
}
