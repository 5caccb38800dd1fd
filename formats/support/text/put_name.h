/* An interned name as text formats spell it. */
#ifndef PC_SUPPORT_TEXT_PUT_NAME_H
#define PC_SUPPORT_TEXT_PUT_NAME_H

#include "support/base/names.h"
#include "support/io/sink.h"

/* Writes the text as it is, or a bare GUID in decimal. */
static inline void pc_put_name(struct profconv_sink *sink, const struct pc_names *names,
                               pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (text.bytes)
        pc_put_text(sink, text);
    else
        pc_put_decimal(sink, pc_name_guid(names, name));
}

#endif
