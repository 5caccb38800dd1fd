#include "report/readable/shown_names.h"

#include "model/call_stacks/call_stacks.h"
#include "model/counters/counters.h"
#include "model/samples/samples.h"
#include "support/text/canonical_name.h"

/* Counters have no table of names. Theirs begin with the file if they are local, so one with a
 * suffix can collide only with another such. */
static struct profconv_error *names_of(const struct profconv_profile *profile,
                                       struct pc_names *spare, const struct pc_names **ret)
{
    *ret = spare;
    if (profile && profile->samples)
        *ret = &profile->samples->names;
    if (profile && profile->call_stacks)
        *ret = &profile->call_stacks->names;
    for (size_t i = 0; profile && profile->counters && i < profile->counters->records.count; i++) {
        struct pc_text name = profile->counters->records.items[i].name;
        if (pc_has_unique_suffix(name))
            PC_TRY(pc_names_intern(spare, name, &(pc_name){0}));
    }
    return NULL;
}

struct profconv_error *pc_find_short_names(const struct profconv_print_options *print,
                                           const struct profconv_profile *profile,
                                           const struct profconv_profile *other,
                                           struct pc_short_names *ret)
{
    if (print->json || print->mangled_names)
        return NULL;
    PC_CLEANUP(pc_names_deinit) struct pc_names spare = {0};
    const struct pc_names *names[2];
    PC_TRY(names_of(profile, &spare, &names[0]));
    PC_TRY(names_of(other, &spare, &names[1]));
    return pc_short_names_init(ret, names[0], names[1]);
}
