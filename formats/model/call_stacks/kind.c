/* The descriptor of stack profiles. Merging, filtering and renaming all copy stacks into another
 * tree. */
#include "model/call_stacks/call_stacks.h"

#include "model/saturation.h"
#include "support/text/name_filter.h"

/* For each id of `from`, the one in `into`. */
struct copy {
    struct pc_call_stacks *into;
    const struct pc_call_stacks *from;
    pc_name *names;
    pc_text_id *texts;
    uint32_t *mappings, *labels;
    size_t source_units[PC_MAX_UNITS]; /* for each unit of `into`, the one in `from` */
};

static void copy_deinit(struct copy *copy)
{
    free(copy->names);
    free(copy->texts);
    free(copy->mappings);
    free(copy->labels);
}

static struct pc_unit copied_unit(const struct copy *copy, struct pc_unit unit)
{
    return (struct pc_unit){copy->texts[unit.name], copy->texts[unit.measure]};
}

static void take_units(struct copy *copy)
{
    struct pc_call_stacks *into = copy->into;
    pc_free_owned(&into->forks.items);
    into->forks.count = into->fork_count = into->nodes.count = into->weights.count = 0;
    into->unit_count = copy->from->unit_count;
    into->main_unit = copy->from->main_unit;
    into->has_local_paths = copy->from->has_local_paths;
    into->is_estimate = copy->from->is_estimate;
    into->is_unit_chosen = copy->from->is_unit_chosen;
    for (size_t i = 0; i < into->unit_count; i++) {
        into->units[i] = copied_unit(copy, copy->from->units[i]);
        copy->source_units[i] = i;
    }
}

static struct profconv_error *copy_tables(struct copy *copy)
{
    struct pc_call_stacks *into = copy->into;
    const struct pc_call_stacks *from = copy->from;
    if (!copy->names)
        PC_TRY(pc_names_import_all(&into->names, &from->names, &copy->names));
    PC_TRY(pc_names_import_all(&into->texts, &from->texts, &copy->texts));
    PC_TRY(pc_new(&copy->mappings, from->mappings.count + 1));
    for (size_t i = 0; i < from->mappings.count; i++) {
        struct pc_code_mapping mapping = from->mappings.items[i].key;
        mapping.path = copy->texts[mapping.path];
        mapping.build_id = copy->texts[mapping.build_id];
        PC_TRY(pc_call_stacks_mapping(into, mapping, &copy->mappings[i + 1]));
    }
    PC_TRY(pc_new(&copy->labels, from->labels.count + 1));
    for (size_t i = 0; i < from->labels.count; i++) {
        struct pc_label label = from->labels.items[i].key;
        label = (struct pc_label){label.number, copy->texts[label.key], copy->texts[label.text],
                                  copy->texts[label.measure], copy->labels[label.next]};
        PC_TRY(pc_call_stacks_label(into, label, &copy->labels[i + 1]));
    }
    for (size_t i = 0; i < from->comments.count; i++)
        PC_TRY(pc_map_insert(&into->comments, copy->texts[from->comments.items[i].key],
                             &(struct pc_map_entry *){NULL}));
    if (!into->drop_frames) {
        into->drop_frames = copy->texts[from->drop_frames];
        into->keep_frames = copy->texts[from->keep_frames];
    }
    if (!into->period_unit.name) {
        into->period = from->period;
        into->period_unit = copied_unit(copy, from->period_unit);
    }
    if (!into->start_time || (from->start_time && from->start_time < into->start_time))
        into->start_time = from->start_time;
    pc_add_count(&into->duration, from->duration);
    return NULL;
}

static struct profconv_error *copy_frame(const struct copy *copy, struct pc_call_frame frame,
                                         uint32_t *ret)
{
    frame.function = copy->names[frame.function];
    frame.file = copy->texts[frame.file];
    frame.mapping = copy->mappings[frame.mapping];
    frame.labels = copy->labels[frame.labels] & INT32_MAX;
    return pc_call_stacks_frame(copy->into, frame, ret);
}

/* What is kept of a stack. */
enum { KEEPS_FRAME = 1, KEEPS_WEIGHT = 2 };

