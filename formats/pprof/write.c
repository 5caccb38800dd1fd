/* Writing a pprof file. A location is a frame with those that are inlined into it. Locations,
 * functions and strings get their ids as the samples first need them, so none is unused. */
#include "model/call_stacks/call_stacks.h"
#include "pprof/pprof.h"
#include "support/io/compressing_sink.h"
#include "support/text/put_name.h"

struct function {
    struct function_key {
        pc_name name;
        pc_text_id file;
        uint32_t first_line;
    } key;
};
PC_DEFINE_TABLE(functions, struct function, PC_HASH_OF_BYTES, PC_SAME_BYTES);

/* The frames from one that is not inlined down to this link's. */
struct inline_chain {
    struct pc_call_link key; /* its caller is a chain's index plus one, or 0 */
    uint32_t location;       /* 0 until a sample needs it */
};
PC_DEFINE_TABLE(inline_chains, struct inline_chain, PC_HASH_OF_LINK, PC_SAME_BYTES);

struct step {
    uint32_t chain;       /* an index plus one */
    pc_call_stack caller; /* of the chain's first frame */
};

enum { HAS_FUNCTIONS = 1, HAS_LINES = 2 };

struct writer {
    const struct pc_call_stacks *stacks;
    struct profconv_sink file, strings, locations, message, part, ids;
    uint32_t string_count, location_count;
    uint32_t *string_of_text, *string_of_name; /* 0 until it is written */
    struct functions functions;
    struct inline_chains chains;
    struct step *steps;       /* by stack */
    uint8_t *mapping_details; /* by its id: HAS_FUNCTIONS and HAS_LINES */
};

static void writer_deinit(struct writer *self)
{
    struct profconv_sink *buffers[] = {&self->file,    &self->strings, &self->locations,
                                       &self->message, &self->part,    &self->ids};
    for (size_t i = 0; i < PC_COUNT_OF(buffers); i++)
        pc_buffer_deinit(buffers[i]);
    free(self->string_of_text);
    free(self->string_of_name);
    functions_deinit(&self->functions);
    inline_chains_deinit(&self->chains);
    free(self->steps);
    free(self->mapping_details);
}

static void put_number(struct profconv_sink *sink, unsigned field, uint64_t value)
{
    if (value) {
        pc_put_uleb(sink, field << 3 | PC_VARINT);
        pc_put_uleb(sink, value);
    }
}

/* Empties `content`. */
static void put_delimited(struct profconv_sink *sink, unsigned field, struct profconv_sink *content)
{
    pc_put_uleb(sink, field << 3 | PC_DELIMITED);
    pc_put_uleb(sink, content->used);
    pc_put_buffer(sink, content);
    content->used = 0;
}

/* Strings must be UTF-8, or strict readers refuse the whole file. */
static uint32_t add_string(struct writer *self, const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    PC_BUFFER(string);
    if (text.bytes)
        pc_put_printable(&string, text.bytes, text.length);
    else
        pc_put_name(&string, names, name);
    put_delimited(&self->strings, PC_PPROF_STRING, &string);
    return self->string_count++;
}

static uint32_t string_of_text(struct writer *self, pc_text_id text)
{
    if (text && !self->string_of_text[text])
        self->string_of_text[text] = add_string(self, &self->stacks->texts, text);
    return self->string_of_text[text];
}

static void put_unit(struct writer *self, unsigned field, struct pc_unit unit)
{
    put_number(&self->message, PC_TYPE_NAME, string_of_text(self, unit.name));
    put_number(&self->message, PC_TYPE_UNIT, string_of_text(self, unit.measure));
    put_delimited(&self->file, field, &self->message);
}

static struct profconv_error *find_chains(struct writer *self)
{
    const struct pc_call_stacks *stacks = self->stacks;
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++) {
        struct pc_call_link link = pc_call_node_of(stacks, stack)->key;
        struct step outer = {0, link.caller};
        if (pc_call_frame_of(stacks, stack)->is_inlined)
            outer = self->steps[link.caller];
        struct inline_chain *chain = NULL;
        PC_TRY(inline_chains_insert(&self->chains, (struct pc_call_link){outer.chain, link.frame},
                                    &chain));
        self->steps[stack] =
            (struct step){(uint32_t)(chain - self->chains.items) + 1, outer.caller};
    }
    return NULL;
}

