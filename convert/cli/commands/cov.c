/* profconv cov export, report and show: llvm-cov's command lines, which share most options. */
#include "cov_demangler.h"
#include "coverage_job.h"
#include "options/groups.h"
#include "report.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum cov_format { TEXT, LCOV, HTML };

struct cov_settings {
    struct coverage_job job;
    const char *counters;
    struct words objects, demangler;
    char *shown_names;
    uint32_t format; /* an enum cov_format */
    bool empty_profile;

    struct profconv_annotation_options annotation;
    struct words name_parts, name_patterns, allowlists;
    double lines_below, lines_above, regions_below, regions_above;
    const char *folder;
    uint32_t branches;
    bool line_counts, regions, line_counts_or_regions, no_created_time;
};

#define OWN(...) OWN_OPTION(struct cov_settings, __VA_ARGS__)

// clang-format off
static const struct option_group cov_input_options = {.title = "Input", .is_llvms = true, .options = OPTIONS(
    OWN("instr-profile", STRING, counters, "FILE",
        "the counters: a raw, indexed or text file, or a folder of them"),
    OWN("empty-profile", FLAG, empty_profile, NULL,
        "take no counters, as if nothing had run", RARE),
    OWN("object", WORDS, objects, "FILE",
        "a further binary; may repeat", .field = "job.binary_paths"),
    OWN("sources", WORDS, job.sources, "PATH",
        "report only these files and folders: this one, and each operand that follows",
        .field = "coverage.sources", .takes_later_operands = true),
    {.name = "debuginfod", .type = FLAG, .help = "accepted, but no server is asked", RARE})};

static const struct option_group cov_output_options = {.title = "Output", .options = OPTIONS(
    OWN("format", CHOICE, format, "text|lcov|html",
        "the form of the output; for export, text means JSON"),
    OWN("Xdemangler", WORDS, demangler, "WORD",
        "a program that demangles names, one a line; repeat it for the arguments", RARE),
    OPTION("use-color", SWITCH, color, NULL,
           "the same as --color", RARE))};

static const struct option_group cov_summary_options = {.title = "Output", .options = OPTIONS(
    SETTING("summary-only", FLAG, NULL, "export only the totals of each file"))};

static const struct option_group cov_function_options = {.title = "Functions to show", .options = OPTIONS(
    OWN("name", WORDS, name_parts, "TEXT",
        "those whose mangled name holds this text; may repeat"),
    OWN("name-regex", WORDS, name_patterns, "REGEX",
        "those whose mangled name matches; may repeat"),
    OWN("name-allowlist", WORDS, allowlists, "FILE",
        "those that a line allowlist_fun:GLOB of this file matches; may repeat", RARE),
    OWN("line-coverage-lt", REAL, lines_below, "PERCENT",
        "those with fewer of their lines covered"),
    OWN("line-coverage-gt", REAL, lines_above, "PERCENT",
        "those with more of their lines covered", RARE),
    OWN("region-coverage-lt", REAL, regions_below, "PERCENT",
        "those with fewer of their regions covered", RARE),
    OWN("region-coverage-gt", REAL, regions_above, "PERCENT",
        "those with more of their regions covered", RARE))};

static const struct option_group cov_export_options = {.title = "Output", .options = OPTIONS(
    SETTING("skip-functions", FLAG, NULL, "leave out the list of functions"),
    SETTING("skip-branches", FLAG, NULL, "lcov: leave out branches"),
    SETTING("skip-expansions", FLAG, NULL, "JSON: leave out the uses of macros"),
    {.name = "unify-instantiations", .type = NO_FLAG, .setting = "branches-apart",
     .help = "lcov: add up the branches of a template's instantiations (default: on)", RARE})};

static const struct option_group cov_report_options = {.title = "Table", .options = OPTIONS(
    OWN("show-functions", FLAG, job.table.by_function, NULL,
        "a row for each function of the sources that are named"))};

static const struct option_group cov_show_options = {.title = "Annotations", .options = OPTIONS(
    OWN("show-line-counts", FLAG, line_counts, NULL,
        "the count of each line, which is shown unless -show-regions stands alone", RARE),
    OWN("show-regions", FLAG, regions, NULL,
        "mark the regions whose count is not that of their line"),
    OWN("show-line-counts-or-regions", FLAG, line_counts_or_regions, NULL,
        "both of these", RARE),
    OWN("show-expansions", FLAG, annotation.expansions, NULL,
        "the bodies of macros, where they are used", .setting = "expand-macros"),
    OWN("show-instantiations", NO_FLAG, annotation.no_instantiations, NULL,
        "each instantiation of a template by itself (default: on)", .setting = "no-instantiations"),
    OWN("show-branches", CHOICE, branches, "count|percent",
        "how often each branch went each way"),
    OWN("show-mcdc", FLAG, annotation.decisions, NULL,
        "the test vectors of each decision"),
    OWN("binary-counters", FLAG, annotation.binary_counts, NULL,
        "show every count above 0 as 1", RARE),
    OWN("output-dir", STRING, folder, "FOLDER",
        "write each file's text and an index into this folder", .alias = "o"),
    OWN("show-directory-coverage", FLAG, annotation.index_by_folder, NULL,
        "an index for each folder of sources", .needs = "output-dir", RARE),
    OWN("project-title", STRING, annotation.title, "TEXT",
        "the heading of each file in the folder", .setting = "title", RARE),
    OWN("show-created-time", NO_FLAG, no_created_time, NULL,
        "say there when the counters were written (default: on)", RARE),
    SETTING("source-folder", STRING, "DIR", "HTML: where to look for source files", RARE),
    SETTING("tab-size", STRING, "N", "HTML: the width of a tab", RARE),
    SETTING("coverage-watermark", STRING, "HIGH,LOW",
            "HTML: the percentages from which a figure is green and yellow", RARE))};
