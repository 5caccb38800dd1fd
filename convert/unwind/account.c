/* Summing the totals of traces, and listing them for the caller. */
#include "unwind/account.h"

static const char *const cause_names[PC_DROP_CAUSE_COUNT] = {
    [PC_DROPPED_OTHER_PROCESS] = "in other processes",
    [PC_DROPPED_UNMAPPED] = "in no mapped file",
    [PC_DROPPED_NOT_CODE] = "at no known instruction, such as in the PLT",
    [PC_DROPPED_PROLOG] = "in a prolog or epilog, where the stack is unreliable",
    [PC_DROPPED_NO_BRANCHES] = "without branch records, which other samples have",
    [PC_DROPPED_UNREADABLE] = "unreadable",
};

void pc_account_deinit(struct pc_account *account)
{
    pc_other_files_deinit(&account->other_files);
    pc_arena_deinit(&account->arena);
}

static struct profconv_error *add_file(struct pc_account *account, const char *name,
                                       uint64_t samples, const struct profconv_error *obstacle)
{
    struct pc_text path = pc_text_of(name);
    struct pc_other_file *other = pc_other_files_find(&account->other_files, path);
    if (!other) {
        PC_TRY(pc_arena_copy_text(&account->arena, path.bytes, path.length, &path.bytes));
        PC_TRY(pc_other_files_add(&account->other_files, path, &other));
    }
    pc_add_count(&other->samples, samples);
    if (!obstacle || other->obstacle)
        return NULL;
    const char *message = profconv_error_message(obstacle);
    return pc_arena_copy_text(&account->arena, message, strlen(message), &other->obstacle);
}

/* Stacks use every sample of a chosen process, wherever it lies. */
static struct pc_sample_totals totals_of_stacks(const struct pc_trace_counts *trace)
{
    struct pc_sample_totals totals = trace->totals;
    for (size_t i = 0; i < PC_DROP_CAUSE_COUNT; i++) {
        if (i != PC_DROPPED_OTHER_PROCESS && i != PC_DROPPED_UNREADABLE)
            totals.dropped[i] = 0;
    }
    totals.used = trace->stacks.samples;
    totals.dropped[PC_DROPPED_OTHER_PROCESS] =
        pc_saturating_subtract(totals.read, totals.used + totals.dropped[PC_DROPPED_UNREADABLE]);
    return totals;
}

struct profconv_error *pc_account_add(struct pc_account *account,
                                      const struct pc_trace_counts *trace, const char *trace_name)
{
    bool keeps_stacks = trace->files.targets->keeps_stacks;
    struct pc_sample_totals totals = keeps_stacks ? totals_of_stacks(trace) : trace->totals;
    pc_sample_totals_add(&account->totals, &totals);
    if (totals.used == 0 && account->idle_traces++ == 0)
        PC_TRY(pc_arena_copy_text(&account->arena, trace_name, strlen(trace_name),
                                  &account->first_idle_trace));
    uint64_t in_no_file = totals.used;
    for (size_t i = 0; i < trace->files.by_index.count; i++) {
        const struct pc_file *file = trace->files.by_index.items[i];
        if (!file)
            continue;
        uint64_t samples = keeps_stacks ? file->samples : file->unused_samples;
        in_no_file = pc_saturating_subtract(in_no_file, samples);
        if (samples)
            PC_TRY(add_file(account, file->recorded.path, samples, file->obstacle));
    }
    return keeps_stacks && in_no_file ? add_file(account, "no mapped file", in_no_file, NULL)
                                      : NULL;
}

static int compare_shares(const void *left, const void *right, void *data)
{
    (void)data;
    const struct profconv_share *a = left;
    const struct profconv_share *b = right;
    return a->samples != b->samples ? PC_COMPARE(b->samples, a->samples) : strcmp(a->name, b->name);
}

/* Sorts the shares, leaves out empty ones, and returns their sum. */
static uint64_t rank(struct profconv_share *shares, size_t count, const struct profconv_share **ret,
                     size_t *ret_count)
{
    pc_sort(shares, count, sizeof *shares, compare_shares, NULL);
    uint64_t sum = 0;
    *ret = shares;
    for (*ret_count = 0; *ret_count < count && shares[*ret_count].samples; ++*ret_count)
        pc_add_count(&sum, shares[*ret_count].samples);
    return sum;
}

struct profconv_error *pc_account_publish(struct pc_account *account,
                                          const struct pc_targets *targets)
{
    const struct pc_sample_totals *totals = &account->totals;
    struct profconv_account *out = &account->published;
    out->read = totals->read;
    out->used = totals->used;
    out->lost = totals->lost;

    struct profconv_share *shares = NULL;
    PC_TRY(pc_arena_new(&account->arena, &shares, targets->list.count));
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct pc_target *target = targets->list.items[i];
        shares[i] = (struct profconv_share){pc_target_name(target), pc_target_samples(target)};
    }
    (void)rank(shares, targets->list.count, &out->binaries, &out->binary_count);

    PC_TRY(pc_arena_new(&account->arena, &shares, account->other_files.count));
    for (size_t i = 0; i < account->other_files.count; i++) {
        struct pc_other_file file = account->other_files.items[i];
        shares[i] = (struct profconv_share){file.key.bytes, file.samples};
    }
    if (targets->keeps_stacks)
        (void)rank(shares, account->other_files.count, &out->binaries, &out->binary_count);
    else
        out->in_other_files =
            rank(shares, account->other_files.count, &out->other_files, &out->other_file_count);

    PC_TRY(pc_arena_new(&account->arena, &shares, PC_DROP_CAUSE_COUNT));
    for (size_t i = 0; i < PC_DROP_CAUSE_COUNT; i++)
        shares[i] = (struct profconv_share){cause_names[i], totals->dropped[i]};
    out->dropped = rank(shares, PC_DROP_CAUSE_COUNT, &out->causes, &out->cause_count);
    return NULL;
}
