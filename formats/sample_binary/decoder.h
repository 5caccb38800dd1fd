/* The state of decoding one file. */
#ifndef PC_SAMPLE_BINARY_DECODER_H
#define PC_SAMPLE_BINARY_DECODER_H

#include "model/samples/filler.h"
#include "sample_binary/numbers.h"
#include "sample_binary/region.h"

/* What the bytes of a file's functions mean. */
struct pc_function_syntax {
    uint32_t name_count;
    uint32_t
        key_count; /* top-level functions go by an index of the contexts, or else of the names */
    bool has_contexts, has_vtables;
    uint64_t metadata_flags;
    const pc_name *name_ids; /* NULL: a name is its index in the file */
};

struct pc_decoded_function {
    struct profconv_function
        function; /* named by its key's index; without arrays if it stays packed */
    const uint8_t *bytes;
    size_t size;
};

/* Whole functions, which one worker decodes. */
struct pc_function_chunk {
    struct pc_region region;
    PC_VECTOR(struct pc_decoded_function) functions;
};

/* The checksums and attributes of an extensible file. Zeroed there are none. */
struct pc_metadata {
    struct pc_region region;
    uint64_t flags; /* of the section */

    struct profconv_sink buffer;
    struct pc_cursor entries;
    const uint8_t *
        *by_key; /* where each entry goes on after its index, since they are in any order */
};

struct pc_decoder {
    struct pc_samples_filler filler;
    struct pc_names *interned; /* the profile's, or those of a sum */
    bool keeps_packed;
    bool is_irregular; /* so it cannot stay packed, and the profile is incomplete */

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
    struct pc_decoder_worker {
        struct profconv_sink buffer;
        struct pc_arena scratch; /* for a function that is only checked */
        char apart[PC_CACHE_LINE];
    } *workers;
};

static inline struct pc_function_syntax pc_decoder_syntax(const struct pc_decoder *decoder)
{
    bool has_contexts = decoder->filler.samples->has_contexts;
    return (struct pc_function_syntax){
        .name_count = decoder->name_count,
        .key_count = has_contexts ? decoder->context_count : decoder->name_count,
        .has_contexts = has_contexts,
        .has_vtables = decoder->has_vtables,
        .metadata_flags = decoder->metadata.flags,
    };
}

#endif
