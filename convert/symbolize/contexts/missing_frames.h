/* Putting right the line contexts that tail calls have distorted. A function that was jumped to
 * seems to be called by its caller's caller. The compiler finds no such call, and so would never
 * use its counts. */
#ifndef PC_SYMBOLIZE_CONTEXTS_MISSING_FRAMES_H
#define PC_SYMBOLIZE_CONTEXTS_MISSING_FRAMES_H

#include "symbolize/generator.h"

struct pc_missing_frames;

/* The draft's tree must hold the unwinder's contexts, and `runs` all sampled code. */
struct profconv_error *pc_missing_frames_create(struct pc_generator *generator,
                                                const struct pc_runs *runs,
                                                struct pc_missing_frames **ret);
void pc_missing_frames_destroy(struct pc_missing_frames *self);
PC_DEFINE_OWNER(missing_frames, struct pc_missing_frames, pc_missing_frames_destroy);

/* The context with the frames of its tail calls, where the sampled branches allow only one chain of
 * them. Where they do not, it starts anew after a call that cannot have led to the next frame. */
struct profconv_error *pc_restore_frames(struct pc_missing_frames *self, pc_context context,
                                         pc_context *ret);

#endif
