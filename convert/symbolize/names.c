/* Giving GUIDs their names back, from the functions that a binary knows. */
#include "support/base/names.h"
#include "binary/binary.h"
#include "code/probes.h"
#include "model/profile.h"
#include "support/text/canonical_name.h"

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
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (kind->names)
            PC_TRY(recover(session, binary, kind->names(profile)));
    }
    return NULL;
}
