/* A sample spans up to four parts, each of which may be missing: a count line, a line of columns,
 * one line a frame, and the branch records, which end the line of columns if there are no frames.
 */
#include "perf_script/parser.h"

#include "perf_script/line.h"

enum {
    SHORTEST_BRANCH = sizeof "0x0/0x0",
    SLASHES_OF_BRANCH = 5, /* "from/to/P/-/-/0" */
    FRAMES_AT_ONCE = 256,
};

struct parser {
    struct pc_parsed_chunk *out;
    struct pc_draft *draft;
    const struct pc_vector_parser *vector;
    bool all_flags;
    bool has_seen_tabs;  /* so a bare number of 16 columns is no frame */
    struct pc_text text; /* of the present line */
    uint64_t number;

    /* The sample so far. */
    struct profconv_sample sample;
    struct profconv_sample_details details;
    struct pc_sample_label label;
    struct pc_unreadable_line columns; /* its line of columns; the number is 0 for none */
    size_t first_frame;
    bool has_count, has_address;
    bool has_labels;       /* its columns are surely those of a sample */
    bool frames_are_sure;  /* otherwise each may be a sample's own address */
    bool frame_is_inlined; /* the last */
    size_t data_lines;     /* how many of the frames may be addresses of data */
};

void pc_parsed_chunk_deinit(struct pc_parsed_chunk *parsed)
{
    pc_draft_deinit(&parsed->draft);
    free(parsed->labels.items);
    free(parsed->changes.items);
    free(parsed->frame_details.items);
    free(parsed->unreadable.items);
    pc_arena_deinit(&parsed->build_ids);
}

static size_t frame_count(const struct parser *parser)
{
    return parser->draft->frames.count - parser->first_frame;
}

static void start_sample(struct parser *parser)
{
    parser->sample = (struct profconv_sample){.weight = 1, .pid = PROFCONV_ANY_PROCESS};
    parser->details = (struct profconv_sample_details){0};
    parser->label = (struct pc_sample_label){0};
    parser->columns.number = 0;
    parser->first_frame = parser->draft->frames.count;
    parser->has_count = parser->has_address = parser->has_labels = false;
    parser->frames_are_sure = false;
    parser->frame_is_inlined = false;
    parser->data_lines = 0;
}

static void drop_frames(struct parser *parser)
{
    struct pc_parsed_chunk *out = parser->out;
    parser->draft->frames.count = parser->first_frame;
    parser->frame_is_inlined = false;
    while (out->frame_details.count &&
           out->frame_details.items[out->frame_details.count - 1].frame >= parser->first_frame)
        out->frame_details.count--;
}

static struct profconv_error *push_sample(struct parser *parser)
{
    PC_TRY(pc_draft_add(parser->draft, &parser->sample, &parser->details));
    return pc_vector_append(&parser->out->labels, &parser->label, 1);
}

static struct profconv_error *finish_sample(struct parser *parser)
{
    parser->sample.stack_depth = (uint32_t)frame_count(parser);
    if (parser->sample.stack_depth)
        parser->sample.ip = parser->draft->frames.items[parser->first_frame];
    PC_TRY(push_sample(parser));
    start_sample(parser);
    return NULL;
}

static struct profconv_error *skip_line(struct parser *parser)
{
    return pc_vector_push(&parser->out->unreadable, {parser->number, parser->text});
}

static void skip_sample(struct parser *parser)
{
    pc_add_count(&parser->draft->unreadable_samples, parser->sample.weight);
    drop_frames(parser);
    start_sample(parser);
}

/* Ends a sample that has turned out to have no branches. A count alone waits for its sample. */
static struct profconv_error *close_sample(struct parser *parser)
{
    if (parser->frames_are_sure || parser->has_address || parser->has_labels)
        return finish_sample(parser);
    if (parser->columns.number) {
        PC_TRY(pc_vector_push(&parser->out->unreadable, parser->columns));
        start_sample(parser);
        return NULL;
    }
    if (frame_count(parser) == 0)
        return NULL;
    for (size_t i = parser->first_frame; i < parser->draft->frames.count; i++) {
        parser->sample.ip = parser->draft->frames.items[i];
        PC_TRY(push_sample(parser));
        parser->sample.weight = 1;
    }
    drop_frames(parser);
    start_sample(parser);
    return NULL;
}

