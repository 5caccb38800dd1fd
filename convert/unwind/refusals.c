/* Each refusal names its cause and the remedy. */
#include "unwind/refusals.h"

#include "model/trace/tasks.h"
#include "support/text/quantities.h"

#include <sys/stat.h>

enum { NAMED_FILES = 3 };

static struct profconv_error *refuse_other_build(const struct pc_file *file)
{
    size_t size = 0;
    const uint8_t *id = profconv_binary_build_id(file->other_build->binary, &size);
    PC_BUFFER(ids);
    pc_put_hex_bytes(&ids, file->recorded.build_id, file->recorded.build_id_size);
    pc_printf(&ids, ", but %s has ", pc_target_path(file->other_build));
    pc_put_hex_bytes(&ids, id, size);
    PC_TRY(pc_sink_check(&ids));
    return pc_error(MISMATCH,
                    "%s was recorded with build ID %.*s; give the binary that ran, or record "
                    "this one",
                    file->recorded.path, (int)ids.used, ids.bytes);
}

/* Another build is just another file if the right one was sampled too. */
static struct profconv_error *check_build(const struct pc_trace_counts *trace,
                                          const struct pc_file *file)
{
    if (!file->other_build)
        return NULL;
    bool is_forced = file->target == file->other_build;
    if (!is_forced && pc_evidence_of_target(trace, file->other_build).used)
        return NULL;
    return refuse_other_build(file);
}

/* A stripped binary has no known instructions, which says nothing of whether it is the right one.
 */
static struct profconv_error *check_any_used(const struct pc_trace_counts *trace,
                                             const struct pc_file *file)
{
    if (!file->target || !file->samples ||
        pc_can_be_profiled(trace->files.targets->options, file->target->binary) ||
        trace->files.targets->keeps_stacks || pc_evidence_of_target(trace, file->target).used)
        return NULL;
    return pc_refuse_without_locations(pc_target_name(file->target));
}

#define PRINT_MAPPINGS                                                                             \
    "print the recording with `perf script --show-mmap-events`, or convert perf.data"

/* `target` may be NULL. perf records no mapping for a kernel whose addresses it may not read. */
static const char *remedy_for_no_mapping(const struct pc_target *target)
{
    return target && pc_target_is_kernel(target)
               ? "record as root with kernel.kptr_restrict below 2, and " PRINT_MAPPINGS
               : PRINT_MAPPINGS;
}