/* `kept` has a mask for each id, or is NULL to keep all. */
static struct profconv_error *copy_stacks(const struct copy *copy, const uint8_t *kept,
                                          uint64_t factor)
{
    const struct pc_call_stacks *from = copy->from;
    PC_FREED pc_call_stack *ids = NULL;
    PC_FREED uint32_t *frames = NULL; /* indexes plus one, or 0 until a stack needs the frame */
    PC_TRY(pc_new(&ids, from->nodes.count + 1));
    PC_TRY(pc_new(&frames, from->frames.count));
    for (pc_call_stack stack = 1; stack <= from->nodes.count; stack++) {
        if (kept && !kept[stack])
            continue;
        struct pc_call_link link = pc_call_node_of(from, stack)->key;
        if (!frames[link.frame]) {
            PC_TRY(copy_frame(copy, *pc_call_frame_of(from, stack), &frames[link.frame]));
            frames[link.frame]++;
        }
        ids[stack] = ids[link.caller];
        PC_TRY(pc_call_stacks_push(copy->into, frames[link.frame] - 1, &ids[stack]));
        if (kept ? !(kept[stack] & KEEPS_WEIGHT) : !pc_call_stack_has_weight(from, stack))
            continue;
        uint64_t weights[PC_MAX_UNITS];
        for (size_t unit = 0; unit < copy->into->unit_count; unit++)
            weights[unit] = pc_call_weights(from, stack)[copy->source_units[unit]];
        PC_TRY(pc_call_stacks_weigh(copy->into, ids[stack], weights, factor));
    }
    return NULL;
}

static bool has_no_weight(const struct pc_call_stacks *stacks)
{
    for (size_t i = 0; i < stacks->weights.count; i++) {
        if (stacks->weights.items[i])
            return false;
    }
    return true;
}

static bool is_empty(const struct profconv_profile *profile)
{
    return has_no_weight(profile->call_stacks);
}

/* The index of a unit like that of `owner`, or else the number of units. */
static size_t find_unit(const struct profconv_profile *searched,
                        const struct profconv_profile *owner, size_t index)
{
    return pc_call_stacks_find_unit(searched->call_stacks, profconv_stacks_unit_at(owner, index));
}

static void warn_of_own_units(const struct profconv_session *session,
                              const struct profconv_profile *profile,
                              const struct profconv_profile *other)
{
    for (size_t i = 0; i < profconv_stacks_unit_count(profile); i++) {
        if (find_unit(other, profile, i) == profconv_stacks_unit_count(other))
            pc_warn(session, "the unit %s is left out, since %s does not have it",
                    profconv_stacks_unit_at(profile, i).name, other->name);
    }
}

/* A sum in a unit that only some inputs have would be wrong, so only the common ones stay. */
static struct profconv_error *keep_common_units(const struct profconv_session *session,
                                                struct profconv_profile *into,
                                                const struct profconv_profile *from,
                                                struct copy *copy)
{
    struct pc_call_stacks *sum = copy->into;
    size_t kept[PC_MAX_UNITS];
    size_t count = 0;
    size_t main_unit = 0;
    for (size_t i = 0; i < sum->unit_count; i++) {
        size_t source = find_unit(from, into, i);
        if (source == copy->from->unit_count)
            continue;
        if (i == sum->main_unit || source == copy->from->main_unit)
            main_unit = count;
        copy->source_units[count] = source;
        kept[count++] = i;
    }
    if (count == 0)
        return pc_error(MISMATCH, "one counts %s and the other %s; merge each apart",
                        profconv_stacks_unit_at(from, copy->from->main_unit).name,
                        profconv_stacks_unit_at(into, sum->main_unit).name);
    warn_of_own_units(session, into, from);
    warn_of_own_units(session, from, into);
    size_t rows = sum->weights.count / sum->unit_count;
    for (size_t row = 0; count < sum->unit_count && row < rows; row++) {
        for (size_t i = 0; i < count; i++)
            sum->weights.items[row * count + i] =
                sum->weights.items[row * sum->unit_count + kept[i]];
    }
    for (size_t i = 0; i < count; i++)
        sum->units[i] = sum->units[kept[i]];
    sum->weights.count = rows * count;
    sum->unit_count = count;
    sum->main_unit = main_unit;
    return NULL;
}

