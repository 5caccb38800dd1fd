/* The stack profile: call stacks that are weighed in one or more units.
 *
 * Stacks share their callers, and so form a tree with one node for each frame, inlined ones too.
 * Frames, mappings and texts are interned, so a node is a few integers, and its weights lie in one
 * array beside the tree. A caller's id is below its callees', so a loop up the ids works from the
 * roots, a loop down them from the leaves, and nothing needs to recurse. */
#ifndef PC_MODEL_CALL_STACKS_CALL_STACKS_H
#define PC_MODEL_CALL_STACKS_CALL_STACKS_H

#include "model/profile.h"
#include "support/base/names.h"

#include <profconv/stacks.h>

enum { PC_MAX_UNITS = 64 };

/* An id in `texts`. That of the empty text, which stands for what is not known, is 0. */
typedef pc_name pc_text_id;

/* From 1, or PROFCONV_NO_STACK. */
typedef uint32_t pc_call_stack;

struct pc_unit {
    pc_text_id name, measure;
};

struct pc_code_mapping {
    uint64_t start, limit, offset;
    pc_text_id path, build_id;
};

/* The first of a list of labels. Its members are those of struct profconv_label. */
struct pc_label {
    int64_t number;
    pc_text_id key, text, measure;
    uint32_t next; /* an index plus one, or 0 */
};

/* The members are those of struct profconv_stack_frame. The labels of a stack are part of its
 * innermost frame, so stacks that differ in them stay apart until they are summed by name. */
struct pc_call_frame {
    uint64_t address;
    pc_name function;
    pc_text_id file;
    uint32_t line, first_line;
    uint32_t mapping;     /* an index plus one, or 0 */
    uint32_t labels : 31; /* likewise */
    uint32_t is_inlined : 1;
};

struct pc_call_link {
    pc_call_stack caller;
    uint32_t frame; /* an index */
};

struct pc_code_mapping_entry {
    struct pc_code_mapping key;
};
struct pc_label_entry {
    struct pc_label key;
};
struct pc_call_frame_entry {
    struct pc_call_frame key;
};
struct pc_call_node {
    struct pc_call_link key;
    uint32_t depth; /* at most PC_MAX_NESTING */
    uint32_t row;   /* of its weights */
};

#define PC_HASH_OF_BYTES(key) pc_hash_bytes(&(key), sizeof(key))
#define PC_HASH_OF_LINK(key) pc_hash_u64((uint64_t)(key).caller << 32 | (key).frame)
PC_DEFINE_TABLE(pc_code_mappings, struct pc_code_mapping_entry, PC_HASH_OF_BYTES, PC_SAME_BYTES);
PC_DEFINE_TABLE(pc_labels, struct pc_label_entry, PC_HASH_OF_BYTES, PC_SAME_BYTES);
PC_DEFINE_TABLE(pc_call_frames, struct pc_call_frame_entry, PC_HASH_OF_BYTES, PC_SAME_BYTES);

struct pc_call_stacks {
    struct pc_names names; /* of functions */
    struct pc_names texts; /* all others */
    struct pc_unit units[PC_MAX_UNITS];
    size_t unit_count, main_unit;
    bool is_unit_chosen;              /* the main one was asked for by name */
    struct pc_code_mappings mappings; /* the program's first, where that is known */
    struct pc_call_frames frames;
    size_t indexed_frames; /* later ones enter the table's index when a frame is next looked for */
    struct pc_labels labels;
    PC_VECTOR(struct pc_call_node) nodes; /* a stack's id is its index here plus one */
    /* Most nodes directly follow their caller. Only the others need an index, by their links. */
    struct pc_slots forks;
    size_t fork_count;
    /* Rows of unit_count. Most nodes are never weighed, and share the first, of zeros. */
    PC_VECTOR(uint64_t) weights;
    bool has_saturated;
    bool has_local_paths; /* its files were named by binaries on this machine, not by a profile */
    bool is_estimate;     /* its weights were worked out from samples without branch records */

    /* What a pprof file tells of its recording, or zeros. Times are in nanoseconds. */
    struct pc_unit period_unit;
    uint64_t period, start_time, duration;
    struct pc_map comments;              /* texts, as keys */
    pc_text_id drop_frames, keep_frames; /* patterns that pprof applies as it shows the profile */
};

PC_DEFINE_OWNER(call_stacks, struct pc_call_stacks, pc_call_stacks_destroy);

/* These two are for a stack that is not PROFCONV_NO_STACK. */

