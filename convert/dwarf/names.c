/* The names of units, and every function name that a binary knows, for turning GUIDs into names. */
#include "dwarf/entries.h"
#include "dwarf/units.h"

struct visitor {
    pc_name_fn *visit;
    void *data;
    uint64_t root;
};

static struct profconv_error *visit_entries(struct pc_debug_reader *reader, void *data)
{
    const struct visitor *visitor = data;
    struct pc_entry_walk walk;
    PC_TRY(pc_entry_walk_start(&walk, reader, visitor->root));
    for (;;) {
        PC_TRY(pc_entry_walk_on(&walk, true));
        if (walk.depth == 0)
            return NULL;
        if (!walk.may_have_code ||
            (walk.tag != DW_TAG_subprogram && walk.tag != DW_TAG_inlined_subroutine))
            continue;
        struct pc_attributes attributes;
        struct pc_declaration declaration;
        PC_TRY(pc_read_attributes(&walk, &attributes));
        PC_TRY(pc_read_declaration(reader, &attributes, &declaration));
        if (pc_declared_name(&declaration).length)
            PC_TRY(visitor->visit(visitor->data, pc_declared_name(&declaration)));
    }
}

struct profconv_error *pc_debug_info_visit_names(const struct profconv_session *session,
                                                 const struct pc_debug_info *info,
                                                 pc_name_fn *visit, void *data)
{
    struct visitor visitor = {.visit = visit, .data = data};
    for (size_t i = 0; i < info->units.count; i++) {
        struct pc_unit *unit = &info->units.items[i];
        PC_TRY(pc_check_cancelled(session));
        if (unit->skeleton)
            PC_TRY(pc_unit_open(info, unit));
        PC_TRY(pc_with_reader(pc_unit_source(info, unit, &visitor.root), visit_entries, &visitor));
    }
    return NULL;
}

struct unit_name {
    uint64_t root;
    struct pc_text *text;
};

static struct profconv_error *read_unit_name(struct pc_debug_reader *reader, void *data)
{
    const struct unit_name *name = data;
    struct pc_entry_walk root;
    PC_TRY(pc_entry_walk_start(&root, reader, name->root));
    return pc_read_text(reader, &root.entry, DW_AT_name, name->text);
}

struct profconv_error *pc_debug_info_unit_name(const struct pc_debug_info *info, uint64_t address,
                                               struct pc_text *ret)
{
    struct pc_unit *unit = pc_unit_at(info, address);
    struct unit_name name = {.text = ret};
    if (!unit)
        return NULL;
    if (unit->skeleton)
        PC_TRY(pc_unit_open(info, unit));
    return pc_with_reader(pc_unit_source(info, unit, &name.root), read_unit_name, &name);
}
