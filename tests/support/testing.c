#include "testing.h"

#include "support/io/source.h"

void fail_with(struct profconv_error *error, const char *file, int line)
{
    print_error("%s\n", error ? profconv_error_message(error) : "there was no error");
    _fail(file, line);
    abort();
}

void check_fails(struct profconv_error *error, enum profconv_error_code code, const char *words,
                 const char *file, int line)
{
    if (!error || profconv_error_code(error) != code ||
        !strstr(profconv_error_message(error), words))
        fail_with(error, file, line);
    profconv_error_destroy(error);
}

static void keep_message(void *messages, enum profconv_severity severity, const char *text)
{
    (void)severity;
    pc_printf(messages, "%s\n", text);
}

struct profconv_session *test_session(const struct profconv_session_options *options,
                                      struct profconv_sink *messages)
{
    struct profconv_session_options full =
        options ? *options : (struct profconv_session_options){0};
    full.size = sizeof full;
    full.data = messages;
    full.on_message = messages ? keep_message : NULL;
    struct profconv_session *session = NULL;
    assert_ok(profconv_session_create(&full, &session));
    return session;
}

struct profconv_error *read_bytes(const struct profconv_session *session, struct pc_text bytes,
                                  const char *format, struct profconv_profile **ret)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_read_options options = {.size = sizeof options, .format = format};
    PC_TRY(profconv_source_open_memory(session, "input", bytes.bytes, bytes.length, &source));
    return profconv_profile_read(session, source, &options, ret);
}

struct profconv_profile *read_string(const struct profconv_session *session, const char *text)
{
    struct profconv_profile *profile = NULL;
    assert_ok(read_bytes(session, pc_text_of(text), NULL, &profile));
    return profile;
}

const char *write_as(const struct profconv_session *session, const struct profconv_profile *profile,
                     const char *format, struct profconv_sink *buffer)
{
    struct profconv_write_options options = {.size = sizeof options, .format = format};
    buffer->used = 0;
    assert_ok(profconv_profile_write(session, profile, &options, buffer));
    return as_string(buffer);
}

const char *as_string(struct profconv_sink *buffer)
{
    pc_put_char(buffer, '\0');
    assert_ok(pc_sink_check(buffer));
    buffer->used--;
    return buffer->bytes;
}

/* SplitMix64. */
uint64_t random_u64(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}
