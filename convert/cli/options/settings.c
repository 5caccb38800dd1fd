#include "settings.h"

#include <errno.h>
#include <stdlib.h>

struct profconv_error *add_word(struct words *words, const char *word)
{
    const char **items = reallocarray(words->items, words->count + 1, sizeof *items);
    if (!items)
        return out_of_memory();
    items[words->count++] = word;
    words->items = items;
    return NULL;
}

bool parse_unsigned(const char *text, uint64_t *ret)
{
    char *end = NULL;
    errno = 0;
    *ret = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

/* A flow-sensitive discriminator has a base, and more bits from each of four passes. */
enum { BASE_BITS = 8, BITS_OF_A_PASS = 6, LAST_PASS = 4 };

void settings_init(struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    PROFCONV_INIT(settings->session);
    PROFCONV_INIT(settings->job);
    PROFCONV_INIT(settings->read);
    PROFCONV_INIT(settings->binary);
    PROFCONV_INIT(settings->recording);
    PROFCONV_INIT(settings->thresholds);
    PROFCONV_INIT(settings->refine);
    PROFCONV_INIT(settings->transform);
    PROFCONV_INIT(settings->write);
    PROFCONV_INIT(settings->print);

    settings->job.read = &settings->read;
    settings->job.recording = &settings->recording;
    settings->job.refine = &settings->refine;
    settings->job.transform = &settings->transform;
    settings->job.write = &settings->write;
    settings->discriminator_pass = LAST_PASS;
    settings->scale = -1;
    settings->recording.binary = &settings->binary;
    settings->refine.thresholds = settings->transform.thresholds = &settings->thresholds;
}

/* Its lists of words go with the options that fill them. */
void settings_deinit(struct settings *settings)
{
    free(settings->pid_numbers);
    free(settings->format_settings);
}

static struct profconv_error *parse_pids(struct settings *settings)
{
    const struct words *pids = &settings->pids;
    if (!pids->count)
        return NULL;
    settings->pid_numbers = calloc(pids->count, sizeof *settings->pid_numbers);
    if (!settings->pid_numbers)
        return out_of_memory();
    for (size_t i = 0; i < pids->count; i++) {
        uint64_t pid = 0;
        if (!parse_unsigned(pids->items[i], &pid) || pid > INT32_MAX)
            return usage_error("--pid takes one process ID, not '%s'; repeat it for several",
                               pids->items[i]);
        settings->pid_numbers[i] = (int32_t)pid;
    }
    settings->recording.pids = settings->pid_numbers;
    settings->recording.pid_count = pids->count;
    return NULL;
}

struct profconv_error *settings_complete(struct settings *settings)
{
    settings->job.binary_paths = settings->binaries.items;
    settings->job.binary_path_count = settings->binaries.count;
    settings->recording.commands = settings->process_names.items;
    settings->recording.command_count = settings->process_names.count;
    settings->transform.keep_patterns = settings->kept_functions.items;
    settings->transform.keep_pattern_count = settings->kept_functions.count;
    settings->transform.drop_patterns = settings->dropped_functions.items;
    settings->transform.drop_pattern_count = settings->dropped_functions.count;
    settings->transform.drop_targets = settings->dropped_targets.items;
    settings->transform.drop_target_count = settings->dropped_targets.count;
    if (settings->scale == 0)
        return usage_error("--scale=0 would leave no count; give a factor above 0");
    settings->transform.scale = settings->scale > 0 ? settings->scale : 0;
    if (settings->discriminator_pass != LAST_PASS)
        settings->transform.discriminator_bits =
            BASE_BITS + BITS_OF_A_PASS * settings->discriminator_pass;
    return parse_pids(settings);
}
