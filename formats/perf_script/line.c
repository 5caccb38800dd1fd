/* perf prints the columns that it was asked for in a fixed order, and does not name them:
 *
 *     comm pid/tid [cpu] misc time: period event: data-address ip symbol (file) registers
 *     branches instruction physical-address page-sizes
 *
 * They are told apart by their punctuation and by the widths that they are padded to. */
#include "perf_script/line.h"

enum {
    TASK_WIDTH = 5,
    PERIOD_WIDTH = 10,
    DATA_WIDTH = 16, /* and that of a command's name */
    ADDRESS_WIDTH = 17,
};

static const char record_mark[] = "PERF_RECORD_";
static const char inlined_mark[] = " (inlined)";

static bool is_separator(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_hex(struct pc_text word, uint64_t *ret)
{
    (void)pc_take_prefix(&word, "0x");
    return pc_take_hex(&word, ret) && word.length == 0;
}

bool pc_take_task(struct pc_text *text, int32_t *ret)
{
    struct pc_text rest = *text;
    bool is_negative = pc_take_prefix(&rest, "-");
    uint64_t number = 0;
    if (!pc_take_decimal(&rest, &number) || number > INT32_MAX)
        return false;
    *ret = is_negative ? -(int32_t)number : (int32_t)number;
    *text = rest;
    return true;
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

bool pc_take_branch(struct pc_text *text, struct profconv_branch *ret)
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
    while (rest.length && !is_separator(rest.bytes[0]))
        rest = pc_text_from(rest, 1);
    *text = rest;
    return true;
}

/* Where the first branch record begins, or the end of the line. */
static const char *find_branches(struct pc_text line)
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

/* "12631.245939:" */
static bool is_time(struct pc_text word)
{
    uint64_t number = 0;
    return pc_take_decimal(&word, &number) && pc_take_prefix(&word, ".") &&
           pc_take_decimal(&word, &number) && pc_text_is(word, ":");
}

/* "[003]" */
static bool is_cpu(struct pc_text word)
{
    uint64_t number = 0;
    return pc_take_prefix(&word, "[") && pc_take_decimal(&word, &number) && pc_text_is(word, "]");
}

/* "U     ", for a sample in user mode. */
static bool is_mode(struct pc_text word, struct pc_text rest)
{
    return word.length == 1 && strchr("KUHGg", word.bytes[0]) && pc_text_starts_with(rest, "     ");
}

bool pc_starts_trailer(struct pc_text text)
{
    struct pc_text word;
    uint64_t page_size = 0;
    if (!pc_take_word(&text, &word))
        return false;
    if (pc_take_decimal(&word, &page_size))
        return pc_text_is(word, "K") || pc_text_is(word, "M") || pc_text_is(word, "G");
    return pc_text_starts_with(word, "ABI:") || pc_text_is(word, "ilen:") ||
           pc_text_is(word, "insn:") || pc_text_is(word, "IPC:") || pc_text_is(word, "N/A");
}

/* "pid/tid", or a number that could be either. */
static void read_task(struct pc_text word, size_t width, struct pc_script_line *line)
{
    int32_t task = 0;
    int32_t thread = 0;
    if (!pc_take_task(&word, &task))
        return;
    bool is_pair = pc_take_prefix(&word, "/") && pc_take_task(&word, &thread);
    if (word.length == 0 && (is_pair || (!line->is_process && width < PERIOD_WIDTH))) {
        line->task = task;
        line->is_process = is_pair;
    }
}

/* Of a line without padding or labels: the first word, or the second if the first is a task. */
static void guess_address(struct pc_text columns, struct pc_script_line *line)
{
    struct pc_text first;
    struct pc_text second;
    if (!pc_take_word(&columns, &first))
        return;
    int32_t task = 0;
    struct pc_text digits = first;
    bool may_be_task = pc_take_task(&digits, &task) && (!digits.length || digits.bytes[0] == '/');
    if (may_be_task && pc_take_word(&columns, &second) && is_hex(second, &line->number)) {
        line->has_address = true;
        line->task = task;
    } else if (may_be_task || line->task == PROFCONV_ANY_PROCESS) {
        line->has_address = is_hex(first, &line->number);
        line->task = line->has_address ? PROFCONV_ANY_PROCESS : line->task;
    }
}

/* What the words of a line have shown so far. */
struct progress {
    bool is_past_task;
    struct pc_text after_event;
};

/* One of the words that come before the address. `rest` follows it. */
static void read_label(struct pc_text word, size_t width, struct pc_text rest,
                       struct progress *progress, struct pc_script_line *line)
{
    if (!line->has_time && is_time(word)) {
        line->has_time = progress->is_past_task = true;
        line->event.length = 0; /* it was the end of the command's name */
    } else if (!line->event.length && word.length > 1 && pc_text_ends_with(word, ":")) {
        line->event = (struct pc_text){word.bytes, word.length - 1};
        progress->after_event = rest;
    } else if (is_cpu(word) || is_mode(word, rest)) {
        progress->is_past_task = true;
    } else if (!progress->is_past_task) {
        read_task(word, width, line);
    }
}

/* perf puts one space after each label, and so after the last where a call stack follows. */
static bool is_lone_label(struct pc_text columns)
{
    struct pc_text content = pc_text_trim(columns);
    bool is_unindented = content.bytes == columns.bytes;
    return content.length < ADDRESS_WIDTH &&
           content.bytes + content.length + 1 == columns.bytes + columns.length &&
           (is_unindented || columns.length == ADDRESS_WIDTH || columns.length <= PERIOD_WIDTH + 1);
}

static enum pc_line_kind read_columns(struct pc_text columns, struct pc_script_line *line)
{
    struct pc_text rest = columns;
    struct progress progress = {0};
    bool starts_with_address = false;
    struct pc_text word;
    for (const char *start = rest.bytes; pc_take_word(&rest, &word); start = rest.bytes) {
        size_t width = (size_t)(rest.bytes - start);
        uint64_t address = 0;
        if (width >= ADDRESS_WIDTH && is_hex(word, &address)) {
            starts_with_address |= start == columns.bytes;
            line->has_address = true;
            line->number = address;
        } else if (!line->has_address) {
            line->may_be_data |= start == columns.bytes && width == DATA_WIDTH;
            read_label(word, width, rest, &progress, line);
        } else if (pc_text_starts_with(word, "ABI:")) {
            break; /* the last register's blank widens the column after it */
        }
    }
    if (line->has_address)
        return starts_with_address ? PC_LINE_ADDRESS : PC_LINE_COLUMNS;

    if (line->event.length && pc_take_word(&progress.after_event, &word)) {
        line->has_address = line->has_time && is_hex(word, &line->number);
        return line->has_time ? PC_LINE_COLUMNS : PC_LINE_UNREADABLE;
    }
    if (line->event.length || progress.is_past_task || is_lone_label(columns))
        return PC_LINE_COLUMNS;
    guess_address(columns, line);
    if (line->task != PROFCONV_ANY_PROCESS)
        return PC_LINE_COLUMNS;
    return line->has_address ? PC_LINE_ADDRESS : PC_LINE_UNREADABLE;
}

/* "  main.c:12" or "  libc.so.6[2724a]" */
static bool is_source_line(struct pc_text columns, struct pc_text content)
{
    if (content.bytes != columns.bytes + 2 || !pc_text_starts_with(columns, "  "))
        return false;
    struct pc_text word;
    (void)pc_take_word(&content, &word);
    bool is_location = pc_text_ends_with(word, "]") ||
                       (pc_text_find(word, ":") && pc_is_digit(word.bytes[word.length - 1]));
    (void)pc_take_prefix(&content, inlined_mark);
    return is_location && (content.length == 0 || pc_starts_trailer(content));
}

/* `-F srccode` prints "|12       code". A command's name may begin with "#" too, and is known by
 * the column that it is padded to. */
static bool is_comment(struct pc_text columns, struct pc_text content)
{
    struct pc_text rest = content;
    struct pc_text word;
    bool is_command = content.bytes > columns.bytes && pc_take_word(&rest, &word) && rest.length &&
                      rest.bytes == columns.bytes + DATA_WIDTH;
    return (content.bytes[0] == '#' && !is_command) ||
           (content.length > 1 && content.bytes[0] == '|' && pc_is_digit(content.bytes[1]));
}

/* Above a call stack, `-F pid,ip` prints a number too, but padded and followed by one space. */
static bool is_count(struct pc_text columns, uint64_t *ret)
{
    struct pc_text rest = columns;
    if (!pc_take_decimal(&rest, ret) || pc_text_trim(rest).length)
        return false;
    return !pc_text_is(rest, " ") || columns.length <= TASK_WIDTH;
}

/* A frame, or what `-F brstackinsn` prints: a symbol and a colon, and below it instructions, whose
 * addresses are padded with zeros. */
static bool read_indented(struct pc_text columns, struct pc_script_line *line)
{
    struct pc_text rest = pc_text_trim(columns);
    if (!pc_take_hex(&rest, &line->number) || (rest.length && !pc_is_blank(rest.bytes[0]))) {
        line->kind = PC_LINE_NAMED_BRANCHES;
        return pc_text_ends_with(columns, ":");
    }
    bool is_instruction = columns.bytes[1] != ' ' && rest.bytes == columns.bytes + ADDRESS_WIDTH &&
                          pc_text_starts_with(rest, "\t");
    line->kind = is_instruction ? PC_LINE_NAMED_BRANCHES : PC_LINE_FRAME;
    line->has_address = !is_instruction;
    line->is_inlined = pc_text_ends_with(rest, inlined_mark);
    line->detail = rest;
    return true;
}

static void classify(struct pc_text columns, struct pc_script_line *line)
{
    struct pc_text content = pc_text_trim(columns);
    struct pc_text rest = content;
    bool is_address = pc_take_hex(&rest, &line->number) && rest.length == 0;
    const char *record = rest.length ? pc_text_find(content, record_mark) : NULL;
    uint64_t count = 0;

    /* What would follow the address is on a line of its own after a call stack. */
    if (content.length == 0 || (content.bytes == columns.bytes + 1 && pc_starts_trailer(content))) {
        line->kind = line->branches.length ? PC_LINE_BRANCHES : PC_LINE_BLANK;
    } else if (is_comment(columns, content)) {
        line->kind = PC_LINE_COMMENT;
    } else if (record) {
        line->kind = PC_LINE_RECORD;
        line->detail = pc_text_between(record + strlen(record_mark),
                                       line->branches.bytes + line->branches.length);
    } else if (!line->branches.length && is_count(columns, &count)) {
        line->kind = PC_LINE_COUNT;
        line->number = count;
    } else if (is_address && rest.bytes == columns.bytes + columns.length) {
        line->kind = PC_LINE_ADDRESS;
        line->has_address = true;
        line->may_be_data = columns.length == DATA_WIDTH;
    } else if (is_source_line(columns, content)) {
        line->kind = PC_LINE_SOURCE;
        line->is_inlined = pc_text_find(content, inlined_mark) != NULL;
    } else if (!line->branches.length && pc_has_branch_flags(content)) {
        line->kind = PC_LINE_NAMED_BRANCHES;
    } else {
        line->kind = read_columns(columns, line);
        line->is_inlined = pc_text_ends_with(rest, inlined_mark);
        line->detail = rest;
    }
}

void pc_script_line_parse(struct pc_text text, struct pc_script_line *ret)
{
    const char *branches = find_branches(text);
    *ret = (struct pc_script_line){
        .task = PROFCONV_ANY_PROCESS,
        .branches = pc_text_between(branches, text.bytes + text.length),
    };
    struct pc_text columns = pc_text_between(text.bytes, branches);
    if (ret->branches.length && columns.length)
        columns.length--; /* the blank that belongs to the first record */
    if (!ret->branches.length && pc_text_starts_with(columns, "\t") && read_indented(columns, ret))
        return;
    classify(columns, ret);
    if (ret->kind == PC_LINE_COMMENT || ret->kind == PC_LINE_RECORD)
        ret->branches.length = 0;
    else if (ret->kind == PC_LINE_UNREADABLE && ret->branches.length)
        ret->kind = PC_LINE_COLUMNS; /* such as a command's name alone */
}
