/* Finding the counters of each function, and choosing among the copies of one. */
#ifndef PC_COVER_JOIN_H
#define PC_COVER_JOIN_H

#include "cover/covering.h"

/* Fills the records and the uses. */
struct profconv_error *pc_join_records(struct pc_covering *covering);

/* Names functions that are left out. `reason` reads on from "3 functions are left out, since". */
void pc_name_left_out(const struct pc_covering *covering, const struct pc_text *names, size_t count,
                      const char *reason);

#endif
