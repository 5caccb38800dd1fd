#include "parse.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_SPELLINGS = 256, OPERAND = 1, LONG_OPTION = 2 };

/* The names and aliases that one command takes. */
struct spellings {
    struct option for_getopt[MAX_SPELLINGS];
    const char *names[MAX_SPELLINGS];
    const struct cli_option *meanings[MAX_SPELLINGS];
    size_t count;
};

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
    PROFCONV_INIT(settings->show);
    PROFCONV_INIT(settings->overlap);
    PROFCONV_INIT(settings->disassembly);

    settings->job.read = &settings->read;
    settings->job.recording = &settings->recording;
    settings->job.refine = &settings->refine;
    settings->job.transform = &settings->transform;
    settings->job.write = &settings->write;
    settings->job.enough_density = PROFCONV_ENOUGH_DENSITY;
    settings->recording.binary = &settings->binary;
    settings->refine.thresholds = settings->transform.thresholds = &settings->thresholds;
    settings->show.thresholds = settings->overlap.thresholds = &settings->thresholds;
    settings->show.print = settings->overlap.print = &settings->print;
}

void settings_deinit(struct settings *settings)
{
    free(settings->operands.items);
    free(settings->binaries.items);
    free(settings->weighted_inputs.items);
    free(settings->input_lists.items);
    free(settings->recordings.items);
    free(settings->sample_profiles.items);
}

static struct profconv_error *add_word(struct words *words, const char *word)
{
    const char **items = reallocarray(words->items, words->count + 1, sizeof *items);
    if (!items)
        return profconv_error_create(PROFCONV_ERROR_MEMORY, "out of memory");
    items[words->count++] = word;
    words->items = items;
    return NULL;
}

static bool parse_bool(const char *text, bool *ret)
{
    *ret = !text || strcmp(text, "1") == 0 || strcasecmp(text, "true") == 0;
    return *ret || strcmp(text, "0") == 0 || strcasecmp(text, "false") == 0;
}