static inline const struct pc_call_node *pc_call_node_of(const struct pc_call_stacks *stacks,
                                                         pc_call_stack stack)
{
    return &stacks->nodes.items[stack - 1];
}

static inline const struct pc_call_frame *pc_call_frame_of(const struct pc_call_stacks *stacks,
                                                           pc_call_stack stack)
{
    return &stacks->frames.items[pc_call_node_of(stacks, stack)->key.frame].key;
}

/* One for each unit. They last until the next stack is weighed. */
static inline uint64_t *pc_call_weights(const struct pc_call_stacks *stacks, pc_call_stack stack)
{
    return &stacks->weights.items[pc_call_node_of(stacks, stack)->row * stacks->unit_count];
}

static inline bool pc_call_stack_has_weight(const struct pc_call_stacks *stacks,
                                            pc_call_stack stack)
{
    uint64_t any = 0;
    for (size_t i = 0; pc_call_node_of(stacks, stack)->row && i < stacks->unit_count; i++)
        any |= pc_call_weights(stacks, stack)[i];
    return any;
}

/* Never NULL. */
static inline const char *pc_call_stacks_text(const struct pc_call_stacks *stacks, pc_text_id text)
{
    return pc_name_text(&stacks->texts, text).bytes;
}

static inline struct profconv_unit pc_spelled_unit(const struct pc_call_stacks *stacks,
                                                   struct pc_unit unit)
{
    return (struct profconv_unit){pc_call_stacks_text(stacks, unit.name),
                                  pc_call_stacks_text(stacks, unit.measure)};
}

/* The units of a CPU profile, by the names that readers of pprof files know. */
#define PC_TIME_UNIT ((struct profconv_unit){"cpu", "nanoseconds"})
#define PC_SAMPLE_UNIT ((struct profconv_unit){"samples", "count"})

struct profconv_error *pc_call_stacks_add_unit(struct pc_call_stacks *stacks,
                                               struct profconv_unit unit);

/* Its index, or else the number of units. */
size_t pc_call_stacks_find_unit(const struct pc_call_stacks *stacks, struct profconv_unit unit);

/* Each of these finds or adds, and gives what a frame, a link or a caller holds. */
struct profconv_error *pc_call_stacks_mapping(struct pc_call_stacks *stacks,
                                              struct pc_code_mapping mapping, uint32_t *ret);
struct profconv_error *pc_call_stacks_label(struct pc_call_stacks *stacks, struct pc_label label,
                                            uint32_t *ret);
struct profconv_error *pc_call_stacks_frame(struct pc_call_stacks *stacks,
                                            struct pc_call_frame frame, uint32_t *ret);

/* Adds a frame without looking for it, as suits the frames of an address that has none yet. */
static inline struct profconv_error *
pc_call_stacks_new_frame(struct pc_call_stacks *stacks, struct pc_call_frame frame, uint32_t *ret)
{
    *ret = (uint32_t)stacks->frames.count;
    return pc_vector_push(&stacks->frames, {frame});
}

/* For frames that were added that way and may repeat: makes them one, and so their stacks. */
struct profconv_error *pc_call_stacks_join_repeats(struct pc_call_stacks **stacks);

/* Puts a frame on top of *stack. */
struct profconv_error *pc_call_stacks_push(struct pc_call_stacks *stacks, uint32_t frame,
                                           pc_call_stack *stack);

/* The same for a frame that may be new. */
struct profconv_error *pc_call_stacks_push_new(struct pc_call_stacks *stacks,
                                               struct pc_call_frame frame, pc_call_stack *stack);

/* Adds `factor` times a weight for each unit. */
struct profconv_error *pc_call_stacks_weigh(struct pc_call_stacks *stacks, pc_call_stack stack,
                                            const uint64_t *weights, uint64_t factor);

/* Whether an address of a sampled stack, leaf first, is one that a call returns to. The leaf is
 * not, and neither is the address at which the kernel took over. */
static inline bool pc_is_return_address(const uint64_t *stack, size_t index)
{
    return index && (stack[index - 1] <= INT64_MAX || stack[index] > INT64_MAX);
}

/* What to call code without a name: "[libc.so.6]" by the path of its mapping, "[kernel]", or, for
 * an empty path, "[unknown]". */
struct profconv_error *pc_call_stacks_name_unknown(struct pc_call_stacks *stacks, const char *path,
                                                   pc_name *ret);

static inline bool pc_is_unknown_code(const struct pc_call_stacks *stacks, pc_name function)
{
    struct pc_text name = pc_name_text(&stacks->names, function);
    return pc_text_starts_with(name, "[") && pc_text_ends_with(name, "]");
}

#endif
