/* The two names of the indexed format. They differ only in which files each one claims. */
#include "indexed/indexed.h"

#include "encoding/counter_parts.h"
#include "registry.h"

static bool has_magic(const void *prefix, size_t size)
{
    return size >= sizeof(uint64_t) && pc_load_u64(prefix) == PC_INDEXED_MAGIC;
}

static bool has_memprof_flag(const uint8_t *prefix, size_t size)
{
    size_t offset = offsetof(struct pc_indexed_header, version);
    return size >= offset + sizeof(uint64_t) && pc_load_u64(prefix + offset) & PC_VERSION_MEMPROF;
}

static unsigned probe_profdata(const void *prefix, size_t size)
{
    return has_magic(prefix, size) && !has_memprof_flag(prefix, size) ? 64 : 0;
}

static unsigned probe_memprof(const void *prefix, size_t size)
{
    return has_magic(prefix, size) && has_memprof_flag(prefix, size) ? 64 : 0;
}

static const struct profconv_format_option options[] = {
    {"indexed-version", PROFCONV_OPTION_NUMBER, "N",
     "write this version of an indexed profile, 4 to 14", true},
    {"memprof-version", PROFCONV_OPTION_NUMBER, "N", "write this version of a heap profile, 2 to 4",
     true},
    {"memprof-full-schema", PROFCONV_OPTION_FLAG, NULL,
     "write every field of a heap profile, given or not", true},
    {0},
};

#define INDEXED_FORMAT                                                                             \
    .size = sizeof(struct profconv_format), .kinds = PROFCONV_COUNTERS | PROFCONV_HEAP,            \
    .flags = PROFCONV_FORMAT_FOR_COMPILERS, .read = pc_indexed_read, .write = pc_indexed_write,    \
    .options = options

const struct profconv_format pc_format_profdata = {
    INDEXED_FORMAT,
    .name = "profdata",
    .description = "indexed instrumentation profile, for -fprofile-use",
    .probe = probe_profdata,
};

const struct profconv_format pc_format_memprof = {
    INDEXED_FORMAT,
    .name = "memprof",
    .description = "indexed heap profile, for -fmemory-profile-use",
    .probe = probe_memprof,
};
