/* Borrowed stretches of text, and the steps that text formats are parsed with. */
#ifndef PC_SUPPORT_BASE_TEXT_H
#define PC_SUPPORT_BASE_TEXT_H

#include "support/base/error.h"
#include "support/base/numbers.h"
#include "support/base/printable.h"

/* Not ended by a NUL. */
struct pc_text {
    const char *bytes;
    size_t length;
};

#define PC_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The arguments for "%.*s" in a message. */
#define PC_QUOTE(text) pc_quoted_length((text).length), (text).bytes

static inline struct pc_text pc_text_of(const char *string)
{
    return (struct pc_text){string, strlen(string)};
}

static inline size_t pc_utf8_length(struct pc_text text)
{
    return pc_character_length(text.bytes, text.length);
}

static inline struct pc_text pc_text_between(const char *start, const char *end)
{
    return (struct pc_text){start, (size_t)(end - start)};
}

static inline struct pc_text pc_text_from(struct pc_text text, size_t start)
{
    return (struct pc_text){text.bytes + start, text.length - start};
}

static inline bool pc_text_equal(struct pc_text a, struct pc_text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool pc_text_is(struct pc_text text, const char *string)
{
    return pc_text_equal(text, pc_text_of(string));
}

/* Unsigned bytewise order, a prefix first. */
int pc_text_compare(struct pc_text a, struct pc_text b);

uint64_t pc_text_hash(struct pc_text text);

static inline bool pc_text_has_prefix(struct pc_text text, struct pc_text prefix)
{
    return text.length >= prefix.length && memcmp(text.bytes, prefix.bytes, prefix.length) == 0;
}

static inline bool pc_text_starts_with(struct pc_text text, const char *prefix)
{
    return pc_text_has_prefix(text, pc_text_of(prefix));
}

static inline bool pc_text_ends_with(struct pc_text text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.bytes + text.length - length, suffix, length) == 0;
}

/* The first occurrence, or NULL. */
static inline const char *pc_text_find(struct pc_text text, const char *needle)
{
    return text.length ? memmem(text.bytes, text.length, needle, strlen(needle)) : NULL;
}

static inline bool pc_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool pc_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline struct pc_text pc_text_trim(struct pc_text text)
{
    while (text.length && pc_is_blank(text.bytes[text.length - 1]))
        text.length--;
    while (text.length && pc_is_blank(text.bytes[0]))
        text = pc_text_from(text, 1);
    return text;
}

/* Each pc_take_ function removes something from the front of `text`, or returns false and leaves it
 * as it was. A number that does not fit 64 bits is not taken. */

static inline bool pc_take_prefix(struct pc_text *text, const char *prefix)
{
    if (!pc_text_starts_with(*text, prefix))
        return false;
    *text = pc_text_from(*text, strlen(prefix));
    return true;
}

static inline bool pc_take_decimal(struct pc_text *text, uint64_t *ret)
{
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < text->length && pc_is_digit(text->bytes[digits]); digits++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text->bytes[digits] - '0', &value))
            return false;
    }
    if (digits == 0)
        return false;
    *text = pc_text_from(*text, digits);
    *ret = value;
    return true;
}

/* Digits of either case, without "0x". */
bool pc_take_hex(struct pc_text *text, uint64_t *ret);

/* Exactly two such digits. */
static inline bool pc_take_hex_byte(struct pc_text *text, uint8_t *ret)
{
    struct pc_text digits = {text->bytes, 2};
    uint64_t byte = 0;
    if (text->length < 2 || !pc_take_hex(&digits, &byte) || digits.length)
        return false;
    *text = pc_text_from(*text, 2);
    *ret = (uint8_t)byte;
    return true;
}

/* Decimal, or hexadecimal after "0x". */
bool pc_take_number(struct pc_text *text, uint64_t *ret);

/* Skips blanks, and takes what comes before the next. */
bool pc_take_word(struct pc_text *text, struct pc_text *ret);

/* Takes a line and its LF or CRLF. The last line needs neither. */
static inline bool pc_take_line(struct pc_text *text, struct pc_text *ret)
{
    if (text->length == 0)
        return false;
    const char *end = memchr(text->bytes, '\n', text->length);
    *ret = end ? pc_text_between(text->bytes, end) : *text;
    *text = pc_text_from(*text, ret->length + (end != NULL));
    if (ret->length && ret->bytes[ret->length - 1] == '\r')
        ret->length--;
    return true;
}

/* Takes the next line that is neither blank nor a "#" comment. */
bool pc_take_content_line(struct pc_text *text, struct pc_text *ret);

size_t pc_count_newlines(struct pc_text text);

/* Finds the word that a mistyped one was most likely meant to be. Set `typed`, offer each valid
 * word, and read `best`, which stays NULL if none is close. */
struct pc_suggestion {
    struct pc_text typed;
    const char *best;
    size_t distance;
};

void pc_suggestion_offer(struct pc_suggestion *suggestion, const char *word);

#endif
