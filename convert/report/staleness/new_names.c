/* Finding, among the functions that a profile does not know, the one that replaced a lost one. */
#include "report/staleness/staleness.h"
#include "support/text/demangle.h"
#include "support/text/short_names.h"

#define SEVERAL UINT64_MAX

/* Where the parameters of a demangled name begin, or else its length. */
static size_t start_of_parameters(struct pc_text name)
{
    size_t depth = 0;
    for (size_t i = name.length; i--;) {
        depth += name.bytes[i] == ')';
        if (name.bytes[i] == '(' && depth == 1)
            return i;
        depth -= name.bytes[i] == '(' && depth;
    }
    return name.length;
}

/* A digest of what stays of a name when its parameters or the path of its source change, or 0. */
static uint64_t stem_of(struct pc_text name, struct profconv_sink *buffer)
{
    if (!name.length)
        return 0;
    const char *separator = memrchr(name.bytes, ';', name.length);
    if (separator)
        name = pc_text_between(separator + 1, name.bytes + name.length);
    buffer->used = 0;
    pc_put_demangled(buffer, pc_before_unique_suffix(name));
    struct pc_text stem = pc_buffer_text(buffer);
    stem.length = start_of_parameters(stem);
    return pc_text_hash(stem);
}

static bool is_new(const struct pc_verdict *verdict)
{
    return verdict->is_in_binary && !verdict->is_in_profile;
}

static bool is_gone(const struct pc_verdict *verdict)
{
    return verdict->stale && verdict->reason == PROFCONV_STALE_GONE;
}

/* A clue counts only if it fits a single function. */
static struct profconv_error *add_clue(struct pc_map *clues, uint64_t clue, pc_name name)
{
    struct pc_map_entry *entry = NULL;
    if (clue == 0)
        return NULL;
    PC_TRY(pc_map_insert(clues, clue, &entry));
    entry->value = entry->value ? SEVERAL : name + UINT64_C(1);
    return NULL;
}

static uint64_t follow_clue(const struct pc_map *clues, uint64_t clue)
{
    const struct pc_map_entry *entry = pc_map_find(clues, clue);
    return entry && entry->value != SEVERAL ? entry->value : 0;
}

struct profconv_error *pc_find_new_names(struct pc_verdicts *verdicts)
{
    struct pc_verdict *all = verdicts->by_name.items;
    size_t count = verdicts->by_name.count;
    PC_CLEANUP(pc_map_deinit) struct pc_map stems = {0};
    PC_CLEANUP(pc_map_deinit) struct pc_map new_shapes = {0};
    PC_CLEANUP(pc_map_deinit) struct pc_map old_shapes = {0};
    PC_BUFFER(buffer);
    bool is_any_gone = false;
    for (pc_name name = 0; name < count; name++) {
        is_any_gone |= is_gone(&all[name]);
        if (all[name].is_in_profile)
            PC_TRY(add_clue(&old_shapes, all[name].shape, name));
    }
    for (pc_name name = 0; is_any_gone && name < count; name++) {
        if (!is_new(&all[name]))
            continue;
        PC_TRY(add_clue(&stems, stem_of(pc_name_text(&verdicts->names, name), &buffer), name));
        PC_TRY(add_clue(&new_shapes, all[name].shape, name));
    }
    for (pc_name name = 0; name < count; name++) {
        struct pc_verdict *verdict = &all[name];
        if (!is_gone(verdict))
            continue;
        uint64_t found = verdict->stand_in;
        if (!found || !is_new(&all[found - 1]))
            found = follow_clue(&stems, stem_of(pc_name_text(&verdicts->names, name), &buffer));
        if (!found && follow_clue(&old_shapes, verdict->shape))
            found = follow_clue(&new_shapes, verdict->shape);
        verdict->stand_in = found;
        verdict->reason = found ? PROFCONV_STALE_RENAMED : PROFCONV_STALE_GONE;
    }
    return pc_sink_check(&buffer);
}
