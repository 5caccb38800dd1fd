/* Printing a heap profile as YAML, in LLVM's layout. */
#include "memprof/yaml.h"
#include "model/heap/listing.h"
#include "support/text/canonical_name.h"
#include "yaml/writer.h"

enum { WRAP_COLUMN = 80, MAX_KEPT_FRAMES = 1 << 15 };

struct printer {
    const struct pc_heap *heap;
    enum pc_memprof_yaml_style style;
    /* Nearly all of the output is the same frames over and over, so the lines of the first are
     * kept. */
    struct profconv_sink kept;
    size_t kept_count;
    size_t *starts; /* of each line, and the end of the last */
    struct field_line {
        char start[64]; /* all before the value */
        size_t length;
    } fields[PC_HEAP_FIELD_COUNT + 1];
};

static void printer_deinit(struct printer *printer)
{
    pc_buffer_deinit(&printer->kept);
    free(printer->starts);
}

static void put_function(const struct printer *printer, struct profconv_sink *sink, pc_name name)
{
    const struct pc_names *names = &printer->heap->names;
    struct pc_text text = pc_name_text(names, name);
    /* A reader would take the suffix off, and arrive at another GUID. */
    if (printer->style == PC_YAML_FOR_EDITING && pc_canonical_name(text).length == text.length &&
        pc_yaml_put_name(sink, names, name))
        return;
    pc_put_string(sink, "0x");
    pc_put_hex(sink, pc_name_guid(names, name));
}

static void put_frame_line(const struct printer *printer, struct profconv_sink *sink,
                           struct pc_heap_frame frame)
{
    static const char start[] = "          - ";
    pc_put_string(sink, start);
    struct pc_yaml_flow flow = pc_yaml_flow_open(
        sink, '{', strlen(start), printer->style == PC_YAML_AS_LLVM ? WRAP_COLUMN : SIZE_MAX);
    pc_yaml_flow_next(&flow);
    pc_put_string(sink, "Function: ");
    put_function(printer, sink, frame.function);
    pc_yaml_flow_next(&flow);
    pc_put_string(sink, "LineOffset: ");
    pc_put_decimal(sink, frame.line_offset);
    pc_yaml_flow_next(&flow);
    pc_put_string(sink, "Column: ");
    pc_put_decimal(sink, frame.column);
    pc_yaml_flow_next(&flow);
    pc_put_string(sink, frame.is_inline ? "IsInlineFrame: true" : "IsInlineFrame: false");
    pc_yaml_flow_close(&flow);
}

static struct profconv_error *keep_frame_lines(struct printer *printer)
{
    const struct pc_heap_frames *frames = &printer->heap->stacks.frames;
    printer->kept_count = pc_min(frames->count, MAX_KEPT_FRAMES);
    PC_TRY(pc_new(&printer->starts, printer->kept_count + 1));
    for (size_t i = 0; i < printer->kept_count; i++) {
        put_frame_line(printer, &printer->kept, frames->items[i].key);
        printer->starts[i + 1] = printer->kept.used;
    }
    return pc_sink_check(&printer->kept);
}

static void put_stack(const struct printer *printer, profconv_heap_stack stack,
                      struct profconv_sink *sink)
{
    const struct pc_stacks *stacks = &printer->heap->stacks;
    for (; stack; stack = pc_stack_callers(stacks, stack)) {
        uint32_t frame = pc_stack_frame_id(stacks, stack);
        if (frame < printer->kept_count)
            pc_put(sink, printer->kept.bytes + printer->starts[frame],
                   printer->starts[frame + 1] - printer->starts[frame]);
        else
            put_frame_line(printer, sink, pc_stack_frame(stacks, stack));
    }
}

/* Starts a line with `lead`, and a key whose value follows on it. Returns that value's column. */
static size_t put_key(struct profconv_sink *sink, const char *lead, const char *key)
{
    pc_put_string(sink, lead);
    return strlen(lead) + pc_yaml_put_key(sink, key);
}

static struct pc_yaml_flow open_list(struct profconv_sink *sink, const char *lead, const char *key)
{
    return pc_yaml_flow_open(sink, '[', put_key(sink, lead, key), WRAP_COLUMN);
}

static struct profconv_error *keep_field_lines(struct printer *printer)
{
    PC_BUFFER(start);
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        start.used = 0;
        put_key(&start, "          ", pc_heap_field_names[field - 1]);
        PC_TRY(pc_sink_check(&start));
        memcpy(printer->fields[field].start, start.bytes, start.used);
        printer->fields[field].length = start.used;
    }
    return NULL;
}

static void put_allocation(const void *data, struct pc_heap_allocation allocation,
                           struct profconv_sink *sink)
{
    const struct printer *printer = data;
    const struct pc_heap *heap = printer->heap;
    pc_put_string(sink, "      - Callstack:\n");
    put_stack(printer, allocation.stack, sink);
    pc_put_string(sink, "        MemInfoBlock:\n");
    for (uint32_t fields = heap->fields; fields;) {
        unsigned field = pc_take_heap_field(&fields);
        const struct field_line *line = &printer->fields[field];
        char *room = pc_sink_reserve(sink, sizeof line->start);
        if (!room)
            return;
        memcpy(room, line->start, sizeof line->start);
        sink->used += line->length;
        pc_put_decimal(sink, pc_heap_get(&heap->blocks.items[allocation.block], field));
        pc_put_char(sink, '\n');
    }
}

