/* The inside of a session. */
#ifndef PC_SUPPORT_BASE_SESSION_H
#define PC_SUPPORT_BASE_SESSION_H

#include "support/base/memory.h"

#include <profconv/session.h>
#include <pthread.h>
#include <stdatomic.h>

struct pc_session_state {
    atomic_bool cancelled;
    pthread_mutex_t callback_lock;
    PC_VECTOR(struct profconv_format *) added_formats;
};

/* Copies share one `state`, so a copy with other options can be handed to an inner call. */
struct profconv_session {
    struct profconv_session_options options; /* threads is at least 1 */
    struct pc_session_state *state;
};

PC_DEFINE_OWNER(session, struct profconv_session, profconv_session_destroy);

/* For work that already runs on one of several workers. */
static inline struct profconv_session pc_single_threaded(const struct profconv_session *session)
{
    struct profconv_session copy = *session;
    copy.options.threads = 1;
    return copy;
}

static inline struct profconv_error *pc_check_cancelled(const struct profconv_session *session)
{
    bool cancelled = atomic_load_explicit(&session->state->cancelled, memory_order_relaxed);
    return cancelled ? pc_error(CANCELLED, "cancelled") : NULL;
}

#define pc_warn(session, ...) profconv_session_tell(session, PROFCONV_WARNING, __VA_ARGS__)
#define pc_note(session, ...) profconv_session_tell(session, PROFCONV_NOTE, __VA_ARGS__)
#define pc_detail(session, ...) profconv_session_tell(session, PROFCONV_DETAIL, __VA_ARGS__)

/* LLVM's form of a summed-up warning, "12.50%(1/8) TEXT". Silent if either number is 0. */
void pc_warn_of_share(const struct profconv_session *session, uint64_t part, uint64_t whole,
                      const char *text);

/* Returns `refusal`, unless the session goes on regardless: then it becomes a warning. */
struct profconv_error *pc_unless_forced(const struct profconv_session *session,
                                        struct profconv_error *refusal);

void pc_report_progress(const struct profconv_session *session, const char *input, uint64_t done,
                        uint64_t total);

/* Copies a caller's growable struct, or the defaults for NULL, into one of today's size. Do it once
 * where a public function begins. */
#define pc_copy_options(copy, given) pc_copy_growable((copy), sizeof *(copy), (given))
struct profconv_error *pc_copy_growable(void *copy, size_t size, const void *given);

/* For handing a result to a caller whose growable struct may be older or newer than ours. */
static inline void pc_copy_after_size(void *ret, size_t size, const void *result)
{
    if (size > sizeof size)
        memcpy((char *)ret + sizeof size, (const char *)result + sizeof size, size - sizeof size);
}

/* Copies the members that both structs have, and leaves the caller's `size` as it is. */
#define pc_copy_result(ret, result)                                                                \
    pc_copy_after_size((ret), pc_min((ret)->size, sizeof *(result)), (result))

#endif
