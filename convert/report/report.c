/* Reports say what a profile holds, and how two differ.
 *
 * Figures are worked out apart from their printing, so that programs can have them as data:
 * figures/ for one profile, and compare/ for two. readable/ prints them as tables or JSON with the
 * help of print/, and llvm/ prints what llvm-profdata does. The table below says which reports each
 * kind has; a kind without a row is refused. */
#include "indexed/slices.h"
#include "indexed/stream.h"
#include "model/profile.h"
#include "report/kinds.h"
#include "report/options.h"
#include "sample_binary/packed.h"
#include "support/base/workers.h"
#include "support/text/json.h"

static struct profconv_error *show_functions(const struct profconv_session *session,
                                             const struct profconv_profile *profile,
                                             const struct profconv_show_options *options,
                                             struct profconv_sink *sink)
{
    if (options->function)
        return pc_show_explanation(session, profile, options, sink);
    if (options->hot_functions)
        return pc_show_hot_list(session, profile, options, sink);
    return pc_show_overview(session, profile, options, sink);
}

static const struct reports {
    unsigned kinds;
    const char *json_key; /* under which it goes when a profile has several parts */
    pc_show_fn *show, *show_as_llvm;
    pc_overlap_fn *overlap, *overlap_as_llvm;
} reports_by_kind[] = {
    {PROFCONV_SAMPLES, "samples", show_functions, pc_show_samples_as_llvm, pc_overlap_functions,
     pc_overlap_samples_as_llvm},
    {PROFCONV_COUNTERS, "counters", show_functions, pc_show_counters_as_llvm, pc_overlap_functions,
     pc_overlap_counters_as_llvm},
    {PROFCONV_HEAP | PROFCONV_RAW_HEAP, "heap", pc_show_heap, pc_show_heap_as_llvm, pc_overlap_heap,
     NULL},
    {PROFCONV_CONTEXTUAL, "contextual", pc_show_contextual, NULL, pc_overlap_functions, NULL},
    {PROFCONV_CODE_COUNTS, "code_counts", pc_show_code_counts, NULL, pc_overlap_functions, NULL},
    {PROFCONV_STACKS, "stacks", pc_show_stacks, NULL, pc_overlap_stacks, NULL},
    {PROFCONV_COVERAGE, "coverage", pc_show_coverage, NULL, pc_overlap_coverage, NULL},
    {PROFCONV_ADDRESS_COUNTS, "address_counts", pc_show_address_counts, NULL, NULL, NULL},
};

enum { WITHOUT_HOT_LIST = PROFCONV_HEAP | PROFCONV_CONTEXTUAL | PROFCONV_CODE_COUNTS };

/* The reports that one call prints. */
struct parts {
    const struct reports *items[PC_COUNT_OF(reports_by_kind)];
    size_t count;
    unsigned kinds; /* all that they cover */
};

static struct parts parts_of(unsigned kinds)
{
    struct parts parts = {0};
    for (size_t i = 0; i < PC_COUNT_OF(reports_by_kind); i++) {
        if (reports_by_kind[i].kinds & kinds) {
            parts.items[parts.count++] = &reports_by_kind[i];
            parts.kinds |= reports_by_kind[i].kinds;
        }
    }
    return parts;
}

static const char *first_kind_name(unsigned kinds)
{
    return profconv_kind_name(pc_first_kind(kinds));
}

/* The kinds of `profile` that are to be reported. */
static struct profconv_error *choose_kinds(const struct profconv_profile *profile,
                                           const struct profconv_print_options *print,
                                           unsigned *ret)
{
    unsigned held = pc_current_kinds(profile);
    if (!held)
        return pc_error_in_file(pc_error(EMPTY, "holds nothing"), profile->name);
    unsigned wanted = print->llvm_kind | parts_of(print->llvm_kind).kinds;
    if (wanted && !(held & wanted))
        return pc_error_in_file(pc_error(MISMATCH, "holds no %s; its kind is: %s",
                                         first_kind_name(print->llvm_kind), first_kind_name(held)),
                                profile->name);
    *ret = wanted ? wanted : held;
    unsigned unreported = *ret & ~parts_of(*ret).kinds;
    if (unreported)
        return pc_error_in_file(
            pc_error(UNSUPPORTED, "there is no report on this %s; convert it to another kind first",
                     first_kind_name(unreported)),
            profile->name);
    return NULL;
}

