/* Reading the extensible format. */
#include "registry.h"
#include "sample_binary/decode.h"
#include "sample_binary/header.h"
#include "sample_binary/packed.h"
#include "sample_binary/sample_binary.h"
#include "sample_binary/sections.h"
#include "support/io/compression.h"

struct section {
    struct pc_section_header header;
    struct pc_region content; /* empty where the section is to be skipped */
    uint8_t *inflated;
};

struct reader {
    const struct profconv_session *session;
    struct profconv_source *source;
    struct pc_decoder *decoder;
    struct section *sections;
    size_t count;
    struct profconv_sink buffer;
};

static void reader_deinit(struct reader *reader)
{
    for (size_t i = 0; reader->sections && i < reader->count; i++)
        free(reader->sections[i].inflated);
    free(reader->sections);
    pc_buffer_deinit(&reader->buffer);
}

static struct profconv_error *list_sections(struct reader *reader, struct pc_region file)
{
    PC_FREED struct pc_section_header *headers = NULL;
    PC_TRY(pc_read_section_table(reader->session, file, &headers, &reader->count));
    PC_TRY(pc_new(&reader->sections, reader->count));
    size_t unknown = 0;
    for (size_t i = 0; i < reader->count; i++) {
        const struct pc_section_header *header = &headers[i];
        const char *name = pc_section_name(header->type);
        if (name && pc_unknown_section_flags(header))
            return pc_error(UNSUPPORTED,
                            "the %s has the unknown flags 0x%" PRIx64 "; if the file is from a "
                            "newer LLVM, convert it to text with that",
                            name, pc_unknown_section_flags(header));
        reader->sections[i].header = *header;
        reader->sections[i].content = pc_region_part(file, header->offset, name ? header->size : 0);
        reader->decoder->filler.samples->is_estimate |= header->type == PC_SECTION_ESTIMATE;
        unknown += !name && header->size;
    }
    if (unknown)
        pc_warn(reader->session, "%s: skipped %zu section%s of an unknown type",
                profconv_source_name(file.source), unknown, unknown == 1 ? "" : "s");
    return NULL;
}

static bool is_compressed(const struct section *section)
{
    return section->content.size && section->header.flags & PC_SECTION_COMPRESSED;
}

static struct profconv_error *inflate_section(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct section *section = &((struct reader *)data)->sections[item];
    if (!is_compressed(section))
        return NULL;
    PC_BUFFER(buffer);
    struct pc_cursor cursor;
    uint64_t plain_size = 0;
    uint64_t packed_size = 0;
    PC_TRY(pc_region_load(section->content, &buffer, &cursor));
    PC_TRY(pc_read_uleb(&cursor, &plain_size));
    PC_TRY(pc_read_uleb(&cursor, &packed_size));
    PC_TRY(pc_read_zlib(&cursor, packed_size, plain_size, &section->inflated));
    section->content.bytes = section->inflated;
    section->content.size = plain_size;
    return pc_expect_end(&cursor, "the compressed data");
}

static struct profconv_error *inflate_sections(struct reader *reader)
{
    for (size_t i = 0; i < reader->count; i++) {
        if (is_compressed(&reader->sections[i]))
            return pc_for_each(reader->session, reader->count, inflate_section, reader);
    }
    return NULL;
}

/* The one section of a type. *ret stays NULL if an optional one is missing or empty. */
static struct profconv_error *find_section(const struct reader *reader, enum pc_section_type type,
                                           bool is_required, const struct section **ret)
{
    *ret = NULL;
    for (size_t i = 0; i < reader->count; i++) {
        if (reader->sections[i].header.type != type || reader->sections[i].content.size == 0)
            continue;
        if (*ret)
            return pc_error(MALFORMED, "damaged: the %s occurs twice", pc_section_name(type));
        *ret = &reader->sections[i];
    }
    if (is_required && !*ret)
        return pc_error(MALFORMED, "damaged: the %s is missing; copy or make the file again",
                        pc_section_name(type));
    return NULL;
}

static struct profconv_error *read_summary(struct reader *reader)
{
    const struct section *section = NULL;
    struct pc_cursor cursor;
    PC_TRY(find_section(reader, PC_SECTION_SUMMARY, true, &section));
    PC_TRY(pc_region_load(section->content, &reader->buffer, &cursor));
    PC_TRY(pc_decode_summary(reader->decoder, &cursor));

