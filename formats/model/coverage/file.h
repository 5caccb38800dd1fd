/* The coverage of one source file, worked out from the functions that reach into it. */
#ifndef PC_MODEL_COVERAGE_FILE_H
#define PC_MODEL_COVERAGE_FILE_H

#include "model/coverage/line_branches.h"
#include "model/coverage/record.h"
#include "model/coverage/summary.h"

/* What is wanted of a file. Its functions and groups always come, with their counts and starts. */
enum pc_file_part {
    PC_FILE_SUMMARY = 1 << 0, /* that of each function too */
    PC_FILE_NAMES = 1 << 1,
    PC_FILE_VIEW = 1 << 2, /* and with it the regions and branches of each function */
    PC_FILE_LINES = 1 << 3,
    PC_FILE_LINE_BRANCHES = 1 << 4,
    PC_FILE_BRANCHES_APART = 1 << 5, /* line branches of instantiations are not added up */
};

struct pc_file_function {
    struct pc_function function;
    struct profconv_coverage_summary summary;
};

/* Functions that start at one place: the instantiations of a template, or the copies of a static
 * function. They are in load order. */
struct pc_function_group {
    const struct pc_file_function *const *members;
    size_t count;
};

struct pc_file_coverage {
    const struct pc_source_file *source;
    size_t index; /* among the coverage's files */
    struct pc_text path;

    const struct pc_file_function *functions; /* whose main file it is, in load order */
    const struct pc_function_group *groups;   /* by their start */
    size_t function_count, group_count;

    struct profconv_coverage_summary summary;
    struct pc_view view;
    const struct profconv_line_count *lines;
    const struct pc_line_branch *line_branches;
    size_t line_count, line_branch_count;

    /* Of a tracefile: its branches and conditions as it names them. */
    const struct pc_coverage_point *const *branch_points;
    size_t branch_point_count;
};

/* One worker's memory, which serves file after file. Zeroed it is ready. */
struct pc_coverage_room {
    /* These three are free for further views. The arena is emptied with each file. */
    struct pc_record_decoder decoder;
    struct pc_segmenter segmenter;
    struct pc_arena arena;

    struct pc_segmenter of_file;
    struct pc_instantiation_union united;
    struct pc_line_branches line_branches;
    PC_VECTOR(struct pc_file_function) functions;
    PC_VECTOR(struct pc_function_group) groups;
    PC_VECTOR(struct pc_branch) branches;
    PC_VECTOR(struct pc_decision) decisions;
    PC_VECTOR(struct pc_expansion) expansions;
    PC_VECTOR(struct profconv_line_count) lines;
};

void pc_coverage_room_deinit(struct pc_coverage_room *room);

/* `parts` is a mask of enum pc_file_part. Names must have been found first. The result lasts until
 * the room serves the next file. */
struct profconv_error *pc_file_coverage_compute(const struct pc_coverage *coverage, size_t index,
                                                unsigned parts, struct pc_coverage_room *room,
                                                struct pc_file_coverage *ret);

/* Its part for a tracefile. The functions go to the room, and are not yet in the summary. */
struct profconv_error *pc_fill_from_tracefile(const struct pc_tracefile *tracefile, unsigned parts,
                                              struct pc_coverage_room *room,
                                              struct pc_file_coverage *file);

#endif
