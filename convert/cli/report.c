#include "report.h"

#include "options/groups.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct profconv_error *open_report(struct run *run)
{
    struct settings *settings = &run->settings;
    const char *output = settings->output ? settings->output : "-";
    settings->print.escape_controls = is_terminal(output);
    bool is_on_screen = settings->print.escape_controls && strcmp(output, "-") == 0;
    settings->print.color = uses_color(settings->color, is_on_screen);
    struct winsize size;
    if (is_on_screen && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        settings->print.width = size.ws_col;
    TRY(add_inputs(run, &run->operands));
    return profconv_output_open(run->session, output, run->inputs, &run->printed.sink);
}

struct profconv_error *load_operand(struct run *run, size_t index, struct profconv_profile **ret)
{
    /* A report prints a name as it is stored, and no compiler will look it up. */
    run->settings.read.check_names = PROFCONV_OFF;
    /* Of several operands, an option may be meant for another. */
    if (!is_llvms_command_line(run) && run->operands.count == 1) {
        run->settings.job.flags = PROFCONV_JOB_STRICT_STEPS | PROFCONV_JOB_STRICT_OUTPUT;
        if (!run->settings.job.result_kinds && !run->settings.kind &&
            !run->settings.recording.ignore_stacks)
            run->settings.job.flags |= PROFCONV_JOB_PREFER_STACKS;
    }
    if (run->settings.job.stack_unit)
        run->settings.job.result_kinds = PROFCONV_STACKS;
    return load_file(run, run->operands.items[index], &run->settings.job, ret);
}

void choose_listing(struct run *run, const struct profconv_profile *profile)
{
    static const uint32_t listed[] = {PROFCONV_SAMPLES, PROFCONV_COUNTERS, PROFCONV_HEAP};
    uint32_t kind = run->settings.kind;
    for (size_t i = 0; i < COUNT_OF(listed) && !kind && is_llvms_command_line(run); i++)
        kind = profconv_profile_kinds(profile) & listed[i];
    run->settings.print.llvm_kind = kind;
}

void choose_streamed_listing(struct run *run)
{
    uint32_t kind = run->settings.kind;
    run->settings.print.llvm_kind = !kind && is_llvms_command_line(run) ? PROFCONV_COUNTERS : kind;
}

/* Options of other groups bear on loading, and only a regular file can be opened twice. */
bool operands_may_be_streamed(const struct run *run, const struct option_group *const *own_groups)
{
    const struct option_group *const *groups =
        GROUPS(&report_options, &llvm_listing_options, &output_options, &session_options,
               &general_options);
    FOR_EACH_ROW (row, &run->options) {
        if (is_given(row) && !has_group(groups, row->group) && !has_group(own_groups, row->group))
            return false;
    }
    for (size_t i = 0; i < run->operands.count; i++) {
        const char *path = run->operands.items[i];
        struct stat status;
        if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            return false;
    }
    return true;
}
