/* Handing a result to a caller whose growable struct may be older or newer than ours. */
#ifndef PC_SUPPORT_BASE_GROWABLE_H
#define PC_SUPPORT_BASE_GROWABLE_H

#include "support/base/numbers.h"

static inline void pc_copy_after_size(void *ret, size_t size, const void *result)
{
    if (size > sizeof size)
        memcpy((char *)ret + sizeof size, (const char *)result + sizeof size, size - sizeof size);
}

/* Copies the members that both structs have, and leaves the caller's `size` as it is. */
#define pc_copy_result(ret, result)                                                                \
    pc_copy_after_size((ret), pc_min((ret)->size, sizeof *(result)), (result))

#endif