/* Several parts follow one another as text, and are the members of one object as JSON. */
static void put_part(struct pc_json *json, const struct profconv_print_options *print,
                     const struct parts *parts, size_t index, const struct profconv_sink *part)
{
    if (!print->json) {
        if (index > 0)
            pc_put_char(json->sink, '\n');
        pc_put_buffer(json->sink, part);
        return;
    }
    if (index == 0)
        pc_json_open_object(json, NULL);
    pc_json_embed(json, parts->items[index]->json_key, part);
    if (index + 1 == parts->count)
        pc_json_close_object(json);
}

/* The readable reports escape each name as they print it. LLVM's listings hold names as they are,
 * so for a terminal they are made in a buffer, and escaped from there. */
static bool needs_escaping(const struct profconv_print_options *print)
{
    return print->llvm_kind && print->escape_controls;
}

static void put_escaped_lines(struct profconv_sink *sink, const char *listing, size_t length)
{
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (listing[i] != '\n' && listing[i] != '\t')
            continue;
        pc_put_printable(sink, listing + start, i - start);
        pc_put_char(sink, listing[i]);
        start = i + 1;
    }
    pc_put_printable(sink, listing + start, length - start);
}

/* `listing` is empty where it was not needed. */
static struct profconv_error *finish_report(struct profconv_sink *sink,
                                            const struct profconv_sink *listing)
{
    PC_TRY(pc_sink_check(listing));
    if (listing->used)
        put_escaped_lines(sink, listing->bytes, listing->used);
    return pc_sink_check(sink);
}

static struct profconv_error *show_parts(const struct profconv_session *session,
                                         const struct profconv_profile *profile,
                                         const struct profconv_show_options *options,
                                         const struct parts *parts, struct profconv_sink *sink)
{
    const struct reports *first = parts->items[0];
    if (options->print->llvm_kind && !first->show_as_llvm)
        return pc_error(USAGE, "llvm-profdata shows no %s", first_kind_name(first->kinds));
    if (options->print->llvm_kind)
        return first->show_as_llvm(session, profile, options, sink);
    if (options->function && options->hot_functions)
        return pc_error(USAGE,
                        "`show.function` and `show.hot_functions` are two reports; ask for one");
    if (options->hot_functions && (first->kinds & WITHOUT_HOT_LIST))
        pc_warn(session, "`show.hot_functions` has no effect on this %s; `show.top`=0 lists all",
                first_kind_name(first->kinds));
    if (parts->count == 1 || options->hot_functions || options->function)
        return first->show(session, profile, options, sink);

    struct pc_json json = {.sink = sink};
    for (size_t i = 0; i < parts->count; i++) {
        PC_BUFFER(part);
        PC_TRY(parts->items[i]->show(session, profile, options, &part));
        put_part(&json, options->print, parts, i, &part);
    }
    return NULL;
}

static struct profconv_error *show(const struct profconv_session *session,
                                   const struct profconv_profile *profile,
                                   const struct profconv_show_options *options,
                                   struct profconv_sink *sink)
{
    struct pc_show_options full;
    PC_TRY(pc_show_options_init(&full, options));
    unsigned kinds = 0;
    PC_TRY(choose_kinds(profile, &full.print, &kinds));
    struct parts parts = parts_of(kinds);
    PC_BUFFER(listing);
    PC_TRY(show_parts(session, profile, &full.show, &parts,
                      needs_escaping(&full.print) ? &listing : sink));
    return finish_report(sink, &listing);
}

