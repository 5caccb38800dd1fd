/* Walking, querying and building a heap profile.
 *
 * A context is a call stack that allocates, with a block of measurements. The profile has a record
 * for each function: the contexts that allocate in it, or in code inlined into it, and its call
 * sites that lead to allocations. A raw heap profile has none of this before
 * profconv_symbolize_heap. */
#ifndef PROFCONV_HEAP_H
#define PROFCONV_HEAP_H

#include <profconv/profile.h>

/* The fields of LLVM's MemInfoBlock, by their ids. Sizes are in bytes and times in milliseconds. An
 * access density is in accesses for 100 bytes, and a lifetime access density is that a second. */
enum profconv_heap_field {
    PROFCONV_HEAP_ALLOC_COUNT = 1,
    PROFCONV_HEAP_TOTAL_ACCESS_COUNT,
    PROFCONV_HEAP_MIN_ACCESS_COUNT,
    PROFCONV_HEAP_MAX_ACCESS_COUNT,
    PROFCONV_HEAP_TOTAL_SIZE,
    PROFCONV_HEAP_MIN_SIZE,
    PROFCONV_HEAP_MAX_SIZE,
    PROFCONV_HEAP_ALLOC_TIMESTAMP,
    PROFCONV_HEAP_DEALLOC_TIMESTAMP,
    PROFCONV_HEAP_TOTAL_LIFETIME,
    PROFCONV_HEAP_MIN_LIFETIME,
    PROFCONV_HEAP_MAX_LIFETIME,
    PROFCONV_HEAP_ALLOC_CPU_ID,
    PROFCONV_HEAP_DEALLOC_CPU_ID,
    PROFCONV_HEAP_NUM_MIGRATED_CPU,
    PROFCONV_HEAP_NUM_LIFETIME_OVERLAPS,
    PROFCONV_HEAP_NUM_SAME_ALLOC_CPU,
    PROFCONV_HEAP_NUM_SAME_DEALLOC_CPU,
    PROFCONV_HEAP_DATA_TYPE_ID,
    PROFCONV_HEAP_TOTAL_ACCESS_DENSITY,
    PROFCONV_HEAP_MIN_ACCESS_DENSITY,
    PROFCONV_HEAP_MAX_ACCESS_DENSITY,
    PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY,
    PROFCONV_HEAP_MIN_LIFETIME_ACCESS_DENSITY,
    PROFCONV_HEAP_MAX_LIFETIME_ACCESS_DENSITY,
    PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE,
    PROFCONV_HEAP_ACCESS_HISTOGRAM, /* an address in the process that wrote the file */
};

/* Indexed by field. Values that no field names are 0. */
struct profconv_heap_block {
    uint64_t values[32];
};

struct profconv_heap_frame {
    struct profconv_name function;
    uint32_t line_offset; /* from the function's first line */
    uint32_t column;
    bool is_inline; /* this function was inlined into that of the next frame */
};

/* A call stack of one profile. Equal stacks have equal values, and 0 is the empty one. */
typedef uint32_t profconv_heap_stack;

/* The structs that begin with `size` are growable, like options: prepare them with PROFCONV_INIT.
 */

struct profconv_heap_record {
    size_t size;
    struct profconv_name function;
    size_t allocation_count, call_count;
};

struct profconv_heap_allocation {
    size_t size;
    struct profconv_heap_block block;
    profconv_heap_stack stack;
    bool is_cold; /* by the compiler's default thresholds */
};

struct profconv_heap_call {
    size_t size;
    size_t callee_count;
    profconv_heap_stack stack; /* the frames of one call instruction */
};

struct profconv_data_location {
    const char *file;
    uint32_t line;
};

/* How often static data was accessed: a symbol or, where that is NULL, a string literal. */
struct profconv_data_access {
    size_t size;
    const char *symbol;
    uint64_t literal_hash;
    uint64_t count;
    const struct profconv_data_location *locations;
    size_t location_count;
};

/* Walking and querying. A profile without a heap profile looks empty. Functions that return bool
 * give false where there is no such item. */

/* Removes the innermost frame from *stack. */
PROFCONV_API bool profconv_heap_take_frame(const struct profconv_profile *profile,
                                           profconv_heap_stack *stack,
                                           struct profconv_heap_frame *ret);

PROFCONV_API size_t profconv_heap_record_count(const struct profconv_profile *profile);
PROFCONV_API bool profconv_heap_find(const struct profconv_profile *profile, uint64_t guid,
                                     size_t *ret_record);
PROFCONV_API bool profconv_heap_record_at(const struct profconv_profile *profile, size_t record,
                                          struct profconv_heap_record *ret);
PROFCONV_API bool profconv_heap_allocation_at(const struct profconv_profile *profile, size_t record,
                                              size_t index, struct profconv_heap_allocation *ret);
PROFCONV_API bool profconv_heap_call_at(const struct profconv_profile *profile, size_t record,
                                        size_t index, struct profconv_heap_call *ret);
PROFCONV_API bool profconv_heap_callee_at(const struct profconv_profile *profile, size_t record,
                                          size_t call, size_t index, struct profconv_name *ret);

PROFCONV_API bool profconv_heap_data_access_at(const struct profconv_profile *profile, size_t index,
                                               struct profconv_data_access *ret);
/* Data that is known never to have been accessed. */
PROFCONV_API bool profconv_heap_cold_symbol_at(const struct profconv_profile *profile, size_t index,
                                               const char **ret);
PROFCONV_API bool profconv_heap_cold_literal_at(const struct profconv_profile *profile,
                                                size_t index, uint64_t *ret_hash);

/* Building. Each of these gives the profile a heap profile if it has none, and copies its
 * arguments. Frames come innermost first, and there is at least one. A name's GUID counts only
 * where its text is NULL. */

/* Adds the context to every record that should have it, and the call sites that lead to it. A value
 * too wide for its field is a PROFCONV_ERROR_USAGE. */
PROFCONV_API struct profconv_error *
profconv_heap_add_context(struct profconv_profile *profile,
                          const struct profconv_heap_frame *frames, size_t frame_count,
                          const struct profconv_heap_block *block);

/* Adds a call site to the record of each of its frames, unless it is there, and then the callee,
 * which may be NULL. */
PROFCONV_API struct profconv_error *profconv_heap_add_call(struct profconv_profile *profile,
                                                           const struct profconv_heap_frame *frames,
                                                           size_t frame_count,
                                                           const struct profconv_name *callee);

/* Adds to what the profile has for the same data. */
PROFCONV_API struct profconv_error *
profconv_heap_add_data_access(struct profconv_profile *profile,
                              const struct profconv_data_access *access);
PROFCONV_API struct profconv_error *profconv_heap_add_cold_symbol(struct profconv_profile *profile,
                                                                  const char *symbol);
PROFCONV_API struct profconv_error *profconv_heap_add_cold_literal(struct profconv_profile *profile,
                                                                   uint64_t hash);

#endif
