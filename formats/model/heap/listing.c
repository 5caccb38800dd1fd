#include "model/heap/listing.h"

#include "support/io/batched_output.h"

/* A guess, for the size of batches. */
enum { BYTES_PER_ITEM = 1024 };

/* A record's items are its head, its allocations and its calls. */
struct lister {
    const struct pc_heap_listing *listing;
    const size_t *ends; /* of each record's items */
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

static struct profconv_error *put_items(void *data, size_t first, size_t end,
                                        struct profconv_sink *out)
{
    const struct lister *self = data;
    const struct pc_heap_records *records = &self->listing->heap->records;
    size_t record = 0;
    for (size_t high = records->count; record < high;) {
        size_t middle = record + (high - record) / 2;
        if (self->ends[middle] <= first)
            record = middle + 1;
        else
            high = middle;
    }
    for (size_t item = first; item < end; item++) {
        record += item == self->ends[record];
        put_item(self->listing, &records->items[record],
                 item - (record ? self->ends[record - 1] : 0), out);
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
    PC_FREED size_t *ends = NULL;
    PC_TRY(pc_new(&ends, records->count));
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++)
        ends[i] = count += 1 + records->items[i].allocations.count + records->items[i].calls.count;
    struct pc_batched_output output = {count, put_items, &(struct lister){listing, ends},
                                       .size_of = likely_size};
    return pc_put_batched(session, &output, sink);
}
