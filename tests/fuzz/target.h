/* A fuzz input is a line that says what it is, and then the bytes:
 *
 *   FORMAT               a file in any format of the registry
 *   FORMAT large         the same, blown up to where it is read in parallel or streamed
 *   BINARY               a replacement for that binary of the fixtures, which binaries.c lists
 *   BINARY SECTION       a replacement for one of its sections
 *   object [ARCH]        an object file of any format, or an archive
 *   jit-map              a replacement for the map in fixtures/jit
 *   diff                 a unified diff of fixtures/coverage
 *
 * Any error is fine. A crash, a leak or a hang is a finding, and so is an output that cannot be
 * read back. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include "support/base/session.h"
#include "support/base/text.h"

#include <profconv/profconv.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
/* It is libFuzzer's, which a replay lacks. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

void fuzz_format(const struct profconv_session *session, const struct profconv_format *format,
                 struct pc_text bytes);
void fuzz_large(const struct profconv_session *session, const struct profconv_format *format,
                struct pc_text bytes);
void fuzz_binary(const struct profconv_session *session, struct pc_text name,
                 struct pc_text section, struct pc_text bytes);
void fuzz_object(struct pc_text architecture, struct pc_text bytes);
/* `diff` may be NULL. */
void fuzz_coverage(const struct profconv_session *session, const char *binary, const char *diff);
/* False if the profile is of no further use. */
bool fuzz_tracefile(const struct profconv_session *session, struct profconv_profile *profile);

/* A file in memory, for calls that take a path. */
struct memory_file {
    int fd;
    char path[32];
};

struct memory_file memory_file_of(struct pc_text bytes);
void memory_file_deinit(struct memory_file *file);
#define MEMORY_FILE(name, bytes)                                                                   \
    PC_CLEANUP(memory_file_deinit) struct memory_file name = memory_file_of(bytes)

/* Frees the error. */
static inline bool succeeds(struct profconv_error *error)
{
    bool has_succeeded = !error;
    profconv_error_destroy(error);
    return has_succeeded;
}

/* Aborts with the error, if there is one. */
void require(struct profconv_error *error);

#endif
