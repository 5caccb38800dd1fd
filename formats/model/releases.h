/* The releases of a compiler that may have made a profile, as far as its files tell. */
#ifndef PC_MODEL_RELEASES_H
#define PC_MODEL_RELEASES_H

#include "support/base/numbers.h"

/* Zeroed, nothing tells. */
struct pc_releases {
    uint32_t oldest, newest;
};

static inline void pc_releases_widen(struct pc_releases *into, struct pc_releases from)
{
    if (!into->oldest || (from.oldest && from.oldest < into->oldest))
        into->oldest = from.oldest;
    into->newest = (uint32_t)pc_max(into->newest, from.newest);
}

#endif
