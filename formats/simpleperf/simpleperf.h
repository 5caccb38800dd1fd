/* The text of Android's `simpleperf inject`.
 *
 * For each binary it has a counted list of ranges, one of addresses and one of branches, and only
 * after them the comments that name the binary. Its counts are already summed, so it is read as
 * address counts and not as a trace. They stay apart by binary until one is symbolized. */
#ifndef PC_SIMPLEPERF_SIMPLEPERF_H
#define PC_SIMPLEPERF_SIMPLEPERF_H

#include <profconv/format.h>

/* The text differs from an unsymbolized profile only after its first list, which may be longer than
 * a probe sees. This looks as far as it takes, and consumes nothing. */
struct profconv_error *pc_is_simpleperf_text(struct profconv_source *source, bool *ret);

#endif
