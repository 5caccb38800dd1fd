#include "report.h"

#include "options/groups.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct profconv_error *check_report_name(const struct run *run, const char *output)
{
    if (is_llvms_command_line(run))
        return NULL;
    if (table_row(&run->options, "json") && !run->settings.print.json &&
        has_extension(output, EXTENSIONS(".json")))
        return usage_error("%s would hold text; give --json, or choose another name", output);
    if (has_extension(output, EXTENSIONS(".svg")))
        return usage_error("%s draws no picture; choose another name", run->command->name);
    if (has_extension(output, PAGE_EXTENSIONS) && !has_group(run->command->groups, &page_options))
        return usage_error("%s writes no page; `profconv IN %s` does", run->command->name, output);
    return NULL;
}

struct profconv_error *open_report(struct run *run)
{
    struct settings *settings = &run->settings;
    const char *output = settings->output ? settings->output : "-";
    TRY(check_report_name(run, output));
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
        run->settings.job.flags = STRICT_JOB;
        if (!run->settings.job.result_kinds && !run->settings.kind &&
            !run->settings.recording.ignore_stacks)
            run->settings.job.flags |= PROFCONV_JOB_PREFER_STACKS;
    }
    if (run->settings.job.stack_unit)
        run->settings.job.result_kinds = PROFCONV_STACKS;
    return load_file(run, run->operands.items[index], &run->settings.job, ret);
}

struct profconv_error *choose_listing(struct run *run, const struct profconv_profile *profile,
                                      const char *counter_option)
{
    static const uint32_t listed[] = {PROFCONV_SAMPLES, PROFCONV_COUNTERS, PROFCONV_HEAP};
    uint32_t kind = run->settings.kind;
    for (size_t i = 0; i < COUNT_OF(listed) && !kind && is_llvms_command_line(run); i++)
        kind = profconv_profile_kinds(profile) & listed[i];
    run->settings.print.llvm_kind = kind;
    if (!is_given(table_row(&run->options, counter_option)) ||
        (profconv_profile_kinds(profile) & PROFCONV_COUNTERS))
        return NULL;
    return refuse_unless_llvm(
        run, usage_error(
                 "--%s has no effect here, since it is for instrumentation profiles; leave it out",
                 counter_option));
}

void choose_streamed_listing(struct run *run)
{
    uint32_t kind = run->settings.kind;
    run->settings.print.llvm_kind = !kind && is_llvms_command_line(run) ? PROFCONV_COUNTERS : kind;
}

/* Only such an operand can be opened twice. */
static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Options of other groups bear on loading, and so do these two transforms. */
bool operands_may_be_streamed(const struct run *run, const struct option_group *const *own_groups)
{
    if (run->settings.transform.cold_only || run->settings.transform.mark_flow_sensitive)
        return false;
    const struct option_group *const *groups =
        GROUPS(&report_options, &llvm_listing_options, &output_options, &session_options,
               &general_options);
    FOR_EACH_ROW (row, &run->options) {
        if (is_given(row) && !has_group(groups, row->group) && !has_group(own_groups, row->group))
            return false;
    }
    for (size_t i = 0; i < run->operands.count; i++) {
        if (!is_regular_file(run->operands.items[i]))
            return false;
    }
    return true;
}
