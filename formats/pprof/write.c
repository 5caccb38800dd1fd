/* Writing a pprof file. A location is a frame with those that are inlined into it. Locations,
 * functions and strings get their ids as the samples first need them, so none is unused. */
#include "model/call_stacks/call_stacks.h"
#include "pprof/pprof.h"
#include "support/base/workers.h"
#include "support/io/compressing_sink.h"
#include "support/text/put_name.h"

struct function {
    struct function_key {
        pc_name name;
        pc_text_id file;
        uint32_t first_line;
    } key;
};
#define FUNCTION_HASH(key) pc_hash_pair((uint64_t)(key).name << 32 | (key).file, (key).first_line)
PC_DEFINE_TABLE(functions, struct function, FUNCTION_HASH, PC_SAME_BYTES);

/* The frames from one that is not inlined down to this link's. */
struct inline_chain {
    struct pc_call_link link; /* its caller is a chain's id, or 0 */
    uint32_t location;        /* 0 until a sample needs it */
};

struct step {
    uint32_t chain;
    pc_call_stack caller; /* of the chain's first frame */
};

struct string {
    struct pc_text text;
    pc_name name; /* a bare GUID, where there is no text */
};

enum { LOOKAHEAD = 32 };
enum { HAS_FUNCTIONS = 1, HAS_LINES = 2 };

struct writer {
    struct profconv_session session;
    const struct pc_call_stacks *stacks;
    struct profconv_sink *file, message, part;
    size_t section, done; /* what comes next */
    PC_VECTOR(struct string) strings;
    uint32_t *string_of_text, *string_of_name; /* 0 until it is needed */
    pc_name *sorted_names;
    struct functions functions;

    /* A frame with an address nearly always ends just one chain, whose id is the frame's index plus
     * one. Any others follow, and are found by their links. */
    PC_VECTOR(struct inline_chain) chains;
    struct pc_map other_chains;

    PC_VECTOR(uint32_t) locations; /* their chains */
    struct step *steps;            /* by stack */
    uint8_t *mapping_details;      /* by its id: HAS_FUNCTIONS and HAS_LINES */
};

static void writer_deinit(struct writer *self)
{
    pc_buffer_deinit(&self->message);
    pc_buffer_deinit(&self->part);
    free(self->strings.items);
    free(self->string_of_text);
    free(self->string_of_name);
    free(self->sorted_names);
    functions_deinit(&self->functions);
    free(self->chains.items);
    pc_map_deinit(&self->other_chains);
    free(self->locations.items);
    free(self->steps);
    free(self->mapping_details);
}

/* The numbers of all fields fit a tag of one byte. */
static inline void put_number(struct profconv_sink *sink, unsigned field, uint64_t value)
{
    if (value) {
        pc_put_char(sink, (char)(field << 3 | PC_VARINT));
        pc_put_uleb(sink, value);
    }
}

static inline void put_length(struct profconv_sink *sink, unsigned field, size_t length)
{
    pc_put_char(sink, (char)(field << 3 | PC_DELIMITED));
    pc_put_uleb(sink, length);
}

/* Empties `content`. */
static inline void put_delimited(struct profconv_sink *sink, unsigned field,
                                 struct profconv_sink *content)
{
    put_length(sink, field, content->used);
    pc_put_buffer(sink, content);
    content->used = 0;
}

/* `strings` has room for all. Returns the index that the file has for it. */
static uint32_t add_string(struct writer *self, struct string string)
{
    self->strings.items[self->strings.count++] = string;
    return (uint32_t)self->strings.count;
}

static uint32_t string_of_text(struct writer *self, pc_text_id text)
{
    if (text && !self->string_of_text[text])
        self->string_of_text[text] =
            add_string(self, (struct string){.text = pc_name_text(&self->stacks->texts, text)});
    return self->string_of_text[text];
}

/* Strings must be UTF-8, or strict readers refuse the whole file. */
static struct profconv_error *put_string(struct writer *self, size_t id)
{
    struct string string = self->strings.items[id - 1];
    struct pc_text text = string.text;
    if (text.bytes && pc_escape(text.bytes, text.length, NULL) == text.length) {
        put_length(self->file, PC_PPROF_STRING, text.length);
        pc_put_text(self->file, text);
        return NULL;
    }
    if (text.bytes)
        pc_put_printable(&self->part, text.bytes, text.length);
    else
        pc_put_name(&self->part, &self->stacks->names, string.name);
    put_delimited(self->file, PC_PPROF_STRING, &self->part);
    return NULL;
}

