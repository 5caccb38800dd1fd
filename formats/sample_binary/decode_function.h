/* Decoding the records of one function: its body, and its metadata. */
#ifndef PC_SAMPLE_BINARY_DECODE_FUNCTION_H
#define PC_SAMPLE_BINARY_DECODE_FUNCTION_H

#include "sample_binary/decoder.h"

/* Loads the metadata and notes where its entries lie. It comes before pc_decode_function. */
struct profconv_error *pc_index_metadata(struct pc_decoder *decoder);

/* Decodes one top-level function, with indexes of the file for names. */
struct profconv_error *pc_decode_function(const struct pc_decoder *decoder, struct pc_adder *adder,
                                          struct pc_cursor *cursor, struct profconv_function *ret);

#endif
