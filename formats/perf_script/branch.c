#include "perf_script/branch.h"

enum { CYCLES_SHIFT = 4, TYPE_SHIFT = 20, SPECULATION_SHIFT = 24 };

static bool is_separator(char c)
{
    return c == ' ' || c == '\t';
}

static bool starts_file_name(struct pc_text text)
{
    return pc_text_starts_with(text, "(") || pc_text_starts_with(text, " (");
}

/* Steps over "(FILE)", if it comes next. A name may hold anything, so its end is known by the slash
 * and one of `followers` after it. */
static void skip_file_name(struct pc_text *text, const char *followers)
{
    if (!starts_file_name(*text))
        return;
    const char *end = text->bytes + text->length;
    for (const char *at = text->bytes; (at = memchr(at, ')', (size_t)(end - at))); at++) {
        if (end - at > 3 && at[1] == '/' && strchr(followers, at[2]) && strchr("x/N", at[3])) {
            *text = pc_text_between(at + 1, end);
            return;
        }
    }
}

bool pc_take_branch(struct pc_text *text, struct profconv_branch *ret, struct pc_text *ret_fields)
{
    struct pc_text rest = *text;
    while (rest.length && is_separator(rest.bytes[0]))
        rest = pc_text_from(rest, 1);
    if (!pc_take_prefix(&rest, "0x") || !pc_take_hex(&rest, &ret->from))
        return false;
    skip_file_name(&rest, "0");
    if (!pc_take_prefix(&rest, "/0x") || !pc_take_hex(&rest, &ret->to))
        return false;
    skip_file_name(&rest, "PM-");
    if (rest.length && rest.bytes[0] != '/' && !is_separator(rest.bytes[0]))
        return false;
    const char *fields = rest.bytes;
    while (rest.length && !is_separator(rest.bytes[0]))
        rest = pc_text_from(rest, 1);
    *ret_fields = pc_text_between(fields, rest.bytes);
    *text = rest;
    return true;
}

const char *pc_find_branches(struct pc_text line)
{
    const char *end = line.bytes + line.length;
    for (const char *x = line.bytes; (x = memchr(x, 'x', (size_t)(end - x))); x++) {
        if (x == line.bytes || x[-1] != '0' || (x - 1 > line.bytes && !is_separator(x[-2])))
            continue;
        struct pc_text rest = pc_text_between(x + 1, end);
        uint64_t from = 0;
        if (!pc_take_hex(&rest, &from))
            continue;
        if (pc_text_starts_with(rest, "/"))
            return x - 1;
        if (starts_file_name(rest))
            return pc_text_find(rest, ")/0x") ? x - 1 : end;
    }
    return end;
}

/* Takes a slash and the field after it. */
static struct pc_text take_field(struct pc_text *fields)
{
    (void)pc_take_prefix(fields, "/");
    struct pc_text field = {fields->bytes, 0};
    while (field.length < fields->length && field.bytes[field.length] != '/')
        field.length++;
    *fields = pc_text_from(*fields, field.length);
    return field;
}

/* Names stand for the numbers from 1 on. */
static uint64_t number_of(struct pc_text name, const char *const *names)
{
    for (size_t i = 0; name.length > 1 && names[i]; i++) {
        if (pc_text_is(name, names[i]))
            return i + 1;
    }
    return 0;
}

uint64_t pc_branch_flags(struct pc_text fields)
{
    static const char *const types[] = {"COND", "UNCOND",  "IND",    "CALL",      "IND_CALL",
                                        "RET",  "SYSCALL", "SYSRET", "COND_CALL", "COND_RET",
                                        "ERET", "IRQ",     "SERROR", "NO_TX",     NULL};
    static const char *const speculations[] = {PC_WRONG_PATH_NAME, "NON_SPEC_CORRECT_PATH",
                                               "SPEC_CORRECT_PATH", NULL};
    struct pc_text outcome = take_field(&fields);
    uint64_t flags = pc_text_ends_with(outcome, "N") ? PROFCONV_BRANCH_NOT_TAKEN : 0;
    flags |= pc_text_starts_with(outcome, "M") ? PROFCONV_BRANCH_MISPREDICTED : 0;
    flags |= pc_text_starts_with(outcome, "P") ? PROFCONV_BRANCH_PREDICTED : 0;
    flags |= pc_text_is(take_field(&fields), "X") ? PROFCONV_BRANCH_IN_TRANSACTION : 0;
    flags |= pc_text_is(take_field(&fields), "A") ? PROFCONV_BRANCH_ABORT : 0;
    struct pc_text digits = take_field(&fields);
    uint64_t cycles = 0;
    if (pc_take_decimal(&digits, &cycles))
        flags |= pc_min(cycles, UINT16_MAX) << CYCLES_SHIFT;
    flags |= number_of(take_field(&fields), types) << TYPE_SHIFT;
    /* An unknown type may be spelled "N/A". */
    while (fields.length && !PROFCONV_BRANCH_SPECULATION(flags))
        flags |= number_of(take_field(&fields), speculations) << SPECULATION_SHIFT;
    return flags;
}

uint64_t pc_marked_period(struct pc_text line)
{
    struct pc_text before = pc_text_trim(line);
    const char *end = before.bytes + before.length;
    while (before.length && pc_is_digit(before.bytes[before.length - 1]))
        before.length--;
    struct pc_text digits = pc_text_between(before.bytes + before.length, end);
    uint64_t period = 0;
    return pc_text_ends_with(before, PC_PERIOD_MARK) && pc_take_decimal(&digits, &period) ? period
                                                                                          : 0;
}
