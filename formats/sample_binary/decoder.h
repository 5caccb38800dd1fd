/* The state of decoding one file. */
#ifndef PC_SAMPLE_BINARY_DECODER_H
#define PC_SAMPLE_BINARY_DECODER_H

#include "model/samples/filler.h"
#include "sample_binary/region.h"

/* Whole functions, which one worker decodes. */
struct pc_function_chunk {
    struct pc_region region;
    PC_VECTOR(struct profconv_function) functions; /* named by their index in the file */
};

/* The checksums and attributes of an extensible file. Zeroed there are none. */
struct pc_metadata {
    struct pc_region region;
    uint64_t flags; /* of the section */

    struct profconv_sink buffer;
    struct pc_cursor entries;
    struct pc_map offsets; /* by a top-level function's index, since the entries are in any order */
};

struct pc_decoder {
    struct pc_samples_filler filler;
    struct pc_region names; /* the table, after its count */
    enum pc_name_encoding name_encoding;
    uint32_t name_count;
    struct pc_region contexts; /* the table, after its count */
    uint32_t context_count;
    struct pc_metadata metadata;
    bool has_vtables;
    uint64_t promised_functions; /* by the summary; there are more if they are contexts */
    PC_VECTOR(struct pc_function_chunk) chunks;

    /* For each index in the file, once the tables are decoded. */
    pc_name *name_ids;
    pc_context *context_ids;
    struct profconv_sink *buffers; /* one for each worker */
};

/* Top-level functions are known by an index of the contexts, or else of the names. */
static inline uint32_t pc_decoder_key_count(const struct pc_decoder *decoder)
{
    return decoder->filler.samples->has_contexts ? decoder->context_count : decoder->name_count;
}

static inline struct profconv_error *pc_read_index(struct pc_cursor *cursor, uint32_t count,
                                                   uint32_t *ret)
{
    PC_TRY(pc_read_uleb32(cursor, ret));
    if (*ret >= count)
        return pc_cursor_error(cursor, MALFORMED,
                               "damaged: index %" PRIu32 " exceeds the table of %" PRIu32
                               " names or contexts; copy or make the file again",
                               *ret, count);
    return NULL;
}

static inline struct profconv_error *pc_read_location(struct pc_cursor *cursor,
                                                      struct profconv_location *ret)
{
    PC_TRY(pc_read_uleb32(cursor, &ret->line));
    return pc_read_uleb32(cursor, &ret->discriminator);
}

#endif
