/* A caller's options at today's size, with every pointer set. They point into themselves, and so
 * cannot be copied. */
#ifndef PC_REPORT_OPTIONS_H
#define PC_REPORT_OPTIONS_H

#include <profconv/report.h>

struct pc_show_options {
    struct profconv_show_options show;
    struct profconv_print_options print;
    struct profconv_thresholds thresholds;
};

struct pc_overlap_options {
    struct profconv_overlap_options overlap;
    struct profconv_print_options print;
    struct profconv_thresholds thresholds;
};

struct profconv_error *pc_show_options_init(struct pc_show_options *options,
                                            const struct profconv_show_options *given);
struct profconv_error *pc_overlap_options_init(struct pc_overlap_options *options,
                                               const struct profconv_overlap_options *given);

/* The arguments of a public function, on their way through pc_with_deep_stack. */
struct pc_report_call {
    const struct profconv_session *session;
    const struct profconv_profile *profile, *test;
    const void *options;
    struct profconv_sink *sink;
    void *ret;
};

/* The rows that a table may have. As in llvm-profdata, a `top` of 0 means all. */
static inline uint64_t pc_row_limit(struct profconv_number top, uint64_t fallback)
{
    if (!top.given)
        return fallback;
    return top.value ? top.value : UINT64_MAX;
}

/* Whether the options say which functions a comparison lists. */
static inline bool pc_chooses_changes(const struct profconv_overlap_options *options)
{
    return options->function || options->similarity_cutoff || options->value_cutoff.given;
}

#endif
