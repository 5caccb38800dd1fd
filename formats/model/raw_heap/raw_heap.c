#include "model/raw_heap/raw_heap.h"

struct profconv_error *pc_raw_heap_create(struct pc_raw_heap **ret)
{
    return pc_new(ret, 1);
}

void pc_raw_heap_destroy(struct pc_raw_heap *self)
{
    free(self->processes.items);
    free(self->addresses.items);
    free(self->contexts.items);
    free(self->blocks.items);
    pc_arena_deinit(&self->arena);
    free(self);
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->raw_heap->contexts.count == 0;
}

const struct pc_kind pc_kind_raw_heap = {
    .name = "raw heap profile",
    .superseded_by = PROFCONV_HEAP,
    .is_empty = is_empty,
};
