#include "symbolize/stacks/sample_lines.h"

#include "model/samples/samples.h"
#include "symbolize/sites/line_finder.h"

struct located {
    uint64_t key; /* a function, and then the line offset or the probe */
    struct pc_call_frame frame;
};
PC_DEFINE_TABLE(located_frames, struct located, pc_hash_u64, PC_SAME_VALUE);

struct locating {
    struct pc_line_finder finder;
    struct located_frames known;
    bool has_lines;
};

static void locating_deinit(struct locating *self)
{
    pc_line_finder_deinit(&self->finder);
    located_frames_deinit(&self->known);
}

static struct profconv_error *look_up(struct locating *self, struct pc_call_stacks *stacks,
                                      struct profconv_location location,
                                      struct pc_call_frame *frame)
{
    struct pc_source_frame found = {0};
    PC_TRY(pc_find_line(&self->finder, pc_public_name(&stacks->names, frame->function), location,
                        &found));
    PC_BUFFER(path);
    pc_put_source_path(&path, found.file);
    PC_TRY(pc_sink_check(&path));
    frame->line = found.line;
    frame->first_line = found.first_line;
    self->has_lines |= frame->line != 0;
    return pc_names_intern(&stacks->texts, pc_buffer_text(&path), &frame->file);
}

static struct profconv_error *locate(void *data, struct pc_call_stacks *stacks,
                                     struct profconv_location location, struct pc_call_frame *frame)
{
    struct locating *self = data;
    uint64_t key = (uint64_t)frame->function << 32 | location.line;
    struct located *entry = located_frames_find(&self->known, key);
    if (!entry) {
        PC_TRY(located_frames_add(&self->known, key, &entry));
        entry->frame.function = frame->function;
        PC_TRY(look_up(self, stacks, location, &entry->frame));
    }
    entry->frame.is_inlined = frame->is_inlined;
    *frame = entry->frame;
    return NULL;
}

struct profconv_error *pc_locate_samples(const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         const struct profconv_binary *binary,
                                         struct pc_call_stacks **ret)
{
    PC_CLEANUP(locating_deinit) struct locating self = {0};
    PC_TRY(pc_line_finder_init(&self.finder, session, binary, samples));
    PC_TRY(pc_call_stacks_of_located_samples(samples, &(struct pc_sample_locator){locate, &self},
                                             ret));
    (*ret)->has_local_paths = true;
    if (!self.has_lines)
        pc_warn(session,
                "%s has none of the profile's lines; give the build that was profiled, with its "
                "debug information",
                profconv_binary_path(binary));
    return NULL;
}
