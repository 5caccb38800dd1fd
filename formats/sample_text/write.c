/* Writing a sample profile as text. */
#include "model/samples/function.h"
#include "model/samples/listing.h"
#include "model/samples/prefetch.h"
#include "model/samples/survey.h"
#include "sample_text/sample_text.h"
#include "support/base/limits.h"
#include "support/io/source.h"
#include "support/text/put_name.h"

enum { FIRST_LLVM_WITH_FLAT_MARK = 22 };

struct writer {
    const struct pc_samples *samples;
    struct pc_survey *survey;
    bool marks_flat, places_vtables_as_llvm;
};

/* Whether a reader would find a whole call target inside the name. */
static bool holds_target(struct pc_text name)
{
    struct pc_text inner;
    uint64_t count = 0;
    return pc_take_text_target(&name, &inner, &count) && name.length > 0;
}

static bool suits_header(struct pc_text name, bool is_context)
{
    struct profconv_location location;
    if (is_context)
        return pc_split_frame(name, &location).length == name.length;
    return !pc_is_blank(name.bytes[0]) && name.bytes[0] != '#' && name.bytes[0] != '[' &&
           pc_can_start_file(name);
}

/* Whether the name reads back in each of its roles. */
static bool can_spell(struct pc_text name, unsigned roles)
{
    if (name.length == 0 ||
        ((roles & PC_ROLE_TOP_LEVEL) && !suits_header(name, roles & PC_ROLE_FRAME)))
        return false;
    if (strcspn(name.bytes, " \t\r\n") == name.length)
        return true;
    if (strcspn(name.bytes, "\r\n") != name.length)
        return false;
    if ((roles & PC_ROLE_FRAME) && pc_text_find(name, PC_FRAME_SEPARATOR))
        return false;
    if ((roles & PC_ROLE_INLINEE) &&
        (pc_text_starts_with(name, PC_TEXT_VTABLES) || pc_starts_with_count(name)))
        return false;
    if ((roles & (PC_ROLE_TARGET | PC_ROLE_VTABLE)) && holds_target(name))
        return false;
    return !(roles & (PC_ROLE_INLINEE | PC_ROLE_TARGET | PC_ROLE_VTABLE)) ||
           !pc_is_blank(name.bytes[0]);
}

static struct profconv_error *check_name(struct pc_text name, unsigned roles, const char *format)
{
    if (can_spell(name, roles))
        return NULL;
    return pc_error(UNSUPPORTED, "the name '%.*s' would not read back from %s; write extbinary",
                    PC_QUOTE(name), format);
}

static inline void put_line_start(struct profconv_sink *out, size_t indent,
                                  struct profconv_location location)
{
    pc_put_indent(out, indent);
    pc_put_location(out, location);
    pc_put_string(out, ": ");
}

static inline void put_counted_name(const struct writer *writer, struct profconv_sink *out,
                                    pc_name name, uint64_t count)
{
    pc_put_name(out, &writer->samples->names, name);
    pc_put_char(out, ':');
    pc_put_decimal(out, count);
}

/* A walk through the vtables of one function, beside its lines or its inlinees. */
struct vtable_walk {
    const struct writer *writer;
    const struct profconv_function *function;
    const struct pc_view *view;
    size_t indent;
    bool is_beside_inlinees;
    uint32_t next;
};

static pc_location_key call_site_key(const void *inlinee)
{
    return pc_key_of(((const struct profconv_function *)inlinee)->location, 0);
}

static bool has_inlinee_at(const struct profconv_function *function,
                           struct profconv_location location)
{
    struct pc_finder sites = PC_FINDER(function->inlinees, function->inlinee_count, call_site_key);
    return pc_find_key(&sites, pc_key_of(location, 0)) != NULL;
}

/* Vtables follow the line at their location, or else the inlinees. LLVM writes them after each of
 * the two, which doubles them or, where there is neither, drops them. */
static bool belongs_in_walk(const struct vtable_walk *walk, struct profconv_location location)
{
    bool has_line = pc_function_line(walk->function, location) != NULL;
    bool has_inlinee = has_inlinee_at(walk->function, location);
    if (walk->writer->places_vtables_as_llvm)
        return walk->is_beside_inlinees ? has_inlinee : has_line;
    return walk->is_beside_inlinees == (has_inlinee && !has_line);
}

/* Puts those before `limit`, or all that are left if it is NULL. */
static void put_vtables(struct vtable_walk *walk, struct profconv_sink *out,
                        const struct profconv_location *limit)
{
    const struct pc_view *view = walk->view;
    while (walk->next < view->vtable_count) {
        uint32_t first = walk->next;
        struct profconv_location location = view->vtables[first].location;
        if (limit && pc_location_order(location) >= pc_location_order(*limit))
            return;
        walk->next = pc_targets_end(view->vtables, view->vtable_count, first, location);
        if (!belongs_in_walk(walk, location))
            continue;
        put_line_start(out, walk->indent, location);
        pc_put_string(out, PC_TEXT_VTABLES);
        for (uint32_t i = first; i < walk->next; i++) {
            put_counted_name(walk->writer, out, view->vtables[i].name, view->vtables[i].count);
            pc_put_char(out, ' ');
        }
        pc_put_char(out, '\n');
    }
}

