#include "transform/remap.h"

#include "support/base/names.h"
#include "support/io/lines.h"

struct remapping {
    struct pc_names names;
    struct pc_map new_names; /* by the old one */
};

static void remapping_deinit(struct remapping *self)
{
    pc_names_deinit(&self->names);
    pc_map_deinit(&self->new_names);
}

static struct profconv_error *add_line(void *data, struct pc_text line)
{
    struct remapping *self = data;
    struct pc_text old;
    struct pc_text new;
    struct pc_text more;
    if (!pc_take_word(&line, &old) || !pc_take_word(&line, &new) ||
        (pc_take_word(&line, &more) && more.bytes[0] != '#'))
        return pc_error(MALFORMED, "expected two names, the old and the new");
    pc_name from = 0;
    pc_name to = 0;
    PC_TRY(pc_names_intern(&self->names, old, &from));
    PC_TRY(pc_names_intern(&self->names, new, &to));
    struct pc_map_entry *entry = pc_map_find(&self->new_names, from);
    if (entry && entry->value != to)
        return pc_error(MALFORMED, "%.*s has another new name above; keep one", PC_QUOTE(old));
    PC_TRY(pc_map_insert(&self->new_names, from, &entry));
    entry->value = to;
    return NULL;
}

static struct pc_text new_name(void *data, struct pc_text old)
{
    const struct remapping *self = data;
    pc_name name = 0;
    const struct pc_map_entry *entry =
        pc_names_find(&self->names, old, &name) ? pc_map_find(&self->new_names, name) : NULL;
    return entry ? pc_name_text(&self->names, (pc_name)entry->value) : old;
}

/* A function that is known by GUID alone is renamed too. */
static struct profconv_error *recover_old_names(const struct remapping *self,
                                                struct pc_names *names)
{
    for (size_t i = 0; i < self->new_names.count; i++)
        PC_TRY(pc_names_recover(names,
                                pc_name_text(&self->names, (pc_name)self->new_names.items[i].key)));
    return NULL;
}

struct profconv_error *pc_remap(const struct profconv_session *session,
                                struct profconv_profile *profile, const char *path)
{
    PC_CLEANUP(remapping_deinit) struct remapping remapping = {0};
    PC_TRY(pc_read_list_file(session, path, add_line, &remapping));
    bool has_renamed = false;
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (!kind->rename)
            continue;
        if (kind->names)
            PC_TRY(recover_old_names(&remapping, kind->names(profile)));
        PC_TRY(kind->rename(session, profile, new_name, &remapping));
        has_renamed = true;
    }
    if (has_renamed)
        return NULL;
    return pc_error(USAGE, "a remapping file does not apply to this %s",
                    profconv_kind_name(pc_first_kind(pc_current_kinds(profile))));
}
