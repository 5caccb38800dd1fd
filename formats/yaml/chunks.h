/* Parsing ahead on all workers. A large file is a long list under a top-level key, whose items hold
 * lists again. It is cut into chunks before items of either level, and a made-up lead opens those
 * lists for the parser of each chunk. A chunk counts only if it ends within just the lists that the
 * next one's lead opens, which proves that the cut was not inside a value. One parser takes over
 * from the first chunk that does not, or that has anchors, and at the latest for the end of the
 * file. The benchmark is "heap YAML to indexed". */
#ifndef PC_YAML_CHUNKS_H
#define PC_YAML_CHUNKS_H

#include "support/base/arena.h"
#include "support/base/session.h"
#include "support/io/source.h"
#include "yaml/position.h"

#include <yaml.h>

/* A stretch of the kept events. */
struct pc_yaml_range {
    size_t start, end;
};

struct pc_yaml_event {
    yaml_event_type_t type;
    bool is_plain; /* a scalar without quotes */
    struct pc_yaml_position position;
    union {
        struct pc_text text;         /* of a scalar */
        struct pc_yaml_range target; /* of an alias */
    };
};

/* The text stays libyaml's. Returns the event's anchor, or NULL. */
const yaml_char_t *pc_yaml_take_event(const yaml_event_t *parsed, struct pc_yaml_event *event);

/* Text for a parser: the lead, if any, and then the body. */
struct pc_yaml_input {
    struct pc_text lead, body;
};

/* For a lead that opens this many lists. It has a line for each. */
static inline size_t pc_yaml_lead_events(size_t lists)
{
    return lists ? 2 + 3 * lists : 0;
}

/* Returns how many bytes it moved to the buffer. */
size_t pc_yaml_input_take(struct pc_yaml_input *input, void *buffer, size_t capacity);

/* Zeroed it is at the start of a file. */
struct pc_yaml_chunks {
    PC_VECTOR(char) text;
    PC_VECTOR(struct pc_yaml_chunk) round;
    size_t chunk_count, chunk, event; /* of the round, and the next to hand out */
    size_t indent;                    /* of the outer list's dashes */
    char lead[32];
    size_t open_lists; /* after what has been passed; 0 at the start of the file */
    size_t passed;     /* of `text` */
    uint64_t passed_bytes, passed_lines; /* of the file */
};

void pc_yaml_chunks_deinit(struct pc_yaml_chunks *chunks);

/* The next event, whose text lasts until the next call. Its type is YAML_NO_EVENT where the chunks
 * end: the file goes on with pc_yaml_chunks_rest, and then with what is left in the source. */
struct profconv_error *pc_yaml_chunks_next(struct pc_yaml_chunks *chunks,
                                           const struct profconv_session *session,
                                           struct profconv_source *source,
                                           struct pc_yaml_event *ret);

struct pc_yaml_input pc_yaml_chunks_rest(const struct pc_yaml_chunks *chunks);

/* What to add to a line or an offset that a parser of the rest reports. */
static inline uint64_t pc_yaml_line_shift(const struct pc_yaml_chunks *chunks)
{
    return chunks->passed_lines - chunks->open_lists;
}

static inline uint64_t pc_yaml_offset_shift(const struct pc_yaml_chunks *chunks)
{
    return chunks->passed_bytes - pc_yaml_chunks_rest(chunks).lead.length;
}

#endif
