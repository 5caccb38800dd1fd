/* The path of a source file, which DWARF gives in parts. */
#ifndef PC_DWARF_SOURCE_PATH_H
#define PC_DWARF_SOURCE_PATH_H

#include "support/io/sink.h"

/* The folder of the compilation, that of the file, and its name. Each may be absolute or "", and
 * all are NULL where there is no line table. */
struct pc_source_path {
    const char *parts[3];
};

/* Writes nothing for a file without a name. */
static inline void pc_put_source_path(struct profconv_sink *sink, struct pc_source_path path)
{
    size_t last = PC_COUNT_OF(path.parts) - 1;
    if (!path.parts[last] || !*path.parts[last])
        return;
    size_t first = last;
    while (first && *path.parts[first] != '/')
        first--;
    for (size_t i = first; i <= last; i++) {
        struct pc_text part = pc_text_of(path.parts[i]);
        (void)pc_take_prefix(&part, "./");
        if (part.length == 0 || pc_text_is(part, "."))
            continue;
        pc_put_text(sink, part);
        if (i < last && !pc_text_ends_with(part, "/"))
            pc_put_char(sink, '/');
    }
}

#endif
