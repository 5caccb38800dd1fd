/* From the locations of a sample profile to the files and lines that they stand for. */
#ifndef PC_REPORT_FIGURES_LOCATE_H
#define PC_REPORT_FIGURES_LOCATE_H

#include "model/samples/samples.h"
#include "report/figures/source_lines.h"
#include "symbolize/sites/line_finder.h"

#include <profconv/figures.h>

struct pc_source_locator {
    const struct pc_samples *samples;
    PC_VECTOR(struct pc_line_finder) binaries;
    struct profconv_binary *opened; /* the profile's own */
};

/* With no binary in the options it opens the one that the samples were symbolized with, if any.
 * `locator` starts zeroed, and needs pc_source_locator_deinit even after an error. */
struct profconv_error *pc_source_locator_init(struct pc_source_locator *locator,
                                              const struct profconv_session *session,
                                              const struct pc_samples *samples,
                                              const struct profconv_show_options *options);
void pc_source_locator_deinit(struct pc_source_locator *locator);

/* Sets the file, line and text of a detail whose location lies in `function`. */
struct profconv_error *pc_locate_detail(struct pc_source_locator *locator, pc_name function,
                                        struct pc_source_lines *lines,
                                        struct profconv_function_detail *detail);

#endif
