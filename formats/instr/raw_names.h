/* The names in raw profiles. Inflating and hashing them is most of the work of reading a
 * file, and every run of a program has the same ones, so they are kept from file to file. */
#ifndef PC_INSTR_RAW_NAMES_H
#define PC_INSTR_RAW_NAMES_H

#include "model/counters/counters.h"
#include "support/io/cursor.h"

struct pc_raw_name_list {
    struct pc_text key; /* the blobs as stored */
    struct pc_counter_symbols symbols;
};
PC_DEFINE_TABLE(pc_raw_name_lists, struct pc_raw_name_list, pc_text_hash, pc_text_equal);

/* Zeroed it is empty. */
struct pc_raw_names {
    struct pc_raw_name_lists lists;
    struct pc_arena arena;
};

void pc_raw_names_deinit(struct pc_raw_names *names);

/* The table lasts until the next call, and its texts until pc_raw_names_trim. */
struct profconv_error *pc_raw_names_decode(const struct profconv_session *session,
                                           struct pc_raw_names *names, struct pc_cursor blobs,
                                           const struct pc_counter_symbols **ret);

/* Forgets all names if they take much more memory than the file that comes next. */
void pc_raw_names_trim(struct pc_raw_names *names, size_t file_size);

#endif
