/* Reading a pprof file. Its fields come in any order and refer to each other, so the reader first
 * finds where each sort of message lies, and then starts with those that refer to none. Each line
 * of a location becomes a frame of its own, so one worker can build the tree of stacks while
 * another reads the frames. */
#include "model/saturation.h"
#include "pprof/read_tree.h"
#include "support/base/workers.h"
#include "support/io/source.h"

#define UNNAMED UINT32_MAX

enum { BYTES_PER_LINE = 8 }; /* of a location, usually */

struct function {
    pc_name name;
    pc_text_id file;
    uint32_t first_line;
};

struct reader {
    struct pc_pprof_file file;
    struct pc_call_stacks *stacks;
    PC_VECTOR(struct pc_text) strings;
    struct pc_message_ids mapping_ids, function_ids;
    PC_VECTOR(uint32_t) mappings;
    PC_VECTOR(struct function) functions;
    struct pc_pprof_tree tree;
    PC_VECTOR(struct pc_label) labels; /* of one sample */
};

static void reader_deinit(struct reader *self)
{
    free(self->strings.items);
    pc_map_deinit(&self->mapping_ids.others);
    pc_map_deinit(&self->function_ids.others);
    free(self->mappings.items);
    free(self->functions.items);
    free(self->tree.unweighed.items);
    free(self->tree.weights.items);
    free(self->labels.items);
}

static struct profconv_error *string_at(const struct reader *self, uint64_t index,
                                        struct pc_text *ret)
{
    if (index >= self->strings.count)
        return pc_error(MALFORMED,
                        "string %" PRIu64 " exceeds the table of %zu, as in a truncated file",
                        index, self->strings.count);
    *ret = self->strings.items[index];
    return NULL;
}

static struct profconv_error *intern_text(struct reader *self, uint64_t index, pc_text_id *ret)
{
    struct pc_text text;
    PC_TRY(string_at(self, index, &text));
    text.length = strnlen(text.bytes, text.length);
    return pc_names_intern(&self->stacks->texts, text, ret);
}

static struct profconv_error *read_string(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    if (self->strings.count == 0 && pc_cursor_left(message))
        return pc_error(MALFORMED, "the first string is not empty");
    return pc_vector_push(&self->strings, {(const char *)message->at, pc_cursor_left(message)});
}

static struct profconv_error *read_unit(struct reader *self, struct pc_cursor *message,
                                        struct pc_unit *ret)
{
    uint64_t fields[PC_TYPE_UNIT + 1] = {0};
    PC_TRY(pc_read_numbers(message, fields, PC_COUNT_OF(fields)));
    PC_TRY(intern_text(self, fields[PC_TYPE_NAME], &ret->name));
    return intern_text(self, fields[PC_TYPE_UNIT], &ret->measure);
}

static struct profconv_error *read_sample_type(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    struct pc_unit unit;
    PC_TRY(read_unit(self, message, &unit));
    return pc_call_stacks_add_unit(self->stacks, pc_spelled_unit(self->stacks, unit));
}

static struct profconv_error *read_period_type(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    return read_unit(self, message, &self->stacks->period_unit);
}

static struct profconv_error *read_comments(struct reader *self)
{
    struct pc_call_stacks *stacks = self->stacks;
    PC_FREED pc_number_list indexes = {0};
    for (struct pc_cursor rest = self->file.spans[PC_PPROF_COMMENT]; rest.at != rest.end;) {
        struct pc_field field;
        PC_TRY(pc_read_field(&rest, &field));
        if (field.number == PC_PPROF_COMMENT)
            PC_TRY(pc_read_repeated(&field, &indexes));
    }
    for (size_t i = 0; i < indexes.count; i++) {
        pc_text_id text = 0;
        PC_TRY(intern_text(self, indexes.items[i], &text));
        if (strcmp(pc_call_stacks_text(stacks, text), PC_PPROF_ESTIMATE_COMMENT) == 0)
            stacks->is_estimate = true;
        else
            PC_TRY(pc_map_insert(&stacks->comments, text, &(struct pc_map_entry *){NULL}));
    }
    return NULL;
}

static struct profconv_error *read_settings(struct reader *self)
{
    struct pc_call_stacks *stacks = self->stacks;
    PC_TRY(pc_read_messages(&self->file, PC_PPROF_SAMPLE_TYPE, read_sample_type, self));
    PC_TRY(pc_read_messages(&self->file, PC_PPROF_PERIOD_TYPE, read_period_type, self));
    if (stacks->unit_count == 0)
        return pc_error(MALFORMED, "it has no type of samples");
    const uint64_t *fields = self->file.numbers;
    pc_text_id chosen = 0;
    PC_TRY(intern_text(self, fields[PC_PPROF_DEFAULT_TYPE], &chosen));
    /* Without a default, pprof shows the last type. */
    while (stacks->main_unit + 1 < stacks->unit_count &&
           (!chosen || stacks->units[stacks->main_unit].name != chosen))
        stacks->main_unit++;
    stacks->period = fields[PC_PPROF_PERIOD];
    stacks->start_time = fields[PC_PPROF_TIME];
    stacks->duration = fields[PC_PPROF_DURATION];
    PC_TRY(intern_text(self, fields[PC_PPROF_DROP_FRAMES], &stacks->drop_frames));
    PC_TRY(intern_text(self, fields[PC_PPROF_KEEP_FRAMES], &stacks->keep_frames));
    return read_comments(self);
}