    struct pc_samples *samples = reader->decoder->filler.samples;
    uint64_t flags = section->header.flags;
    samples->has_contexts = flags & PC_SUMMARY_CONTEXTS;
    samples->is_pre_inlined = flags & PC_SUMMARY_PRE_INLINED;
    samples->is_flow_sensitive = flags & PC_SUMMARY_FLOW_SENSITIVE;
    samples->flow_sensitivity_is_known = true;
    /* LLVM does not carry this flag from an input to the output. */
    samples->is_partial = flags & PC_SUMMARY_PARTIAL && !reader->session->options.match_llvm;
    reader->decoder->syntax.has_contexts = samples->has_contexts;
    reader->decoder->syntax.has_vtables = flags & PC_SUMMARY_VTABLES;
    return pc_expect_end(&cursor, "the summary");
}

/* Splits a table into its count and its entries. */
static struct profconv_error *open_table(struct reader *reader, struct pc_region table,
                                         uint32_t *ret_count, struct pc_region *ret_entries)
{
    struct pc_cursor cursor;
    PC_TRY(pc_region_load(pc_region_part(table, 0, PC_ULEB_ROOM), &reader->buffer, &cursor));
    PC_TRY(pc_read_uleb32(&cursor, ret_count));
    *ret_entries = pc_region_part(table, pc_cursor_offset(&cursor) - table.offset, UINT64_MAX);
    if (*ret_count > ret_entries->size)
        return pc_cursor_error(&cursor, MALFORMED,
                               "damaged: %" PRIu64 " bytes cannot hold %" PRIu32 " entries",
                               ret_entries->size, *ret_count);
    return NULL;
}

static struct profconv_error *find_tables(struct reader *reader)
{
    struct pc_decoder *decoder = reader->decoder;
    const struct section *section = NULL;
    PC_TRY(find_section(reader, PC_SECTION_NAMES, true, &section));
    PC_TRY(open_table(reader, section->content, &decoder->syntax.name_count, &decoder->names));
    if (section->header.flags & PC_NAMES_FIXED_MD5)
        decoder->name_encoding = PC_NAMES_AS_U64;
    else if (section->header.flags & PC_NAMES_MD5)
        decoder->name_encoding = PC_NAMES_AS_ULEB;
    decoder->filler.samples->guids_have_unique_suffixes =
        decoder->name_encoding != PC_NAMES_AS_TEXT &&
        section->header.flags & PC_NAMES_UNIQUE_SUFFIX;

    struct pc_function_syntax *syntax = &decoder->syntax;
    PC_TRY(find_section(reader, PC_SECTION_CONTEXTS, syntax->has_contexts, &section));
    if (section)
        PC_TRY(open_table(reader, section->content, &decoder->context_count, &decoder->contexts));
    syntax->key_count = syntax->has_contexts ? decoder->context_count : syntax->name_count;
    return NULL;
}

/* In the table, each section of functions comes just after its offsets. */
static struct profconv_error *find_functions(struct reader *reader)
{
    for (size_t i = 0; i < reader->count; i++) {
        const struct section *section = &reader->sections[i];
        if (section->header.type != PC_SECTION_FUNCTIONS)
            continue;
        struct pc_cursor offsets;
        bool has_offsets =
            i > 0 && section[-1].header.type == PC_SECTION_OFFSETS && section[-1].content.size;
        if (has_offsets)
            PC_TRY(pc_region_load(section[-1].content, &reader->buffer, &offsets));
        PC_TRY(pc_decoder_add_functions(reader->decoder, section->content,
                                        has_offsets ? &offsets : NULL, 0));
    }
    return NULL;
}

static struct profconv_error *find_metadata(struct reader *reader)
{
    const struct section *section = NULL;
    PC_TRY(find_section(reader, PC_SECTION_METADATA, false, &section));
    if (!section)
        return NULL;
    reader->decoder->filler.samples->is_probe_based = section->header.flags & PC_METADATA_CHECKSUMS;
    reader->decoder->metadata = section->content;
    reader->decoder->syntax.metadata_flags = section->header.flags;
    return NULL;
}

