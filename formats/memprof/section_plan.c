#include "memprof/section_plan.h"

#include "model/left_out.h"

/* The first releases of LLVM whose compilers read version 0, versions 2 and 3, and version 4. */
enum { FIRST_TO_USE_IT = 16, FIRST_WITH_RADIX_TREE = 19, FIRST_WITH_CALLEES = 21 };

static bool needs_version_4(const struct pc_heap *heap)
{
    return heap->has_callees || !pc_data_access_is_empty(&heap->data_access);
}

uint32_t pc_memprof_default_release(const struct pc_heap *heap,
                                    const struct profconv_write_options *options)
{
    uint64_t wanted = profconv_setting_number(options, "memprof-version").value;
    uint32_t release = heap->makers.oldest;
    if (!release || wanted || profconv_setting_flag(options, "memprof-full-schema"))
        release = (uint32_t)pc_max(release, FIRST_WITH_RADIX_TREE);
    if (needs_version_4(heap) || wanted >= PC_MEMPROF_CALLEES)
        release = (uint32_t)pc_max(release, FIRST_WITH_CALLEES);
    return release;
}

/* By default the plan holds all that was given. LLVM's defaults do not look at the profile. */
static struct pc_memprof_plan default_plan(const struct profconv_session *session,
                                           const struct pc_heap *heap)
{
    struct pc_memprof_plan plan = {PC_MEMPROF_RADIX_TREE, PC_HEAP_DEFAULT_FIELDS};
    if (session->options.match_llvm)
        return plan;
    if (needs_version_4(heap))
        plan.version = PC_MEMPROF_CALLEES;
    plan.fields |= heap->fields;
    return plan;
}

static enum pc_memprof_version newest_version_for(uint32_t release)
{
    if (release == 0 || release >= FIRST_WITH_CALLEES)
        return PC_MEMPROF_CALLEES;
    return release >= FIRST_WITH_RADIX_TREE ? PC_MEMPROF_RADIX_TREE : PC_MEMPROF_UNNUMBERED;
}

static struct profconv_error *choose_version(const struct profconv_write_options *options,
                                             uint32_t release, enum pc_memprof_version *version)
{
    struct profconv_number setting = profconv_setting_number(options, "memprof-version");
    uint64_t wanted = setting.value;
    if (setting.given && (wanted < PC_MEMPROF_STACK_TABLE || wanted > PC_MEMPROF_CALLEES))
        return pc_error(USAGE, "MemProf version %" PRIu64 " is not written; choose 2, 3 or 4",
                        wanted);
    if (release && release < FIRST_TO_USE_IT)
        return pc_error(UNSUPPORTED,
                        "no heap profile is written for LLVM %" PRIu32
                        ", since clang uses one only from release %d on",
                        release, FIRST_TO_USE_IT);
    enum pc_memprof_version newest = newest_version_for(release);
    if (wanted > newest)
        return pc_error(USAGE,
                        "LLVM %" PRIu32 " does not read MemProf version %" PRIu64
                        "; leave out `write.memprof-version`",
                        release, wanted);
    *version = (enum pc_memprof_version)(wanted ? wanted : pc_min(*version, newest));
    return NULL;
}

static struct profconv_error *warn_of_losses(const struct profconv_session *session,
                                             const struct pc_heap *heap,
                                             enum pc_memprof_version version)
{
    enum { CALLEES = 1, DATA_ACCESS = 2 };
    static const struct pc_omission omissions[] = {
        {CALLEES, "callee GUIDs"}, {DATA_ACCESS, "data-access profiles"}, {0}};
    pc_heap_warn_of_histograms(session, heap);
    if (version >= PC_MEMPROF_CALLEES)
        return NULL;
    unsigned lost = (heap->has_callees ? CALLEES : 0) |
                    (pc_data_access_is_empty(&heap->data_access) ? 0 : DATA_ACCESS);
    return pc_warn_of_left_out(session, omissions, lost, "MemProf version %d, unlike 4,",
                               (int)version);
}

struct profconv_error *pc_memprof_plan(const struct profconv_session *session,
                                       const struct pc_heap *heap,
                                       const struct profconv_write_options *options,
                                       uint32_t release, struct pc_memprof_plan *ret)
{
    *ret = default_plan(session, heap);
    if (profconv_setting_flag(options, "memprof-full-schema"))
        ret->fields = PC_HEAP_ALL_FIELDS;
    PC_TRY(choose_version(options, release, &ret->version));
    /* The readers of version 0 know one schema. */
    if (ret->version == PC_MEMPROF_UNNUMBERED)
        ret->fields = PC_HEAP_MEASURED_FIELDS;
    return warn_of_losses(session, heap, ret->version);
}
