/* Adding counts up, and the warnings that they give. */
#include "unwind/counting/target_counts.h"

#include "support/io/files.h"

bool pc_can_be_profiled(const struct profconv_recording_options *options,
                        const struct profconv_binary *binary)
{
    const struct profconv_binary_options *opening = options->binary;
    bool goes_by_symbols =
        options->keep_branch_records ||
        (opening && opening->size > offsetof(struct profconv_binary_options, no_debug_info) &&
         opening->no_debug_info);
    size_t symbol_count = 0;
    (void)pc_binary_symbols(binary, &symbol_count);
    return goes_by_symbols ? symbol_count > 0 : pc_has_locations(binary);
}

void pc_target_counts_deinit(struct pc_target_counts *counted)
{
    pc_address_counts_destroy(counted->counts);
    pc_map_deinit(&counted->pointers);
    pc_pair_counts_deinit(&counted->cases);
    *counted = (struct pc_target_counts){0};
}

struct profconv_error *pc_target_counts_start_counts(struct pc_target_counts *counted,
                                                     uint64_t address_base,
                                                     enum pc_context_form form)
{
    if (counted->counts)
        return NULL;
    PC_TRY(pc_address_counts_create(&counted->counts));
    counted->counts->form = form;
    counted->counts->first_in_order = PC_EXTERNAL_ADDRESS - address_base;
    return NULL;
}

static struct profconv_error *absorb_counts(const struct profconv_session *session,
                                            struct pc_target_counts *into,
                                            struct pc_target_counts *from, uint64_t weight)
{
    if (!from->counts)
        return NULL;
    /* The larger takes in the smaller. */
    if (weight == 1 && (!into->counts || into->counts->ranges.count < from->counts->ranges.count)) {
        struct pc_address_counts *smaller = into->counts;
        into->counts = from->counts;
        from->counts = smaller;
        if (!smaller)
            return NULL;
    }
    if (!into->counts)
        PC_TRY(pc_address_counts_create(&into->counts));
    return pc_address_counts_merge(session, into->counts, from->counts, weight);
}

struct profconv_error *pc_target_counts_absorb(const struct profconv_session *session,
                                               struct pc_target_counts *into,
                                               struct pc_target_counts *from, uint64_t weight)
{
    PC_TRY(absorb_counts(session, into, from, weight));
    for (size_t i = 0; i < from->pointers.count; i++) {
        struct pc_map_entry pointer = from->pointers.items[i];
        PC_TRY(pc_target_counts_add_pointer(into, pointer.key,
                                            pc_saturating_multiply(pointer.value, weight)));
    }
    for (size_t i = 0; i < from->cases.count; i++)
        PC_TRY(pc_count_pair(&into->cases, from->cases.items[i].key, 0));
    for (enum pc_figure figure = 0; figure < PC_FIGURE_COUNT; figure++)
        pc_target_counts_add(into, figure, from->figures[figure]);
    pc_target_counts_deinit(from);
    return NULL;
}

static void divide(uint64_t *count, uint64_t divisor)
{
    uint64_t rest = *count % divisor;
    if (*count)
        *count = pc_max(*count / divisor + (rest >= divisor - rest), 1);
}

static void divide_pairs(struct pc_pair_counts *pairs, uint64_t divisor)
{
    for (size_t i = 0; i < pairs->count; i++)
        divide(&pairs->items[i].count, divisor);
}

void pc_target_counts_divide(struct pc_target_counts *counted, uint64_t divisor)
{
    if (divisor <= 1)
        return;
    if (counted->counts) {
        divide_pairs(&counted->counts->ranges, divisor);
        divide_pairs(&counted->counts->branches, divisor);
    }
    for (size_t i = 0; i < counted->pointers.count; i++)
        divide(&counted->pointers.items[i].value, divisor);
    for (enum pc_figure figure = 0; figure < PC_FIGURE_COUNT; figure++)
        divide(&counted->figures[figure], divisor);
}

struct pc_mismatch pc_target_counts_mismatch(const struct pc_target_counts *counted)
{
    const uint64_t *figures = counted->figures;
    uint64_t stray = figures[PC_STRAY_BRANCHES];
    if (figures[PC_BRANCH_SAMPLES] || stray)
        return (struct pc_mismatch){pc_saturating_add(stray, figures[PC_RANGE_FOREIGN]),
                                    pc_saturating_add(stray, figures[PC_RANGES]), "ranges"};
    stray = figures[PC_STRAY_POINTERS];
    return (struct pc_mismatch){stray, pc_saturating_add(stray, figures[PC_POINTER_SAMPLES]),
                                "addresses"};
}

