#include "run.h"

struct profconv_error *add_inputs(struct run *run, const struct words *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        TRY(profconv_inputs_add(run->inputs, paths->items[i], 1));
    return NULL;
}

struct profconv_error *load_file(struct run *run, const char *path,
                                 const struct profconv_job_options *options,
                                 struct profconv_profile **ret)
{
    struct profconv_inputs *inputs = NULL;
    TRY(profconv_inputs_create(&inputs));
    struct profconv_error *error = profconv_inputs_add(inputs, path, 1);
    if (!error)
        error = profconv_load(run->session, inputs, options, ret);
    profconv_inputs_destroy(inputs);
    return error;
}

struct profconv_error *open_printed(struct run *run, const char *path)
{
    return printout_open(&run->printed, run->session, path ? path : "-", run->inputs);
}

bool is_llvms_command_line(const struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        if (row->group->is_llvms && is_given(row))
            return true;
    }
    return run->tool != NULL;
}

struct profconv_error *refuse_unless_llvm(struct run *run, struct profconv_error *error)
{
    if (!is_llvms_command_line(run))
        return error;
    profconv_session_tell(run->session, PROFCONV_WARNING, "%s", profconv_error_cause(error));
    profconv_error_destroy(error);
    return NULL;
}

struct profconv_error *refuse_beside(struct run *run, const char *mode,
                                     const struct option_group *const *groups)
{
    FOR_EACH_ROW (row, &run->options) {
        const char *name = row->option.name;
        if (is_given(row) && !has_group(groups, row->group) && strcmp(name, mode) != 0)
            TRY(refuse_unless_llvm(
                run, usage_error("--%s has no effect with --%s; leave it out", name, mode)));
    }
    return NULL;
}
