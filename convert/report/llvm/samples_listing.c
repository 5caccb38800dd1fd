/* Every function of a sample profile, as llvm-profdata lists it in text and in JSON. */
#include "model/samples/listing.h"
#include "model/samples/packed.h"
#include "model/samples/prefetch.h"
#include "report/llvm/samples.h"
#include "support/text/json.h"
#include "support/text/put_name.h"

static inline void put_line(struct profconv_sink *out, size_t indent, const char *text)
{
    pc_put_indent(out, indent);
    pc_put_string(out, text);
}

static inline void put_located(struct profconv_sink *out, size_t indent,
                               struct profconv_location location, const char *text)
{
    pc_put_indent(out, indent);
    pc_put_location(out, location);
    pc_put_string(out, text);
}

static void put_target(struct profconv_sink *out, const struct pc_names *names,
                       const struct pc_call_target *target)
{
    pc_put_name(out, names, target->name);
    pc_put_char(out, ':');
    pc_put_decimal(out, target->count);
}

/* *next passes through the vtables as `location` rises. */
static void put_vtables_at(struct profconv_sink *out, const struct pc_names *names,
                           const struct pc_view *view, size_t indent,
                           struct profconv_location location, uint32_t *next)
{
    while (*next < view->vtable_count &&
           pc_location_order(view->vtables[*next].location) < pc_location_order(location))
        ++*next;
    uint32_t end = pc_targets_end(view->vtables, view->vtable_count, *next, location);
    if (*next == end)
        return;
    put_located(out, indent, location, ": vtables: ");
    for (; *next < end; ++*next) {
        put_target(out, names, &view->vtables[*next]);
        pc_put_char(out, ' ');
    }
    pc_put_char(out, '\n');
}

static void put_body(struct profconv_sink *out, const struct pc_names *names,
                     const struct profconv_function *function, const struct pc_view *view,
                     size_t indent)
{
    if (function->line_count == 0) {
        put_line(out, indent, "No samples collected in the function's body\n");
        return;
    }
    put_line(out, indent, "Samples collected in the function's body {\n");
    uint32_t target = 0;
    uint32_t vtable = 0;
    for (uint32_t i = 0; i < function->line_count; i++) {
        const struct pc_line *line = &function->lines[i];
        put_located(out, indent + 2, line->location, ": ");
        pc_put_decimal(out, line->count);
        uint32_t end = pc_targets_end(view->targets, view->target_count, target, line->location);
        if (target < end)
            pc_put_string(out, ", calls:");
        for (; target < end; target++) {
            pc_put_char(out, ' ');
            put_target(out, names, &view->targets[target]);
        }
        pc_put_char(out, '\n');
        if (view->vtable_count)
            put_vtables_at(out, names, view, indent + 2, line->location, &vtable);
    }
    put_line(out, indent, "}\n");
}

static bool ends_call_site(const struct profconv_function *inlinees, uint32_t count, uint32_t index)
{
    return index + 1 == count || pc_location_order(inlinees[index].location) !=
                                     pc_location_order(inlinees[index + 1].location);
}

/* All that follows the function's name. */
static struct profconv_error *put_function(struct profconv_sink *out, const struct pc_names *names,
                                           const struct profconv_function *function, size_t indent)
{
    pc_put_string(out, ": ");
    if (function->checksum) {
        pc_put_string(out, "CFG checksum ");
        pc_put_decimal(out, function->checksum);
        pc_put_char(out, '\n');
    }
    pc_put_decimal(out, function->total);
    pc_put_string(out, ", ");
    pc_put_decimal(out, pc_function_head(function));
    pc_put_string(out, ", ");
    pc_put_decimal(out, function->line_count);
    pc_put_string(out, " sampled lines\n");

    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, names, function));
    put_body(out, names, function, &view, indent);
    if (function->inlinee_count == 0) {
        put_line(out, indent, "No inlined callsites in this function\n");
        return NULL;
    }
    put_line(out, indent, "Samples collected in inlined callsites {\n");
    uint32_t vtable = 0;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &view.inlinees[i];
        put_located(out, indent + 2, inlinee->location, ": inlined callee: ");
        pc_put_name(out, names, inlinee->name);
        PC_TRY(put_function(out, names, inlinee, indent + 4));
        if (view.vtable_count && ends_call_site(view.inlinees, function->inlinee_count, i))
            put_vtables_at(out, names, &view, indent + 2, inlinee->location, &vtable);
    }
    put_line(out, indent, "}\n");
    return NULL;
}

struct lister {
    const struct pc_samples *samples;
    const uint32_t *order;
    struct pc_listed_figures *figures;
};

