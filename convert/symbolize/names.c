/* Giving GUIDs their names back, from the functions that a binary knows. */
#include "binary/binary.h"
#include "code/probes.h"
#include "model/contextual/contextual.h"
#include "model/heap/heap.h"
#include "model/samples/samples.h"

#include <profconv/symbolize.h>

/* Call targets go by the canonical name. */
static struct profconv_error *offer_name(void *names, struct pc_text name)
{
    struct pc_text canonical = pc_canonical_name(name);
    PC_TRY(pc_names_recover(names, name));
    return canonical.length == name.length ? NULL : pc_names_recover(names, canonical);
}

static struct profconv_error *offer_descriptor(void *names,
                                               const struct pc_probe_descriptor *descriptor)
{
    return offer_name(names, descriptor->name);
}

static struct profconv_error *recover(const struct profconv_session *session,
                                      const struct profconv_binary *binary, struct pc_names *names)
{
    if (names->bare_guids)
        PC_TRY(pc_probe_descriptors_visit(binary, offer_descriptor, names));
    return names->bare_guids ? pc_binary_visit_names(session, binary, offer_name, names) : NULL;
}

struct profconv_error *profconv_recover_names(const struct profconv_session *session,
                                              const struct profconv_binary *binary,
                                              struct profconv_profile *profile)
{
    if (profile->samples)
        PC_TRY(recover(session, binary, &profile->samples->names));
    if (profile->heap)
        PC_TRY(recover(session, binary, &profile->heap->names));
    return profile->contextual ? recover(session, binary, &profile->contextual->names) : NULL;
}
