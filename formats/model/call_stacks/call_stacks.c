#include "model/call_stacks/call_stacks.h"

#include "model/saturation.h"
#include "model/trace/tasks.h"
#include "support/base/limits.h"
#include "support/io/files.h"
#include "support/io/sink.h"

struct profconv_error *pc_call_stacks_create(struct pc_call_stacks **ret)
{
    PC_OWNED(call_stacks) struct pc_call_stacks *stacks = NULL;
    pc_text_id empty = 0;
    PC_TRY(pc_new(&stacks, 1));
    PC_TRY(pc_names_intern(&stacks->texts, pc_text_of(""), &empty));
    *ret = pc_take(&stacks);
    return NULL;
}

void pc_call_stacks_destroy(struct pc_call_stacks *self)
{
    if (!self)
        return;
    pc_names_deinit(&self->names);
    pc_names_deinit(&self->texts);
    pc_code_mappings_deinit(&self->mappings);
    pc_call_frames_deinit(&self->frames);
    pc_labels_deinit(&self->labels);
    pc_map_deinit(&self->comments);
    free(self->nodes.items);
    free(self->forks.items);
    free(self->weights.items);
    free(self);
}

struct profconv_error *pc_call_stacks_add_unit(struct pc_call_stacks *stacks,
                                               struct profconv_unit unit)
{
    if (stacks->nodes.count)
        return pc_error(USAGE, "all units must come before the first stack");
    if (stacks->unit_count == PC_MAX_UNITS)
        return pc_error(LIMIT, "the profile exceeds the limit of %d units", PC_MAX_UNITS);
    struct pc_unit *added = &stacks->units[stacks->unit_count];
    PC_TRY(pc_names_intern(&stacks->texts, pc_text_of(unit.name), &added->name));
    PC_TRY(pc_names_intern(&stacks->texts, pc_text_of(unit.measure), &added->measure));
    stacks->unit_count++;
    return NULL;
}

size_t pc_call_stacks_find_unit(const struct pc_call_stacks *stacks, struct profconv_unit unit)
{
    size_t i = 0;
    while (i < stacks->unit_count &&
           (strcmp(pc_call_stacks_text(stacks, stacks->units[i].name), unit.name) != 0 ||
            strcmp(pc_call_stacks_text(stacks, stacks->units[i].measure), unit.measure) != 0))
        i++;
    return i;
}

struct profconv_error *pc_call_stacks_mapping(struct pc_call_stacks *stacks,
                                              struct pc_code_mapping mapping, uint32_t *ret)
{
    struct pc_code_mapping_entry *entry = NULL;
    PC_TRY(pc_code_mappings_insert(&stacks->mappings, mapping, &entry));
    *ret = (uint32_t)(entry - stacks->mappings.items) + 1;
    return NULL;
}

struct profconv_error *pc_call_stacks_label(struct pc_call_stacks *stacks, struct pc_label label,
                                            uint32_t *ret)
{
    struct pc_label_entry *entry = NULL;
    PC_TRY(pc_labels_insert(&stacks->labels, label, &entry));
    *ret = (uint32_t)(entry - stacks->labels.items) + 1;
    return NULL;
}

static struct profconv_error *index_new_frames(struct pc_call_stacks *stacks)
{
    struct pc_call_frames *frames = &stacks->frames;
    if (frames->slots.count < 2 * frames->count)
        PC_TRY(pc_slots_grow(&frames->slots, 2 * frames->count));
    for (size_t i = stacks->indexed_frames; i < frames->count; i++) {
        uint32_t hash = (uint32_t)PC_HASH_OF_BYTES(frames->items[i].key);
        *pc_free_slot(&frames->slots, hash) = (struct pc_slot){hash, (uint32_t)i + 1};
    }
    stacks->indexed_frames = frames->count;
    return NULL;
}

struct profconv_error *pc_call_stacks_frame(struct pc_call_stacks *stacks,
                                            struct pc_call_frame frame, uint32_t *ret)
{
    struct pc_call_frame_entry *entry = NULL;
    PC_TRY(index_new_frames(stacks));
    PC_TRY(pc_call_frames_insert(&stacks->frames, frame, &entry));
    stacks->indexed_frames = stacks->frames.count;
    *ret = (uint32_t)(entry - stacks->frames.items);
    return NULL;
}