static struct profconv_error *check_instructions(const struct pc_target *target,
                                                 const struct pc_evidence *evidence)
{
    struct pc_mismatch mismatch = pc_target_counts_mismatch(&evidence->counted);
    if (!pc_is_foreign(mismatch))
        return NULL;
    bool lacks_mappings =
        evidence->unmapped &&
        (pc_binary_layout(target->binary)->is_position_independent || pc_target_is_kernel(target));
    return pc_error(MISMATCH, "%s of the sampled %s do not match the instructions of %s; %s",
                    pc_percent(pc_share(mismatch.foreign, mismatch.all)).text, mismatch.unit,
                    pc_target_name(target),
                    lacks_mappings ? remedy_for_no_mapping(target)
                                   : "give the binary that ran, or record this one");
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* A rebuilt program may differ too little for its instructions to show it. Where no build ID
 * vouches for a binary, its age is all there is to go by, and copying changes that too. So it is
 * refused only where it has replaced the very file that ran. */
static struct profconv_error *check_age(const struct pc_touched_files *files,
                                        const struct pc_file *file)
{
    const char *path = pc_target_path(file->target);
    struct stat trace;
    struct stat binary;
    struct stat recorded;
    if (file->has_same_build_id || file->other_build || !file->samples || !files->trace_path ||
        stat(files->trace_path, &trace) != 0 || !S_ISREG(trace.st_mode) ||
        stat(path, &binary) != 0 || !is_later(binary.st_mtim, trace.st_mtim))
        return NULL;
    if (stat(file->recorded.path, &recorded) == 0 && recorded.st_dev == binary.st_dev &&
        recorded.st_ino == binary.st_ino)
        return pc_error(
            MISMATCH,
            "%s has changed since the recording, which has no build ID to show that this build "
            "ran; give the build that ran, or link with -Wl,--build-id and record again",
            path);
    size_t id_size = 0;
    (void)profconv_binary_build_id(file->target->binary, &id_size);
    if (!id_size)
        pc_warn(files->targets->session,
                "%s is newer than %s, and no build ID shows that it is the build that ran", path,
                files->trace_path);
    return NULL;
}

static struct profconv_error *check_file(const struct pc_trace_counts *trace,
                                         const struct pc_file *file, bool has_twin)
{
    struct pc_evidence evidence = pc_evidence_of_file(trace, file);
    struct profconv_error *refusal = check_instructions(file->target, &evidence);
    return refusal && has_twin
               ? pc_error_prefix(refusal, "another build at %s: ", file->recorded.path)
               : refusal;
}

/* Of all mapped files, some will have been updated since. They are left out, but a profile without
 * the most sampled one is not what was asked for. */
static struct profconv_error *check_discovered(struct pc_file *most_sampled)
{
    bool has_changed = most_sampled && most_sampled->obstacle &&
                       profconv_error_code(most_sampled->obstacle) == PROFCONV_ERROR_MISMATCH;
    return has_changed ? pc_take(&most_sampled->obstacle) : NULL;
}

static struct profconv_error *leave_out_if_refused(struct pc_trace_counts *trace,
                                                   struct pc_file *file,
                                                   struct profconv_error *refusal)
{
    if (!refusal || pc_is_out_of_memory(refusal))
        return refusal;
    pc_trace_counts_leave_out(trace, file, refusal);
    return NULL;
}

/* Faulty records would strike all files of a binary alike. */
static void warn_of_near_build(const struct pc_trace_counts *trace, const struct pc_file *file)
{
    struct pc_evidence evidence = pc_evidence_of_file(trace, file);
    struct pc_mismatch mismatch = pc_target_counts_mismatch(&evidence.counted);
    if (!file->has_same_build_id && mismatch.foreign > mismatch.all / 100)
        pc_warn(trace->files.targets->session,
                "counted what may be another build at %s: %s of its %s do not match %s, which "
                "another file matches in full; choose with `recording.pids`",
                file->recorded.path, pc_percent(pc_share(mismatch.foreign, mismatch.all)).text,
                mismatch.unit, pc_target_name(file->target));
}

/* After a redeploy, and in containers, one path stands for several builds. A file that does not fit
 * is one of the others if another file does. If none does, they are refused together later. */
static struct profconv_error *judge_files(struct pc_trace_counts *trace)
{
    const struct pc_touched_files *files = &trace->files;
    const struct profconv_session *session = files->targets->session;
    const struct pc_file *most_sampled = pc_most_sampled(files, NULL);
    PC_FREED bool *is_confirmed = NULL;
    PC_FREED bool *has_exact_file = NULL;
    PC_TRY(pc_new(&has_exact_file, files->targets->list.count));
    PC_TRY(pc_new(&is_confirmed, files->targets->list.count));
    for (size_t i = 0; i < files->by_index.count; i++) {
        struct pc_file *file = files->by_index.items[i];
        if (file && file == most_sampled)
            PC_TRY(pc_unless_forced(session, check_discovered(file)));
        if (!file || !file->target || has_exact_file[file->target->index])
            continue;
        struct pc_evidence evidence = pc_evidence_of_file(trace, file);
        if (!pc_evidence_confirms(&evidence))
            continue;
        is_confirmed[file->target->index] = true;
        has_exact_file[file->target->index] = !pc_target_counts_mismatch(&evidence.counted).foreign;
    }
    for (size_t i = 0; i < files->by_index.count; i++) {
        struct pc_file *file = files->by_index.items[i];
        if (!file || !file->target)
            continue;
        bool is_optional = file->target->origin == PC_DISCOVERED && file != most_sampled;
        bool has_twin = is_confirmed[file->target->index];
        if (is_optional || has_twin)
            PC_TRY(leave_out_if_refused(trace, file, check_file(trace, file, has_twin)));
        if (!file->target)
            continue;
        if (has_exact_file[file->target->index])
            warn_of_near_build(trace, file);
        struct profconv_error *refusal = check_age(files, file);
        PC_TRY(is_optional ? leave_out_if_refused(trace, file, refusal)
                           : pc_unless_forced(session, refusal));
    }
    return NULL;
}

/* No force can join these. */
static struct profconv_error *check_form(const struct pc_target *target,
                                         const struct pc_address_counts *counts)
{
    for (size_t i = 0; counts && i < target->groups.count; i++) {
        const struct pc_address_counts *earlier = target->groups.items[i].counted.counts;
        if (earlier && !pc_address_counts_suit(earlier, counts->form) &&
            !pc_address_counts_suit(counts, earlier->form))
            return pc_error(MISMATCH, "recordings with and without call stacks cannot be joined; "
                                      "give `recording.ignore_stacks`, or convert them apart");
    }
    return NULL;
}

struct profconv_error *pc_judge_trace(struct pc_trace_counts *trace)
{
    const struct pc_targets *targets = trace->files.targets;
    const struct profconv_session *session = targets->session;
    PC_TRY(judge_files(trace));
    for (size_t i = 0; i < trace->files.by_index.count; i++) {
        const struct pc_file *file = trace->files.by_index.items[i];
        if (file) {
            PC_TRY(pc_unless_forced(session, check_build(trace, file)));
            PC_TRY(pc_unless_forced(session, check_any_used(trace, file)));
        }
    }
    for (size_t i = 0; i < trace->groups.count; i++) {
        const struct pc_group *group = &trace->groups.items[i];
        PC_TRY(check_form(targets->list.items[group->key.target], group->counted.counts));
    }
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        struct pc_evidence evidence = pc_evidence_of_target(trace, target);
        PC_TRY(pc_unless_forced(session, check_instructions(target, &evidence)));
        if (trace->has_contexts && evidence.used && !pc_has_locations(target->binary))
            PC_TRY(pc_unless_forced(session, pc_refuse_without_locations(pc_target_name(target))));
    }
    return NULL;
}

