/* Where a binary lies in memory, and what it offers. */
#ifndef PC_BINARY_LAYOUT_H
#define PC_BINARY_LAYOUT_H

#include "object/object.h"

struct pc_layout {
    const struct pc_segment *segments; /* the loadable ones */
    size_t segment_count;
    uint64_t preferred_base; /* the first executable segment, rounded down to 4096 */
    uint64_t loadable_base;  /* the first segment whose rounded address is not 0 */
    bool is_aarch64;
    bool is_position_independent;
    bool is_kernel_module;
    bool has_debug_info;    /* in itself or in a debug file; known once functions are loaded */
    bool is_flow_sensitive; /* its discriminators are */
    bool uses_probes;       /* it has them, and the options do not ignore them */
};

/* Fills in what the headers tell, or says why the file cannot be profiled. */
struct profconv_error *pc_describe_layout(const struct pc_object *file, struct pc_layout *layout);

#endif
