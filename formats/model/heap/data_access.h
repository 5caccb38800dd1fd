/* Data-access profiles, which travel with a heap profile: how often static data was accessed. */
#ifndef PC_MODEL_HEAP_DATA_ACCESS_H
#define PC_MODEL_HEAP_DATA_ACCESS_H

#include "support/base/names.h"

#include <profconv/heap.h>

/* A symbol, as an id among the strings, or a string literal, as its hash. */
struct pc_data_id {
    uint64_t value;
    uint64_t is_literal; /* 0 or 1 */
};

static inline uint64_t pc_data_id_hash(struct pc_data_id id)
{
    return pc_hash_pair(id.value, id.is_literal);
}

struct pc_data_record {
    struct pc_data_id key;
    uint64_t count;
    PC_VECTOR(struct profconv_data_location) locations; /* whose files lie among the strings */
};
PC_DEFINE_TABLE(pc_data_records, struct pc_data_record, pc_data_id_hash, PC_SAME_BYTES);

struct pc_data_site {
    uint32_t record;
    pc_name file;
    uint32_t line;
};

static inline uint64_t pc_data_site_hash(struct pc_data_site site)
{
    return pc_hash_pair(site.record, (uint64_t)site.file << 32 | site.line);
}

struct pc_data_site_entry {
    struct pc_data_site key;
};
PC_DEFINE_TABLE(pc_data_sites, struct pc_data_site_entry, pc_data_site_hash, PC_SAME_BYTES);

/* Zeroed it is empty. Everything keeps the order in which it was added. */
struct pc_data_access {
    struct pc_names strings; /* symbols and files */
    struct pc_data_records records;
    struct pc_map cold_symbols, cold_literals; /* as keys: ids among the strings, and hashes */
    struct pc_data_sites sites;                /* so that a record has each location once */
};

void pc_data_access_deinit(struct pc_data_access *access);

static inline bool pc_data_access_is_empty(const struct pc_data_access *access)
{
    return !access->records.count && !access->cold_symbols.count && !access->cold_literals.count;
}

static inline struct pc_text pc_data_string(const struct pc_data_access *access, uint64_t id)
{
    return pc_name_text(&access->strings, (pc_name)id);
}

/* Adds to the record for the same data. A symbol loses the suffixes that compilers ignore when they
 * look it up, here and among the cold symbols. */
struct profconv_error *pc_data_access_add(struct pc_data_access *access,
                                          const struct profconv_data_access *added);
struct profconv_error *pc_data_access_add_cold_symbol(struct pc_data_access *access,
                                                      struct pc_text symbol);
struct profconv_error *pc_data_access_add_cold_literal(struct pc_data_access *access,
                                                       uint64_t hash);

struct profconv_data_access pc_data_access_at(const struct pc_data_access *access, size_t index);

struct profconv_error *pc_data_access_merge(struct pc_data_access *into,
                                            const struct pc_data_access *from, uint64_t weight,
                                            bool *has_saturated);

#endif
