/* Putting out a sample profile in LLVM's order, on all workers. */
#include "model/samples/listing.h"
#include "model/samples/packed.h"
#include "support/io/batched_output.h"

/* For guessing the size of a function's output. */
enum { BYTES_PER_LINE = 32, LINES_PER_INLINEE = 16, BYTES_PER_PACKED_BYTE = 16 };

typedef int compare_fn(const void *a, const void *b, void *names);

static int compare_vtables(const void *a, const void *b, void *names)
{
    const struct pc_call_target *first = a;
    const struct pc_call_target *second = b;
    int order = pc_location_compare(first->location, second->location);
    return order ? order : pc_name_compare(names, first->name, second->name);
}

static int compare_targets(const void *a, const void *b, void *names)
{
    const struct pc_call_target *first = a;
    const struct pc_call_target *second = b;
    if (pc_location_compare(first->location, second->location) == 0 &&
        first->count != second->count)
        return PC_COMPARE(second->count, first->count);
    return compare_vtables(a, b, names);
}

static int compare_inlinees(const void *a, const void *b, void *names)
{
    const struct profconv_function *first = a;
    const struct profconv_function *second = b;
    int order = pc_location_compare(first->location, second->location);
    return order ? order : pc_name_compare(names, first->name, second->name);
}

/* Leaves *ret_copy NULL where the array is in order already. */
static inline struct profconv_error *sort_copy(const void *items, size_t count, size_t size,
                                               compare_fn *compare, const struct pc_names *names,
                                               void **ret_copy)
{
    const char *item = items;
    for (size_t i = 1; i < count; i++, item += size) {
        if (compare(item, item + size, pc_unconst(names)) > 0) {
            PC_TRY(pc_store_allocation(ret_copy, malloc(count * size)));
            memcpy(*ret_copy, items, count * size);
            pc_sort(*ret_copy, count, size, compare, pc_unconst(names));
            break;
        }
    }
    return NULL;
}

struct profconv_error *pc_view_sort(struct pc_view *view, const struct pc_names *names,
                                    const struct profconv_function *function)
{
    struct pc_calls calls = pc_function_calls(function);
    PC_TRY(sort_copy(calls.targets, calls.target_count, sizeof *calls.targets, compare_targets,
                     names, &view->copies[0]));
    PC_TRY(sort_copy(calls.vtables, calls.vtable_count, sizeof *calls.vtables, compare_vtables,
                     names, &view->copies[1]));
    PC_TRY(sort_copy(function->inlinees, function->inlinee_count, sizeof *function->inlinees,
                     compare_inlinees, names, &view->copies[2]));
    view->targets = view->copies[0] ? view->copies[0] : calls.targets;
    view->vtables = view->copies[1] ? view->copies[1] : calls.vtables;
    view->inlinees = view->copies[2] ? view->copies[2] : function->inlinees;
    view->target_count = calls.target_count;
    view->vtable_count = calls.vtable_count;
    return NULL;
}

static const struct pc_top_level *entry_at(const struct pc_listing *listing, size_t rank)
{
    return &listing->samples->functions.items[listing->order[rank]];
}

struct worker {
    const struct pc_listing *listing;
    struct pc_unpacker unpacker;
    char apart[PC_CACHE_LINE];
};

static size_t likely_size(void *data, size_t rank)
{
    const struct pc_listing *listing = ((const struct worker *)data)->listing;
    if (listing->samples->packed)
        return BYTES_PER_PACKED_BYTE * listing->samples->packed->sizes[listing->order[rank]];
    const struct profconv_function *function = &entry_at(listing, rank)->function;
    return BYTES_PER_LINE *
           (1 + function->line_count + (size_t)function->inlinee_count * LINES_PER_INLINEE);
}

static struct profconv_error *put_functions(void *data, size_t first, size_t end,
                                            struct profconv_sink *buffer)
{
    struct worker *own = data;
    const struct pc_listing *listing = own->listing;
    for (size_t i = first; i < end; i++) {
        const struct profconv_function *function = NULL;
        PC_TRY(
            pc_unpack_function(&own->unpacker, listing->samples, entry_at(listing, i), &function));
        if (listing->offsets)
            listing->offsets[listing->order[i]] = buffer->used;
        PC_TRY(listing->put(listing->data, entry_at(listing, i), function, buffer));
    }
    return NULL;
}

static void move_offsets(void *data, size_t first, size_t end, uint64_t position)
{
    const struct pc_listing *listing = ((const struct worker *)data)->listing;
    for (size_t i = first; listing->offsets && i < end; i++)
        listing->offsets[listing->order[i]] += position;
}

struct profconv_error *pc_put_listing(const struct profconv_session *session,
                                      const struct pc_listing *listing, struct profconv_sink *sink)
{
    PC_FREED struct worker *workers = NULL;
    PC_TRY(pc_new(&workers, pc_worker_count(session)));
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        workers[i].listing = listing;
    struct pc_batched_output output = {listing->count, put_functions, workers,
                                       likely_size,    move_offsets,  sizeof *workers};
    struct profconv_error *error = pc_put_batched(session, &output, sink);
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        pc_unpacker_deinit(&workers[i].unpacker);
    return error;
}
