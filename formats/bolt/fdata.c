/* BOLT's .fdata: a few headings, and then one code count on each line. A location is a digit for
 * its type, a name, and a hexadecimal offset. */
#include "encoding/file_end.h"
#include "model/code_counts/code_counts.h"
#include "model/saturation.h"
#include "registry.h"
#include "support/io/sink.h"

static const char translated_heading[] = "boltedcollection";
static const char samples_heading[] = "no_lbr";

/* The digit is 0 for an address, and 1 or 2 for a symbol. Those of a memory access are 3 higher. */
enum { ACCESS_TYPES = 3 };

struct spelled_location {
    struct pc_text name; /* with its backslashes */
    uint64_t type, offset;
};

struct spelled_count {
    enum profconv_code_event event;
    struct spelled_location from, to;
    uint64_t count, mispredicted;
};

static bool take_field(struct pc_text *line, bool (*take)(struct pc_text *, uint64_t *),
                       uint64_t *ret)
{
    struct pc_text word;
    return pc_take_word(line, &word) && take(&word, ret) && word.length == 0;
}

static bool take_name(struct pc_text *line, struct pc_text *ret)
{
    *line = pc_text_trim(*line);
    size_t length = 0;
    for (; length < line->length && !pc_is_blank(line->bytes[length]); length++)
        length += line->bytes[length] == '\\' && length + 1 < line->length;
    *ret = (struct pc_text){line->bytes, length};
    *line = pc_text_from(*line, length);
    return length && !memchr(ret->bytes, '\0', length);
}

static bool take_location(struct pc_text *line, struct spelled_location *ret)
{
    return take_field(line, pc_take_decimal, &ret->type) && ret->type / ACCESS_TYPES <= 1 &&
           take_name(line, &ret->name) && take_field(line, pc_take_hex, &ret->offset);
}

static bool is_at_end(struct pc_text rest)
{
    struct pc_text word;
    return !pc_take_word(&rest, &word) || word.bytes[0] == '#';
}

static bool parse_count(struct pc_text line, bool has_samples, struct spelled_count *ret)
{
    *ret =
        (struct spelled_count){.event = has_samples ? PROFCONV_CODE_SAMPLE : PROFCONV_CODE_BRANCH};
    if (!take_location(&line, &ret->from))
        return false;
    if (ret->from.type >= ACCESS_TYPES)
        ret->event = PROFCONV_CODE_ACCESS;
    ret->to = ret->from;
    if (ret->event != PROFCONV_CODE_SAMPLE && !take_location(&line, &ret->to))
        return false;
    return ret->from.type / ACCESS_TYPES == ret->to.type / ACCESS_TYPES &&
           (ret->event != PROFCONV_CODE_BRANCH ||
            take_field(&line, pc_take_decimal, &ret->mispredicted)) &&
           take_field(&line, pc_take_decimal, &ret->count) && is_at_end(line);
}

/* Names of events may follow no_lbr. They are not kept. */
static bool parse_heading(struct pc_text line, struct pc_code_form *form)
{
    struct pc_text word = {0};
    (void)pc_take_word(&line, &word);
    bool is_translated = pc_text_is(word, translated_heading) && is_at_end(line);
    bool has_samples = pc_text_is(word, samples_heading);
    form->is_translated |= is_translated;
    form->has_samples |= has_samples;
    return is_translated || has_samples;
}

static unsigned probe(const void *prefix, size_t size)
{
    struct pc_text text = {prefix, size};
    struct pc_text line;
    struct pc_code_form form = {0};
    struct spelled_count count;
    if (!pc_take_content_line(&text, &line))
        return 0;
    return parse_heading(line, &form) || parse_count(line, false, &count) ? 30 : 0;
}

