/* Reading a pprof file. Its fields come in any order and refer to each other, so the reader first
 * finds where each kind of message lies, and then starts with those that refer to none. */
#include "model/call_stacks/call_stacks.h"
#include "model/saturation.h"
#include "pprof/pprof.h"
#include "support/io/source.h"

/* One byte names a location, which may have many inlined frames. Real files stay below 2. */
enum { MAX_FRAMES_PER_BYTE = 16, FREE_FRAMES = 1 << 16 };

struct field {
    uint64_t number;
    enum pc_wire_type type;
    uint64_t value;         /* unless it is delimited */
    struct pc_cursor bytes; /* if it is */
};

static inline struct profconv_error *read_field(struct pc_cursor *message, struct field *ret)
{
    uint64_t tag = 0;
    PC_TRY(pc_read_uleb(message, &tag));
    ret->number = tag >> 3;
    ret->value = 0;
    ret->type = (enum pc_wire_type)(tag & 7);
    switch (ret->number ? tag & 7 : 7) {
    case PC_VARINT:
        return pc_read_uleb(message, &ret->value);
    case PC_FIXED_64:
        return pc_read_uint(message, 8, &ret->value);
    case PC_FIXED_32:
        return pc_read_uint(message, 4, &ret->value);
    case PC_DELIMITED:
        PC_TRY(pc_read_uleb(message, &ret->value));
        return pc_read_part(message, ret->value, &ret->bytes);
    default:
        return pc_cursor_error(message, MALFORMED, "%#" PRIx64 " is no tag of a field", tag);
    }
}

/* The numbers of a message, by field. */
typedef uint64_t numbers[PC_PPROF_LAST_FIELD + 1];

static void keep_number(const struct field *field, numbers ret)
{
    if (field->type != PC_DELIMITED && field->number <= PC_PPROF_LAST_FIELD)
        ret[field->number] = field->value;
}

static inline struct profconv_error *read_numbers(struct pc_cursor message, numbers ret)
{
    memset(ret, 0, sizeof(numbers));
    while (pc_cursor_left(&message)) {
        struct field field;
        PC_TRY(read_field(&message, &field));
        keep_number(&field, ret);
    }
    return NULL;
}

static bool is_read(struct profconv_error *error)
{
    profconv_error_destroy(error);
    return !error;
}

/* The file has no magic number. Early on it has the type of a value, or the empty first string. */
unsigned pc_probe_pprof(const void *prefix, size_t size)
{
    struct pc_cursor file = pc_cursor_over(NULL, prefix, size);
    struct field field;
    while (is_read(read_field(&file, &field)) && field.number <= PC_PPROF_LAST_FIELD) {
        if (field.type != PC_DELIMITED) {
            if (field.type != PC_VARINT || field.number <= PC_PPROF_STRING)
                return 0;
            continue;
        }
        numbers type;
        if (field.number == PC_PPROF_STRING)
            return field.value == 0 ? 16 : 0;
        if (field.number == PC_PPROF_SAMPLE_TYPE)
            return field.value <= 12 && is_read(read_numbers(field.bytes, type)) &&
                           (field.value == 0 || (*field.bytes.at & ~0x18) == 0)
                       ? 24
                       : 0;
    }
    return 0;
}

struct function {
    uint64_t key;
    struct pc_call_frame frame;
    bool is_named;
};
PC_DEFINE_TABLE(functions, struct function, pc_hash_u64, PC_SAME_VALUE);

struct location {
    uint64_t key;
    size_t first, count; /* in `frames`, innermost first */
};
PC_DEFINE_TABLE(locations, struct location, pc_hash_u64, PC_SAME_VALUE);