/* At a frame that is indented as perf does it. The addresses above it were those of data. */
static void start_stack(struct parser *parser)
{
    if (!parser->frames_are_sure && parser->data_lines == frame_count(parser))
        drop_frames(parser);
    parser->data_lines = 0;
    parser->has_seen_tabs = parser->frames_are_sure = true;
    parser->has_address = false;
}

static struct profconv_error *add_frame(struct parser *parser, const struct pc_script_line *line)
{
    struct pc_draft *draft = parser->draft;
    /* perf repeats a frame for each function that is inlined at its address. */
    if (parser->frame_is_inlined && draft->frames.items[draft->frames.count - 1] == line->number)
        draft->frames.count--;
    parser->frame_is_inlined = line->is_inlined;
    parser->data_lines += line->may_be_data;
    if (line->detail.length && !parser->frame_is_inlined)
        PC_TRY(pc_vector_push(&parser->out->frame_details, {draft->frames.count, line->detail}));
    return pc_vector_push(&draft->frames, line->number);
}

static struct profconv_error *add_plain_frames(struct parser *parser, struct pc_text *rest)
{
    struct pc_draft *draft = parser->draft;
    PC_TRY(pc_vector_reserve(&draft->frames, FRAMES_AT_ONCE));
    size_t count = parser->vector->take_frames(rest, draft->frames.items + draft->frames.count,
                                               FRAMES_AT_ONCE);
    draft->frames.count += count;
    parser->number += count;
    if (count)
        start_stack(parser);
    return NULL;
}

static struct profconv_error *take_flagged_branches(struct parser *parser, struct pc_text *text,
                                                    struct profconv_branch *branches,
                                                    size_t *ret_count)
{
    struct pc_draft *draft = parser->draft;
    struct pc_text fields;
    for (*ret_count = 0; pc_take_branch(text, &branches[*ret_count], &fields); ++*ret_count)
        PC_TRY(pc_vector_push(&draft->branch_flags, pc_branch_flags(fields)));
    parser->details.branch_flags = draft->branch_flags.items;
    return NULL;
}

/* Other columns may follow the branches. After a damaged record the older
 * ones cannot be paired with the newer, and are left out. */
static struct profconv_error *add_branches(struct parser *parser, struct pc_text text)
{
    struct pc_draft *draft = parser->draft;
    PC_TRY(pc_vector_reserve(&draft->branches, text.length / SHORTEST_BRANCH + 2));
    struct profconv_branch *branches = draft->branches.items + draft->branches.count;
    struct pc_text all = text;
    struct pc_text fields;
    bool needs_flags = parser->all_flags;
    size_t count = parser->vector && !needs_flags
                       ? parser->vector->take_branches(&text, branches, &needs_flags)
                       : 0;
    for (; !needs_flags && text.length && pc_take_branch(&text, &branches[count], &fields); count++)
        needs_flags = pc_may_be_unusual_branch(fields);
    if (needs_flags) {
        text = all;
        PC_TRY(take_flagged_branches(parser, &text, branches, &count));
    }
    if (!parser->details.period)
        parser->details.period = pc_marked_period(all);
    bool is_damaged = pc_text_starts_with(pc_text_trim(text), "0x") ||
                      (pc_text_find(text, "/") && !pc_starts_trailer(text));
    if (count == 0 || is_damaged)
        PC_TRY(skip_line(parser));
    if (count == 0) {
        skip_sample(parser);
        return NULL;
    }
    draft->branches.count += count;
    parser->sample.branch_count = (uint32_t)count;
    return finish_sample(parser);
}

static struct profconv_error *add_record(struct parser *parser, struct pc_text text)
{
    struct pc_script_record record;
    if (!pc_script_record_parse(text, &record))
        return skip_line(parser);
    pc_add_count(&parser->draft->lost_samples, record.lost_samples);
    if (!record.is_change)
        return NULL;
    if (record.change.build_id.length)
        PC_TRY(pc_script_decode_build_id(&parser->out->build_ids, &record.change.build_id));
    return pc_vector_push(&parser->out->changes, {record.change, parser->draft->samples.count});
}

