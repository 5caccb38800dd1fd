/* The entry points of the three binary formats, for their descriptors. */
#ifndef PC_SAMPLE_BINARY_FORMATS_H
#define PC_SAMPLE_BINARY_FORMATS_H

#include <profconv/format.h>

typedef struct profconv_error *pc_sample_read_fn(const struct profconv_session *session,
                                                 struct profconv_source *source,
                                                 const struct profconv_read_options *options,
                                                 struct profconv_profile *into);
typedef struct profconv_error *pc_sample_write_fn(const struct profconv_session *session,
                                                  const struct profconv_profile *from,
                                                  const struct profconv_write_options *options,
                                                  struct profconv_sink *sink);

pc_sample_read_fn pc_read_raw_samples, pc_read_compact_samples, pc_read_extensible_samples;
pc_sample_write_fn pc_write_raw_samples, pc_write_compact_samples, pc_write_extensible_samples;

struct profconv_error *pc_describe_extensible_samples(const struct profconv_session *session,
                                                      struct profconv_source *source,
                                                      struct profconv_sink *sink);

#endif
