/* What the shared groups of options set. A command keeps the rest in a struct of its own. */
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
#define out_of_memory() profconv_error_create(PROFCONV_ERROR_MEMORY, "out of memory")

/* The list is owned, and the words are not. */
struct words {
    const char **items;
    size_t count;
};

struct profconv_error *add_word(struct words *words, const char *word);

/* The library's messages call its structs by these names. They point to each other, so settings
 * must not move. */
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

    struct words binaries, pids, process_names, kept_functions, dropped_functions, dropped_targets;
    int32_t *pid_numbers;
    struct profconv_setting *format_settings;
    const char *output;
    const char *report;

    double min_density;
    double scale; /* negative unless it is given */
    uint32_t kind;
    uint32_t discriminator_pass;
    enum profconv_switch color;
    bool help, help_hidden, version, quiet;
    bool skip_symbolization;
};

void settings_init(struct settings *settings);
void settings_deinit(struct settings *settings);

/* Hands what is outside them to the library's structs, once all options are in. */
struct profconv_error *settings_complete(struct settings *settings);

/* Whether an option chooses the output's format. */
static inline bool names_format(const struct settings *settings)
{
    return settings->write.format || settings->write.text || settings->job.sample_format ||
           settings->skip_symbolization;
}

/* Decimal, or hexadecimal after 0x. */
bool parse_unsigned(const char *text, uint64_t *ret);

#endif