// clang-format on

static bool was_given(const struct run *run, const char *name)
{
    return table_row(&run->options, name)->given != NULL;
}

static struct profconv_error *put_first(struct words *words, const char *word)
{
    TRY(add_word(words, word));
    memmove((void *)(words->items + 1), (const void *)words->items,
            (words->count - 1) * sizeof *words->items);
    words->items[0] = word;
    return NULL;
}

/* The first operand is a binary, and the others are sources. */
static struct profconv_error *prepare(struct run *run)
{
    struct cov_settings *own = run->own;
    if (!own->counters == !own->empty_profile)
        return usage_error("give the counters with -instr-profile, or else -empty-profile");
    for (; run->operands.count; run->operands.count--)
        TRY(put_first(run->operands.count > 1 ? &own->job.sources : &own->objects,
                      run->operands.items[run->operands.count - 1]));
    if (own->counters)
        TRY(profconv_inputs_add(run->inputs, own->counters, 1));
    run->settings.job.binary_paths = own->objects.items;
    run->settings.job.binary_path_count = own->objects.count;
    own->job.coverage.lenient = true;
    own->job.table.conditions =
        own->job.table.conditions ? own->job.table.conditions : PROFCONV_OFF;
    return NULL;
}

/* llvm-cov takes these in every command, so they only get a warning. */
static struct profconv_error *object_to_function_filters(struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        if (row->given && row->group == &cov_function_options)
            TRY(refuse_unless_llvm(run,
                                   usage_error("--%s has an effect only on the text of `cov show`",
                                               row->option.name)));
    }
    return NULL;
}

static struct profconv_error *demangle(struct run *run, const struct profconv_profile *profile)
{
    struct cov_settings *own = run->own;
    if (own->demangler.count)
        TRY(run_demangler(run->session, profile, &own->demangler, &own->shown_names));
    own->job.table.shown_names = own->shown_names;
    return NULL;
}

static struct profconv_error *
run_with(struct run *run,
         struct profconv_error *(*use)(struct run *run, struct profconv_profile *profile))
{
    struct cov_settings *own = run->own;
    struct profconv_error *error = with_coverage(run, use);
    free(own->shown_names);
    return error;
}

/* llvm-cov takes each option with every format, so those that this one lacks are dropped. */
static void choose_format(struct run *run, const char *name)
{
    struct settings *settings = &run->settings;
    const struct profconv_format *format = profconv_format_find(run->session, name);
    size_t kept = 0;
    for (size_t i = 0; i < settings->write.setting_count; i++) {
        if (profconv_format_option_find(format, settings->format_settings[i].name))
            settings->format_settings[kept++] = settings->format_settings[i];
    }
    settings->write.setting_count = kept;
    settings->write.format = name;
}

static struct profconv_error *write_format(struct run *run, struct profconv_profile *profile)
{
    const struct cov_settings *own = run->own;
    const struct profconv_write_options *write = &run->settings.write;
    return own->folder ? profconv_coverage_pages(run->session, profile, write, own->folder)
                       : profconv_profile_write(run->session, profile, write, run->printed.sink);
}

static struct profconv_error *run_export(struct run *run)
{
    struct cov_settings *own = run->own;
    own->job.coverage.for_summaries = is_given(table_row(&run->options, "summary-only"));
    if (own->format == HTML)
        return usage_error("export writes -format=text, which is JSON, or -format=lcov");
    TRY(prepare(run));
    TRY(object_to_function_filters(run));
    TRY(open_printed(run, NULL));
    choose_format(run, own->format == LCOV ? "lcov" : "coverage-json");
    return with_coverage(run, write_format);
}

static struct profconv_error *report(struct run *run, struct profconv_profile *profile)
{
    const struct cov_settings *own = run->own;
    if (own->job.table.by_function)
        TRY(demangle(run, profile));
    return profconv_coverage_table(run->session, profile, &own->job.table, run->printed.sink, NULL);
}

static struct profconv_error *run_report(struct run *run)
{
    struct cov_settings *own = run->own;
    own->job.coverage.for_summaries = !own->job.table.by_function;
    if (own->format != TEXT)
        return usage_error("report prints only -format=text");
    TRY(prepare(run));
    TRY(object_to_function_filters(run));
    if (own->job.table.by_function && own->job.sources.count == 0)
        return usage_error("-show-functions needs source files; name them after the binary");
    TRY(open_report(run));
    return run_with(run, report);
}

