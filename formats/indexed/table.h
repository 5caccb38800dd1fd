/* Reading the table of functions in an indexed profile. */
#ifndef PC_INDEXED_TABLE_H
#define PC_INDEXED_TABLE_H

#include "encoding/disk_table.h"
#include "model/counters/counters.h"

/* Buckets are found and read in groups of this many, and about this many bytes at a time. */
enum { PC_BUCKET_GROUP = 16, PC_TABLE_CHUNK_SIZE = 256 << 10 };

/* It lies in a seekable source. */
struct pc_indexed_table {
    const struct profconv_source *source;
    uint32_t version;
    bool checks_names;
    uint64_t start, end; /* of its buckets, which the index follows */
    struct pc_disk_index index;
    size_t group_count;
    uint64_t *group_starts; /* and the end of the last */
};

/* Completes a table that has all members up to `end`. */
struct profconv_error *pc_indexed_read_index(struct pc_indexed_table *table,
                                             struct pc_arena *arena);

/* Lends a run of u64 words that follows its length. */
struct profconv_error *pc_indexed_read_words(struct pc_cursor *cursor, const uint8_t **ret,
                                             uint32_t *ret_count);

/* What has been met in a table so far. */
struct pc_table_tally {
    uint64_t item_count;
    bool has_uniformity;
};

/* How some buckets are to be read. */
struct pc_bucket_reading {
    const struct pc_indexed_table *table;
    uint64_t mask, wanted;           /* an item is passed over unless its GUID has these bits */
    bool checks_names;               /* against their GUIDs */
    const struct pc_counters *known; /* unless NULL, its names need no check */
    bool copies_names;               /* or else they stay in the buffer */
    struct pc_counters *into;        /* gets the records, unsettled */
    struct pc_table_tally tally;
};

/* Reads the bytes from `start` up to `end`, for which `buffer` has room. */
struct profconv_error *pc_indexed_read_buckets(struct pc_bucket_reading *reading, uint64_t start,
                                               uint64_t end, uint8_t *buffer);

void pc_table_tally_add(struct pc_table_tally *into, struct pc_table_tally more);

/* For the tally of a whole table: refuses a wrong count, and warns of what was left out. */
struct profconv_error *pc_table_tally_check(const struct profconv_session *session,
                                            const struct pc_indexed_table *table,
                                            struct pc_table_tally tally);

struct profconv_error *pc_indexed_read_records(const struct profconv_session *session,
                                               const struct pc_indexed_table *table,
                                               struct pc_counters *into);

/* The `stream` of counters, whose data is a struct pc_indexed_table. */
struct profconv_error *pc_indexed_stream_records(const struct profconv_session *session,
                                                 const void *table,
                                                 const struct pc_record_visitor *visitor);

#endif
