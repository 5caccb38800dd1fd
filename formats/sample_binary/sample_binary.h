/* LLVM's three binary formats for sample profiles: raw, compact and extensible. They spell a
 * function alike (layout.h), so each reader only says where the parts lie, for one decoder, and
 * each writer only arranges what one encoder makes. The table of offsets lets workers load and
 * decode chunks of functions side by side, without holding the file. For some jobs the functions
 * stay as they are (packed.h). */
#ifndef PC_SAMPLE_BINARY_H
#define PC_SAMPLE_BINARY_H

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
