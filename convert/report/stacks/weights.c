#include "report/stacks/weights.h"

#include "model/call_stacks/call_stacks.h"

void pc_json_unit(struct pc_json *json, struct profconv_unit unit)
{
    pc_json_string(json, "name", unit.name);
    pc_json_string(json, "measure", unit.measure);
}

/* Where one side's samples differ in weight, its events are the better measure for both. */
struct profconv_error *pc_choose_common_unit(const struct profconv_profile *base,
                                             const struct profconv_profile *test, size_t ret[2])
{
    const struct profconv_profile *profiles[] = {base, test};
    bool side =
        base->call_stacks->main_unit == pc_call_stacks_find_unit(base->call_stacks, PC_SAMPLE_UNIT);
    for (int tried = 0; tried < 2; tried++, side = !side) {
        const struct pc_call_stacks *other = profiles[!side]->call_stacks;
        ret[side] = profconv_stacks_main_unit(profiles[side]);
        ret[!side] =
            pc_call_stacks_find_unit(other, profconv_stacks_unit_at(profiles[side], ret[side]));
        if (ret[!side] < other->unit_count)
            return NULL;
    }
    return pc_error(
        MISMATCH,
        "%s and %s are weighed in different units; choose one that both have with `job.stack_unit`",
        base->name, test->name);
}