static void put_unit(struct writer *self, unsigned field, struct pc_unit unit)
{
    put_number(&self->message, PC_TYPE_NAME, string_of_text(self, unit.name));
    put_number(&self->message, PC_TYPE_UNIT, string_of_text(self, unit.measure));
    put_delimited(self->file, field, &self->message);
}

static struct profconv_error *put_sample_type(struct writer *self, size_t id)
{
    put_unit(self, PC_PPROF_SAMPLE_TYPE, self->stacks->units[id - 1]);
    return NULL;
}

/* Samples that differ only in their labels share their locations. */
static uint32_t without_labels(const struct pc_call_stacks *stacks, uint32_t index)
{
    struct pc_call_frame frame = stacks->frames.items[index].key;
    frame.labels = 0;
    const struct pc_call_frame_entry *plain = pc_call_frames_find(&stacks->frames, frame);
    return plain ? (uint32_t)(plain - stacks->frames.items) : index;
}

static struct profconv_error *find_other_chain(struct writer *self, struct pc_call_link link,
                                               uint32_t *ret)
{
    struct pc_map_entry *other = NULL;
    PC_TRY(pc_map_insert(&self->other_chains, (uint64_t)link.caller << 32 | link.frame, &other));
    if (!other->value) {
        other->value = self->chains.count;
        PC_TRY(pc_vector_push(&self->chains, {.link = link}));
    }
    *ret = (uint32_t)other->value;
    return NULL;
}

/* Its callers have had their turn. */
static struct profconv_error *find_chain(struct writer *self, pc_call_stack stack)
{
    const struct pc_call_stacks *stacks = self->stacks;
    pc_call_stack later = (pc_call_stack)pc_min(stack + LOOKAHEAD, stacks->nodes.count);
    __builtin_prefetch(pc_call_frame_of(stacks, later));
    __builtin_prefetch(&self->chains.items[pc_call_node_of(stacks, later)->key.frame + 1]);

    const struct pc_call_frame *frame = pc_call_frame_of(stacks, stack);
    struct pc_call_link link = pc_call_node_of(stacks, stack)->key;
    struct step *step = &self->steps[stack];
    step->caller = frame->is_inlined ? self->steps[link.caller].caller : link.caller;
    link.caller = frame->is_inlined ? self->steps[link.caller].chain : 0;
    if (frame->labels)
        link.frame = without_labels(stacks, link.frame);
    step->chain = link.frame + 1;
    struct inline_chain *first = &self->chains.items[step->chain];
    if (first->link.frame != link.frame)
        first->link = link;
    return first->link.caller == link.caller ? NULL : find_other_chain(self, link, &step->chain);
}

static struct profconv_error *find_chains_or_sort_names(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct writer *self = data;
    const struct pc_call_stacks *stacks = self->stacks;
    if (item) {
        PC_TRY(pc_slots_grow(&self->functions.slots, 2 * pc_names_count(&stacks->names) + 1));
        return pc_names_sorted(&self->session, &stacks->names, &self->sorted_names);
    }
    PC_TRY(pc_new(&self->steps, stacks->nodes.count + 1));
    pc_populate(self->steps, stacks->nodes.count * sizeof *self->steps);
    PC_TRY(pc_vector_reserve(&self->chains, stacks->frames.count + 1));
    while (self->chains.count <= stacks->frames.count)
        self->chains.items[self->chains.count++] = (struct inline_chain){.link.frame = UINT32_MAX};
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++)
        PC_TRY(find_chain(self, stack));
    return NULL;
}

