#include "model/trace/events.h"

#include "support/io/sink.h"

enum { MOST_NAMES_LISTED = 8 };

void pc_events_deinit(struct pc_events *events)
{
    pc_event_table_deinit(&events->table);
    pc_arena_deinit(&events->names);
}

struct profconv_error *pc_events_add(struct pc_events *events, struct pc_text name,
                                     bool has_branches)
{
    struct pc_event *event = pc_event_table_find(&events->table, name);
    if (!event) {
        PC_TRY(pc_arena_copy_text(&events->names, name.bytes, name.length, &name.bytes));
        PC_TRY(pc_event_table_add(&events->table, name, &event));
    }
    event->has_branches |= has_branches;
    events->any_has_branches |= has_branches;
    return NULL;
}

/* A processor with two kinds of core records one event twice, as "cpu_core/cycles/u" and
 * "cpu_atom/cycles/u". This is the part after the unit's name. */
static struct pc_text without_unit(struct pc_text name)
{
    const char *slash = pc_text_find(name, "/");
    return slash ? pc_text_from(name, (size_t)(slash + 1 - name.bytes)) : name;
}

/* "cycles" also stands for "cycles:u" and "cycles/period=1000/". */
static bool begins_with_name(struct pc_text name, const char *wanted)
{
    return pc_take_prefix(&name, wanted) && (name.length == 0 || strchr(":/,", name.bytes[0]));
}

static bool is_chosen(const struct pc_events *events, const struct pc_event *event)
{
    struct pc_text name = event->key;
    if (events->wanted && pc_event_table_find(&events->table, pc_text_of(events->wanted)))
        return pc_text_is(name, events->wanted);
    if (events->wanted)
        return begins_with_name(name, events->wanted) ||
               begins_with_name(without_unit(name), events->wanted);
    if (events->any_has_branches)
        return event->has_branches;
    struct pc_text first = events->table.items[0].key;
    return pc_text_equal(name, first) ||
           (pc_text_find(name, "/") && pc_text_equal(without_unit(name), without_unit(first)));
}

bool pc_events_take(struct pc_events *events, struct pc_text name)
{
    struct pc_event *event = pc_event_table_find(&events->table, name);
    bool is_taken = is_chosen(events, event);
    event->is_left_out |= !is_taken;
    events->any_was_taken |= is_taken;
    return is_taken;
}

struct profconv_error *pc_events_finish(const struct pc_events *events,
                                        const struct profconv_session *session, const char *file)
{
    PC_BUFFER(list);
    size_t listed = 0;
    for (size_t i = 0; i < events->table.count && listed <= MOST_NAMES_LISTED; i++) {
        const struct pc_event *event = &events->table.items[i];
        if (!event->is_left_out || event->key.length == 0)
            continue;
        pc_put_string(&list, listed++ ? ", " : "");
        pc_put_text(&list, listed > MOST_NAMES_LISTED ? pc_text_of("and others") : event->key);
    }
    pc_put_char(&list, '\0');
    PC_TRY(pc_sink_check(&list));
    if (!events->wanted && listed)
        pc_note(session, "%s: samples of %s are left out; --event chooses the event", file,
                list.bytes);
    if (!events->wanted || events->any_was_taken)
        return NULL;
    if (listed)
        return pc_error(EMPTY, "no sample is of the event '%s'; choose from %s", events->wanted,
                        list.bytes);
    return pc_error(EMPTY,
                    "no sample names its event, so '%s' cannot be chosen; leave out --event, "
                    "or add -F +event to perf script",
                    events->wanted);
}
