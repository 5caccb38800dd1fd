/* Recognizing a dialect by its first key. The parser is not asked, since a file with a mistake in
 * it must be recognized too. */
#include "yaml/reader.h"

enum { MAX_KEY_LENGTH = 32, EXACT_BID = 30, NEAR_BID = 10 };

/* NUL at the end. The other bytes of UTF-16, which libyaml reads, are passed over. */
static char take_character(struct pc_text *text)
{
    while (text->length) {
        char c = text->bytes[0];
        *text = pc_text_from(*text, 1);
        if (c != '\0' && c != '\xfe' && c != '\xff')
            return c;
    }
    return '\0';
}

static bool is_among(char c, const char *characters)
{
    return c != '\0' && strchr(characters, c);
}

/* Passes over comments, directives, document markers, braces and quotes. */
static char take_first_letter(struct pc_text *text)
{
    bool in_comment = false;
    for (;;) {
        char c = take_character(text);
        in_comment = in_comment ? !is_among(c, "\r\n") : is_among(c, "#%");
        if (c == '\0' || (!in_comment && !is_among(c, " \t\r\n-.{'\"")))
            return c;
    }
}

unsigned pc_yaml_probe(const void *prefix, size_t size, const struct pc_yaml_keys *keys)
{
    struct pc_text text = {prefix, size};
    char key[MAX_KEY_LENGTH];
    size_t length = 0;
    char c = take_first_letter(&text);
    for (; c && !is_among(c, " \t\r\n:'\"") && length < sizeof key; c = take_character(&text))
        key[length++] = c;
    while (is_among(c, " \t'\""))
        c = take_character(&text);
    /* In a sample profile, a count follows the colon. */
    if (c != ':' || pc_is_digit(take_character(&text)))
        return 0;

    struct pc_suggestion suggestion = {.typed = {key, length}};
    for (unsigned i = 0; i < keys->count; i++) {
        if (pc_text_is(suggestion.typed, keys->names[i]))
            return EXACT_BID;
        pc_suggestion_offer(&suggestion, keys->names[i]);
    }
    return suggestion.best ? NEAR_BID : 0;
}