/* Most files number their entries from 1, which spares the look into the index. */
#define FIND_BY_ID(table, self, id)                                                                \
    ((id) - 1 < (self)->count && (self)->items[(id) - 1].key == (id) ? &(self)->items[(id) - 1]    \
                                                                     : table##_find(self, id))

typedef PC_VECTOR(uint64_t) number_list;

struct reader {
    const struct profconv_session *session;
    size_t frame_limit;
    /* By the number of a field: from its first occurrence to its last, and its last value. */
    struct pc_cursor spans[PC_PPROF_LAST_FIELD + 1];
    numbers settings;
    struct pc_call_stacks *stacks;
    PC_VECTOR(struct pc_text) strings;
    struct pc_map mappings;  /* by the file's ids */
    struct pc_map addresses; /* how many locations have each digest of an address and a mapping */
    struct functions functions;
    struct locations locations;
    PC_VECTOR(uint32_t) frames;
    number_list comments, ids, values;
    PC_VECTOR(struct pc_map_entry) path; /* the last sample's locations and stacks, from the root */
    PC_VECTOR(struct pc_label) labels;
};

static void reader_deinit(struct reader *self)
{
    free(self->strings.items);
    pc_map_deinit(&self->mappings);
    pc_map_deinit(&self->addresses);
    functions_deinit(&self->functions);
    locations_deinit(&self->locations);
    free(self->frames.items);
    free(self->labels.items);
    free(self->path.items);
    free(self->comments.items);
    free(self->ids.items);
    free(self->values.items);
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

static struct profconv_error *bad_id(const char *what, uint64_t id, const char *fault)
{
    return pc_error(MALFORMED, "%s %" PRIu64 " is %s", what, id, fault);
}

static struct profconv_error *read_string(struct reader *self, struct pc_cursor message)
{
    if (self->strings.count == 0 && pc_cursor_left(&message))
        return pc_error(MALFORMED, "the first string is not empty");
    return pc_vector_push(&self->strings, {(const char *)message.at, pc_cursor_left(&message)});
}

static struct profconv_error *read_unit(struct reader *self, struct pc_cursor message,
                                        struct pc_unit *ret)
{
    numbers type;
    PC_TRY(read_numbers(message, type));
    PC_TRY(intern_text(self, type[PC_TYPE_NAME], &ret->name));
    return intern_text(self, type[PC_TYPE_UNIT], &ret->measure);
}

static struct profconv_error *read_sample_type(struct reader *self, struct pc_cursor message)
{
    struct pc_unit unit;
    PC_TRY(read_unit(self, message, &unit));
    return pc_call_stacks_add_unit(
        self->stacks, (struct profconv_unit){pc_call_stacks_text(self->stacks, unit.name),
                                             pc_call_stacks_text(self->stacks, unit.measure)});
}

static struct profconv_error *read_period_type(struct reader *self, struct pc_cursor message)
{
    return read_unit(self, message, &self->stacks->period_unit);
}

static struct profconv_error *read_mapping(struct reader *self, struct pc_cursor message)
{
    numbers fields;
    PC_TRY(read_numbers(message, fields));
    struct pc_code_mapping mapping = {fields[PC_MAPPING_START], fields[PC_MAPPING_LIMIT],
                                      .offset = fields[PC_MAPPING_OFFSET]};
    PC_TRY(intern_text(self, fields[PC_MAPPING_FILE], &mapping.path));
    PC_TRY(intern_text(self, fields[PC_MAPPING_BUILD_ID], &mapping.build_id));
    struct pc_map_entry *entry = NULL;
    uint32_t id = 0;
    PC_TRY(pc_map_insert(&self->mappings, fields[PC_PPROF_ID], &entry));
    if (entry->value)
        return bad_id("mapping", entry->key, "defined twice");
    PC_TRY(pc_call_stacks_mapping(self->stacks, mapping, &id));
    entry->value = id;
    return NULL;
}

/* Some profilers write -1 for a line that they do not know. */
static uint32_t line_number(uint64_t value)
{
    return value <= UINT32_MAX ? (uint32_t)value : 0;
}

static struct profconv_error *read_function(struct reader *self, struct pc_cursor message)
{
    numbers fields;
    struct function *function = NULL;
    struct pc_text name;
    PC_TRY(read_numbers(message, fields));
    if (functions_find(&self->functions, fields[PC_PPROF_ID]))
        return bad_id("function", fields[PC_PPROF_ID], "defined twice");
    PC_TRY(functions_add(&self->functions, fields[PC_PPROF_ID], &function));
    function->frame.first_line = line_number(fields[PC_FUNCTION_FIRST_LINE]);
    PC_TRY(intern_text(self, fields[PC_FUNCTION_FILE], &function->frame.file));
    PC_TRY(string_at(self, fields[PC_FUNCTION_LINKAGE_NAME], &name));
    if (name.length == 0)
        PC_TRY(string_at(self, fields[PC_FUNCTION_NAME], &name));
    function->is_named = name.length > 0;
    return name.length
               ? pc_names_intern_spelled(&self->stacks->names, name, &function->frame.function)
               : NULL;
}

/* `function` may be NULL. */
static struct profconv_error *add_frame(struct reader *self, struct pc_call_frame frame,
                                        const struct function *function, bool is_new)
{
    struct pc_call_stacks *stacks = self->stacks;
    if (function) {
        frame.function = function->frame.function;
        frame.file = function->frame.file;
        frame.first_line = function->frame.first_line;
    }
    if (!function || !function->is_named) {
        pc_text_id path = frame.mapping ? stacks->mappings.items[frame.mapping - 1].key.path : 0;
        PC_TRY(pc_call_stacks_name_unknown(stacks, pc_call_stacks_text(stacks, path),
                                           &frame.function));
    }
    uint32_t index = 0;
    PC_TRY(is_new ? pc_call_stacks_new_frame(stacks, frame, &index)
                  : pc_call_stacks_frame(stacks, frame, &index));
    return pc_vector_push(&self->frames, index);
}

static struct profconv_error *read_line(struct pc_cursor message, number_list *values)
{
    PC_TRY(pc_vector_append(values, NULL, 2));
    while (pc_cursor_left(&message)) {
        struct field field;
        PC_TRY(read_field(&message, &field));
        if (field.type != PC_DELIMITED && field.number <= PC_LINE_NUMBER)
            values->items[values->count - 2 + field.number - PC_LINE_FUNCTION] = field.value;
    }
    return NULL;
}

/* Leaves a function's id and a line in `values` for each frame. */
static struct profconv_error *read_lines(struct reader *self, struct pc_cursor message, numbers ret)
{
    self->values.count = 0;
    while (pc_cursor_left(&message)) {
        struct field field;
        PC_TRY(read_field(&message, &field));
        keep_number(&field, ret);
        if (field.number != PC_LOCATION_LINE || field.type != PC_DELIMITED)
            continue;
        PC_TRY(read_line(field.bytes, &self->values));
    }
    return pc_vector_extend_to(&self->values, 2);
}

static struct profconv_error *read_location(struct reader *self, struct pc_cursor message)
{
    numbers fields = {0};
    struct location *location = NULL;
    PC_TRY(read_lines(self, message, fields));
    if (locations_find(&self->locations, fields[PC_PPROF_ID]))
        return bad_id("location", fields[PC_PPROF_ID], "defined twice");
    PC_TRY(locations_add(&self->locations, fields[PC_PPROF_ID], &location));
    location->first = self->frames.count;
    location->count = self->values.count / 2;
    const struct pc_map_entry *mapping = pc_map_find(&self->mappings, fields[PC_LOCATION_MAPPING]);
    if (!mapping && fields[PC_LOCATION_MAPPING])
        return bad_id("mapping", fields[PC_LOCATION_MAPPING], "not defined");
    struct pc_map_entry *seen = NULL;
    PC_TRY(pc_map_insert(&self->addresses,
                         pc_hash_pair(fields[PC_LOCATION_ADDRESS], mapping ? mapping->value : 0),
                         &seen));
    bool is_new = seen->value++ == 0 && fields[PC_LOCATION_ADDRESS];
    for (size_t i = 0; i < location->count; i++) {
        const uint64_t *line = &self->values.items[2 * i];
        const struct function *function = FIND_BY_ID(functions, &self->functions, line[0]);
        if (!function && line[0])
            return bad_id("function", line[0], "not defined");
        struct pc_call_frame frame = {fields[PC_LOCATION_ADDRESS], .line = line_number(line[1]),
                                      .mapping = mapping ? (uint32_t)mapping->value : 0,
                                      .is_inlined = i + 1 < location->count};
        PC_TRY(add_frame(self, frame, function, is_new));
    }
    return NULL;
}

static struct profconv_error *read_repeated(struct field *field, number_list *list)
{
    if (field->type != PC_DELIMITED)
        return pc_vector_push(list, field->value);
    while (pc_cursor_left(&field->bytes)) {
        uint64_t number = 0;
        PC_TRY(pc_read_uleb(&field->bytes, &number));
        PC_TRY(pc_vector_append(list, &number, 1));
    }
    return NULL;
}

static struct profconv_error *push_location(struct reader *self, uint64_t id, pc_call_stack *stack)
{
    const struct location *location = FIND_BY_ID(locations, &self->locations, id);
    if (!location)
        return bad_id("location", id, "not defined");
    for (size_t i = location->count; i-- > 0;)
        PC_TRY(pc_call_stacks_push(self->stacks, self->frames.items[location->first + i], stack));
    if (self->stacks->nodes.count > self->frame_limit)
        return pc_error(LIMIT, "the stacks exceed the limit of %d frames for each byte of the file",
                        MAX_FRAMES_PER_BYTE);
    return NULL;
}

/* A sample often shares its callers with the one before. */
static struct profconv_error *push_locations(struct reader *self, pc_call_stack *stack)
{
    size_t left = self->ids.count;
    size_t shared = 0;
    for (; left && shared < self->path.count; left--, shared++) {
        if (self->path.items[shared].key != self->ids.items[left - 1])
            break;
        *stack = (pc_call_stack)self->path.items[shared].value;
    }
    self->path.count = shared;
    while (left--) {
        PC_TRY(push_location(self, self->ids.items[left], stack));
        PC_TRY(pc_vector_push(&self->path, {self->ids.items[left], *stack}));
    }
    return NULL;
}

static struct profconv_error *read_label(struct reader *self, struct pc_cursor message)
{
    numbers fields;
    PC_TRY(read_numbers(message, fields));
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

static struct profconv_error *read_sample(struct reader *self, struct pc_cursor message)
{
    self->labels.count = 0;
    self->ids.count = 0;
    self->values.count = 0;
    while (pc_cursor_left(&message)) {
        struct field field = {0};
        PC_TRY(read_field(&message, &field));
        if (field.number == PC_SAMPLE_LABEL && field.type == PC_DELIMITED)
            PC_TRY(read_label(self, field.bytes));
        if (field.number <= PC_SAMPLE_VALUES)
            PC_TRY(read_repeated(&field,
                                 field.number == PC_SAMPLE_VALUES ? &self->values : &self->ids));
    }
    if (self->values.count != self->stacks->unit_count)
        return pc_error(MALFORMED, "a sample has %zu values for %zu types", self->values.count,
                        self->stacks->unit_count);
    for (size_t i = 0; i < self->values.count; i++) {
        if (self->values.items[i] > INT64_MAX)
            return pc_error(UNSUPPORTED, "a sample has a negative value, as in the difference of "
                                         "two profiles; compare the two with overlap instead");
    }
    pc_call_stack stack = PROFCONV_NO_STACK;
    PC_TRY(push_locations(self, &stack));
    if (!stack) {
        PC_TRY(add_frame(self, (struct pc_call_frame){0}, NULL, false));
        PC_TRY(pc_call_stacks_push(self->stacks, self->frames.items[--self->frames.count], &stack));
    }
    if (self->labels.count)
        PC_TRY(attach_labels(self, &stack));
    pc_call_stacks_weigh(self->stacks, stack, self->values.items, 1);
    return NULL;
}

static struct profconv_error *find_fields(struct reader *self, struct pc_cursor file)
{
    self->frame_limit = FREE_FRAMES + MAX_FRAMES_PER_BYTE * pc_cursor_left(&file);
    while (pc_cursor_left(&file)) {
        struct pc_cursor start = file;
        struct field field;
        PC_TRY(read_field(&file, &field));
        keep_number(&field, self->settings);
        if (field.number == PC_PPROF_COMMENT)
            PC_TRY(read_repeated(&field, &self->comments));
        if (field.number > PC_PPROF_LAST_FIELD)
            continue;
        if (!self->spans[field.number].at)
            self->spans[field.number] = start;
        self->spans[field.number].end = file.at;
    }
    return NULL;
}

static struct profconv_error *read_each(struct reader *self, uint64_t number,
                                        struct profconv_error *(*read)(struct reader *self,
                                                                       struct pc_cursor message))
{
    for (struct pc_cursor rest = self->spans[number]; rest.at != rest.end;) {
        struct field field = {0};
        PC_TRY(read_field(&rest, &field));
        if (field.number != number)
            continue;
        if (field.type != PC_DELIMITED)
            return pc_cursor_error(&rest, MALFORMED, "field %" PRIu64 " is not a message", number);
        PC_TRY(pc_check_cancelled(self->session));
        PC_TRY(pc_cursor_locate(&field.bytes, read(self, field.bytes)));
    }
    return NULL;
}

static struct profconv_error *read_comments(struct reader *self)
{
    struct pc_call_stacks *stacks = self->stacks;
    for (size_t i = 0; i < self->comments.count; i++) {
        pc_text_id text = 0;
        PC_TRY(intern_text(self, self->comments.items[i], &text));
        if (strcmp(pc_call_stacks_text(stacks, text), PC_PPROF_ESTIMATE_COMMENT) == 0)
            stacks->is_estimate = true;
        else
            PC_TRY(pc_map_insert(&stacks->comments, text, &(struct pc_map_entry *){NULL}));
    }
    return NULL;
}

/* Without a default, pprof shows the last type. */
static struct profconv_error *read_settings(struct reader *self)
{
    struct pc_call_stacks *stacks = self->stacks;
    if (stacks->unit_count == 0)
        return pc_error(MALFORMED, "it has no type of samples");
    const uint64_t *fields = self->settings;
    pc_text_id chosen = 0;
    PC_TRY(intern_text(self, fields[PC_PPROF_DEFAULT_TYPE], &chosen));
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

struct profconv_error *pc_read_pprof(const struct profconv_session *session,
                                     struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_call_stacks_create(&into->call_stacks));
    PC_CLEANUP(reader_deinit) struct reader self = {session, .stacks = into->call_stacks};
    struct pc_cursor file;
    PC_TRY(pc_source_cursor(source, &file));
    PC_TRY(find_fields(&self, file));
    PC_TRY(read_each(&self, PC_PPROF_STRING, read_string));
    PC_TRY(read_each(&self, PC_PPROF_SAMPLE_TYPE, read_sample_type));
    PC_TRY(read_each(&self, PC_PPROF_PERIOD_TYPE, read_period_type));
    PC_TRY(read_settings(&self));
    PC_TRY(read_each(&self, PC_PPROF_MAPPING, read_mapping));
    PC_TRY(read_each(&self, PC_PPROF_FUNCTION, read_function));
    PC_TRY(read_each(&self, PC_PPROF_LOCATION, read_location));
    PC_TRY(read_each(&self, PC_PPROF_SAMPLE, read_sample));
    if (self.stacks->has_saturated)
        pc_warn_of_saturation(session, into->name);
    return NULL;
}
