/* What `coverage` and the `cov` commands share. */
#ifndef CLI_COVERAGE_JOB_H
#define CLI_COVERAGE_JOB_H

#include "run.h"

/* It is the first member of such a command's own struct, and the groups below fill it. */
struct coverage_job {
    struct profconv_cover_options coverage;
    struct profconv_coverage_table_options table;
    struct words architectures, debug_folders, sources, ignored_paths, moved_folders;
};

extern const struct option_group coverage_binary_options;
extern const struct option_group coverage_path_options;
extern const struct option_group coverage_column_options;

/* Makes the coverage of run->inputs, and hands it to `use`. With no input, nothing ran. */
struct profconv_error *
with_coverage(struct run *run,
              struct profconv_error *(*use)(struct run *run, struct profconv_profile *profile));

#endif
