#include "memprof/section.h"
struct profconv_error *pc_memprof_section_read(const struct profconv_session *session,
                                               struct pc_cursor file, struct pc_heap **ret)
{
    (void)session;
    (void)ret;
    return pc_cursor_error(&file, UNSUPPORTED, "the MemProf section is not read yet");
}
