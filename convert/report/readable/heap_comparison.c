/* How two heap profiles differ: in their bytes, and in the verdicts that the compiler acts on. */
#include "report/readable/heap_parts.h"

PC_DEFINE_OWNER(comparison, struct profconv_heap_comparison, profconv_heap_comparison_destroy);

/* A stretch of the comparison's changes, of which the first `rows` are printed. */
struct group {
    const char *title, *json_key;
    size_t first, count, rows;
};

struct printer {
    const struct profconv_heap_comparison *comparison;
    const struct profconv_heap_comparison_totals *totals;
    const struct profconv_profile *base, *test;
    const struct profconv_overlap_options *options;
    struct group groups[2];
};

static void add_file(struct pc_text_table *facts, const char *label,
                     const struct profconv_profile *profile,
                     const struct profconv_heap_totals *totals)
{
    pc_add_fact(facts, label, "%s: %s from %s context%s, %s of them cold", profile->name,
                pc_byte_size(totals->bytes).text, pc_grouped(totals->contexts).text,
                pc_plural(totals->contexts), pc_grouped(totals->cold_contexts).text);
}

static void add_unshared(struct pc_text_table *facts, const char *label, uint64_t contexts,
                         uint64_t bytes)
{
    pc_add_fact(facts, label, "%s context%s with %s", pc_grouped(contexts).text,
                pc_plural(contexts), pc_byte_size(bytes).text);
}

static void put_totals(struct profconv_sink *sink, const struct printer *printer)
{
    const struct profconv_heap_comparison_totals *totals = printer->totals;
    const struct profconv_print_options *print = printer->options->print;
    PC_TEXT_TABLE(files, print, pc_fact_columns);
    add_file(&files, "Base", printer->base, totals->base);
    add_file(&files, "Test", printer->test, totals->test);
    pc_text_table_print(&files, sink);
    pc_put_heading(sink, print, "Profile similarity: %.3f%%", totals->similarity * 100);

    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    pc_add_fact(&facts, "In both", "%s context%s", pc_grouped(totals->shared_contexts).text,
                pc_plural(totals->shared_contexts));
    add_unshared(&facts, "Base only", totals->base_only_contexts, totals->base_only_bytes);
    add_unshared(&facts, "Test only", totals->test_only_contexts, totals->test_only_bytes);
    pc_add_fact(&facts, "Verdicts", "%s turned cold, %s no longer cold",
                pc_grouped(totals->turned_cold).text, pc_grouped(totals->turned_not_cold).text);
    pc_text_table_print(&facts, sink);
}

/* Of the two sides, the one that has the context and knows more names. */
static const struct profconv_profile *side_to_print(const struct printer *printer,
                                                    const struct profconv_heap_change *change,
                                                    profconv_heap_stack *ret)
{
    bool prefers_base =
        printer->base->heap->names.bare_guids < printer->test->heap->names.bare_guids;
    bool is_base = !change->test || (change->base && prefers_base);
    *ret = (is_base ? change->base : change->test)->stack;
    return is_base ? printer->base : printer->test;
}

static struct pc_quantity size_of(const struct profconv_heap_context *context)
{
    return context ? pc_byte_size(context->bytes) : (struct pc_quantity){"nothing"};
}

static void put_change(struct profconv_sink *sink, const struct printer *printer,
                       const struct group *group, size_t row)
{
    const struct profconv_print_options *print = printer->options->print;
    const struct profconv_heap_change *change =
        profconv_heap_comparison_change(printer->comparison, group->first + row);
    pc_put_heading(sink, print, "%s %s of %s: %s, then %s", group->title, pc_grouped(row + 1).text,
                   pc_grouped(group->count).text, size_of(change->base).text,
                   size_of(change->test).text);
    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    facts.indent = 2;
    if (change->base)
        pc_add_verdict(&facts, "Base", change->base);
    if (change->test)
        pc_add_verdict(&facts, "Test", change->test);
    pc_text_table_print(&facts, sink);
    profconv_heap_stack stack = 0;
    const struct profconv_profile *side = side_to_print(printer, change, &stack);
    pc_put_heap_stack(sink, print, side, stack,
                      pc_frame_limit(printer->options->function, printer->options->top));
}

