#include "pprof/read_tree.h"

/* One byte names a location, which may have many inlined frames. Real files stay below 2. */
enum { MAX_FRAMES_PER_BYTE = 16, FREE_FRAMES = 1 << 16 };

struct reader {
    struct pc_call_stacks *stacks;
    size_t node_limit;
    struct pc_pprof_tree *tree;
    struct pc_message_ids locations;
    PC_VECTOR(uint32_t) first_frames; /* by location, and then the end */
    struct pc_map addresses;          /* digests of those of the locations, with their mappings */
    pc_number_list ids, values;       /* of a sample, whose leaf comes first */
    PC_VECTOR(struct pc_map_entry) path; /* the last sample's ids and stacks, from the root */
};

static void reader_deinit(struct reader *self)
{
    pc_map_deinit(&self->locations.others);
    free(self->first_frames.items);
    pc_map_deinit(&self->addresses);
    free(self->ids.items);
    free(self->values.items);
    free(self->path.items);
}

static struct profconv_error *count_frames(void *data, struct pc_cursor *location)
{
    struct reader *self = data;
    uint64_t fields[PC_LOCATION_ADDRESS + 1] = {0};
    uint64_t lines = 0;
    while (pc_cursor_left(location)) {
        struct pc_field field;
        PC_TRY(pc_read_field(location, &field));
        pc_keep_number(&field, fields, PC_COUNT_OF(fields));
        lines += pc_is_message(&field, PC_LOCATION_LINE);
    }
    PC_TRY(pc_define_id(&self->locations, fields[PC_PPROF_ID]));
    PC_TRY(pc_map_insert(&self->addresses,
                         pc_hash_pair(fields[PC_LOCATION_ADDRESS], fields[PC_LOCATION_MAPPING]),
                         &(struct pc_map_entry *){NULL}));
    uint64_t end = self->first_frames.items[self->first_frames.count - 1] + pc_max(lines, 1);
    if (end > INT32_MAX)
        return pc_error(LIMIT, "the profile exceeds the limit of 2^31 frames; split the input");
    return pc_vector_push(&self->first_frames, (uint32_t)end);
}

static struct profconv_error *push_location(struct reader *self, uint64_t id, pc_call_stack *stack)
{
    size_t index = 0;
    PC_TRY(pc_index_of_id(&self->locations, id, &index));
    const uint32_t *first = &self->first_frames.items[index];
    for (uint32_t frame = first[1]; frame-- > first[0];)
        PC_TRY(pc_call_stacks_push(self->stacks, frame, stack));
    if (self->stacks->nodes.count > self->node_limit)
        return pc_error(LIMIT, "the stacks exceed the limit of %d frames for each byte of the file",
                        MAX_FRAMES_PER_BYTE);
    return pc_vector_push(&self->path, {id, *stack});
}

/* A sample often shares its callers with the one before. */
static struct profconv_error *push_locations(struct reader *self, pc_call_stack *stack)
{
    size_t left = self->ids.count;
    size_t shared = 0;
    for (; left && shared < self->path.count; left--, shared++) {
        if (self->path.items[shared].key != self->ids.items[left - 1])
            break;
    }
    self->path.count = shared;
    *stack = shared ? (pc_call_stack)self->path.items[shared - 1].value : PROFCONV_NO_STACK;
    while (left--)
        PC_TRY(push_location(self, self->ids.items[left], stack));
    return NULL;
}

static struct profconv_error *check_values(const struct reader *self)
{
    if (self->values.count != self->stacks->unit_count)
        return pc_error(MALFORMED, "a sample has %zu values for %zu types", self->values.count,
                        self->stacks->unit_count);
    for (size_t i = 0; i < self->values.count; i++) {
        if (self->values.items[i] > INT64_MAX)
            return pc_error(UNSUPPORTED, "a sample has a negative value, as in the difference of "
                                         "two profiles; compare the two with overlap instead");
    }
    return NULL;
}

static struct profconv_error *read_sample(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    const uint8_t *start = message->at;
    bool has_labels = false;
    self->ids.count = self->values.count = 0;
    while (pc_cursor_left(message)) {
        struct pc_field field;
        PC_TRY(pc_read_field(message, &field));
        has_labels |= pc_is_message(&field, PC_SAMPLE_LABEL);
        if (field.number <= PC_SAMPLE_VALUES)
            PC_TRY(pc_read_repeated(&field,
                                    field.number == PC_SAMPLE_VALUES ? &self->values : &self->ids));
    }
    pc_call_stack stack = PROFCONV_NO_STACK;
    PC_TRY(check_values(self));
    PC_TRY(push_locations(self, &stack));
    if (stack && !has_labels)
        return pc_call_stacks_weigh(self->stacks, stack, self->values.items, 1);
    message->at = start;
    PC_TRY(pc_vector_push(&self->tree->unweighed, {*message, stack}));
    return pc_vector_append(&self->tree->weights, self->values.items, self->values.count);
}

struct profconv_error *pc_read_pprof_tree(const struct pc_pprof_file *file,
                                          struct pc_call_stacks *stacks, struct pc_pprof_tree *ret)
{
    PC_CLEANUP(reader_deinit) struct reader self = {
        stacks, FREE_FRAMES + MAX_FRAMES_PER_BYTE * file->size, ret, .locations.sort = "location"};
    PC_TRY(pc_vector_push(&self.first_frames, 0));
    size_t locations = file->counts[PC_PPROF_LOCATION];
    PC_TRY(pc_slots_grow(&self.addresses.slots, 2 * locations + 1));
    PC_TRY(pc_read_messages(file, PC_PPROF_LOCATION, count_frames, &self));
    ret->may_repeat_frames = self.addresses.count < locations;
    PC_TRY(pc_vector_reserve(&stacks->nodes, 2 * (size_t)self.first_frames.items[locations]));
    PC_TRY(pc_slots_grow(&stacks->forks, 2 * file->counts[PC_PPROF_SAMPLE] + 1));
    return pc_read_messages(file, PC_PPROF_SAMPLE, read_sample, &self);
}
