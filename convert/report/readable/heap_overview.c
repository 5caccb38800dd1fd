/* A heap profile on one screen: its totals, and its largest contexts with their verdicts. */
#include "report/readable/heap_parts.h"

static void put_facts(struct profconv_sink *sink, const struct profconv_print_options *print,
                      const struct profconv_profile *profile,
                      const struct profconv_heap_totals *totals)
{
    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    pc_add_file_fact(&facts, profile);
    pc_add_fact(&facts, "Kind", "heap profile: %s function%s with %s call site%s",
                pc_grouped(totals->functions).text, pc_plural(totals->functions),
                pc_grouped(totals->call_sites).text, pc_plural(totals->call_sites));
    pc_add_fact(&facts, "Allocated", "%s in %s allocation%s, from %s context%s",
                pc_byte_size(totals->bytes).text, pc_grouped(totals->allocations).text,
                pc_plural(totals->allocations), pc_grouped(totals->contexts).text,
                pc_plural(totals->contexts));
    if (totals->cold_contexts)
        pc_add_fact(&facts, "Cold", "%s context%s with %s, %s of all bytes",
                    pc_grouped(totals->cold_contexts).text, pc_plural(totals->cold_contexts),
                    pc_byte_size(totals->cold_bytes).text,
                    pc_percent(pc_share(totals->cold_bytes, totals->bytes)).text);
    else
        pc_add_fact(&facts, "Cold", "nothing");
    if (totals->accessed_data || totals->cold_data)
        pc_add_fact(&facts, "Static data", "%s accessed, %s known to be cold",
                    pc_grouped(totals->accessed_data).text, pc_grouped(totals->cold_data).text);
    if (profile->heap->names.bare_guids)
        pc_add_fact(&facts, "Names", "%s known by GUID alone; --binary recovers them",
                    pc_grouped(profile->heap->names.bare_guids).text);
    if (!pc_compilers_read(profile))
        pc_add_fact(&facts, "Convert", "profconv %s OUT%s", profile->name,
                    profile->raw_heap ? " --binary PROGRAM" : "");
    pc_add_fact(&facts, "Compile", "clang -fmemory-profile-use=%s -gmlt -fdebug-info-for-profiling",
                pc_compilers_read(profile) ? profile->name : "OUT");
    pc_text_table_print(&facts, sink);
}

static void put_text(struct profconv_sink *sink, const struct profconv_show_options *options,
                     const struct profconv_profile *profile,
                     const struct profconv_heap_overview *overview, size_t rows)
{
    const struct profconv_print_options *print = options->print;
    put_facts(sink, print, profile, &overview->totals);
    for (size_t rank = 0; rank < rows; rank++) {
        const struct profconv_heap_context *context = &overview->contexts.items[rank];
        pc_put_heading(sink, print, "Context %s of %s: %s (%s) in %s allocation%s",
                       pc_grouped(rank + 1).text, pc_grouped(overview->contexts.count).text,
                       pc_byte_size(context->bytes).text,
                       pc_percent(pc_share(context->bytes, overview->totals.bytes)).text,
                       pc_grouped(context->allocations).text, pc_plural(context->allocations));
        PC_TEXT_TABLE(facts, print, pc_fact_columns);
        facts.indent = 2;
        pc_add_verdict(&facts, "Verdict", context);
        pc_text_table_print(&facts, sink);
        pc_put_heap_stack(sink, print, profile, context->stack,
                          pc_frame_limit(options->function, options->top));
    }
}

static void put_json(struct profconv_sink *sink, const struct profconv_profile *profile,
                     const struct profconv_heap_overview *overview, size_t rows)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", "heap");
    pc_json_heap_totals(&json, profile, &overview->totals);
    pc_json_open_array(&json, "largest");
    for (size_t rank = 0; rank < rows; rank++) {
        pc_json_open_object(&json, NULL);
        pc_json_heap_context(&json, &overview->contexts.items[rank]);
        pc_json_heap_stack(&json, profile, overview->contexts.items[rank].stack);
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_show_heap(const struct profconv_session *session,
                                    const struct profconv_profile *profile,
                                    const struct profconv_show_options *options,
                                    struct profconv_sink *sink)
{
    PC_OWNED(heap_overview) struct profconv_heap_overview *overview = NULL;
    PC_TRY(profconv_heap_overview_create(session, profile, options, &overview));
    size_t rows = pc_min(pc_row_limit(options->top, PC_DEFAULT_CONTEXTS), overview->contexts.count);
    if (options->print->json)
        put_json(sink, profile, overview, rows);
    else
        put_text(sink, options, profile, overview, rows);
    return NULL;
}
