/* profconv merge. */
#include "job.h"
#include "options/groups.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

enum failure_mode { FAIL_ON_ANY, FAIL_ON_ALL, FAIL_ONLY_WARN };

struct merge_settings {
    struct words weighted_inputs, input_lists;
    struct words correlated_files, debug_folders;
    const char *correlation;
    uint32_t failure_mode; /* an enum failure_mode */
    uint64_t seed;
    const char *supplement;
    double zero_share;
    bool list_inputs, normalize, random_hotness;
};

#define OWN(...) OWN_OPTION(struct merge_settings, __VA_ARGS__)

// clang-format off
static const struct option_group input_list_options = {.title = "Input", .options = OPTIONS(
    OWN("weighted-input", WORDS, weighted_inputs, "WEIGHT,FILE",
        "an input whose counts are multiplied; may repeat"),
    OWN("input-files", WORDS, input_lists, "LIST",
        "a file with one [WEIGHT,]FILE a line; may repeat", .alias = "f"),
    OWN("normalize", FLAG, normalize, NULL,
        "first give each input the total of the largest"),
    OWN("failure-mode", CHOICE, failure_mode, "any|all|warn",
        "fail if any input is bad (default), or only if all",
        .field = "job.skip_bad_inputs"),
    OWN("dump-input-file-list", FLAG, list_inputs, NULL,
        "list the inputs with their weights, and stop", RARE),
    OWN("binary-file", WORDS, correlated_files, "FILE",
        "the binary or debug file, for raw profiles that hold counters alone; may repeat",
        .alias = "debug-info", .field = "correlation.paths", RARE),
    OWN("debug-file-directory", WORDS, debug_folders, "FOLDER",
        "find those files by build ID here; may repeat", RARE),
    OWN("correlate", STRING, correlation, "binary|debug-info",
        "find them by build ID, under /usr/lib/debug unless a folder is given", RARE),
    {.name = "max-debug-info-correlation-warnings", .type = U32, .value = "N",
     .help = "accepted; there is at most one warning for a file", RARE},
    REFUSE("debuginfod", "fetch the file with debuginfod-find, and give it as --binary-file"))};

static const struct option_group supplement_options = {.title = "Counters and samples", .options = OPTIONS(
    OWN("supplement-instr-with-sample", STRING, supplement, "FILE",
        "raise the counters of cold functions that are warm or hot in this sample profile",
        .field = "transform.supplement", RARE),
    OPTION("suppl-min-size-threshold", NUMBER, transform.supplement_min_counters, "N",
           "only of functions with at least N counters (default: 10)",
           .needs = "supplement-instr-with-sample", RARE),
    OPTION("instr-prof-cold-threshold", U64, transform.supplement_cold_count, "N",
           "a function is cold if no counter exceeds N (default: from the summary)",
           .needs = "supplement-instr-with-sample", RARE),
    OWN("zero-counter-threshold", REAL, zero_share, "SHARE",
        "with a larger share of zeros, only mark the function as warm or hot (default: 0.7)",
        .needs = "supplement-instr-with-sample", RARE))};

static const struct option_group profdata_output_options = {.title = "Output", .options = OPTIONS(
    {.name = "write-prev-version", .type = PRESET, .setting = "indexed-version", .setting_value = "11",
     .help = "the same as --indexed-version=11", RARE},
    OPTION("gcc", FORMAT, job.sample_format, NULL,
           "write a sample profile as gcov, GCC's format", RARE),
    OWN("memprof-random-hotness", FLAG, random_hotness, NULL,
        "heap, to test a compiler: make each context cold or not by a coin's toss",
        .field = "transform.random_hotness_seed", RARE),
    OWN("memprof-random-hotness-seed", U64, seed, "N",
        "the seed of the tosses (default: the time)", .needs = "memprof-random-hotness", RARE))};

static const struct option_group profiled_binary_options = {.title = "Binaries", .options = OPTIONS(
    OPTION("profiled-binary", WORDS, binaries, "FILE",
           "the profiled executable or library; may repeat; also spelled --binary=FILE"),
    OPTION("binary", FORMAT, job.sample_format, NULL,
           "without =FILE: write a sample profile in the raw binary format", RARE,
           .with_value = "profiled-binary", .field = "job.binary_paths"))};
// clang-format on

static struct profconv_error *gather_inputs(struct run *run, const struct merge_settings *own)
{
    TRY(add_inputs(run, &run->operands));
    for (size_t i = 0; i < own->weighted_inputs.count; i++) {
        const char *entry = own->weighted_inputs.items[i];
        size_t digits = strspn(entry, "0123456789");
        if (digits == 0 || entry[digits] != ',')
            return usage_error("--weighted-input takes WEIGHT,FILE, not '%s'", entry);
        TRY(profconv_inputs_add_weighted(run->inputs, entry));
    }
    for (size_t i = 0; i < own->input_lists.count; i++)
        TRY(profconv_inputs_add_list(run->session, run->inputs, own->input_lists.items[i]));
    return NULL;
}

