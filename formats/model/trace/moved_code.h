/* Servers copy their code to huge pages and map the copy at the same addresses. Nothing in a trace
 * ties the copy to its file but where it lies. The memory of a just-in-time compiler looks alike,
 * but neither covers a file's code nor continues it. */
#ifndef PC_MODEL_TRACE_MOVED_CODE_H
#define PC_MODEL_TRACE_MOVED_CODE_H

#include "model/trace/address_space.h"

/* Whether it is only the kernel's name for memory that no file backs. */
bool pc_is_anonymous(const struct profconv_mapped_file *file);

/* Whether the mapping is a copy of the code that the space has there. */
bool pc_is_copy_of_code(const struct pc_space_builder *space,
                        const struct profconv_mapping *mapping);

/* A recorder that attaches later sees the file's mapping with a hole, which the copy fills. If
 * `mapping` and the one that ends where it starts are such a pair, in either order, *ret is the
 * mapping of the file that the copy stands for. */
bool pc_fills_hole_in_code(const struct pc_space_builder *space,
                           const struct profconv_mapping *mapping, struct profconv_mapping *ret);

#endif
