/* The compiler that built a program. */
#include "dwarf/units.h"

/* As in "GNU C++17 12.2.0 -O2". The assembler has a release of its own. */
uint32_t pc_gcc_release_in(struct pc_text producer)
{
    if (!pc_take_prefix(&producer, "GNU ") || pc_text_starts_with(producer, "AS "))
        return 0;
    for (struct pc_text word; pc_take_word(&producer, &word);) {
        uint64_t release = 0;
        if (pc_take_decimal(&word, &release))
            return (uint32_t)pc_min(release, UINT32_MAX);
    }
    return 0;
}

/* Static libraries may be most of a program and come from another compiler, so `main` decides.
 * Without one, the release whose code outweighs all the rest wins, found by a majority vote. */
uint32_t pc_debug_info_gcc_release(const struct pc_debug_info *info)
{
    uint32_t leader = 0;
    uint64_t lead = 0;
    for (size_t i = 0; i < info->units.count; i++) {
        const struct pc_unit *unit = &info->units.items[i];
        uint64_t bytes = 0;
        for (size_t k = 0; k < unit->subprograms.count; k++) {
            const struct pc_subprogram_range *range = &unit->subprograms.items[k];
            if (pc_text_is(range->name, "main") && !range->has_linkage_name)
                return unit->gcc_release;
            pc_add_count(&bytes, range->end - range->start);
        }
        if (unit->gcc_release == leader) {
            pc_add_count(&lead, bytes);
        } else {
            leader = bytes > lead ? unit->gcc_release : leader;
            lead = pc_max(bytes, lead) - pc_min(bytes, lead);
        }
    }
    return leader;
}
