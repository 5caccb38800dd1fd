/* Choosing the version of an indexed profile, and saying what that costs. */
#include "encoding/losses.h"
#include "indexed/indexed.h"
#include "indexed/survey.h"
#include "memprof/section_plan.h"

enum { OLDEST_RELEASE = 5, LOOP_ENTRIES_RELEASE = 20, DEFAULT_RELEASE = 22 };

uint32_t pc_indexed_first_release(uint32_t version)
{
    static const uint32_t releases[PC_INDEXED_NEWEST + 1] = {
        [PC_INDEXED_SECOND_HASH] = 6,       [PC_INDEXED_THIRD_HASH] = 11,
        [PC_INDEXED_LOGICAL_COUNTERS] = 12, [PC_INDEXED_MEMPROF] = 15,
        [PC_INDEXED_BINARY_IDS] = 16,       [PC_INDEXED_TRACES] = 17,
        [PC_INDEXED_BITMAPS] = 18,          [PC_INDEXED_VTABLES] = 19,
        [PC_INDEXED_SHORT_HASHES] = 22,     [PC_INDEXED_UNIFORMITY] = 23,
    };
    return version > PC_INDEXED_SUMMARY ? releases[version] : OLDEST_RELEASE;
}

static uint32_t newest_version_for(uint32_t release)
{
    uint32_t version = PC_INDEXED_NEWEST;
    while (version > PC_INDEXED_SUMMARY && release < pc_indexed_first_release(version))
        version--;
    return version;
}

/* What in a profile bears on its version. */
struct needs {
    unsigned contents; /* a mask of enum pc_loss */
    /* The versions of the releases that may have made it; 0 where nothing tells. */
    uint32_t oldest, newest;
    bool is_front_end;
    size_t long_hashes, cut_hashes; /* as in the survey */
};

static struct needs find_needs(const struct pc_counters *counters,
                               const struct pc_indexed_survey *survey)
{
    return (struct needs){
        .contents = (counters->binary_ids.count ? PC_LOST_BINARY_IDS : 0) |
                    (counters->traces.kept.count ? PC_LOST_TRACES : 0) |
                    (survey->bitmap_size ? PC_LOST_BITMAPS : 0) |
                    (survey->vtable_size ? PC_LOST_VTABLES : 0),
        .is_front_end = survey->record_count && !(counters->flags & PROFCONV_COUNTERS_IR),
        .long_hashes = survey->long_hashes,
        .cut_hashes = survey->cut_hashes,
    };
}

static const struct {
    unsigned content;
    uint32_t version;
} first_versions[] = {
    {PC_LOST_HEAP, PC_INDEXED_MEMPROF},    {PC_LOST_BINARY_IDS, PC_INDEXED_BINARY_IDS},
    {PC_LOST_TRACES, PC_INDEXED_TRACES},   {PC_LOST_BITMAPS, PC_INDEXED_BITMAPS},
    {PC_LOST_VTABLES, PC_INDEXED_VTABLES},
};

static unsigned find_losses(unsigned contents, uint32_t version)
{
    unsigned losses = 0;
    for (size_t i = 0; i < PC_COUNT_OF(first_versions); i++)
        losses |= version < first_versions[i].version ? first_versions[i].content : 0;
    return losses & contents;
}

/* The readers of a lower version would misread the counters. */
static uint32_t lowest_version_for(unsigned flags)
{
    if (flags & (PROFCONV_COUNTERS_ENTRY_FIRST | PROFCONV_COUNTERS_BYTE_COVERAGE |
                 PROFCONV_COUNTERS_ENTRY_ONLY))
        return PC_INDEXED_LOGICAL_COUNTERS;
    return flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE ? PC_INDEXED_SECOND_HASH
                                                       : PC_INDEXED_SUMMARY;
}

/* LLVM writes its own version whatever made the profile. Older compilers cannot read that, and
 * under it clang computes other front-end hashes than the profile has. LLVM also leaves half of the
 * long hashes out of the summary, as if they were context-sensitive. */
