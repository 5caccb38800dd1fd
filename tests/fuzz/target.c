#include "target.h"

#include <stdio.h>

void require(struct profconv_error *error)
{
    if (!error)
        return;
    (void)fprintf(stderr, "%s\n", profconv_error_message(error));
    abort();
}

static void ignore_message(void *data, enum profconv_severity severity, const char *text)
{
    (void)data;
    (void)severity;
    (void)text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pc_text bytes = {(const char *)data, size};
    struct pc_text line;
    struct pc_text name;
    if (!pc_take_line(&bytes, &line) || !pc_take_word(&line, &name))
        return -1;

    /* Forcing lets damaged input go as deep as it can. */
    struct profconv_session_options options = {.size = sizeof options,
                                               .on_message = ignore_message,
                                               .threads = 1,
                                               .force = true,
                                               .match_llvm = size % 2};
    PC_OWNED(session) struct profconv_session *session = NULL;
    require(profconv_session_create(&options, &session));
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        if (pc_text_is(name, format->name))
            break;
    }
    if (format)
        fuzz_format(session, format, bytes);
    else
        fuzz_binary(session, name, pc_text_trim(line), bytes);
    return 0;
}
