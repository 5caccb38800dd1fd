/* Putting out a heap profile on all workers. One record may be most of it, so they share sites. */
#ifndef PC_MODEL_HEAP_LISTING_H
#define PC_MODEL_HEAP_LISTING_H

#include "model/heap/heap.h"
#include "support/io/sink.h"

/* The calls run on any worker. */
struct pc_heap_listing {
    const struct pc_heap *heap;
    const void *data;
    void (*put_head)(const void *data, const struct pc_heap_record *record,
                     struct profconv_sink *out);
    void (*put_allocation)(const void *data, struct pc_heap_allocation allocation,
                           struct profconv_sink *out);
    void (*put_call)(const void *data, const struct pc_heap_call *call, struct profconv_sink *out);
};

/* Each record is its head, "AllocSites:" and "CallSites:", as in both of LLVM's listings. */
struct profconv_error *pc_put_heap_listing(const struct profconv_session *session,
                                           const struct pc_heap_listing *listing,
                                           struct profconv_sink *sink);

#endif
