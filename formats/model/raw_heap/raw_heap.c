#include "model/raw_heap/raw_heap.h"

void pc_raw_heap_destroy(struct pc_raw_heap *self)
{
    free(self->processes.items);
    free(self->contexts.items);
    free(self->blocks.items);
    pc_arena_deinit(&self->arena);
    free(self);
}
