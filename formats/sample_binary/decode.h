/* What the readers of the three binary formats share. A reader says where the parts lie, and the
 * decoder takes the names and all chunks of functions side by side. */
#ifndef PC_SAMPLE_BINARY_DECODE_H
#define PC_SAMPLE_BINARY_DECODE_H

#include "sample_binary/decoder.h"

void pc_decoder_deinit(struct pc_decoder *decoder);

#define PC_DECODER(name) PC_CLEANUP(pc_decoder_deinit) struct pc_decoder name = {0}

/* Gives `into` an empty sample profile. */
struct profconv_error *pc_decoder_init(struct pc_decoder *decoder,
                                       const struct profconv_session *session,
                                       struct profconv_profile *into);

struct profconv_error *pc_decode_summary(struct pc_decoder *decoder, struct pc_cursor *cursor);

/* Cuts the functions into chunks, at offsets that the table of `offsets` gives unless it is NULL.
 * Those count from `origin` bytes before the functions. */
struct profconv_error *pc_decoder_add_functions(struct pc_decoder *decoder,
                                                struct pc_region functions,
                                                struct pc_cursor *offsets, uint64_t origin);

/* Fills the profile's names, contexts and functions. */
struct profconv_error *pc_decoder_run(struct pc_decoder *decoder, const char *file);

#endif
