#include "record/outbox.h"

#include <sys/socket.h>

enum { WORTH_SENDING = 64 << 10 };

bool pc_outbox_put(struct pc_outbox *outbox, struct pc_message message, const void *payload,
                   size_t size)
{
    message.payload_size = (uint32_t)(size + 7) / 8 * 8;
    size_t total = sizeof message + message.payload_size;
    if (total > sizeof outbox->bytes - outbox->used)
        return false;
    memcpy(outbox->bytes + outbox->used, &message, sizeof message);
    if (size)
        memcpy(outbox->bytes + outbox->used + sizeof message, payload, size);
    outbox->used += total;
    outbox->is_urgent |= message.type != PC_MESSAGE_SAMPLE;
    return true;
}

static bool send_some(struct pc_outbox *outbox, int flags)
{
    ssize_t sent = send(outbox->socket, outbox->bytes, outbox->used, flags | MSG_NOSIGNAL);
    if (sent <= 0)
        return false;
    outbox->used -= (size_t)sent;
    memmove(outbox->bytes, outbox->bytes + sent, outbox->used);
    outbox->is_urgent &= outbox->used != 0;
    return true;
}

void pc_outbox_offer(struct pc_outbox *outbox)
{
    if (outbox->is_urgent || outbox->used >= WORTH_SENDING)
        send_some(outbox, MSG_DONTWAIT);
}

static void send_all(struct pc_outbox *outbox)
{
    while (outbox->used && send_some(outbox, 0))
        continue;
}

void pc_outbox_send(struct pc_outbox *outbox, struct pc_message message)
{
    send_all(outbox);
    pc_outbox_put(outbox, message, NULL, 0);
    send_all(outbox);
}