/* The wording is llvm-profgen's, spelling included, since scripts look for it. */
static const struct warning {
    enum pc_figure part, whole;
    const char *summary;
    const char *range_detail;
} warnings[] = {
    {PC_EXTERNAL_LEAVES, PC_STACKS, "of samples have leaf external frame in call stack.", NULL},
    {PC_BAD_RETURN_ADDRESSES, PC_STACKS,
     "of truncated stack samples due to invalid return address, likely caused by frame pointer "
     "omission.",
     NULL},
    {PC_RANGE_OFF_BOUNDARY, PC_RANGES,
     "of samples are from ranges that are not on instruction boundary.",
     "Range is not on instruction boundary, likely due to profile and binary mismatch."},
    {PC_RANGE_IN_NO_FUNCTION, PC_RANGES,
     "of samples are from ranges that do not belong to any functions.",
     "Range does not belong to any functions, likely from PLT, .init or .fini section."},
    {PC_RANGE_IN_RECOVERED_FUNCTION, PC_RANGES,
     "of samples are from ranges that belong to functions recovered from symbol table.", NULL},
    {PC_RANGE_ACROSS_FUNCTIONS, PC_RANGES,
     "of samples are from ranges that do cross function boundaries.",
     "Fall through range should not cross function boundaries, likely due to profile and binary "
     "mismatch."},
    {PC_RANGE_IMPOSSIBLE, PC_RANGES,
     "of samples are from ranges that have range start after or too far from range end acrossing "
     "the unconditinal jmp.",
     "Range start is after or too far from range end."},
    {PC_UNMATCHED_EXTERNAL_CALLS, PC_UNWOUND_BRANCHES,
     "of branches'source is a call instruction but doesn't match call frame stack, likely due to "
     "unwinding error of external frame.",
     NULL},
    {PC_PAIRED_EXTERNAL_ENDS, PC_UNWOUND_BRANCHES,
     "of branches containing paired external address.", NULL},
    {PC_UNPAIRED_EXTERNAL_ENDS, PC_UNWOUND_BRANCHES,
     "of branches containing external address but doesn't have another external address to pair, "
     "likely due to interrupt jmp or broken perf script.",
     NULL},
    {PC_UNMATCHED_CALLS, PC_UNWOUND_BRANCHES,
     "of branches'source is a call instruction but doesn't match call frame stack, likely due to "
     "frame in prolog/epilog.",
     NULL},
};

static int compare_cases(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_pair_count *a = left;
    const struct pc_pair_count *b = right;
    return a->key.from != b->key.from ? PC_COMPARE(a->key.from, b->key.from)
                                      : PC_COMPARE(a->key.to, b->key.to);
}

static void tell_case(const struct profconv_session *session, const struct warning *warning,
                      struct pc_address_pair where)
{
    if (warning->range_detail)
        pc_detail(session, "[%8" PRIx64 ",%8" PRIx64 "]: %s", where.from, where.to,
                  warning->range_detail);
    else if (warning->part == PC_BAD_RETURN_ADDRESSES)
        pc_detail(session,
                  "Truncated stack sample due to invalid return address at 0x%" PRIx64
                  ", likely caused by frame pointer omission",
                  where.from);
}

static struct profconv_error *warn_of_share(const struct profconv_session *session, uint64_t part,
                                            uint64_t whole, const char *text, const char *binary)
{
    PC_FREED char *named = NULL;
    if (binary)
        PC_TRY(pc_path(&named, "%s (%s)", text, binary));
    pc_warn_of_share(session, part, whole, named ? named : text);
    return NULL;
}

struct profconv_error *pc_target_counts_warn(const struct profconv_session *session,
                                             struct pc_target_counts *counted, const char *binary)
{
    struct pc_pair_counts *cases = &counted->cases;
    pc_sort(cases->items, cases->count, sizeof *cases->items, compare_cases, NULL);
    for (const struct warning *warning = warnings; warning < warnings + PC_COUNT_OF(warnings);
         warning++) {
        for (size_t i = 0; i < cases->count; i++) {
            if (cases->items[i].key.context == warning->part)
                tell_case(session, warning, cases->items[i].key);
        }
        PC_TRY(warn_of_share(session, counted->figures[warning->part],
                             counted->figures[warning->whole], warning->summary, binary));
    }
    pc_pair_counts_deinit(cases);
    uint64_t strays = counted->figures[PC_STRAY_POINTERS];
    return warn_of_share(session, strays,
                         pc_saturating_add(strays, pc_target_counts_samples(counted)),
                         "of samples lie in the middle of an instruction, likely due to profile "
                         "and binary mismatch.",
                         binary);
}
