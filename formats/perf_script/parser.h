/* Turning a chunk of lines into samples and changes. It needs nothing from the chunks before it. */
#ifndef PC_PERF_SCRIPT_PARSER_H
#define PC_PERF_SCRIPT_PARSER_H

#include "model/trace/batch.h"
#include "perf_script/vector.h"
#include "support/io/lines.h"

/* What a line says of a sample beyond struct profconv_sample. */
struct pc_sample_label {
    struct pc_text command, event;
    bool may_be_thread; /* the sample's pid */
};

struct pc_parsed_change {
    struct pc_change change;
    size_t before_sample;
};

/* The "symbol (file)" of a frame that has one. */
struct pc_frame_detail {
    size_t frame; /* an index into the draft's */
    struct pc_text text;
};

struct pc_unreadable_line {
    uint64_t number;
    struct pc_text text;
};

/* How the text ends, which matters for the last chunk. */
enum pc_script_ending {
    PC_ENDS_WHOLE,
    PC_ENDS_BEFORE_BRANCHES, /* its last sample is whole only if samples have no branches */
    PC_ENDS_CUT,             /* in the middle of a record, which is left out */
};

/* Zeroed it is ready, and it may be filled again and again. Its texts point into the chunk. */
struct pc_parsed_chunk {
    struct pc_draft draft; /* not linked, and with no spaces or mappings yet */
    PC_VECTOR(struct pc_sample_label) labels;
    PC_VECTOR(struct pc_parsed_change) changes;
    PC_VECTOR(struct pc_frame_detail) frame_details;
    PC_VECTOR(struct pc_unreadable_line) unreadable;
    struct pc_arena build_ids;
    bool has_named_branches;
    enum pc_script_ending ending;
    uint64_t last_line;
};

void pc_parsed_chunk_deinit(struct pc_parsed_chunk *parsed);

/* `vector` may be NULL, and makes no difference to the result. Without `all_flags` only
 * samples with an unusual branch get flags. */
struct profconv_error *pc_script_parse(const struct pc_chunk *chunk,
                                       const struct pc_vector_parser *vector, bool all_flags,
                                       struct pc_parsed_chunk *into);

#endif
