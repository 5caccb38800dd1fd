/* The bytes of code that a function has, on its own or inlined: what inlining it would cost. */
#ifndef PC_SYMBOLIZE_CODE_SIZES_H
#define PC_SYMBOLIZE_CODE_SIZES_H

#include "model/address_counts/address_counts.h"
#include "model/samples/samples.h"

#include <profconv/recording.h>

struct pc_code_sizes;

/* Measures the functions that `counts` has sampled. */
struct profconv_error *pc_measure_sampled_code(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct pc_address_counts *counts,
                                               const struct profconv_recording_options *options,
                                               struct pc_code_sizes **ret);

/* Measures the functions that the contexts of `samples` name. */
struct profconv_error *pc_measure_named_code(const struct profconv_session *session,
                                             const struct profconv_binary *binary,
                                             const struct pc_samples *samples,
                                             struct pc_code_sizes **ret);

void pc_code_sizes_destroy(struct pc_code_sizes *sizes);
PC_DEFINE_OWNER(code_sizes, struct pc_code_sizes, pc_code_sizes_destroy);

/* Says, once, which names the contexts given to pc_code_size have. */
struct profconv_error *pc_code_sizes_use_names(struct pc_code_sizes *sizes,
                                               const struct pc_names *names);

typedef struct pc_context_key pc_key_fn(const void *tree, pc_context context);

/* The size of a context's function, without its inlinees, from the copy whose callers are most like
 * the context's. */
uint64_t pc_code_size(const struct pc_code_sizes *sizes, pc_key_fn *key_of, const void *tree,
                      pc_context context);

#endif
