/* Shortening a list of caller frames, outermost first. A frame is any value without padding, such
 * as an address or a struct pc_frame. The leaf is never part of the list. */
#ifndef PC_UNWIND_COUNTING_RECURSION_H
#define PC_UNWIND_COUNTING_RECURSION_H

#include "support/base/numbers.h"

static inline bool pc_same_frames(const char *frames, size_t frame_size, size_t a, size_t b)
{
    return memcmp(frames + a * frame_size, frames + b * frame_size, frame_size) == 0;
}

/* A repeated block covers one of every `length` positions, so most lengths are ruled out cheaply.
 */
static inline bool pc_may_repeat(const char *frames, size_t count, size_t frame_size, size_t length)
{
    for (size_t i = 2 * length - 1; i < count; i += length) {
        if (pc_same_frames(frames, frame_size, i, i - length))
            return true;
    }
    return false;
}

static inline size_t pc_drop_repeats(char *frames, size_t count, size_t frame_size, size_t length)
{
    size_t kept = length;
    size_t matched = 0;
    for (size_t i = length; i < count; i++) {
        matched = pc_same_frames(frames, frame_size, i, kept - length) ? matched + 1 : 0;
        memmove(frames + kept++ * frame_size, frames + i * frame_size, frame_size);
        if (matched == length) {
            kept -= length;
            matched = 0;
        }
    }
    return kept;
}

/* Drops each block of up to `max_repeat` frames that repeats the block before it, shorter blocks
 * first, and then keeps the innermost `max_depth` frames. Returns how many are left. */
static inline size_t pc_shorten_callers(void *frames, size_t count, size_t frame_size,
                                        uint64_t max_repeat, uint64_t max_depth)
{
    for (size_t length = 1; length <= pc_min(count / 2, max_repeat); length++) {
        if (pc_may_repeat(frames, count, frame_size, length))
            count = pc_drop_repeats(frames, count, frame_size, length);
    }
    if (count <= max_depth)
        return count;
    memmove(frames, (char *)frames + (count - max_depth) * frame_size, max_depth * frame_size);
    return max_depth;
}

#endif
