/* profconv coverage. */
#include "coverage_job.h"
#include "options/groups.h"
#include "report.h"

#include <inttypes.h>

struct coverage_settings {
    struct coverage_job job;
    double fail_under;
};

#define OWN(...) OWN_OPTION(struct coverage_settings, __VA_ARGS__)

// clang-format off
static const struct option_group binaries_options = {.title = "Binaries", .options = OPTIONS(
    OPTION("binary", WORDS, binaries, "FILE",
           "a program, library, object or archive built with -fcoverage-mapping; may repeat",
           .field = "job.binary_paths"))};

static const struct option_group source_options = {.title = "Source files", .options = OPTIONS(
    OWN("sources", WORDS, job.sources, "PATH",
        "report only this file, or those under this folder; may repeat",
        .field = "coverage.sources"),
    OWN("diff", STRING, job.coverage.diff, "FILE",
        "report only the lines that this unified diff adds", .field = "coverage.diff"),
    OWN("exclusion-markers", SWITCH, job.coverage.exclusion_markers, NULL,
        "leave out what LCOV_EXCL comments mark (default: on)",
        .field = "coverage.exclusion_markers"))};

static const struct option_group result_options = {.title = "Output", .options = OPTIONS(
    OPTION("format", STRING, write.format, "FORMAT",
           "write this format; `profconv formats` lists them"),
    OWN("union-instantiations", FLAG, job.coverage.union_instantiations, NULL,
        "count what any instantiation of a template covers, and not only the best one",
        .field = "coverage.union_instantiations"),
    SETTING("expand-macros", FLAG, NULL, "in a page, show each use of a macro with its own counts"),
    SETTING("no-instantiations", FLAG, NULL,
            "in a page, do not show a template's instantiations apart", RARE),
    OWN("fail-under", REAL, fail_under, "PERCENT",
        "exit with status 3 if fewer of the lines are covered"))};
// clang-format on

/* Only pages are written into one. */
static bool names_folder(const char *path)
{
    return path && *path && path[strlen(path) - 1] == '/';
}

static bool writes_coverage(const struct profconv_format *format)
{
    return format && format->write && (format->kinds & PROFCONV_COVERAGE);
}

static const struct profconv_format *format_of_path(const struct run *run, const char *path)
{
    if (names_folder(path))
        return profconv_format_find(run->session, "html");
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(run->session, i)); i++) {
        if (writes_coverage(format) && has_extension(path, format->extensions))
            return format;
    }
    return NULL;
}

/* Leaves write.format NULL for the table. */
static struct profconv_error *choose_format(struct run *run)
{
    const char *output = run->settings.output ? run->settings.output : "-";
    const char **name = &run->settings.write.format;
    const struct profconv_format *promised = format_of_path(run, output);
    if (*name && strcmp(*name, "json") == 0)
        *name = "coverage-json";
    if (*name && promised && strcmp(*name, promised->name) != 0)
        return usage_error("%s stands for the format %s, not %s; choose another name", output,
                           promised->name, *name);
    *name = promised ? promised->name : *name;
    if (!*name && run->settings.write.setting_count)
        return usage_error("--%s has an effect only on a page; give -o NAME.html",
                           run->settings.write.settings[0].name);
    if (!*name)
        return strcmp(output, "-") == 0 || has_extension(output, EXTENSIONS(".txt"))
                   ? NULL
                   : usage_error("no format of coverage has the extension of %s; end it in .lcov, "
                                 ".json, .xml, .html, or .txt for the table, or give --format",
                                 output);
    if (!writes_coverage(profconv_format_find(run->session, *name)))
        return usage_error("%s is no format of coverage; `profconv formats` lists them", *name);
    FOR_EACH_ROW (row, &run->options) {
        if (row->given && row->group == &coverage_column_options)
            return usage_error("--%s has no effect on the format %s; leave it out",
                               row->option.name, *name);
    }
    return NULL;
}

static struct profconv_error *check_gate(struct run *run, struct profconv_covered lines)
{
    const struct coverage_settings *own = run->own;
    double percent = lines.total ? 100 * (double)lines.covered / (double)lines.total : 0;
    if (percent >= own->fail_under || (own->job.coverage.diff && lines.total == 0))
        return NULL;
    run->status = EXIT_GATE_MISSED;
    return profconv_error_create(PROFCONV_ERROR_MISMATCH,
                                 "%" PRIu64 " of %" PRIu64
                                 " lines are covered (%.2f%%), which is below --fail-under=%g",
                                 lines.covered, lines.total, percent, own->fail_under);
}

static struct profconv_error *write_result(struct run *run, struct profconv_profile *profile)
{
    const struct coverage_settings *own = run->own;
    const struct profconv_write_options *write = &run->settings.write;
    struct profconv_coverage_summary total = {0};
    if (!write->format)
        TRY(profconv_coverage_table(run->session, profile, &own->job.table, run->printed.sink,
                                    &total));
    else if (names_folder(run->settings.output))
        TRY(profconv_coverage_pages(run->session, profile, write, run->settings.output));
    else
        TRY(profconv_profile_write(run->session, profile, write, run->printed.sink));
    if (write->format && own->fail_under > 0)
        TRY(profconv_coverage_total(run->session, profile, &total));
    return check_gate(run, total.of[PROFCONV_LINES]);
}

static struct profconv_error *run_coverage(struct run *run)
{
    struct coverage_settings *own = run->own;
    if (run->operands.count == 0)
        return usage_error("name the counters, as in `profconv coverage default.profraw "
                           "--binary=app`");
    if (own->fail_under > 100)
        return usage_error("--fail-under is a percentage, at most 100");
    TRY(choose_format(run));
    own->job.coverage.for_summaries = !run->settings.write.format;
    if (run->settings.write.format) {
        TRY(add_inputs(run, &run->operands));
        if (!names_folder(run->settings.output))
            TRY(open_printed(run, run->settings.output));
    } else {
        TRY(open_report(run));
    }
    return with_coverage(run, write_result);
}

const struct command coverage_command = {
    .name = "coverage",
    .operands = "IN... [--binary=FILE] [-o OUT]",
    .summary = "report which code ran",
    .description = "The inputs are files and folders of counters, and the binaries are those that "
                   "wrote them. Or the inputs are lcov tracefiles, which are added up. "
                   "OUT's extension chooses the format. With no OUT it prints a table.",
    .examples =
        EXAMPLES({"profconv coverage runs/ --binary=app", "a table of the source files"},
                 {"profconv coverage runs/ --binary=app -o app.lcov", "a tracefile"},
                 {"profconv coverage runs/ --binary=app -o report/", "a folder of pages"},
                 {"profconv coverage a.info b.info -o all.xml", "their sum, for Cobertura"},
                 {"profconv coverage app.lcov --diff=change.patch", "the lines of a change"}),
    .groups = GROUPS(&binaries_options, &coverage_binary_options, &source_options,
                     &coverage_path_options, &output_options, &result_options, &page_options,
                     &coverage_column_options, &session_options, &general_options),
    .own_size = sizeof(struct coverage_settings),
    .run = run_coverage,
};
