#include "symbolize/stacks/stacks.h"

#include "model/trace/moved_code.h"
#include "model/trace/tasks.h"
#include "symbolize/stacks/jit_symbols.h"
#include "symbolize/stacks/kernel_symbols.h"
#include "unwind/reading.h"

enum { SAMPLES, EVENTS };

/* More than heavily inlined C++ has on average. */
enum { FRAMES_PER_SITE = 8 };

struct binary_state {
    struct pc_symbol_names symbols;
    bool has_symbols; /* they have been read */
};

struct file_state {
    uint64_t limit; /* of the addresses that are not linked */
    bool is_described;
    pc_text_id path, build_id;
    struct pc_symbol_names kernel_symbols; /* of a kernel that is no target */
};

struct symbolizer {
    const struct pc_trace_counts *trace;
    const struct pc_targets *targets;
    struct pc_call_stacks *stacks;
    struct binary_state *binaries;        /* by target */
    struct file_state *files;             /* by index */
    struct pc_source_location *locations; /* by site */
    struct pc_jit_symbols jit_symbols;

    /* A site's frames, outermost first, run from its entry in `starts` to the next. */
    PC_VECTOR(uint32_t) frames;
    size_t *starts;

    pc_source_frames found;
    struct profconv_sink text;
    bool has_names;
};

static void symbolizer_deinit(struct symbolizer *self)
{
    for (size_t i = 0; self->binaries && i < self->targets->list.count; i++)
        pc_symbol_names_deinit(&self->binaries[i].symbols);
    for (size_t i = 0; self->files && i < self->trace->files.by_index.count; i++)
        pc_symbol_names_deinit(&self->files[i].kernel_symbols);
    pc_jit_symbols_deinit(&self->jit_symbols);
    free(self->binaries);
    free(self->files);
    free(self->locations);
    free(self->frames.items);
    free(self->starts);
    free(self->found.items);
    pc_buffer_deinit(&self->text);
}

/* NULL for a site in no file. */
static const struct pc_file *file_of(const struct pc_trace_counts *trace, struct pc_code_site site)
{
    return site.file == PC_NO_FILE ? NULL : trace->files.by_index.items[site.file];
}

const struct pc_target *pc_target_of_site(const struct pc_trace_counts *trace,
                                          struct pc_code_site site, const struct pc_segment **ret)
{
    const struct pc_file *file = file_of(trace, site);
    size_t count = file ? file->target != NULL : trace->files.known_count;
    for (size_t i = 0; site.is_linked && i < count; i++) {
        const struct pc_target *target = file ? file->target : trace->files.known[i];
        const struct pc_layout *layout = pc_binary_layout(target->binary);
        for (*ret = layout->segments; *ret < layout->segments + layout->segment_count; ++*ret) {
            if ((*ret)->executable && site.address - (*ret)->address < (*ret)->file_size)
                return target;
        }
    }
    return NULL;
}

/* Debug information that cannot be read costs only the lines and the inlined frames. */
static struct profconv_error *locate_sites(struct symbolizer *self)
{
    const struct pc_code_sites *sites = &self->trace->stacks.sites;
    PC_TRY(pc_new(&self->locations, sites->count));
    for (size_t i = 0; i < sites->count; i++) {
        const struct pc_segment *segment = NULL;
        const struct pc_target *target =
            pc_target_of_site(self->trace, sites->items[i].key, &segment);
        if (target)
            self->locations[i] = pc_binary_location(target->binary, sites->items[i].key.address);
    }
    PC_OWNED(error) struct profconv_error *fault = NULL;
    PC_TRY(pc_locate_code(self->targets->session, self->locations, sites->count, &fault));
    if (fault)
        pc_warn(self->targets->session, "some frames have no lines: %s",
                profconv_error_message(fault));
    return NULL;
}

static struct profconv_error *intern_buffer(struct symbolizer *self, pc_text_id *ret)
{
    struct pc_text text = pc_buffer_text(&self->text);
    self->text.used = 0;
    PC_TRY(pc_sink_check(&self->text));
    return pc_names_intern(&self->stacks->texts, text, ret);
}

