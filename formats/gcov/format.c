/* The descriptor. */
#include "gcov/gcov.h"
#include "registry.h"

/* The counters of GCC's instrumentation have this magic too, and get the reader's advice. A name in
 * a text profile may also begin so, but no byte of text is zero. */
static unsigned probe(const void *prefix, size_t size)
{
    bool has_magic = pc_text_starts_with((struct pc_text){prefix, size}, PC_GCOV_MAGIC);
    return has_magic && memchr(prefix, '\0', size) ? 32 : 0;
}

static const struct profconv_format_option options[] = {
    {"for-gcc", PROFCONV_OPTION_NUMBER, "N",
     "write the file that GCC release N reads (default: the one that built the binary)", false},
    {"gcov_version", PROFCONV_OPTION_NUMBER, "N", "write this version, as create_gcov takes it",
     true},
    {0},
};

/* It lists no extension, since clang's profiles are named .afdo too. */
const struct profconv_format pc_format_gcov = {
    .size = sizeof(struct profconv_format),
    .name = "gcov",
    .description = "GCC's AutoFDO profile; .afdo, if GCC built the binary",
    .kinds = PROFCONV_SAMPLES,
    .probe = probe,
    .read = pc_read_gcov,
    .write = pc_write_gcov,
    .options = options,
};
