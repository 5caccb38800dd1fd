#include "transform/emptiness.h"

#include "model/contextual/contextual.h"
#include "model/counters/counters.h"
#include "model/heap/heap.h"
#include "model/samples/samples.h"

bool pc_holds_functions(const struct profconv_profile *profile)
{
    return (profile->samples && profile->samples->functions.count) ||
           (profile->counters && profile->counters->records.count) ||
           (profile->heap && profile->heap->records.count) ||
           (profile->contextual && profile->contextual->nodes.count);
}

struct profconv_error *pc_require_functions(const struct profconv_session *session,
                                            const struct profconv_profile *profile)
{
    if (pc_holds_functions(profile))
        return NULL;
    return pc_unless_forced(session,
                            pc_error(EMPTY, "the profile would hold no function; check the "
                                            "inputs and filters, or give --force"));
}
