/* Writing the text form. */
#include "encoding/losses.h"
#include "instr/text.h"
#include "support/io/batched_output.h"
#include "support/io/sink.h"
#include "support/io/source.h"

#include <stdatomic.h>

struct writer {
    const struct pc_counters *counters;
    struct profconv_sink *sink;
    bool sorts_values;
    bool names_vtables;
    bool names_all_functions; /* not only those that have a record */
    bool has_lost_guids;
};

struct writing {
    struct writer settings;
    const struct pc_counter_record **records;
    atomic_bool has_lost_guids;
};

static inline void put_line(struct profconv_sink *sink, const char *caption, uint64_t number)
{
    pc_put_string(sink, caption);
    pc_put_decimal(sink, number);
    pc_put_char(sink, '\n');
}

static void put_symbol(struct writer *writer, unsigned kind, uint64_t guid, const char *fallback)
{
    struct pc_text name = pc_counters_name(writer->counters, guid);
    bool is_wanted = kind == PROFCONV_VTABLES ? writer->names_vtables
                                              : writer->names_all_functions ||
                                                    pc_counters_find_name(writer->counters, guid);
    writer->has_lost_guids |= is_wanted && guid && !name.bytes;
    pc_put_text(writer->sink, is_wanted && name.bytes ? name : pc_text_of(fallback));
}

static void put_site(struct writer *writer, unsigned kind, const struct profconv_value_site *site)
{
    struct profconv_value sorted[PROFCONV_MAX_SITE_VALUES];
    pc_site_sorted(site, PC_BY_FALLING_COUNT, sorted);
    const struct profconv_value *values = writer->sorts_values ? sorted : site->values;
    put_line(writer->sink, "", site->value_count);
    for (size_t i = 0; i < site->value_count; i++) {
        if (kind == PROFCONV_MEMORY_SIZES)
            pc_put_decimal(writer->sink, values[i].value);
        else
            put_symbol(writer, kind, values[i].value, PC_EXTERNAL_SYMBOL);
        put_line(writer->sink, ":", values[i].count);
    }
}

static void put_values(struct writer *writer, const struct pc_counter_record *record)
{
    static const char *const captions[PROFCONV_VALUE_KINDS] = {
        [PROFCONV_CALL_TARGETS] = "# ValueKind = IPVK_IndirectCallTarget:\n",
        [PROFCONV_MEMORY_SIZES] = "# ValueKind = IPVK_MemOPSize:\n",
        [PROFCONV_VTABLES] = "# ValueKind = IPVK_VTableTarget:\n",
    };
    put_line(writer->sink, "# Num Value Kinds:\n", pc_record_kind_count(record));
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        if (record->site_counts[kind] == 0)
            continue;
        put_line(writer->sink, captions[kind], kind);
        put_line(writer->sink, "# NumValueSites:\n", record->site_counts[kind]);
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            put_site(writer, kind, pc_record_site(record, kind, i));
    }
}

static void put_bitmap(const struct pc_counter_record *record, struct profconv_sink *sink)
{
    put_line(sink, "# Num Bitmap Bytes:\n$", record->bitmap_size);
    pc_put_string(sink, "# Bitmap Byte Values:\n");
    for (size_t i = 0; i < record->bitmap_size; i++) {
        pc_put_string(sink, "0x");
        pc_put_hex(sink, record->bitmap[i]);
        pc_put_char(sink, '\n');
    }
    pc_put_char(sink, '\n');
}

static void put_record(struct writer *writer, const struct pc_counter_record *record)
{
    struct profconv_sink *sink = writer->sink;
    pc_put_text(sink, record->name);
    put_line(sink, "\n# Func Hash:\n", record->key.hash);
    put_line(sink, "# Num Counters:\n", record->count_count);
    pc_put_string(sink, "# Counter Values:\n");
    for (size_t i = 0; i < record->count_count; i++)
        put_line(sink, "", record->counts[i]);
    if (record->bitmap_size)
        put_bitmap(record, sink);
    if (record->sites)
        put_values(writer, record);
    pc_put_char(sink, '\n');
}

void pc_proftext_dump_record(const struct pc_counters *counters,
                             const struct pc_counter_record *record, struct profconv_sink *sink)
{
    put_record(
        &(struct writer){
            .counters = counters, .sink = sink, .names_vtables = true, .names_all_functions = true},
        record);
}

