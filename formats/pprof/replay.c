/* A CPU profile's stacks as a recording of one process. */
#include "model/call_stacks/call_stacks.h"
#include "pprof/pprof.h"
#include "support/io/sink.h"

/* Mappings of several processes, or at link-time addresses, overlap. So each moves to a slot of its
 * own, far from the addresses that have no mapping. The kernel's stay where they are. */
enum { PID = 1, SLOT_BITS = 40, SLOT_COUNT = 1 << 22 };
#define FIRST_SLOT (UINT64_C(1) << 62)

struct replay {
    const struct pc_call_stacks *stacks;
    struct profconv_feed *feed;
    size_t samples, events; /* indexes of units, or their count where there is none */
    const char *event;
    PC_VECTOR(uint64_t) addresses;
};

static void replay_deinit(struct replay *self)
{
    profconv_feed_destroy(self->feed);
    free(self->addresses.items);
}

static struct profconv_error *choose_units(struct replay *self)
{
    const struct pc_call_stacks *stacks = self->stacks;
    struct profconv_unit period = pc_spelled_unit(stacks, stacks->period_unit);
    size_t time = pc_call_stacks_find_unit(stacks, PC_TIME_UNIT);
    self->samples = pc_call_stacks_find_unit(stacks, PC_SAMPLE_UNIT);
    self->events = time < stacks->unit_count ? time : pc_call_stacks_find_unit(stacks, period);
    self->events = self->events == self->samples ? stacks->unit_count : self->events;
    self->event = time < stacks->unit_count ? "cpu-clock" : period.name;
    bool has_addresses = false;
    for (size_t i = 0; i < stacks->frames.count; i++)
        has_addresses |= stacks->frames.items[i].key.address != 0;
    if (has_addresses && (self->samples < stacks->unit_count || time < stacks->unit_count))
        return NULL;
    return pc_error(UNSUPPORTED,
                    "%s, so it cannot serve as a recording; leave out `job.binary_paths`, and "
                    "choose a format for call stacks, such as folded or pprof",
                    has_addresses ? "this is not a CPU profile" : "this profile has no addresses");
}

static uint64_t moved_start(const struct pc_call_stacks *stacks, size_t index)
{
    struct pc_code_mapping mapping = stacks->mappings.items[index].key;
    bool moves = mapping.path && mapping.start <= INT64_MAX && index < SLOT_COUNT &&
                 (mapping.limit - mapping.start) >> SLOT_BITS == 0;
    return moves ? FIRST_SLOT + (index << SLOT_BITS) : mapping.start;
}

/* Go has build IDs of its own, which are not hexadecimal. They give none. */
static void put_build_id(struct profconv_sink *bytes, struct pc_text digits)
{
    for (uint8_t byte; pc_take_hex_byte(&digits, &byte);)
        pc_put_char(bytes, (char)byte);
    if (digits.length)
        bytes->used = 0;
}

static struct profconv_error *feed_mapping(const struct replay *self, size_t index)
{
    struct pc_code_mapping stored = self->stacks->mappings.items[index].key;
    if (!stored.path || stored.limit <= stored.start)
        return NULL;
    PC_BUFFER(id);
    put_build_id(&id, pc_name_text(&self->stacks->texts, stored.build_id));
    PC_TRY(pc_sink_check(&id));
    struct profconv_mapped_file file = {pc_call_stacks_text(self->stacks, stored.path),
                                        (const uint8_t *)id.bytes,
                                        .build_id_size = (uint32_t)id.used};
    struct profconv_mapping mapping = {&file,
                                       moved_start(self->stacks, index),
                                       stored.limit - stored.start,
                                       stored.offset,
                                       .pid = PID,
                                       .tid = PID,
                                       .executable = true};
    return profconv_feed_mapping(self->feed, &mapping);
}

static uint64_t moved_address(const struct pc_call_stacks *stacks,
                              const struct pc_call_frame *frame)
{
    if (!frame->mapping)
        return frame->address;
    struct pc_code_mapping mapping = stacks->mappings.items[frame->mapping - 1].key;
    if (frame->address < mapping.start || frame->address >= mapping.limit)
        return frame->address;
    return frame->address - mapping.start + moved_start(stacks, frame->mapping - 1);
}

static struct profconv_error *feed_stack(struct replay *self, pc_call_stack stack)
{
    const struct pc_call_stacks *stacks = self->stacks;
    const uint64_t *weights = pc_call_weights(stacks, stack);
    uint64_t events = self->events < stacks->unit_count ? weights[self->events] : 0;
    uint64_t samples = events && stacks->period ? pc_max(events / stacks->period, 1) : events > 0;
    if (self->samples < stacks->unit_count)
        samples = weights[self->samples];
    if (samples == 0)
        return NULL;

    self->addresses.count = 0;
    for (pc_call_stack at = stack; at; at = pc_call_node_of(stacks, at)->key.caller) {
        const struct pc_call_frame *frame = pc_call_frame_of(stacks, at);
        if (frame->is_inlined)
            continue;
        PC_TRY(pc_vector_push(&self->addresses, moved_address(stacks, frame)));
        size_t last = self->addresses.count - 1;
        self->addresses.items[last] += pc_is_return_address(self->addresses.items, last);
    }
    struct profconv_sample sample = {.stack = self->addresses.items,
                                     .weight = samples,
                                     .ip = self->addresses.items[0],
                                     .stack_depth = (uint32_t)self->addresses.count,
                                     .pid = PID};
    struct profconv_sample_details details = {sizeof details, .period = events / samples,
                                              .event = events ? self->event : NULL};
    return profconv_feed_detailed_sample(self->feed, &sample, &details);
}

struct profconv_error *pc_replay_stacks(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_trace_consumer *consumer)
{
    PC_CLEANUP(replay_deinit) struct replay self = {.stacks = profile->call_stacks};
    PC_TRY(choose_units(&self));
    PC_TRY(profconv_feed_create(session, consumer, &self.feed));
    for (size_t i = 0; i < self.stacks->mappings.count; i++)
        PC_TRY(feed_mapping(&self, i));
    for (pc_call_stack stack = 1; stack <= self.stacks->nodes.count; stack++)
        PC_TRY(feed_stack(&self, stack));
    return profconv_feed_finish(self.feed);
}
