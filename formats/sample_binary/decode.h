/* What the readers of the three binary formats share. A reader says where the parts lie, and the
 * decoder takes the names and all chunks of functions side by side. */
#ifndef PC_SAMPLE_BINARY_DECODE_H
#define PC_SAMPLE_BINARY_DECODE_H

#include "model/samples/filler.h"
#include "sample_binary/decode_function.h"
#include "sample_binary/region.h"

struct pc_function_section {
    struct pc_region region;
    uint64_t *starts; /* a bit for each byte, set where the file says that a function starts */
};

struct pc_decoder {
    struct pc_samples_filler filler;
    struct pc_names *interned; /* the profile's, or those that it borrows */
    struct pc_function_syntax syntax;

    struct pc_region names, contexts; /* the tables, after their counts */
    enum pc_name_encoding name_encoding;
    uint32_t context_count;
    PC_VECTOR(struct pc_function_section) sections;
    uint64_t promised_functions; /* by the summary; there are more if they are contexts */
    struct pc_region metadata;   /* checksums and attributes; may be empty */

    /* By the indexes of the file, once the tables are decoded and the metadata is indexed. */
    pc_name *name_ids;
    pc_context *context_ids;
    const uint8_t **metadata_entries; /* after the key, or NULL */
};

void pc_decoder_deinit(struct pc_decoder *decoder);

#define PC_DECODER(name) PC_CLEANUP(pc_decoder_deinit) struct pc_decoder name = {0}

/* Gives `into` an empty sample profile. */
struct profconv_error *pc_decoder_init(struct pc_decoder *decoder,
                                       const struct profconv_session *session,
                                       struct profconv_profile *into);

struct profconv_error *pc_decode_summary(struct pc_decoder *decoder, struct pc_cursor *cursor);

/* The table of `offsets`, unless it is NULL, counts from `origin` bytes before the functions. */
struct profconv_error *pc_decoder_add_functions(struct pc_decoder *decoder,
                                                struct pc_region functions,
                                                struct pc_cursor *offsets, uint64_t origin);

/* Fills the profile's names, contexts and functions. */
struct profconv_error *pc_decoder_run(struct pc_decoder *decoder, const char *file);

/* The same, but the functions stay packed (model/samples/packed.h). The profile is of no use if
 * *ret_is_packed is false: the offsets lack a function, or the file has one twice. */
struct profconv_error *pc_decoder_pack(struct pc_decoder *decoder, const char *file,
                                       bool *ret_is_packed);

/* The parts that those two are made of. */

struct profconv_error *pc_decode_tables(struct pc_decoder *decoder);
struct profconv_error *pc_index_metadata(struct pc_decoder *decoder, struct pc_cursor metadata);
struct profconv_error *pc_decoder_intern_key(struct pc_decoder *decoder, uint32_t key,
                                             pc_context *ret);

/* The first start of a function from `offset` on, or else the section's size. */
uint64_t pc_next_function_start(const struct pc_function_section *section, uint64_t offset);

static inline const uint8_t *pc_metadata_entry(const struct pc_decoder *decoder, uint32_t key)
{
    return decoder->metadata_entries ? decoder->metadata_entries[key] : NULL;
}

/* A name's index is its id, unless the table holds a name twice or the ids are borrowed. */
static inline bool pc_indexes_are_ids(const struct pc_decoder *decoder)
{
    return decoder->interned == &decoder->filler.samples->names &&
           pc_names_count(decoder->interned) == decoder->syntax.name_count;
}

#endif