static struct profconv_error *intern_location(struct pc_code_counts *counts,
                                              struct spelled_location spelled,
                                              struct pc_code_location *ret)
{
    PC_BUFFER(plain);
    struct pc_text name = spelled.name;
    if (memchr(name.bytes, '\\', name.length)) {
        for (size_t i = 0; i < name.length; i++) {
            i += name.bytes[i] == '\\' && i + 1 < name.length;
            pc_put_char(&plain, name.bytes[i]);
        }
        PC_TRY(pc_sink_check(&plain));
        name = pc_buffer_text(&plain);
    }
    *ret = (struct pc_code_location){.offset = spelled.offset,
                                     .is_symbol = spelled.type % ACCESS_TYPES != 0};
    return pc_names_intern(&counts->names, name, &ret->name);
}

/* A heading may come again, as in files that were joined, if it says nothing new. */
static struct profconv_error *read_line(void *data, struct pc_text line)
{
    struct pc_code_counts *counts = data;
    struct pc_code_form form = counts->form;
    struct spelled_count spelled;
    if (parse_count(line, form.has_samples, &spelled)) {
        struct pc_code_count count = {
            {.event = spelled.event}, spelled.count, spelled.mispredicted};
        PC_TRY(intern_location(counts, spelled.from, &count.key.from));
        PC_TRY(intern_location(counts, spelled.to, &count.key.to));
        return pc_code_counts_add(counts, count, 1);
    }
    if (parse_heading(line, &form))
        return pc_error_prefix(pc_code_counts_take_form(counts, form),
                               "two profiles were joined here, and ");
    return pc_error(MALFORMED, "expected %s, not \"%.*s\"",
                    form.has_samples
                        ? "a sample such as \"1 main 2c 90\" (function, offset, count)"
                        : "a branch such as \"1 main 2c 1 work 0 3 90\" (source, target, "
                          "mispredictions, count)",
                    PC_QUOTE(line));
}

static struct profconv_error *read_profile(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_code_counts_create(&into->code_counts));
    PC_TRY(pc_read_profile_lines(session, source, read_line, into->code_counts));
    if (into->code_counts->has_saturated)
        pc_warn_of_saturation(session, profconv_source_name(source));
    return NULL;
}

static void put_location(struct profconv_sink *sink, const struct profconv_code_count *count,
                         struct profconv_code_location location)
{
    pc_put_decimal(sink,
                   (count->event == PROFCONV_CODE_ACCESS ? ACCESS_TYPES : 0U) + location.is_symbol);
    pc_put_char(sink, ' ');
    for (const char *rest = location.name; *rest;) {
        size_t plain = strcspn(rest, " \t\r\\");
        pc_put(sink, rest, plain);
        rest += plain;
        if (*rest)
            pc_printf(sink, "\\%c", *rest++);
    }
    pc_put_char(sink, ' ');
    pc_put_hex(sink, location.offset);
    pc_put_char(sink, ' ');
}

static struct profconv_error *put_count(void *sink, const struct profconv_code_count *count)
{
    put_location(sink, count, count->from);
    if (count->event != PROFCONV_CODE_SAMPLE)
        put_location(sink, count, count->to);
    if (count->event == PROFCONV_CODE_BRANCH) {
        pc_put_decimal(sink, count->mispredicted);
        pc_put_char(sink, ' ');
    }
    pc_put_decimal(sink, count->count);
    pc_put_char(sink, '\n');
    return NULL;
}

static struct profconv_error *write_profile(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    (void)options;
    PC_TRY(pc_check_cancelled(session));
    if (from->code_counts->form.is_translated)
        pc_printf(sink, "%s\n", translated_heading);
    if (from->code_counts->form.has_samples)
        pc_printf(sink, "%s\n", samples_heading);
    return profconv_code_counts_visit(from, put_count, sink);
}

const struct profconv_format pc_format_bolt = {
    .size = sizeof(struct profconv_format),
    .name = "bolt",
    .description = "branches or samples by function and offset, as text for llvm-bolt",
    .extensions = (const char *const[]){".fdata", NULL},
    .kinds = PROFCONV_CODE_COUNTS,
    .flags = PROFCONV_FORMAT_FOR_COMPILERS | PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = read_profile,
    .write = write_profile,
};
