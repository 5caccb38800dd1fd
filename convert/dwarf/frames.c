/* Inline frames: a subprogram's tree of inlined calls, laid over its line rows once. */
#include "dwarf/scopes.h"

/* A span that ends where the next starts. */
struct stored_span {
    uint64_t start;
    const struct pc_scope *scope;
    struct pc_position position;
};

struct span_list {
    uint64_t end;
    size_t count;
    struct pc_directory *directory; /* of the items, which it follows in memory */
    struct stored_span items[];
};

struct overlay {
    struct pc_unit *unit;
    uint64_t start, end;
    PC_VECTOR(const struct pc_scope *) scopes; /* in pre-order, so that an inner one comes later */
    pc_intervals ranges;                       /* owned by scopes */
    pc_line_rows rows;
    PC_VECTOR(struct stored_span) spans;
};

static void overlay_deinit(struct overlay *overlay)
{
    free(overlay->scopes.items);
    free(overlay->ranges.items);
    free(overlay->rows.items);
    free(overlay->spans.items);
}

static struct profconv_error *add_scope(void *data, struct pc_scope_walk *walk,
                                        const pc_intervals *ranges)
{
    struct overlay *overlay = data;
    const struct pc_scope *scope = NULL;
    PC_TRY(pc_visited_scope(walk, &scope));
    for (size_t i = 0; scope && i < ranges->count; i++)
        PC_TRY(pc_vector_push(&overlay->ranges, {ranges->items[i].start, ranges->items[i].end,
                                                 overlay->scopes.count}));
    return pc_vector_push(&overlay->scopes, scope);
}

static struct profconv_error *add_span(struct overlay *overlay, uint64_t start,
                                       const struct pc_scope *scope, struct pc_line_row row)
{
    struct pc_span frames = pc_span_of_row(scope, row);
    struct stored_span span = {start, frames.scope, frames.position};
    const struct stored_span *last =
        overlay->spans.count ? &overlay->spans.items[overlay->spans.count - 1] : NULL;
    if (last && last->scope == span.scope && PC_SAME_BYTES(last->position, span.position))
        return NULL;
    return pc_vector_push(&overlay->spans, span);
}

/* The scopes' ranges leave no gap. Where the rows do not, the line is 0. */
static struct profconv_error *lay_over(struct overlay *overlay)
{
    size_t range = pc_intervals_from(&overlay->ranges, overlay->start);
    size_t next_row = 0;
    for (uint64_t at = overlay->start; at < overlay->end;) {
        struct pc_line_row row = {.end = overlay->end};
        if (next_row < overlay->rows.count && overlay->rows.items[next_row].start <= at)
            row = overlay->rows.items[next_row++];
        else if (next_row < overlay->rows.count)
            row.end = overlay->rows.items[next_row].start;
        while (at < row.end) {
            struct pc_interval scope = overlay->ranges.items[range];
            PC_TRY(add_span(overlay, at, overlay->scopes.items[scope.owner], row));
            at = pc_min(row.end, scope.end);
            range += at == scope.end;
        }
    }
    return NULL;
}

static struct profconv_error *store_spans(struct overlay *overlay, const struct pc_lazy *slot)
{
    overlay->rows.count = 0;
    overlay->spans.count = 0;
    if (overlay->unit->lines)
        PC_TRY(
            pc_line_table_rows(overlay->unit->lines, overlay->start, overlay->end, &overlay->rows));
    PC_TRY(overlay->ranges.count ? lay_over(overlay)
                                 : pc_vector_push(&overlay->spans, {.start = overlay->start}));
    struct span_list *spans = NULL;
    size_t count = overlay->spans.count;
    PC_TRY(pc_store_allocation(
        &spans, malloc(sizeof *spans + count * sizeof *spans->items + pc_directory_size(count))));
    spans->end = overlay->end;
    spans->count = count;
    for (size_t i = 0; i < count; i++)
        spans->items[i] = overlay->spans.items[i];
    spans->directory = (struct pc_directory *)&spans->items[count];
    pc_directory_fill(spans->directory, spans->items, count, sizeof *spans->items);
    pc_lazy_set(slot, spans);
    return NULL;
}

