/* Walking, querying and building a sample profile. */
#ifndef PROFCONV_SAMPLES_H
#define PROFCONV_SAMPLES_H

#include <profconv/profile.h>

/* A line's offset from the start of its function, or a probe's index. */
struct profconv_location {
    uint32_t line, discriminator;
};

enum profconv_attribute {
    PROFCONV_WAS_INLINED = 1 << 0,
    PROFCONV_SHOULD_BE_INLINED = 1 << 1,
    PROFCONV_DUPLICATED_INTO_BASE = 1 << 2,
};

/* The samples of one function, at top level, in one context or inlined at one call site. */
struct profconv_function;

#endif
