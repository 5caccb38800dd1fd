#include "symbolize/heap_modules.h"

#include "support/io/sink.h"

enum { PAGE = 4096, MAX_LISTED_LIBRARIES = 12 };

void pc_put_build_id(struct profconv_sink *sink, const uint8_t *id, size_t size)
{
    pc_put_string(sink, size ? "build ID " : "no build ID");
    pc_put_hex_bytes(sink, id, size);
}

/* Without build IDs, a segment is recognized by its offset in the file and its size. */
static bool has_shape_of(const struct pc_raw_process *process, const struct pc_raw_segment *segment,
                         const struct pc_segment *loaded, uint64_t *ret_bias)
{
    uint64_t size = segment->end - segment->start;
    if (process->version >= PC_RAW_HEAP_VERSION_WITH_BUILD_IDS) {
        *ret_bias = segment->offset;
        return segment->start - segment->offset == loaded->address && size == loaded->memory_size;
    }
    /* These are the kernel's mappings, of whole pages. */
    uint64_t lead = loaded->address % PAGE;
    uint64_t loaded_size = lead + loaded->memory_size;
    *ret_bias = segment->start - (loaded->address - lead);
    return segment->offset == loaded->offset - lead &&
           size == loaded_size + pc_padding(loaded_size, PAGE);
}

static bool holds(const struct pc_raw_process *process, const struct pc_raw_segment *segment,
                  const struct profconv_binary *binary, uint64_t *ret_bias)
{
    size_t id_size = 0;
    const uint8_t *id = profconv_binary_build_id(binary, &id_size);
    if (process->version >= PC_RAW_HEAP_VERSION_WITH_BUILD_IDS &&
        (id_size || segment->build_id_size)) {
        *ret_bias = segment->offset;
        return id_size && id_size == segment->build_id_size &&
               memcmp(id, segment->build_id, id_size) == 0;
    }
    const struct pc_layout *layout = pc_binary_layout(binary);
    for (size_t i = 0; i < layout->segment_count; i++) {
        if (layout->segments[i].executable &&
            has_shape_of(process, segment, &layout->segments[i], ret_bias) &&
            (layout->is_position_independent || *ret_bias == 0))
            return true;
    }
    return false;
}

/* Returns whether the binary is in the process. */
static bool claim_segments(const struct pc_raw_process *process,
                           const struct profconv_binary *binary, struct pc_module *modules)
{
    bool is_found = false;
    for (size_t i = 0; i < process->segment_count; i++) {
        uint64_t bias = 0;
        if (holds(process, &process->segments[i], binary, &bias)) {
            modules[i].binary = binary;
            modules[i].bias = bias;
            is_found = true;
        }
    }
    return is_found;
}

/* The program's segment comes first. */
static void put_unclaimed(struct profconv_sink *text, const struct pc_raw_process *process,
                          const struct pc_module *modules)
{
    const struct pc_raw_segment *segments = process->segments;
    if (!modules[0].binary) {
        pc_put_string(text, "the profiled program has ");
        pc_put_build_id(text, segments[0].build_id, segments[0].build_id_size);
        return;
    }
    pc_put_string(text, "the program's other libraries have");
    for (size_t i = 1, listed = 0; i < process->segment_count; i++) {
        if (modules[i].binary || listed++ >= MAX_LISTED_LIBRARIES)
            continue;
        pc_put_string(text, listed == 1 ? " " : ", ");
        pc_put_build_id(text, segments[i].build_id, segments[i].build_id_size);
    }
}

static struct profconv_error *foreign_binary(const struct pc_raw_process *process,
                                             const struct pc_module *modules,
                                             const struct profconv_binary *binary)
{
    size_t id_size = 0;
    const uint8_t *id = profconv_binary_build_id(binary, &id_size);
    PC_BUFFER(text);
    if (process->version < PC_RAW_HEAP_VERSION_WITH_BUILD_IDS ||
        (id_size == 0 && process->segments[0].build_id_size == 0)) {
        pc_put_string(&text, "has code of another size than any that the profiled program had");
    } else {
        pc_put_string(&text, "has ");
        pc_put_build_id(&text, id, id_size);
        pc_put_string(&text, ", but ");
        put_unclaimed(&text, process, modules);
    }
    PC_TRY(pc_sink_check(&text));
    return pc_error(MISMATCH, "%s %.*s; give the build that was profiled",
                    profconv_binary_path(binary), (int)text.used, text.bytes);
}

