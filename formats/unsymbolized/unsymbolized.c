/* The unsymbolized profile: for each context, a counted list of ranges and one of branches. */
#include "encoding/file_end.h"
#include "model/address_counts/address_counts.h"
#include "registry.h"
#include "simpleperf/simpleperf.h"

struct list_syntax {
    const char *plural;
    const char *separator;
};

static const struct list_syntax range_list = {"ranges", "-"};
static const struct list_syntax branch_list = {"branches", "->"};

/* Stands in the place of a context. llvm-profgen stops at it, and so does not take these samples
 * for execution counts. */
static const char pointers_heading[] = "instruction pointers";

static bool is_at_end(struct pc_text rest)
{
    rest = pc_text_trim(rest);
    return rest.length == 0 || rest.bytes[0] == '#';
}

static bool parse_length(struct pc_text line, uint64_t *ret)
{
    return pc_take_decimal(&line, ret) && is_at_end(line);
}

static bool take_address(struct pc_text *text, uint64_t *ret)
{
    (void)pc_take_prefix(text, "0x");
    return pc_take_hex(text, ret);
}

static bool take_sign(struct pc_text *text, const char *sign)
{
    *text = pc_text_trim(*text);
    bool taken = pc_take_prefix(text, sign);
    *text = pc_text_trim(*text);
    return taken;
}

static bool parse_entry(struct pc_text line, const struct list_syntax *syntax,
                        struct profconv_address_count *ret)
{
    return take_address(&line, &ret->from) && take_sign(&line, syntax->separator) &&
           take_address(&line, &ret->to) && take_sign(&line, ":") &&
           pc_take_decimal(&line, &ret->count) && is_at_end(line);
}

static bool parse_context_line(struct pc_text line, struct pc_text *ret)
{
    if (!pc_take_prefix(&line, "["))
        return false;
    const char *end = memrchr(line.bytes, ']', line.length);
    if (!end || !is_at_end(pc_text_between(end + 1, line.bytes + line.length)))
        return false;
    *ret = pc_text_between(line.bytes, end);
    return true;
}

static bool is_pointers_heading(struct pc_text line)
{
    return pc_take_prefix(&line, pointers_heading) && is_at_end(line);
}

static bool take_trimmed_line(struct pc_text *text, struct pc_text *ret)
{
    if (!pc_take_content_line(text, ret))
        return false;
    *ret = pc_text_trim(*ret);
    return true;
}

static unsigned probe(const void *prefix, size_t size)
{
    struct pc_text text = {prefix, size};
    struct pc_text line;
    struct pc_text context;
    struct profconv_address_count entry;
    uint64_t length = 0;
    if (!take_trimmed_line(&text, &line))
        return 0;
    if ((parse_context_line(line, &context) || is_pointers_heading(line)) &&
        !take_trimmed_line(&text, &line))
        return 0;
    if (!parse_length(line, &length) || !take_trimmed_line(&text, &line))
        return 0;
    if (length)
        return parse_entry(line, &range_list, &entry) ? 28 : 0;
    if (!parse_length(line, &length))
        return 0;
    if (length == 0)
        return 12;
    return take_trimmed_line(&text, &line) && parse_entry(line, &branch_list, &entry) ? 28 : 0;
}

/* `line` is the list's first, which gives its length. */
static struct profconv_error *read_list(const struct profconv_session *session,
                                        struct pc_line_reader *reader, struct pc_text line,
                                        const struct list_syntax *syntax, uint64_t context,
                                        struct pc_address_counts *counts)
{
    struct pc_pair_counts *pairs = syntax == &range_list ? &counts->ranges : &counts->branches;
    uint64_t length = 0;
    if (line.length == 0)
        return pc_line_error(reader, MALFORMED, "the file is cut short before the number of %s",
                             syntax->plural);
    if (!parse_length(line, &length))
        return pc_line_error(reader, MALFORMED,
                             "expected the number of %s, not \"%.*s\"; each list must be as long "
                             "as the number above it says",
                             syntax->plural, PC_QUOTE(line));
    for (uint64_t i = 0; i < length; i++) {
        struct profconv_address_count entry;
        PC_TRY(pc_read_profile_line(session, reader, &line));
        if (line.length == 0)
            return pc_line_error(reader, MALFORMED,
                                 "the file is cut short after %" PRIu64 " of %" PRIu64 " %s", i,
                                 length, syntax->plural);
        if (!parse_entry(line, syntax, &entry))
            return pc_line_error(reader, MALFORMED,
                                 "expected FROM%sTO:COUNT for number %" PRIu64 " of %" PRIu64
                                 " %s, not \"%.*s\"",
                                 syntax->separator, i + 1, length, syntax->plural, PC_QUOTE(line));
        PC_TRY(pc_line_locate(reader, pc_address_counts_take(counts, pairs, context, entry)));
    }
    return NULL;
}

