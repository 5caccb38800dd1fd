/* The groups of options that several commands share. They fill struct settings. */
#ifndef CLI_GROUPS_H
#define CLI_GROUPS_H

#include "options.h"

extern const struct option_group input_options;
extern const struct option_group unit_options;
extern const struct option_group kind_options;
extern const struct option_group report_options;
extern const struct option_group llvm_listing_options;
extern const struct option_group output_options;
extern const struct option_group page_options;
extern const struct option_group format_options;
extern const struct option_group declared_options;
extern const struct option_group binary_options;
extern const struct option_group debug_info_options;
extern const struct option_group recording_options;
extern const struct option_group counting_options;
extern const struct option_group symbolizing_options;
extern const struct option_group context_options;
extern const struct option_group pre_inliner_options;
extern const struct option_group transform_options;
extern const struct option_group threshold_options;
extern const struct option_group session_options;
extern const struct option_group general_options;

/* Every command that reads profiles ends with these. */
#define CLOSING_GROUPS &threshold_options, &session_options, &general_options

/* From a recording to the profile that is written. */
#define REFINING_GROUPS &context_options, &pre_inliner_options, &transform_options

#endif
