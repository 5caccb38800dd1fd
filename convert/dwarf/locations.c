/* The frames, files and lines of single addresses, such as those in call stacks. They are few for
 * their functions, so only the scopes that hold one are described, and no spans are kept. */
#include "dwarf/scopes.h"
#include "support/base/workers.h"

struct wanted {
    uint64_t address;
    struct pc_unit *unit;
    uint64_t entry_offset; /* of its subprogram; 0 outside any */
    struct pc_source_location *location;
};

/* The addresses of one subprogram, in order. */
struct group {
    const struct wanted *items;
    size_t count;
    struct profconv_error *fault;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

static void groups_deinit(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        profconv_error_destroy(groups->items[i].fault);
    free(groups->items);
}

/* The unit is open. `rows` is room to work in. *ret is zeroed where there is no row. */
static struct profconv_error *find_row(const struct pc_unit *unit, pc_line_rows *rows,
                                       struct pc_source_location *location, struct pc_line_row *ret)
{
    rows->count = 0;
    if (unit->lines)
        PC_TRY(pc_line_table_rows(unit->lines, location->address, location->address + 1, rows));
    *ret = rows->count ? rows->items[0] : (struct pc_line_row){0};
    location->unit = rows->count ? unit : NULL;
    location->file = ret->file;
    location->line = ret->line;
    return NULL;
}

static struct profconv_error *claim_addresses(void *data, struct pc_scope_walk *walk,
                                              const pc_intervals *ranges)
{
    const struct group *group = data;
    for (size_t i = 0; i < ranges->count; i++) {
        for (size_t at = pc_count_below(group->items, group->count, ranges->items[i].start);
             at < group->count && group->items[at].address < ranges->items[i].end; at++) {
            const struct pc_scope *scope = NULL;
            PC_TRY(pc_visited_scope(walk, &scope));
            if (scope)
                group->items[at].location->scope = scope;
        }
    }
    return NULL;
}

static struct profconv_error *locate_group(struct group *group)
{
    const struct wanted *first = group->items;
    const struct pc_debug_info *info = first->location->info;
    PC_FREED pc_line_rows rows = {0};
    PC_TRY(pc_unit_open(info, first->unit));
    if (first->entry_offset)
        PC_TRY(pc_visit_scopes(info, first->unit, first->entry_offset, claim_addresses, group));
    for (size_t i = 0; i < group->count; i++) {
        struct pc_source_location *location = group->items[i].location;
        struct pc_line_row row;
        PC_TRY(find_row(first->unit, &rows, location, &row));
        if (!location->scope)
            continue;
        struct pc_span span = pc_span_of_row(location->scope, row);
        location->scope = span.scope;
        location->position = span.position;
    }
    return NULL;
}

static struct profconv_error *locate_nth_group(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct group *group = &((struct groups *)data)->items[item];
    group->fault = locate_group(group);
    for (size_t i = 0; group->fault && i < group->count; i++) {
        struct pc_source_location *location = group->items[i].location;
        *location =
            (struct pc_source_location){.info = location->info, .address = location->address};
    }
    bool stops_all = pc_is_out_of_memory(group->fault);
    return stops_all ? pc_take(&group->fault) : NULL;
}

static int compare_subprograms(const struct wanted *a, const struct wanted *b)
{
    if (a->unit->offset != b->unit->offset)
        return PC_COMPARE(a->unit->offset, b->unit->offset);
    return a->unit != b->unit ? PC_COMPARE((uintptr_t)a->unit, (uintptr_t)b->unit)
                              : PC_COMPARE(a->entry_offset, b->entry_offset);
}

static int compare_wanted(const void *a, const void *b, void *data)
{
    (void)data;
    int order = compare_subprograms(a, b);
    return order ? order
                 : PC_COMPARE(((const struct wanted *)a)->address,
                              ((const struct wanted *)b)->address);
}

struct profconv_error *pc_locate_code(const struct profconv_session *session,
                                      struct pc_source_location *locations, size_t count,
                                      struct profconv_error **ret_fault)
{
    PC_FREED PC_VECTOR(struct wanted) wanted = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t address = locations[i].address;
        struct pc_unit *unit = locations[i].info ? pc_unit_at(locations[i].info, address) : NULL;
        if (!unit)
            continue;
        const struct pc_subprogram_range *range = pc_nearest_range(&unit->subprograms, address);
        PC_TRY(pc_vector_push(&wanted, {address, unit,
                                        range && address < range->end ? range->entry_offset : 0,
                                        &locations[i]}));
    }
    pc_sort(wanted.items, wanted.count, sizeof *wanted.items, compare_wanted, NULL);

    PC_CLEANUP(groups_deinit) struct groups groups = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        if (i == 0 || compare_subprograms(&wanted.items[i - 1], &wanted.items[i]))
            PC_TRY(pc_vector_push(&groups, {.items = &wanted.items[i]}));
        groups.items[groups.count - 1].count++;
    }
    PC_TRY(pc_for_each(session, groups.count, locate_nth_group, &groups));
    *ret_fault = NULL;
    for (size_t i = 0; i < groups.count && !*ret_fault; i++)
        *ret_fault = pc_take(&groups.items[i].fault);
    return NULL;
}

struct profconv_error *pc_locate_by_spans(struct pc_source_location *location)
{
    struct pc_span span;
    PC_TRY(pc_debug_info_span_at(location->info, location->address, &span));
    location->scope = span.scope;
    location->position = span.position;
    const struct pc_unit *unit = pc_unit_at(location->info, location->address);
    PC_FREED pc_line_rows rows = {0};
    return unit ? find_row(unit, &rows, location, &(struct pc_line_row){0}) : NULL;
}

struct pc_text pc_file_of_location(const struct pc_source_location *location)
{
    return pc_text_of(location->unit ? pc_line_table_file(location->unit->lines, location->file)
                                     : "");
}

static struct pc_source_path path_in(const struct pc_unit *unit, uint32_t file)
{
    return unit ? pc_line_table_path(unit->lines, file, unit->compiled_in)
                : (struct pc_source_path){0};
}

struct profconv_error *pc_frames_of_location(const struct pc_source_location *location,
                                             pc_source_frames *frames)
{
    const struct pc_unit *unit = location->unit;
    uint32_t file = location->file;
    uint32_t offset = location->position.line_offset;
    frames->count = 0;
    if (!location->scope)
        return pc_vector_push(frames, {.file = path_in(unit, file), .line = location->line});
    for (const struct pc_scope *scope = location->scope; scope; scope = scope->caller) {
        PC_TRY(pc_vector_push(frames, {scope->name, path_in(unit, file), scope->first_line + offset,
                                       scope->first_line}));
        file = scope->call_file;
        offset = scope->call_site.line_offset;
    }
    return NULL;
}
