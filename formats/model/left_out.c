#include "model/left_out.h"

#include "support/io/sink.h"

struct profconv_error *pc_warn_of_left_out(const struct profconv_session *session,
                                           const struct pc_omission *omissions, unsigned lost,
                                           const char *holder, ...)
{
    PC_BUFFER(text);
    va_list arguments;
    va_start(arguments, holder);
    pc_vprintf(&text, holder, arguments);
    va_end(arguments);

    size_t count = 0;
    for (; omissions->words; omissions++) {
        if (omissions->mask & lost)
            pc_printf(&text, "%s%s", count++ ? ", " : " cannot hold: ", omissions->words);
    }
    PC_TRY(pc_sink_check(&text));
    if (count)
        pc_warn(session, "left out what %.*s", (int)text.used, text.bytes);
    return NULL;
}
