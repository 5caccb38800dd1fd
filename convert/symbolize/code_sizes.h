/* The bytes of code that a function has, on its own or inlined: what inlining it would cost. */
#ifndef PC_SYMBOLIZE_CODE_SIZES_H
#define PC_SYMBOLIZE_CODE_SIZES_H

#include "model/address_counts.h"
#include "model/samples.h"

#include <profconv/recording.h>

/* LLVM keeps the children of a node in a tree of contexts in this order, and that settles ties. */
static inline uint64_t pc_sibling_order(const struct pc_names *names, struct pc_context_key key)
{
    uint64_t site = (uint64_t)key.call_site.discriminator << 32 | key.call_site.line;
    return pc_name_guid(names, key.name) + 33 * site;
}

struct pc_code_sizes;

/* Measures the functions that `counts` has sampled. Where the input was a sample profile, `counts`
 * is NULL and those named in the contexts of `samples` are measured. */
struct profconv_error *pc_code_sizes_create(const struct profconv_session *session,
                                            const struct profconv_binary *binary,
                                            const struct pc_address_counts *counts,
                                            const struct profconv_recording_options *options,
                                            const struct pc_samples *samples,
                                            struct pc_code_sizes **ret);
void pc_code_sizes_destroy(struct pc_code_sizes *sizes);
PC_DEFINE_OWNER(code_sizes, struct pc_code_sizes, pc_code_sizes_destroy);

/* The size of the last frame's function, without its inlinees, from the copy whose callers are most
 * like these. Frames run from the outermost, and have names that `samples` had at creation. */
uint64_t pc_code_size(const struct pc_code_sizes *sizes, const struct pc_frame *frames, size_t count);

#endif
