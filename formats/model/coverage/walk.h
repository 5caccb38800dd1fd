/* Going through the files of a coverage on all workers, with the same output at any number. */
#ifndef PC_MODEL_COVERAGE_WALK_H
#define PC_MODEL_COVERAGE_WALK_H

#include "model/coverage/file.h"
#include "support/io/sink.h"

struct pc_file_visit {
    const struct pc_file_coverage *file;
    size_t rank; /* of the file, in the order of the walk */
    struct pc_coverage_room *room;
    unsigned worker;
    struct profconv_sink *out; /* a buffer, which reaches the sink in the order of the files */
    struct pc_walk_state *state;
    size_t batch;
};

/* For a visit that puts out much: passes on what `out` holds so far, if that is much and its turn
 * has come. Then the output of a large file need not be held whole. */
void pc_flush_visit(const struct pc_file_visit *visit);

struct pc_file_walk {
    unsigned parts; /* a mask of enum pc_file_part */
    /* Runs on any worker. */
    struct profconv_error *(*visit)(void *data, const struct pc_file_visit *visit);
    void *data;
    /* Orders the files. NULL: as they were named. */
    int (*compare_paths)(struct pc_text a, struct pc_text b);
    bool is_in_turn; /* visits come one at a time and in order, which is slower */
    /* Unless NULL, it gets the summary of each file, by its index. */
    struct profconv_coverage_summary *summaries;
};

/* `visit` may be NULL, and so may `sink` if nothing is put out. A visit has the stack to follow
 * macros within macros by recursion. */
struct profconv_error *pc_walk_files(const struct profconv_session *session,
                                     const struct pc_coverage *coverage,
                                     const struct pc_file_walk *walk, struct profconv_sink *sink);

/* *ret, to be freed, has the summary of each file. */
struct profconv_error *pc_summarize_files(const struct profconv_session *session,
                                          const struct pc_coverage *coverage,
                                          struct profconv_coverage_summary **ret);

struct profconv_coverage_summary pc_sum_of_files(const struct pc_coverage *coverage,
                                                 const struct profconv_coverage_summary *summaries);

#endif
