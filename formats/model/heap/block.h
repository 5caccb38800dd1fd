/* The measurements of one allocation context, which LLVM calls a MemInfoBlock. */
#ifndef PC_MODEL_HEAP_BLOCK_H
#define PC_MODEL_HEAP_BLOCK_H

#include "support/base/memory.h"
#include "support/base/numbers.h"

#include <profconv/heap.h>

enum {
    PC_HEAP_FIELD_COUNT = PROFCONV_HEAP_ACCESS_HISTOGRAM,
    PC_HEAP_BLOCK_SIZE = 144,
};

/* Sets of fields are masks, with bit i for the field whose id is i. */
enum {
    /* The ones that compilers read. */
    PC_HEAP_DEFAULT_FIELDS = 1 << PROFCONV_HEAP_ALLOC_COUNT | 1 << PROFCONV_HEAP_TOTAL_SIZE |
                             1 << PROFCONV_HEAP_TOTAL_LIFETIME |
                             1 << PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY,
    PC_HEAP_MEASURED_FIELDS = (1 << PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE) - 2,
    PC_HEAP_ALL_FIELDS = (2 << PC_HEAP_FIELD_COUNT) - 2,
};

/* All fields, packed in the order of their ids as in a raw file. */
struct pc_heap_block {
    uint8_t bytes[PC_HEAP_BLOCK_SIZE];
};

typedef PC_VECTOR(struct pc_heap_block) pc_heap_blocks;

struct pc_heap_field {
    uint8_t offset, size;
    uint8_t folding; /* private to block.c */
};

/* The first by id, and the second by id minus one. */
extern const struct pc_heap_field pc_heap_fields[PC_HEAP_FIELD_COUNT + 1];
extern const char *const pc_heap_field_names[PC_HEAP_FIELD_COUNT];

/* Removes the lowest field from a set that is not empty. */
static inline unsigned pc_take_heap_field(uint32_t *fields)
{
    unsigned field = (unsigned)__builtin_ctz(*fields);
    *fields &= *fields - 1;
    return field;
}

static inline uint64_t pc_heap_field_max(unsigned field)
{
    return pc_heap_fields[field].size == 4 ? UINT32_MAX : UINT64_MAX;
}

static inline uint64_t pc_heap_get(const struct pc_heap_block *block, unsigned field)
{
    const uint8_t *at = block->bytes + pc_heap_fields[field].offset;
    return pc_heap_fields[field].size == 4 ? pc_load_u32(at) : pc_load_u64(at);
}

/* Saturates. */
static inline void pc_heap_set(struct pc_heap_block *block, unsigned field, uint64_t value)
{
    uint8_t *at = block->bytes + pc_heap_fields[field].offset;
    value = pc_min(value, pc_heap_field_max(field));
    if (pc_heap_fields[field].size == 4)
        memcpy(at, &value, 4);
    else
        memcpy(at, &value, 8);
}

/* Makes one block of two for the same context, as the profiling runtime does. False if a sum has
 * saturated. */
bool pc_heap_block_fold(struct pc_heap_block *into, const struct pc_heap_block *later);

/* Multiplies the count and the totals. False if they could take only a lesser weight. */
bool pc_heap_block_scale(struct pc_heap_block *block, uint64_t weight);

/* The compiler's defaults: an allocation is cold if on average it lives this long, and is accessed
 * less often than this for each byte and second. */
#define PC_COLD_LIFETIME_MS 200000
#define PC_COLD_ACCESS_DENSITY 0.05F

/* These are single-precision, as the compiler's are. They are 0 for a block without allocations. */
float pc_heap_average_lifetime(const struct pc_heap_block *block);
float pc_heap_access_density(const struct pc_heap_block *block);

bool pc_heap_is_cold(const struct pc_heap_block *block);

#endif
