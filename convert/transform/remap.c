#include "transform/remap.h"

#include "model/counters/counters.h"
#include "model/samples/samples.h"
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

struct profconv_error *pc_remap(const struct profconv_session *session,
                                struct profconv_profile *profile, const char *path)
{
    if (!profile->samples && !profile->counters)
        return pc_error(USAGE, "a remapping file applies to sample and instrumentation profiles");
    PC_CLEANUP(remapping_deinit) struct remapping remapping = {0};
    PC_TRY(pc_read_list_file(session, path, add_line, &remapping));
    if (profile->counters)
        return pc_counters_rename(session, profile->counters, new_name, &remapping);
    /* A function that is known by GUID alone is renamed too. */
    for (size_t i = 0; i < remapping.new_names.count; i++) {
        pc_name old = (pc_name)remapping.new_names.items[i].key;
        PC_TRY(pc_names_recover(&profile->samples->names, pc_name_text(&remapping.names, old)));
    }
    return pc_samples_rename(session, profile->samples, new_name, &remapping);
}
