/* GCC's AutoFDO file.
 *
 * It holds a sample profile by lines. Each release of GCC reads one version, and has its own idea
 * of a discriminator and of a function's name; a dialect says which. The writer first restates the
 * profile in its dialect (adapt.c), so that writing itself loses nothing. The reader takes a file
 * as it is, and notes the GCC that it is for.
 *
 * Numbers are little-endian, and nothing is aligned. What is in braces is only in version 3.
 *
 *   file       "adcg", u32 version, u32 0, {summary}, names, functions, modules, histogram
 *   summary    u32 tag, u64 total, u64 largest count, u64 largest head count, u64 counts,
 *              u64 functions, u64 n, n times (u32 cutoff, u64 least count, u64 counts)
 *   names      u32 tag, u32 length, {u32 n, n strings of files},
 *              u32 n, n times (string, {u32 file})
 *   functions  u32 tag, u32 length, u32 n, n times (u64 head count, {u64 time}, body)
 *   body       u32 name, u32 lines, u32 inlinees, the lines, for each inlinee (u32 location, body)
 *   line       u32 location, u32 n, u64 count, n times (u32 7, u64 name of a target, u64 count)
 *   modules    u32 tag, u32 0, u32 0
 *   histogram  u32 tag, u32 384, 1,536 bytes
 *   string     u32 length in words or bytes, then the text and at least one zero byte
 *
 * A location has the line offset in its upper 16 bits and the discriminator in the lower. A name is
 * an index into the names, of which the first is empty. The last two sections may be missing. Files
 * and times are neither kept nor written, so local functions of one name share one profile. */
#ifndef PC_GCOV_GCOV_H
#define PC_GCOV_GCOV_H

#include "model/samples/samples.h"

#include <profconv/format.h>

#define PC_GCOV_MAGIC "adcg"

/* The one that LLVM reads, and no GCC does. It is laid out as version 1. */
#define PC_GCOV_LLVM_VERSION UINT32_C(0x3430372a)

#define PC_GCOV_SUMMARY_TAG UINT32_C(0xa8000000)
#define PC_GCOV_NAMES_TAG UINT32_C(0xaa000000)
#define PC_GCOV_FUNCTIONS_TAG UINT32_C(0xac000000)
#define PC_GCOV_MODULES_TAG UINT32_C(0xae000000)
#define PC_GCOV_HISTOGRAM_TAG UINT32_C(0xaf000000)

enum {
    PC_GCOV_CALL_TARGET = 7, /* the one type of value */
    PC_GCOV_HISTOGRAM_BYTES = 128 * 12,
};

struct pc_gcov_dialect {
    uint32_t first_gcc; /* the oldest release that reads it; 0: it is LLVM's */
    uint32_t version;
    uint32_t max_discriminator; /* 0: a line has one count */
    bool counts_bytes;          /* of strings, and not words */
    bool has_summary;           /* and file names, and times */
    bool marks_copies;          /* that GCC's binaries number the copies of code */
};

/* NULL for a release without AutoFDO. */
const struct pc_gcov_dialect *pc_gcov_dialect_of_gcc(uint64_t release);

/* The newest of that version, or NULL. */
const struct pc_gcov_dialect *pc_gcov_dialect_of_version(uint64_t version);

/* The one that the options ask for, or else that of the GCC which made the profile. */
struct profconv_error *pc_gcov_choose_dialect(const struct profconv_session *session,
                                              const struct pc_samples *samples,
                                              const struct profconv_write_options *options,
                                              const struct pc_gcov_dialect **ret);

struct profconv_error *pc_read_gcov(const struct profconv_session *session,
                                    struct profconv_source *source,
                                    const struct profconv_read_options *options,
                                    struct profconv_profile *into);

struct profconv_error *pc_write_gcov(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink);

#endif