static struct profconv_error *read_mapping(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    uint64_t fields[PC_MAPPING_BUILD_ID + 1] = {0};
    PC_TRY(pc_read_numbers(message, fields, PC_COUNT_OF(fields)));
    struct pc_code_mapping mapping = {fields[PC_MAPPING_START], fields[PC_MAPPING_LIMIT],
                                      .offset = fields[PC_MAPPING_OFFSET]};
    uint32_t id = 0;
    PC_TRY(intern_text(self, fields[PC_MAPPING_FILE], &mapping.path));
    PC_TRY(intern_text(self, fields[PC_MAPPING_BUILD_ID], &mapping.build_id));
    PC_TRY(pc_define_id(&self->mapping_ids, fields[PC_PPROF_ID]));
    PC_TRY(pc_call_stacks_mapping(self->stacks, mapping, &id));
    return pc_vector_push(&self->mappings, id);
}

/* Some profilers write -1 for a line that they do not know. */
static uint32_t line_number(uint64_t value)
{
    return value <= UINT32_MAX ? (uint32_t)value : 0;
}

static struct profconv_error *read_function(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    uint64_t fields[PC_FUNCTION_FIRST_LINE + 1] = {0};
    PC_TRY(pc_read_numbers(message, fields, PC_COUNT_OF(fields)));
    PC_TRY(pc_define_id(&self->function_ids, fields[PC_PPROF_ID]));
    struct function function = {UNNAMED, .first_line = line_number(fields[PC_FUNCTION_FIRST_LINE])};
    struct pc_text name;
    PC_TRY(intern_text(self, fields[PC_FUNCTION_FILE], &function.file));
    PC_TRY(string_at(self, fields[PC_FUNCTION_LINKAGE_NAME], &name));
    if (name.length == 0)
        PC_TRY(string_at(self, fields[PC_FUNCTION_NAME], &name));
    if (name.length)
        PC_TRY(pc_names_intern_spelled(&self->stacks->names, name, &function.name));
    return pc_vector_push(&self->functions, function);
}

/* An id of 0 stands for none, unless the file defines it. */
static bool is_given(const struct pc_message_ids *ids, uint64_t id)
{
    return id || pc_map_find(&ids->others, id);
}

/* Its name is left UNNAMED if its function has none. */
static struct profconv_error *add_frame(struct reader *self, struct pc_cursor *line)
{
    uint64_t fields[PC_LINE_NUMBER + 1] = {0};
    const struct function *function = &(const struct function){.name = UNNAMED};
    PC_TRY(pc_read_numbers(line, fields, PC_COUNT_OF(fields)));
    if (is_given(&self->function_ids, fields[PC_LINE_FUNCTION])) {
        size_t index = 0;
        PC_TRY(pc_index_of_id(&self->function_ids, fields[PC_LINE_FUNCTION], &index));
        function = &self->functions.items[index];
    }
    struct pc_call_frames *frames = &self->stacks->frames;
    PC_TRY(pc_vector_reserve(frames, 1));
    frames->items[frames->count++].key =
        (struct pc_call_frame){.function = function->name,
                               .file = function->file,
                               .line = line_number(fields[PC_LINE_NUMBER]),
                               .first_line = function->first_line,
                               .is_inlined = true};
    return NULL;
}

static struct profconv_error *read_location(void *data, struct pc_cursor *message)
{
    struct reader *self = data;
    struct pc_call_stacks *stacks = self->stacks;
    size_t first = stacks->frames.count;
    uint64_t fields[PC_LOCATION_ADDRESS + 1] = {0};
    while (pc_cursor_left(message)) {
        struct pc_field field;
        PC_TRY(pc_read_field(message, &field));
        pc_keep_number(&field, fields, PC_COUNT_OF(fields));
        if (pc_is_message(&field, PC_LOCATION_LINE))
            PC_TRY(add_frame(self, &field.bytes));
    }
    if (stacks->frames.count == first)
        PC_TRY(add_frame(self, message));
    stacks->frames.items[stacks->frames.count - 1].key.is_inlined = false;