static struct profconv_error *put_location(struct writer *self, size_t id)
{
    const struct pc_call_stacks *stacks = self->stacks;
    struct pc_call_link link = self->chains.items[self->locations.items[id - 1]].link;
    const struct pc_call_frame *frame = &stacks->frames.items[link.frame].key;
    struct profconv_sink *message = &self->message;
    put_number(message, PC_PPROF_ID, id);
    put_number(message, PC_LOCATION_MAPPING, frame->mapping);
    put_number(message, PC_LOCATION_ADDRESS, frame->address);
    for (;; link = self->chains.items[link.caller].link) {
        frame = &stacks->frames.items[link.frame].key;
        struct function *function = NULL;
        PC_TRY(functions_insert(
            &self->functions,
            (struct function_key){frame->function, frame->file, frame->first_line}, &function));
        /* A line is too short for its length to take a second byte. */
        put_length(message, PC_LOCATION_LINE, 0);
        size_t start = message->used;
        put_number(message, PC_LINE_FUNCTION, (uint64_t)(function - self->functions.items) + 1);
        put_number(message, PC_LINE_NUMBER, frame->line);
        pc_buffer_patch(message, start - 1, &(uint8_t){(uint8_t)(message->used - start)}, 1);
        uint8_t *details = &self->mapping_details[frame->mapping];
        if (!(*details & HAS_FUNCTIONS) && !pc_is_unknown_code(stacks, frame->function))
            *details |= HAS_FUNCTIONS;
        *details |= frame->line ? HAS_LINES : 0;
        if (!link.caller)
            break;
    }
    put_delimited(self->file, PC_PPROF_LOCATION, message);
    return NULL;
}

static void put_labels(struct writer *self, uint32_t list)
{
    while (list) {
        struct pc_label label = self->stacks->labels.items[list - 1].key;
        put_number(&self->part, PC_LABEL_KEY, string_of_text(self, label.key));
        put_number(&self->part, PC_LABEL_TEXT, string_of_text(self, label.text));
        put_number(&self->part, PC_LABEL_NUMBER, (uint64_t)label.number);
        put_number(&self->part, PC_LABEL_UNIT, string_of_text(self, label.measure));
        put_delimited(&self->message, PC_SAMPLE_LABEL, &self->part);
        list = label.next;
    }
}

static struct profconv_error *put_sample(struct writer *self, size_t id)
{
    pc_call_stack stack = (pc_call_stack)id;
    if (!pc_call_stack_has_weight(self->stacks, stack))
        return NULL;
    for (pc_call_stack at = stack; at; at = self->steps[at].caller) {
        struct inline_chain *chain = &self->chains.items[self->steps[at].chain];
        if (!chain->location) {
            PC_TRY(pc_vector_push(&self->locations, self->steps[at].chain));
            chain->location = (uint32_t)self->locations.count;
        }
        pc_put_uleb(&self->part, chain->location);
    }
    put_delimited(&self->message, PC_SAMPLE_LOCATIONS, &self->part);
    for (size_t unit = 0; unit < self->stacks->unit_count; unit++) {
        uint64_t weight = pc_call_weights(self->stacks, stack)[unit];
        if (weight > INT64_MAX)
            return pc_error(LIMIT,
                            "a weight of %" PRIu64
                            " exceeds pprof's limit of 2^63 - 1; write folded stacks instead",
                            weight);
        pc_put_uleb(&self->part, weight);
    }
    put_delimited(&self->message, PC_SAMPLE_VALUES, &self->part);
    if (self->stacks->labels.count)
        put_labels(self, pc_call_frame_of(self->stacks, stack)->labels);
    put_delimited(self->file, PC_PPROF_SAMPLE, &self->message);
    return NULL;
}

static struct profconv_error *put_mapping(struct writer *self, size_t id)
{
    struct pc_code_mapping mapping = self->stacks->mappings.items[id - 1].key;
    struct profconv_sink *message = &self->message;
    put_number(message, PC_PPROF_ID, id);
    put_number(message, PC_MAPPING_START, mapping.start);
    put_number(message, PC_MAPPING_LIMIT, mapping.limit);
    put_number(message, PC_MAPPING_OFFSET, mapping.offset);
    put_number(message, PC_MAPPING_FILE, string_of_text(self, mapping.path));
    put_number(message, PC_MAPPING_BUILD_ID, string_of_text(self, mapping.build_id));
    put_number(message, PC_MAPPING_HAS_FUNCTIONS, self->mapping_details[id] & HAS_FUNCTIONS);
    for (unsigned field = PC_MAPPING_HAS_FILES; field <= PC_MAPPING_HAS_INLINE_FRAMES; field++)
        put_number(message, field, (self->mapping_details[id] & HAS_LINES) != 0);
    put_delimited(self->file, PC_PPROF_MAPPING, message);
    return NULL;
}

/* In order, mangled names compress to half the size. */
static struct profconv_error *add_names(struct writer *self, size_t id)
{
    (void)id;
    const struct pc_names *names = &self->stacks->names;
    for (size_t i = 0; i < self->functions.count; i++)
        self->string_of_name[self->functions.items[i].key.name] = UINT32_MAX;
    for (size_t i = 0; i < pc_names_count(names); i++) {
        pc_name name = self->sorted_names[i];
        if (self->string_of_name[name])
            self->string_of_name[name] =
                add_string(self, (struct string){pc_name_text(names, name), name});
    }
    return NULL;
}

