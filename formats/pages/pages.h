/* Pictures and pages for people: a flame graph in SVG, and HTML on stacks or on coverage.
 *
 * What they look like and do is in assets/, as plain files. The C code here only fills their slots,
 * and gives a page its data as JSON. The page's script makes elements of the part that is in sight,
 * so a large profile stays quick, and it puts names and source into text nodes alone, so they
 * cannot become markup. Nothing is loaded from the network. */
#ifndef PC_PAGES_PAGES_H
#define PC_PAGES_PAGES_H

#include "model/call_stacks/call_stacks.h"

struct pc_stack_page {
    const struct pc_call_stacks *stacks;
    const char *title; /* unless the settings have one */
    /* The two units of a difference are the base and the test. Only the test's frames have lines.
     */
    bool is_difference;
    double similarity;
};

struct profconv_error *pc_write_flame_graph(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink);

struct profconv_error *pc_write_stack_page(const struct profconv_session *session,
                                           const struct pc_stack_page *page,
                                           const struct profconv_write_options *options,
                                           struct profconv_sink *sink);

struct profconv_error *pc_write_coverage_page(const struct profconv_session *session,
                                              const struct profconv_profile *from,
                                              const struct profconv_write_options *options,
                                              struct profconv_sink *sink);

#endif