/* A merge may be given the programs of all its inputs, so a second program is no mistake. A library
 * that does not fit would cut frames out of every stack through it. */
static struct profconv_error *refuse_unless_spare(const struct profconv_session *session,
                                                  const struct pc_raw_process *process,
                                                  const struct profconv_binary *binary,
                                                  struct pc_module *modules)
{
    struct pc_cursor interpreter = {0};
    PC_TRY(pc_binary_section(binary, ".interp", &interpreter));
    bool is_program =
        pc_cursor_left(&interpreter) || !pc_binary_layout(binary)->is_position_independent;
    if (is_program && modules[0].binary)
        return NULL;
    PC_TRY(pc_unless_forced(session, foreign_binary(process, modules, binary)));
    if (!modules[0].binary) {
        bool is_moved = pc_binary_layout(binary)->is_position_independent;
        const struct pc_raw_segment *program = &process->segments[0];
        uint64_t bias = process->version >= PC_RAW_HEAP_VERSION_WITH_BUILD_IDS
                            ? program->offset
                            : program->start - pc_binary_layout(binary)->preferred_base;
        modules[0].binary = binary;
        modules[0].bias = is_moved ? bias : 0;
    }
    return NULL;
}

static struct profconv_error *no_binary(const struct pc_raw_segment *program)
{
    PC_BUFFER(text);
    if (program->build_id_size) {
        pc_put_string(&text, ", which has ");
        pc_put_build_id(&text, program->build_id, program->build_id_size);
    }
    PC_TRY(pc_sink_check(&text));
    return pc_error(UNSUPPORTED,
                    "a raw heap profile holds only addresses; name the profiled "
                    "program in `job.binary_paths`%.*s",
                    (int)text.used, pc_buffer_text(&text).bytes);
}

static int compare_modules(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pc_module *first = a;
    const struct pc_module *second = b;
    return first->start != second->start ? PC_COMPARE(first->start, second->start)
                                         : PC_COMPARE(first->segment, second->segment);
}

struct profconv_error *pc_find_modules(const struct profconv_session *session,
                                       const struct pc_raw_process *process,
                                       const struct profconv_binary *const *binaries,
                                       size_t binary_count, struct pc_module **ret)
{
    if (process->segment_count == 0)
        return pc_error(MALFORMED, "the dump lists no code that its addresses could lie in");
    if (binary_count == 0)
        return no_binary(&process->segments[0]);
    PC_FREED struct pc_module *modules = NULL;
    PC_FREED bool *is_found = NULL;
    PC_TRY(pc_new(&modules, process->segment_count));
    PC_TRY(pc_new(&is_found, binary_count));
    for (size_t i = 0; i < binary_count; i++)
        is_found[i] = claim_segments(process, binaries[i], modules);
    for (size_t i = 0; i < binary_count; i++) {
        if (!is_found[i])
            PC_TRY(refuse_unless_spare(session, process, binaries[i], modules));
        else if (!pc_binary_layout(binaries[i])->has_debug_info)
            PC_TRY(pc_unless_forced(
                session, pc_error(EMPTY,
                                  "%s has no debug information; build it with -gmlt "
                                  "-fdebug-info-for-profiling, or give `binary.debug_binary`",
                                  profconv_binary_path(binaries[i]))));
    }
    for (size_t i = 0; i < process->segment_count; i++) {
        modules[i].start = process->segments[i].start;
        modules[i].segment = &process->segments[i];
    }
    pc_sort(modules, process->segment_count, sizeof *modules, compare_modules, NULL);
    *ret = pc_take(&modules);
    return NULL;
}
