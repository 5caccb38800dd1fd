/* Messages that wait to be sent. The tracer must never wait for the caller while it holds a thread,
 * so a caller that is slow or stopped costs samples, and not the program's time. */
#ifndef PC_RECORD_OUTBOX_H
#define PC_RECORD_OUTBOX_H

#include "record/messages.h"

struct pc_outbox {
    int socket;
    bool is_urgent; /* holds more than samples */
    size_t used;
    char bytes[4 << 20];
};

/* Whether the longest burst would fit, with its mappings. */
static inline bool pc_outbox_has_room(const struct pc_outbox *outbox)
{
    return outbox->used < sizeof outbox->bytes / 2;
}

/* Returns false if it does not fit. */
bool pc_outbox_put(struct pc_outbox *outbox, struct pc_message message, const void *payload,
                   size_t size);

/* Sends what the socket takes at once, if enough has gathered. */
void pc_outbox_offer(struct pc_outbox *outbox);

/* Sends all and then this message, however long that takes, unless the caller is gone. */
void pc_outbox_send(struct pc_outbox *outbox, struct pc_message message);

#endif
