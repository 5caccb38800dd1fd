#include "lcov/lcov.h"
#include "registry.h"

static const struct profconv_format_option options[] = {
    {"summary-only", PROFCONV_OPTION_FLAG, NULL, "write only the totals of each file", true},
    {"skip-functions", PROFCONV_OPTION_FLAG, NULL, "leave out the list of functions", true},
    {"skip-branches", PROFCONV_OPTION_FLAG, NULL, "leave out branches", true},
    {"branches-apart", PROFCONV_OPTION_FLAG, NULL,
     "do not add up the branches of a template's instantiations", true},
    {0},
};

const struct profconv_format pc_format_lcov = {
    .size = sizeof(struct profconv_format),
    .name = "lcov",
    .description = "coverage of lines, functions and branches, for genhtml and coverage services",
    .extensions = (const char *const[]){".lcov", ".info", NULL},
    .kinds = PROFCONV_COVERAGE,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = pc_lcov_probe,
    .read = pc_lcov_read,
    .write = pc_lcov_write,
    .options = options,
};
