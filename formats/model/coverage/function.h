/* One function's coverage, decoded and with its counts worked out. */
#ifndef PC_MODEL_COVERAGE_FUNCTION_H
#define PC_MODEL_COVERAGE_FUNCTION_H

#include "support/base/names.h"

/* A line and a column, both from 1, packed so that positions compare as numbers. */
typedef uint64_t pc_position;

static inline pc_position pc_position_at(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

static inline uint32_t pc_line_of(pc_position position)
{
    return (uint32_t)(position >> 32);
}

static inline uint32_t pc_column_of(pc_position position)
{
    return (uint32_t)position;
}

/* The numbers are those of llvm-cov's JSON. */
enum pc_region_kind {
    PC_CODE_REGION,
    PC_EXPANSION_REGION, /* the use of a macro, or an #include */
    PC_SKIPPED_REGION,   /* comments, blank lines and what the preprocessor drops */
    PC_GAP_REGION,       /* the space between statements */
    PC_BRANCH_REGION,
    PC_DECISION_REGION,
    PC_CONDITION_REGION, /* a branch that belongs to a decision */
};

/* Any but a branch, decision or condition. Its end is exclusive. */
struct pc_region {
    pc_position start, end;
    uint64_t count;
    uint32_t expanded; /* the file ID that an expansion stands for, and otherwise 0 */
    enum pc_region_kind kind;
};

enum pc_side { PC_TRUE_SIDE, PC_FALSE_SIDE };

struct pc_branch {
    pc_position start, end;
    uint64_t counts[2]; /* by enum pc_side */
    uint32_t file_id;
    bool is_folded[2]; /* the compiler knows that this side cannot be taken */
    bool is_condition;
};

static inline bool pc_branch_is_folded(const struct pc_branch *branch)
{
    return branch->is_folded[PC_TRUE_SIDE] && branch->is_folded[PC_FALSE_SIDE];
}

struct pc_condition {
    pc_position start;
    bool is_constant;
    /* The test vectors, numbered from 1, which show that it decides the result. 0: none do. */
    uint32_t false_vector, true_vector;
};

enum pc_condition_value { PC_NOT_EVALUATED, PC_WAS_FALSE, PC_WAS_TRUE };
#define PC_CONDITION_LETTERS "-FT"

/* A boolean expression, for MC/DC. */
struct pc_decision {
    pc_position start, end;
    uint32_t file_id;
    uint32_t condition_count;
    struct pc_condition *conditions;
    /* The test vectors that ran, those with the result false first. Each is one enum
     * pc_condition_value for each condition. */
    uint8_t *vectors;
    uint32_t vector_count, false_vector_count;
};

static inline const uint8_t *pc_test_vector(const struct pc_decision *decision, size_t index)
{
    return decision->vectors + index * decision->condition_count;
}

/* What a file ID stands for: 0 for the function's own text, and others for the body of each macro
 * that it uses and each file that it includes. An expansion always leads to a higher ID. */
struct pc_function_file {
    pc_name path;
    uint32_t first_region, region_end;
    uint32_t first_branch, branch_end;
    uint32_t parent, expansion; /* the file ID and the index of the region that lead here */
    uint32_t depth;             /* expansions that lead here; 0 if none does */
    bool is_under_main_file;
};

struct pc_function {
    struct pc_text name; /* if names were asked for; followed by a NUL */
    uint32_t record;     /* its place in load order */
    uint64_t count;
    pc_position start;
    struct pc_function_file *files;
    struct pc_region *regions; /* by file ID */
    struct pc_branch *branches;
    struct pc_decision *decisions;
    uint32_t file_count, region_count, branch_count, decision_count;
    bool lacks_bitmap; /* so some decisions have no test vectors, although they may have run */
};

#endif