static struct profconv_error *describe_file(struct symbolizer *self, const struct pc_file *file,
                                            const struct pc_target *target, struct file_state *ret)
{
    size_t size = file ? file->recorded.build_id_size : 0;
    const uint8_t *id = file ? file->recorded.build_id : NULL;
    if (target)
        id = profconv_binary_build_id(target->binary, &size);
    pc_put_hex_bytes(&self->text, id, size);
    PC_TRY(intern_buffer(self, &ret->build_id));
    const char *path = file ? file->recorded.path : pc_target_path(target);
    ret->is_described = true;
    if (!target && pc_kernel_anchor(path))
        PC_TRY(pc_kernel_symbols_read(self->targets->session, file, &ret->kernel_symbols));
    return pc_names_intern(&self->stacks->texts, pc_text_of(path), &ret->path);
}

static struct profconv_error *find_mapping(struct symbolizer *self, struct pc_code_site site,
                                           uint32_t *ret)
{
    const struct pc_file *file = file_of(self->trace, site);
    const struct pc_segment *segment = NULL;
    const struct pc_target *target = pc_target_of_site(self->trace, site, &segment);
    if (!file && !target)
        return NULL;
    struct file_state unmapped = {0};
    struct file_state *state = file ? &self->files[site.file] : &unmapped;
    if (!state->is_described)
        PC_TRY(describe_file(self, file, file ? file->target : target, state));
    struct pc_code_mapping mapping = {
        .limit = state->limit, .path = state->path, .build_id = state->build_id};
    if (target) {
        mapping.start = segment->address;
        mapping.limit = segment->address + segment->file_size;
        mapping.offset = segment->offset;
    } else if (pc_kernel_anchor(file->recorded.path) && file->offset <= site.address) {
        mapping.start = mapping.offset = file->offset;
    }
    return pc_call_stacks_mapping(self->stacks, mapping, ret);
}

static struct profconv_error *intern_path(struct symbolizer *self, struct pc_source_path path,
                                          pc_text_id *ret)
{
    pc_put_source_path(&self->text, path);
    return intern_buffer(self, ret);
}

static struct profconv_error *look_up(struct symbolizer *self, const struct pc_target *target,
                                      const struct pc_source_location *location)
{
    struct binary_state *state = &self->binaries[target->index];
    PC_TRY(pc_frames_of_location(location, &self->found));
    struct pc_text *outermost = &self->found.items[self->found.count - 1].function;
    if (outermost->length)
        return NULL;
    if (!state->has_symbols)
        PC_TRY(pc_symbol_names_init(&state->symbols, target->binary));
    state->has_symbols = true;
    *outermost = pc_symbol_name_at(&state->symbols, location->address);
    return NULL;
}

static struct profconv_error *add_frames(struct symbolizer *self, size_t site_index)
{
    struct pc_code_site site = self->trace->stacks.sites.items[site_index].key;
    const struct pc_file *file = file_of(self->trace, site);
    const struct pc_segment *segment = NULL;
    const struct pc_target *target = pc_target_of_site(self->trace, site, &segment);
    /* A link-time address in another build means nothing. */
    struct pc_call_frame frame = {.address = site.is_linked && !target ? 0 : site.address};
    PC_TRY(find_mapping(self, site, &frame.mapping));
    self->found.count = 0;
    PC_TRY(target ? look_up(self, target, &self->locations[site_index])
                  : pc_vector_append(&self->found, NULL, 1));
    if (site.pid)
        self->found.items->function = self->jit_symbols.by_site[site_index];
    else if (file && !site.is_linked)
        self->found.items->function =
            pc_symbol_name_at(&self->files[site.file].kernel_symbols, site.address);
    for (size_t i = self->found.count; i-- > 0; frame.is_inlined = 1) {
        const struct pc_source_frame *found = &self->found.items[i];
        const char *path = target ? pc_target_name(target) : "";
        if (file)
            path = pc_is_anonymous(&file->recorded) ? "[anonymous]" : file->recorded.path;
        self->has_names |= found->function.length > 0;
        PC_TRY(found->function.length
                   ? pc_names_intern(&self->stacks->names, found->function, &frame.function)
                   : pc_call_stacks_name_unknown(self->stacks, path, &frame.function));
        PC_TRY(intern_path(self, found->file, &frame.file));
        frame.line = found->line;
        frame.first_line = found->first_line;
        uint32_t index = 0;
        /* Only sites without an address, or in anonymous memory, can have the same frames. */
        PC_TRY(frame.address && !site.pid ? pc_call_stacks_new_frame(self->stacks, frame, &index)
                                          : pc_call_stacks_frame(self->stacks, frame, &index));
        PC_TRY(pc_vector_push(&self->frames, index));
    }
    return NULL;
}

