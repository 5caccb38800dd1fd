/* Arithmetic on counts, and unaligned little-endian words. */
#ifndef PC_SUPPORT_BASE_NUMBERS_H
#define PC_SUPPORT_BASE_NUMBERS_H

#include <inttypes.h>
#include <profconv/base.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "profconv needs a 64-bit little-endian host");

__extension__ typedef unsigned __int128 pc_uint128;

/* -1, 0 or 1, for comparison functions. */
#define PC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t pc_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t pc_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t pc_saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t pc_saturating_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t pc_saturating_multiply(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t pc_saturated(pc_uint128 value)
{
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

static inline void pc_add_count(uint64_t *count, uint64_t more)
{
    *count = pc_saturating_add(*count, more);
}

/* The bytes that bring `size` to a multiple of `alignment`, a power of two. */
static inline uint64_t pc_padding(uint64_t size, uint64_t alignment)
{
    return -size & (alignment - 1);
}

static inline uint64_t pc_number_or(struct profconv_number number, uint64_t fallback)
{
    return number.given ? number.value : fallback;
}

static inline bool pc_switch_or(enum profconv_switch setting, bool fallback)
{
    return setting == PROFCONV_DEFAULT ? fallback : setting == PROFCONV_ON;
}

static inline uint16_t pc_load_u16(const void *bytes)
{
    uint16_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t pc_load_u32(const void *bytes)
{
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t pc_load_u64(const void *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* For a cache or a lock inside an object that is otherwise constant. */
static inline void *pc_unconst(const void *pointer)
{
    union {
        const void *constant;
        void *variable;
    } same = {pointer};
    return same.variable;
}

#endif
