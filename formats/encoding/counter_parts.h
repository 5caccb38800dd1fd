/* What raw and indexed profiles spell alike: the version word, value data and binary IDs. */
#ifndef PC_ENCODING_COUNTER_PARTS_H
#define PC_ENCODING_COUNTER_PARTS_H

#include "model/counters/counters.h"
#include "support/io/cursor.h"
#include "support/io/sink.h"

/* The low half of a version word is its number, and the high half holds flags. These two have no
 * counterpart in the model. */
#define PC_VERSION_CORRELATED (UINT64_C(1) << 59)
#define PC_VERSION_MEMPROF (UINT64_C(1) << 62)

uint64_t pc_version_word(uint32_t number, unsigned flags);

/* Refuses a flag that is not known, since it may change what the counters mean. */
struct profconv_error *pc_flags_of_version_word(uint64_t word, unsigned *ret);

/* A block without sites, as a little-endian word: its size, and no kinds. */
enum { PC_EMPTY_VALUE_DATA = 8 };

/* Reads one block into the record's sites. */
struct profconv_error *pc_value_data_read(struct pc_cursor *cursor, struct pc_arena *arena,
                                          struct pc_counter_record *record);

/* Of the block that the next function appends. */
size_t pc_value_data_size(const struct pc_counter_record *record, unsigned kind_count);

/* Appends the block for the first `kind_count` kinds to a buffer. */
void pc_value_data_write(const struct pc_counter_record *record, unsigned kind_count,
                         struct profconv_sink *buffer);

/* Reads to the cursor's end. */
struct profconv_error *pc_binary_ids_read(struct pc_cursor ids, struct pc_counters *into);

/* Appends their size and the sorted IDs to a buffer. */
struct profconv_error *pc_binary_ids_write(const struct pc_binary_ids *ids,
                                           struct profconv_sink *buffer);

#endif
