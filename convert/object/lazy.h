/* Values that are made on first use, by whichever thread gets there. */
#ifndef PC_OBJECT_LAZY_H
#define PC_OBJECT_LAZY_H

#include "support/base/memory.h"

#include <stdatomic.h>

/* Holds one block from malloc. Zeroed it is empty. */
struct pc_lazy {
    _Atomic(void *) value;
};

static inline void *pc_lazy_get(const struct pc_lazy *lazy)
{
    struct pc_lazy *slot = pc_unconst(lazy);
    return atomic_load_explicit(&slot->value, memory_order_acquire);
}

/* Takes `made` and returns the value, which is another thread's if that came first. */
static inline void *pc_lazy_set(const struct pc_lazy *lazy, void *made)
{
    struct pc_lazy *slot = pc_unconst(lazy);
    void *first = NULL;
    if (atomic_compare_exchange_strong(&slot->value, &first, made))
        return made;
    free(made);
    return first;
}

static inline void pc_lazy_deinit(struct pc_lazy *lazy)
{
    free(pc_lazy_get(lazy));
}

#endif
