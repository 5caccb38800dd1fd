/* The descriptors of the three binary formats. */
#include "sample_binary/sample_binary.h"

#include "registry.h"
#include "sample_binary/layout.h"

/* Compares with the magic number as ULEB128. */
static unsigned probe_variant(const void *prefix, size_t size, enum pc_sample_variant variant)
{
    const uint8_t *bytes = prefix;
    uint64_t magic = PC_SAMPLE_MAGIC | variant;
    for (size_t i = 0; magic; i++, magic >>= 7) {
        if (i == size || bytes[i] != ((magic & 0x7f) | (magic > 0x7f ? 0x80 : 0)))
            return 0;
    }
    return 64;
}

static unsigned probe_raw(const void *prefix, size_t size)
{
    return probe_variant(prefix, size, PC_RAW);
}

static unsigned probe_compact(const void *prefix, size_t size)
{
    return probe_variant(prefix, size, PC_COMPACT);
}

static unsigned probe_extensible(const void *prefix, size_t size)
{
    return probe_variant(prefix, size, PC_EXTENSIBLE);
}

const struct profconv_format pc_format_binary = {
    .size = sizeof(struct profconv_format),
    .name = "binary",
    .description = "LLVM's raw binary sample profile",
    .kinds = PROFCONV_SAMPLES,
    .probe = probe_raw,
    .read = pc_read_raw_samples,
    .write = pc_write_raw_samples,
};

const struct profconv_format pc_format_compbinary = {
    .size = sizeof(struct profconv_format),
    .name = "compbinary",
    .description = "LLVM's compact sample profile, up to release 16",
    .kinds = PROFCONV_SAMPLES,
    .probe = probe_compact,
    .read = pc_read_compact_samples,
    .write = pc_write_compact_samples,
};

static const struct profconv_format_option extensible_options[] = {
    {"use-md5", PROFCONV_OPTION_FLAG, NULL, "store hashes instead of names", false},
    {"compress-all-sections", PROFCONV_OPTION_FLAG, NULL, "compress with zlib", false},
    {"split-layout", PROFCONV_OPTION_FLAG, NULL, "set apart the functions that have no inlinees",
     true},
    {0},
};

const struct profconv_format pc_format_extbinary = {
    .size = sizeof(struct profconv_format),
    .name = "extbinary",
    .description = "LLVM's extensible binary sample profile",
    .kinds = PROFCONV_SAMPLES,
    .flags = PROFCONV_FORMAT_FOR_COMPILERS,
    .probe = probe_extensible,
    .read = pc_read_extensible_samples,
    .write = pc_write_extensible_samples,
    .describe = pc_describe_extensible_samples,
    .options = extensible_options,
};
