#include "model/trace/events.h"

#include "support/io/sink.h"

enum { MOST_NAMES_LISTED = 8, MOST_EVENTS_COMPARED = 64 };

void pc_events_deinit(struct pc_events *events)
{
    pc_event_table_deinit(&events->table);
    pc_arena_deinit(&events->names);
}

/* What comes before the first slash: the unit in "cpu/event=0xc4/u", but the event itself in
 * "cycles/period=1000/u". */
static struct pc_text head_of(struct pc_text name)
{
    const char *slash = pc_text_find(name, "/");
    return (struct pc_text){name.bytes, slash ? (size_t)(slash + 1 - name.bytes) : 0};
}

static struct pc_text tail_of(struct pc_text name)
{
    return pc_text_from(name, head_of(name).length);
}

bool pc_is_of_one_kind_of_core(struct pc_text name)
{
    static const char *const units[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/",
                                        "armv8_",    "armv9_",    "apple_"};
    for (size_t i = 0; i < PC_COUNT_OF(units); i++) {
        if (pc_text_starts_with(head_of(name), units[i]))
            return true;
    }
    return false;
}

/* One event may have another code on each kind of core, so the first of each kind belong together.
 * But text shows events in the order of their samples, and one that the first kind has under the
 * same name, as a later event, is that event. */
static bool is_same_event(const struct pc_events *events, struct pc_text first, struct pc_text name)
{
    for (size_t i = 0; i < pc_min(events->table.count, MOST_EVENTS_COMPARED); i++) {
        struct pc_text other = events->table.items[i].key;
        if (pc_text_equal(head_of(other), head_of(first)) &&
            pc_text_equal(tail_of(other), tail_of(name)))
            return pc_text_equal(other, first);
    }
    return true;
}

static void join_if_first(const struct pc_events *events, struct pc_event_on_cores *first,
                          struct pc_text name)
{
    if (name.length == 0 || first->count == PC_MOST_KINDS_OF_CORE)
        return;
    for (size_t i = 0; i < first->count; i++) {
        if (!pc_is_of_one_kind_of_core(name) || !pc_is_of_one_kind_of_core(first->names[i]) ||
            pc_text_equal(head_of(name), head_of(first->names[i])))
            return;
    }
    if (first->count == 0 || is_same_event(events, first->names[0], name))
        first->names[first->count++] = name;
}

struct profconv_error *pc_events_add(struct pc_events *events, struct pc_text name,
                                     bool has_branches)
{
    struct pc_event *event = pc_event_table_find(&events->table, name);
    if (!event) {
        PC_TRY(pc_arena_copy_text(&events->names, name.bytes, name.length, &name.bytes));
        PC_TRY(pc_event_table_add(&events->table, name, &event));
        join_if_first(events, &events->first, event->key);
    }
    if (has_branches && !event->has_branches)
        join_if_first(events, &events->first_with_branches, event->key);
    event->has_branches |= has_branches;
    events->any_has_branches |= has_branches;
    return NULL;
}

/* "cycles" also stands for "cycles:u" and "cycles/period=1000/", "cpu/event=1/" for
 * "cpu/event=1/upp", and "cycles:u" for "cycles/period=1000/u". */
static bool is_called(struct pc_text name, struct pc_text wanted)
{
    const char *colon = memrchr(wanted.bytes, ':', wanted.length);
    const char *slash = name.length ? memrchr(name.bytes, '/', name.length) : NULL;
    if (colon && slash &&
        pc_text_equal(pc_text_between(colon + 1, wanted.bytes + wanted.length),
                      pc_text_between(slash + 1, name.bytes + name.length)))
        wanted = pc_text_between(wanted.bytes, colon);
    if (name.length < wanted.length ||
        !pc_text_equal((struct pc_text){name.bytes, wanted.length}, wanted))
        return false;
    return name.length == wanted.length || pc_text_ends_with(wanted, "/") ||
           strchr(":/,", name.bytes[wanted.length]);
}

static bool is_wanted(const struct pc_events *events, struct pc_text name)
{
    struct pc_text wanted = pc_text_of(events->wanted);
    if (pc_event_table_find(&events->table, wanted))
        return pc_text_equal(name, wanted);
    return is_called(name, wanted) || is_called(tail_of(name), wanted);
}

/* Samples of a second event, such as mispredictions, cluster elsewhere and distort the counts.
 * llvm-profgen adds them all the same. */
static bool is_default_event(const struct pc_events *events, const struct pc_event *event)
{
    if (events->any_has_branches && (!event->has_branches || events->session->options.match_llvm))
        return event->has_branches;
    const struct pc_event_on_cores *first =
        events->any_has_branches ? &events->first_with_branches : &events->first;
    for (size_t i = 0; i < first->count; i++) {
        if (first->names[i].bytes == event->key.bytes)
            return true;
    }
    return event->key.length == 0;
}

const struct pc_event *pc_events_take(struct pc_events *events, struct pc_text name)
{
    struct pc_event *event = pc_event_table_find(&events->table, name);
    bool is_taken = events->wanted ? is_wanted(events, name) : is_default_event(events, event);
    event->is_left_out |= !is_taken;
    events->any_was_taken |= is_taken;
    return is_taken ? event : NULL;
}

struct profconv_error *pc_events_finish(const struct pc_events *events, const char *file)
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
        pc_note(events->session, "%s: samples of %s are left out; `read.event` chooses the event",
                file, list.bytes);
    if (!events->wanted || events->any_was_taken)
        return NULL;
    if (listed)
        return pc_error(EMPTY, "no sample is of the event '%s'; choose from %s", events->wanted,
                        list.bytes);
    return pc_error(EMPTY,
                    "no sample names its event, so '%s' cannot be chosen; leave out `read.event`, "
                    "or add -F +event to perf script",
                    events->wanted);
}