static void put_lines(const struct writer *writer, struct profconv_sink *out,
                      const struct profconv_function *function, const struct pc_view *view,
                      size_t indent)
{
    struct vtable_walk vtables = {writer, function, view, indent, false, 0};
    uint32_t target = 0;
    for (uint32_t i = 0; i < function->line_count; i++) {
        const struct pc_line *line = &function->lines[i];
        if (view->vtable_count)
            put_vtables(&vtables, out, &line->location);
        put_line_start(out, indent, line->location);
        pc_put_decimal(out, line->count);
        for (uint32_t end =
                 pc_targets_end(view->targets, view->target_count, target, line->location);
             target < end; target++) {
            pc_put_char(out, ' ');
            put_counted_name(writer, out, view->targets[target].name, view->targets[target].count);
        }
        pc_put_char(out, '\n');
    }
    if (view->vtable_count)
        put_vtables(&vtables, out, NULL);
}

static void put_metadata(struct profconv_sink *out, size_t indent, const char *label,
                         uint64_t value)
{
    pc_put_indent(out, indent);
    pc_put_string(out, label);
    pc_put_decimal(out, value);
    pc_put_char(out, '\n');
}

static struct profconv_error *put_body(const struct writer *writer, struct profconv_sink *out,
                                       const struct profconv_function *function, size_t indent)
{
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, &writer->samples->names, function));
    if (!writer->survey->writes_vtables)
        view.vtable_count = 0;
    put_lines(writer, out, function, &view, indent);

    struct vtable_walk vtables = {writer, function, &view, indent, true, 0};
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &view.inlinees[i];
        if (view.vtable_count)
            put_vtables(&vtables, out, &inlinee->location);
        put_line_start(out, indent, inlinee->location);
        put_counted_name(writer, out, inlinee->name, inlinee->total);
        pc_put_char(out, '\n');
        PC_TRY(put_body(writer, out, inlinee, indent + 1));
    }
    if (view.vtable_count)
        put_vtables(&vtables, out, NULL);

    if (writer->samples->is_probe_based)
        put_metadata(out, indent, PC_TEXT_CHECKSUM " ", function->checksum);
    if (function->attributes)
        put_metadata(out, indent, PC_TEXT_ATTRIBUTES " ", function->attributes);
    return NULL;
}

static struct profconv_error *check_line_lengths(struct pc_text text)
{
    struct pc_text line;
    while (text.length > PC_MAX_LINE_LENGTH && pc_take_line(&text, &line)) {
        if (line.length > PC_MAX_LINE_LENGTH)
            return pc_error(LIMIT,
                            "a line would exceed the limit of %" PRIu64 " MiB; write extbinary",
                            PC_MAX_LINE_LENGTH >> 20);
    }
    return NULL;
}

static struct profconv_error *put_function(const void *data, const struct pc_top_level *entry,
                                           const struct profconv_function *function,
                                           struct profconv_sink *out)
{
    const struct writer *writer = data;
    const struct pc_samples *samples = writer->samples;
    size_t start = out->used;
    pc_prefetch_inlinee_names(&samples->names, function);
    if (samples->packed)
        pc_survey_add(writer->survey, entry->key, function);
    pc_put_string(out, samples->has_contexts ? "[" : "");
    pc_put_context(out, &samples->contexts, &samples->names, entry->key);
    pc_put_string(out, samples->has_contexts ? "]:" : ":");
    pc_put_decimal(out, function->total);
    pc_put_char(out, ':');
    pc_put_decimal(out, pc_function_head(function));
    pc_put_char(out, '\n');
    PC_TRY(put_body(writer, out, function, 1));
    if (writer->marks_flat && function->inlinee_count == 0)
        pc_put_string(out, " " PC_TEXT_FLAT "\n");
    return check_line_lengths(pc_text_from(pc_buffer_text(out), start));
}

static struct profconv_error *put_functions(const struct profconv_session *session,
                                            const struct writer *writer, struct profconv_sink *sink)
{
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_samples_sorted(writer->samples, &order));
    struct pc_listing listing = {writer->samples, order,  writer->samples->functions.count,
                                 put_function,    writer, NULL};
    return pc_put_listing(session, &listing, sink);
}

static struct profconv_error *check_survey(const struct profconv_session *session,
                                           const struct profconv_write_options *options,
                                           const struct pc_survey *survey)
{
    PC_TRY(pc_survey_check_names(survey, session, check_name, "text"));
    PC_TRY(pc_survey_check_lines(survey, PC_FEATURE_FAR_BARE_LINE));
    unsigned lost = PC_FEATURE_SYMBOL_LIST | PC_FEATURE_FLOW_SENSITIVE | PC_FEATURE_PARTIAL |
                    PC_FEATURE_PRE_INLINED;
    if (!survey->samples->is_probe_based)
        lost |= PC_FEATURE_CHECKSUMS | PC_FEATURE_INLINEE_CHECKSUMS;
    return pc_survey_warn(survey, session, options, "text", lost);
}

struct profconv_error *pc_write_sample_text(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    const struct pc_samples *samples = from->samples;
    if (samples->functions.count == 0)
        PC_TRY(pc_unless_forced(
            session, pc_error(EMPTY, "the profile holds no function, and an empty text file "
                                     "cannot be read back; write extbinary")));
    PC_SURVEY(survey);
    PC_TRY(pc_survey_init(&survey, session, samples, options, true));
    struct writer writer = {
        .samples = samples,
        .survey = &survey,
        .marks_flat = profconv_setting_flag(options, "split-layout") &&
                      !pc_is_for_llvm_before(options, FIRST_LLVM_WITH_FLAT_MARK),
        .places_vtables_as_llvm = session->options.match_llvm,
    };
    /* A refusal comes before the first byte, unless that would unpack everything twice. */
    if (samples->packed) {
        PC_TRY(put_functions(session, &writer, sink));
        pc_survey_finish(&survey);
        return check_survey(session, options, &survey);
    }
    PC_TRY(pc_survey_all(&survey, session, NULL));
    PC_TRY(check_survey(session, options, &survey));
    return put_functions(session, &writer, sink);
}