static struct profconv_error *put_text_entry(const void *data, const struct pc_top_level *entry,
                                             const struct profconv_function *function,
                                             struct profconv_sink *out)
{
    const struct lister *lister = data;
    const struct pc_samples *samples = lister->samples;
    pc_prefetch_inlinee_names(&samples->names, function);
    if (lister->figures)
        lister->figures[entry - samples->functions.items] = pc_listed_figures_of(samples, function);
    pc_put_string(out, "Function: ");
    if (entry)
        pc_put_context(out, &samples->contexts, &samples->names, entry->key);
    return put_function(out, &samples->names, function, 0);
}

struct profconv_error *pc_list_function(const struct pc_samples *samples,
                                        const struct pc_top_level *entry,
                                        struct profconv_sink *sink)
{
    PC_UNPACKER(unpacker);
    const struct profconv_function *function = &(struct profconv_function){0};
    if (entry)
        PC_TRY(pc_unpack_function(&unpacker, samples, entry, &function));
    return put_text_entry(&(struct lister){.samples = samples}, entry, function, sink);
}

static void put_json_name(struct pc_json *json, const char *key, const struct pc_names *names,
                          pc_name name)
{
    if (pc_name_text(names, name).bytes)
        pc_json_text(json, key, pc_name_text(names, name));
    else
        pc_json_id(json, key, pc_name_guid(names, name));
}

static void open_json_location(struct pc_json *json, struct profconv_location location)
{
    pc_json_open_object(json, NULL);
    pc_json_count(json, "line", location.line);
    if (location.discriminator)
        pc_json_count(json, "discriminator", location.discriminator);
}

static void put_json_calls(struct pc_json *json, const struct pc_names *names,
                           const struct pc_call_target *targets, uint32_t count)
{
    pc_json_open_array(json, "calls");
    for (uint32_t i = 0; i < count; i++) {
        pc_json_open_object(json, NULL);
        put_json_name(json, "function", names, targets[i].name);
        pc_json_count(json, "samples", targets[i].count);
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static void put_json_body(struct pc_json *json, const struct pc_names *names,
                          const struct profconv_function *function, const struct pc_view *view)
{
    pc_json_open_array(json, "body");
    uint32_t target = 0;
    for (uint32_t i = 0; i < function->line_count; i++) {
        const struct pc_line *line = &function->lines[i];
        open_json_location(json, line->location);
        pc_json_count(json, "samples", line->count);
        uint32_t end = pc_targets_end(view->targets, view->target_count, target, line->location);
        if (target < end)
            put_json_calls(json, names, view->targets + target, end - target);
        target = end;
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static struct profconv_error *put_json_function(struct pc_json *json, const struct pc_names *names,
                                                const struct profconv_function *function,
                                                bool is_top_level)
{
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, names, function));
    pc_json_open_object(json, NULL);
    put_json_name(json, "name", names, function->name);
    pc_json_count(json, "total", function->total);
    if (is_top_level)
        pc_json_count(json, "head", pc_function_head(function));
    if (function->line_count)
        put_json_body(json, names, function, &view);
    if (function->inlinee_count) {
        pc_json_open_array(json, "callsites");
        for (uint32_t i = 0; i < function->inlinee_count; i++) {
            open_json_location(json, view.inlinees[i].location);
            pc_json_open_array(json, "samples");
            PC_TRY(put_json_function(json, names, &view.inlinees[i], false));
            pc_json_close_array(json);
            pc_json_close_object(json);
        }
        pc_json_close_array(json);
    }
    pc_json_close_object(json);
    return NULL;
}

static struct profconv_error *put_json_entry(const void *data, const struct pc_top_level *entry,
                                             const struct profconv_function *function,
                                             struct profconv_sink *out)
{
    const struct lister *lister = data;
    pc_prefetch_inlinee_names(&lister->samples->names, function);
    bool is_first = entry == &lister->samples->functions.items[lister->order[0]];
    struct pc_json json = {.sink = out, .depth = 1, .follows_value = !is_first};
    return put_json_function(&json, &lister->samples->names, function, true);
}

static struct profconv_error *list_sorted(const struct profconv_session *session,
                                          struct pc_listing listing,
                                          struct pc_listed_figures *figures,
                                          struct profconv_sink *sink)
{
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_samples_sorted(listing.samples, &order));
    listing.order = order;
    listing.count = listing.samples->functions.count;
    listing.data = &(struct lister){listing.samples, order, figures};
    return pc_put_listing(session, &listing, sink);
}

struct profconv_error *pc_list_functions(const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         struct pc_listed_figures *figures,
                                         struct profconv_sink *sink)
{
    return list_sorted(session, (struct pc_listing){.samples = samples, .put = put_text_entry},
                       figures, sink);
}

struct profconv_error *pc_list_functions_as_json(const struct profconv_session *session,
                                                 const struct pc_samples *samples,
                                                 struct profconv_sink *sink)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_array(&json, NULL);
    PC_TRY(list_sorted(session, (struct pc_listing){.samples = samples, .put = put_json_entry},
                       NULL, sink));
    json.follows_value = samples->functions.count > 0;
    pc_json_close_array(&json);
    return NULL;
}
