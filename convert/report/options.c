#include "report/options.h"

#include "support/base/session.h"

struct profconv_error *pc_show_options_init(struct pc_show_options *options,
                                            const struct profconv_show_options *given)
{
    PC_TRY(pc_copy_options(&options->show, given));
    PC_TRY(pc_copy_options(&options->print, options->show.print));
    PC_TRY(pc_copy_options(&options->thresholds, options->show.thresholds));
    options->show.print = &options->print;
    options->show.thresholds = &options->thresholds;
    return NULL;
}

struct profconv_error *pc_overlap_options_init(struct pc_overlap_options *options,
                                               const struct profconv_overlap_options *given)
{
    PC_TRY(pc_copy_options(&options->overlap, given));
    PC_TRY(pc_copy_options(&options->print, options->overlap.print));
    PC_TRY(pc_copy_options(&options->thresholds, options->overlap.thresholds));
    options->overlap.print = &options->print;
    options->overlap.thresholds = &options->thresholds;
    return NULL;
}