static void put_text(struct profconv_sink *sink, const struct printer *printer)
{
    put_totals(sink, printer);
    for (size_t i = 0; i < PC_COUNT_OF(printer->groups); i++) {
        for (size_t row = 0; row < printer->groups[i].rows; row++)
            put_change(sink, printer, &printer->groups[i], row);
    }
}

static void put_json_context(struct pc_json *json, const char *key,
                             const struct profconv_heap_context *context)
{
    if (!context) {
        pc_json_string(json, key, NULL);
        return;
    }
    pc_json_open_object(json, key);
    pc_json_heap_context(json, context);
    pc_json_close_object(json);
}

static void put_json_group(struct pc_json *json, const struct printer *printer,
                           const struct group *group)
{
    pc_json_open_array(json, group->json_key);
    for (size_t row = 0; row < group->rows; row++) {
        const struct profconv_heap_change *change =
            profconv_heap_comparison_change(printer->comparison, group->first + row);
        profconv_heap_stack stack = 0;
        const struct profconv_profile *side = side_to_print(printer, change, &stack);
        pc_json_open_object(json, NULL);
        put_json_context(json, "base", change->base);
        put_json_context(json, "test", change->test);
        pc_json_heap_stack(json, side, stack);
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static void put_json_side(struct pc_json *json, const char *key,
                          const struct profconv_profile *profile,
                          const struct profconv_heap_totals *totals)
{
    pc_json_open_object(json, key);
    pc_json_heap_totals(json, profile, totals);
    pc_json_close_object(json);
}

static void put_json(struct profconv_sink *sink, const struct printer *printer)
{
    const struct profconv_heap_comparison_totals *totals = printer->totals;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", "heap");
    put_json_side(&json, "base", printer->base, totals->base);
    put_json_side(&json, "test", printer->test, totals->test);
    pc_json_real(&json, "similarity", totals->similarity);
    pc_json_count(&json, "shared_contexts", totals->shared_contexts);
    pc_json_count(&json, "base_only_contexts", totals->base_only_contexts);
    pc_json_count(&json, "base_only_bytes", totals->base_only_bytes);
    pc_json_count(&json, "test_only_contexts", totals->test_only_contexts);
    pc_json_count(&json, "test_only_bytes", totals->test_only_bytes);
    pc_json_count(&json, "turned_cold", totals->turned_cold);
    pc_json_count(&json, "turned_not_cold", totals->turned_not_cold);
    for (size_t i = 0; i < PC_COUNT_OF(printer->groups); i++)
        put_json_group(&json, printer, &printer->groups[i]);
    pc_json_close_object(&json);
}

static void form_groups(struct printer *printer)
{
    struct group *verdicts = &printer->groups[0];
    struct group *sizes = &printer->groups[1];
    *verdicts = (struct group){.title = "Changed verdict", .json_key = "changed_verdicts"};
    *sizes = (struct group){.title = "Changed size", .json_key = "changed_sizes"};
    const struct profconv_heap_change *change = NULL;
    for (size_t i = 0; (change = profconv_heap_comparison_change(printer->comparison, i)); i++)
        (change->has_other_verdict ? verdicts : sizes)->count++;
    uint64_t limit = pc_row_limit(printer->options->top, PC_DEFAULT_CONTEXTS);
    sizes->first = verdicts->count;
    verdicts->rows = pc_min(limit, verdicts->count);
    sizes->rows = pc_min(limit, sizes->count);
}

struct profconv_error *pc_overlap_heap(const struct profconv_session *session,
                                       const struct profconv_profile *base,
                                       const struct profconv_profile *test,
                                       const struct profconv_overlap_options *options,
                                       struct profconv_sink *sink, double *ret_similarity)
{
    PC_OWNED(comparison) struct profconv_heap_comparison *comparison = NULL;
    PC_TRY(profconv_heap_comparison_create(session, base, test, options, &comparison));
    struct printer printer = {.comparison = comparison,
                              .totals = profconv_heap_comparison_totals(comparison),
                              .base = base,
                              .test = test,
                              .options = options};
    form_groups(&printer);
    if (options->print->json)
        put_json(sink, &printer);
    else
        put_text(sink, &printer);
    *ret_similarity = printer.totals->similarity;
    return NULL;
}