static pc_call_stack find_stack(const struct pc_call_stacks *stacks, struct pc_call_link link)
{
    if (link.caller == stacks->nodes.count)
        return PROFCONV_NO_STACK;
    if (PC_SAME_BYTES(pc_call_node_of(stacks, link.caller + 1)->key, link))
        return link.caller + 1;
    uint32_t hash = (uint32_t)PC_HASH_OF_LINK(link);
    PC_FOR_EACH_CANDIDATE (slot, &stacks->forks, hash) {
        if (PC_SAME_BYTES(pc_call_node_of(stacks, slot->entry)->key, link))
            return slot->entry;
    }
    return PROFCONV_NO_STACK;
}

static struct profconv_error *add_stack(struct pc_call_stacks *stacks, struct pc_call_link link)
{
    size_t count = stacks->nodes.count;
    uint32_t depth = link.caller ? pc_call_node_of(stacks, link.caller)->depth + 1 : 1;
    if (depth > PC_MAX_NESTING)
        return pc_error(LIMIT, "a call stack exceeds the limit of %d frames", PC_MAX_NESTING);
    if (count == INT32_MAX)
        return pc_error(LIMIT, "the profile exceeds the limit of 2^31 stacks; split the input");
    if (stacks->fork_count >= stacks->forks.count / 2)
        PC_TRY(pc_slots_grow(&stacks->forks, 2 * stacks->fork_count + 1));
    PC_TRY(pc_vector_extend_to(&stacks->weights, stacks->unit_count));
    PC_TRY(pc_vector_reserve(&stacks->nodes, 1));
    stacks->nodes.items[stacks->nodes.count++] = (struct pc_call_node){link, .depth = depth};
    if (link.caller != count) {
        uint32_t hash = (uint32_t)PC_HASH_OF_LINK(link);
        *pc_free_slot(&stacks->forks, hash) = (struct pc_slot){hash, (uint32_t)count + 1};
        stacks->fork_count++;
    }
    return NULL;
}

struct profconv_error *pc_call_stacks_push(struct pc_call_stacks *stacks, uint32_t frame,
                                           pc_call_stack *stack)
{
    struct pc_call_link link = {*stack, frame};
    pc_call_stack found = find_stack(stacks, link);
    if (!found)
        PC_TRY(add_stack(stacks, link));
    *stack = found ? found : (pc_call_stack)stacks->nodes.count;
    return NULL;
}

struct profconv_error *pc_call_stacks_push_new(struct pc_call_stacks *stacks,
                                               struct pc_call_frame frame, pc_call_stack *stack)
{
    uint32_t index = 0;
    PC_TRY(pc_call_stacks_frame(stacks, frame, &index));
    return pc_call_stacks_push(stacks, index, stack);
}

struct profconv_error *pc_call_stacks_weigh(struct pc_call_stacks *stacks, pc_call_stack stack,
                                            const uint64_t *weights, uint64_t factor)
{
    struct pc_call_node *node = &stacks->nodes.items[stack - 1];
    if (!node->row) {
        PC_TRY(pc_vector_append(&stacks->weights, NULL, stacks->unit_count));
        node->row = (uint32_t)(stacks->weights.count / stacks->unit_count - 1);
    }
    uint64_t *sums = pc_call_weights(stacks, stack);
    for (size_t unit = 0; unit < stacks->unit_count; unit++)
        pc_add_weighted(&sums[unit], weights[unit], factor, &stacks->has_saturated);
    return NULL;
}

struct profconv_error *pc_call_stacks_name_unknown(struct pc_call_stacks *stacks, const char *path,
                                                   pc_name *ret)
{
    const char *file = pc_kernel_anchor(path) ? "kernel" : pc_base_name(path);
    PC_BUFFER(name);
    if (*file == '[')
        pc_put_string(&name, file);
    else
        pc_printf(&name, "[%s]", *file ? file : "unknown");
    PC_TRY(pc_sink_check(&name));
    return pc_names_intern(&stacks->names, pc_buffer_text(&name), ret);
}
