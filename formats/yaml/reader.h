/* Reading YAML as a stream, for a dialect that knows what it expects at each place.
 *
 * A callback stands at one value and reads it with exactly one pc_yaml_read_ call. Comments,
 * styles, encodings, aliases and merge keys (<<) never reach it. */
#ifndef PC_YAML_READER_H
#define PC_YAML_READER_H

#include "support/base/session.h"
#include "support/io/source.h"
#include "yaml/position.h"

/* The keys that one kind of mapping may have, 32 at most. */
struct pc_yaml_keys {
    const char *what; /* for messages, as in "a frame" */
    const char *const *names;
    unsigned count;
    uint32_t required; /* bit i stands for names[i] */
};

#define PC_YAML_KEYS(what, names, required) {what, names, PC_COUNT_OF(names), required}

typedef struct profconv_error *pc_yaml_item_fn(struct pc_yaml *yaml, void *data);
/* `key` is an index into the names. */
typedef struct profconv_error *pc_yaml_field_fn(struct pc_yaml *yaml, unsigned key, void *data);

/* A format's bid for a file whose top-level mapping has these keys. A first key that is nearly one
 * of them gets a low bid, so that the reader can point at the mistake. */
unsigned pc_yaml_probe(const void *prefix, size_t size, const struct pc_yaml_keys *keys);

/* Reads the whole source. `read` gets each document that is not empty. */
struct profconv_error *pc_yaml_read_documents(const struct profconv_session *session,
                                              struct profconv_source *source, pc_yaml_item_fn *read,
                                              void *data);

/* Fields come in the file's order. An unknown, repeated or missing key is an error. For this call
 * and the next, a value that was left blank is an empty one. */
struct profconv_error *pc_yaml_read_mapping(struct pc_yaml *yaml, const struct pc_yaml_keys *keys,
                                            pc_yaml_field_fn *read, void *data);
struct profconv_error *pc_yaml_read_list(struct pc_yaml *yaml, pc_yaml_item_fn *read, void *data);

/* The text is lent until the callback returns. */
struct profconv_error *pc_yaml_read_text(struct pc_yaml *yaml, struct pc_text *ret);
struct profconv_error *pc_yaml_read_bool(struct pc_yaml *yaml, bool *ret);

/* A number that fits `bits` bits: decimal, or with a prefix 0x, 0o, 0b or 0 as in C. */
struct profconv_error *pc_yaml_read_number(struct pc_yaml *yaml, unsigned bits, uint64_t *ret);
struct profconv_error *pc_yaml_read_u32(struct pc_yaml *yaml, uint32_t *ret);

/* A function: its name, lent as text is, or else its GUID with NULL for the name's bytes. */
struct profconv_error *pc_yaml_read_function(struct pc_yaml *yaml, struct pc_text *ret_name,
                                             uint64_t *ret_guid);

/* Whether that call takes a text for a number. */
bool pc_yaml_is_guid(struct pc_text text);

/* Where the value starts. Ask before reading it. */
struct pc_yaml_position pc_yaml_here(const struct pc_yaml *yaml);

/* After the first twenty of a file, warnings become details, and one at the end counts them. */
__attribute__((format(printf, 3, 4))) struct profconv_error *
pc_yaml_warn(struct pc_yaml *yaml, struct pc_yaml_position position, const char *format, ...);

#endif
