/* Choosing the functions that are shown, by name and by how well they are covered. */
#ifndef PC_REPORT_COVERAGE_FUNCTION_FILTER_H
#define PC_REPORT_COVERAGE_FUNCTION_FILTER_H

#include "model/coverage/file.h"
#include "support/text/pattern.h"

#include <profconv/coverage_report.h>

/* Workers may share it. */
struct pc_function_filter {
    const struct profconv_annotation_options *options;
    PC_VECTOR(struct pc_pattern) patterns;
    PC_VECTOR(const char *) globs;
    struct pc_arena arena;
    pthread_mutex_t lock;
    bool has_names, has_percentages;
};

struct profconv_error *pc_function_filter_init(struct pc_function_filter *filter,
                                               const struct profconv_session *session,
                                               const struct profconv_annotation_options *options);
void pc_function_filter_deinit(struct pc_function_filter *filter);

static inline bool pc_function_filter_is_set(const struct pc_function_filter *filter)
{
    return filter->has_names || filter->has_percentages;
}

/* The function must have its name and its summary. */
struct profconv_error *pc_function_passes(struct pc_function_filter *filter,
                                          const struct pc_file_function *function, bool *ret);

#endif