    uint32_t mapping = 0;
    if (is_given(&self->mapping_ids, fields[PC_LOCATION_MAPPING])) {
        size_t index = 0;
        PC_TRY(pc_index_of_id(&self->mapping_ids, fields[PC_LOCATION_MAPPING], &index));
        mapping = self->mappings.items[index];
    }
    for (size_t i = first; i < stacks->frames.count; i++) {
        struct pc_call_frame *frame = &stacks->frames.items[i].key;
        frame->address = fields[PC_LOCATION_ADDRESS];
        frame->mapping = mapping;
        if (frame->function != UNNAMED)
            continue;
        pc_text_id path = mapping ? stacks->mappings.items[mapping - 1].key.path : 0;
        PC_TRY(pc_call_stacks_name_unknown(stacks, pc_call_stacks_text(stacks, path),
                                           &frame->function));
    }
    return NULL;
}

static struct profconv_error *read_frames_or_tree(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct reader *self = data;
    if (item)
        return pc_read_pprof_tree(&self->file, self->stacks, &self->tree);
    PC_TRY(pc_read_messages(&self->file, PC_PPROF_MAPPING, read_mapping, self));
    PC_TRY(pc_names_reserve(&self->stacks->names, self->file.counts[PC_PPROF_FUNCTION]));
    PC_TRY(pc_read_messages(&self->file, PC_PPROF_FUNCTION, read_function, self));
    /* Growing would stall the other worker too. */
    PC_TRY(
        pc_vector_reserve(&self->stacks->frames,
                          pc_cursor_left(&self->file.spans[PC_PPROF_LOCATION]) / BYTES_PER_LINE));
    return pc_read_messages(&self->file, PC_PPROF_LOCATION, read_location, self);
}

static struct profconv_error *read_label(struct reader *self, struct pc_cursor *message)
{
    uint64_t fields[PC_LABEL_UNIT + 1] = {0};
    PC_TRY(pc_read_numbers(message, fields, PC_COUNT_OF(fields)));
    struct pc_label label = {.number = (int64_t)fields[PC_LABEL_NUMBER]};
    PC_TRY(intern_text(self, fields[PC_LABEL_KEY], &label.key));
    PC_TRY(intern_text(self, fields[PC_LABEL_TEXT], &label.text));
    PC_TRY(intern_text(self, fields[PC_LABEL_UNIT], &label.measure));
    return pc_vector_push(&self->labels, label);
}

/* Replaces the stack by one that has the sample's labels. */
static struct profconv_error *attach_labels(struct reader *self, pc_call_stack *stack)
{
    uint32_t list = 0;
    for (size_t i = self->labels.count; i-- > 0;) {
        self->labels.items[i].next = list;
        PC_TRY(pc_call_stacks_label(self->stacks, self->labels.items[i], &list));
    }
    struct pc_call_frame frame = *pc_call_frame_of(self->stacks, *stack);
    frame.labels = list & INT32_MAX;
    *stack = pc_call_node_of(self->stacks, *stack)->key.caller;
    return pc_call_stacks_push_new(self->stacks, frame, stack);
}

static struct profconv_error *weigh_sample(struct reader *self, size_t index)
{
    struct pc_cursor message = self->tree.unweighed.items[index].message;
    pc_call_stack stack = self->tree.unweighed.items[index].stack;
    self->labels.count = 0;
    while (pc_cursor_left(&message)) {
        struct pc_field field;
        PC_TRY(pc_read_field(&message, &field));
        if (pc_is_message(&field, PC_SAMPLE_LABEL))
            PC_TRY(read_label(self, &field.bytes));
    }
    if (!stack) {
        struct pc_call_frame frame = {0};
        PC_TRY(pc_call_stacks_name_unknown(self->stacks, "", &frame.function));
        PC_TRY(pc_call_stacks_push_new(self->stacks, frame, &stack));
    }
    if (self->labels.count)
        PC_TRY(attach_labels(self, &stack));
    return pc_call_stacks_weigh(self->stacks, stack,
                                &self->tree.weights.items[index * self->stacks->unit_count], 1);
}

struct profconv_error *pc_read_pprof(const struct profconv_session *session,
                                     struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_call_stacks_create(&into->call_stacks));
    PC_CLEANUP(reader_deinit) struct reader self = {.file.session = session,
                                                    .stacks = into->call_stacks,
                                                    .mapping_ids.sort = "mapping",
                                                    .function_ids.sort = "function"};
    struct pc_cursor bytes;
    PC_TRY(pc_source_cursor(source, &bytes));
    PC_TRY(pc_find_fields(bytes, &self.file));
    PC_TRY(pc_read_messages(&self.file, PC_PPROF_STRING, read_string, &self));
    PC_TRY(read_settings(&self));
    PC_TRY(pc_for_each(session, 2, read_frames_or_tree, &self));
    for (size_t i = 0; i < self.tree.unweighed.count; i++)
        PC_TRY(pc_cursor_locate(&self.tree.unweighed.items[i].message, weigh_sample(&self, i)));
    bool has_saturated = into->call_stacks->has_saturated;
    if (self.tree.may_repeat_frames || self.stacks->mappings.count < self.mappings.count)
        PC_TRY(pc_call_stacks_join_repeats(&into->call_stacks));
    if (has_saturated || into->call_stacks->has_saturated)
        pc_warn_of_saturation(session, into->name);
    return NULL;
}
