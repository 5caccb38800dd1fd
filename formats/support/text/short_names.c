#include "support/text/short_names.h"

#include "support/text/canonical_name.h"

void pc_short_names_deinit(struct pc_short_names *set)
{
    pc_map_deinit(&set->whole_by_short);
}

struct pc_text pc_before_unique_suffix(struct pc_text name)
{
    return pc_has_unique_suffix(name)
               ? pc_text_between(name.bytes, pc_text_find(name, PC_UNIQUE_SUFFIX))
               : name;
}

static struct profconv_error *add_suffixed(struct pc_map *map, const struct pc_names *names)
{
    for (pc_name name = 0; names && name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        struct pc_map_entry *entry = NULL;
        if (!pc_has_unique_suffix(text))
            continue;
        PC_TRY(pc_map_insert(map, pc_text_hash(pc_before_unique_suffix(text)), &entry));
        entry->value = pc_text_hash(text);
    }
    return NULL;
}

static void mark_collisions(const struct pc_map *map, const struct pc_names *names)
{
    for (pc_name name = 0; names && map->count && name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        struct pc_map_entry *entry =
            text.bytes ? pc_map_find(map, pc_text_hash(pc_before_unique_suffix(text))) : NULL;
        if (entry && entry->value != pc_text_hash(text))
            entry->value = 0;
    }
}

struct profconv_error *pc_short_names_init(struct pc_short_names *set, const struct pc_names *names,
                                           const struct pc_names *more)
{
    PC_TRY(add_suffixed(&set->whole_by_short, names));
    PC_TRY(add_suffixed(&set->whole_by_short, more));
    mark_collisions(&set->whole_by_short, names);
    mark_collisions(&set->whole_by_short, more);
    return NULL;
}

struct profconv_name pc_short_name(const struct pc_short_names *set, struct profconv_name name)
{
    if (!name.text || set->whole_by_short.count == 0)
        return name;
    struct pc_text start = pc_before_unique_suffix(pc_text_of_name(name));
    const struct pc_map_entry *entry = pc_map_find(&set->whole_by_short, pc_text_hash(start));
    if (entry && entry->value)
        name.length = start.length;
    return name;
}
