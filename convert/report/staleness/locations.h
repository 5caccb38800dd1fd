/* The locations that a sample profile has in each function, and which of them no longer fit. */
#ifndef PC_REPORT_STALENESS_LOCATIONS_H
#define PC_REPORT_STALENESS_LOCATIONS_H

#include "report/staleness/staleness.h"
#include "symbolize/sites/sites.h"

/* Over all copies of the function. Names are those of the binary's sites. */
struct pc_profiled_site {
    struct pc_site_key key;
    uint64_t count; /* of a line */
    bool is_stale;
};
PC_DEFINE_TABLE(pc_profiled_sites, struct pc_profiled_site, pc_site_hash, PC_SAME_BYTES);

/* Sets `is_stale`, and in `verdicts`, which has an entry for each name, the reasons and clues. */
struct profconv_error *pc_judge_locations(const struct pc_sites *sites,
                                          struct pc_profiled_sites *profiled,
                                          struct pc_verdict *verdicts);

#endif
