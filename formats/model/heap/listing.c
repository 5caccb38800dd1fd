#include "model/heap/listing.h"

#include "support/io/batched_output.h"

/* A guess, for the size of batches. */
enum { BYTES_PER_ITEM = 1024 };

/* More frames than this, with their functions, do not stay in the cache. */
enum { MANY_FRAMES = 1 << 15 };

/* A record's items are its head, its allocations and its calls. */
struct lister {
    const struct pc_heap_listing *listing;
    const size_t *starts; /* of each record's items, and the end of the last */
};

static void put_item(const struct pc_heap_listing *listing, const struct pc_heap_record *record,
                     size_t item, struct profconv_sink *out)
{
    if (item-- == 0) {
        listing->put_head(listing->data, record, out);
    } else if (item < record->allocations.count) {
        pc_put_string(out, item == 0 ? "    AllocSites:\n" : "");
        listing->put_allocation(listing->data, record->allocations.items[item], out);
    } else {
        item -= record->allocations.count;
        pc_put_string(out, item == 0 ? "    CallSites:\n" : "");
        listing->put_call(listing->data, &record->calls.items[item], out);
    }
}

/* In a loop that does nothing else, the cache misses of frames and functions overlap. */
static void prefetch_item(const struct pc_heap *heap, const struct pc_heap_record *record,
                          size_t item)
{
    const struct pc_name_record *names = heap->names.records.items;
    profconv_heap_stack stack = 0;
    if (item-- == 0)
        pc_prefetch(&names[record->function].guid);
    else if (item < record->allocations.count)
        stack = record->allocations.items[item].stack;
    else
        stack = record->calls.items[item - record->allocations.count].stack;
    for (; stack; stack = pc_stack_callers(&heap->stacks, stack))
        pc_prefetch(&names[pc_stack_frame(&heap->stacks, stack).function].guid);
}

static struct profconv_error *put_items(void *data, size_t first, size_t end,
                                        struct profconv_sink *out)
{
    const struct lister *self = data;
    const struct pc_heap *heap = self->listing->heap;
    size_t low = 0;
    for (size_t high = heap->records.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->starts[middle + 1] <= first)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t item = first, at = low; heap->stacks.frames.count > MANY_FRAMES && item < end;
         item++) {
        at += item == self->starts[at + 1];
        prefetch_item(heap, &heap->records.items[at], item - self->starts[at]);
    }
    for (size_t item = first, at = low; item < end; item++) {
        at += item == self->starts[at + 1];
        put_item(self->listing, &heap->records.items[at], item - self->starts[at], out);
    }
    return NULL;
}

static size_t likely_size(void *data, size_t item)
{
    (void)data;
    (void)item;
    return BYTES_PER_ITEM;
}

struct profconv_error *pc_put_heap_listing(const struct profconv_session *session,
                                           const struct pc_heap_listing *listing,
                                           struct profconv_sink *sink)
{
    const struct pc_heap_records *records = &listing->heap->records;
    PC_FREED size_t *starts = NULL;
    PC_TRY(pc_new(&starts, records->count + 1));
    for (size_t i = 0; i < records->count; i++)
        starts[i + 1] =
            starts[i] + 1 + records->items[i].allocations.count + records->items[i].calls.count;
    struct pc_batched_output output = {starts[records->count], put_items,
                                       &(struct lister){listing, starts}, .size_of = likely_size};
    return pc_put_batched(session, &output, sink);
}