static struct profconv_error *list_inputs(struct run *run)
{
    TRY(open_printed(run, NULL));
    for (size_t i = 0; i < profconv_inputs_count(run->inputs); i++)
        profconv_sink_printf(run->printed.sink, "%" PRIu64 ",%s\n",
                             profconv_inputs_weight(run->inputs, i),
                             profconv_inputs_name(run->inputs, i));
    return NULL;
}

static struct profconv_error *load_supplement(struct run *run, const struct merge_settings *own,
                                              struct profconv_profile **ret)
{
    if (own->zero_share > 1)
        return usage_error("--zero-counter-threshold is a share, from 0 to 1");
    if (is_given(table_row(&run->options, "zero-counter-threshold")))
        run->settings.transform.supplement_zero_share =
            (struct profconv_number){(uint64_t)lround(own->zero_share * 1e6), true};

    struct profconv_job_options options = {.size = sizeof options,
                                           .result_kinds = PROFCONV_SAMPLES};
    return load_file(run, own->supplement, &options, ret);
}

/* Each file tells by itself where it keeps its records. */
static struct profconv_error *correlate(const struct merge_settings *own,
                                        struct profconv_correlator **ret)
{
    const char *way = own->correlation;
    if (way && strcmp(way, "binary") != 0 && strcmp(way, "debug-info") != 0)
        return usage_error("--correlate takes binary or debug-info, not '%s'", way);
    struct profconv_correlation_options options = {
        sizeof options, own->correlated_files.items, own->correlated_files.count,
        own->debug_folders.items, own->debug_folders.count};
    bool is_wanted = way || options.path_count || options.debug_folder_count;
    return is_wanted ? profconv_correlator_create(&options, ret) : NULL;
}

static struct profconv_error *merge_inputs(struct run *run)
{
    const struct merge_settings *own = run->own;
    struct settings *settings = &run->settings;
    TRY(gather_inputs(run, own));
    if (own->list_inputs)
        return list_inputs(run);
    if (own->random_hotness) {
        uint64_t seed = own->seed ? own->seed : (uint64_t)time(NULL);
        settings->transform.random_hotness_seed = seed;
        profconv_session_tell(run->session, PROFCONV_NOTE,
                              "--memprof-random-hotness-seed=%" PRIu64 " repeats these tosses",
                              seed);
    }
    /* Without -o, merge-fdata writes to standard output. */
    if (run->tool && strcmp(run->tool, "merge-fdata") == 0 && !settings->write.format)
        settings->write.format = "bolt";
    if (!names_format(settings) && !is_llvms_command_line(run) &&
        has_extension(settings->output, EXTENSIONS(".txt", ".proftext", ".yaml")))
        profconv_session_tell(run->session, PROFCONV_NOTE,
                              "merge ignores the extension of %s; give --text for the text form",
                              settings->output);
    settings->job.skip_bad_inputs = own->failure_mode != FAIL_ON_ANY;
    /* Scripts give llvm-profdata the same output options for every kind, so those only warn. */
    settings->job.flags = PROFCONV_JOB_STRICT_STEPS | (own->normalize ? PROFCONV_JOB_NORMALIZE : 0);
    if (own->normalize && settings->report)
        return usage_error("with --normalize each recording has an account of its own; leave out "
                           "--report");
    struct profconv_profile *supplement = NULL;
    if (own->supplement)
        TRY(load_supplement(run, own, &supplement));
    settings->transform.supplement = supplement;
    struct profconv_error *error = run_job(run, &(struct job){.output = settings->output});
    profconv_profile_destroy(supplement);
    return error;
}

static struct profconv_error *run_merge(struct run *run)
{
    struct profconv_correlator *correlator = NULL;
    TRY(correlate(run->own, &correlator));
    run->settings.read.correlator = correlator;
    struct profconv_error *error = merge_inputs(run);
    profconv_correlator_destroy(correlator);
    return error;
}

const struct command merge_command = {
    .name = "merge",
    .stands_in_for = TOOLS("llvm-profdata merge", "merge-fdata"),
    .operands = "IN... -o OUT",
    .summary = "add up profiles and recordings",
    .description = "The inputs may be any mix of files and folders that lead to one kind of "
                   "profile. OUT gets the form that compilers read, even if it is named .txt, "
                   "unless --text or --format names another.",
    .examples = EXAMPLES(
        {"profconv merge profiles/ -o app.profdata", "every file in a folder"},
        {"profconv merge *.data --binary=app -o app.prof", "many recordings of one program"},
        {"profconv merge old.prof --weighted-input=3,new.prof -o app.prof",
         "count the newer one three times"}),
    .groups =
        GROUPS(&input_options, &unit_options, &input_list_options, &kind_options, &output_options,
               &format_options, &declared_options, &profdata_output_options,
               &profiled_binary_options, &debug_info_options, &recording_options, &counting_options,
               &symbolizing_options, REFINING_GROUPS, &supplement_options, CLOSING_GROUPS),
    .own_size = sizeof(struct merge_settings),
    .run = run_merge,
};
