/* Putting out a sample profile in LLVM's order, on all workers. Writers and listings share it. */
#ifndef PC_MODEL_SAMPLES_LISTING_H
#define PC_MODEL_SAMPLES_LISTING_H

#include "model/samples/samples.h"

/* A function's arrays in the order of every writer. Within a location, targets go by falling count
 * and then by name, and vtables and inlinees by name. */
struct pc_view {
    const struct pc_call_target *targets, *vtables;
    const struct profconv_function *inlinees;
    uint32_t target_count, vtable_count;
    void *copies[3]; /* of the arrays that were in another order */
};

static inline void pc_view_deinit(struct pc_view *view)
{
    if (!view->copies[0] && !view->copies[1] && !view->copies[2])
        return;
    for (size_t i = 0; i < PC_COUNT_OF(view->copies); i++)
        free(view->copies[i]);
}

#define PC_VIEW(name) PC_CLEANUP(pc_view_deinit) struct pc_view name = {0}

struct profconv_error *pc_view_sort(struct pc_view *view, const struct pc_names *names,
                                    const struct profconv_function *function);

/* Fills a zeroed view. */
static inline struct profconv_error *pc_view_init(struct pc_view *view,
                                                  const struct pc_names *names,
                                                  const struct profconv_function *function)
{
    view->inlinees = function->inlinees;
    bool is_in_order = !function->linkage;
    for (uint32_t i = 1; i < function->inlinee_count; i++)
        is_in_order &= pc_location_order(function->inlinees[i - 1].location) !=
                       pc_location_order(function->inlinees[i].location);
    return is_in_order ? NULL : pc_view_sort(view, names, function);
}

/* Where the targets at `location` end, among those that begin at index `first`. */
static inline uint32_t pc_targets_end(const struct pc_call_target *targets, uint32_t count,
                                      uint32_t first, struct profconv_location location)
{
    while (first < count &&
           pc_location_order(targets[first].location) == pc_location_order(location))
        first++;
    return first;
}

/* Most indents take a few stores of a fixed size, and no call. */
static inline void pc_put_indent(struct profconv_sink *sink, size_t width)
{
    enum { STEP = 64 };
    char *room = pc_sink_reserve(sink, width + STEP);
    if (!room)
        return;
    memset(room, ' ', STEP);
    if (width > STEP)
        memset(room + STEP, ' ', width - STEP);
    sink->used += width;
}

struct pc_listing {
    const struct pc_samples *samples;
    const uint32_t *order; /* indexes of top-level functions, as from pc_samples_sorted */
    size_t count;
    /* Runs on any worker. `function` is that of `entry`, unpacked. */
    struct profconv_error *(*put)(const void *data, const struct pc_top_level *entry,
                                  const struct profconv_function *function,
                                  struct profconv_sink *out);
    const void *data;
    uint64_t *offsets; /* unless NULL, gets each function's position in the sink, by its index */
};

struct profconv_error *pc_put_listing(const struct profconv_session *session,
                                      const struct pc_listing *listing, struct profconv_sink *sink);

#endif
