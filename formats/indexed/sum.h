/* The sum of a few large indexed profiles that stay in their files. It is worked out slice by slice
 * on all workers, and twice: once for what the head of the output says, and once to be written.
 * Only the names are held in between, since they decide the order within a bucket. */
#ifndef PC_INDEXED_SUM_H
#define PC_INDEXED_SUM_H

#include "encoding/disk_table.h"
#include "indexed/slices.h"
#include "indexed/survey.h"

struct pc_indexed_sum {
    struct pc_sliced_files files;
    struct pc_summand {
        struct profconv_source *source;
        struct profconv_profile *profile;
        uint64_t weight;
    } summands[PC_MAX_SLICED_FILES];
};

void pc_indexed_sum_destroy(struct pc_indexed_sum *sum);
PC_DEFINE_OWNER(indexed_sum, struct pc_indexed_sum, pc_indexed_sum_destroy);

/* Opens one more file, for which there is room. *ret_fits tells whether it can be added so. */
struct profconv_error *pc_indexed_sum_add(const struct profconv_session *session,
                                          struct pc_indexed_sum *sum, const char *path,
                                          uint64_t weight,
                                          const struct profconv_read_options *options,
                                          bool *ret_fits);

/* Takes *sum. The counters of *ret are streamed, and can only be written as an indexed profile. */
struct profconv_error *pc_profile_of_sum(struct pc_indexed_sum **sum,
                                         struct profconv_profile **ret);

/* NULL for other counters. */
const struct pc_indexed_sum *pc_indexed_sum_of(const struct pc_counters *counters);

/* Zeroed it is empty. */
struct pc_sum_names {
    PC_VECTOR(uint64_t) guids;
    PC_VECTOR(struct pc_text) texts;
    struct pc_arena arena;
};

void pc_sum_names_deinit(struct pc_sum_names *names);

/* Checks the files, and gives the warnings of a merge. */
struct profconv_error *pc_survey_sum(const struct profconv_session *session,
                                     const struct pc_indexed_sum *sum, pc_indexed_surveys *surveys,
                                     struct pc_sum_names *names);

/* As pc_disk_table_write. It shuffles the texts of the names. */
struct profconv_error *pc_write_sum_table(const struct profconv_session *session,
                                          const struct pc_indexed_sum *sum, uint32_t version,
                                          struct pc_sum_names *names, uint64_t offset,
                                          struct profconv_sink *file, uint64_t *ret_index_offset);

#endif
