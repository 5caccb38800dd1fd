/* Choosing the version of an indexed profile, and saying what that costs. */
#include "indexed/indexed.h"
#include "encoding/losses.h"

enum { OLDEST_RELEASE = 12, LOOP_ENTRIES_RELEASE = 20 };

/* The first LLVM release to read each version. */
static const uint32_t first_releases[PC_INDEXED_NEWEST + 1] = {
    [PC_INDEXED_OLDEST] = OLDEST_RELEASE,
    [PC_INDEXED_MEMPROF] = 15,
    [PC_INDEXED_BINARY_IDS] = 16,
    [PC_INDEXED_TRACES] = 17,
    [PC_INDEXED_BITMAPS] = 18,
    [PC_INDEXED_VTABLES] = 19,
    [PC_INDEXED_SHORT_HASHES] = 22,
};

/* Clang's front end packs up to ten statements into a hash, six bits each, and takes 64 bits of MD5
 * for a larger function. It cuts that to 60 bits if the profile's version is 13 or later, as it
 * always does when it instruments since release 22. */
struct front_end_hashes {
    size_t long_ones;  /* of over 60 bits */
    size_t short_ones; /* of 55 to 60 bits, which are most likely cut */
};

static struct front_end_hashes count_front_end_hashes(const struct pc_counters *counters)
{
    struct front_end_hashes hashes = {0};
    for (size_t i = 0; !(counters->flags & PROFCONV_COUNTERS_IR) && i < counters->records.count;
         i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        bool is_from_rustc = pc_text_starts_with(record->name, "_R");
        if (is_from_rustc)
            continue;
        if (record->key.hash >> 60)
            hashes.long_ones++;
        else if (record->key.hash >> 54)
            hashes.short_ones++;
    }
    return hashes;
}

/* LLVM labels long hashes as version 13 too, so that clang finds none of those functions, and
 * leaves half of them out of the summary as if they were context-sensitive. */
static bool respects_long_hashes(const struct profconv_session *session)
{
    return !session->options.match_llvm;
}

static struct profconv_error *choose_version(const struct profconv_write_options *options,
                                             bool has_long_hashes, uint32_t *ret)
{
    if (options->for_llvm && options->for_llvm < OLDEST_RELEASE)
        return pc_error(USAGE, "indexed profiles are written for LLVM %d and later, not for %u",
                        OLDEST_RELEASE, options->for_llvm);
    uint32_t newest = PC_INDEXED_NEWEST;
    while (options->for_llvm && options->for_llvm < first_releases[newest])
        newest--;
    struct profconv_number wanted = profconv_setting_number(options, "indexed-version");
    if (!wanted.given) {
        *ret = has_long_hashes ? (uint32_t)pc_min(newest, PC_INDEXED_SHORT_HASHES - 1) : newest;
        return NULL;
    }
    if (wanted.value < PC_INDEXED_OLDEST || wanted.value > PC_INDEXED_NEWEST)
        return pc_error(USAGE,
                        "indexed version %" PRIu64 " cannot be written; choose from %d to %d",
                        wanted.value, PC_INDEXED_OLDEST, PC_INDEXED_NEWEST);
    *ret = (uint32_t)wanted.value;
    if (*ret > newest)
        return pc_error(USAGE, "LLVM %u reads indexed versions up to %u, not %u", options->for_llvm,
                        newest, *ret);
    return NULL;
}

static void warn_of_hashes(const struct profconv_session *session, struct front_end_hashes hashes,
                           uint32_t version)
{
    if (version >= PC_INDEXED_SHORT_HASHES && hashes.long_ones)
        pc_warn(session,
                "clang will ignore %zu large functions, whose hashes come from a release before 22 "
                "and do not suit indexed version %u; write version 12 to keep them",
                hashes.long_ones, version);
    if (version < PC_INDEXED_SHORT_HASHES && hashes.short_ones && !hashes.long_ones)
        pc_warn(session,
                "clang will ignore up to %zu large functions if their hashes come from release 22, "
                "since those need indexed version 13; instrument with the clang that will use the "
                "profile",
                hashes.short_ones);
}

static unsigned find_losses(const struct pc_counters *counters, uint32_t version)
{
    unsigned losses = 0;
    if (version < PC_INDEXED_BINARY_IDS && counters->binary_ids.count)
        losses |= PC_LOST_BINARY_IDS;
    if (version < PC_INDEXED_TRACES && counters->traces.kept.count)
        losses |= PC_LOST_TRACES;
    for (size_t i = 0; version < PC_INDEXED_VTABLES && i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        if (version < PC_INDEXED_BITMAPS && record->bitmap_size)
            losses |= PC_LOST_BITMAPS;
        if (record->site_counts[PROFCONV_VTABLES])
            losses |= PC_LOST_VTABLES;
    }
    return losses;
}

static struct profconv_error *drop_unknown_flags(const struct profconv_session *session,
                                                 uint32_t for_llvm, struct pc_indexed_plan *plan)
{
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

struct profconv_error *pc_indexed_plan(const struct profconv_session *session,
                                       const struct pc_counters *counters, bool has_heap,
                                       const struct profconv_write_options *options,
                                       struct pc_indexed_plan *ret)
{
    struct front_end_hashes hashes = count_front_end_hashes(counters);
    *ret = (struct pc_indexed_plan){
        .flags = counters->flags,
        .has_long_hashes = hashes.long_ones && respects_long_hashes(session),
    };
    PC_TRY(choose_version(options, ret->has_long_hashes, &ret->version));
    PC_TRY(drop_unknown_flags(session, options->for_llvm, ret));
    ret->has_heap = has_heap && ret->version >= PC_INDEXED_MEMPROF;
    bool loses_heap = has_heap && !ret->has_heap;
    if (loses_heap && counters->records.count == 0)
        return pc_error(UNSUPPORTED,
                        "indexed version %u cannot hold a heap profile; write for a later LLVM",
                        ret->version);
    warn_of_hashes(session, hashes, ret->version);

    unsigned losses = find_losses(counters, ret->version) | (loses_heap ? PC_LOST_HEAP : 0);
    return pc_warn_of_left_out(session, pc_counter_omissions, losses, "indexed version %u",
                               ret->version);
}
