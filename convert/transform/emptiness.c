#include "transform/emptiness.h"

struct profconv_error *pc_require_functions(const struct profconv_session *session,
                                            const struct profconv_profile *profile)
{
    if (!pc_profile_is_empty(profile))
        return NULL;
    const char *remedy = pc_profile_has_bare_guids(profile)
                             ? "functions are known by GUID, so filter by a whole mangled name, "
                               "recover the names with `job.binary_paths`"
                             : "check the inputs and filters";
    return pc_unless_forced(
        session,
        pc_error(EMPTY, "the profile would hold no function; %s, or give `session.force`", remedy));
}

struct profconv_error *pc_require_functions_to_write(const struct profconv_session *session,
                                                     const struct profconv_profile *profile)
{
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (kind->may_be_written_empty)
            return NULL;
    }
    return pc_require_functions(session, profile);
}
