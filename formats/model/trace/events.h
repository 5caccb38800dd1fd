/* Choosing among the events, such as "cycles:u", that a recording has samples of. */
#ifndef PC_MODEL_TRACE_EVENTS_H
#define PC_MODEL_TRACE_EVENTS_H

#include "support/base/arena.h"
#include "support/base/session.h"
#include "support/base/table.h"
#include "support/base/text.h"

struct pc_event {
    struct pc_text key; /* its name; empty where the recording does not tell */
    bool has_branches;
    bool is_left_out; /* some of its samples were */
};
PC_DEFINE_TABLE(pc_event_table, struct pc_event, pc_text_hash, pc_text_equal);

enum { PC_MOST_KINDS_OF_CORE = 8 };

/* The names of one event on each kind of core. */
struct pc_event_on_cores {
    struct pc_text names[PC_MOST_KINDS_OF_CORE];
    size_t count;
};

/* Set the first two members and zero the rest. */
struct pc_events {
    const struct profconv_session *session;
    const char *wanted; /* NULL: the first with branch records, else the first */
    struct pc_event_table table;
    struct pc_event_on_cores first, first_with_branches;
    bool any_has_branches, any_was_taken;
    struct pc_arena names;
};

void pc_events_deinit(struct pc_events *events);

/* Makes an event known. It may be added many times. */
struct profconv_error *pc_events_add(struct pc_events *events, struct pc_text name,
                                     bool has_branches);

/* The known event of this name, or NULL if its samples are not to be taken, going by all that have
 * been added. It lasts until the next is added, and its name until pc_events_deinit. */
const struct pc_event *pc_events_take(struct pc_events *events, struct pc_text name);

/* Notes which events were left out, and fails if the wanted one is not there. */
struct profconv_error *pc_events_finish(const struct pc_events *events, const char *file);

/* Whether the event is counted on one kind of core only, as "cpu_atom/cycles/u" is. */
bool pc_is_of_one_kind_of_core(struct pc_text name);

#endif
