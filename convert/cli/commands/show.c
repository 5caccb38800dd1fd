/* profconv show. */
#include "options/groups.h"
#include "report.h"

#include <stdlib.h>

enum show_format { SHOW_TEXT, SHOW_JSON, SHOW_YAML };

struct show_settings {
    struct profconv_show_options show;
    uint32_t show_format; /* an enum show_format */
    bool show_sections;
};

#define OWN(...) OWN_OPTION(struct show_settings, __VA_ARGS__)
#define NO_CORRELATION "merge the raw profile with --debug-info, and show the result"

// clang-format off
static const struct option_group overview_options = {.title = "Report", .options = OPTIONS(
    OWN("function", STRING, show.function, "REGEX",
        "explain the functions that match; with their binary, in source lines"),
    OWN("source-folder", STRING, show.source_folder, "FOLDER",
        "where their source files are now", .needs = "function", RARE),
    OWN("hot-func-list", FLAG, show.hot_functions, NULL,
        "list all hot functions"),
    OWN("topn", NUMBER, show.top, "N",
        "list this many functions or allocation contexts"),
    OWN("showcs", FLAG, show.context_sensitive, NULL,
        "show the context-sensitive counters", RARE),
    OWN("show-sec-info-only", FLAG, show_sections, NULL,
        "list the sections of the file, and stop", RARE),
    REFUSE("debug-info", NO_CORRELATION),
    REFUSE("max-debug-info-correlation-warnings", NO_CORRELATION))};

static const struct option_group listing_options = {.title = "llvm-profdata's listings", .is_llvms = true, .options = OPTIONS(
    OPTION("memory", PRESET, kind, NULL,
           "the listing of a heap profile", .preset = PROFCONV_HEAP,
           .field = "print.llvm_kind"),
    OWN("show-format", CHOICE, show_format, "text|json|yaml",
        "json is for sample profiles, and yaml for heap profiles", RARE),
    OWN("detailed-summary", FLAG, show.detailed_summary, NULL,
        "add the count at each cutoff", RARE),
    OWN("detailed-summary-cutoffs", STRING, show.summary_cutoffs, "N,...",
        "the cutoffs, in millionths", RARE),
    OWN("show-prof-sym-list", FLAG, show.symbol_list, NULL,
        "add the symbol list of a sample profile", RARE),
    OWN("all-functions", FLAG, show.all_functions, NULL,
        "list every instrumented function"),
    OWN("counts", FLAG, show.counts, NULL,
        "add their counters"),
    OWN("ic-targets", FLAG, show.call_targets, NULL,
        "add their indirect call targets", RARE),
    OWN("memop-sizes", FLAG, show.memop_sizes, NULL,
        "add the sizes of their memory operations", RARE),
    OWN("show-vtables", FLAG, show.vtables, NULL,
        "add their vtables", RARE),
    OWN("value-cutoff", U64, show.value_cutoff, "N",
        "leave out functions whose counters are all below N", RARE),
    OWN("list-below-cutoff", FLAG, show.below_cutoff, NULL,
        "list only those functions instead", RARE),
    OWN("covered", FLAG, show.covered, NULL,
        "list the functions that ran", RARE),
    OWN("binary-ids", FLAG, show.binary_ids, NULL,
        "add the build IDs of the profiled binaries", RARE),
    OWN("profile-version", FLAG, show.profile_version, NULL,
        "add the file's version", RARE),
    OWN("temporal-profile-traces", FLAG, show.temporal_traces, NULL,
        "add the temporal traces", RARE),
    OWN("text", FLAG, show.text_dump, NULL,
        "print counters in their text form", RARE))};
// clang-format on

static struct profconv_error *describe(struct run *run, struct profconv_source *source)
{
    const struct profconv_format *format = NULL;
    TRY(profconv_format_detect(run->session, source, &run->settings.read, &format));
    if (!format->describe)
        return profconv_error_create(PROFCONV_ERROR_UNSUPPORTED,
                                     "%s: the format %s has no sections to list",
                                     profconv_source_name(source), format->name);
    return format->describe(run->session, source, run->printed.sink);
}

static struct profconv_error *show_sections(struct run *run)
{
    TRY(refuse_beside(run, "show-sec-info-only",
                      GROUPS(&input_options, &llvm_listing_options, &output_options,
                             &session_options, &general_options)));
    TRY(add_inputs(run, &run->operands));
    TRY(open_printed(run, run->settings.output));
    struct profconv_source *source = NULL;
    TRY(profconv_source_open_file(run->session, run->operands.items[0], &source));
    struct profconv_error *error = describe(run, source);
    profconv_source_close(source);
    return error;
}

