#include "model/profile.h"

enum { INDEXED_KINDS = PROFCONV_HEAP | PROFCONV_COUNTERS };

const char *profconv_kind_name(enum profconv_kind kind)
{
    switch (kind) {
    case PROFCONV_TRACE:
        return "recording";
    case PROFCONV_ADDRESS_COUNTS:
        return "unsymbolized profile";
    case PROFCONV_SAMPLES:
        return "sample profile";
    case PROFCONV_RAW_HEAP:
        return "raw heap profile";
    case PROFCONV_HEAP:
        return "heap profile";
    case PROFCONV_COUNTERS:
        return "instrumentation profile";
    case PROFCONV_CONTEXTUAL:
        return "contextual profile";
    }
    return "empty profile";
}

struct profconv_error *profconv_profile_create(const char *name, struct profconv_profile **ret)
{
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(pc_new(&profile, 1));
    PC_TRY(pc_copy_string(name, &profile->name));
    *ret = pc_take(&profile);
    return NULL;
}

void profconv_profile_destroy(struct profconv_profile *profile)
{
    if (!profile)
        return;
#define DESTROY(kind, part)                                                                        \
    if (profile->part)                                                                             \
        pc_##part##_destroy(profile->part);
    PC_MERGED_KINDS(DESTROY)
    DESTROY(PROFCONV_RAW_HEAP, raw_heap)
    free(profile->name);
    free(profile);
}

const char *profconv_profile_name(const struct profconv_profile *profile)
{
    return profile->name;
}

const struct profconv_format *profconv_profile_format(const struct profconv_profile *profile)
{
    return profile->format;
}

uint64_t profconv_profile_file_size(const struct profconv_profile *profile)
{
    return profile->file_size;
}

unsigned profconv_profile_kinds(const struct profconv_profile *profile)
{
    unsigned kinds = profile->raw_heap ? PROFCONV_RAW_HEAP : 0;
#define ADD_KIND(kind, part) kinds |= profile->part ? (unsigned)(kind) : 0;
    PC_MERGED_KINDS(ADD_KIND)
    return kinds;
}

struct profconv_error *pc_profile_require(const struct profconv_profile *profile,
                                          enum profconv_kind kind)
{
    if (profconv_profile_kinds(profile) & kind)
        return NULL;
    return pc_error_in_file(pc_error(USAGE, "holds no %s", profconv_kind_name(kind)),
                            profile->name);
}

static struct profconv_error *check_kinds(const struct profconv_profile *into,
                                          const struct profconv_profile *from)
{
    if (from->raw_heap && !from->heap)
        return pc_error(MISMATCH, "a raw heap profile must be symbolized first");
    unsigned ours = profconv_profile_kinds(into) & ~(unsigned)PROFCONV_RAW_HEAP;
    unsigned theirs = profconv_profile_kinds(from) & ~(unsigned)PROFCONV_RAW_HEAP;
    if (!ours || !theirs || ours == theirs || !((ours | theirs) & ~(unsigned)INDEXED_KINDS))
        return NULL;
    return pc_error(MISMATCH, "no file holds both kinds, %s and %s; merge each kind apart",
                    profconv_kind_name(pc_first_kind(theirs)),
                    profconv_kind_name(pc_first_kind(ours)));
}

static struct profconv_error *merge_parts(const struct profconv_session *session,
                                          struct profconv_profile *into,
                                          const struct profconv_profile *from, uint64_t weight)
{
    PC_TRY(check_kinds(into, from));
    /* Heap profiles never refuse each other, so counters go first and a refusal changes nothing. */
#define MERGE(kind, part)                                                                          \
    if (from->part && !into->part)                                                                 \
        PC_TRY(pc_##part##_create(&into->part));                                                   \
    if (from->part)                                                                                \
        PC_TRY(pc_##part##_merge(session, into->part, from->part, weight));
    PC_MERGED_KINDS(MERGE)
    return NULL;
}

struct profconv_error *profconv_profile_merge(const struct profconv_session *session,
                                              struct profconv_profile *into,
                                              const struct profconv_profile *from, uint64_t weight)
{
    if (into == from || weight == 0)
        return pc_error(USAGE, "a merge needs two different profiles and a weight of 1 or more");
    PC_OWNED(error) struct profconv_error *error = merge_parts(session, into, from, weight);
    if (!error || profconv_error_code(error) != PROFCONV_ERROR_MISMATCH)
        return pc_error_in_file(pc_take(&error), from->name);
    return pc_error_in_file(
        pc_error(MISMATCH, "cannot be merged with %s: %s", into->name, profconv_error_cause(error)),
        from->name);
}
