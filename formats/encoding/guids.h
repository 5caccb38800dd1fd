/* The GUIDs of many names at once. Each step of MD5 waits for the one before it, so a library that
 * hashes one name leaves most of the processor idle (benchmark: instr/merge-large). */
#ifndef PC_ENCODING_GUIDS_H
#define PC_ENCODING_GUIDS_H

#include "support/base/text.h"

/* A good number of names for one call. */
enum { PC_GUID_BATCH = 256 };

/* What profconv_guid gives for each. */
void pc_guids_of(const struct pc_text *names, size_t count, uint64_t *guids);

#endif
