/* What the cmocka programs share. */
#ifndef TESTING_H
#define TESTING_H

#include "model/profile.h"
#include "support/io/sink.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A test function. Its cmocka state is not used. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_ok(...) check_ok((__VA_ARGS__), __FILE__, __LINE__)
/* assert_fails(MALFORMED, "part of the message", call(...)) */
#define assert_fails(code, words, ...)                                                             \
    check_fails((__VA_ARGS__), PROFCONV_ERROR_##code, words, __FILE__, __LINE__)

__attribute__((noreturn)) void fail_with(struct profconv_error *error, const char *file, int line);
void check_fails(struct profconv_error *error, enum profconv_error_code code, const char *words,
                 const char *file, int line);

static inline void check_ok(struct profconv_error *error, const char *file, int line)
{
    if (error)
        fail_with(error, file, line);
}

/* With the options' threads and policies, or the defaults for NULL. Its messages, one a line, go to
 * `messages` unless that is NULL. */
struct profconv_session *test_session(const struct profconv_session_options *options,
                                      struct profconv_sink *messages);

/* A NULL format is detected. */
struct profconv_error *read_bytes(const struct profconv_session *session, struct pc_text bytes,
                                  const char *format, struct profconv_profile **ret);
struct profconv_profile *read_string(const struct profconv_session *session, const char *text);

/* Empties `buffer`, writes the profile into it, and returns that as a string. */
const char *write_as(const struct profconv_session *session, const struct profconv_profile *profile,
                     const char *format, struct profconv_sink *buffer);

/* Ends a buffer with a NUL that does not count as its content. */
const char *as_string(struct profconv_sink *buffer);

/* A seeded generator; the state starts as the seed. */
uint64_t random_u64(uint64_t *state);

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(random_u64(state) % bound);
}

#endif
