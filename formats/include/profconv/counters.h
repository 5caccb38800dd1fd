/* Walking, querying and building an instrumentation profile. */
#ifndef PROFCONV_COUNTERS_H
#define PROFCONV_COUNTERS_H

#include <profconv/profile.h>

/* How the program was instrumented. Without PROFCONV_COUNTERS_IR, it was by the front end. */
enum profconv_counters_flag {
    PROFCONV_COUNTERS_IR = 1 << 0,
    PROFCONV_COUNTERS_CONTEXT_SENSITIVE = 1 << 1, /* records with bit 60 in their hash are so */
    PROFCONV_COUNTERS_ENTRY_FIRST = 1 << 2,       /* a function's first counter is its entry */
    PROFCONV_COUNTERS_LOOP_ENTRIES = 1 << 3,
    PROFCONV_COUNTERS_BYTE_COVERAGE = 1 << 4, /* a run adds 1 to each counter that it reaches */
    PROFCONV_COUNTERS_ENTRY_ONLY = 1 << 5,
    PROFCONV_COUNTERS_TEMPORAL = 1 << 6,
};

enum profconv_value_kind {
    PROFCONV_CALL_TARGETS, /* values are GUIDs of functions, or 0 for one without counters */
    PROFCONV_MEMORY_SIZES, /* of memcpy and its like */
    PROFCONV_VTABLES,      /* values are GUIDs of vtables, or 0 */
};
#define PROFCONV_VALUE_KINDS 3

#define PROFCONV_MAX_SITE_VALUES 255

struct profconv_value {
    uint64_t value, count;
};

/* The values seen at one place in a function. */
struct profconv_value_site {
    const struct profconv_value *values;
    size_t value_count;
};

/* One function's counters. A name has several records if its control flow, and so its hash,
 * differs among the programs profiled. The struct is growable, like options. */
struct profconv_counter_record {
    size_t size;
    const char *name;
    uint64_t hash;
    const uint64_t *counts;
    size_t count_count;    /* at least 1 */
    const uint8_t *bitmap; /* of MC/DC coverage */
    size_t bitmap_size;
    const struct profconv_value_site *sites[PROFCONV_VALUE_KINDS];
    size_t site_counts[PROFCONV_VALUE_KINDS];
};

/* The functions of one run, in the order of their first calls. */
struct profconv_temporal_trace {
    const uint64_t *guids;
    size_t length;
    uint64_t weight;
};

/* Walking and querying. A profile without counters looks empty. Functions that return bool give
 * false where there is no such item. Prepare a record with PROFCONV_INIT. */

/* A mask of enum profconv_counters_flag. */
PROFCONV_API unsigned profconv_counters_flags(const struct profconv_profile *profile);

PROFCONV_API size_t profconv_counters_record_count(const struct profconv_profile *profile);
PROFCONV_API bool profconv_counters_record_at(const struct profconv_profile *profile, size_t index,
                                              struct profconv_counter_record *ret);
PROFCONV_API bool profconv_counters_find(const struct profconv_profile *profile, const char *name,
                                         uint64_t hash, struct profconv_counter_record *ret);

/* The name of a function or vtable, or NULL. */
PROFCONV_API const char *profconv_counters_name(const struct profconv_profile *profile,
                                                uint64_t guid);

/* The build IDs of the programs profiled. */
PROFCONV_API bool profconv_counters_binary_id_at(const struct profconv_profile *profile,
                                                 size_t index, const uint8_t **ret_bytes,
                                                 size_t *ret_size);
PROFCONV_API bool profconv_counters_trace_at(const struct profconv_profile *profile, size_t index,
                                             struct profconv_temporal_trace *ret);

/* Building. Each of these gives the profile counters if it has none, and copies its arguments. */

PROFCONV_API struct profconv_error *profconv_counters_set_flags(struct profconv_profile *profile,
                                                                unsigned flags);

/* Adds to the record of the same name and hash, if there is one. If their counters, bitmaps or
 * sites differ in number, that is a PROFCONV_ERROR_MISMATCH and nothing changes. */
PROFCONV_API struct profconv_error *
profconv_counters_add(struct profconv_profile *profile,
                      const struct profconv_counter_record *record);

PROFCONV_API struct profconv_error *
profconv_counters_add_vtable_name(struct profconv_profile *profile, const char *name);
PROFCONV_API struct profconv_error *
profconv_counters_add_binary_id(struct profconv_profile *profile, const uint8_t *bytes,
                                size_t size);
PROFCONV_API struct profconv_error *
profconv_counters_add_trace(struct profconv_profile *profile,
                            const struct profconv_temporal_trace *trace);

#endif
