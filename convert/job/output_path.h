/* What an output may replace. */
#ifndef PC_JOB_OUTPUT_PATH_H
#define PC_JOB_OUTPUT_PATH_H

#include <profconv/convert.h>

/* Opens a file, unless the path holds what no job can make again: a recording, a raw profile or a
 * binary. With `may_compress`, a name that ends in ".gz" or ".zst" is compressed. */
struct profconv_error *pc_open_output(const struct profconv_session *session, const char *path,
                                      bool may_compress, struct profconv_sink **ret);

#endif
