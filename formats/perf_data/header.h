/* What a recording says about itself: where its records are, its events, and its build IDs. A file
 * has these in sections, and the form for pipes in records. */
#ifndef PC_PERF_DATA_HEADER_H
#define PC_PERF_DATA_HEADER_H

#include "perf_data/layout.h"
#include "support/base/arena.h"
#include "support/base/table.h"
#include "support/io/source.h"

struct pc_perf_record {
    uint32_t type;
    uint16_t misc;
    struct pc_cursor body;
};

struct pc_perf_event {
    struct pc_text name; /* never empty */
    uint64_t sample_type, read_format, branch_type;
    uint64_t period;        /* of every sample; 0 where the kernel keeps adjusting it */
    bool marks_all_records; /* with its time and id, as it does samples */
    bool lacks_user_stacks;
};

struct pc_perf_section {
    uint64_t offset, size;
};

struct pc_perf_feature_section {
    unsigned feature;
    struct pc_perf_section section;
};

struct pc_perf_build_id {
    struct pc_text key; /* a path */
    struct pc_text id;  /* empty if the path has had several */
};
PC_DEFINE_TABLE(pc_perf_build_ids, struct pc_perf_build_id, pc_text_hash, pc_text_equal);

/* Zeroed it is empty. */
struct pc_perf_header {
    struct profconv_source *source;
    bool big_endian, is_pipe;
    bool is_read_once;           /* it is in the form for pipes, and its source cannot seek */
    struct pc_perf_section data; /* as far as the file holds it */
    PC_VECTOR(const char *) thread_files; /* more data, from `perf record --threads` */
    PC_VECTOR(struct pc_perf_feature_section) features;
    PC_VECTOR(struct pc_perf_event) events;
    struct pc_map event_of_id;
    struct pc_perf_build_ids build_ids;
    struct pc_arena arena;

    struct profconv_error *damage; /* the first fault that leaves the rest readable */
};

void pc_perf_header_deinit(struct pc_perf_header *header);

/* Makes the source seekable, unless it is in the form for pipes. */
struct profconv_error *pc_perf_header_read(struct profconv_source *source,
                                           struct pc_perf_header *header);

/* Takes in a record that stands for a part of the header, and ignores any other. */
struct profconv_error *pc_perf_header_update(struct pc_perf_header *header,
                                             struct pc_perf_record record);

/* Keeps an error as `damage` if it is one of the input, and returns any other. */
struct profconv_error *pc_perf_note_damage(struct pc_perf_header *header,
                                           struct profconv_error *error);

/* Empty if none was recorded. */
struct pc_text pc_perf_build_id_of(const struct pc_perf_header *header, struct pc_text path);

/* Takes a record's header and its body. */
static inline struct profconv_error *pc_perf_read_record(struct pc_cursor *cursor,
                                                         struct pc_perf_record *ret)
{
    uint16_t size = 0;
    PC_TRY(pc_read_u32(cursor, &ret->type));
    PC_TRY(pc_read_u16(cursor, &ret->misc));
    PC_TRY(pc_read_u16(cursor, &size));
    if (size < PC_PERF_RECORD_HEADER_SIZE)
        return pc_cursor_error(cursor, MALFORMED,
                               "damaged: a record cannot have %u bytes; copy or record the file "
                               "again, or use `session.force` to take what comes before",
                               size);
    return pc_read_part(cursor, size - (unsigned)PC_PERF_RECORD_HEADER_SIZE, &ret->body);
}

static inline bool pc_perf_is_of_guest(const struct pc_perf_record *record)
{
    unsigned mode = record->misc & PC_PERF_MODE_MASK;
    return mode == PC_PERF_MODE_GUEST_KERNEL || mode == PC_PERF_MODE_GUEST_USER;
}

/* The error for another recording that starts at `offset`. */
struct profconv_error *pc_perf_joined(const char *file, uint64_t offset);

/* The error for a file of the recording that ends before it should. */
struct profconv_error *pc_perf_truncated(const struct pc_perf_header *header,
                                         const struct profconv_source *source);

#endif
