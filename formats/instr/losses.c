#include "instr/losses.h"

#include "support/sink.h"

static const struct {
    enum pc_loss loss;
    const char *text;
} descriptions[] = {
    {PC_LOST_HEAP, "the heap profile"},
    {PC_LOST_BINARY_IDS, "binary IDs"},
    {PC_LOST_TRACES, "temporal traces"},
    {PC_LOST_BITMAPS, "MC/DC bitmaps"},
    {PC_LOST_VTABLES, "vtable profiles"},
    {PC_LOST_ENTRY_ONLY_FLAG, "the flag for function entry coverage"},
    {PC_LOST_NAMELESS_GUIDS, "the GUIDs of targets and traced functions that have no name"},
};

struct profconv_error *pc_warn_of_losses(const struct profconv_session *session, const char *holder,
                                         unsigned losses)
{
    PC_BUFFER(list);
    for (size_t i = 0; i < PC_COUNT_OF(descriptions); i++) {
        if (losses & descriptions[i].loss)
            pc_printf(&list, "%s%s", list.used ? ", " : "", descriptions[i].text);
    }
    PC_TRY(pc_sink_check(&list));
    if (losses)
        pc_warn(session, "left out what %s cannot hold: %.*s", holder, (int)list.used, list.bytes);
    return NULL;
}
