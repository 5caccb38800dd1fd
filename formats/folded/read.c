/* Recognizing and reading folded stacks. */
#include "encoding/file_end.h"
#include "folded/folded.h"
#include "model/call_stacks/call_stacks.h"
#include "model/saturation.h"
#include "registry.h"
#include "support/io/sink.h"

/* Takes the last word off a trimmed line that has several. */
static bool take_last_word(struct pc_text *line, struct pc_text *ret)
{
    size_t start = line->length;
    while (start && !pc_is_blank(line->bytes[start - 1]))
        start--;
    if (start == 0)
        return false;
    *ret = pc_text_from(*line, start);
    *line = pc_text_trim((struct pc_text){line->bytes, start});
    return true;
}

static bool consists_of(struct pc_text text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!text.bytes[i] || !strchr(characters, text.bytes[i]))
            return false;
    }
    return true;
}

static bool take_last_number(struct pc_text *line, struct pc_text *ret)
{
    return take_last_word(line, ret) && pc_is_digit(ret->bytes[0]) &&
           consists_of(*ret, "0123456789.");
}

/* Much text ends its lines in numbers, so any format with a syntax of its own outbids this one. A
 * lone frame may be a word of prose or a column of perf's, unless all lines are plain names. */
static unsigned probe(const void *prefix, size_t size)
{
    struct pc_text rest = {prefix, size};
    struct pc_text line;
    struct pc_text number;
    unsigned bid = 0;
    if (memchr(prefix, '\0', size))
        return 0;
    while (pc_take_content_line(&rest, &line)) {
        if (size >= PROFCONV_PROBE_SIZE && rest.length == 0)
            break;
        line = pc_text_trim(line);
        if (!take_last_number(&line, &number))
            return 0;
        if (memchr(line.bytes, ';', line.length))
            return 8;
        if (!take_last_number(&line, &number))
            bid = 4;
    }
    return bid;
}

/* Takes a \xNN that the writer could have made. Any other backslash is part of a name. */
static bool take_escape(struct pc_text *text, char *ret)
{
    struct pc_text rest = *text;
    uint8_t byte = 0;
    if (!pc_take_prefix(&rest, "\\x") || !pc_take_hex_byte(&rest, &byte) ||
        (byte > ' ' && byte < 0x7f && byte != ';' && byte != '#'))
        return false;
    *text = rest;
    *ret = (char)byte;
    return true;
}

static struct profconv_error *intern_name(struct pc_names *names, struct pc_text text, pc_name *ret)
{
    if (!memchr(text.bytes, '\\', text.length))
        return pc_names_intern_spelled(names, text, ret);
    PC_BUFFER(plain);
    while (text.length) {
        char byte = text.bytes[0];
        if (!take_escape(&text, &byte))
            text = pc_text_from(text, 1);
        pc_put_char(&plain, byte);
    }
    PC_TRY(pc_sink_check(&plain));
    return pc_names_intern(names, pc_buffer_text(&plain), ret);
}

static struct profconv_error *take_weight(struct pc_text *line, uint64_t *ret)
{
    struct pc_text number;
    if (!take_last_number(line, &number))
        return pc_error(MALFORMED, "the line does not end in a weight; write each as in "
                                   "\"main;work 12\", with any comment on a line of its own");
    struct pc_text digits = number;
    if (!pc_take_decimal(&digits, ret) ||
        (pc_take_prefix(&digits, ".") && !consists_of(digits, "0")))
        return pc_error(MALFORMED,
                        "the weight %.*s is not a whole number below 2^64; use another unit",
                        PC_QUOTE(number));
    struct pc_text before = *line;
    if (take_last_number(&before, &number))
        return pc_error(MALFORMED, "the line has more than one column of weights; keep one, or "
                                   "write the space before a name's number as \\x20");
    return NULL;
}

static struct profconv_error *read_stack(void *data, struct pc_text line)
{
    struct pc_call_stacks *stacks = data;
    uint64_t weight = 0;
    PC_TRY(take_weight(&line, &weight));
    pc_call_stack stack = PROFCONV_NO_STACK;
    /* Some tools end each frame with the separator, the last too. */
    while (line.length) {
        const char *end = memchr(line.bytes, ';', line.length);
        struct pc_text name = end ? pc_text_between(line.bytes, end) : line;
        line = pc_text_from(line, name.length + (end != NULL));
        struct pc_call_frame frame = {0};
        PC_TRY(intern_name(&stacks->names, pc_text_trim(name), &frame.function));
        PC_TRY(pc_call_stacks_push_new(stacks, frame, &stack));
    }
    return pc_call_stacks_weigh(stacks, stack, &weight, 1);
}

static struct profconv_error *read_folded(const struct profconv_session *session,
                                          struct profconv_source *source,
                                          const struct profconv_read_options *options,
                                          struct profconv_profile *into)
{
    (void)options;
    PC_TRY(profconv_stacks_add_unit(into, PC_SAMPLE_UNIT));
    PC_TRY(pc_read_profile_lines(session, source, read_stack, into->call_stacks));
    if (into->call_stacks->has_saturated)
        pc_warn_of_saturation(session, into->name);
    return NULL;
}

const struct profconv_format pc_format_folded = {
    .size = sizeof(struct profconv_format),
    .name = "folded",
    .description = "folded stacks, for flame graphs",
    .extensions = (const char *const[]){".folded", NULL},
    .kinds = PROFCONV_STACKS | PROFCONV_SAMPLES,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = read_folded,
    .write = pc_write_folded,
};