/* Samples that were taken at different rates do not weigh alike, but their events do. */
static void heed_periods(const struct copy *copy)
{
    struct pc_call_stacks *sum = copy->into;
    uint64_t longer = pc_max(sum->period, copy->from->period);
    bool differ = longer - pc_min(sum->period, copy->from->period) > longer / 100;
    for (size_t i = 0; differ && i < sum->unit_count; i++) {
        if (PC_SAME_BYTES(sum->units[i], sum->period_unit))
            sum->main_unit = i;
    }
}

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    PC_CLEANUP(copy_deinit) struct copy copy = {into->call_stacks, .from = from->call_stacks};
    if (copy.into->unit_count && is_empty(from))
        return NULL;
    bool is_first = is_empty(into);
    bool had_saturated = copy.into->has_saturated;
    if (!is_first)
        PC_TRY(keep_common_units(session, into, from, &copy));
    PC_TRY(copy_tables(&copy));
    if (is_first)
        take_units(&copy);
    else
        heed_periods(&copy);
    copy.into->has_local_paths &= copy.from->has_local_paths;
    copy.into->is_estimate |= copy.from->is_estimate;
    PC_TRY(copy_stacks(&copy, NULL, weight));
    if (copy.into->has_saturated && !had_saturated)
        pc_warn_of_saturation(session, from->name);
    return NULL;
}

static struct profconv_error *rename_all(struct copy *copy, pc_rename_fn *rename, void *data)
{
    const struct pc_names *old = &copy->from->names;
    struct pc_names *renamed = &copy->into->names;
    PC_TRY(pc_new(&copy->names, pc_names_count(old)));
    for (pc_name name = 0; name < pc_names_count(old); name++) {
        struct pc_text text = pc_name_text(old, name);
        PC_TRY(text.bytes ? pc_names_intern(renamed, rename(data, text), &copy->names[name])
                          : pc_names_import(renamed, old, name, &copy->names[name]));
    }
    return NULL;
}

/* Replaces *stacks by a copy. `kept` and `rename` may be NULL. */
static struct profconv_error *rebuild(struct pc_call_stacks **stacks, const uint8_t *kept,
                                      pc_rename_fn *rename, void *data)
{
    PC_OWNED(call_stacks) struct pc_call_stacks *rebuilt = NULL;
    PC_TRY(pc_call_stacks_create(&rebuilt));
    PC_CLEANUP(copy_deinit) struct copy copy = {rebuilt, .from = *stacks};
    if (rename)
        PC_TRY(rename_all(&copy, rename, data));
    PC_TRY(copy_tables(&copy));
    take_units(&copy);
    PC_TRY(copy_stacks(&copy, kept, 1));
    pc_call_stacks_destroy(*stacks);
    *stacks = pc_take(&rebuilt);
    return NULL;
}

struct profconv_error *pc_call_stacks_join_repeats(struct pc_call_stacks **stacks)
{
    return rebuild(stacks, NULL, NULL, NULL);
}

/* A stack stays whole if one of its functions is wanted and none is dropped. */
static struct profconv_error *filter_stacks(const struct profconv_session *session,
                                            struct profconv_profile *profile,
                                            const struct pc_name_filter *filter)
{
    const struct pc_call_stacks *stacks = profile->call_stacks;
    PC_FREED uint8_t *of_names = NULL;
    PC_FREED uint8_t *of_stacks = NULL;
    PC_FREED uint8_t *kept = NULL;
    PC_TRY(pc_filter_names(session, filter, &stacks->names, &of_names));
    PC_TRY(pc_new(&of_stacks, stacks->nodes.count + 1));
    PC_TRY(pc_new(&kept, stacks->nodes.count + 1));
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++)
        of_stacks[stack] = of_names[pc_call_frame_of(stacks, stack)->function] |
                           of_stacks[pc_call_node_of(stacks, stack)->key.caller];
    for (pc_call_stack stack = (pc_call_stack)stacks->nodes.count; stack; stack--) {
        if (pc_passes(of_stacks[stack]) && pc_call_stack_has_weight(stacks, stack))
            kept[stack] |= KEEPS_WEIGHT;
        if (kept[stack])
            kept[pc_call_node_of(stacks, stack)->key.caller] |= KEEPS_FRAME;
    }
    return rebuild(&profile->call_stacks, kept, NULL, NULL);
}

static struct profconv_error *rename_functions(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               pc_rename_fn *rename, void *data)
{
    PC_TRY(rebuild(&profile->call_stacks, NULL, rename, data));
    if (profile->call_stacks->has_saturated)
        pc_warn_of_saturation(session, profile->name);
    return NULL;
}

static struct pc_names *names(const struct profconv_profile *profile)
{
    return &profile->call_stacks->names;
}

const struct pc_kind pc_kind_call_stacks = {
    .name = "stack profile",
    .merge = merge,
    .is_empty = is_empty,
    .filter = filter_stacks,
    .rename = rename_functions,
    .names = names,
};