static bool parse_unsigned(const char *text, uint64_t *ret)
{
    char *end = NULL;
    errno = 0;
    *ret = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

static bool parse_real(const char *text, double *ret)
{
    char *end = NULL;
    *ret = strtod(text, &end);
    return end != text && (!*end || strcmp(end, "%") == 0) && isfinite(*ret) && *ret >= 0;
}

static bool parse_choice(const char *choices, const char *text, uint32_t *ret)
{
    for (*ret = 0; *choices; ++*ret) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && strncmp(choices, text, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

/* Returns what the value should have been, or NULL once it is stored. */
static const char *store_switch(const struct cli_option *option, const char *text, void *member)
{
    bool on = false;
    if (!parse_bool(text, &on))
        return "true, false, 1 or 0";
    if (option->type == SWITCH)
        *(enum profconv_switch *)member = on ? PROFCONV_ON : PROFCONV_OFF;
    else if (option->type != PRESET)
        *(bool *)member = on == (option->type == FLAG);
    else if (on)
        *(uint32_t *)member = option->preset;
    return NULL;
}

/* Likewise. */
static const char *store_value(const struct cli_option *option, const char *text, void *member)
{
    uint64_t number = 0;
    bool is_number = parse_unsigned(text, &number);
    switch (option->type) {
    case CHOICE:
        return parse_choice(option->value, text, member) ? NULL : option->value;
    case U32:
        *(uint32_t *)member = (uint32_t)number;
        return is_number && number <= UINT32_MAX ? NULL : "a whole number below 2^32";
    case U64:
        *(uint64_t *)member = number;
        return is_number ? NULL : "a whole number";
    case NUMBER:
        *(struct profconv_number *)member = (struct profconv_number){number, is_number};
        return is_number || strcmp(text, "-1") == 0 ? NULL
                                                    : "a whole number, or -1 for the default";
    case REAL:
        return parse_real(text, member) ? NULL : "a number of 0 or more";
    default:
        *(const char **)member = text;
        return NULL;
    }
}

/* `text` is NULL where no value was given. */
static struct profconv_error *apply(const struct cli_option *option, const char *text,
                                    struct settings *settings)
{
    void *member = (char *)settings + option->offset;
    settings->wants_llvm_listing |= option->picks_llvm_listing;
    if (option->type == REFUSED)
        return usage_error("--%s is not supported: %s", option->name, option->help);
    if (option->type == WORDS)
        return add_word(member, text);
    if (option->type == FORMAT && !text) {
        *(const char **)member = option->name;
        return NULL;
    }
    /* Under merge, --binary is llvm-profdata's format and --binary=FILE is the program. */
    if (option->type == FORMAT)
        return strcmp(option->name, "binary") == 0
                   ? add_word(&settings->binaries, text)
                   : usage_error("--%s takes no value", option->name);
    const char *expected = takes_value(option) ? store_value(option, text, member)
                                               : store_switch(option, text, member);
    return expected ? usage_error("--%s takes %s, not '%s'", option->name, expected, text) : NULL;
}

static void list_spellings(enum command_id command, struct spellings *spellings)
{
    for (const struct cli_option *option = options; option->name; option++) {
        const char *names[] = {option->name, option->alias};
        for (size_t i = 0; i < COUNT_OF(names) && names[i] && (option->commands & command); i++) {
            int argument = takes_value(option) ? required_argument : optional_argument;
            spellings->for_getopt[spellings->count] =
                (struct option){names[i], argument, NULL, LONG_OPTION};
            spellings->names[spellings->count] = names[i];
            spellings->meanings[spellings->count++] = option;
        }
    }
}

/* Whether `word`, such as "--name=value", spells that name in full. */
static bool spells(const char *word, const char *name)
{
    word += strspn(word, "-");
    return name && strcspn(word, "=") == strlen(name) && strncmp(word, name, strlen(name)) == 0;
}

static struct profconv_error *unknown_option(const struct spellings *spellings, const char *word)
{
    int length = (int)strcspn(word, "=");
    for (const struct cli_option *option = options; option->name; option++) {
        if (option->type == HEADING || !(spells(word, option->name) || spells(word, option->alias)))
            continue;
        const struct command *command = commands;
        while (!(command->id & option->commands))
            command++;
        return usage_error("%.*s is an option of `profconv %s`, not of this command", length, word,
                           command->name ? command->name : command->operands);
    }
    char *name = strndup(word, (size_t)length);
    const char *nearest =
        name ? profconv_suggest(name + strspn(name, "-"), spellings->names, spellings->count)
             : NULL;
    free(name);
    return nearest ? usage_error("unknown option %.*s; did you mean --%s?", length, word, nearest)
                   : usage_error("unknown option %.*s", length, word);
}

static const struct cli_option *meaning_of(const struct spellings *spellings, const char *word)
{
    for (size_t i = 0; i < spellings->count; i++) {
        if (spells(word, spellings->names[i]))
            return spellings->meanings[i];
    }
    return NULL;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet
static struct profconv_error *parse_options(int argc, char **argv, enum command_id command,
                                            struct settings *settings)
{
    struct spellings spellings = {0};
    list_spellings(command, &spellings);
    for (;;) {
        const char *word = argv[optind];
        /* In order, silently, and with -j4 as the one short form. */
        int found = getopt_long_only(argc, argv, "-:j:", spellings.for_getopt, NULL);
        if (found == -1)
            break;
        if (found == OPERAND) {
            TRY(add_word(&settings->operands, optarg));
            continue;
        }
        /* getopt accepts abbreviations, which a later option could make ambiguous. */
        const struct cli_option *option = meaning_of(&spellings, found == 'j' ? "j" : word);
        if (!option || found == '?')
            return unknown_option(&spellings, word);
        if (found == ':')
            return usage_error("%s needs a value, %s", word, option->value);
        TRY(apply(option, optarg, settings));
    }
    while (optind < argc)
        TRY(add_word(&settings->operands, argv[optind++]));
    return NULL;
}
// NOLINTEND(concurrency-mt-unsafe)

static struct profconv_error *find_command(const char *word, bool is_required,
                                           const struct command **ret)
{
    const char *names[8];
    size_t count = 0;
    for (const struct command *command = commands + 1; command->id; command++) {
        names[count++] = command->name;
        if (strcmp(word, command->name) == 0) {
            *ret = command;
            return NULL;
        }
    }
    if (word[0] == '-' || (!is_required && access(word, F_OK) == 0))
        return NULL;
    if (strcmp(word, "order") == 0)
        return usage_error("the command `order` is not supported; use llvm-profdata for it");
    const char *nearest = strpbrk(word, "./") ? NULL : profconv_suggest(word, names, count);
    if (nearest)
        return usage_error("there is no command or file '%s'; did you mean %s?", word, nearest);
    return is_required ? usage_error("there is no command '%s'", word) : NULL;
}

struct profconv_error *parse_command_line(int argc, char **argv, struct settings *settings,
                                          const struct command **ret_command)
{
    *ret_command = &commands[0];
    if (argc < 2)
        return usage_error(
            "give a file to read and a file to write, as in `profconv perf.data app.prof`");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): GNU's basename is safe
    bool is_profdata = strstr(basename(argv[0]), "llvm-profdata") != NULL;
    settings->wants_llvm_listing = is_profdata;
    if (argc == 2 && strcmp(argv[1], "help") == 0) {
        settings->help = HELP_USUAL;
        return NULL;
    }
    TRY(find_command(argv[1], is_profdata, ret_command));
    int skipped = (*ret_command)->name != NULL;
    return parse_options(argc - skipped, argv + skipped, (*ret_command)->id, settings);
}
