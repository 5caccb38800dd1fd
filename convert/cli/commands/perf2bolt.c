/* The command line of perf2bolt. */
#include "job.h"
#include "options/groups.h"

struct perf2bolt_settings {
    const char *recording;
};

#define OWN(...) OWN_OPTION(struct perf2bolt_settings, __VA_ARGS__)
#define NO_YAML "llvm-bolt reads the .fdata file as well, and `llvm-bolt -w` turns it into YAML"

// clang-format off
static const struct option_group perf2bolt_options = {.title = "Input", .options = OPTIONS(
    OWN("perfdata", STRING, recording, "FILE",
        "the recording, in any format", .alias = "p"),
    OPTION("basic-events", FLAG, recording.ignore_branches, NULL,
           "count where samples were taken, even if they have branch records", .alias = "ba"),
    OPTION("nl", FLAG, recording.ignore_branches, NULL,
           "the older name of --basic-events", RARE),
    OPTION("ignore-build-id", FLAG, session.force, NULL,
           "the same as --force", RARE),
    {.name = "profile-format", .type = CHOICE, .value = "fdata",
     .help = "the one format that is written", RARE},
    REFUSE("w", NO_YAML),
    REFUSE("pa", "give the recording itself, from which those counts were made"),
    REFUSE("itrace", "decode the trace with `perf inject --itrace`, and give the result"),
    REFUSE("spe", "print the recording with `perf script --itrace=bl --show-mmap-events -F pid,brstack`, and give that text"))};
// clang-format on

static struct profconv_error *run_perf2bolt(struct run *run)
{
    const struct perf2bolt_settings *own = run->own;
    struct settings *settings = &run->settings;
    if (run->operands.count != 1 || !own->recording || !settings->output)
        return usage_error("give a binary, a recording and an output, as in "
                           "`perf2bolt app -p perf.data -o app.fdata`");
    settings->job.binary_paths = run->operands.items;
    settings->job.binary_path_count = 1;
    settings->job.flags = STRICT_JOB;
    settings->write.format = "bolt";
    TRY(profconv_inputs_add(run->inputs, own->recording, 1));
    return run_job(run, &(struct job){.output = settings->output});
}

const struct command perf2bolt_command = {
    .name = "perf2bolt",
    .stands_in_for = TOOLS("perf2bolt"),
    .operands = "BINARY -p IN -o OUT",
    .summary = "convert a recording for BOLT",
    .description = "It takes perf2bolt's command line, and does the same as "
                   "`profconv IN OUT --binary=BINARY --format=bolt`.",
    .examples = EXAMPLES(
        {"profconv perf2bolt app -p perf.data -o app.fdata", "a profile for llvm-bolt -data"}),
    .groups = GROUPS(&perf2bolt_options, &output_options, &recording_options, &session_options,
                     &general_options),
    .own_size = sizeof(struct perf2bolt_settings),
    .run = run_perf2bolt,
};
