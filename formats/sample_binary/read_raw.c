/* Reading the raw and the compact format. Neither says where its parts end, so the file is held. */
#include "sample_binary/decode.h"
#include "sample_binary/header.h"
#include "sample_binary/sample_binary.h"

/* Steps over the name table, and notes where it lies. */
static struct profconv_error *find_names(struct pc_decoder *decoder,
                                         const struct profconv_source *source,
                                         struct pc_cursor *cursor)
{
    PC_TRY(pc_read_uleb_count(cursor, 1, &decoder->syntax.name_count));
    decoder->syntax.key_count = decoder->syntax.name_count;
    decoder->names = pc_region_of_cursor(source, cursor);
    for (uint32_t i = 0; i < decoder->syntax.name_count; i++) {
        struct pc_text text;
        uint64_t guid = 0;
        PC_TRY(decoder->name_encoding == PC_NAMES_AS_TEXT ? pc_read_string(cursor, &text)
                                                          : pc_read_uleb(cursor, &guid));
    }
    decoder->names.size -= pc_cursor_left(cursor);
    return NULL;
}

static struct profconv_error *find_compact_functions(struct pc_decoder *decoder,
                                                     const struct profconv_source *source,
                                                     struct pc_cursor *cursor)
{
    uint64_t offsets_position = 0;
    struct pc_cursor functions;
    PC_TRY(pc_read_u64(cursor, &offsets_position));
    uint64_t origin = (uint64_t)(cursor->at - cursor->start);
    PC_TRY(pc_read_part(cursor, offsets_position - origin, &functions));
    return pc_decoder_add_functions(decoder, pc_region_of_cursor(source, &functions), cursor,
                                    origin);
}

static struct profconv_error *read_variant(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           enum pc_sample_variant variant,
                                           struct profconv_profile *into)
{
    PC_DECODER(decoder);
    struct pc_cursor cursor;
    PC_TRY(pc_decoder_init(&decoder, session, into));
    PC_TRY(pc_source_cursor(source, &cursor));
    PC_TRY(pc_read_sample_magic(&cursor, variant));
    PC_TRY(pc_decode_summary(&decoder, &cursor));
    decoder.name_encoding = variant == PC_RAW ? PC_NAMES_AS_TEXT : PC_NAMES_AS_ULEB;
    PC_TRY(find_names(&decoder, source, &cursor));
    PC_TRY(variant == PC_RAW
               ? pc_decoder_add_functions(&decoder, pc_region_of_cursor(source, &cursor), NULL, 0)
               : find_compact_functions(&decoder, source, &cursor));
    return pc_decoder_run(&decoder, cursor.file);
}

struct profconv_error *pc_read_raw_samples(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    (void)options;
    return read_variant(session, source, PC_RAW, into);
}

struct profconv_error *pc_read_compact_samples(const struct profconv_session *session,
                                               struct profconv_source *source,
                                               const struct profconv_read_options *options,
                                               struct profconv_profile *into)
{
    (void)options;
    return read_variant(session, source, PC_COMPACT, into);
}
