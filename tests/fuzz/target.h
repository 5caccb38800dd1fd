/* A fuzz input is a line that says what it is, and then the bytes:
 *
 *   FORMAT               a file in any format of the registry
 *   BINARY               a replacement for that binary of fixtures/recordings or fixtures/layout
 *   gate                 the same for the coverage mapping of fixtures/coverage
 *   BINARY SECTION       a replacement for one of its sections
 *   object [ARCH]        an object file of any format, or an archive
 *
 * Any error is fine. A crash, a leak or a hang is a finding, and so is an output that cannot be
 * read back. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include "support/base/session.h"
#include "support/base/text.h"

#include <profconv/profconv.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_format(const struct profconv_session *session, const struct profconv_format *format,
                 struct pc_text bytes);
void fuzz_binary(const struct profconv_session *session, struct pc_text name,
                 struct pc_text section, struct pc_text bytes);
void fuzz_mapping(const struct profconv_session *session, const char *binary);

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
