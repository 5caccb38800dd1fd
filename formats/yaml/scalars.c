/* Reading text, truth values, numbers and functions. */
#include "yaml/events.h"
#include "yaml/reader.h"

#include <strings.h>

static bool is_scalar(const struct pc_yaml *yaml)
{
    return yaml->event.type == YAML_SCALAR_EVENT;
}

/* Text pasted from a web page has these for blanks. YAML takes them for a part of the name, which
 * would then match no function. */
static struct profconv_error *check_blanks(const struct pc_yaml *yaml)
{
    if (!yaml->event.is_plain || !pc_text_find(yaml->event.text, "\xc2\xa0"))
        return NULL;
    return pc_yaml_error(
        yaml, yaml->event.position, MALFORMED,
        "the value of %s holds a no-break space; type a plain one, or put the name in quotes",
        yaml->key);
}

struct profconv_error *pc_yaml_read_text(struct pc_yaml *yaml, struct pc_text *ret)
{
    if (!is_scalar(yaml))
        return pc_yaml_unexpected(yaml, "text");
    *ret = yaml->event.text;
    return check_blanks(yaml);
}

struct profconv_error *pc_yaml_read_bool(struct pc_yaml *yaml, bool *ret)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off",
                                        "on",    "n",    "y",  "0",   "1"};
    for (size_t i = 0; is_scalar(yaml) && i < PC_COUNT_OF(words); i++) {
        struct pc_text text = yaml->event.text;
        if (text.length == strlen(words[i]) &&
            strncasecmp(text.bytes, words[i], text.length) == 0) {
            *ret = i % 2;
            return NULL;
        }
    }
    return pc_yaml_unexpected(yaml, "true or false");
}

static unsigned take_base(struct pc_text *text)
{
    if (text->length < 2 || text->bytes[0] != '0')
        return 10;
    if (pc_take_prefix(text, "0x") || pc_take_prefix(text, "0X"))
        return 16;
    if (pc_take_prefix(text, "0b"))
        return 2;
    (void)pc_take_prefix(text, "0o");
    return 8;
}

/* 16 for what is a digit in no base. */
static unsigned digit_value(char c)
{
    unsigned letter = (unsigned)((c | 0x20) - 'a');
    if (pc_is_digit(c))
        return (unsigned)(c - '0');
    return letter < 6 ? letter + 10 : 16;
}

struct profconv_error *pc_yaml_read_number(struct pc_yaml *yaml, unsigned bits, uint64_t *ret)
{
    struct pc_text digits = is_scalar(yaml) ? yaml->event.text : pc_text_of("");
    unsigned base = take_base(&digits);
    uint64_t most = UINT64_MAX >> (64 - bits);
    uint64_t value = 0;
    size_t used = 0;
    for (; used < digits.length && digit_value(digits.bytes[used]) < base; used++) {
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(digits.bytes[used]), &value) || value > most)
            return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                                 "%.*s is too wide for %s, which has %u bits and ends at %" PRIu64,
                                 PC_QUOTE(yaml->event.text), yaml->key, bits, most);
    }
    if (used == 0 || used < digits.length)
        return pc_yaml_unexpected(yaml, "a whole number from 0 up, such as 12 or 0xc");
    *ret = value;
    return NULL;
}

struct profconv_error *pc_yaml_read_u32(struct pc_yaml *yaml, uint32_t *ret)
{
    uint64_t value = 0;
    PC_TRY(pc_yaml_read_number(yaml, 32, &value));
    *ret = (uint32_t)value;
    return NULL;
}

/* A negative GUID, as LLVM's IR prints them, must not pass for a name. */
bool pc_yaml_is_guid(struct pc_text text)
{
    (void)pc_take_prefix(&text, "-");
    if (take_base(&text) == 16)
        return true;
    while (text.length && pc_is_digit(text.bytes[0]))
        text = pc_text_from(text, 1);
    return text.length == 0;
}

struct profconv_error *pc_yaml_read_function(struct pc_yaml *yaml, struct pc_text *ret_name,
                                             uint64_t *ret_guid)
{
    if (!is_scalar(yaml) || yaml->event.text.length == 0)
        return pc_yaml_unexpected(yaml, "a function's name or GUID");
    bool is_guid = pc_yaml_is_guid(yaml->event.text);
    *ret_name = is_guid ? (struct pc_text){0} : yaml->event.text;
    *ret_guid = 0;
    return is_guid ? pc_yaml_read_number(yaml, 64, ret_guid) : check_blanks(yaml);
}