static struct profconv_error *read_symbol_list(struct reader *reader)
{
    const struct section *section = NULL;
    struct pc_cursor cursor;
    PC_TRY(find_section(reader, PC_SECTION_SYMBOL_LIST, false, &section));
    if (!section)
        return NULL;
    PC_TRY(pc_region_load(section->content, &reader->buffer, &cursor));
    while (pc_cursor_left(&cursor)) {
        struct pc_text text;
        pc_name name = 0;
        PC_TRY(pc_read_string(&cursor, &text));
        PC_TRY(pc_names_intern(&reader->decoder->filler.samples->symbol_list, text, &name));
    }
    return NULL;
}

static struct profconv_error *find_parts(struct reader *reader)
{
    struct pc_region file;
    PC_TRY(pc_region_of_source(reader->source, &file));
    PC_TRY(list_sections(reader, file));
    PC_TRY(inflate_sections(reader));
    PC_TRY(read_summary(reader));
    PC_TRY(find_tables(reader));
    PC_TRY(find_functions(reader));
    return find_metadata(reader);
}

static struct profconv_error *finish_reading(struct reader *reader)
{
    PC_TRY(read_symbol_list(reader));
    /* Parts are loaded by their offsets, which the source does not count as progress. */
    uint64_t size = pc_source_size(reader->source);
    if (pc_source_is_seekable(reader->source))
        pc_report_progress(reader->session, profconv_source_name(reader->source), size, size);
    return NULL;
}

struct profconv_error *pc_read_extensible_samples(const struct profconv_session *session,
                                                  struct profconv_source *source,
                                                  const struct profconv_read_options *options,
                                                  struct profconv_profile *into)
{
    (void)options;
    PC_DECODER(decoder);
    PC_CLEANUP(reader_deinit) struct reader reader = {session, source, .decoder = &decoder};
    PC_TRY(pc_decoder_init(&decoder, session, into));
    PC_TRY(find_parts(&reader));
    PC_TRY(pc_decoder_run(&decoder, profconv_source_name(source)));
    return finish_reading(&reader);
}

/* Only texts share a table. A GUID would take on the text that the other profile has for it, and
 * whether a number is a GUID depends on all names of its own file, where numbers come first. */
static struct profconv_error *borrow_names(struct reader *reader, struct pc_names *names)
{
    struct pc_decoder *decoder = reader->decoder;
    struct pc_cursor first;
    PC_TRY(pc_region_load(pc_region_part(decoder->names, 0, 1), &reader->buffer, &first));
    if (decoder->name_encoding == PC_NAMES_AS_TEXT && !names->bare_guids &&
        pc_cursor_left(&first) && !pc_is_digit((char)*first.at))
        decoder->interned = names;
    return NULL;
}

static struct profconv_error *read_packed(const struct profconv_session *session,
                                          struct profconv_source *source,
                                          struct profconv_profile *lender,
                                          struct profconv_profile *into, bool *ret_is_packed)
{
    PC_DECODER(decoder);
    PC_CLEANUP(reader_deinit) struct reader reader = {session, source, .decoder = &decoder};
    PC_TRY(pc_decoder_init(&decoder, session, into));
    PC_TRY(find_parts(&reader));
    /* A packed profile is never summarized. */
    if (!into->samples->stored_summary)
        return NULL;
    if (lender)
        PC_TRY(borrow_names(&reader, &lender->samples->names));
    PC_TRY(pc_decoder_pack(&decoder, into->name, ret_is_packed));
    return *ret_is_packed ? finish_reading(&reader) : NULL;
}

struct profconv_error *pc_may_pack_samples(struct profconv_source *source, bool *ret)
{
    const void *prefix = NULL;
    size_t size = 0;
    if (pc_source_is_seekable(source))
        PC_TRY(profconv_source_peek(source, PROFCONV_PROBE_SIZE, &prefix, &size));
    *ret = pc_format_extbinary.probe(prefix, size) > 0;
    return NULL;
}

struct profconv_error *pc_open_packed_samples(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              struct profconv_profile *lender,
                                              struct profconv_profile **ret)
{
    *ret = NULL;
    bool may_pack = false;
    PC_TRY(pc_may_pack_samples(source, &may_pack));
    if (!may_pack)
        return NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(profconv_source_name(source), &profile));
    bool is_packed = false;
    PC_TRY(
        pc_error_in_file(read_packed(session, source, lender, profile, &is_packed), profile->name));
    profile->format = &pc_format_extbinary;
    profile->file_size = pc_source_size(source);
    if (is_packed)
        *ret = pc_take(&profile);
    return NULL;
}