static void put_call(const void *data, const struct pc_heap_call *call, struct profconv_sink *sink)
{
    const struct printer *printer = data;
    pc_put_string(sink, "      - Frames:\n");
    put_stack(printer, call->stack, sink);
    if (call->callees.count == 0)
        return;
    struct pc_yaml_flow flow = open_list(sink, "        ", "CalleeGuids");
    for (size_t i = 0; i < call->callees.count; i++) {
        pc_yaml_flow_next(&flow);
        put_function(printer, sink, call->callees.items[i]);
    }
    pc_yaml_flow_close(&flow);
}

static void put_head(const void *printer, const struct pc_heap_record *record,
                     struct profconv_sink *sink)
{
    put_key(sink, "  - ", "GUID");
    put_function(printer, sink, record->function);
    pc_put_char(sink, '\n');
}

static void put_text_line(struct profconv_sink *sink, const char *lead, const char *key,
                          const char *text)
{
    put_key(sink, lead, key);
    pc_yaml_put_text(sink, pc_text_of(text));
    pc_put_char(sink, '\n');
}

static void put_sampled_record(struct profconv_sink *sink, struct profconv_data_access access)
{
    if (access.symbol) {
        put_text_line(sink, "    - ", "Symbol", access.symbol);
    } else {
        pc_put_string(sink, "    - ");
        pc_yaml_put_number_line(sink, 0, "Hash", access.literal_hash);
    }
    pc_yaml_put_number_line(sink, 6, "AccessCount", access.count);
    if (access.location_count)
        pc_put_string(sink, "      Locations:\n");
    for (size_t i = 0; i < access.location_count; i++) {
        put_text_line(sink, "        - ", "FileName", access.locations[i].file);
        pc_yaml_put_number_line(sink, 10, "Line", access.locations[i].line);
    }
}

/* Orders keys as numbers or, given `strings`, as the texts that they stand for. */
static int compare_keys(const void *a, const void *b, void *strings)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return strings ? pc_name_compare(strings, (pc_name)first, (pc_name)second)
                   : PC_COMPARE(first, second);
}

static struct profconv_error *sorted_keys(const struct pc_map *set, const struct pc_names *strings,
                                          uint64_t **ret)
{
    PC_TRY(pc_new(ret, set->count));
    for (size_t i = 0; i < set->count; i++)
        (*ret)[i] = set->items[i].key;
    pc_sort(*ret, set->count, sizeof **ret, compare_keys, pc_unconst(strings));
    return NULL;
}

static struct profconv_error *put_data_access(struct profconv_sink *sink,
                                              const struct pc_data_access *access)
{
    PC_FREED uint64_t *symbols = NULL;
    PC_FREED uint64_t *hashes = NULL;
    PC_TRY(sorted_keys(&access->cold_symbols, &access->strings, &symbols));
    PC_TRY(sorted_keys(&access->cold_literals, NULL, &hashes));

    pc_put_string(sink, "DataAccessProfiles:\n");
    if (access->records.count)
        pc_put_string(sink, "  SampledRecords:\n");
    for (size_t i = 0; i < access->records.count; i++)
        put_sampled_record(sink, pc_data_access_at(access, i));
    if (access->cold_symbols.count)
        pc_put_string(sink, "  KnownColdSymbols:\n");
    for (size_t i = 0; i < access->cold_symbols.count; i++) {
        pc_put_string(sink, "    - ");
        pc_yaml_put_text(sink, pc_data_string(access, symbols[i]));
        pc_put_char(sink, '\n');
    }
    if (access->cold_literals.count == 0)
        return NULL;
    struct pc_yaml_flow flow = open_list(sink, "  ", "KnownColdStrHashes");
    for (size_t i = 0; i < access->cold_literals.count; i++) {
        pc_yaml_flow_next(&flow);
        pc_put_decimal(sink, hashes[i]);
    }
    pc_yaml_flow_close(&flow);
    return NULL;
}

struct profconv_error *pc_memprof_yaml_print(const struct profconv_session *session,
                                             const struct pc_heap *heap,
                                             enum pc_memprof_yaml_style style,
                                             struct profconv_sink *sink)
{
    PC_CLEANUP(printer_deinit) struct printer printer = {.heap = heap, .style = style};
    PC_TRY(keep_frame_lines(&printer));
    PC_TRY(keep_field_lines(&printer));
    bool has_data_access = !pc_data_access_is_empty(&heap->data_access);
    pc_put_string(sink, "---\n");
    if (heap->records.count)
        pc_put_string(sink, "HeapProfileRecords:\n");
    else if (!has_data_access)
        pc_put_string(sink, style == PC_YAML_AS_LLVM ? "{}\n" : "HeapProfileRecords: []\n");
    PC_TRY(pc_put_heap_listing(
        session, &(struct pc_heap_listing){heap, &printer, put_head, put_allocation, put_call},
        sink));
    if (has_data_access)
        PC_TRY(put_data_access(sink, &heap->data_access));
    pc_put_string(sink, "...\n");
    return NULL;
}
