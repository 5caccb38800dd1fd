/* What the writers of the three binary formats share. */
#ifndef PC_SAMPLE_BINARY_ENCODE_H
#define PC_SAMPLE_BINARY_ENCODE_H

#include "model/samples/listing.h"
#include "model/samples/survey.h"
#include "sample_binary/layout.h"

struct pc_encoder {
    const struct profconv_session *session;
    const struct pc_samples *samples;
    struct pc_survey survey;
    struct pc_summary summary;
    bool has_vtables; /* every body ends with its vtable sites */

    uint32_t *order;          /* of the top-level functions */
    PC_VECTOR(pc_name) table; /* the names, in the file's order */
    uint32_t *name_indexes;   /* in the table, by id */
    /* By a top-level function's index: its index in the file's names or contexts, and its position
     * in what pc_encode_functions was given. */
    uint32_t *keys;
    uint64_t *offsets;
    atomic_bool has_wide_discriminators; /* among the functions encoded so far */
};

void pc_encoder_deinit(struct pc_encoder *encoder);

#define PC_ENCODER(name) PC_CLEANUP(pc_encoder_deinit) struct pc_encoder name = {0}

/* Refuses line offsets that do not fit. The keys are those of a profile without contexts. */
struct profconv_error *pc_encoder_init(struct pc_encoder *encoder,
                                       const struct profconv_session *session,
                                       const struct pc_samples *samples,
                                       const struct profconv_write_options *options,
                                       bool holds_vtables);

void pc_encode_magic(struct profconv_sink *out, enum pc_sample_variant variant);
void pc_encode_summary(const struct pc_encoder *encoder, struct profconv_sink *out);

/* Refuses names that would not read back in this encoding, and makes ready for it. `format` is for
 * messages. */
struct profconv_error *pc_prepare_names(const struct pc_encoder *encoder,
                                        enum pc_name_encoding encoding, const char *format);
struct profconv_error *pc_encode_names(const struct pc_encoder *encoder,
                                       enum pc_name_encoding encoding, struct profconv_sink *out);

/* Each takes `count` indexes of top-level functions. */
struct profconv_error *pc_encode_functions(const struct pc_encoder *encoder, const uint32_t *order,
                                           size_t count, struct profconv_sink *out);
/* The offsets count from `origin` bytes before what the functions were put into. */
void pc_encode_offsets(const struct pc_encoder *encoder, const uint32_t *order, size_t count,
                       uint64_t origin, struct profconv_sink *out);
struct profconv_error *pc_encode_metadata(const struct pc_encoder *encoder, uint64_t flags,
                                          struct profconv_sink *out);

#endif
