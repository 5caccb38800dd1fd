#include "memprof/section.h"
struct profconv_error *pc_memprof_section_write(const struct profconv_session *session,
                                                const struct pc_heap *heap,
                                                const struct profconv_write_options *options,
                                                struct profconv_sink *file)
{
    (void)session;
    (void)heap;
    (void)options;
    (void)file;
    return pc_error(UNSUPPORTED, "the MemProf section is not written yet");
}
