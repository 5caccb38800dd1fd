/* Reading the tables, some of which lie within larger sections and are known by symbols alone. */
#include "code/kernel_patches.h"

#include "support/base/keyed.h"

/* An entry starts with its site: an address in 8 bytes, or else a distance from the entry in 4. */
static const struct table {
    const char *first_symbol, *end_symbol, *module_section;
    uint8_t entry_sizes[2]; /* the second is that of later releases, or 0 */
    uint8_t size_from_end;  /* where an entry has the site's size, or 0 */
    bool is_absolute, may_call, may_return;
} tables[] = {
    {"__start_mcount_loc",
     "__stop_mcount_loc",
     "__mcount_loc",
     {8},
     .is_absolute = true,
     .may_call = true},
    {"__return_sites", "__return_sites_end", ".return_sites", {4}, .may_return = true},
    {"__retpoline_sites", "__retpoline_sites_end", ".retpoline_sites", {4}, .may_call = false},
    {"__start___jump_table", "__stop___jump_table", "__jump_table", {16}, .may_call = false},
    {"__start_static_call_sites",
     "__stop_static_call_sites",
     ".static_call_sites",
     {8},
     .may_return = true},
    {"__alt_instructions",
     "__alt_instructions_end",
     ".altinstructions",
     {12, 14},
     2,
     .may_call = true},
    {"__parainstructions",
     "__parainstructions_end",
     ".parainstructions",
     {16},
     7,
     .is_absolute = true},
};

/* A site's start, and in the value its size and these. */
typedef PC_VECTOR(struct pc_keyed) site_list;
enum { MAY_CALL = 1 << 8, MAY_RETURN = 1 << 9 };

static uint64_t address_of(const pc_symbols *symbols, const char *name)
{
    struct pc_text wanted = pc_text_of(name);
    for (size_t i = 0; i < symbols->count; i++) {
        if (pc_text_equal(symbols->items[i].name, wanted))
            return symbols->items[i].address;
    }
    return 0;
}

/* The loaded section whose bytes include that range, or NULL. */
static const struct pc_section *section_around(const struct pc_object *file, uint64_t address,
                                               uint64_t size, bool needs_code)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct pc_section *section = &file->sections[i];
        if (section->has_address && section->has_bytes && (section->is_code || !needs_code) &&
            size <= section->size && address - section->address <= section->size - size)
            return section;
    }
    return NULL;
}

static uint64_t site_of(const struct table *table, const char *entry, uint64_t entry_address)
{
    return table->is_absolute ? pc_load_u64(entry)
                              : entry_address + (uint64_t)(int64_t)(int32_t)pc_load_u32(entry);
}

/* Nothing states the size of an entry, but only the right one makes every site lie in code.
 * Returns 0 for a layout that is not known, whose sites are then judged like other code. */
static size_t entry_size_of(const struct pc_object *file, const struct table *table,
                            struct pc_text entries, uint64_t address)
{
    if (!table->entry_sizes[1])
        return table->entry_sizes[0];
    for (size_t i = 0; i < PC_COUNT_OF(table->entry_sizes); i++) {
        size_t size = table->entry_sizes[i];
        size_t at = 0;
        while (at + size <= entries.length &&
               section_around(file, site_of(table, entries.bytes + at, address + at), 1, true))
            at += size;
        if (entries.length - at < size)
            return size;
    }
    return 0;
}

static struct profconv_error *list_sites(const struct pc_object *file, const pc_symbols *symbols,
                                         const struct table *table, site_list *sites)
{
    uint64_t address = address_of(symbols, table->first_symbol);
    uint64_t length = address_of(symbols, table->end_symbol) - address;
    const struct pc_section *own = pc_object_section(file, table->module_section);
    if (own && file->type == PC_KERNEL_MODULE) {
        address = own->address;
        length = own->size;
    }
    const struct pc_section *section = section_around(file, address, length, false);
    if (!address || !length || !section)
        return NULL;
    PC_FREED char *entries = NULL;
    PC_TRY(pc_section_check(file, section));
    PC_TRY(pc_new(&entries, length));
    PC_TRY(pc_section_read(file, section, address - section->address, entries, length));

    size_t size = entry_size_of(file, table, (struct pc_text){entries, length}, address);
    uint64_t flags = (table->may_call ? MAY_CALL : 0U) | (table->may_return ? MAY_RETURN : 0U);
    for (size_t at = 0; size && at + size <= length; at += size) {
        uint8_t site_size =
            table->size_from_end ? (uint8_t)entries[at + size - table->size_from_end] : 0;
        PC_TRY(
            pc_vector_push(sites, {site_of(table, entries + at, address + at), flags | site_size}));
    }
    return NULL;
}

/* A site may be in several tables, and alternatives nest. */
static void add_site(struct pc_kernel_patches *patches, struct pc_keyed listed)
{
    struct pc_patch_site *site = patches->count ? &patches->sites[patches->count - 1] : NULL;
    if (!site || listed.key - site->start >= pc_max(site->size, 1)) {
        site = &patches->sites[patches->count++];
        *site = (struct pc_patch_site){.start = listed.key};
    }
    uint64_t reach = listed.key - site->start + (listed.value & UINT8_MAX);
    site->size = (uint8_t)pc_min(pc_max(site->size, reach), UINT8_MAX);
    site->may_call |= (listed.value & MAY_CALL) != 0;
    site->may_return |= (listed.value & MAY_RETURN) != 0;
}

struct profconv_error *pc_kernel_patches_read(const struct pc_object *file,
                                              const pc_symbols *symbols,
                                              struct pc_kernel_patches **ret)
{
    PC_FREED site_list listed = {0};
    /* A kernel is linked for the upper half of the address space. */
    bool is_kernel = file->type == PC_KERNEL_MODULE ||
                     (symbols->count && symbols->items[symbols->count - 1].address > INT64_MAX);
    for (size_t i = 0; is_kernel && i < PC_COUNT_OF(tables); i++)
        PC_TRY(list_sites(file, symbols, &tables[i], &listed));
    PC_TRY(pc_sort_keyed(listed.items, listed.count));

    struct pc_kernel_patches *patches =
        malloc(sizeof *patches + listed.count * sizeof *patches->sites);
    if (!patches)
        return pc_out_of_memory();
    patches->count = 0;
    for (size_t i = 0; i < listed.count; i++)
        add_site(patches, listed.items[i]);
    *ret = patches;
    return NULL;
}
