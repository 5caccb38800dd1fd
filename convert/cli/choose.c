#include "choose.h"

#include <unistd.h>

static size_t first_word_length(const char *phrase)
{
    return strcspn(phrase, " ");
}

const char *tool_named(const char *program)
{
    const char *slash = strrchr(program, '/');
    const char *name = slash ? slash + 1 : program;
    for (const struct command *const *command = commands; *command; command++) {
        for (const char *const *tool = (*command)->stands_in_for; tool && *tool; tool++) {
            if (memmem(name, strlen(name), *tool, first_word_length(*tool)))
                return *tool;
        }
    }
    return NULL;
}

/* Whether `words` begin with those of the phrase. */
static bool begins_with(char *const *words, const char *phrase, size_t *ret_count)
{
    size_t count = 0;
    for (; *(phrase += strspn(phrase, " ")); count++) {
        size_t length = first_word_length(phrase);
        if (!words[count] || strlen(words[count]) != length ||
            strncmp(words[count], phrase, length) != 0)
            return false;
        phrase += length;
    }
    *ret_count = count;
    return true;
}

static bool stands_in(const struct command *command, const char *tool, char *const *words,
                      size_t *ret_count)
{
    for (const char *const *own = command->stands_in_for; tool && own && *own; own++) {
        size_t length = first_word_length(*own);
        if (length == first_word_length(tool) && strncmp(*own, tool, length) == 0 &&
            begins_with(words, *own + length, ret_count))
            return true;
    }
    return false;
}

/* A word that is no command is the input of the plain conversion, unless it looks like a slip. */
static struct profconv_error *check_first_word(const char *word, bool is_required)
{
    if (word[0] == '-' || (!is_required && access(word, F_OK) == 0))
        return NULL;
    for (const struct command *const *command = commands + 1; *command; command++) {
        const char *name = (*command)->name;
        if (strlen(word) == first_word_length(name) && strstr(name, word) == name)
            return usage_error("%s takes a second word, as in `profconv %s`", word, name);
        if (!strpbrk(word, "./") && profconv_suggest(word, &name, 1))
            return usage_error("there is no command or file '%s'; did you mean %s?", word, name);
    }
    return is_required ? usage_error("there is no command '%s'", word) : NULL;
}

struct profconv_error *choose_command(const char *tool, char *const *words,
                                      const struct command **ret, size_t *ret_words_used)
{
    /* The tool's own words come first: under another tool's name, `show` may be another command. */
    for (const struct command *const *command = commands; *command; command++) {
        *ret = *command;
        if (stands_in(*command, tool, words, ret_words_used))
            return NULL;
    }
    for (const struct command *const *command = commands + 1; *command; command++) {
        *ret = *command;
        if (begins_with(words, (*command)->name, ret_words_used))
            return NULL;
    }
    *ret = commands[0];
    *ret_words_used = 0;
    return *words ? check_first_word(*words, tool != NULL) : NULL;
}
