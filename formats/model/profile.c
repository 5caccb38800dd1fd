#include "model/profile.h"

#include "support/base/names.h"
#include "support/base/workers.h"

static const struct listed_kind {
    enum profconv_kind id;
    const struct pc_kind *kind;
} all_kinds[] = {
#define LIST(id, part) {id, &pc_kind_##part},
    PC_KINDS(LIST)};

static const struct listed_kind *take_listed(unsigned *kinds)
{
    for (size_t i = 0; i < PC_COUNT_OF(all_kinds); i++) {
        if (*kinds & all_kinds[i].id) {
            *kinds &= ~(unsigned)all_kinds[i].id;
            return &all_kinds[i];
        }
    }
    return NULL;
}

const struct pc_kind *pc_take_kind(unsigned *kinds)
{
    const struct listed_kind *listed = take_listed(kinds);
    return listed ? listed->kind : NULL;
}

const struct pc_kind *pc_kind_of(enum profconv_kind id)
{
    unsigned rest = id;
    const struct pc_kind *kind = pc_take_kind(&rest);
    return rest ? NULL : kind;
}

const char *profconv_kind_name(enum profconv_kind kind)
{
    if (kind == PROFCONV_TRACE)
        return "recording";
    return pc_kind_of(kind) ? pc_kind_of(kind)->name : "empty profile";
}

static struct profconv_error *create_part(struct profconv_profile *profile, enum profconv_kind kind)
{
#define CREATE(id, part)                                                                           \
    if (kind == (id))                                                                              \
        return pc_##part##_create(&profile->part);
    PC_KINDS(CREATE)
    return NULL;
}

void pc_profile_drop(struct profconv_profile *profile, unsigned kinds)
{
    kinds &= profconv_profile_kinds(profile);
#define DESTROY(id, part)                                                                          \
    if (kinds & (id))                                                                              \
        pc_##part##_destroy(pc_take(&profile->part));
    PC_KINDS(DESTROY)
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
    pc_profile_drop(profile, ~0U);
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
    unsigned kinds = 0;
#define ADD_KIND(id, part) kinds |= profile->part ? (unsigned)(id) : 0;
    PC_KINDS(ADD_KIND)
    return kinds;
}

unsigned pc_current_kinds(const struct profconv_profile *profile)
{
    unsigned kinds = profconv_profile_kinds(profile);
    for (size_t i = 0; i < PC_COUNT_OF(all_kinds); i++) {
        if (kinds & all_kinds[i].kind->superseded_by)
            kinds &= ~(unsigned)all_kinds[i].id;
    }
    return kinds;
}

bool pc_profile_is_empty(const struct profconv_profile *profile)
{
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (!kind->is_empty(profile))
            return false;
    }
    return true;
}

bool pc_profile_has_bare_guids(const struct profconv_profile *profile)
{
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (kind->names && kind->names(profile)->bare_guids)
            return true;
    }
    return false;
}

struct profconv_error *pc_profile_require(const struct profconv_profile *profile,
                                          enum profconv_kind kind)
{
    if (profconv_profile_kinds(profile) & kind)
        return NULL;
    return pc_error_in_file(pc_error(USAGE, "holds no %s", profconv_kind_name(kind)),
                            profile->name);
}

static struct profconv_error *check_kind(const struct listed_kind *added, unsigned present)
{
    const struct pc_kind *kind = added->kind;
    if (!kind->merge && kind->superseded_by)
        return pc_error(MISMATCH, "a %s must first become a %s", kind->name,
                        profconv_kind_name(kind->superseded_by));
    if (!kind->merge)
        return pc_error(MISMATCH, "a %s cannot be added up", kind->name);
    unsigned foreign = present & ~(added->id | kind->shares_file_with);
    if (!foreign)
        return NULL;
    return pc_error(MISMATCH, "no file holds both kinds, %s and %s; merge each kind apart",
                    kind->name, profconv_kind_name(pc_first_kind(foreign)));
}

/* Of kinds that share a file, only the first may refuse, so that a refusal changes nothing. */
static struct profconv_error *merge_parts(const struct profconv_session *session,
                                          struct profconv_profile *into,
                                          const struct profconv_profile *from, uint64_t weight)
{
    unsigned kinds = pc_current_kinds(from);
    for (const struct listed_kind *listed; (listed = take_listed(&kinds));)
        PC_TRY(check_kind(listed, pc_current_kinds(into) & ~pc_current_kinds(from)));
    kinds = pc_current_kinds(from);
    for (const struct listed_kind *listed; (listed = take_listed(&kinds));) {
        if (!(profconv_profile_kinds(into) & listed->id))
            PC_TRY(create_part(into, listed->id));
        PC_TRY(listed->kind->merge(session, into, from, weight));
    }
    return NULL;
}

struct merge_call {
    const struct profconv_session *session;
    struct profconv_profile *into;
    const struct profconv_profile *from;
    uint64_t weight;
};

static struct profconv_error *call_merge(void *data)
{
    const struct merge_call *call = data;
    struct profconv_error *error = merge_parts(call->session, call->into, call->from, call->weight);
    if (error && profconv_error_code(error) == PROFCONV_ERROR_MISMATCH)
        error = pc_error_prefix(error, "cannot be merged with %s: ", call->into->name);
    return pc_error_in_file(error, call->from->name);
}

struct profconv_error *profconv_profile_merge(const struct profconv_session *session,
                                              struct profconv_profile *into,
                                              const struct profconv_profile *from, uint64_t weight)
{
    if (into == from || weight == 0)
        return pc_error(USAGE, "a merge needs two different profiles and a weight of 1 or more");
    struct merge_call call = {session, into, from, weight};
    return pc_with_deep_stack(call_merge, &call);
}
