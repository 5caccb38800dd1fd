/* Opening and closing debug information. */
#include "dwarf/units.h"
#include "object/companions.h"

PC_DEFINE_OWNER(debug_info, struct pc_debug_info, pc_debug_info_close);

static struct profconv_error *read_units(struct pc_debug_info *info)
{
    const struct pc_debug_input *input = &info->input;
    PC_TRY(pc_find_supplement(input->file, &info->supplement_file));
    PC_TRY(pc_debug_source_load(input->session, input->file, &info->source));
    if (info->supplement_file)
        PC_TRY(pc_debug_source_load(input->session, info->supplement_file, &info->supplement));
    info->source->supplement = info->supplement;
    PC_TRY(pc_units_index(info));
    return pc_units_scan(info);
}

struct profconv_error *pc_debug_info_open(const struct pc_debug_input *input,
                                          struct pc_debug_info **ret)
{
    PC_OWNED(debug_info) struct pc_debug_info *info = NULL;
    PC_TRY(pc_new(&info, 1));
    info->input = *input;
    if (pc_object_section(input->file, ".debug_info"))
        PC_TRY(read_units(info));
    *ret = pc_take(&info);
    return NULL;
}

void pc_debug_info_close(struct pc_debug_info *info)
{
    if (!info)
        return;
    pc_units_deinit(&info->units);
    pc_debug_source_destroy(info->source);
    pc_debug_source_destroy(info->supplement);
    pc_object_close(info->supplement_file);
    free(info);
}

bool pc_debug_info_describes_code(const struct pc_debug_info *info)
{
    return info->units.by_address.count != 0;
}

struct profconv_error *pc_debug_info_check(const struct pc_debug_info *info, uint64_t address)
{
    struct pc_unit *unit = pc_unit_at(info, address);
    return unit && unit->fault ? pc_unit_open(info, unit) : NULL;
}

struct profconv_error *pc_debug_info_visit_ranges(
    const struct pc_debug_info *info,
    struct profconv_error *(*visit)(void *data, const struct pc_subprogram_range *range),
    void *data)
{
    for (size_t i = 0; i < info->units.count; i++) {
        const pc_subprogram_ranges *ranges = &info->units.items[i].subprograms;
        for (size_t at = 0; at < ranges->count; at++)
            PC_TRY(visit(data, &ranges->items[at]));
    }
    return NULL;
}
