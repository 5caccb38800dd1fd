#include "symbolize/vtables.h"

#include "model/trace/tasks.h"
#include "perf_script/line.h"
#include "support/io/files.h"
#include "support/io/lines.h"
#include "unwind/processes.h"
#include "unwind/targets.h"

struct reader {
    const struct profconv_binary *binary;
    struct pc_targets targets; /* the binary alone */
    const struct pc_symbol *symbols;
    size_t symbol_count;
    struct pc_line_reader lines;
    struct pc_tasks tasks;
    struct pc_arena build_ids;
    struct pc_vtable_loads *loads;
};

static void reader_deinit(struct reader *reader)
{
    pc_line_reader_deinit(&reader->lines);
    pc_targets_deinit(&reader->targets);
    pc_tasks_deinit(&reader->tasks);
    pc_arena_deinit(&reader->build_ids);
}

struct access {
    int32_t pid;
    uint64_t instruction, data;
};

/* "(IP, 0x4002): 34/34: 0x2608a2 period: 233 addr: 0x3b3fb0" */
static bool parse_access(struct pc_text text, struct access *ret)
{
    const char *tasks = pc_text_find(text, "): ");
    int32_t tid = 0;
    uint64_t period = 0;
    if (!tasks)
        return false;
    text = pc_text_between(tasks + strlen("): "), text.bytes + text.length);
    return pc_take_task(&text, &ret->pid) && pc_take_prefix(&text, "/") &&
           pc_take_task(&text, &tid) && pc_take_prefix(&text, ": ") &&
           pc_take_number(&text, &ret->instruction) && pc_take_prefix(&text, " period: ") &&
           pc_take_decimal(&text, &period) && pc_take_prefix(&text, " addr: ") &&
           pc_take_number(&text, &ret->data);
}

/* False for an address outside the binary. */
static bool to_link_address(const struct reader *reader, const struct profconv_address_space *space,
                            uint64_t *address)
{
    const struct pc_layout *layout = pc_binary_layout(reader->binary);
    const struct profconv_mapping *mapping = profconv_address_space_find(space, *address).mapping;
    if (!mapping)
        return !layout->is_position_independent;
    struct pc_file file = {.recorded = *mapping->file};
    pc_targets_identify(&reader->targets, &file);
    if (!file.target)
        return false;
    uint64_t offset = *address - mapping->start + mapping->offset;
    for (size_t i = 0; i < layout->segment_count; i++) {
        const struct pc_segment *segment = &layout->segments[i];
        if (offset - segment->offset < segment->file_size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

/* The Itanium C++ ABI gives vtables this prefix. */
static const struct pc_symbol *vtable_at(const struct reader *reader, uint64_t address)
{
    size_t end =
        pc_symbols_from(reader->symbols, reader->symbol_count, pc_saturating_add(address, 1));
    for (size_t i = end;
         i > 0 && reader->symbols[i - 1].address == reader->symbols[end - 1].address; i--) {
        const struct pc_symbol *symbol = &reader->symbols[i - 1];
        if (address - symbol->address < symbol->size && pc_text_starts_with(symbol->name, "_ZTV"))
            return symbol;
    }
    return NULL;
}

static struct profconv_error *read_sample(struct reader *reader, struct pc_text text)
{
    struct access access;
    const struct profconv_address_space *space = NULL;
    if (!parse_access(text, &access))
        return pc_line_error(&reader->lines, MALFORMED,
                             "expected a sample as `perf report -D` prints it, not \"%.*s\"",
                             PC_QUOTE(text));
    if (pc_chooses_processes(reader->targets.options) &&
        !pc_is_chosen_pid(reader->targets.options, access.pid))
        return NULL;
    PC_TRY(pc_tasks_space(&reader->tasks, access.pid, &space));
    if (!to_link_address(reader, space, &access.data) ||
        !to_link_address(reader, space, &access.instruction))
        return NULL;
    struct pc_vtable_load_key key = {access.instruction, vtable_at(reader, access.data)};
    struct pc_vtable_load *load = NULL;
    if (!key.vtable)
        return NULL;
    PC_TRY(pc_vtable_loads_insert(reader->loads, key, &load));
    load->count++;
    return NULL;
}

static struct profconv_error *read_record(struct reader *reader, struct pc_text line)
{
    const char *start = pc_text_find(line, "PERF_RECORD_");
    if (!start)
        return NULL;
    struct pc_text text = pc_text_between(start + strlen("PERF_RECORD_"), line.bytes + line.length);
    struct pc_script_record record;
    const struct profconv_mapping *mapping = NULL;
    if (pc_text_starts_with(text, "SAMPLE("))
        return read_sample(reader, text);
    /* The dump of a record's bytes has such words too. */
    if (!pc_script_record_parse(text, &record) || !record.is_change)
        return NULL;
    PC_TRY(pc_script_decode_build_id(&reader->build_ids, &record.change.build_id));
    record.change.executable = true; /* here data must resolve as well as code */
    return pc_tasks_apply(&reader->tasks, &record.change, &mapping);
}

struct profconv_error *pc_vtable_loads_read(const struct profconv_session *session,
                                            const struct profconv_binary *binary,
                                            const struct profconv_recording_options *options,
                                            struct pc_vtable_loads *loads)
{
    if (pc_needs_process_details(options))
        return pc_error(
            USAGE,
            "`recording.data_access_trace` tells processes by their IDs alone; choose them with "
            "`recording.pids`, without `recording.commands` and `recording.with_children`");
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_TRY(profconv_source_open_file(session, options->data_access_trace, &source));
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .binary = binary,
        .targets = {.session = session, .options = options},
        .lines = pc_line_reader_over(source),
        .loads = loads,
    };
    PC_TRY(pc_targets_add_given(&reader.targets, binary));
    reader.symbols = pc_binary_symbols(binary, &reader.symbol_count);
    struct pc_text line;
    do {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_read_line(&reader.lines, &line));
        PC_TRY(read_record(&reader, line));
    } while (line.length);
    if (loads->count == 0)
        pc_warn(session,
                "%s: no sample loads from a vtable of %s; record loads with `perf record -d`, "
                "and print them with `perf report -D`",
                options->data_access_trace, pc_base_name(profconv_binary_path(binary)));
    return NULL;
}