static void put_shares(struct profconv_sink *text, const char *preposition,
                       const struct profconv_share *shares, size_t count)
{
    for (size_t i = 0; i < pc_min(count, NAMED_FILES); i++)
        pc_printf(text, "%s%s %s%s", text->used ? ", " : "", pc_grouped(shares[i].samples).text,
                  preposition, shares[i].name);
}

static const char *remedy_for_no_sample(const struct pc_targets *targets,
                                        const struct pc_account *account)
{
    const struct pc_sample_totals *totals = &account->totals;
    const struct profconv_account *published = &account->published;
    if (totals->dropped[PC_DROPPED_OTHER_PROCESS] || totals->without_pid)
        return targets->options->command_count ? "check `recording.commands`"
                                               : "check `recording.pids`";
    if (totals->dropped[PC_DROPPED_UNMAPPED] > totals->read / 2)
        return remedy_for_no_mapping(targets->list.count ? targets->list.items[0] : NULL);
    if (totals->dropped[PC_DROPPED_PROLOG])
        return "record for longer, or give `recording.ignore_stacks`";
    if (totals->dropped[PC_DROPPED_NOT_CODE])
        return "the binary does not match the recording, or ran too briefly";
    if (targets->options->kernel)
        return "record the kernel too, with `perf record -a`, and give its vmlinux as "
               "`job.binary_paths`";
    if (published->other_file_count == 1 && pc_kernel_anchor(published->other_files->name))
        return "to profile the kernel, give its vmlinux as `job.binary_paths`";
    if (targets->list.count == 0)
        return "build the program with -g, or name it with `job.binary_paths`";
    return "give `job.binary_paths` the program that ran, under its recorded name, or record again";
}

