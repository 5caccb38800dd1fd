/* profconv check. */
#include "options/groups.h"
#include "report.h"

struct check_settings {
    struct profconv_check_options check;
    const char *binary;
    struct profconv_binary_options reading;
    double max_stale;
};

#define OWN(...) OWN_OPTION(struct check_settings, __VA_ARGS__)

// clang-format off
static const struct option_group new_binary_options = {.title = "The new build", .options = OPTIONS(
    OWN("binary", STRING, binary, "FILE",
        "the executable or library to check against"),
    OWN("debug-binary", STRING, reading.debug_binary, "FILE",
        "its separate debug file", .field = "binary.debug_binary"),
    OWN("dwp", STRING, reading.dwp, "FILE",
        "its split DWARF package, if not BINARY.dwp", .field = "binary.dwp", RARE),
    OWN("use-dwarf-correlation", FLAG, reading.ignore_probes, NULL,
        "use its lines even if it has pseudo probes", .field = "binary.ignore_probes", RARE))};

static const struct option_group staleness_options = {.title = "Report", .options = OPTIONS(
    OWN("max-stale", REAL, max_stale, "PERCENT",
        "exit with status 3 if more of the profile is stale"),
    OWN("topn", NUMBER, check.top, "N",
        "list this many functions"),
    OPTION("json", FLAG, print.json, NULL,
           "print JSON"),
    OPTION("no-demangle", FLAG, print.mangled_names, NULL,
           "print names as the profile has them"))};
// clang-format on

static struct profconv_error *check(struct run *run, struct check_settings *own,
                                    const struct profconv_profile *profile,
                                    const struct profconv_binary *binary)
{
    own->check.size = sizeof own->check;
    own->check.print = &run->settings.print;
    double share = 0;
    TRY(profconv_check(run->session, profile, binary, &own->check, run->printed.sink, &share));
    /* The gate takes the figure as it is printed, to three decimals. */
    if (!is_given(table_row(&run->options, "max-stale")) || share * 100 - 0.0005 < own->max_stale)
        return NULL;
    run->status = EXIT_GATE_MISSED;
    return profconv_error_create(PROFCONV_ERROR_MISMATCH,
                                 "%.3f%% of the profile is stale, which is above --max-stale=%g",
                                 share * 100, own->max_stale);
}

static struct profconv_error *run_check(struct run *run)
{
    struct check_settings *own = run->own;
    if (run->operands.count != 1)
        return usage_error("check takes one profile, and the new build as --binary=FILE");
    if (!own->binary)
        return usage_error("name the build to check against with --binary=FILE");
    if (own->max_stale > 100)
        return usage_error("--max-stale is a percentage, at most 100");
    TRY(open_report(run));
    run->settings.job.result_kinds = PROFCONV_SAMPLES | PROFCONV_COUNTERS;
    own->reading.size = sizeof own->reading;
    struct profconv_profile *profile = NULL;
    struct profconv_binary *binary = NULL;
    struct profconv_error *error = load_operand(run, 0, &profile);
    if (!error)
        error = profconv_binary_open(run->session, own->binary, &own->reading, &binary);
    if (!error)
        error = check(run, own, profile, binary);
    profconv_binary_close(binary);
    profconv_profile_destroy(profile);
    return error;
}

const struct command check_command = {
    .name = "check",
    .operands = "PROFILE --binary=NEW",
    .summary = "say how much of a profile no longer fits a build",
    .description = "The report gives the stale share of the counts, and the functions that hold "
                   "it. Counters are checked against an instrumented build.",
    .examples = EXAMPLES(
        {"profconv check app.prof --binary=app", "what has changed since the recording"},
        {"profconv check app.prof --binary=app --max-stale=5", "exit 3 if it is time to record"}),
    .groups = GROUPS(&input_options, &new_binary_options, &staleness_options, &output_options,
                     &session_options, &general_options),
    .own_size = sizeof(struct check_settings),
    .run = run_check,
};
