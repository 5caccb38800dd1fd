/* The names of a large profile lie scattered over megabytes. Asking for all of a function's at once
 * lets the cache misses overlap. */
#ifndef PC_MODEL_SAMPLES_PREFETCH_H
#define PC_MODEL_SAMPLES_PREFETCH_H

#include "model/samples.h"
#include "support/workers.h"

static inline void pc_prefetch_inlinee_names(const struct pc_names *names,
                                             const struct profconv_function *function)
{
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        struct pc_text text = pc_name_text(names, inlinee->name);
        for (size_t at = 0; at < text.length; at += PC_CACHE_LINE)
            __builtin_prefetch(text.bytes + at, 0, 2);
        __asm__ volatile(""); /* or GCC finds that the function has no effect, and drops it */
        pc_prefetch_inlinee_names(names, inlinee);
    }
}

#endif
