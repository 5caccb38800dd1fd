/* A program that is built for correlation loads no records of its functions, and its raw profile
 * holds counters alone. The raw reader asks for the records through this interface. */
#ifndef PC_INSTR_CORRELATION_H
#define PC_INSTR_CORRELATION_H

#include "instr/raw_layout.h"
#include "model/counters/counters.h"

/* Its offsets lie in the areas of counters and of bitmaps, and have been checked against them. */
struct pc_correlated_function {
    struct pc_counter_key key;
    struct pc_text name;
    uint64_t counters_offset, bitmap_offset;
    uint32_t count_count, bitmap_size;
};

typedef PC_VECTOR(struct pc_correlated_function) pc_correlated_functions;

struct profconv_correlator {
    /* Safe on several threads. `build_id` may be empty. *ret lasts as long as the correlator. */
    struct profconv_error *(*find)(const struct profconv_session *session,
                                   const struct profconv_correlator *correlator,
                                   const struct pc_raw_module *module, struct pc_text build_id,
                                   const pc_correlated_functions **ret);
};

#endif
