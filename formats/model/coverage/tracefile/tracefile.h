/* Coverage that was read from tracefiles: counts of lines, functions and branches, and no regions.
 * Each source file has one table of them, so that merging and comparing are lookups. A table
 * has its slots only while it is in use, which halves the memory. */
#ifndef PC_MODEL_COVERAGE_TRACEFILE_TRACEFILE_H
#define PC_MODEL_COVERAGE_TRACEFILE_TRACEFILE_H

#include "support/base/names.h"

#include <profconv/coverage.h>

/* A line has only `line`, and a function only its name as `label`. Line 0 stands for the file. */
struct pc_point_key {
    uint32_t measure; /* an enum profconv_measure */
    uint32_t line;
    uint32_t block; /* of a branch; for a condition, how many its decision has */
    pc_name label;  /* of a branch; for a condition, "SENSE,INDEX,EXPRESSION" */
};

/* For none, an exception, and falling through. */
#define PC_EDGE_LETTERS " ef"

/* One thing that a run may cover. */
struct pc_coverage_point {
    struct pc_point_key key;
    uint64_t count;
    uint32_t checksum;  /* of the source text, or 0 */
    uint32_t line : 28; /* also of a function, unless it is unknown */
    uint32_t edge : 2;  /* of a branch: its index in PC_EDGE_LETTERS */
    uint32_t was_evaluated : 1;
    uint32_t is_unreachable : 1; /* and so it is in no summary */
};

static inline uint64_t pc_hash_point(struct pc_point_key key)
{
    return pc_hash_pair((uint64_t)key.line << 32 | key.label,
                        (uint64_t)key.block << 3 | key.measure);
}

PC_DEFINE_TABLE(pc_points, struct pc_coverage_point, pc_hash_point, PC_SAME_BYTES);

struct pc_tracefile {
    PC_VECTOR(struct pc_points) of_path;
    struct pc_names labels;
};

void pc_tracefile_deinit(struct pc_tracefile *tracefile);

/* Gives it slots, if it has none. */
struct profconv_error *pc_points_open(struct pc_points *points);

/* Frees its slots and spare room, unless so few were added that opening would cost too much. */
void pc_points_close(struct pc_points *points, size_t added);

/* *ret shares the points, and has slots of its own. */
struct profconv_error *pc_points_view(const struct pc_points *points, struct pc_points *ret);

static inline void pc_points_view_deinit(struct pc_points *view)
{
    free(view->slots.items);
}

static inline bool pc_checksums_differ(const struct pc_coverage_point *a,
                                       const struct pc_coverage_point *b)
{
    return a && b && a->checksum && b->checksum && a->checksum != b->checksum;
}

/* The refusal of two points whose checksums differ. */
struct profconv_error *pc_other_version(struct pc_text path);

/* Adds it to the one with its key. *ret_conflicts is set if their checksums differ. */
struct profconv_error *pc_add_point(struct pc_points *points, const struct pc_coverage_point *point,
                                    uint64_t weight, bool *has_saturated, bool *ret_conflicts);

/* The point in a view of a file of `to` that is the same as one of `from`, or NULL. */
const struct pc_coverage_point *pc_same_point(const struct pc_tracefile *from,
                                              const struct pc_coverage_point *point,
                                              const struct pc_tracefile *to,
                                              const struct pc_points *view);

/* By measure and line, and then as they were read. *ret lies in the arena. */
struct profconv_error *pc_sort_points(const struct pc_points *points, struct pc_arena *arena,
                                      const struct pc_coverage_point ***ret);

#endif
