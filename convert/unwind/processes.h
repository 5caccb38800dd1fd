/* Which processes the options choose. */
#ifndef PC_UNWIND_PROCESSES_H
#define PC_UNWIND_PROCESSES_H

#include "support/base/table.h"

#include <profconv/recording.h>
#include <profconv/trace.h>

static inline bool pc_chooses_processes(const struct profconv_recording_options *options)
{
    return options->pid.given || options->pid_count || options->command_count;
}

static inline bool pc_needs_process_details(const struct profconv_recording_options *options)
{
    return options->command_count || options->with_children;
}

/* What a consumer must ask its reader for. */
static inline uint64_t pc_wanted_details(const struct profconv_recording_options *options)
{
    return (pc_needs_process_details(options) ? PROFCONV_WANT_PROCESSES : 0) |
           (options->keep_branch_records ? PROFCONV_WANT_BRANCH_FLAGS : 0);
}

struct profconv_error *pc_check_process_choice(const struct profconv_recording_options *options);

/* For a sample that names no process, a choice by ID alone can still apply to the mappings. */
static inline bool pc_chooses_mappings(const struct profconv_recording_options *options,
                                       int32_t sample_pid)
{
    return sample_pid == PROFCONV_ANY_PROCESS && pc_chooses_processes(options) &&
           !options->command_count;
}

bool pc_is_chosen_pid(const struct profconv_recording_options *options, int32_t pid);

/* `known` remembers the processes of one trace, so that no line of descent is followed twice. */
struct profconv_error *pc_is_chosen(const struct profconv_recording_options *options,
                                    struct pc_map *known, int32_t pid,
                                    const struct profconv_sample_details *details, bool *ret);

#endif
