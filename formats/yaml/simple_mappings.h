/* Most of a large heap profile is list items such as "- { Key: word, Key: word }", which can mean
 * only one thing wherever a mapping starts at their brace. libyaml gets them emptied, and so only
 * has to confirm that. It halves the time of the benchmark "heap YAML to indexed". */
#ifndef PC_YAML_SIMPLE_MAPPINGS_H
#define PC_YAML_SIMPLE_MAPPINGS_H

#include "support/io/sink.h"
#include "yaml/position.h"

struct pc_yaml_word {
    struct pc_text text;
    struct pc_yaml_position position;
};

struct pc_simple_mapping {
    struct pc_yaml_position position; /* of its brace */
    size_t first_word, end_word;
};

/* Zeroed it is ready. */
struct pc_simple_mappings {
    struct profconv_sink rest; /* the text without their content, in as many lines */
    PC_VECTOR(struct pc_simple_mapping) mappings;
    PC_VECTOR(struct pc_yaml_word) words; /* keys and values in turn */
};

void pc_simple_mappings_deinit(struct pc_simple_mappings *self);

/* Forgets those of any earlier text. The words lie in `text`. */
struct profconv_error *pc_simple_mappings_find(struct pc_simple_mappings *self, struct pc_text text,
                                               uint32_t first_line);

#endif