static void put_flags(unsigned flags, struct profconv_sink *sink)
{
    if (flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE)
        pc_put_string(sink, "# CSIR level Instrumentation Flag\n:csir\n");
    else if (flags & PROFCONV_COUNTERS_IR)
        pc_put_string(sink, "# IR level Instrumentation Flag\n:ir\n");
    if (flags & PROFCONV_COUNTERS_ENTRY_FIRST)
        pc_put_string(sink, "# Always instrument the function entry block\n:entry_first\n");
    if (flags & PROFCONV_COUNTERS_LOOP_ENTRIES)
        pc_put_string(sink,
                      "# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
    if (flags & PROFCONV_COUNTERS_BYTE_COVERAGE)
        pc_put_string(sink, "# Instrument block coverage\n:single_byte_coverage\n");
}

static void put_traces(struct writer *writer)
{
    const struct pc_temporal_traces *traces = &writer->counters->traces;
    struct profconv_sink *sink = writer->sink;
    put_line(sink, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n", traces->kept.count);
    put_line(sink, "# Temporal Profile Trace Stream Size:\n", traces->seen);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const struct pc_temporal_trace *trace = &traces->kept.items[i];
        put_line(sink, "# Weight:\n", trace->weight);
        for (size_t at = 0; at < trace->guids.count; at++) {
            put_symbol(writer, PROFCONV_CALL_TARGETS, trace->guids.items[at], "");
            pc_put_char(sink, ',');
        }
        /* A blank line would be skipped. */
        pc_put_string(sink, trace->guids.count ? "\n" : ",\n");
    }
    pc_put_char(sink, '\n');
}

/* The form has no quoting. A name must not pass for a comment, a flag or a number, nor, since it
 * may be the first line, for the mark of an encoding. */
static bool reads_back(struct pc_text name)
{
    uint64_t number = 0;
    struct pc_text digits = name;
    (void)pc_take_prefix(&digits, "$");
    return name.length && pc_text_trim(name).length == name.length && name.bytes[0] != '#' &&
           name.bytes[0] != ':' && !memchr(name.bytes, '\n', name.length) &&
           !pc_proftext_number(pc_text_trim(digits), &number) && pc_can_start_file(name);
}

static struct profconv_error *misread(struct pc_text name)
{
    return pc_error(UNSUPPORTED,
                    "the name '%.*s' would be misread in the text form; write an indexed "
                    "profile instead",
                    PC_QUOTE(name));
}

static struct profconv_error *check_references(const struct pc_counters *counters)
{
    for (size_t i = 0; i < counters->symbols.count; i++) {
        if (!reads_back(counters->symbols.items[i].name))
            return misread(counters->symbols.items[i].name);
    }
    for (size_t i = 0; i < counters->traces.kept.count; i++) {
        const struct pc_temporal_trace *trace = &counters->traces.kept.items[i];
        for (size_t at = 0; at < trace->guids.count; at++) {
            struct pc_text name = pc_counters_name(counters, trace->guids.items[at]);
            if (name.length && memchr(name.bytes, ',', name.length))
                return misread(name);
        }
    }
    return NULL;
}

static struct profconv_error *put_records(void *data, size_t first, size_t end,
                                          struct profconv_sink *buffer)
{
    struct writing *writing = data;
    struct writer writer = writing->settings;
    writer.sink = buffer;
    for (size_t i = first; i < end; i++) {
        if (!reads_back(writing->records[i]->name))
            return misread(writing->records[i]->name);
        put_record(&writer, writing->records[i]);
    }
    if (writer.has_lost_guids)
        writing->has_lost_guids = true;
    return NULL;
}

struct profconv_error *pc_proftext_write(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink)
{
    const struct pc_counters *counters = from->counters;
    struct writer writer = {
        .counters = counters,
        .sink = sink,
        .sorts_values = true,
        .names_vtables = pc_keeps_vtables(session, options),
        /* LLVM forgets the name of a target that has no record of its own. */
        .names_all_functions = !session->options.match_llvm,
    };
    PC_FREED const struct pc_counter_record **records = NULL;
    PC_TRY(check_references(counters));
    PC_TRY(pc_counters_by_name(session, counters, &records));

    put_flags(counters->flags, sink);
    if (counters->flags & PROFCONV_COUNTERS_TEMPORAL)
        put_traces(&writer);
    struct writing writing = {writer, records, writer.has_lost_guids};
    PC_TRY(pc_put_batches(session, counters->records.count, put_records, &writing, sink));

    unsigned losses = writing.has_lost_guids ? PC_LOST_NAMELESS_GUIDS : 0;
    if (counters->binary_ids.count)
        losses |= PC_LOST_BINARY_IDS;
    if (counters->flags & PROFCONV_COUNTERS_ENTRY_ONLY)
        losses |= PC_LOST_ENTRY_ONLY_FLAG;
    return pc_warn_of_left_out(session, pc_counter_omissions, losses, "the text form");
}