static struct profconv_error *call_show(void *data)
{
    const struct pc_report_call *call = data;
    return show(call->session, call->profile, call->options, call->sink);
}

struct profconv_error *profconv_show(const struct profconv_session *session,
                                     const struct profconv_profile *profile,
                                     const struct profconv_show_options *options,
                                     struct profconv_sink *sink)
{
    struct pc_report_call call = {
        .session = session, .profile = profile, .options = options, .sink = sink};
    return pc_with_deep_stack(call_show, &call);
}

/* The other reports look functions up by name or by GUID. */
static bool takes_one_walk(const struct profconv_show_options *options)
{
    if (!options->print->llvm_kind)
        return !options->function && !options->hot_functions;
    return options->print->llvm_kind == PROFCONV_COUNTERS && !options->top.value &&
           !options->call_targets && !options->vtables && !options->temporal_traces &&
           !options->text_dump;
}

struct profconv_error *profconv_show_streamed(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              const struct profconv_show_options *options,
                                              struct profconv_sink *sink, bool *ret_shown)
{
    *ret_shown = false;
    struct pc_show_options full;
    PC_TRY(pc_show_options_init(&full, options));
    /* A report prints a name as it is stored. */
    struct profconv_read_options read = {.size = sizeof read, .check_names = PROFCONV_OFF};
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    if (full.print.llvm_kind == PROFCONV_SAMPLES)
        PC_TRY(pc_open_packed_samples(session, source, NULL, &profile));
    else if (takes_one_walk(&full.show))
        PC_TRY(pc_indexed_open_stream(session, source, &read, &profile));
    *ret_shown = profile != NULL;
    return profile ? profconv_show(session, profile, options, sink) : NULL;
}

/* Of several parts, the least similar decides. */
static struct profconv_error *
overlap_parts(const struct profconv_session *session, const struct profconv_profile *base,
              const struct profconv_profile *test, const struct profconv_overlap_options *options,
              const struct parts *parts, struct profconv_sink *sink, double *ret_similarity)
{
    const struct reports *first = parts->items[0];
    /* llvm-profdata has no JSON for overlap. */
    bool as_llvm = options->print->llvm_kind && !options->print->json;
    pc_overlap_fn *overlap = as_llvm ? first->overlap_as_llvm : first->overlap;
    if (!overlap)
        return pc_error_in_file(pc_error(UNSUPPORTED, "%s compares no %s",
                                         first->overlap ? "llvm-profdata" : "overlap",
                                         first_kind_name(first->kinds)),
                                base->name);
    if (parts->count == 1)
        return overlap(session, base, test, options, sink, ret_similarity);

    struct pc_json json = {.sink = sink};
    for (size_t i = 0; i < parts->count; i++) {
        PC_BUFFER(part);
        double similarity = 0;
        PC_TRY(parts->items[i]->overlap(session, base, test, options, &part, &similarity));
        put_part(&json, options->print, parts, i, &part);
        if (i == 0 || similarity < *ret_similarity)
            *ret_similarity = similarity;
    }
    return NULL;
}

static struct profconv_error *compare(const struct profconv_session *session,
                                      const struct profconv_profile *base,
                                      const struct profconv_profile *test,
                                      const struct profconv_overlap_options *options,
                                      struct profconv_sink *sink, double *ret_similarity)
{
    struct pc_overlap_options full;
    PC_TRY(pc_overlap_options_init(&full, options));
    unsigned base_kinds = 0;
    unsigned test_kinds = 0;
    PC_TRY(choose_kinds(base, &full.print, &base_kinds));
    PC_TRY(choose_kinds(test, &full.print, &test_kinds));
    struct parts parts = parts_of(base_kinds & parts_of(test_kinds).kinds);
    if (parts.count == 0)
        return pc_error(MISMATCH, "%s (%s) cannot be compared with %s (%s)", base->name,
                        first_kind_name(base_kinds), test->name, first_kind_name(test_kinds));
    unsigned unpaired = (base_kinds | test_kinds) & ~parts.kinds;
    if (unpaired)
        pc_warn(session, "the %s of %s is not compared, since the other file has none",
                first_kind_name(unpaired),
                pc_first_kind(unpaired) & base_kinds ? base->name : test->name);

