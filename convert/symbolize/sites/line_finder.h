/* From the locations of a sample profile to the files and lines of one binary. */
#ifndef PC_SYMBOLIZE_SITES_LINE_FINDER_H
#define PC_SYMBOLIZE_SITES_LINE_FINDER_H

#include "model/samples/samples.h"
#include "symbolize/sites/sites.h"

/* Zeroed it finds nothing. */
struct pc_line_finder {
    struct pc_sites sites;
    struct pc_site_table by_location; /* whatever is called there */
};

/* Warns of a binary that can tell no lines. Needs pc_line_finder_deinit even after an error. */
struct profconv_error *pc_line_finder_init(struct pc_line_finder *finder,
                                           const struct profconv_session *session,
                                           const struct profconv_binary *binary,
                                           const struct pc_samples *samples);
void pc_line_finder_deinit(struct pc_line_finder *finder);

/* *ret is zeroed for a location that cannot be placed. */
struct profconv_error *pc_find_line(struct pc_line_finder *finder, struct profconv_name function,
                                    struct profconv_location location, struct pc_source_frame *ret);

#endif
