/* Decoding the records of one function: its body, and its metadata. */
#ifndef PC_SAMPLE_BINARY_DECODE_FUNCTION_H
#define PC_SAMPLE_BINARY_DECODE_FUNCTION_H

#include "sample_binary/decoder.h"

/* Decodes one top-level function, whose name is then the index of its key. */
struct profconv_error *pc_decode_function(const struct pc_function_syntax *syntax,
                                          struct pc_adder *adder, struct pc_cursor *cursor,
                                          struct profconv_function *ret);

/* Takes an entry of the metadata, after its key. If `function` is NULL, it is dropped. */
struct profconv_error *pc_decode_metadata(const struct pc_function_syntax *syntax,
                                          struct pc_cursor *cursor,
                                          struct profconv_function *function);

#endif
