#include "values.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

bool parse_bool(const char *text, bool *ret)
{
    *ret = !text || strcmp(text, "1") == 0 || strcasecmp(text, "true") == 0;
    return *ret || strcmp(text, "0") == 0 || strcasecmp(text, "false") == 0;
}

static bool parse_real(const char *text, bool is_percentage, double *ret)
{
    char *end = NULL;
    *ret = strtod(text, &end);
    return end != text && (!*end || (is_percentage && strcmp(end, "%") == 0)) && isfinite(*ret) &&
           *ret >= 0;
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
    else if (on || *(uint32_t *)member == option->preset)
        *(uint32_t *)member = on ? option->preset : 0;
    return NULL;
}

/* Likewise. */
static const char *store_text(const struct cli_option *option, const char *text, void *member)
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
        return parse_real(text, strcmp(option->value, "PERCENT") == 0, member)
                   ? NULL
                   : "a number of 0 or more";
    default:
        *(const char **)member = text;
        return NULL;
    }
}

struct profconv_error *store_value(const struct cli_option *option, const char *text, void *member)
{
    union {
        bool flag;
        uint32_t small;
        uint64_t large;
        const char *text;
    } discarded = {.large = 0};
    member = member ? member : &discarded;
    switch (option->type) {
    case REFUSED:
        return usage_error("--%s is not supported; %s", option->name, option->help);
    case WORDS:
        return add_word(member, text);
    case FORMAT:
        *(const char **)member = option->name;
        return text ? usage_error("--%s takes no value", option->name) : NULL;
    default:
        break;
    }
    const char *expected =
        takes_value(option) ? store_text(option, text, member) : store_switch(option, text, member);
    return expected ? usage_error("--%s takes %s, not '%s'", option->name, expected, text) : NULL;
}
