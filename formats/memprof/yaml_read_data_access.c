/* Reading the data-access profiles of a YAML heap profile. */
#include "memprof/yaml.h"

/* One item of SampledRecords. */
struct sampled {
    struct profconv_data_access access;
    bool has_hash;
    PC_VECTOR(struct profconv_data_location) locations;
    struct pc_arena texts;
};

static void sampled_deinit(struct sampled *sampled)
{
    free(sampled->locations.items);
    pc_arena_deinit(&sampled->texts);
}

/* An indexed file separates names by the byte 0x01, and the interface ends them with 0x00. */
static struct profconv_error *read_name(struct pc_yaml *yaml, struct pc_text *ret)
{
    PC_TRY(pc_yaml_read_text(yaml, ret));
    if (!memchr(ret->bytes, 0, ret->length) && !memchr(ret->bytes, 1, ret->length))
        return NULL;
    return pc_yaml_error(yaml, pc_yaml_here(yaml), MALFORMED,
                         "a name cannot hold the bytes 0x00 and 0x01");
}

static struct profconv_error *read_symbol(struct pc_yaml *yaml, struct pc_text *ret)
{
    PC_TRY(read_name(yaml, ret));
    return ret->length ? NULL
                       : pc_yaml_error(yaml, pc_yaml_here(yaml), MALFORMED, "a symbol is empty");
}

enum { FILE_NAME, LINE };

static struct profconv_error *read_location_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct sampled *sampled = data;
    struct profconv_data_location *location =
        &sampled->locations.items[sampled->locations.count - 1];
    if (key == LINE)
        return pc_yaml_read_u32(yaml, &location->line);
    struct pc_text file = {0};
    PC_TRY(read_name(yaml, &file));
    return pc_arena_copy_text(&sampled->texts, file.bytes, file.length, &location->file);
}

static struct profconv_error *read_location(struct pc_yaml *yaml, void *data)
{
    static const char *const names[] = {"FileName", "Line"};
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("a location", names, 0);
    struct sampled *sampled = data;
    PC_TRY(pc_vector_append(&sampled->locations, NULL, 1));
    return pc_yaml_read_mapping(yaml, &keys, read_location_field, sampled);
}

enum { SYMBOL, HASH, ACCESS_COUNT, LOCATIONS };

static struct profconv_error *read_sampled_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct sampled *sampled = data;
    struct pc_text symbol = {0};
    switch (key) {
    case SYMBOL:
        PC_TRY(read_symbol(yaml, &symbol));
        return pc_arena_copy_text(&sampled->texts, symbol.bytes, symbol.length,
                                  &sampled->access.symbol);
    case HASH:
        sampled->has_hash = true;
        return pc_yaml_read_number(yaml, 64, &sampled->access.literal_hash);
    case ACCESS_COUNT:
        return pc_yaml_read_number(yaml, 64, &sampled->access.count);
    default:
        return pc_yaml_read_list(yaml, read_location, sampled);
    }
}

static struct profconv_error *read_sampled(struct pc_yaml *yaml, void *data)
{
    static const char *const names[] = {"Symbol", "Hash", "AccessCount", "Locations"};
    static const struct pc_yaml_keys keys =
        PC_YAML_KEYS("a sampled record", names, 1 << ACCESS_COUNT);
    struct pc_data_access *into = data;
    struct pc_yaml_position position = pc_yaml_here(yaml);
    PC_CLEANUP(sampled_deinit) struct sampled sampled = {0};
    PC_TRY(pc_yaml_read_mapping(yaml, &keys, read_sampled_field, &sampled));
    if (sampled.has_hash == (sampled.access.symbol != NULL))
        return pc_yaml_error(yaml, position, MALFORMED,
                             "a sampled record needs either a Symbol or a Hash");

    size_t count_before = into->records.count;
    sampled.access.locations = sampled.locations.items;
    sampled.access.location_count = sampled.locations.count;
    PC_TRY(pc_data_access_add(into, &sampled.access));
    if (into->records.count > count_before)
        return NULL;
    return pc_yaml_warn(yaml, position, "an earlier record has the same %s; their counts are added",
                        sampled.has_hash ? "Hash" : "Symbol, up to its suffix");
}

static struct profconv_error *read_cold_symbol(struct pc_yaml *yaml, void *into)
{
    struct pc_text symbol = {0};
    PC_TRY(read_symbol(yaml, &symbol));
    return pc_data_access_add_cold_symbol(into, symbol);
}

static struct profconv_error *read_cold_literal(struct pc_yaml *yaml, void *into)
{
    uint64_t hash = 0;
    PC_TRY(pc_yaml_read_number(yaml, 64, &hash));
    return pc_data_access_add_cold_literal(into, hash);
}

static struct profconv_error *read_part(struct pc_yaml *yaml, unsigned key, void *into)
{
    static pc_yaml_item_fn *const readers[] = {read_sampled, read_cold_symbol, read_cold_literal};
    return pc_yaml_read_list(yaml, readers[key], into);
}

struct profconv_error *pc_memprof_yaml_read_data_access(struct pc_yaml *yaml,
                                                        struct pc_data_access *into)
{
    static const char *const names[] = {"SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"};
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("DataAccessProfiles", names, 0);
    return pc_yaml_read_mapping(yaml, &keys, read_part, into);
}
