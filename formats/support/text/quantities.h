/* Counts, sizes and shares as people read them. */
#ifndef PC_SUPPORT_TEXT_QUANTITIES_H
#define PC_SUPPORT_TEXT_QUANTITIES_H

#include "support/base/numbers.h"

#include <profconv/stacks.h>

/* Returned by value, so that pc_grouped(n).text can be an argument of a call. */
struct pc_quantity {
    char text[32];
};

/* "1,234,567" */
struct pc_quantity pc_grouped(uint64_t count);

/* "812 B", "1.5 KiB", "320.0 MiB" */
struct pc_quantity pc_byte_size(uint64_t bytes);

/* "12.3%" for 0.123, and "<0.1%" for a share that would round to nothing. */
struct pc_quantity pc_percent(double share);

/* "1.25 s", "1.5 KiB" or "1,234". */
struct pc_quantity pc_weight_in(struct profconv_unit unit, uint64_t weight);

/* 0 of nothing. */
static inline double pc_share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline const char *pc_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
