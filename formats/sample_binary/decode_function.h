/* Decoding the records of one function: its body, and its metadata. */
#ifndef PC_SAMPLE_BINARY_DECODE_FUNCTION_H
#define PC_SAMPLE_BINARY_DECODE_FUNCTION_H

#include "model/samples/function_sum.h"
#include "sample_binary/numbers.h"

/* What the bytes of a file's functions mean. */
struct pc_function_syntax {
    uint32_t name_count;
    uint32_t key_count; /* the key of a top-level function is the index of its context or name */
    bool has_contexts, has_vtables;
    uint64_t metadata_flags;
    const pc_name *name_ids; /* NULL: a name is its index in the file */
};

/* What a top-level function starts with. Its total follows. */
struct profconv_error *pc_decode_head(const struct pc_function_syntax *syntax,
                                      struct pc_cursor *cursor, uint64_t *ret_head,
                                      uint32_t *ret_key);

/* Decodes one top-level function, whose name is then its key. */
struct profconv_error *pc_decode_function(const struct pc_function_syntax *syntax,
                                          struct pc_adder *adder, struct pc_cursor *cursor,
                                          struct profconv_function *ret);

/* Takes an entry of the metadata, after its key. If `function` is NULL, it is dropped. */
struct profconv_error *pc_decode_metadata(const struct pc_function_syntax *syntax,
                                          struct pc_cursor *cursor,
                                          struct profconv_function *function);

#endif