static const char *created_time(const struct cov_settings *own, char *room, size_t size)
{
    struct stat status;
    struct tm local;
    bool is_known = own->counters && !own->no_created_time && stat(own->counters, &status) == 0 &&
                    localtime_r(&status.st_mtime, &local);
    return is_known && strftime(room, size, "%Y-%m-%d %H:%M", &local) ? room : NULL;
}

static struct profconv_error *show(struct run *run, struct profconv_profile *profile)
{
    struct cov_settings *own = run->own;
    struct profconv_annotation_options options = own->annotation;
    char created[32];
    options.size = sizeof options;
    options.table = &own->job.table;
    options.region_marks = own->regions || own->line_counts_or_regions;
    options.no_line_counts =
        own->regions && !own->line_counts_or_regions && !was_given(run, "show-line-counts");
    if (was_given(run, "show-branches"))
        options.branches = own->branches ? PROFCONV_BRANCH_PERCENTAGES : PROFCONV_BRANCH_COUNTS;
    options.name_parts = own->name_parts.items;
    options.name_part_count = own->name_parts.count;
    options.name_patterns = own->name_patterns.items;
    options.name_pattern_count = own->name_patterns.count;
    options.allowlists = own->allowlists.items;
    options.allowlist_count = own->allowlists.count;
    options.lines_below = was_given(run, "line-coverage-lt") ? &own->lines_below : NULL;
    options.lines_above = was_given(run, "line-coverage-gt") ? &own->lines_above : NULL;
    options.regions_below = was_given(run, "region-coverage-lt") ? &own->regions_below : NULL;
    options.regions_above = was_given(run, "region-coverage-gt") ? &own->regions_above : NULL;
    options.created = created_time(own, created, sizeof created);
    TRY(demangle(run, profile));
    return own->folder
               ? profconv_coverage_annotate_into(run->session, profile, &options, own->folder)
               : profconv_coverage_annotate(run->session, profile, &options, run->printed.sink);
}

static struct profconv_error *run_show(struct run *run)
{
    const struct cov_settings *own = run->own;
    if (own->format == LCOV)
        return usage_error("show prints -format=text or -format=html");
    if (own->format == TEXT && was_given(run, "source-folder"))
        return usage_error("--source-folder is for -format=html; text takes -path-equivalence");
    TRY(prepare(run));
    TRY(open_report(run));
    if (own->format == TEXT)
        return run_with(run, show);
    TRY(object_to_function_filters(run));
    choose_format(run, "html");
    return with_coverage(run, write_format);
}

#define OPERANDS "BINARY -instr-profile=FILE [SOURCE...]"
#define COV_GROUPS(own_group)                                                                      \
    GROUPS(&cov_input_options, &coverage_binary_options, &coverage_path_options,                   \
           &cov_output_options, &cov_summary_options, own_group, &coverage_column_options,         \
           &cov_function_options, &session_options, &general_options)

const struct command cov_export_command = {
    .name = "cov export",
    .stands_in_for = TOOLS("llvm-cov export"),
    .operands = OPERANDS,
    .summary = "llvm-cov's export: coverage as JSON or lcov",
    .description = "It takes llvm-cov's options and prints what llvm-cov does.",
    .examples = EXAMPLES(
        {"profconv cov export app -instr-profile=app.profdata -format=lcov", "print a tracefile"}),
    .groups = COV_GROUPS(&cov_export_options),
    .unlisted = GROUPS(&coverage_column_options, &cov_function_options),
    .own_size = sizeof(struct cov_settings),
    .run = run_export,
};

const struct command cov_report_command = {
    .name = "cov report",
    .stands_in_for = TOOLS("llvm-cov report"),
    .operands = OPERANDS,
    .summary = "llvm-cov's report: a table of coverage",
    .description = "It takes llvm-cov's options and prints what llvm-cov does.",
    .examples = EXAMPLES({"profconv cov report app -instr-profile=app.profdata src/",
                          "a row for each file under src"}),
    .groups = COV_GROUPS(&cov_report_options),
    .unlisted = GROUPS(&cov_summary_options, &cov_function_options),
    .own_size = sizeof(struct cov_settings),
    .run = run_report,
};

const struct command cov_show_command = {
    .name = "cov show",
    .stands_in_for = TOOLS("llvm-cov show"),
    .operands = OPERANDS,
    .summary = "llvm-cov's show: source text with its counts",
    .description = "It takes llvm-cov's options and prints what llvm-cov does.",
    .examples = EXAMPLES({"profconv cov show app -instr-profile=app.profdata -show-branches=count",
                          "all sources, with their branches"}),
    .groups = COV_GROUPS(&cov_show_options),
    .unlisted = GROUPS(&cov_summary_options),
    .own_size = sizeof(struct cov_settings),
    .run = run_show,
};
