#include "support/base/printable.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t pc_character_length(const char *text, size_t length)
{
    static const uint32_t smallest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (size < 2 || size > 4 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= smallest_of_size[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

static bool are_printable_ascii(const char *eight_bytes)
{
    static const uint64_t ones = UINT64_MAX / 255;
    uint64_t word = 0;
    memcpy(&word, eight_bytes, sizeof word);
    /* A top bit comes of a byte above '~' in the sum or the word, and below ' ' in the difference.
     */
    return ((word | (word + ones) | (word - ' ' * ones)) & 0x80 * ones) == 0;
}

static size_t printable_length(const char *text, size_t length)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t at = 0;
    while (length - at >= 8 && are_printable_ascii(text + at))
        at += 8;
    while (at < length && bytes[at] >= ' ' && bytes[at] != 0x7f) {
        size_t size = bytes[at] < 0x80 ? 1 : pc_character_length(text + at, length - at);
        bool is_c1_control = size == 2 && bytes[at] == 0xc2 && bytes[at + 1] < 0xa0;
        if (!size || is_c1_control)
            break;
        at += size;
    }
    return at;
}

size_t pc_escape(const char *text, size_t length, char *escaped)
{
    static const char digits[] = "0123456789abcdef";
    size_t used = 0;
    for (size_t at = 0; at < length; at++) {
        size_t plain = printable_length(text + at, length - at);
        if (escaped)
            memcpy(escaped + used, text + at, plain);
        used += plain;
        at += plain;
        if (at == length)
            break;
        uint8_t byte = (uint8_t)text[at];
        const char escape[] = {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
        if (escaped)
            memcpy(escaped + used, escape, sizeof escape);
        used += sizeof escape;
    }
    return used;
}

int pc_vformat(char *text, size_t capacity, const char *format, va_list arguments)
{
    /* A decimal comma from the embedding program's locale would break JSON. Without memory for the
     * locale, uselocale changes nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(plain);
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(text, capacity, format, copy);
    va_end(copy);
    uselocale(callers);
    if (plain)
        freelocale(plain);
    return length;
}
