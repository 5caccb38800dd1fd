/* Coverage that was read from tracefiles: counts of lines, functions and branches, and no regions.
 * Each source file has one table of them, so that merging and comparing are lookups. */
#ifndef PC_MODEL_COVERAGE_TRACEFILE_H
#define PC_MODEL_COVERAGE_TRACEFILE_H

#include "support/base/names.h"

#include <profconv/coverage.h>

/* A line has only `line`, and a function only its name as `label`. Line 0 stands for the file. */
struct pc_point_key {
    uint32_t measure; /* an enum profconv_measure */
    uint32_t line;
    uint32_t block; /* of a branch; for a condition, how many its decision has */
    pc_name label;  /* of a branch; for a condition, "SENSE,INDEX,EXPRESSION" */
};

/* One thing that a run may cover. */
struct pc_coverage_point {
    struct pc_point_key key;
    uint64_t count;
    uint32_t line;     /* also of a function, unless it is unknown */
    uint32_t checksum; /* of the source text, or 0 */
    char edge;         /* of a branch: 'e' for an exception, 'f' for falling through, or 0 */
    bool was_evaluated;
    bool is_unreachable; /* and so it is in no summary */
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

/* The point of `to` that is the same as one of `from`, or NULL. */
const struct pc_coverage_point *pc_same_point(const struct pc_tracefile *from,
                                              const struct pc_coverage_point *point,
                                              const struct pc_tracefile *to, pc_name path);

/* By measure and line, and then as they were read. *ret lies in the arena. */
struct profconv_error *pc_sort_points(const struct pc_points *points, struct pc_arena *arena,
                                      const struct pc_coverage_point ***ret);

#endif