static const char *name_targets(const struct pc_targets *targets)
{
    if (targets->list.count == 1)
        return pc_target_name(targets->list.items[0]);
    return targets->list.count ? "any of the binaries" : "a file that can be read";
}

static struct profconv_error *refuse_no_sample(const struct pc_targets *targets,
                                               const struct pc_account *account)
{
    const struct profconv_account *published = &account->published;
    if (published->read == 0)
        return pc_error(EMPTY, "the recording has no samples; record for longer or more often");
    PC_BUFFER(where);
    put_shares(&where, "in ", published->other_files, published->other_file_count);
    put_shares(&where, "", published->causes, published->cause_count);
    PC_TRY(pc_sink_check(&where));
    return pc_error(EMPTY, "no sample lies in %s (%.*s); %s", name_targets(targets),
                    (int)where.used, where.bytes, remedy_for_no_sample(targets, account));
}

static void tell_uncounted_files(const struct pc_targets *targets, const struct pc_account *account)
{
    const struct profconv_account *published = &account->published;
    bool keeps_stacks = targets->keeps_stacks;
    const struct profconv_share *shares =
        keeps_stacks ? published->binaries : published->other_files;
    const char *effect = keeps_stacks ? "no function names" : "not counted";
    for (size_t i = 0; i < (keeps_stacks ? published->binary_count : published->other_file_count);
         i++) {
        const char *obstacle =
            pc_other_files_find(&account->other_files, pc_text_of(shares[i].name))->obstacle;
        if (obstacle && shares[i].samples > published->read / 100)
            pc_warn(targets->session, "%s: %s", effect, obstacle);
        else if (obstacle)
            pc_detail(targets->session, "%s: %s", effect, obstacle);
    }
}

/* Text has only the fields and records that `perf script` was asked for. */
static void tell_limits_of_choice(const struct pc_targets *targets,
                                  const struct pc_sample_totals *totals)
{
    const struct profconv_recording_options *options = targets->options;
    if (totals->without_pid)
        pc_warn(targets->session,
                "the samples name no process, so `recording.pids` chose among "
                "the mappings only; add pid,tid to the fields of `perf script -F`");
    if (!totals->dropped[PC_DROPPED_OTHER_PROCESS])
        return;
    if (options->command_count && !totals->with_command)
        pc_warn(targets->session, "the samples name no command for `recording.commands` to choose; "
                                  "add comm to the fields of `perf script -F`");
    if (options->with_children && !totals->with_parent)
        pc_warn(targets->session,
                "no sampled process has a recorded parent, so `recording.with_children` found "
                "none; give `perf script` the option --show-task-events");
}

struct profconv_error *pc_judge_result(const struct pc_targets *targets,
                                       const struct pc_account *account)
{
    const struct profconv_session *session = targets->session;
    tell_uncounted_files(targets, account);
    tell_limits_of_choice(targets, &account->totals);
    if (account->totals.used == 0)
        return pc_unless_forced(session, refuse_no_sample(targets, account));
    if (account->idle_traces == 1)
        pc_warn(session, "no sample of %s lies in %s", account->first_idle_trace,
                name_targets(targets));
    else if (account->idle_traces)
        pc_warn(session, "no sample of %s and %zu more lies in %s", account->first_idle_trace,
                account->idle_traces - 1, name_targets(targets));
    for (size_t i = 0; i < targets->list.count && !targets->keeps_stacks; i++) {
        const struct pc_target *target = targets->list.items[i];
        const struct pc_target_counts *counted = &target->groups.items[0].counted;
        if (target->origin == PC_DISCOVERED)
            continue;
        if (!pc_target_samples(target))
            pc_warn(session, "no sample lies in %s", pc_target_name(target));
        else if (counted->figures[PC_BRANCH_SAMPLES] && !counted->figures[PC_RANGES])
            pc_warn(session,
                    "no sample has two branch records in %s, so only calls are counted; record "
                    "with `perf record -b`",
                    pc_target_name(target));
    }
    return NULL;
}