static bool follows_the_input(const struct profconv_session *session)
{
    return !session->options.match_llvm;
}

/* The highest version that all compilers read which may have made the profile. Where the releases
 * are mixed, it is raised until no counts are lost. */
static uint32_t version_of_makers(const struct needs *needs, unsigned flags)
{
    uint32_t version = (uint32_t)pc_max(needs->oldest, lowest_version_for(flags));
    if (needs->is_front_end)
        version = (uint32_t)pc_max(version, pc_min(needs->newest, PC_INDEXED_SECOND_HASH));
    if (needs->cut_hashes && !needs->long_hashes && needs->newest >= PC_INDEXED_SHORT_HASHES)
        version = (uint32_t)pc_max(version, PC_INDEXED_SHORT_HASHES);
    if (flags & PROFCONV_COUNTERS_LOOP_ENTRIES)
        version = (uint32_t)pc_max(version, newest_version_for(LOOP_ENTRIES_RELEASE));
    while (find_losses(needs->contents & ~(unsigned)PC_LOST_BINARY_IDS, version))
        version++;
    return version;
}

/* Above this version, clang would hash the profile's functions in another way. */
static uint32_t highest_version_for_hashes(const struct needs *needs)
{
    bool has_old_rule = needs->newest && needs->newest < PC_INDEXED_LOGICAL_COUNTERS;
    if (needs->is_front_end && has_old_rule && !(needs->contents & PC_LOST_HEAP))
        return needs->newest;
    return needs->long_hashes ? PC_INDEXED_SHORT_HASHES - 1 : PC_INDEXED_NEWEST;
}

static struct profconv_error *check_version(uint64_t version, uint32_t release)
{
    if (version < PC_INDEXED_SUMMARY || version > PC_INDEXED_NEWEST)
        return pc_error(USAGE,
                        "indexed version %" PRIu64 " cannot be written; choose from %d to %d",
                        version, PC_INDEXED_SUMMARY, PC_INDEXED_NEWEST);
    if (release && version > newest_version_for(release))
        return pc_error(USAGE, "LLVM %u reads indexed versions up to %u, not %" PRIu64, release,
                        newest_version_for(release), version);
    return NULL;
}

static void warn_of_hashes(const struct profconv_session *session, const struct needs *needs,
                           uint32_t version, bool was_asked_for)
{
    if (version >= PC_INDEXED_SHORT_HASHES && needs->long_hashes)
        pc_warn(session,
                "clang will ignore %zu large functions, whose hashes come from a release before 22 "
                "and do not suit indexed version %u; write version 12 to keep them",
                needs->long_hashes, version);
    bool may_be_cut = !needs->newest || needs->newest >= PC_INDEXED_SHORT_HASHES;
    if (version < PC_INDEXED_SHORT_HASHES && needs->cut_hashes && !needs->long_hashes && may_be_cut)
        pc_warn(session,
                "clang will ignore up to %zu large functions if their hashes come from release 22, "
                "since those need indexed version 13; instrument with the clang that will use the "
                "profile",
                needs->cut_hashes);
    if (!needs->is_front_end || !needs->oldest)
        return;
    /* Each version up to this one has a rule of its own. */
    uint64_t rule = pc_min(version, PC_INDEXED_LOGICAL_COUNTERS);
    uint64_t first = pc_min(needs->oldest, PC_INDEXED_LOGICAL_COUNTERS);
    uint64_t last = pc_min(needs->newest, PC_INDEXED_LOGICAL_COUNTERS);
    if (rule < first || rule > last || (first != last && !was_asked_for))
        pc_warn(session,
                "under indexed version %u, clang ignores functions that a release with other "
                "front-end hashes instrumented, and the input may be of one; name the release that "
                "made it with `write.for_llvm`",
                version);
}