/* Does all ranges of a subprogram at once, since there may be one for each basic block. */
static struct profconv_error *read_ranges(const struct pc_debug_info *info, struct pc_unit *unit,
                                          uint64_t entry_offset)
{
    PC_CLEANUP(overlay_deinit) struct overlay overlay = {.unit = unit};
    PC_FREED pc_intervals own = {0};
    PC_TRY(pc_visit_scopes(info, unit, entry_offset, add_scope, &overlay));
    for (size_t i = 0; i < overlay.ranges.count && overlay.ranges.items[i].owner == 0; i++)
        PC_TRY(pc_vector_push(&own, overlay.ranges.items[i]));
    PC_TRY(pc_intervals_flatten(&overlay.ranges, PC_LAST_OWNER_WINS));
    for (size_t i = 0; i < own.count; i++) {
        overlay.start = own.items[i].start;
        overlay.end = own.items[i].end;
        const struct pc_subprogram_range *range =
            pc_nearest_range(&unit->subprograms, overlay.start);
        if (range && range->entry_offset == entry_offset && range->start == overlay.start &&
            range->end == overlay.end && !pc_lazy_get(&range->spans))
            PC_TRY(store_spans(&overlay, &range->spans));
    }
    return NULL;
}

/* Later ranges replace earlier ones. But LLVM searches by start, so one that was cut or given to
 * start exactly at the external address hides all that start below it. */
static void keep_external_range(pc_intervals *ranges)
{
    struct pc_interval below = {0};
    struct pc_interval exact = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        struct pc_interval range = ranges->items[i];
        if (range.start == PC_EXTERNAL_ADDRESS)
            exact = range;
        else if (range.end == PC_EXTERNAL_ADDRESS && below.end > range.end)
            exact = below;
        if (range.start < PC_EXTERNAL_ADDRESS)
            below = range;
    }
    struct pc_interval kept = exact.end ? exact : below;
    ranges->count = kept.end > PC_EXTERNAL_ADDRESS;
    if (ranges->count)
        ranges->items[0] = pc_external_interval(kept.owner);
}

/* The frames that LLVM finds at the external address, which has a unit only to match LLVM. */
static struct profconv_error *read_discarded(const struct pc_debug_info *info, struct pc_unit *unit)
{
    PC_CLEANUP(overlay_deinit) struct overlay overlay = {
        .unit = unit, .start = PC_EXTERNAL_ADDRESS, .end = PC_EXTERNAL_ADDRESS + 1};
    for (size_t i = 0; i < unit->discarded.count; i++)
        PC_TRY(pc_visit_scopes(info, unit, unit->discarded.items[i], add_scope, &overlay));
    keep_external_range(&overlay.ranges);
    return store_spans(&overlay, &unit->external_spans);
}

/* NULL where no subprogram is. */
static struct profconv_error *spans_around(const struct pc_debug_info *info, uint64_t address,
                                           const struct span_list **ret)
{
    *ret = NULL;
    struct pc_unit *unit = pc_unit_at(info, address);
    if (!unit)
        return NULL;
    PC_TRY(pc_unit_open(info, unit));
    const struct pc_subprogram_range *range = pc_nearest_range(&unit->subprograms, address);
    if (range && address < range->end) {
        if (!pc_lazy_get(&range->spans))
            PC_TRY(read_ranges(info, unit, range->entry_offset));
        *ret = pc_lazy_get(&range->spans);
    } else if (address == PC_EXTERNAL_ADDRESS) {
        if (!pc_lazy_get(&unit->external_spans))
            PC_TRY(read_discarded(info, unit));
        *ret = pc_lazy_get(&unit->external_spans);
    }
    return NULL;
}

struct profconv_error *pc_debug_info_span_at(const struct pc_debug_info *info, uint64_t address,
                                             struct pc_span *ret)
{
    const struct span_list *spans = NULL;
    PC_TRY(spans_around(info, address, &spans));
    if (!spans) {
        *ret = (struct pc_span){.start = address, .end = pc_saturating_add(address, 1)};
        return NULL;
    }
    /* The first span starts at or below the address. */
    size_t at = pc_look_up(spans->directory, spans->items, address) - 1;
    const struct stored_span *span = &spans->items[at];
    *ret = (struct pc_span){
        .start = span->start,
        .end = at + 1 < spans->count ? span[1].start : spans->end,
        .scope = span->scope,
        .position = span->position,
    };
    return NULL;
}