static struct profconv_error *show_streamed(struct run *run, struct show_settings *own,
                                            bool *ret_shown)
{
    choose_streamed_listing(run);
    struct profconv_source *source = NULL;
    TRY(profconv_source_open_file(run->session, run->operands.items[0], &source));
    struct profconv_error *error =
        profconv_show_streamed(run->session, source, &own->show, run->printed.sink, ret_shown);
    profconv_source_close(source);
    return error;
}

static struct profconv_error *refuse_listing_options(const struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        if (is_given(row) && row->group == &listing_options &&
            strcmp(row->option.name, "show-format") != 0)
            return usage_error("--%s has no effect here, since llvm-profdata lists no profile of "
                               "this kind; leave it out",
                               row->option.name);
    }
    return NULL;
}

static struct profconv_error *show(struct run *run, struct show_settings *own,
                                   const struct profconv_profile *profile)
{
    struct settings *settings = &run->settings;
    TRY(choose_listing(run, profile, "showcs"));
    if (!settings->print.llvm_kind)
        TRY(refuse_listing_options(run));
    if (own->show_format == SHOW_YAML && settings->print.llvm_kind != PROFCONV_HEAP)
        return usage_error("--show-format=yaml is for heap profiles");
    settings->print.json |= own->show_format == SHOW_JSON;
    return profconv_show(run->session, profile, &own->show, run->printed.sink);
}

/* Source lines come from the binaries. A debug file that is named belongs to a lone one. */
static struct profconv_error *show_with_binaries(struct run *run, struct show_settings *own,
                                                 const struct profconv_profile *profile)
{
    const struct words paths = run->settings.binaries;
    struct profconv_binary_options options = run->settings.binary;
    options.debug_binary = paths.count == 1 ? options.debug_binary : NULL;
    struct profconv_binary **binaries = calloc(paths.count, sizeof(struct profconv_binary *));
    if (!binaries)
        return out_of_memory();
    struct profconv_error *error = NULL;
    for (size_t i = 0; i < paths.count && !error; i++)
        error = profconv_binary_open(run->session, paths.items[i], &options, &binaries[i]);
    own->show.binaries = (const struct profconv_binary *const *)binaries;
    own->show.binary_count = paths.count;
    if (!error)
        error = show(run, own, profile);
    for (size_t i = 0; i < paths.count; i++)
        profconv_binary_close(binaries[i]);
    free(binaries);
    return error;
}

static struct profconv_error *run_show(struct run *run)
{
    struct show_settings *own = run->own;
    if (run->operands.count != 1)
        return usage_error("show takes one file");
    if (own->show_sections)
        return show_sections(run);
    TRY(open_report(run));
    own->show.size = sizeof own->show;
    own->show.print = &run->settings.print;
    own->show.thresholds = &run->settings.thresholds;
    bool is_shown = false;
    if (own->show_format == SHOW_TEXT &&
        operands_may_be_streamed(run, GROUPS(&overview_options, &listing_options)))
        TRY(show_streamed(run, own, &is_shown));
    if (is_shown)
        return NULL;
    struct profconv_profile *profile = NULL;
    TRY(load_operand(run, 0, &profile));
    bool has_lines = own->show.function && run->settings.binaries.count &&
                     (profconv_profile_kinds(profile) & PROFCONV_SAMPLES) &&
                     !is_llvms_command_line(run);
    struct profconv_error *error = (has_lines ? show_with_binaries : show)(run, own, profile);
    profconv_profile_destroy(profile);
    return error;
}

const struct command show_command = {
    .name = "show",
    .stands_in_for = TOOLS("llvm-profdata show"),
    .operands = "IN",
    .summary = "say what a profile or a recording holds",
    .description = "The report fits a screen. With --sample, --instr or --memory it is "
                   "llvm-profdata's listing instead.",
    .examples = EXAMPLES({"profconv show app.prof", "a summary and the hottest functions"},
                         {"profconv show app.prof --hot-func-list", "all hot functions"},
                         {"profconv show app.prof --function=parse", "why a function is hot"}),
    .groups = GROUPS(&input_options, &unit_options, &overview_options, &report_options,
                     &llvm_listing_options, &listing_options, &output_options, &binary_options,
                     &debug_info_options, &recording_options, &counting_options, CLOSING_GROUPS),
    .own_size = sizeof(struct show_settings),
    .run = run_show,
};
