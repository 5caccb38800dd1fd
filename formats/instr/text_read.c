/* Recognizing and reading the text form, which has one item on each line. */
#include "encoding/file_end.h"
#include "instr/text.h"
#include "registry.h"

#include <strings.h>

static const struct flag_line {
    const char *text;
    unsigned sets, clears;
} flag_lines[] = {
    {":fe", 0, 0},
    {":ir", PROFCONV_COUNTERS_IR, 0},
    {":csir", PROFCONV_COUNTERS_IR | PROFCONV_COUNTERS_CONTEXT_SENSITIVE, 0},
    {":entry_first", PROFCONV_COUNTERS_ENTRY_FIRST, 0},
    {":not_entry_first", 0, PROFCONV_COUNTERS_ENTRY_FIRST},
    {":instrument_loop_entries", PROFCONV_COUNTERS_LOOP_ENTRIES, 0},
    {":single_byte_coverage", PROFCONV_COUNTERS_BYTE_COVERAGE, 0},
    {":temporal_prof_traces", PROFCONV_COUNTERS_TEMPORAL, 0},
};

struct parser {
    const struct profconv_session *session;
    struct pc_line_reader lines;
    struct pc_text line; /* the next one to use; empty at the end */
    struct pc_counters *into;

    /* A record's arrays grow here as their lines arrive, since a stated length may be false. */
    PC_VECTOR(uint64_t) counts;
    PC_VECTOR(uint8_t) bitmap;
    struct site_list {
        struct profconv_value_site *items;
        size_t count, capacity;
    } sites[PROFCONV_VALUE_KINDS];
};

static void parser_deinit(struct parser *parser)
{
    pc_line_reader_deinit(&parser->lines);
    free(parser->counts.items);
    free(parser->bitmap.items);
    for (size_t kind = 0; kind < PROFCONV_VALUE_KINDS; kind++)
        free(parser->sites[kind].items);
}

static struct profconv_error *advance(struct parser *parser)
{
    return pc_read_profile_line(parser->session, &parser->lines, &parser->line);
}

static struct profconv_error *expected(const struct parser *parser, const char *what)
{
    if (parser->line.length == 0)
        return pc_line_error(&parser->lines, MALFORMED, "truncated: the file ends before %s", what);
    return pc_line_error(&parser->lines, MALFORMED, "expected %s, not '%.*s'", what,
                         PC_QUOTE(parser->line));
}

static struct profconv_error *take_number(struct parser *parser, const char *what, uint64_t least,
                                          uint64_t most, uint64_t *ret)
{
    if (!pc_proftext_number(parser->line, ret) || *ret < least || *ret > most)
        return expected(parser, what);
    return advance(parser);
}

static struct profconv_error *take_u64(struct parser *parser, const char *what, uint64_t *ret)
{
    return take_number(parser, what, 0, UINT64_MAX, ret);
}

static struct profconv_error *add_symbol(struct parser *parser, struct pc_text name, bool is_vtable,
                                         uint64_t *ret_guid)
{
    *ret_guid = profconv_guid(name.bytes, name.length);
    return pc_counters_add_symbol(parser->into,
                                  (struct pc_counter_symbol){*ret_guid, name, is_vtable});
}

static struct profconv_error *read_trace(struct parser *parser)
{
    uint64_t weight = 0;
    struct pc_temporal_trace *trace = NULL;
    PC_TRY(take_u64(parser, "a trace's weight", &weight));
    if (parser->line.length == 0)
        return expected(parser, "a trace's function names");
    PC_TRY(pc_temporal_traces_add(&parser->into->traces, weight, &trace));
    for (struct pc_text rest = parser->line; rest.length;) {
        const char *comma = memchr(rest.bytes, ',', rest.length);
        struct pc_text name = comma ? pc_text_between(rest.bytes, comma) : rest;
        rest = pc_text_from(rest, name.length + (comma != NULL));
        name = pc_text_trim(name);
        if (name.length == 0)
            continue;
        uint64_t guid = 0;
        PC_TRY(add_symbol(parser, name, false, &guid));
        PC_TRY(pc_vector_push(&trace->guids, guid));
    }
    return advance(parser);
}

static struct profconv_error *read_traces(struct parser *parser)
{
    uint64_t count = 0;
    uint64_t seen = 0;
    PC_TRY(take_u64(parser, "the number of traces", &count));
    PC_TRY(take_u64(parser, "the size of the stream of traces", &seen));
    pc_add_count(&parser->into->traces.seen, seen);
    for (size_t i = 0; i < count; i++)
        PC_TRY(read_trace(parser));
    return NULL;
}

