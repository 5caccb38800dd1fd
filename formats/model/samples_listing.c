/* Putting out a sample profile in LLVM's order, on all workers. */
#include "model/samples_listing.h"

#include "support/workers.h"

/* A batch ends after about this many lines, so that its text stays in the cache. */
enum { BATCH_LINES = 2048, LINES_PER_INLINEE = 16 };

typedef int compare_fn(const void *a, const void *b, void *names);

static int compare_locations(struct profconv_location a, struct profconv_location b)
{
    return PC_COMPARE(pc_location_order(a), pc_location_order(b));
}

static int compare_vtables(const void *a, const void *b, void *names)
{
    const struct pc_target *first = a;
    const struct pc_target *second = b;
    int order = compare_locations(first->location, second->location);
    return order ? order : pc_name_compare(names, first->name, second->name);
}

static int compare_targets(const void *a, const void *b, void *names)
{
    const struct pc_target *first = a;
    const struct pc_target *second = b;
    if (compare_locations(first->location, second->location) == 0 && first->count != second->count)
        return PC_COMPARE(second->count, first->count);
    return compare_vtables(a, b, names);
}

static int compare_inlinees(const void *a, const void *b, void *names)
{
    const struct profconv_function *first = a;
    const struct profconv_function *second = b;
    int order = compare_locations(first->location, second->location);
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

struct lister {
    const struct pc_listing *listing;
    struct profconv_sink *sink;
    PC_VECTOR(size_t) starts; /* of each batch in the order, and the end of the last */
    struct batch_text {
        struct profconv_sink buffer;
        char padding[PC_CACHE_LINE];
    } *texts;
    unsigned worker_count;
};

static void lister_deinit(struct lister *lister)
{
    for (unsigned i = 0; lister->texts && i < lister->worker_count; i++)
        pc_buffer_deinit(&lister->texts[i].buffer);
    free(lister->texts);
    free(lister->starts.items);
}

static struct profconv_error *cut_batches(struct lister *lister)
{
    const struct pc_listing *listing = lister->listing;
    size_t lines = BATCH_LINES;
    for (size_t i = 0; i < listing->count; i++) {
        if (lines >= BATCH_LINES) {
            PC_TRY(pc_vector_push(&lister->starts, i));
            lines = 0;
        }
        const struct profconv_function *function =
            &listing->samples->functions.items[listing->order[i]].function;
        lines += 1 + function->line_count + (size_t)function->inlinee_count * LINES_PER_INLINEE;
    }
    return pc_vector_push(&lister->starts, listing->count);
}

static struct profconv_error *format_batch(void *data, unsigned worker, size_t batch)
{
    const struct lister *lister = data;
    const struct pc_listing *listing = lister->listing;
    struct profconv_sink *buffer = &lister->texts[worker].buffer;
    buffer->used = 0;
    for (size_t i = lister->starts.items[batch]; i < lister->starts.items[batch + 1]; i++) {
        uint32_t index = listing->order[i];
        if (listing->offsets)
            listing->offsets[index] = buffer->used;
        PC_TRY(listing->put(listing->data, &listing->samples->functions.items[index], buffer));
    }
    return NULL;
}

static struct profconv_error *append_batch(void *data, unsigned worker, size_t batch)
{
    const struct lister *lister = data;
    const struct pc_listing *listing = lister->listing;
    for (size_t i = lister->starts.items[batch];
         listing->offsets && i < lister->starts.items[batch + 1]; i++)
        listing->offsets[listing->order[i]] += pc_sink_position(lister->sink);
    pc_put_buffer(lister->sink, &lister->texts[worker].buffer);
    return pc_sink_check(lister->sink);
}

struct profconv_error *pc_put_listing(const struct profconv_session *session,
                                      const struct pc_listing *listing, struct profconv_sink *sink)
{
    PC_CLEANUP(lister_deinit) struct lister lister = {
        .listing = listing, .sink = sink, .worker_count = pc_worker_count(session)};
    PC_TRY(pc_new(&lister.texts, lister.worker_count));
    PC_TRY(cut_batches(&lister));
    struct pc_pipeline pipeline = {
        .data = &lister,
        .item_count = lister.starts.count - 1,
        .stages = {{.run = format_batch}, {.run = append_batch, .in_order = true}},
    };
    return pc_pipeline_run(session, &pipeline);
}
