/* The heap profile: a record of allocation sites and call sites for each function. */
#ifndef PC_MODEL_HEAP_HEAP_H
#define PC_MODEL_HEAP_HEAP_H

#include "model/heap/block.h"
#include "model/heap/data_access.h"
#include "model/heap/stacks.h"
#include "model/profile.h"
#include "model/releases.h"

/* A context appears in the record of each function from its innermost frame to the first that was
 * not inlined. After a merge, a record may have several sites with one stack. */
struct pc_heap_allocation {
    profconv_heap_stack stack;
    uint32_t block;
};

struct pc_heap_call {
    profconv_heap_stack stack;
    PC_VECTOR(pc_name) callees;
};

struct pc_heap_record {
    uint64_t key; /* the GUID of `function` */
    pc_name function;
    PC_VECTOR(struct pc_heap_allocation) allocations;
    PC_VECTOR(struct pc_heap_call) calls;
};
PC_DEFINE_TABLE(pc_heap_records, struct pc_heap_record, pc_hash_u64, PC_SAME_VALUE);

/* In the order of an indexed file. Only a hidden option of LLVM makes a context hot. */
enum pc_heap_figure {
    PC_CONTEXT_COUNT,
    PC_COLD_CONTEXT_COUNT,
    PC_HOT_CONTEXT_COUNT,
    PC_LARGEST_COLD_SIZE,
    PC_LARGEST_WARM_SIZE,
    PC_LARGEST_HOT_SIZE,
    PC_HEAP_FIGURE_COUNT,
};

struct pc_heap_summary {
    uint64_t figures[PC_HEAP_FIGURE_COUNT];
};

struct pc_heap {
    struct pc_names names;
    struct pc_stacks stacks;
    pc_heap_blocks blocks;
    uint32_t fields;                /* those that the inputs gave; the others are 0 */
    struct pc_heap_records records; /* in the order read */
    struct pc_data_access data_access;
    struct pc_releases makers;
    bool has_callees;    /* some call site does */
    bool had_histograms; /* its raw profile did, and no other form can hold them */

    bool has_stored_summary; /* that of the file read, until the records change */
    struct pc_heap_summary stored_summary;

    /* Made by the first pc_heap_unite_call. Keys are pairs of 32-bit numbers. */
    bool has_call_index;
    struct pc_map call_index;   /* (record, stack) to the first such call of the record */
    struct pc_map callee_index; /* (entry of call_index, callee) */
};

PC_DEFINE_OWNER(heap, struct pc_heap, pc_heap_destroy);

/* Finds or adds a record. The pointer lasts until the next is added. */
struct profconv_error *pc_heap_record(struct pc_heap *heap, pc_name function,
                                      struct pc_heap_record **ret);

/* For a reader that has filled `records` itself, but for their `function`. It touches none of their
 * sites, and stops where a key repeats. */
struct profconv_error *pc_heap_index_records(struct pc_heap *heap, bool *ret_repeats);

/* Adds a zeroed block. The pointer lasts until the next is added. */
struct profconv_error *pc_heap_new_block(struct pc_heap *heap, uint32_t *ret_id,
                                         struct pc_heap_block **ret);

/* Adds an allocation site to each record that should have it. */
struct profconv_error *pc_heap_add_context(struct pc_heap *heap,
                                           struct pc_heap_allocation allocation);

/* Adds a call site as it is given, even if the record has one with that stack. */
struct profconv_error *pc_heap_append_call(struct pc_heap *heap, struct pc_heap_record *record,
                                           profconv_heap_stack stack, const pc_name *callees,
                                           size_t callee_count);

/* Adds the call site and those of its callees that the record does not have. */
struct profconv_error *pc_heap_unite_call(struct pc_heap *heap, struct pc_heap_record *record,
                                          profconv_heap_stack stack, const pc_name *callees,
                                          size_t callee_count);

struct profconv_error *pc_heap_merge(const struct profconv_session *session, struct pc_heap *into,
                                     const struct pc_heap *from, uint64_t weight);

/* Keeps the allocation contexts whose stacks are marked, the call sites that lie on those stacks,
 * and any others that `is_call_kept` marks. That may be NULL. */
struct profconv_error *pc_heap_retain(struct pc_heap *heap, const bool *is_kept,
                                      const bool *is_call_kept);

struct profconv_error *pc_heap_filter(const struct profconv_session *session,
                                      struct profconv_profile *profile,
                                      const struct pc_name_filter *filter);

/* Moves all records out, for the caller to add some of them again. */
struct pc_heap_records pc_heap_take_records(struct pc_heap *heap);
void pc_heap_records_free(struct pc_heap_records *records);

/* Counts each distinct stack once, by its first block, as LLVM does. */
struct profconv_error *pc_heap_summarize(const struct pc_heap *heap, struct pc_heap_summary *ret);

/* For writers: says so if the profile had histograms. */
void pc_heap_warn_of_histograms(const struct profconv_session *session, const struct pc_heap *heap);

/* Interns a name without the suffixes that compilers add or, if its bytes are NULL, the GUID. */
struct profconv_error *pc_heap_intern_function(struct pc_heap *heap, struct pc_text name,
                                               uint64_t guid, pc_name *ret);

#endif
