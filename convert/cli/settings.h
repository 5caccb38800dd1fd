/* All that a command line can say. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include <profconv/profconv.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TRY(...)                                                                                   \
    do {                                                                                           \
        struct profconv_error *failure = (__VA_ARGS__);                                            \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

#define usage_error(...) profconv_error_create(PROFCONV_ERROR_USAGE, __VA_ARGS__)

/* The values of an option that may repeat. They point into argv. */
struct words {
    const char **items;
    size_t count;
};

enum failure_mode { FAIL_ON_ANY, FAIL_ON_ALL, FAIL_ONLY_WARN };
enum show_format { SHOW_TEXT, SHOW_JSON, SHOW_YAML };
enum help { NO_HELP, HELP_USUAL, HELP_ALL };

struct settings {
    struct profconv_session_options session;
    struct profconv_job_options job;
    struct profconv_read_options read;
    struct profconv_binary_options binary;
    struct profconv_recording_options recording;
    struct profconv_thresholds thresholds;
    struct profconv_refine_options refine;
    struct profconv_transform_options transform;
    struct profconv_write_options write;
    struct profconv_print_options print;
    struct profconv_show_options show;
    struct profconv_overlap_options overlap;
    struct profconv_disassembly_options disassembly;

    struct words operands, binaries, weighted_inputs, input_lists;
    struct words recordings, sample_profiles; /* inputs named as llvm-profgen names them */
    const char *output;
    const char *report;

    double min_density, min_similarity;
    uint32_t kind;
    uint32_t failure_mode; /* an enum failure_mode */
    uint32_t show_format;  /* an enum show_format */
    uint32_t help;         /* an enum help */
    enum profconv_switch color;

    bool wants_llvm_listing; /* by the program's name, or by an option that only those have */
    bool version, quiet;
    bool skip_symbolization, list_inputs, show_sections, show_density, show_mappings, disassemble;
    bool ignore_unique_suffix;
};

#endif
