#include "support/base/text.h"

#include "support/base/table.h"

int pc_text_compare(struct pc_text a, struct pc_text b)
{
    size_t shared = pc_min(a.length, b.length);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : PC_COMPARE(a.length, b.length);
}

uint64_t pc_text_hash(struct pc_text text)
{
    return pc_hash_bytes(text.bytes, text.length);
}

/* ASCII only, whatever the embedding program's locale. */
static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* A digit's value plus one, since testing for letters is a branch that cannot be predicted. */
static const uint8_t hex_values[256] = {
    ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
    12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

bool pc_take_hex(struct pc_text *text, uint64_t *ret)
{
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < text->length && hex_values[(uint8_t)text->bytes[digits]]; digits++) {
        if (value >> 60)
            return false;
        value = value << 4 | (hex_values[(uint8_t)text->bytes[digits]] - 1U);
    }
    if (digits == 0)
        return false;
    *text = pc_text_from(*text, digits);
    *ret = value;
    return true;
}

bool pc_take_number(struct pc_text *text, uint64_t *ret)
{
    struct pc_text rest = *text;
    if (!pc_take_prefix(&rest, "0x") && !pc_take_prefix(&rest, "0X"))
        return pc_take_decimal(text, ret);
    if (!pc_take_hex(&rest, ret))
        return false;
    *text = rest;
    return true;
}

bool pc_take_word(struct pc_text *text, struct pc_text *ret)
{
    size_t start = 0;
    while (start < text->length && pc_is_blank(text->bytes[start]))
        start++;
    size_t end = start;
    while (end < text->length && !pc_is_blank(text->bytes[end]))
        end++;
    if (end == start)
        return false;
    *ret = (struct pc_text){text->bytes + start, end - start};
    *text = pc_text_from(*text, end);
    return true;
}

bool pc_take_content_line(struct pc_text *text, struct pc_text *ret)
{
    while (pc_take_line(text, ret)) {
        struct pc_text content = pc_text_trim(*ret);
        if (content.length && content.bytes[0] != '#')
            return true;
    }
    return false;
}

size_t pc_count_newlines(struct pc_text text)
{
    enum { BLOCK = 128 }; /* short enough for a byte-wide sum, which compilers vectorize well */
    size_t count = 0;
    size_t at = 0;
    for (; text.length - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (text.bytes[at + i] == '\n'));
        count += in_block;
    }
    for (; at < text.length; at++)
        count += text.bytes[at] == '\n';
    return count;
}

enum { LONGEST_SUGGESTION = 64 };

/* The insertions, deletions, replacements and swaps of neighbours between two words, ignoring case.
 */
static size_t edit_distance(struct pc_text a, struct pc_text b)
{
    uint8_t edits[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            size_t fewest = pc_max(i, j);
            if (i && j) {
                bool differs = lower_case(a.bytes[i - 1]) != lower_case(b.bytes[j - 1]);
                fewest = pc_min(edits[i - 1][j], edits[i][j - 1]) + 1;
                fewest = pc_min(fewest, (size_t)edits[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
                a.bytes[i - 2] == b.bytes[j - 1])
                fewest = pc_min(fewest, edits[i - 2][j - 2] + 1U);
            edits[i][j] = (uint8_t)fewest;
        }
    }
    return edits[a.length][b.length];
}

void pc_suggestion_offer(struct pc_suggestion *suggestion, const char *word)
{
    struct pc_text offered = pc_text_of(word);
    if (offered.length > LONGEST_SUGGESTION || suggestion->typed.length > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->typed, offered);
    bool is_close = distance <= (pc_max(offered.length, suggestion->typed.length) + 1) / 3;
    if (is_close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}

const char *profconv_suggest(const char *typed, const char *const *words, size_t count)
{
    struct pc_suggestion suggestion = {.typed = pc_text_of(typed)};
    for (size_t i = 0; i < count; i++)
        pc_suggestion_offer(&suggestion, words[i]);
    return suggestion.best;
}
