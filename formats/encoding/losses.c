#include "encoding/losses.h"

const struct pc_omission pc_counter_omissions[] = {
    {PC_LOST_HEAP, "the heap profile"},
    {PC_LOST_BINARY_IDS, "binary IDs"},
    {PC_LOST_TRACES, "temporal traces"},
    {PC_LOST_BITMAPS, "MC/DC bitmaps"},
    {PC_LOST_VTABLES, "vtable profiles"},
    {PC_LOST_ENTRY_ONLY_FLAG, "the flag for function entry coverage"},
    {PC_LOST_NAMELESS_GUIDS, "the GUIDs of targets and traced functions that have no name"},
    {0},
};