static struct profconv_error *read_block(const struct profconv_session *session,
                                         struct pc_line_reader *reader, struct pc_text line,
                                         struct pc_address_counts *counts)
{
    struct pc_text context_text = {0};
    uint64_t context = PC_NO_CONTEXT;
    uint64_t length = 0;
    if (parse_context_line(line, &context_text)) {
        PC_TRY(pc_line_locate(reader, pc_address_context_parse(counts, context_text, &context)));
        PC_TRY(pc_read_profile_line(session, reader, &line));
    } else if (is_pointers_heading(line)) {
        PC_TRY(pc_line_locate(reader, pc_address_counts_take_form(counts, PC_POINTERS)));
        PC_TRY(pc_read_profile_line(session, reader, &line));
    } else if (parse_length(line, &length)) {
        PC_TRY(pc_line_locate(reader, pc_address_counts_take_form(counts, PC_FLAT)));
    }
    PC_TRY(read_list(session, reader, line, &range_list, context, counts));
    PC_TRY(pc_read_profile_line(session, reader, &line));
    return read_list(session, reader, line, &branch_list, context, counts);
}

static struct profconv_error *read_profile(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    bool is_simpleperf = false;
    PC_TRY(pc_is_simpleperf_text(source, &is_simpleperf));
    if (is_simpleperf)
        return pc_format_simpleperf.read(session, source, options, into);
    PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader reader = pc_line_reader_over(source);
    PC_TRY(pc_address_counts_create(&into->address_counts));
    for (;;) {
        struct pc_text line;
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_read_profile_line(session, &reader, &line));
        if (line.length == 0)
            return NULL;
        PC_TRY(read_block(session, &reader, line, into->address_counts));
    }
}

static void put_list(struct profconv_sink *sink, size_t indent, const struct list_syntax *syntax,
                     const struct profconv_address_count *entries, size_t count)
{
    pc_put_repeated(sink, ' ', indent);
    pc_put_decimal(sink, count);
    pc_put_char(sink, '\n');
    for (size_t i = 0; i < count; i++) {
        pc_put_repeated(sink, ' ', indent);
        pc_put_hex(sink, entries[i].from);
        pc_put_string(sink, syntax->separator);
        pc_put_hex(sink, entries[i].to);
        pc_put_char(sink, ':');
        pc_put_decimal(sink, entries[i].count);
        pc_put_char(sink, '\n');
    }
}

static struct profconv_error *put_block(void *sink, const struct profconv_address_block *block)
{
    if (block->holds_pointers)
        pc_printf(sink, "%s\n", pointers_heading);
    if (block->context) {
        pc_put_char(sink, '[');
        pc_put_string(sink, block->context);
        pc_put_string(sink, "]\n");
    }
    size_t indent = block->context ? 2 : 0;
    put_list(sink, indent, &range_list, block->ranges, block->range_count);
    put_list(sink, indent, &branch_list, block->branches, block->branch_count);
    return pc_sink_check(sink);
}

static struct profconv_error *write_profile(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    (void)session;
    (void)options;
    const struct pc_address_counts *counts = from->address_counts;
    if (!pc_form_has_contexts(counts->form) && counts->by_binary.count == 0 &&
        counts->ranges.count == 0 && counts->branches.count == 0)
        return put_block(sink, &(struct profconv_address_block){0});
    return profconv_address_counts_visit(from, put_block, sink);
}

const struct profconv_format pc_format_unsymbolized = {
    .size = sizeof(struct profconv_format),
    .name = "unsymbolized",
    .description = "counts of address ranges and branches, as text",
    .extensions = (const char *const[]){".unsym", NULL},
    .kinds = PROFCONV_ADDRESS_COUNTS,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = read_profile,
    .write = write_profile,
};
