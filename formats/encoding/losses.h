/* What a writer of counters leaves out, gathered into one warning. */
#ifndef PC_ENCODING_LOSSES_H
#define PC_ENCODING_LOSSES_H

#include "model/left_out.h"
#include "support/base/numbers.h"
#include "support/base/session.h"

#include <profconv/format.h>

enum pc_loss {
    PC_LOST_HEAP = 1 << 0,
    PC_LOST_BINARY_IDS = 1 << 1,
    PC_LOST_TRACES = 1 << 2,
    PC_LOST_BITMAPS = 1 << 3,
    PC_LOST_VTABLES = 1 << 4,
    PC_LOST_ENTRY_ONLY_FLAG = 1 << 5,
    PC_LOST_NAMELESS_GUIDS = 1 << 6,
};

extern const struct pc_omission pc_counter_omissions[];

/* LLVM drops their names from counters, and their counts from samples, unless asked not to. */
static inline bool pc_keeps_vtables(const struct profconv_session *session,
                                    const struct profconv_write_options *options)
{
    return pc_switch_or(options->vtables, !session->options.match_llvm);
}

#endif