/* pprof demangles a name that is the same as the linkage name. */
static struct profconv_error *put_function(struct writer *self, size_t id)
{
    struct function_key function = self->functions.items[id - 1].key;
    uint32_t name = self->string_of_name[function.name];
    put_number(&self->message, PC_PPROF_ID, id);
    put_number(&self->message, PC_FUNCTION_NAME, name);
    put_number(&self->message, PC_FUNCTION_LINKAGE_NAME, name);
    put_number(&self->message, PC_FUNCTION_FILE, string_of_text(self, function.file));
    put_number(&self->message, PC_FUNCTION_FIRST_LINE, function.first_line);
    put_delimited(self->file, PC_PPROF_FUNCTION, &self->message);
    return NULL;
}

static struct profconv_error *put_settings(struct writer *self, size_t id)
{
    (void)id;
    const struct pc_call_stacks *stacks = self->stacks;
    struct profconv_sink *file = self->file;
    put_number(file, PC_PPROF_DROP_FRAMES, string_of_text(self, stacks->drop_frames));
    put_number(file, PC_PPROF_KEEP_FRAMES, string_of_text(self, stacks->keep_frames));
    put_number(file, PC_PPROF_TIME, stacks->start_time);
    put_number(file, PC_PPROF_DURATION, pc_min(stacks->duration, INT64_MAX));
    put_unit(self, PC_PPROF_PERIOD_TYPE, stacks->period_unit);
    put_number(file, PC_PPROF_PERIOD, stacks->period);
    put_number(file, PC_PPROF_DEFAULT_TYPE,
               string_of_text(self, stacks->units[stacks->main_unit].name));
    for (size_t i = 0; i < stacks->comments.count; i++)
        put_number(file, PC_PPROF_COMMENT,
                   string_of_text(self, (pc_text_id)stacks->comments.items[i].key));
    if (stacks->is_estimate)
        put_number(
            file, PC_PPROF_COMMENT,
            add_string(self, (struct string){.text = pc_text_of(PC_PPROF_ESTIMATE_COMMENT)}));
    put_length(file, PC_PPROF_STRING, 0);
    return NULL;
}

/* The strings come last, so that a file which is cut anywhere lacks one that it needs. */
static struct profconv_error *put_next(void *data, size_t wanted, struct profconv_sink *file)
{
    struct writer *self = data;
    const struct pc_call_stacks *stacks = self->stacks;
    const struct {
        const size_t *count;
        struct profconv_error *(*put)(struct writer *self, size_t id);
    } sections[] = {
        {&stacks->unit_count, put_sample_type},
        {&stacks->nodes.count, put_sample},
        {&self->locations.count, put_location},
        {&stacks->mappings.count, put_mapping},
        {&(size_t){1}, add_names},
        {&self->functions.count, put_function},
        {&(size_t){1}, put_settings},
        {&self->strings.count, put_string},
    };
    self->file = file;
    for (; self->section < PC_COUNT_OF(sections); self->section++, self->done = 0) {
        while (self->done < *sections[self->section].count) {
            if (file->used >= wanted)
                return NULL;
            PC_TRY(sections[self->section].put(self, ++self->done));
        }
    }
    return NULL;
}

struct profconv_error *pc_write_pprof(const struct profconv_session *session,
                                      const struct profconv_profile *from,
                                      const struct profconv_write_options *options,
                                      struct profconv_sink *sink)
{
    (void)options;
    const struct pc_call_stacks *stacks = from->call_stacks;
    PC_CLEANUP(writer_deinit) struct writer self = {pc_single_threaded(session), .stacks = stacks};
    PC_TRY(pc_new(&self.string_of_text, pc_names_count(&stacks->texts)));
    PC_TRY(pc_new(&self.string_of_name, pc_names_count(&stacks->names)));
    PC_TRY(pc_vector_reserve(&self.strings,
                             pc_names_count(&stacks->texts) + pc_names_count(&stacks->names) + 1));
    PC_TRY(pc_new(&self.mapping_details, stacks->mappings.count + 1));
    PC_TRY(pc_for_each(session, 2, find_chains_or_sort_names, &self));
    return pc_put_gzipped(session, put_next, &self, sink);
}
