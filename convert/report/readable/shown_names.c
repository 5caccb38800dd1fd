#include "report/readable/shown_names.h"

#include "model/call_stacks/call_stacks.h"
#include "model/counters/counters.h"
#include "model/samples/samples.h"
#include "support/text/canonical_name.h"

static struct profconv_error *add_suffixed(void *names, unsigned worker,
                                           const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    for (size_t i = 0; i < count; i++) {
        if (pc_has_unique_suffix(records[i].name))
            PC_TRY(pc_names_intern(names, records[i].name, &(pc_name){0}));
    }
    return NULL;
}

/* Counters have no table of names. Theirs begin with the file if they are local, so one with a
 * suffix can collide only with another such. */
static struct profconv_error *names_of(const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       struct pc_names *spare, const struct pc_names **ret)
{
    *ret = spare;
    if (profile && profile->samples)
        *ret = &profile->samples->names;
    if (profile && profile->call_stacks)
        *ret = &profile->call_stacks->names;
    const struct pc_counters *counters = profile ? profile->counters : NULL;
    if (counters && pc_counters_are_streamed(counters))
        return pc_counters_visit(session, counters,
                                 &(struct pc_record_visitor){.data = spare, .take = add_suffixed});
    return counters ? add_suffixed(spare, 0, counters->records.items, counters->records.count)
                    : NULL;
}

struct profconv_error *pc_find_short_names(const struct profconv_session *session,
                                           const struct profconv_print_options *print,
                                           const struct profconv_profile *profile,
                                           const struct profconv_profile *other,
                                           struct pc_short_names *ret)
{
    if (print->json || print->mangled_names)
        return NULL;
    PC_CLEANUP(pc_names_deinit) struct pc_names spare = {0};
    const struct pc_names *names[2];
    PC_TRY(names_of(session, profile, &spare, &names[0]));
    PC_TRY(names_of(session, other, &spare, &names[1]));
    return pc_short_names_init(ret, names[0], names[1]);
}
