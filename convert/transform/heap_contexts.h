/* A heap profile's distinct contexts, which its records hold several times over. */
#ifndef PC_TRANSFORM_HEAP_CONTEXTS_H
#define PC_TRANSFORM_HEAP_CONTEXTS_H

#include "model/heap/heap.h"

#include <profconv/heap_figures.h>

typedef PC_VECTOR(struct profconv_heap_context) pc_heap_contexts;

/* Fills an empty vector, by falling bytes. */
struct profconv_error *pc_heap_list_contexts(const struct pc_heap *heap, pc_heap_contexts *ret);

/* Adds the sites of `more` to those of a context. */
void pc_heap_context_add(struct profconv_heap_context *context,
                         const struct profconv_heap_context *more);

#endif
