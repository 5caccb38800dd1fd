/* The dialects, and the choice of one. */
#include "gcov/gcov.h"

/* Those of GCC by rising release. */
static const struct pc_gcov_dialect dialects[] = {
    {.version = PC_GCOV_LLVM_VERSION, .max_discriminator = 0xffff},
    {.first_gcc = 5, .version = 1},
    {.first_gcc = 12, .version = 2, .counts_bytes = true},
    {.first_gcc = 13, .version = 2, .counts_bytes = true, .max_discriminator = 0xffff},
    {.first_gcc = 16,
     .version = 3,
     .counts_bytes = true,
     .max_discriminator = 0xff,
     .has_summary = true,
     .marks_copies = true},
};

enum { NEWEST_KNOWN_GCC = 16 };

const struct pc_gcov_dialect *pc_gcov_dialect_of_gcc(uint64_t release)
{
    for (size_t i = PC_COUNT_OF(dialects) - 1; dialects[i].first_gcc; i--) {
        if (dialects[i].first_gcc <= release)
            return &dialects[i];
    }
    return NULL;
}

const struct pc_gcov_dialect *pc_gcov_dialect_of_version(uint64_t version)
{
    for (size_t i = PC_COUNT_OF(dialects); i--;) {
        if (dialects[i].version == version)
            return &dialects[i];
    }
    return NULL;
}

static struct profconv_error *dialect_for(const struct profconv_session *session, uint64_t release,
                                          const struct pc_gcov_dialect **ret)
{
    *ret = pc_gcov_dialect_of_gcc(release);
    if (!*ret)
        return pc_error(USAGE,
                        "GCC %" PRIu64
                        " reads no sample profile; give `write.for-gcc` from %" PRIu32 " on",
                        release, dialects[1].first_gcc);
    if (release > NEWEST_KNOWN_GCC)
        pc_warn(session, "GCC %" PRIu64 " is not known yet, so it gets the file that GCC %d reads",
                release, NEWEST_KNOWN_GCC);
    return NULL;
}

static struct profconv_error *dialect_of_makers(const struct profconv_session *session,
                                                struct pc_releases makers,
                                                const struct pc_gcov_dialect **ret)
{
    if (!makers.newest)
        return pc_error(UNSUPPORTED,
                        "each GCC reads its own version of this format, and the input does not "
                        "say that a GCC made it; give the release with `write.for-gcc`");
    PC_TRY(dialect_for(session, makers.newest, ret));
    const struct pc_gcov_dialect *oldest = pc_gcov_dialect_of_gcc(makers.oldest);
    if (oldest && oldest->version == (*ret)->version)
        return NULL;
    return pc_error(UNSUPPORTED, "the inputs are for releases of GCC that read different versions "
                                 "of this format; choose one with `write.for-gcc`");
}

struct profconv_error *pc_gcov_choose_dialect(const struct profconv_session *session,
                                              const struct pc_samples *samples,
                                              const struct profconv_write_options *options,
                                              const struct pc_gcov_dialect **ret)
{
    struct profconv_number release = profconv_setting_number(options, "for-gcc");
    struct profconv_number version = profconv_setting_number(options, "gcov_version");
    const struct pc_gcov_dialect *own = pc_gcov_dialect_of_gcc(samples->gcc_makers.newest);
    if (options->for_llvm && release.given)
        return pc_error(USAGE, "no file suits both `write.for_llvm` and `write.for-gcc`; give one");

    if (release.given)
        PC_TRY(dialect_for(session, release.value, ret));
    else if (options->for_llvm)
        *ret = pc_gcov_dialect_of_version(PC_GCOV_LLVM_VERSION);
    else if (version.given)
        *ret =
            own && own->version == version.value ? own : pc_gcov_dialect_of_version(version.value);
    else
        return dialect_of_makers(session, samples->gcc_makers, ret);

    if (!*ret)
        return pc_error(USAGE, "`write.gcov_version` is 1, 2, 3 or %#" PRIx32,
                        PC_GCOV_LLVM_VERSION);
    if (version.given && version.value != (*ret)->version)
        return pc_error(USAGE,
                        "that compiler does not read this `write.gcov_version`; leave it out");
    if (own && own->version != (*ret)->version && !release.given && !options->for_llvm)
        pc_warn(session,
                "the GCC that the input is from reads version %" PRIu32
                " alone; for that GCC, leave out `write.gcov_version`",
                own->version);
    return NULL;
}
