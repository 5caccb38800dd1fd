#include "report/readable/heap_parts.h"

static void put_lifetime(struct profconv_sink *text, const struct profconv_heap_context *context)
{
    double milliseconds = context->lifetime;
    /* A lifetime just short of the threshold must not be rounded up to it. */
    if (milliseconds < 1000)
        pc_printf(text, "lives %u ms", (unsigned)milliseconds);
    else
        pc_printf(text, "lives %s s", pc_grouped((uint64_t)(milliseconds / 1000)).text);
    pc_printf(text, " (%s %d s)", context->is_short_lived ? "under" : "at least",
              PC_COLD_LIFETIME_MS / 1000);
}

static void put_density(struct profconv_sink *text, const struct profconv_heap_context *context)
{
    double density = context->access_density;
    if (density < 100)
        pc_printf(text, "has %.3g", density);
    else
        pc_printf(text, "has %s", pc_grouped((uint64_t)density).text);
    pc_printf(text, " accesses a byte a second (%s %.2f)",
              context->is_often_accessed ? "at least" : "under", (double)PC_COLD_ACCESS_DENSITY);
}

static void put_reasons(struct profconv_sink *text, const struct profconv_heap_context *context)
{
    if (context->allocations == 0) {
        pc_put_string(text, "its AllocCount is 0");
        return;
    }
    bool tells_lifetime = context->is_cold || context->is_short_lived;
    bool tells_density = context->is_cold || context->is_often_accessed;
    if (context->sites > 1)
        pc_printf(text, "at one of its %s sites, ", pc_grouped(context->sites).text);
    pc_put_string(text, "it ");
    if (tells_lifetime)
        put_lifetime(text, context);
    if (tells_lifetime && tells_density)
        pc_put_string(text, " and ");
    if (tells_density)
        put_density(text, context);
}

void pc_add_verdict(struct pc_text_table *facts, const char *label,
                    const struct profconv_heap_context *context)
{
    PC_BUFFER(reasons);
    put_reasons(&reasons, context);
    facts->text.failed |= reasons.failed;
    pc_add_fact(facts, label, "%s: %.*s", context->is_cold ? "cold" : "not cold", (int)reasons.used,
                pc_buffer_text(&reasons).bytes);
    pc_cell_style(facts, context->is_cold ? PC_GREEN : PC_PLAIN);
}

void pc_put_heap_stack(struct profconv_sink *sink, const struct profconv_print_options *print,
                       const struct profconv_profile *profile, profconv_heap_stack stack,
                       size_t frame_limit)
{
    static const struct pc_column columns[] = {
        {NULL, PC_NUMBERS}, {NULL, PC_WORDS}, {NULL, PC_NAMES}};
    PC_TEXT_TABLE(table, print, columns);
    table.indent = 2;
    struct profconv_heap_frame frame;
    for (; frame_limit && profconv_heap_take_frame(profile, &stack, &frame); frame_limit--) {
        pc_cell_printf(&table, "%+" PRId32 ":%" PRIu32, (int32_t)frame.line_offset, frame.column);
        pc_cell_string(&table, frame.is_inline ? "inlined" : "");
        pc_cell_style(&table, PC_FAINT);
        /* A GUID is spelled as in YAML, where the reader will look for it. */
        if (frame.function.text)
            pc_cell_name(&table, frame.function);
        else
            pc_cell_printf(&table, "0x%" PRIx64, frame.function.guid);
    }
    pc_text_table_print(&table, sink);
    uint32_t left = pc_stack_depth(&profile->heap->stacks, stack);
    if (left)
        pc_printf(sink, "  and %s more frame%s\n", pc_grouped(left).text, pc_plural(left));
}

void pc_json_heap_totals(struct pc_json *json, const struct profconv_profile *profile,
                         const struct profconv_heap_totals *totals)
{
    pc_json_file(json, profile);
    pc_json_count(json, "contexts", totals->contexts);
    pc_json_count(json, "allocations", totals->allocations);
    pc_json_count(json, "allocated_bytes", totals->bytes);
    pc_json_count(json, "cold_contexts", totals->cold_contexts);
    pc_json_count(json, "cold_bytes", totals->cold_bytes);
    pc_json_count(json, "functions", totals->functions);
    pc_json_count(json, "call_sites", totals->call_sites);
    pc_json_count(json, "accessed_data", totals->accessed_data);
    pc_json_count(json, "cold_data", totals->cold_data);
}

void pc_json_heap_context(struct pc_json *json, const struct profconv_heap_context *context)
{
    pc_json_count(json, "allocated_bytes", context->bytes);
    pc_json_count(json, "allocations", context->allocations);
    pc_json_count(json, "sites", context->sites);
    pc_json_real(json, "lifetime_ms", context->lifetime);
    pc_json_real(json, "access_density", context->access_density);
    pc_json_bool(json, "short_lived", context->is_short_lived);
    pc_json_bool(json, "often_accessed", context->is_often_accessed);
    pc_json_bool(json, "cold", context->is_cold);
}

void pc_json_heap_stack(struct pc_json *json, const struct profconv_profile *profile,
                        profconv_heap_stack stack)
{
    pc_json_open_array(json, "stack");
    for (struct profconv_heap_frame frame; profconv_heap_take_frame(profile, &stack, &frame);) {
        pc_json_open_object(json, NULL);
        pc_json_name(json, frame.function);
        pc_json_count(json, "line_offset", frame.line_offset);
        pc_json_count(json, "column", frame.column);
        pc_json_bool(json, "inlined", frame.is_inline);
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}