/* Readers of pprof files take the first mapping for the program's. */
static struct profconv_error *prepare_mappings(struct symbolizer *self)
{
    const struct pc_code_sites *sites = &self->trace->stacks.sites;
    const struct pc_file *program = pc_most_sampled(&self->trace->files, NULL);
    const struct pc_code_site *first = NULL;
    for (size_t i = 0; i < sites->count; i++) {
        const struct pc_code_site *site = &sites->items[i].key;
        if (site->file == PC_NO_FILE)
            continue;
        uint64_t *limit = &self->files[site->file].limit;
        *limit = pc_max(*limit, pc_saturating_add(site->address, 1));
        if (!first && file_of(self->trace, *site) == program)
            first = site;
    }
    return first ? find_mapping(self, *first, &(uint32_t){0}) : NULL;
}

/* Such as "cycles" for "cycles:uP", and for "cpu_core/cycles/u" on a processor with two kinds of
 * core. */
static struct pc_text plain_event_name(const char *event)
{
    const char *slash = strchr(event, '/');
    if (slash) {
        struct pc_text inner = {slash + 1, strcspn(slash + 1, "/,")};
        return inner.length && !pc_text_find(inner, "=") ? inner : pc_text_between(event, slash);
    }
    const char *colon = strrchr(event, ':');
    bool has_modifiers = colon && colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")] == '\0';
    return has_modifiers ? pc_text_between(event, colon) : pc_text_of(event);
}

/* The mean, or 0 if going by it would give more than 1% of the events to other stacks. */
static uint64_t common_period(const struct pc_sampled_stacks *sampled)
{
    pc_uint128 events = 0;
    for (size_t i = 0; i < sampled->tree.count; i++)
        events += sampled->tree.items[i].events;
    uint64_t mean = pc_saturated(events / pc_max(sampled->samples, 1));
    pc_uint128 moved = 0;
    for (size_t i = 0; i < sampled->tree.count; i++) {
        const struct pc_sampled_stack *stack = &sampled->tree.items[i];
        moved +=
            pc_saturating_subtract(stack->events, pc_saturating_multiply(stack->samples, mean));
    }
    return moved > events / 100 ? 0 : mean;
}

/* Samples are the main unit only while they weigh about the same. */
static struct profconv_error *add_units(struct symbolizer *self)
{
    const struct pc_sampled_stacks *sampled = &self->trace->stacks;
    struct pc_call_stacks *stacks = self->stacks;
    PC_TRY(pc_call_stacks_add_unit(stacks, PC_SAMPLE_UNIT));
    if (sampled->lacks_periods || sampled->samples == 0)
        return NULL;
    struct pc_text event = plain_event_name(sampled->event ? sampled->event : "events");
    pc_text_id name = 0;
    PC_TRY(pc_names_intern(&stacks->texts, event, &name));
    struct profconv_unit unit = {pc_call_stacks_text(stacks, name), "count"};
    bool is_time = pc_text_is(event, "cpu-clock") || pc_text_is(event, "task-clock");
    PC_TRY(pc_call_stacks_add_unit(stacks, is_time ? PC_TIME_UNIT : unit));
    stacks->period_unit = stacks->units[EVENTS];
    stacks->period = common_period(sampled);
    stacks->main_unit = stacks->period ? SAMPLES : EVENTS;
    return NULL;
}

