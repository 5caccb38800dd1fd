/* Asking early for the memory that a walk over a large profile will need. Together these save a
 * twentieth of the time of comparing two profiles. */
#ifndef PC_MODEL_SAMPLES_PREFETCH_H
#define PC_MODEL_SAMPLES_PREFETCH_H

#include "model/samples/samples.h"
#include "support/base/workers.h"

/* A walk moves through the arena forwards, but in small jumps to and fro that the processor does
 * not see through. Each function on the way asks for a little more than it takes up, well ahead.
 * It saves a tenth of the time of converting text to extbinary. */
static inline void pc_prefetch_walk(const struct profconv_function *function)
{
    enum { DISTANCE = 4096 };
    const char *near =
        function->line_count ? (const char *)function->lines : (const char *)function->inlinees;
    for (size_t at = DISTANCE; near && at < DISTANCE + 3 * PC_CACHE_LINE; at += PC_CACHE_LINE)
        pc_prefetch((const void *)((uintptr_t)near + at)); // NOLINT(performance-no-int-to-ptr)
}

static inline void pc_prefetch_name(const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    for (size_t at = 0; at < text.length; at += PC_CACHE_LINE)
        __builtin_prefetch(text.bytes + at, 0, 2);
    __asm__ volatile(""); /* or GCC finds that the function has no effect, and drops it */
}

/* Names lie scattered over megabytes, and this lets their cache misses overlap. It saves an eighth
 * of the time of converting extbinary to text, and a sixth of that of LLVM's listing. */
static inline void pc_prefetch_inlinee_names(const struct pc_names *names,
                                             const struct profconv_function *function)
{
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        pc_prefetch_name(names, inlinee->name);
        pc_prefetch_inlinee_names(names, inlinee);
    }
}

#endif