static struct profconv_error *add_columns(struct parser *parser, const struct pc_script_line *line)
{
    PC_TRY(close_sample(parser));
    parser->columns = (struct pc_unreadable_line){parser->number, parser->text};
    parser->has_address = line->has_address;
    parser->has_labels = line->has_time || (line->task != PROFCONV_ANY_PROCESS &&
                                            pc_text_ends_with(parser->text, " "));
    parser->sample.ip = line->has_address ? line->number : 0;
    parser->sample.pid = line->task;
    parser->label = (struct pc_sample_label){line->command, line->event, !line->is_process};
    parser->details = (struct profconv_sample_details){
        .period = line->period, .time = line->time, .tid = line->thread};
    return NULL;
}

/* An address alone is a frame if it continues a sample, or if branches follow on a line of their
 * own. Until that is known, it is kept among the frames. */
static struct profconv_error *add_address(struct parser *parser, const struct pc_script_line *line)
{
    if (line->branches.length)
        return add_columns(parser, line);
    /* `-F phys_addr` takes the place of the blank line after a call stack, even an empty one, and
     * `-F addr` that of the blank line before it. */
    bool ends_empty_stack = parser->columns.number && !frame_count(parser) && !line->detail.length;
    if (line->may_be_data && (parser->has_seen_tabs || ends_empty_stack)) {
        parser->sample.ip = 0;
        return close_sample(parser);
    }
    if (parser->has_address)
        PC_TRY(close_sample(parser));
    parser->frames_are_sure |= parser->columns.number != 0;
    return add_frame(parser, line);
}

/* `-F srcline` breaks a sample's line after its address, which is then no frame. */
static void add_source(struct parser *parser, const struct pc_script_line *line)
{
    parser->frame_is_inlined |= line->is_inlined && frame_count(parser);
    if (parser->frames_are_sure || frame_count(parser) != 1)
        return;
    parser->sample.ip = parser->draft->frames.items[parser->first_frame];
    parser->has_address = true;
    drop_frames(parser);
}

static struct profconv_error *add_line(struct parser *parser, const struct pc_script_line *line)
{
    switch (line->kind) {
    case PC_LINE_COMMENT:
    case PC_LINE_BRANCHES:
        return NULL;
    case PC_LINE_BLANK:
        return close_sample(parser);
    case PC_LINE_NAMED_BRANCHES:
        parser->out->has_named_branches = true;
        return close_sample(parser);
    case PC_LINE_RECORD:
        PC_TRY(close_sample(parser));
        return add_record(parser, line->detail);
    case PC_LINE_COUNT:
        PC_TRY(close_sample(parser));
        parser->sample.weight = line->number;
        parser->has_count = true;
        return NULL;
    case PC_LINE_COLUMNS:
        return add_columns(parser, line);
    case PC_LINE_ADDRESS:
        return add_address(parser, line);
    case PC_LINE_FRAME:
        start_stack(parser);
        return add_frame(parser, line);
    case PC_LINE_SOURCE:
        add_source(parser, line);
        return NULL;
    case PC_LINE_UNREADABLE:
        break;
    }
    /* It may have been the end of one sample or the middle, so nothing is carried across it. */
    PC_TRY(close_sample(parser));
    start_sample(parser);
    return skip_line(parser);
}

static size_t count_slashes(struct pc_text word)
{
    size_t count = 0;
    for (size_t i = 0; i < word.length; i++)
        count += word.bytes[i] == '/';
    return count;
}

/* It has all the fields that perf prints, or as many as the first. */
static bool last_branch_looks_whole(struct pc_text branches)
{
    struct pc_text first = {0};
    struct pc_text last = {0};
    (void)pc_take_word(&branches, &first);
    while (pc_take_word(&branches, &last))
        continue;
    if (last.length == 0)
        return count_slashes(first) >= SLASHES_OF_BRANCH;
    return count_slashes(last) >= pc_max(2, pc_min(count_slashes(first), SLASHES_OF_BRANCH));
}

static bool ends_with_number(struct pc_text text, uint64_t number)
{
    struct pc_text word = {0};
    while (pc_take_word(&text, &word))
        continue;
    uint64_t last = 0;
    return pc_take_hex(&word, &last) && word.length == 0 && last == number;
}

