/* The reader's state: libyaml's events, with those under an anchor kept for aliases to replay. */
#ifndef PC_YAML_EVENTS_H
#define PC_YAML_EVENTS_H

#include "support/base/arena.h"
#include "support/base/table.h"
#include "yaml/chunks.h"

struct pc_yaml_anchor {
    struct pc_text key;
    struct pc_yaml_range range;
};
PC_DEFINE_TABLE(pc_yaml_anchors, struct pc_yaml_anchor, pc_text_hash, pc_text_equal);

struct pc_yaml_open_anchor {
    struct pc_text name;
    size_t start;
    size_t depth; /* to which the parser returns when the value is complete */
};

struct pc_yaml {
    const struct profconv_session *session;
    struct profconv_source *source;
    struct pc_yaml_event event;
    const char *key; /* whose value is being read, for messages */
    size_t depth;    /* of mappings and lists being read, through aliases too */
    uint64_t warnings;

    struct pc_yaml_chunks chunks;
    bool is_past_chunks;
    struct pc_yaml_input rest; /* that the chunks have left to the parser */
    yaml_parser_t parser;
    bool has_parser;
    unsigned char last_byte; /* that it was given */
    yaml_event_t parsed;     /* owns the text of `event` */
    size_t parser_depth;
    struct profconv_error *source_error;

    PC_VECTOR(struct pc_yaml_event) kept;
    PC_VECTOR(struct pc_yaml_open_anchor) open_anchors;
    struct pc_yaml_anchors anchors;
    struct pc_arena texts;
    struct pc_yaml_range replay; /* comes before the parser's next event */
    uint64_t replayed_bytes;
};

/* `yaml` is zeroed, and stays where it is. */
struct profconv_error *pc_yaml_init(struct pc_yaml *yaml, const struct profconv_session *session,
                                    struct profconv_source *source);
void pc_yaml_deinit(struct pc_yaml *yaml);

/* Sets `event`. An alias arrives as such: set `replay` to its target to follow it. */
struct profconv_error *pc_yaml_advance(struct pc_yaml *yaml);

/* How an event changes the depth: 1, -1 or 0. */
static inline int pc_yaml_depth_change(yaml_event_type_t type)
{
    return (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) -
           (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
}

/* A value that was left blank, or written as ~ or null. */
bool pc_yaml_is_null(const struct pc_yaml_event *event);

/* The error for a value that is not what was `expected`, such as "a list". */
__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_yaml_unexpected(const struct pc_yaml *yaml, const char *expected);

#endif
