#include "coverage_job.h"

#define OWN(...) OWN_OPTION(struct coverage_job, __VA_ARGS__)

// clang-format off
const struct option_group coverage_binary_options = {.title = "Binaries", .options = OPTIONS(
    OWN("arch", WORDS, architectures, "NAME",
        "the part of a universal binary, such as arm64; once, or once for each binary",
        .field = "coverage.architectures", RARE),
    OWN("debug-file-directory", WORDS, debug_folders, "FOLDER",
        "find binaries that were not named by their build ID here; may repeat",
        .field = "coverage.debug_folders", RARE),
    OWN("check-binary-ids", FLAG, coverage.check_binary_ids, NULL,
        "fail if a binary that wrote counters is not found", RARE))};

const struct option_group coverage_path_options = {.title = "Source files", .options = OPTIONS(
    OWN("ignore-filename-regex", WORDS, ignored_paths, "REGEX",
        "leave out the files whose path matches; may repeat", .field = "coverage.ignored_paths"),
    OWN("path-equivalence", WORDS, moved_folders, "FROM,TO",
        "the sources under the folder FROM are now under TO; may repeat",
        .field = "coverage.moved_folders"),
    OWN("compilation-dir", STRING, coverage.compilation_dir, "FOLDER",
        "join relative paths to this folder, in place of the compiler's", RARE))};

const struct option_group coverage_column_options = {.title = "Table", .options = OPTIONS(
    OWN("show-region-summary", SWITCH, table.regions, NULL,
        "the columns of regions (default: on)", RARE),
    OWN("show-branch-summary", SWITCH, table.branches, NULL,
        "the columns of branches (default: on)", RARE),
    OWN("show-instantiation-summary", SWITCH, table.instantiations, NULL,
        "the columns of instantiations", RARE),
    OWN("show-mcdc-summary", SWITCH, table.conditions, NULL,
        "the columns of MC/DC conditions", RARE))};
// clang-format on

static void complete_options(struct run *run, struct coverage_job *job)
{
    struct profconv_cover_options *coverage = &job->coverage;
    coverage->size = sizeof *coverage;
    coverage->architectures = job->architectures.items;
    coverage->architecture_count = job->architectures.count;
    coverage->debug_folders = job->debug_folders.items;
    coverage->debug_folder_count = job->debug_folders.count;
    coverage->sources = job->sources.items;
    coverage->source_count = job->sources.count;
    coverage->ignored_paths = job->ignored_paths.items;
    coverage->ignored_path_count = job->ignored_paths.count;
    coverage->moved_folders = job->moved_folders.items;
    coverage->moved_folder_count = job->moved_folders.count;
    job->table.size = sizeof job->table;
    job->table.print = &run->settings.print;

    struct settings *settings = &run->settings;
    settings->job.coverage = coverage;
    settings->job.result_kinds = PROFCONV_COVERAGE;
    settings->job.flags = PROFCONV_JOB_STRICT_STEPS;
    /* Counters are found by the hash, so a damaged name could change no count. */
    settings->read.check_names = PROFCONV_OFF;
}

static struct profconv_error *load(struct run *run, struct profconv_profile **ret)
{
    const struct profconv_job_options *job = &run->settings.job;
    if (profconv_inputs_count(run->inputs))
        return profconv_load(run->session, run->inputs, job, ret);
    TRY(profconv_profile_create("the empty profile", ret));
    return profconv_cover(run->session, job->binary_paths, job->binary_path_count, job->coverage,
                          *ret);
}

struct profconv_error *
with_coverage(struct run *run,
              struct profconv_error *(*use)(struct run *run, struct profconv_profile *profile))
{
    struct profconv_profile *profile = NULL;
    complete_options(run, run->own);
    struct profconv_error *error = load(run, &profile);
    if (!error)
        error = use(run, profile);
    profconv_profile_destroy(profile);
    return error;
}
