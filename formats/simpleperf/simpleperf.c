#include "simpleperf/simpleperf.h"

#include "encoding/file_end.h"
#include "model/address_counts/address_counts.h"
#include "registry.h"

enum list { RANGES, ADDRESSES, BRANCHES, LIST_COUNT };

static const struct {
    const char *plural, *separator, *shape;
} lists[LIST_COUNT] = {
    [RANGES] = {"ranges", "-", "FROM-TO:COUNT"},
    [ADDRESSES] = {"addresses", NULL, "ADDRESS:COUNT"},
    [BRANCHES] = {"branches", "->", "FROM->TO:COUNT"},
};

/* Above the bid of an unsymbolized profile, which starts alike. */
enum { BID = 40 };

static bool take_comment(struct pc_text *line)
{
    bool is_comment = pc_take_prefix(line, "//");
    *line = pc_text_trim(*line);
    return is_comment;
}

static bool parse_length(struct pc_text line, uint64_t *ret)
{
    return pc_take_decimal(&line, ret) && line.length == 0;
}

static bool parse_entry(struct pc_text line, enum list list, struct profconv_address_count *ret)
{
    if (!pc_take_hex(&line, &ret->from))
        return false;
    ret->to = ret->from;
    if (lists[list].separator &&
        !(pc_take_prefix(&line, lists[list].separator) && pc_take_hex(&line, &ret->to)))
        return false;
    return pc_take_prefix(&line, ":") && parse_length(line, &ret->count);
}

/* The first line that an unsymbolized profile could not have decides. */
static enum profconv_verdict examine_after_ranges(struct pc_text text, enum profconv_verdict at_end)
{
    struct pc_text line;
    struct profconv_address_count entry;
    uint64_t length = 0;
    enum list list = RANGES;
    while (length == 0 && list < BRANCHES) {
        list++;
        if (!pc_take_content_line(&text, &line))
            return at_end;
        if (!parse_length(pc_text_trim(line), &length))
            return PROFCONV_NO;
    }
    if (!pc_take_content_line(&text, &line))
        return at_end;
    line = pc_text_trim(line);
    bool fits = length ? parse_entry(line, list, &entry) : take_comment(&line);
    return fits ? PROFCONV_YES : PROFCONV_NO;
}

/* Text that is not whole still ends with a whole line. */
static enum profconv_verdict examine(struct pc_text text, bool is_whole)
{
    enum profconv_verdict at_end = is_whole ? PROFCONV_NO : PROFCONV_UNKNOWN;
    struct pc_text line = {0};
    struct profconv_address_count entry;
    uint64_t length = 0;
    bool has_comment = false;
    while (pc_take_content_line(&text, &line) && take_comment(&line))
        has_comment = true;
    if (!parse_length(pc_text_trim(line), &length))
        return PROFCONV_NO;
    for (uint64_t i = 0; i < length; i++) {
        if (!pc_take_content_line(&text, &line))
            return at_end;
        if (i == 0 && !parse_entry(pc_text_trim(line), RANGES, &entry))
            return PROFCONV_NO;
        if (has_comment)
            return PROFCONV_YES;
    }
    return examine_after_ranges(text, at_end);
}

static enum profconv_verdict examine_prefix(const char *prefix, size_t size, size_t size_asked_for)
{
    const char *newline = size < size_asked_for ? NULL : memrchr(prefix, '\n', size);
    struct pc_text text = {prefix, newline ? (size_t)(newline - prefix) : size};
    (void)pc_take_prefix(&text, PC_BYTE_ORDER_MARK);
    return examine(text, newline == NULL);
}

static unsigned probe(const void *prefix, size_t size)
{
    return examine_prefix(prefix, size, PROFCONV_PROBE_SIZE - strlen(PC_BYTE_ORDER_MARK)) ==
                   PROFCONV_YES
               ? BID
               : 0;
}

struct profconv_error *pc_is_simpleperf_text(struct profconv_source *source, bool *ret)
{
    enum profconv_verdict verdict = PROFCONV_UNKNOWN;
    for (size_t wanted = PROFCONV_PROBE_SIZE; verdict == PROFCONV_UNKNOWN; wanted *= 2) {
        const void *prefix = NULL;
        size_t size = 0;
        PC_TRY(profconv_source_peek(source, wanted, &prefix, &size));
        verdict = size ? examine_prefix(prefix, size, wanted) : PROFCONV_NO;
    }
    *ret = verdict == PROFCONV_YES;
    return NULL;
}

