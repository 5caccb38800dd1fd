/* Each refusal names its cause and the remedy. */
#include "unwind/refusals.h"

#include "report/print/quantities.h"

enum {
    NAMED_FILES = 3,
    STRAY_SAMPLES = 32, /* of a library that was barely sampled, which must not fail all others */
};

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
static struct profconv_error *check_build(const struct pc_pass *pass, const struct pc_file *file)
{
    if (!file->other_build)
        return NULL;
    bool is_forced = file->target == file->other_build;
    if (!is_forced && pc_findings_samples(&pass->findings[file->other_build->index]))
        return NULL;
    return refuse_other_build(file);
}

static struct profconv_error *refuse_without_debug_info(const struct pc_target *target)
{
    return pc_error(UNSUPPORTED,
                    "%s has no debug information; build it with -g, or name its debug file with "
                    "--debug-binary",
                    pc_target_path(target));
}

/* A stripped binary has no known instructions, which says nothing of whether it is the right one.
 */
static struct profconv_error *check_any_used(const struct pc_pass *pass, const struct pc_file *file)
{
    if (!file->target || !file->samples || pc_has_locations(file->target->binary) ||
        pc_findings_samples(&pass->findings[file->target->index]))
        return NULL;
    return refuse_without_debug_info(file->target);
}

static struct profconv_error *check_share(const struct pc_target *target, uint64_t foreign,
                                          uint64_t all, const char *what)
{
    if (foreign <= all / 5 || (target->origin == PC_DISCOVERED && foreign <= STRAY_SAMPLES))
        return NULL;
    return pc_error(MISMATCH,
                    "%s of the %s do not match the instructions of %s; give the binary that ran, "
                    "or record this one",
                    pc_percent(pc_share(foreign, all)).text, what, pc_target_path(target));
}

static struct profconv_error *check_instructions(const struct pc_target *target,
                                                 const struct pc_findings *findings)
{
    const uint64_t *figures = findings->figures;
    if (figures[PC_BRANCH_SAMPLES])
        return check_share(target, figures[PC_RANGE_FOREIGN], figures[PC_RANGES], "sampled ranges");
    return check_share(target, figures[PC_STRAY_POINTERS],
                       pc_saturating_add(figures[PC_STRAY_POINTERS], figures[PC_POINTER_SAMPLES]),
                       "sampled addresses");
}

/* No force can join these. */
static struct profconv_error *check_form(const struct pc_findings *earlier,
                                         const struct pc_findings *findings)
{
    if (!earlier->counts || !findings->counts ||
        pc_address_counts_suit(earlier->counts, findings->counts->form) ||
        pc_address_counts_suit(findings->counts, earlier->counts->form))
        return NULL;
    return pc_error(MISMATCH, "recordings with and without call stacks cannot be joined; give "
                              "--ignore-stack-samples, or convert them apart");
}

struct profconv_error *pc_judge_trace(const struct pc_pass *pass)
{
    const struct pc_targets *targets = pass->files.targets;
    const struct profconv_session *session = targets->session;
    for (size_t i = 0; i < pass->files.by_index.count; i++) {
        const struct pc_file *file = pass->files.by_index.items[i];
        if (file) {
            PC_TRY(pc_unless_forced(session, check_build(pass, file)));
            PC_TRY(pc_unless_forced(session, check_any_used(pass, file)));
        }
    }
    for (size_t i = 0; i < pass->findings_count; i++) {
        const struct pc_target *target = targets->list.items[i];
        const struct pc_findings *findings = &pass->findings[i];
        PC_TRY(check_form(&target->findings, findings));
        PC_TRY(pc_unless_forced(session, check_instructions(target, findings)));
        if (pass->has_contexts && pc_findings_samples(findings) &&
            !pc_has_locations(target->binary))
            PC_TRY(pc_unless_forced(session, refuse_without_debug_info(target)));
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
    const struct pc_ledger *ledger = &account->ledger;
    const struct profconv_account *published = &account->published;
    if (ledger->dropped[PC_DROPPED_OTHER_PROCESS] || ledger->unfiltered)
        return "check --pid";
    if (ledger->dropped[PC_DROPPED_UNMAPPED] > ledger->read / 2)
        return "print the recording with `perf script --show-mmap-events`, or convert perf.data";
    if (ledger->dropped[PC_DROPPED_NOT_CODE])
        return "the binary does not match the recording, or ran too briefly";
    if (published->other_file_count == 1 && pc_kernel_anchor(published->other_files->name))
        return "to profile the kernel, give --kernel and its vmlinux as --binary";
    if (targets->list.count == 0)
        return "build the program with -g, or name it with --binary";
    return "give --binary the program that ran, under its recorded name, or record again";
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
    const char *binary = targets->list.count ? "any of the binaries" : "a file that can be read";
    if (targets->list.count == 1)
        binary = pc_target_path(targets->list.items[0]);
    return pc_error(EMPTY, "no sample lies in %s (%.*s); %s", binary, (int)where.used, where.bytes,
                    remedy_for_no_sample(targets, account));
}

struct profconv_error *pc_judge_result(const struct pc_targets *targets,
                                       const struct pc_account *account)
{
    if (account->ledger.used == 0)
        return pc_unless_forced(targets->session, refuse_no_sample(targets, account));
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        if (target->origin == PC_GIVEN && !pc_findings_samples(&target->findings))
            pc_warn(targets->session, "no sample lies in %s", pc_target_path(target));
    }
    return NULL;
}