static struct profconv_error *add_stacks(struct symbolizer *self)
{
    const struct pc_sampled_tree *tree = &self->trace->stacks.tree;
    PC_FREED pc_call_stack *ids = NULL;
    PC_TRY(pc_new(&ids, tree->count + 1));
    size_t most = 0;
    for (size_t i = 0; i < tree->count; i++)
        most += self->starts[tree->items[i].key.frame + 1] - self->starts[tree->items[i].key.frame];
    PC_TRY(pc_vector_reserve(&self->stacks->nodes, most));
    for (size_t i = 0; i < tree->count; i++) {
        const struct pc_sampled_stack *sampled = &tree->items[i];
        const size_t *start = &self->starts[sampled->key.frame];
        ids[i + 1] = ids[sampled->key.caller];
        for (size_t at = start[0]; at < start[1]; at++)
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `starts` counts these frames
            PC_TRY(pc_call_stacks_push(self->stacks, self->frames.items[at], &ids[i + 1]));
        uint64_t weights[] = {[SAMPLES] = sampled->samples, [EVENTS] = sampled->events};
        PC_TRY(pc_call_stacks_weigh(self->stacks, ids[i + 1], weights, 1));
    }
    return NULL;
}

/* The kernel walks its own stack even where it leaves the program's to perf, or to the processor.
 */
static void tell_of_missing_callers(const struct pc_trace_counts *trace)
{
    const struct pc_sampled_stacks *sampled = &trace->stacks;
    bool is_in_program = false;
    for (size_t i = 0; i < sampled->tree.count; i++) {
        if (sampled->sites.items[sampled->tree.items[i].key.frame].key.address > INT64_MAX)
            continue;
        if (sampled->tree.items[i].key.caller)
            return;
        is_in_program = true;
    }
    if (is_in_program && !trace->files.targets->options->ignore_stacks)
        pc_note(trace->files.targets->session,
                "no sample has the program's callers; record with `perf record -g`, or for another "
                "kind of call graph convert the text of `perf script --show-mmap-events`");
}

static struct profconv_error *refuse_without_names(const struct pc_trace_counts *trace)
{
    const struct pc_file *file = pc_most_sampled(&trace->files, NULL);
    if (file && file->obstacle)
        return pc_error_prefix(pc_error_copy(file->obstacle), "no function can be named: ");
    return pc_error(EMPTY, "no function can be named; %s",
                    file ? "give the program with its symbols as `job.binary_paths`"
                         : "print the recording with `perf script --show-mmap-events`, or give the "
                           "program that ran as `job.binary_paths`");
}

struct profconv_error *pc_symbolize_stacks(const struct pc_trace_counts *trace,
                                           struct profconv_profile *into)
{
    const struct pc_code_sites *sites = &trace->stacks.sites;
    const struct profconv_session *session = trace->files.targets->session;
    PC_TRY(pc_call_stacks_create(&into->call_stacks));
    PC_CLEANUP(symbolizer_deinit) struct symbolizer self = {trace, trace->files.targets,
                                                            .stacks = into->call_stacks};
    PC_TRY(pc_new(&self.binaries, self.targets->list.count));
    PC_TRY(pc_new(&self.files, trace->files.by_index.count));
    PC_TRY(pc_new(&self.starts, sites->count + 1));
    /* Room that stays untouched costs nothing, unlike the copies that growth leaves behind. */
    PC_TRY(pc_vector_reserve(&self.stacks->frames, FRAMES_PER_SITE * sites->count));
    self.stacks->has_local_paths = true;
    PC_TRY(add_units(&self));
    PC_TRY(prepare_mappings(&self));
    PC_TRY(pc_jit_symbols_read(trace, &self.jit_symbols));
    PC_TRY(locate_sites(&self));
    for (size_t i = 0; i < sites->count; i++) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(add_frames(&self, i));
        self.starts[i + 1] = self.frames.count;
    }
    pc_free_owned(&self.locations);
    if (sites->count && !self.has_names)
        PC_TRY(pc_unless_forced(session, refuse_without_names(trace)));
    tell_of_missing_callers(trace);
    return add_stacks(&self);
}
