/* perf prints the columns that it was asked for in a fixed order, and does not name them:
 *
 *     comm pid/tid [cpu] misc time: period event: data-address ip symbol (file) registers
 *     branches instruction physical-address page-sizes
 *
 * They are told apart by their punctuation and by the widths that they are padded to. */
#include "perf_script/line.h"

enum {
    LONGEST_COMMAND = 15,
    TASK_WIDTH = 5,
    PERIOD_WIDTH = 10,
    DATA_WIDTH = 16, /* and that of a command's name */
    ADDRESS_WIDTH = 17,
};

static const char record_mark[] = "PERF_RECORD_";
static const char inlined_mark[] = " (inlined)";

static bool is_hex(struct pc_text word, uint64_t *ret)
{
    (void)pc_take_prefix(&word, "0x");
    return pc_take_hex(&word, ret) && word.length == 0;
}

/* "12631.245939:" */
static bool is_time(struct pc_text word, uint64_t *ret)
{
    enum { NANOSECOND_DIGITS = 9 };
    uint64_t seconds = 0;
    uint64_t fraction = 0;
    if (!pc_take_decimal(&word, &seconds) || !pc_take_prefix(&word, "."))
        return false;
    size_t digits = word.length - 1;
    if (!pc_take_decimal(&word, &fraction) || !pc_text_is(word, ":"))
        return false;
    for (; digits < NANOSECOND_DIGITS; digits++)
        fraction *= 10;
    *ret = seconds * 1000000000 + fraction;
    return true;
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
static bool read_task(struct pc_text word, size_t width, struct pc_script_line *line)
{
    int32_t task = 0;
    if (!pc_take_task(&word, &task))
        return false;
    int32_t thread = task;
    bool is_pair = pc_take_prefix(&word, "/") && pc_take_task(&word, &thread);
    if (word.length || (!is_pair && (line->is_process || width >= PERIOD_WIDTH)))
        return false;
    line->task = task;
    line->thread = thread;
    line->is_process = is_pair;
    return true;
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
    const char *start;
    const char *command_end; /* NULL: every word so far may be of the command's name */
    bool is_past_task;
    struct pc_text after_event;
};

/* Where blanks have been squeezed out, it is known by the event that follows it. */
static bool is_period(struct pc_text word, size_t width, struct pc_text rest,
                      const struct progress *progress, struct pc_script_line *line)
{
    bool fills_first_column = width == DATA_WIDTH && rest.bytes == progress->start + DATA_WIDTH;
    uint64_t period = 0;
    if (line->event.length || line->period || fills_first_column ||
        !pc_take_decimal(&word, &period) || word.length)
        return false;
    if (width < PERIOD_WIDTH &&
        !(line->has_time && pc_take_word(&rest, &word) && pc_text_ends_with(word, ":")))
        return false;
    line->period = period;
    return true;
}

/* One of the words that come before the address. `rest` follows it. */
static void read_label(struct pc_text word, size_t width, struct pc_text rest,
                       struct progress *progress, struct pc_script_line *line)
{
    if (!line->has_time && is_time(word, &line->time)) {
        line->has_time = progress->is_past_task = true;
        /* What looked like an event was the end of the command's name. */
        if (progress->command_end == line->event.bytes)
            progress->command_end = NULL;
        line->event.length = 0;
    } else if (!line->event.length && word.length > 1 && pc_text_ends_with(word, ":")) {
        line->event = (struct pc_text){word.bytes, word.length - 1};
        progress->after_event = rest;
    } else if (is_cpu(word) || is_mode(word, rest)) {
        progress->is_past_task = true;
    } else if (!progress->is_past_task && read_task(word, width, line)) {
        progress->command_end = word.bytes;
    } else if (!is_period(word, width, rest, progress, line)) {
        return;
    }
    if (!progress->command_end)
        progress->command_end = word.bytes;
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
    struct progress progress = {.start = columns.bytes};
    bool starts_with_address = false;
    struct pc_text word;
    for (const char *start = rest.bytes; pc_take_word(&rest, &word); start = rest.bytes) {
        size_t width = (size_t)(rest.bytes - start);
        uint64_t address = 0;
        if (width >= ADDRESS_WIDTH && is_hex(word, &address)) {
            starts_with_address |= start == columns.bytes;
            line->has_address = true;
            line->number = address;
            progress.command_end = progress.command_end ? progress.command_end : word.bytes;
        } else if (!line->has_address) {
            line->may_be_data |= start == columns.bytes && width == DATA_WIDTH;
            read_label(word, width, rest, &progress, line);
        } else if (pc_text_starts_with(word, "ABI:")) {
            break; /* the last register's blank widens the column after it */
        }
    }
    line->command = pc_text_trim(
        pc_text_between(columns.bytes, progress.command_end ? progress.command_end : rest.bytes));
    if (line->has_address)
        return starts_with_address ? PC_LINE_ADDRESS : PC_LINE_COLUMNS;

    if (line->event.length && pc_take_word(&progress.after_event, &word)) {
        line->has_address = line->has_time && is_hex(word, &line->number);
        return line->has_time ? PC_LINE_COLUMNS : PC_LINE_UNREADABLE;
    }
    if (line->event.length || progress.is_past_task || is_lone_label(columns))
        return PC_LINE_COLUMNS;
    line->command.length = 0;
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

/* A command's name may begin with "#" as a comment does. Without call stacks it is padded. */
static bool is_padded_command(struct pc_text columns)
{
    return columns.length > DATA_WIDTH && columns.bytes[0] == ' ' &&
           columns.bytes[DATA_WIDTH - 1] != ' ' && columns.bytes[DATA_WIDTH] == ' ';
}

static bool has_command(struct pc_text columns, struct pc_script_line *line)
{
    return read_columns(columns, line) == PC_LINE_COLUMNS &&
           line->command.length <= LONGEST_COMMAND;
}

/* A mark that stands alone before a record has put it out of use. */
static bool is_record_of_command(struct pc_text columns, struct pc_text detail)
{
    struct pc_script_line line = {.task = PROFCONV_ANY_PROCESS};
    struct pc_script_record record;
    return pc_text_trim(columns).length > 1 && !pc_text_starts_with(columns, "#  ") &&
           has_command(columns, &line) && pc_script_record_parse(detail, &record);
}

static bool is_sample_of_command(struct pc_text columns, struct pc_script_line *line)
{
    if (!has_command(columns, line))
        return false;
    if (is_padded_command(columns))
        return line->has_address || line->has_time || line->branches.length;
    /* With call stacks it starts the line, which has no branches. */
    line->may_be_columns = columns.bytes[0] == '#' && !line->branches.length &&
                           (line->has_address || pc_text_ends_with(columns, " "));
    return false;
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
    const char *record = rest.length ? pc_find_in_line(content, record_mark) : NULL;
    uint64_t count = 0;

    /* What would follow the address is on a line of its own after a call stack. */
    if (content.length == 0 || (content.bytes == columns.bytes + 1 && pc_starts_trailer(content))) {
        line->kind = line->branches.length ? PC_LINE_BRANCHES : PC_LINE_BLANK;
    } else if (content.length > 1 && content.bytes[0] == '|' && pc_is_digit(content.bytes[1])) {
        line->kind = PC_LINE_COMMENT; /* "|12       code", from `-F srccode` */
    } else if (record) {
        line->detail = pc_text_between(record + strlen(record_mark),
                                       line->branches.bytes + line->branches.length);
        bool is_comment =
            content.bytes[0] == '#' &&
            !is_record_of_command(pc_text_between(columns.bytes, record), line->detail);
        line->kind = is_comment ? PC_LINE_COMMENT : PC_LINE_RECORD;
    } else if (content.bytes[0] == '#') {
        line->kind = is_sample_of_command(columns, line) ? PC_LINE_COLUMNS : PC_LINE_COMMENT;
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
    const char *branches = pc_find_branches(text);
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
