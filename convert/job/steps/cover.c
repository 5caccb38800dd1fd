/* From an instrumentation profile to code coverage. */
#include "job/steps/step.h"

#include <profconv/binary.h>

static struct profconv_error *cover(const struct pc_step_call *call, struct pc_result *result)
{
    const struct profconv_job_options *job = &call->settings->job;
    PC_FREED PC_VECTOR(const char *) paths = {0};
    for (size_t i = 0; i < job->binary_count; i++)
        PC_TRY(pc_vector_push(&paths, profconv_binary_path(job->binaries[i])));
    PC_TRY(pc_vector_append(&paths, job->binary_paths, job->binary_path_count));
    return profconv_cover(call->session, paths.items, paths.count, &call->settings->coverage,
                          result->profile);
}

const struct pc_step pc_step_cover = {
    .purpose = "making coverage of counters",
    .from = PROFCONV_COUNTERS,
    .to = PROFCONV_COVERAGE,
    .scope = PC_WHOLE_SUM,
    .binary = PC_FINDS_BINARY,
    .opens_binaries = true,
    .options =
        PC_OPTIONS(PC_LIST_OPTION(coverage.architectures, coverage.architecture_count),
                   PC_LIST_OPTION(coverage.debug_folders, coverage.debug_folder_count),
                   PC_OPTION(coverage.compilation_dir), PC_OPTION(coverage.check_binary_ids)),
    .run = cover,
};
