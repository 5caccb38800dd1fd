/* Correlation: finding the functions of a raw profile that holds counters alone.
 *
 * The compiler leaves their records either in sections that are not loaded or in the debug
 * information. correlator.c picks the file for each raw profile, by build ID, and this reads it,
 * once however many runs of that program there are. */
#ifndef PC_CORRELATE_RECORDS_H
#define PC_CORRELATE_RECORDS_H

#include "instr/correlation.h"
#include "object/object.h"

#include <profconv/correlate.h>

PC_DEFINE_OWNER(correlator, struct profconv_correlator, profconv_correlator_destroy);

/* The sizes of a program's areas, which those of its raw profile equal. */
struct pc_counter_areas {
    uint64_t counters, bitmap;
};

struct pc_counter_areas pc_counter_areas_of(const struct pc_object *file);

/* Whether it has either of the two. */
bool pc_may_hold_records(const struct pc_object *file);

/* `module` tells their layout. Names go to the arena. */
struct profconv_error *pc_read_counter_records(const struct profconv_session *session,
                                               const struct pc_object *file,
                                               const struct pc_raw_module *module,
                                               struct pc_arena *arena,
                                               pc_correlated_functions *functions);

#endif
