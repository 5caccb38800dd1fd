#include "dwarf/scopes.h"

#include "dwarf/entries.h"
#include "support/base/limits.h"

struct open_scope {
    size_t depth;                 /* of its entry */
    const struct pc_scope *scope; /* NULL until it is asked for */
    struct pc_attributes attributes;
};

struct pc_scope_walk {
    const struct pc_unit *unit;
    uint64_t entry_offset;
    pc_scope_fn *visit;
    void *data;

    struct pc_entry_walk entries;
    PC_VECTOR(struct open_scope) open; /* the subprogram first, and the visited one last */
    pc_intervals ranges;
};

static void walk_deinit(struct pc_scope_walk *walk)
{
    free(walk->open.items);
    free(walk->ranges.items);
}

static struct profconv_error *describe(const struct pc_scope_walk *walk,
                                       const struct pc_scope *caller, struct open_scope *open)
{
    struct pc_debug_reader *reader = walk->entries.reader;
    struct pc_attributes *attributes = &open->attributes;
    struct pc_declaration declaration;
    struct pc_scope *scope = NULL;
    PC_TRY(pc_read_declaration(reader, attributes, &declaration));
    PC_TRY(pc_arena_new(&reader->arena, &scope, 1));
    scope->name = pc_declared_name(&declaration);
    scope->first_line = declaration.line;
    scope->depth = 1;
    scope->has_plain_discriminators = walk->unit->is_from_gcc;
    if (caller) {
        scope->caller = caller;
        scope->depth += caller->depth;
        scope->call_file = (uint32_t)pc_attribute_number(&attributes->call_file);
        scope->call_site = (struct pc_position){
            (uint32_t)pc_attribute_number(&attributes->call_line) - caller->first_line,
            (uint32_t)pc_attribute_number(&attributes->call_column),
            (uint32_t)pc_attribute_number(&attributes->discriminator),
        };
    }
    open->scope = scope;
    return NULL;
}

struct profconv_error *pc_visited_scope(struct pc_scope_walk *walk, const struct pc_scope **ret)
{
    struct open_scope *open = walk->open.items;
    size_t described = walk->open.count;
    while (described && !open[described - 1].scope)
        described--;
    *ret = described ? open[described - 1].scope : NULL;
    for (; described < walk->open.count; described++) {
        if (described > 1 && (*ret)->name.length == 0) {
            *ret = NULL;
            break;
        }
        PC_TRY(describe(walk, *ret, &open[described]));
        *ret = open[described].scope;
    }
    return NULL;
}

static struct profconv_error *enter(struct pc_scope_walk *walk)
{
    struct pc_entry_walk *entries = &walk->entries;
    if (walk->open.count == PC_MAX_NESTING)
        return pc_error_in_file(
            pc_error(LIMIT, "calls are inlined more than %d deep", PC_MAX_NESTING),
            entries->reader->source->file->path);
    PC_TRY(pc_vector_reserve(&walk->open, 1));
    struct open_scope *open = &walk->open.items[walk->open.count++];
    open->depth = entries->depth;
    open->scope = NULL;
    PC_TRY(pc_read_attributes(entries, &open->attributes));
    walk->ranges.count = 0;
    PC_TRY(pc_read_ranges(entries->reader, &entries->entry, &open->attributes, 0, &walk->ranges));
    return walk->visit(walk->data, walk, &walk->ranges);
}

static struct profconv_error *walk_tree(struct pc_debug_reader *reader, void *data)
{
    struct pc_scope_walk *walk = data;
    struct pc_entry_walk *entries = &walk->entries;
    PC_TRY(pc_entry_walk_start(entries, reader, walk->entry_offset));
    PC_TRY(enter(walk));
    for (bool descend = true;; descend = entries->tag != DW_TAG_subprogram) {
        PC_TRY(pc_entry_walk_on(entries, descend));
        if (entries->depth == 0)
            return NULL;
        while (walk->open.items[walk->open.count - 1].depth >= entries->depth)
            walk->open.count--;
        if (entries->tag == DW_TAG_inlined_subroutine)
            PC_TRY(enter(walk));
    }
}

struct profconv_error *pc_visit_scopes(const struct pc_debug_info *info, const struct pc_unit *unit,
                                       uint64_t entry_offset, pc_scope_fn *visit, void *data)
{
    PC_CLEANUP(walk_deinit) struct pc_scope_walk walk = {
        .unit = unit, .entry_offset = entry_offset, .visit = visit, .data = data};
    uint64_t root = 0;
    return pc_with_reader(pc_unit_source(info, unit, &root), walk_tree, &walk);
}