static const struct flag_line *find_flag(struct pc_text line)
{
    for (size_t i = 0; i < PC_COUNT_OF(flag_lines); i++) {
        if (strlen(flag_lines[i].text) == line.length &&
            strncasecmp(flag_lines[i].text, line.bytes, line.length) == 0)
            return &flag_lines[i];
    }
    return NULL;
}

static const char *nearest_flag(struct pc_text line)
{
    struct pc_suggestion suggestion = {.typed = line};
    for (size_t i = 0; i < PC_COUNT_OF(flag_lines); i++)
        pc_suggestion_offer(&suggestion, flag_lines[i].text);
    return suggestion.best;
}

static struct profconv_error *read_flags(struct parser *parser)
{
    while (pc_text_starts_with(parser->line, ":")) {
        const struct flag_line *flag = find_flag(parser->line);
        if (!flag) {
            const char *nearest = nearest_flag(parser->line);
            return pc_line_error(&parser->lines, MALFORMED, "unknown flag '%.*s'; did you mean %s?",
                                 PC_QUOTE(parser->line), nearest ? nearest : ":ir or :fe");
        }
        parser->into->flags = (parser->into->flags | flag->sets) & ~flag->clears;
        PC_TRY(advance(parser));
        if (flag->sets == PROFCONV_COUNTERS_TEMPORAL)
            PC_TRY(read_traces(parser));
    }
    return NULL;
}

static struct profconv_error *read_counts(struct parser *parser, struct pc_counter_record *record)
{
    uint64_t count = 0;
    PC_TRY(take_number(parser, "the number of counters, 1 or more", 1, UINT32_MAX, &count));
    for (parser->counts.count = 0; parser->counts.count < count;) {
        uint64_t value = 0;
        PC_TRY(take_u64(parser, "a counter's value", &value));
        PC_TRY(pc_vector_push(&parser->counts, value));
    }
    record->count_count = (uint32_t)count;
    return pc_arena_copy(&parser->into->arena, &record->counts, parser->counts.items, count);
}

static struct profconv_error *read_bitmap(struct parser *parser, struct pc_counter_record *record)
{
    /* Swift's function names start with "$" too. */
    struct pc_text rest = parser->line;
    uint64_t size = 0;
    if (!pc_take_prefix(&rest, "$") || !pc_proftext_number(pc_text_trim(rest), &size))
        return NULL;
    if (size > UINT32_MAX)
        return expected(parser, "the number of bitmap bytes");
    PC_TRY(advance(parser));
    for (parser->bitmap.count = 0; parser->bitmap.count < size;) {
        uint64_t byte = 0;
        PC_TRY(take_number(parser, "a bitmap byte", 0, UINT8_MAX, &byte));
        PC_TRY(pc_vector_push(&parser->bitmap, (uint8_t)byte));
    }
    record->bitmap_size = (uint32_t)size;
    return pc_arena_copy(&parser->into->arena, &record->bitmap, parser->bitmap.items, size);
}

static struct profconv_error *read_value(struct parser *parser, uint64_t kind,
                                         struct profconv_value *ret)
{
    struct pc_text line = parser->line;
    const char *what = kind == PROFCONV_MEMORY_SIZES ? "SIZE:COUNT" : "NAME:COUNT";
    const char *colon = memrchr(line.bytes, ':', line.length);
    if (!colon || colon == line.bytes)
        return expected(parser, what);
    struct pc_text value = pc_text_trim(pc_text_between(line.bytes, colon));
    struct pc_text count = pc_text_trim(pc_text_between(colon + 1, line.bytes + line.length));
    *ret = (struct profconv_value){0};
    if (!pc_proftext_number(count, &ret->count) ||
        (kind == PROFCONV_MEMORY_SIZES && !pc_proftext_number(value, &ret->value)))
        return expected(parser, what);
    if (kind != PROFCONV_MEMORY_SIZES && !pc_text_is(value, PC_EXTERNAL_SYMBOL))
        PC_TRY(add_symbol(parser, value, kind == PROFCONV_VTABLES, &ret->value));
    return advance(parser);
}

