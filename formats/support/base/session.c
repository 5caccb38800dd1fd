#include "support/base/session.h"

#include "support/base/cores.h"
#include "support/base/limits.h"

#include <inttypes.h>

const char *profconv_version(void)
{
    return PC_VERSION;
}

struct profconv_error *pc_copy_growable(void *copy, size_t size, const void *given)
{
    memset(copy, 0, size);
    if (given) {
        size_t given_size = pc_load_u64(given);
        if (given_size < sizeof given_size)
            return pc_error(USAGE, "a struct's size is not set; prepare it with PROFCONV_INIT");
        for (size_t i = size; i < given_size; i++) {
            if (((const char *)given)[i])
                return pc_error(USAGE,
                                "an option is set that profconv %s does not know; "
                                "upgrade the library",
                                PC_VERSION);
        }
        memcpy(copy, given, pc_min(size, given_size));
    }
    memcpy(copy, &size, sizeof size);
    return NULL;
}

struct profconv_error *profconv_session_create(const struct profconv_session_options *options,
                                               struct profconv_session **ret)
{
    PC_FREED struct profconv_session *session = NULL;
    PC_TRY(pc_new(&session, 1));
    PC_TRY(pc_copy_options(&session->options, options));
    uint32_t threads = session->options.threads ? session->options.threads : pc_usable_cores();
    session->options.threads = (uint32_t)pc_min(threads, PC_MAX_THREADS);
    PC_TRY(pc_new(&session->state, 1));
    pthread_mutex_init(&session->state->callback_lock, NULL);
    *ret = pc_take(&session);
    return NULL;
}

void profconv_session_destroy(struct profconv_session *session)
{
    if (!session)
        return;
    struct pc_session_state *state = session->state;
    for (size_t i = 0; i < state->added_formats.count; i++)
        free(state->added_formats.items[i]);
    free(state->added_formats.items);
    pthread_mutex_destroy(&state->callback_lock);
    free(state);
    free(session);
}

void profconv_session_cancel(struct profconv_session *session)
{
    atomic_store(&session->state->cancelled, true);
}

void profconv_session_tell(const struct profconv_session *session, enum profconv_severity severity,
                           const char *format, ...)
{
    if (!session->options.on_message || (severity == PROFCONV_DETAIL && !session->options.details))
        return;
    /* An error is just what a message needs: escaped text, or "out of memory" in its place. */
    va_list arguments;
    va_start(arguments, format);
    PC_OWNED(error) struct profconv_error *text =
        pc_error_from_list(PROFCONV_ERROR_USAGE, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&session->state->callback_lock);
    session->options.on_message(session->options.data, severity, profconv_error_message(text));
    pthread_mutex_unlock(&session->state->callback_lock);
}

void pc_warn_of_share(const struct profconv_session *session, uint64_t part, uint64_t whole,
                      const char *text)
{
    if (part && whole)
        pc_warn(session, "%.2f%%(%" PRIu64 "/%" PRIu64 ") %s", (double)part * 100 / (double)whole,
                part, whole, text);
}

struct profconv_error *pc_unless_forced(const struct profconv_session *session,
                                        struct profconv_error *refusal)
{
    if (!refusal || !session->options.force || refusal == pc_out_of_memory())
        return refusal;
    pc_warn(session, "%s", profconv_error_message(refusal));
    profconv_error_destroy(refusal);
    return NULL;
}

void pc_report_progress(const struct profconv_session *session, const char *input, uint64_t done,
                        uint64_t total)
{
    if (!session->options.on_progress)
        return;
    pthread_mutex_lock(&session->state->callback_lock);
    session->options.on_progress(session->options.data, input, done, total);
    pthread_mutex_unlock(&session->state->callback_lock);
}
