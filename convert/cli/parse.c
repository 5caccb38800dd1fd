#include "parse.h"

#include "options/values.h"

#include <ctype.h>
#include <stdlib.h>

static void *member_of(struct run *run, const struct cli_option *option)
{
    if (!option->member)
        return NULL;
    return (option->is_own ? (char *)run->own : (char *)&run->settings) + option->offset;
}

static bool set_the_same(const struct cli_option *a, const struct cli_option *b)
{
    if (a->setting && b->setting)
        return strcmp(a->setting, b->setting) == 0;
    return a->member && b->member && strcmp(a->member, b->member) == 0;
}

/* Notes a use of the option, and whether it overrules an earlier one. */
static void note_use(struct run *run, struct row *used, const char *text)
{
    const struct cli_option *option = &used->option;
    bool is_on = false;
    if (!takes_value(option))
        text = parse_bool(text, &is_on) && is_on ? "true" : "false";
    bool adds_up = option->type == WORDS && !(run->tool && option->llvm_keeps_last);
    bool is_one_of_several = option->type == PRESET || option->type == FORMAT;
    FOR_EACH_ROW (row, &run->options) {
        if (adds_up || !row->given || !set_the_same(&row->option, option))
            continue;
        bool is_rival = is_one_of_several && row != used;
        if (is_rival && !(is_on && is_given(row)))
            continue;
        if (is_rival || strcmp(row->given, text) != 0)
            used->ousted = row->option.name;
        row->given = NULL;
    }
    if (option->type == WORDS && !adds_up)
        ((struct words *)member_of(run, option))->count = 0;
    used->given = text;
}

/* `text` is NULL where no value was given. */
static struct profconv_error *apply(struct run *run, struct row *row, const char *text)
{
    const char *other = text ? row->option.with_value : NULL;
    if (other)
        row = table_row(&run->options, other);
    note_use(run, row, text);
    return store_value(&row->option, text, member_of(run, &row->option));
}

/* The option that a word such as "--name=value" spells in full. */
static struct row *row_spelled(const struct table *table, const char *word)
{
    word += strspn(word, "-");
    return table_find(table, word, strcspn(word, "="));
}

static const struct command *command_with_option(const char *word)
{
    for (const struct command *const *command = commands; *command; command++) {
        struct table table = {0};
        profconv_error_destroy(table_add(&table, (*command)->groups));
        bool has_it = row_spelled(&table, word) != NULL;
        table_deinit(&table);
        if (has_it)
            return *command;
    }
    return NULL;
}

static const char *nearest_spelling(const struct table *table, const char *word)
{
    struct words names = {0};
    FOR_EACH_ROW (row, table) {
        profconv_error_destroy(add_word(&names, row->option.name));
        if (row->option.alias)
            profconv_error_destroy(add_word(&names, row->option.alias));
    }
    word += strspn(word, "-");
    char *name = strndup(word, strcspn(word, "="));
    const char *nearest = name ? profconv_suggest(name, names.items, names.count) : NULL;
    free(name);
    free(names.items);
    return nearest;
}

static struct profconv_error *unknown_option(const struct table *table, const char *word)
{
    int length = (int)strcspn(word, "=");
    const struct command *owner = command_with_option(word);
    if (owner)
        return usage_error("%.*s is an option of `profconv %s`, not of this command", length, word,
                           *owner->name ? owner->name : owner->operands);
    const char *nearest = nearest_spelling(table, word);
    return nearest ? usage_error("unknown option %.*s; did you mean --%s?", length, word, nearest)
                   : usage_error("unknown option %.*s", length, word);
}

/* Takes the option at argv[*next], and the word after it if that is its value. */
static struct profconv_error *take_option(struct run *run, int argc, char **argv, int *next)
{
    const char *word = argv[(*next)++];
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : NULL;
    struct row *row = strspn(word, "-") <= 2 ? row_spelled(&run->options, word) : NULL;
    /* -j4 is the one option that a value follows directly. */
    if (!row && word[1] == 'j' && isdigit((unsigned char)word[2])) {
        row = row_spelled(&run->options, "j");
        value = word + 2;
    }
    if (!row)
        return unknown_option(&run->options, word);
    if (!value && takes_value(&row->option)) {
        value = *next < argc ? argv[(*next)++] : NULL;
        if (!value)
            return usage_error("%s needs a value, %s", word, row->option.value);
        row->took_option = strncmp(value, "--", 2) == 0 && row_spelled(&run->options, value);
    }
    return apply(run, row, value);
}

/* getopt_long_only will not do: musl's drops the operand "-" and misreads -j=4. */
static struct profconv_error *take_operand(struct run *run, const char *word)
{
    FOR_EACH_ROW (row, &run->options) {
        if (row->given && row->option.takes_later_operands)
            return apply(run, row, word);
    }
    return add_word(&run->operands, word);
}

static struct profconv_error *parse_words(struct run *run, int argc, char **argv)
{
    int next = 1;
    while (next < argc && strcmp(argv[next], "--") != 0) {
        bool is_option = argv[next][0] == '-' && argv[next][1];
        TRY(is_option ? take_option(run, argc, argv, &next) : take_operand(run, argv[next++]));
    }
    run->operands_before_dashes = run->operands.count;
    while (++next < argc)
        TRY(add_word(&run->operands, argv[next]));
    return NULL;
}

static struct profconv_error *collect_format_settings(struct run *run)
{
    struct settings *settings = &run->settings;
    settings->format_settings = calloc(run->options.count, sizeof *settings->format_settings);
    if (!settings->format_settings)
        return out_of_memory();
    settings->write.settings = settings->format_settings;
    FOR_EACH_ROW (row, &run->options) {
        const struct cli_option *option = &row->option;
        const char *value = takes_value(option) ? row->given : option->setting_value;
        if (option->setting && is_given(row))
            settings->format_settings[settings->write.setting_count++] =
                (struct profconv_setting){option->setting, value};
    }
    return NULL;
}

struct profconv_error *parse_options(struct run *run, int argc, char **argv)
{
    TRY(parse_words(run, argc, argv));
    TRY(collect_format_settings(run));
    return settings_complete(&run->settings);
}

static struct profconv_error *contradiction(const struct row *row)
{
    const char *name = row->option.name;
    if (strcmp(row->ousted, name) == 0)
        return usage_error("--%s is repeated with another value, which replaces the "
                           "first; give it once",
                           name);
    return usage_error("--%s replaces --%s; give one of them", name, row->ousted);
}

struct profconv_error *check_options(struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        const char *needed = row->option.needs;
        if (row->ousted)
            TRY(refuse_unless_llvm(run, contradiction(row)));
        if (row->took_option && !is_llvms_command_line(run))
            return usage_error("--%s needs a value, %s, before the next option", row->option.name,
                               row->option.value);
        if (needed && is_given(row) && !is_given(table_row(&run->options, needed)))
            TRY(refuse_unless_llvm(
                run, usage_error("--%s has no effect without --%s", row->option.name, needed)));
    }
    return NULL;
}

void free_option_values(struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        if (row->option.type != WORDS)
            continue;
        struct words *words = member_of(run, &row->option);
        free(words->items);
        *words = (struct words){0};
    }
}