/* Whether a last line that lacks its newline looks finished all the same. */
static bool looks_whole(struct pc_text text, const struct pc_script_line *line)
{
    struct pc_script_record record;
    if (line->branches.length)
        return last_branch_looks_whole(line->branches) &&
               (!pc_marked_period(text) || pc_text_ends_with(text, " "));
    if (line->kind == PC_LINE_RECORD)
        return pc_script_record_parse(line->detail, &record);
    /* An address is padded on its left, so the front of one is narrower than its column. After
     * other columns that does not show, and only what follows it can tell. */
    if (line->has_address)
        return line->kind == PC_LINE_COLUMNS ? !ends_with_number(text, line->number)
                                             : text.length > 16;
    return line->kind == PC_LINE_COMMENT || line->kind == PC_LINE_SOURCE;
}

static struct profconv_error *end_in_cut(struct parser *parser)
{
    parser->out->ending = PC_ENDS_CUT;
    skip_sample(parser);
    return NULL;
}

static struct profconv_error *end_chunk(struct parser *parser, bool ends_with_newline)
{
    bool has_content = parser->has_address || frame_count(parser);
    bool expects_stack = parser->columns.number && parser->draft->frames.count;
    if (!has_content && (parser->has_count || expects_stack))
        return end_in_cut(parser);
    if (parser->frames_are_sure || (has_content && !ends_with_newline))
        parser->out->ending = PC_ENDS_BEFORE_BRANCHES;
    return close_sample(parser);
}

/* With a frame, or with what follows an empty stack. */
static bool starts_stack(struct pc_text lines)
{
    return pc_text_starts_with(lines, "\t") || pc_text_starts_with(lines, " 0x");
}

static struct profconv_error *parse_lines(struct parser *parser, struct pc_text rest)
{
    bool ends_with_newline = pc_text_ends_with(rest, "\n");
    struct pc_script_line plain = {.task = PROFCONV_ANY_PROCESS, .has_address = true};
    while (rest.length) {
        if (parser->vector && rest.bytes[0] == '\t' && !parser->frame_is_inlined &&
            !parser->data_lines)
            PC_TRY(add_plain_frames(parser, &rest));
        if (!pc_take_line(&rest, &parser->text))
            break;
        parser->number++;
        bool lacks_newline = rest.length == 0 && !ends_with_newline;
        if (parser->vector && !lacks_newline &&
            parser->vector->starts_plain_sample(parser->text, &plain.number)) {
            PC_TRY(add_columns(parser, &plain));
            PC_TRY(add_branches(parser, pc_text_from(parser->text, PC_ADDRESS_COLUMNS + 1)));
            continue;
        }
        struct pc_script_line line;
        pc_script_line_parse(parser->text, &line);
        if (line.may_be_columns && !frame_count(parser) && (line.has_time || starts_stack(rest)))
            line.kind = PC_LINE_COLUMNS;
        if (lacks_newline && line.kind == PC_LINE_BLANK)
            break;
        if (lacks_newline && !looks_whole(parser->text, &line))
            return end_in_cut(parser);
        PC_TRY(add_line(parser, &line));
        if (line.branches.length)
            PC_TRY(add_branches(parser, line.branches));
    }
    return end_chunk(parser, ends_with_newline);
}

struct profconv_error *pc_script_parse(const struct pc_chunk *chunk,
                                       const struct pc_vector_parser *vector, bool all_flags,
                                       struct pc_parsed_chunk *into)
{
    pc_draft_clear(&into->draft);
    pc_arena_deinit(&into->build_ids);
    into->labels.count = into->changes.count = 0;
    into->frame_details.count = into->unreadable.count = 0;
    into->has_named_branches = false;
    into->ending = PC_ENDS_WHOLE;

    struct parser parser = {.out = into,
                            .draft = &into->draft,
                            .vector = vector,
                            .all_flags = all_flags,
                            .number = chunk->first_line - 1};
    start_sample(&parser);
    PC_TRY(parse_lines(&parser, chunk->text));
    into->last_line = parser.number;
    return NULL;
}