static struct profconv_error *read_expected_line(const struct profconv_session *session,
                                                 struct pc_line_reader *reader, struct pc_text *ret)
{
    PC_TRY(pc_read_profile_line(session, reader, ret));
    return ret->length ? NULL
                       : pc_line_error(reader, MALFORMED,
                                       "the file is cut short before the name of its binary; run "
                                       "`simpleperf inject` again");
}

/* `line` gives the list's length. It is replaced by the line after the list. */
static struct profconv_error *read_list(const struct profconv_session *session,
                                        struct pc_line_reader *reader, struct pc_text *line,
                                        enum list list, struct pc_pair_counts *into)
{
    uint64_t length = 0;
    if (!parse_length(*line, &length))
        return pc_line_error(reader, MALFORMED,
                             "expected the number of %s, not \"%.*s\"; each list must be as long "
                             "as the number above it says",
                             lists[list].plural, PC_QUOTE(*line));
    for (uint64_t i = 0; i < length; i++) {
        struct profconv_address_count entry;
        PC_TRY(read_expected_line(session, reader, line));
        if (!parse_entry(*line, list, &entry))
            return pc_line_error(
                reader, MALFORMED,
                "expected %s for number %" PRIu64 " of %" PRIu64 " %s, not \"%.*s\"",
                lists[list].shape, i + 1, length, lists[list].plural, PC_QUOTE(*line));
        PC_TRY(pc_count_pair(into, (struct pc_address_pair){entry.from, entry.to, PC_NO_CONTEXT},
                             entry.count));
    }
    return read_expected_line(session, reader, line);
}

/* "// build_id: 0x1a2b", which old releases leave out, and "// /system/bin/app". */
static struct profconv_error *read_binary_name(const struct profconv_session *session,
                                               struct pc_line_reader *reader, struct pc_text line,
                                               struct pc_counted_binary *ret)
{
    if (take_comment(&line) && pc_take_prefix(&line, "build_id: 0x")) {
        for (size_t i = 0; i < sizeof ret->build_id && line.length >= 2; i++) {
            if (!pc_take_hex_byte(&line, &ret->build_id[i]))
                return pc_line_error(reader, MALFORMED, "the build ID is not in hexadecimal");
        }
        PC_TRY(read_expected_line(session, reader, &line));
        if (!take_comment(&line))
            return pc_line_error(reader, MALFORMED, "expected \"// PATH\" after the build ID");
    }
    ret->path = line;
    return NULL;
}

static struct profconv_error *read_binary(const struct profconv_session *session,
                                          struct pc_line_reader *reader, struct pc_text line,
                                          struct pc_address_counts *into)
{
    PC_OWNED(address_counts) struct pc_address_counts *runs = NULL;
    PC_OWNED(address_counts) struct pc_address_counts *pointers = NULL;
    PC_TRY(pc_address_counts_create(&runs));
    PC_TRY(pc_address_counts_create(&pointers));
    pointers->form = PC_POINTERS;
    PC_TRY(read_list(session, reader, &line, RANGES, &runs->ranges));
    PC_TRY(read_list(session, reader, &line, ADDRESSES, &pointers->ranges));
    PC_TRY(read_list(session, reader, &line, BRANCHES, &runs->branches));
    if (!pc_text_starts_with(line, "//"))
        return pc_line_error(reader, MALFORMED,
                             "expected \"// PATH\" after the branches, not \"%.*s\"",
                             PC_QUOTE(line));
    struct pc_counted_binary binary = {0};
    PC_TRY(read_binary_name(session, reader, line, &binary));
    /* Beside ranges, the addresses are only where the same samples were taken. */
    return pc_address_counts_add_binary(
        session, into, &binary, runs->ranges.count || !pointers->ranges.count ? runs : pointers, 1);
}

static struct profconv_error *read_profile(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    (void)options;
    PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader reader = pc_line_reader_over(source);
    PC_TRY(pc_address_counts_create(&into->address_counts));
    for (;;) {
        struct pc_text line;
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_read_profile_line(session, &reader, &line));
        if (line.length == 0)
            return NULL;
        if (!take_comment(&line))
            PC_TRY(read_binary(session, &reader, line, into->address_counts));
    }
}

const struct profconv_format pc_format_simpleperf = {
    .size = sizeof(struct profconv_format),
    .name = "simpleperf",
    .description = "the text that Android's `simpleperf inject` writes",
    .kinds = PROFCONV_ADDRESS_COUNTS,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe,
    .read = read_profile,
};
