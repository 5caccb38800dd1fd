/* Opening a unit, when the frames of an address in it are first asked for. */
#include "dwarf/entries.h"
#include "dwarf/units.h"

struct opening {
    const struct pc_object *code;
    struct pc_unit *unit;
};

const struct pc_debug_source *pc_unit_source(const struct pc_debug_info *info,
                                             const struct pc_unit *unit, uint64_t *ret_root)
{
    *ret_root = unit->split.source ? unit->split.offset : unit->offset;
    return unit->split.source ? unit->split.source : info->source;
}

static struct profconv_error *read_line_table(struct pc_debug_reader *reader, void *data)
{
    const struct opening *opening = data;
    struct pc_entry_walk root;
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    PC_TRY(pc_entry_walk_start(&root, reader, opening->unit->offset));
    if (!dwarf_attr(&root.entry, DW_AT_stmt_list, &attribute))
        return NULL;
    if (dwarf_formudata(&attribute, &offset) != 0)
        return pc_libdw_error(reader);
    const char *folder = dwarf_formstring(dwarf_attr(&root.entry, DW_AT_comp_dir, &attribute));
    opening->unit->compiled_in = folder ? folder : "";
    return pc_line_table_create(reader->source, offset, opening->code, &opening->unit->lines);
}

/* Plain -gline-tables-only leaves out most functions, and the first lines of the rest. */
static void warn_of_bare_lines(const struct pc_debug_info *info)
{
    atomic_bool *has_warned = pc_unconst(&info->has_warned_of_bare_lines);
    if (!info->input.has_probes && !atomic_exchange(has_warned, true))
        pc_warn(info->input.session,
                "%s: some code has line tables but no description of its functions, so the "
                "compiler cannot match its counts; build with -fdebug-info-for-profiling",
                info->input.binary->path);
}

static struct profconv_error *reopen_split_unit(const struct pc_debug_info *info,
                                                struct pc_unit *unit)
{
    struct pc_split_origin origin = pc_split_origin_of(info);
    pc_split_unit_deinit(&unit->split);
    PC_TRY(pc_split_unit_open(&origin, unit->skeleton, PC_READ_AND_CLOSE, &unit->split));
    if (unit->split.source)
        return NULL;
    return pc_error_in_file(pc_error(IO, "it was removed or rebuilt while in use"),
                            unit->skeleton->name);
}

static struct profconv_error *open_unit(const struct pc_debug_info *info, struct pc_unit *unit)
{
    if (unit->fault)
        return pc_unless_forced(info->input.session, pc_error_copy(unit->fault));
    if (unit->is_bare)
        warn_of_bare_lines(info);
    if (unit->skeleton && unit->has_code && !unit->lacks_split_unit)
        PC_TRY(reopen_split_unit(info, unit));
    struct opening opening = {info->input.binary, unit};
    return pc_with_reader(info->source, read_line_table, &opening);
}

struct profconv_error *pc_unit_open(const struct pc_debug_info *info, struct pc_unit *unit)
{
    if (atomic_load_explicit(&unit->is_open, memory_order_acquire))
        return NULL;
    pthread_mutex_lock(&unit->lock);
    struct profconv_error *error = unit->is_open ? NULL : open_unit(info, unit);
    unit->is_open = !error;
    pthread_mutex_unlock(&unit->lock);
    return error;
}