static struct profconv_error *read_site(struct parser *parser, uint64_t kind)
{
    struct profconv_value values[PROFCONV_MAX_SITE_VALUES];
    struct profconv_value_site site = {0};
    PC_TRY(take_number(parser, "the number of a site's values, at most 255", 0,
                       PROFCONV_MAX_SITE_VALUES, &site.value_count));
    for (size_t i = 0; i < site.value_count; i++)
        PC_TRY(read_value(parser, kind, &values[i]));
    PC_TRY(pc_arena_copy(&parser->into->arena, &site.values, values, site.value_count));
    return pc_vector_push(&parser->sites[kind], site);
}

static struct profconv_error *read_kind(struct parser *parser, struct pc_counter_record *record)
{
    uint64_t kind = 0;
    uint64_t site_count = 0;
    if (!pc_proftext_number(parser->line, &kind) || kind >= PROFCONV_VALUE_KINDS ||
        record->site_counts[kind])
        return expected(parser, "a value kind from 0 to 2 that the function has not had yet");
    PC_TRY(advance(parser));
    PC_TRY(take_number(parser, "the number of value sites", 0, UINT32_MAX, &site_count));
    for (parser->sites[kind].count = 0; parser->sites[kind].count < site_count;)
        PC_TRY(read_site(parser, kind));
    record->site_counts[kind] = (uint32_t)site_count;
    return NULL;
}

static struct profconv_error *read_values(struct parser *parser, struct pc_counter_record *record)
{
    uint64_t kind_count = 0;
    if (!pc_proftext_number(parser->line, &kind_count))
        return NULL;
    PC_TRY(take_number(parser, "a name, or 1 to 3 value kinds after the last counter", 1,
                       PROFCONV_VALUE_KINDS, &kind_count));
    for (size_t i = 0; i < kind_count; i++)
        PC_TRY(read_kind(parser, record));
    size_t site_count = pc_sites_before(record, PROFCONV_VALUE_KINDS);
    if (site_count)
        PC_TRY(pc_arena_new(&parser->into->arena, &record->sites, site_count));
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            *pc_record_site(record, kind, i) = parser->sites[kind].items[i];
    }
    return NULL;
}

static struct profconv_error *read_record(struct parser *parser)
{
    struct pc_counter_record record = {.name = parser->line};
    if (find_flag(record.name))
        return pc_line_error(&parser->lines, MALFORMED,
                             "the flag %.*s must come before the first function; to join files, "
                             "merge them",
                             PC_QUOTE(record.name));
    record.key.guid = profconv_guid(record.name.bytes, record.name.length);
    PC_TRY(pc_arena_copy_text(&parser->into->arena, record.name.bytes, record.name.length,
                              &record.name.bytes));
    PC_TRY(advance(parser));
    PC_TRY(take_u64(parser, "a function's hash", &record.key.hash));
    PC_TRY(read_counts(parser, &record));
    PC_TRY(read_bitmap(parser, &record));
    PC_TRY(read_values(parser, &record));
    return pc_vector_push(&parser->into->records, record);
}

static struct profconv_error *read_proftext(const struct profconv_session *session,
                                            struct profconv_source *source,
                                            const struct profconv_read_options *options,
                                            struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_counters_create(&into->counters));
    PC_TRY(pc_counters_set_origin(into->counters, profconv_source_name(source)));
    PC_CLEANUP(parser_deinit) struct parser parser = {
        .session = session,
        .lines = pc_line_reader_over(source),
        .into = into->counters,
    };
    PC_TRY(advance(&parser));
    PC_TRY(read_flags(&parser));
    while (parser.line.length)
        PC_TRY(read_record(&parser));
    return pc_counters_settle(session, into->counters);
}

/* A flag, or else a name over a hash, a number of counters and the first of them. */
static unsigned probe(const void *prefix, size_t size)
{
    struct pc_text text = {prefix, size};
    struct pc_text line;
    uint64_t number = 0;
    if (!pc_take_content_line(&text, &line))
        return 0;
    line = pc_text_trim(line);
    if (pc_text_starts_with(line, ":"))
        return find_flag(line) || nearest_flag(line) ? 30 : 0;
    if (pc_proftext_number(line, &number))
        return 0;
    for (int i = 0; i < 3; i++) {
        if (!pc_take_content_line(&text, &line) ||
            !pc_proftext_number(pc_text_trim(line), &number) || (i == 1 && number == 0))
            return 0;
    }
    return 26;
}

const struct profconv_format pc_format_proftext = {
    .size = sizeof(struct profconv_format),
    .name = "proftext",
    .description = "instrumentation profile as text",
    .extensions = (const char *const[]){".proftext", ".txt", NULL},
    .kinds = PROFCONV_COUNTERS,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = read_proftext,
    .write = pc_proftext_write,
};