    double similarity = 0;
    PC_BUFFER(listing);
    PC_TRY(overlap_parts(session, base, test, &full.overlap, &parts,
                         needs_escaping(&full.print) ? &listing : sink, &similarity));
    PC_TRY(finish_report(sink, &listing));
    if (ret_similarity)
        *ret_similarity = similarity;
    return NULL;
}

static struct profconv_error *call_compare(void *data)
{
    const struct pc_report_call *call = data;
    return compare(call->session, call->profile, call->test, call->options, call->sink, call->ret);
}

struct profconv_error *profconv_overlap(const struct profconv_session *session,
                                        const struct profconv_profile *base,
                                        const struct profconv_profile *test,
                                        const struct profconv_overlap_options *options,
                                        struct profconv_sink *sink, double *ret_similarity)
{
    struct pc_report_call call = {.session = session,
                                  .profile = base,
                                  .test = test,
                                  .options = options,
                                  .sink = sink,
                                  .ret = ret_similarity};
    return pc_with_deep_stack(call_compare, &call);
}

/* These two leave ret[1] NULL unless they have opened both. */

static struct profconv_error *open_both_packed(const struct profconv_session *session,
                                               struct profconv_source *base,
                                               struct profconv_source *test,
                                               struct profconv_profile *ret[2])
{
    bool may_pack_test = false;
    PC_TRY(pc_may_pack_samples(test, &may_pack_test));
    if (may_pack_test)
        PC_TRY(pc_open_packed_samples(session, base, NULL, &ret[0]));
    return ret[0] ? pc_open_packed_samples(session, test, ret[0], &ret[1]) : NULL;
}

static struct profconv_error *open_both_streamed(const struct profconv_session *session,
                                                 struct profconv_source *base,
                                                 struct profconv_source *test,
                                                 struct profconv_profile *ret[2])
{
    struct profconv_read_options read = {.size = sizeof read, .check_names = PROFCONV_OFF};
    PC_TRY(pc_indexed_open_stream(session, base, &read, &ret[0]));
    if (!ret[0])
        return NULL;
    PC_TRY(pc_indexed_open_stream(session, test, &read, &ret[1]));
    if (ret[1] &&
        !(ret[0]->counters->origin.stated_summaries && ret[1]->counters->origin.stated_summaries &&
          pc_can_slice(&(struct pc_sliced_files){{ret[0]->counters, ret[1]->counters}, 2})))
        profconv_profile_destroy(pc_take(&ret[1]));
    return NULL;
}

struct profconv_error *profconv_overlap_streamed(const struct profconv_session *session,
                                                 struct profconv_source *base,
                                                 struct profconv_source *test,
                                                 const struct profconv_overlap_options *options,
                                                 struct profconv_sink *sink, double *ret_similarity,
                                                 bool *ret_compared)
{
    *ret_compared = false;
    struct pc_overlap_options full;
    PC_TRY(pc_overlap_options_init(&full, options));
    unsigned listing = full.print.json ? 0 : full.print.llvm_kind;
    struct profconv_profile *both[2] = {0};
    struct profconv_error *error = NULL;
    if (listing == PROFCONV_SAMPLES)
        error = open_both_packed(session, base, test, both);
    else if (listing == PROFCONV_COUNTERS || (!full.print.llvm_kind && !full.overlap.function))
        error = open_both_streamed(session, base, test, both);
    *ret_compared = !error && both[1];
    if (*ret_compared)
        error = profconv_overlap(session, both[0], both[1], options, sink, ret_similarity);
    profconv_profile_destroy(both[0]);
    profconv_profile_destroy(both[1]);
    return error;
}