static struct profconv_error *add_location(struct writer *self, struct inline_chain *chain)
{
    const struct pc_call_stacks *stacks = self->stacks;
    const struct pc_call_frame *frame = &stacks->frames.items[chain->key.frame].key;
    struct profconv_sink *message = &self->message;
    chain->location = ++self->location_count;
    put_number(message, PC_PPROF_ID, chain->location);
    put_number(message, PC_LOCATION_MAPPING, frame->mapping);
    put_number(message, PC_LOCATION_ADDRESS, frame->address);
    for (;; chain = &self->chains.items[chain->key.caller - 1]) {
        frame = &stacks->frames.items[chain->key.frame].key;
        struct function *function = NULL;
        PC_TRY(functions_insert(
            &self->functions,
            (struct function_key){frame->function, frame->file, frame->first_line}, &function));
        put_number(&self->part, PC_LINE_FUNCTION, (uint64_t)(function - self->functions.items) + 1);
        put_number(&self->part, PC_LINE_NUMBER, frame->line);
        put_delimited(message, PC_LOCATION_LINE, &self->part);
        bool is_named = !pc_is_unknown_code(stacks, frame->function);
        self->mapping_details[frame->mapping] |=
            (is_named ? HAS_FUNCTIONS : 0) | (frame->line ? HAS_LINES : 0);
        if (!chain->key.caller)
            break;
    }
    put_delimited(&self->locations, PC_PPROF_LOCATION, message);
    return NULL;
}

static struct profconv_error *put_sample(struct writer *self, pc_call_stack stack)
{
    struct inline_chain *chains = self->chains.items;
    for (pc_call_stack at = stack; at; at = self->steps[at].caller) {
        struct inline_chain *chain = &chains[self->steps[at].chain - 1];
        if (!chain->location)
            PC_TRY(add_location(self, chain));
        pc_put_uleb(&self->ids, chain->location);
    }
    put_delimited(&self->message, PC_SAMPLE_LOCATIONS, &self->ids);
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
    put_delimited(&self->file, PC_PPROF_SAMPLE, &self->message);
    return NULL;
}

static void put_mapping(struct writer *self, size_t id)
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
    put_delimited(&self->file, PC_PPROF_MAPPING, message);
}

/* pprof demangles a name that is the same as the linkage name. */
static void put_function(struct writer *self, size_t id)
{
    struct function_key function = self->functions.items[id - 1].key;
    uint32_t *name = &self->string_of_name[function.name];
    if (!*name)
        *name = add_string(self, &self->stacks->names, function.name);
    put_number(&self->message, PC_PPROF_ID, id);
    put_number(&self->message, PC_FUNCTION_NAME, *name);
    put_number(&self->message, PC_FUNCTION_LINKAGE_NAME, *name);
    put_number(&self->message, PC_FUNCTION_FILE, string_of_text(self, function.file));
    put_number(&self->message, PC_FUNCTION_FIRST_LINE, function.first_line);
    put_delimited(&self->file, PC_PPROF_FUNCTION, &self->message);
}

static struct profconv_error *encode(const struct profconv_session *session, struct writer *self)
{
    const struct pc_call_stacks *stacks = self->stacks;
    (void)add_string(self, &stacks->texts, 0);
    for (size_t unit = 0; unit < stacks->unit_count; unit++)
        put_unit(self, PC_PPROF_SAMPLE_TYPE, stacks->units[unit]);
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++) {
        PC_TRY(pc_check_cancelled(session));
        if (pc_call_stack_has_weight(stacks, stack))
            PC_TRY(put_sample(self, stack));
    }
    for (size_t id = 1; id <= stacks->mappings.count; id++)
        put_mapping(self, id);
    pc_put_buffer(&self->file, &self->locations);
    for (size_t id = 1; id <= self->functions.count; id++)
        put_function(self, id);
    put_number(&self->file, PC_PPROF_TIME, stacks->start_time);
    put_number(&self->file, PC_PPROF_DURATION, pc_min(stacks->duration, INT64_MAX));
    put_unit(self, PC_PPROF_PERIOD_TYPE, stacks->period_unit);
    put_number(&self->file, PC_PPROF_PERIOD, stacks->period);
    put_number(&self->file, PC_PPROF_DEFAULT_TYPE,
               string_of_text(self, stacks->units[stacks->main_unit].name));
    /* Last, so that a file which is cut anywhere lacks a string that it needs. */
    pc_put_buffer(&self->file, &self->strings);
    return pc_sink_check(&self->file);
}

struct profconv_error *pc_write_pprof(const struct profconv_session *session,
                                      const struct profconv_profile *from,
                                      const struct profconv_write_options *options,
                                      struct profconv_sink *sink)
{
    (void)options;
    const struct pc_call_stacks *stacks = from->call_stacks;
    PC_CLEANUP(writer_deinit) struct writer self = {.stacks = stacks};
    PC_TRY(pc_new(&self.string_of_text, pc_names_count(&stacks->texts)));
    PC_TRY(pc_new(&self.string_of_name, pc_names_count(&stacks->names)));
    PC_TRY(pc_new(&self.steps, stacks->nodes.count + 1));
    PC_TRY(pc_new(&self.mapping_details, stacks->mappings.count + 1));
    PC_TRY(find_chains(&self));
    PC_TRY(encode(session, &self));
    return pc_put_gzipped(sink, pc_buffer_text(&self.file));
}