static struct profconv_error *drop_unknown_flags(const struct profconv_session *session,
                                                 uint32_t for_llvm, struct pc_indexed_plan *plan)
{
    if (plan->version < lowest_version_for(plan->flags))
        return pc_error(UNSUPPORTED,
                        "the readers of indexed version %u would misread these counters; write "
                        "version %u or later",
                        plan->version, lowest_version_for(plan->flags));
    if (plan->version < PC_INDEXED_TRACES)
        plan->flags &= ~(unsigned)PROFCONV_COUNTERS_TEMPORAL;
    if (!(plan->flags & PROFCONV_COUNTERS_LOOP_ENTRIES) || !for_llvm ||
        for_llvm >= LOOP_ENTRIES_RELEASE)
        return NULL;
    plan->flags &= ~(unsigned)PROFCONV_COUNTERS_LOOP_ENTRIES;
    return pc_unless_forced(session,
                            pc_error(UNSUPPORTED,
                                     "LLVM %u would misread counters on loop entries; instrument "
                                     "without -pgo-instrument-loop-entries",
                                     for_llvm));
}

/* Where the caller names no version. */
static void choose_version(const struct profconv_session *session,
                           const struct profconv_profile *profile,
                           const struct profconv_write_options *options, const struct needs *needs,
                           struct pc_indexed_plan *plan)
{
    plan->version = newest_version_for(options->for_llvm ? options->for_llvm : DEFAULT_RELEASE);
    if (!follows_the_input(session))
        return;
    if (!options->for_llvm && needs->oldest) {
        plan->version = version_of_makers(needs, plan->flags);
        if (profile->heap) {
            plan->heap_release = pc_memprof_default_release(profile->heap, options);
            plan->version = (uint32_t)pc_max(plan->version, newest_version_for(plan->heap_release));
        }
    }
    plan->version = (uint32_t)pc_min(plan->version, highest_version_for_hashes(needs));
}

struct profconv_error *pc_indexed_plan(const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_indexed_survey *survey,
                                       const struct profconv_write_options *options,
                                       struct pc_indexed_plan *ret)
{
    if (options->for_llvm && options->for_llvm < OLDEST_RELEASE)
        return pc_error(USAGE, "indexed profiles are written for LLVM %d and later, not for %u",
                        OLDEST_RELEASE, options->for_llvm);
    const struct pc_counters *counters = pc_counters_of(profile);
    struct needs needs = find_needs(counters, survey);
    struct pc_releases makers =
        profile->heap && !survey->record_count ? profile->heap->makers : counters->makers;
    if (makers.oldest) {
        needs.oldest = newest_version_for(makers.oldest);
        needs.newest = newest_version_for(makers.newest);
    }
    needs.contents |= profile->heap ? PC_LOST_HEAP : 0;
    *ret = (struct pc_indexed_plan){
        .flags = counters->flags,
        .heap_release = options->for_llvm,
        .has_long_hashes = needs.long_hashes && follows_the_input(session),
    };
    struct profconv_number wanted = profconv_setting_number(options, "indexed-version");
    if (wanted.given) {
        PC_TRY(check_version(wanted.value, options->for_llvm));
        ret->version = (uint32_t)wanted.value;
    } else {
        choose_version(session, profile, options, &needs, ret);
    }
    PC_TRY(drop_unknown_flags(session, options->for_llvm, ret));

    unsigned losses = find_losses(needs.contents, ret->version);
    ret->has_heap = profile->heap && !(losses & PC_LOST_HEAP);
    if (losses & PC_LOST_HEAP && survey->record_count == 0)
        return pc_error(UNSUPPORTED,
                        "indexed version %u cannot hold a heap profile; write for a later LLVM",
                        ret->version);
    bool was_asked_for = wanted.given || options->for_llvm;
    warn_of_hashes(session, &needs, ret->version, was_asked_for);
    return pc_warn_of_left_out(session, pc_counter_omissions, losses, "indexed version %u%s",
                               ret->version,
                               was_asked_for ? "" : ", the default for this input's compiler,");
}
