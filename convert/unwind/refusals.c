/* Each refusal names its cause and the remedy. */
#include "unwind/refusals.h"

#include "model/trace/tasks.h"
#include "support/text/quantities.h"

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
static struct profconv_error *check_build(const struct pc_trace_counts *pass,
                                          const struct pc_file *file)
{
    if (!file->other_build)
        return NULL;
    bool is_forced = file->target == file->other_build;
    if (!is_forced && pc_target_counts_samples(&pass->findings.items[file->other_build->index]))
        return NULL;
    return refuse_other_build(file);
}

/* A stripped binary has no known instructions, which says nothing of whether it is the right one.
 */
static struct profconv_error *check_any_used(const struct pc_trace_counts *pass,
                                             const struct pc_file *file)
{
    if (!file->target || !file->samples || pc_has_locations(file->target->binary) ||
        pc_target_counts_samples(&pass->findings.items[file->target->index]))
        return NULL;
    return pc_refuse_without_locations(pc_target_name(file->target));
}

static const char print_mappings[] =
    "print the recording with `perf script --show-mmap-events`, or convert perf.data";

static struct profconv_error *check_instructions(const struct pc_target *target,
                                                 const struct pc_target_counts *findings)
{
    struct pc_mismatch mismatch = pc_target_counts_mismatch(findings);
    if (!pc_is_foreign(mismatch))
        return NULL;
    bool is_misplaced = findings->figures[PC_UNMAPPED_SAMPLES] &&
                        pc_binary_layout(target->binary)->is_position_independent;
    return pc_error(MISMATCH, "%s of the sampled %s do not match the instructions of %s; %s",
                    pc_percent(pc_share(mismatch.foreign, mismatch.all)).text, mismatch.unit,
                    pc_target_name(target),
                    is_misplaced ? print_mappings : "give the binary that ran, or record this one");
}

/* No force can join these. */
static struct profconv_error *check_form(const struct pc_target_counts *earlier,
                                         const struct pc_target_counts *findings)
{
    if (!earlier->counts || !findings->counts ||
        pc_address_counts_suit(earlier->counts, findings->counts->form) ||
        pc_address_counts_suit(findings->counts, earlier->counts->form))
        return NULL;
    return pc_error(MISMATCH, "recordings with and without call stacks cannot be joined; give "
                              "--ignore-stack-samples, or convert them apart");
}

/* Of all mapped files, some will have been updated since. They are left out, but a profile without
 * the most sampled one is not what was asked for. */
static struct profconv_error *check_discovered(struct pc_trace_counts *pass, struct pc_file *file,
                                               bool is_most_sampled)
{
    if (is_most_sampled) {
        bool has_changed =
            file->obstacle && profconv_error_code(file->obstacle) == PROFCONV_ERROR_MISMATCH;
        return has_changed ? pc_take(&file->obstacle) : NULL;
    }
    if (!file->target || file->target->origin != PC_DISCOVERED)
        return NULL;
    struct profconv_error *mismatch =
        check_instructions(file->target, &pass->findings.items[file->target->index]);
    if (!mismatch || profconv_error_code(mismatch) == PROFCONV_ERROR_MEMORY)
        return mismatch;
    pc_trace_counts_leave_out(pass, file, mismatch);
    return NULL;
}

struct profconv_error *pc_judge_trace(struct pc_trace_counts *pass)
{
    const struct pc_targets *targets = pass->files.targets;
    const struct profconv_session *session = targets->session;
    const struct pc_file *most_sampled = pc_most_sampled(&pass->files, NULL);
    for (size_t i = 0; i < pass->files.by_index.count; i++) {
        struct pc_file *file = pass->files.by_index.items[i];
        if (file) {
            PC_TRY(pc_unless_forced(session, check_discovered(pass, file, file == most_sampled)));
            PC_TRY(pc_unless_forced(session, check_build(pass, file)));
            PC_TRY(pc_unless_forced(session, check_any_used(pass, file)));
        }
    }
    for (size_t i = 0; i < pass->findings.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        const struct pc_target_counts *findings = &pass->findings.items[i];
        PC_TRY(check_form(&target->findings, findings));
        PC_TRY(pc_unless_forced(session, check_instructions(target, findings)));
        if (pass->has_contexts && pc_target_counts_samples(findings) &&
            !pc_has_locations(target->binary))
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
    if (totals->dropped[PC_DROPPED_OTHER_PROCESS] || totals->unfiltered)
        return "check --pid";
    if (totals->dropped[PC_DROPPED_UNMAPPED] > totals->read / 2)
        return print_mappings;
    if (totals->dropped[PC_DROPPED_PROLOG])
        return "record for longer, or give --ignore-stack-samples";
    if (totals->dropped[PC_DROPPED_NOT_CODE])
        return "the binary does not match the recording, or ran too briefly";
    if (targets->options->kernel)
        return "record the kernel too, with `perf record -a`, and give its vmlinux as --binary";
    if (published->other_file_count == 1 && pc_kernel_anchor(published->other_files->name))
        return "to profile the kernel, give --kernel and its vmlinux as --binary";
    if (targets->list.count == 0)
        return "build the program with -g, or name it with --binary";
    return "give --binary the program that ran, under its recorded name, or record again";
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

static void tell_uncounted_files(const struct profconv_session *session,
                                 const struct pc_account *account)
{
    const struct profconv_account *published = &account->published;
    for (size_t i = 0; i < published->other_file_count; i++) {
        struct profconv_share share = published->other_files[i];
        const char *obstacle =
            pc_other_files_find(&account->other_files, pc_text_of(share.name))->obstacle;
        if (obstacle && share.samples > published->read / 100)
            pc_warn(session, "not counted: %s", obstacle);
        else if (obstacle)
            pc_detail(session, "not counted: %s", obstacle);
    }
}

struct profconv_error *pc_judge_result(const struct pc_targets *targets,
                                       const struct pc_account *account)
{
    const struct profconv_session *session = targets->session;
    tell_uncounted_files(session, account);
    if (account->totals.used == 0)
        return pc_unless_forced(session, refuse_no_sample(targets, account));
    if (account->idle_traces == 1)
        pc_warn(session, "no sample of %s lies in %s", account->first_idle_trace,
                name_targets(targets));
    else if (account->idle_traces)
        pc_warn(session, "no sample of %s and %zu more lies in %s", account->first_idle_trace,
                account->idle_traces - 1, name_targets(targets));
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        const struct pc_target_counts *findings = &target->findings;
        if (target->origin == PC_DISCOVERED)
            continue;
        if (!pc_target_counts_samples(findings))
            pc_warn(session, "no sample lies in %s", pc_target_name(target));
        else if (findings->figures[PC_BRANCH_SAMPLES] && !findings->figures[PC_RANGES])
            pc_warn(session,
                    "no sample has two branch records in %s, so only calls are counted; record "
                    "with `perf record -b`",
                    pc_target_name(target));
    }
    return NULL;
}
