/* A session holds what all calls share: formats, threads, callbacks and the two broad policies.
 * Set it up on one thread. After that any number of calls may use it at once. */
#ifndef PROFCONV_SESSION_H
#define PROFCONV_SESSION_H

#include <profconv/error.h>

struct profconv_session;

enum profconv_severity {
    PROFCONV_DETAIL,  /* one case of those that a warning sums up */
    PROFCONV_NOTE,    /* a choice that was made for the user */
    PROFCONV_WARNING, /* something was skipped, left out or looks wrong */
};

/* Callbacks may come from any thread, but one at a time. They must not call into the session,
 * except to cancel it. */
struct profconv_session_options {
    size_t size;
    void *data; /* handed to the callbacks */
    void (*on_message)(void *data, enum profconv_severity severity, const char *text);
    /* Bytes of an input read so far. `total` is 0 when it is not known. */
    void (*on_progress)(void *data, const char *input, uint64_t done, uint64_t total);
    uint32_t threads; /* 0: the cores that the process may use, within its quota */
    bool details;     /* send PROFCONV_DETAIL messages too */
    bool match_llvm;  /* miscount and drop data where LLVM 22 does */
    bool force;       /* warn and go on where the result would be empty, foreign or partial */
};

PROFCONV_API struct profconv_error *
profconv_session_create(const struct profconv_session_options *options,
                        struct profconv_session **ret);
/* Destroy it after everything that was made with it. */
PROFCONV_API void profconv_session_destroy(struct profconv_session *session);

/* Makes running and later calls fail with PROFCONV_ERROR_CANCELLED. Safe from any thread and from a
 * signal handler. */
PROFCONV_API void profconv_session_cancel(struct profconv_session *session);

/* Sends a message to on_message, for formats of one's own. Control characters are escaped. */
PROFCONV_API void profconv_session_tell(const struct profconv_session *session,
                                        enum profconv_severity severity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
