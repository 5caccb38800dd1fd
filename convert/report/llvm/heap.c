/* What `llvm-profdata show --memory` prints: YAML, or for a raw profile a listing of its own. */
#include "memprof/yaml.h"
#include "model/heap/listing.h"
#include "model/raw_heap/raw_heap.h"
#include "report/figures/heap_overview.h"
#include "report/kinds.h"
#include "support/io/sink.h"

static void put_number(struct profconv_sink *sink, const char *lead, uint64_t value)
{
    pc_put_string(sink, lead);
    pc_put_decimal(sink, value);
    pc_put_char(sink, '\n');
}

static struct profconv_error *put_summary(struct profconv_sink *sink, const struct pc_heap *heap)
{
    static const char *const labels[PC_HEAP_FIGURE_COUNT] = {
        "#   Total contexts: ",
        "#   Total cold contexts: ",
        "#   Total hot contexts: ",
        "#   Maximum cold context total size: ",
        "#   Maximum warm context total size: ",
        "#   Maximum hot context total size: ",
    };
    struct pc_heap_summary summary = heap->stored_summary;
    if (!heap->has_stored_summary)
        PC_TRY(pc_heap_summarize(heap, &summary));
    pc_put_string(sink, "---\n# MemProfSummary:\n");
    for (size_t i = 0; i < PC_HEAP_FIGURE_COUNT; i++)
        put_number(sink, labels[i], summary.figures[i]);

    const struct pc_data_access *access = &heap->data_access;
    if (!pc_data_access_is_empty(access)) {
        put_number(sink, "#   Num hot symbols and string literals: ", access->records.count);
        put_number(sink, "#   Num known cold symbols: ", access->cold_symbols.count);
        put_number(sink, "#   Num known cold string literals: ", access->cold_literals.count);
    }
    return NULL;
}

static struct profconv_error *put_raw_counts(struct profconv_sink *sink, const struct pc_heap *heap,
                                             const struct pc_raw_heap *raw)
{
    PC_FREED bool *is_used = NULL;
    PC_TRY(pc_new(&is_used, heap->blocks.count));
    uint64_t segments = 0;
    uint64_t sites = 0;
    uint64_t functions = 0;
    uint64_t contexts = 0;
    for (size_t i = 0; i < raw->processes.count; i++)
        segments += raw->processes.items[i].segment_count;
    for (size_t i = 0; i < heap->records.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        sites += record->allocations.count;
        functions += record->allocations.count > 0;
        for (size_t j = 0; j < record->allocations.count; j++) {
            contexts += !is_used[record->allocations.items[j].block];
            is_used[record->allocations.items[j].block] = true;
        }
    }
    pc_put_string(sink, "MemprofProfile:\n  Summary:\n");
    put_number(sink, "    Version: ", raw->processes.items[0].version);
    put_number(sink, "    NumSegments: ", segments);
    put_number(sink, "    NumMibInfo: ", sites);
    put_number(sink, "    NumAllocFunctions: ", functions);
    put_number(sink, "    NumStackOffsets: ", contexts);
    return NULL;
}

static void put_segment(struct profconv_sink *sink, const struct pc_raw_segment *segment)
{
    pc_put_string(sink, segment->build_id_size ? "  -\n    BuildId: " : "  -\n    BuildId: <None>");
    pc_put_hex_bytes(sink, segment->build_id, segment->build_id_size);
    pc_printf(sink,
              "\n    Start: 0x%" PRIX64 "\n    End: 0x%" PRIX64 "\n    Offset: 0x%" PRIX64 "\n",
              segment->start, segment->end, segment->offset);
}

/* Each frame comes after `lead`. */
static void put_frames(struct profconv_sink *sink, const struct pc_heap *heap,
                       profconv_heap_stack stack, const char *lead)
{
    for (; stack; stack = pc_stack_callers(&heap->stacks, stack)) {
        struct pc_heap_frame frame = pc_stack_frame(&heap->stacks, stack);
        struct profconv_name name = pc_public_name(&heap->names, frame.function);
        pc_put_string(sink, lead);
        put_number(sink, "      -\n        Function: ", name.guid);
        pc_put_string(sink, "        SymbolName: ");
        pc_put_string(sink, name.text ? name.text : "<None>");
        put_number(sink, "\n        LineOffset: ", frame.line_offset);
        put_number(sink, "        Column: ", frame.column);
        put_number(sink, "        Inline: ", frame.is_inline);
    }
}

static void put_block(struct profconv_sink *sink, const struct profconv_profile *profile,
                      uint32_t id)
{
    const struct pc_heap_block *block = &profile->heap->blocks.items[id];
    pc_put_string(sink, "      MemInfoBlock:\n");
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        pc_put_string(sink, "        ");
        pc_put_string(sink, pc_heap_field_names[field - 1]);
        put_number(sink, ": ", pc_heap_get(block, field));
    }
    const struct pc_raw_heap *raw = profile->raw_heap;
    const uint64_t *histogram = id < raw->contexts.count ? raw->contexts.items[id].histogram : NULL;
    if (!histogram)
        return;
    pc_put_string(sink, "        AccessHistogramValues:");
    for (size_t i = 0; i < pc_heap_get(block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE); i++) {
        pc_put_char(sink, ' ');
        pc_put_decimal(sink, histogram[i]);
    }
    pc_put_char(sink, '\n');
}

static void put_raw_head(const void *profile, const struct pc_heap_record *record,
                         struct profconv_sink *sink)
{
    (void)profile;
    put_number(sink, "  -\n    FunctionGUID: ", record->key);
}

static void put_raw_allocation(const void *data, struct pc_heap_allocation allocation,
                               struct profconv_sink *sink)
{
    const struct profconv_profile *profile = data;
    pc_put_string(sink, "    -\n      Callstack:\n");
    put_frames(sink, profile->heap, allocation.stack, "");
    put_block(sink, profile, allocation.block);
}

static void put_raw_call(const void *data, const struct pc_heap_call *call,
                         struct profconv_sink *sink)
{
    const struct profconv_profile *profile = data;
    put_frames(sink, profile->heap, call->stack, "    -\n");
}

static struct profconv_error *put_raw_listing(const struct profconv_session *session,
                                              const struct profconv_profile *profile,
                                              struct profconv_sink *sink)
{
    const struct pc_raw_heap *raw = profile->raw_heap;
    PC_TRY(put_raw_counts(sink, profile->heap, raw));
    pc_put_string(sink, "  Segments:\n");
    for (size_t i = 0; i < raw->processes.count; i++) {
        for (size_t j = 0; j < raw->processes.items[i].segment_count; j++)
            put_segment(sink, &raw->processes.items[i].segments[j]);
    }
    pc_put_string(sink, "  Records:\n");
    struct pc_heap_listing listing = {profile->heap, profile, put_raw_head, put_raw_allocation,
                                      put_raw_call};
    return pc_put_heap_listing(session, &listing, sink);
}

struct profconv_error *pc_show_heap_as_llvm(const struct profconv_session *session,
                                            const struct profconv_profile *profile,
                                            const struct profconv_show_options *options,
                                            struct profconv_sink *sink)
{
    if (options->print->json)
        return pc_error(
            USAGE,
            "LLVM's listing of a heap profile is YAML; for JSON leave out `print.llvm_kind`");
    PC_TRY(pc_require_symbolized_heap(profile));
    PC_TRY(put_summary(sink, profile->heap));
    return profile->raw_heap ? put_raw_listing(session, profile, sink)
                             : pc_memprof_yaml_print(session, profile->heap, PC_YAML_AS_LLVM, sink);
}
