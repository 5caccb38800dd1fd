/* The JSON writer. Its layout is LLVM's: one value a line, indented by two. */
#ifndef PC_SUPPORT_TEXT_JSON_H
#define PC_SUPPORT_TEXT_JSON_H

#include "support/io/sink.h"

/* Start with {.sink = sink}. Closing the outermost value ends the line. */
struct pc_json {
    struct profconv_sink *sink;
    unsigned depth;
    bool follows_value; /* the open object or array is not empty */
};

/* `key` is plain ASCII, or NULL for an item of an array and for the outermost value. */

void pc_json_open_object(struct pc_json *json, const char *key);
void pc_json_close_object(struct pc_json *json);
void pc_json_open_array(struct pc_json *json, const char *key);
void pc_json_close_array(struct pc_json *json);

void pc_json_count(struct pc_json *json, const char *key, uint64_t value);
void pc_json_bool(struct pc_json *json, const char *key, bool value);

/* Infinity and NaN become null. */
void pc_json_real(struct pc_json *json, const char *key, double value);

/* Bytes that are not UTF-8 become U+FFFD. NULL bytes give null. */
void pc_json_text(struct pc_json *json, const char *key, struct pc_text text);
void pc_json_string(struct pc_json *json, const char *key, const char *string);

/* A GUID or a hash, as a string of decimal digits: many parsers round numbers above 2^53. */
void pc_json_id(struct pc_json *json, const char *key, uint64_t id);

/* The whole output of another writer, as one value. */
void pc_json_embed(struct pc_json *json, const char *key, const struct profconv_sink *document);

#endif
