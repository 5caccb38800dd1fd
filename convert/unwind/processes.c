#include "unwind/processes.h"

/* TASK_COMM_LEN, less the NUL. */
enum { LONGEST_COMMAND = 15 };

struct profconv_error *pc_check_process_choice(const struct profconv_recording_options *options)
{
    if (options->with_children && !pc_chooses_processes(options))
        return pc_error(USAGE, "`recording.with_children` adds to a choice of processes; make one "
                               "with `recording.pids` or `recording.commands`");
    return NULL;
}

bool pc_is_chosen_pid(const struct profconv_recording_options *options, int32_t pid)
{
    for (size_t i = 0; i < options->pid_count; i++) {
        if (options->pids[i] == pid)
            return true;
    }
    return options->pid.given && options->pid.value == (uint64_t)pid;
}

static bool is_chosen_command(const struct profconv_recording_options *options, const char *command)
{
    for (size_t i = 0; command && i < options->command_count; i++) {
        if (strncmp(options->commands[i], command, LONGEST_COMMAND) == 0)
            return true;
    }
    return false;
}

static bool is_chosen_itself(const struct profconv_recording_options *options,
                             const struct profconv_process *process)
{
    return pc_is_chosen_pid(options, process->pid) || is_chosen_command(options, process->command);
}

static struct profconv_error *is_in_chosen_family(const struct profconv_recording_options *options,
                                                  struct pc_map *known,
                                                  const struct profconv_process *process, bool *ret)
{
    const struct profconv_process *ancestor = process;
    struct pc_map_entry *entry = NULL;
    for (; ancestor && !is_chosen_itself(options, ancestor); ancestor = ancestor->parent) {
        entry = pc_map_find(known, (uintptr_t)ancestor);
        if (entry)
            break;
    }
    *ret = entry ? entry->value != 0 : ancestor != NULL;
    for (; process != ancestor; process = process->parent) {
        PC_TRY(pc_map_add(known, (uintptr_t)process, &entry));
        entry->value = *ret;
    }
    return NULL;
}

struct profconv_error *pc_is_chosen(const struct profconv_recording_options *options,
                                    struct pc_map *known, int32_t pid,
                                    const struct profconv_sample_details *details, bool *ret)
{
    const struct profconv_process *process = details->process;
    *ret = pc_is_chosen_pid(options, pid) || is_chosen_command(options, details->command) ||
           (process && is_chosen_itself(options, process));
    return *ret || !options->with_children ? NULL
                                           : is_in_chosen_family(options, known, process, ret);
}
