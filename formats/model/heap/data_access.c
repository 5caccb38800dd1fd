#include "model/heap/data_access.h"

#include "model/saturation.h"
#include "support/text/canonical_name.h"

void pc_data_access_deinit(struct pc_data_access *access)
{
    for (size_t i = 0; i < access->records.count; i++)
        free(access->records.items[i].locations.items);
    pc_names_deinit(&access->strings);
    pc_data_records_deinit(&access->records);
    pc_map_deinit(&access->cold_symbols);
    pc_map_deinit(&access->cold_literals);
    pc_data_sites_deinit(&access->sites);
}

/* A symbol ends at its first dot, or at the first after ".__uniq.". A leading dot is no suffix. */
static struct profconv_error *intern_symbol(struct pc_data_access *access, struct pc_text symbol,
                                            pc_name *ret)
{
    const char *marker = pc_text_find(symbol, PC_UNIQUE_SUFFIX);
    struct pc_text rest = pc_text_from(
        symbol, marker ? (size_t)(marker - symbol.bytes) + strlen(PC_UNIQUE_SUFFIX) : 0);
    const char *dot = pc_text_find(rest, ".");
    if (dot && dot != symbol.bytes)
        symbol = pc_text_between(symbol.bytes, dot);
    return pc_names_intern(&access->strings, symbol, ret);
}

/* Locations that the record had before are not added again. */
static struct profconv_error *add_locations(struct pc_data_access *access,
                                            struct pc_data_record *record,
                                            const struct profconv_data_access *added)
{
    size_t known_before = access->sites.count;
    for (size_t i = 0; i < added->location_count; i++) {
        struct profconv_data_location location = added->locations[i];
        struct pc_data_site site = {(uint32_t)(record - access->records.items), 0, location.line};
        struct pc_data_site_entry *entry = NULL;
        PC_TRY(pc_names_intern(&access->strings, pc_text_of(location.file ? location.file : ""),
                               &site.file));
        PC_TRY(pc_data_sites_insert(&access->sites, site, &entry));
        location.file = pc_data_string(access, site.file).bytes;
        if ((size_t)(entry - access->sites.items) >= known_before)
            PC_TRY(pc_vector_push(&record->locations, location));
    }
    return NULL;
}

static struct profconv_error *add_weighted(struct pc_data_access *access,
                                           const struct profconv_data_access *added,
                                           uint64_t weight, bool *has_saturated)
{
    struct pc_data_id id = {added->literal_hash, true};
    if (added->symbol) {
        pc_name symbol = 0;
        PC_TRY(intern_symbol(access, pc_text_of(added->symbol), &symbol));
        id = (struct pc_data_id){symbol, false};
    }
    struct pc_data_record *record = NULL;
    PC_TRY(pc_data_records_insert(&access->records, id, &record));
    pc_add_weighted(&record->count, added->count, weight, has_saturated);
    return add_locations(access, record, added);
}

struct profconv_error *pc_data_access_add(struct pc_data_access *access,
                                          const struct profconv_data_access *added)
{
    bool has_saturated = false;
    PC_TRY(add_weighted(access, added, 1, &has_saturated));
    return has_saturated
               ? pc_error(LIMIT, "the accesses to one symbol add up to more than 2^64 - 1")
               : NULL;
}

struct profconv_error *pc_data_access_add_cold_symbol(struct pc_data_access *access,
                                                      struct pc_text symbol)
{
    pc_name id = 0;
    struct pc_map_entry *entry = NULL;
    PC_TRY(intern_symbol(access, symbol, &id));
    return pc_map_insert(&access->cold_symbols, id, &entry);
}

struct profconv_error *pc_data_access_add_cold_literal(struct pc_data_access *access, uint64_t hash)
{
    struct pc_map_entry *entry = NULL;
    return pc_map_insert(&access->cold_literals, hash, &entry);
}

struct profconv_data_access pc_data_access_at(const struct pc_data_access *access, size_t index)
{
    const struct pc_data_record *record = &access->records.items[index];
    bool is_literal = record->key.is_literal;
    return (struct profconv_data_access){
        .size = sizeof(struct profconv_data_access),
        .symbol = is_literal ? NULL : pc_data_string(access, record->key.value).bytes,
        .literal_hash = is_literal ? record->key.value : 0,
        .count = record->count,
        .locations = record->locations.items,
        .location_count = record->locations.count,
    };
}

struct profconv_error *pc_data_access_merge(struct pc_data_access *into,
                                            const struct pc_data_access *from, uint64_t weight,
                                            bool *has_saturated)
{
    for (size_t i = 0; i < from->records.count; i++) {
        struct profconv_data_access added = pc_data_access_at(from, i);
        PC_TRY(add_weighted(into, &added, weight, has_saturated));
    }
    for (size_t i = 0; i < from->cold_symbols.count; i++)
        PC_TRY(pc_data_access_add_cold_symbol(
            into, pc_data_string(from, from->cold_symbols.items[i].key)));
    for (size_t i = 0; i < from->cold_literals.count; i++)
        PC_TRY(pc_data_access_add_cold_literal(into, from->cold_literals.items[i].key));
    return NULL;
}
