/* The sample profile: sorted arrays in an arena, over interned names and contexts. */
#ifndef PC_MODEL_SAMPLES_SAMPLES_H
#define PC_MODEL_SAMPLES_SAMPLES_H

#include "model/contexts.h"
#include "model/profile.h"
#include "model/releases.h"
#include "model/summary.h"

struct pc_line {
    struct profconv_location location;
    uint64_t count;
};

/* Only flow-sensitive discriminators take more than 12 bits. All ones is a -1, not one of them. */
static inline bool pc_is_wide_discriminator(struct profconv_location location)
{
    return location.discriminator >> 12 && location.discriminator != UINT32_MAX;
}

/* A call target, or a vtable seen at a location. */
struct pc_call_target {
    struct profconv_location location;
    uint64_t count;
    pc_name name;
};

struct pc_calls {
    struct pc_call_target *targets, *vtables;
    uint32_t target_count, vtable_count;
};

/* A large profile is mostly inlinees, and few of those have any of this, so it lies apart. */
struct pc_linkage {
    struct pc_calls calls;
    uint64_t head;
    struct pc_growth *growth; /* for sums; may be NULL */
};

/* Each array is sorted by location and then by name id, without repeats, and belongs to this
 * function alone. Ids are not in the names' order, so whatever prints them sorts the few that share
 * a location. Every call target has a line at its location. Nesting ends at PC_MAX_NESTING. */
struct profconv_function {
    pc_name name;
    uint32_t attributes;               /* a mask of enum profconv_attribute */
    struct profconv_location location; /* an inlinee's call site */
    uint64_t total;                    /* as stored; never recomputed */
    uint64_t checksum;

    struct pc_line *lines;
    struct pc_linkage *linkage; /* may be NULL; use the four functions below */
    struct profconv_function *inlinees;
    uint32_t line_count, inlinee_count;
};

static inline struct pc_calls pc_function_calls(const struct profconv_function *function)
{
    return function->linkage ? function->linkage->calls : (struct pc_calls){0};
}

struct profconv_error *pc_function_set_calls(struct pc_arena *arena,
                                             struct profconv_function *function,
                                             struct pc_calls calls);

/* How often the function was called. Files keep it at top level only. */
static inline uint64_t pc_function_head(const struct profconv_function *function)
{
    return function->linkage ? function->linkage->head : 0;
}

struct profconv_error *pc_function_set_head(struct pc_arena *arena,
                                            struct profconv_function *function, uint64_t head);

/* Without contexts, a top-level function's key is the context of its name alone. */
struct pc_top_level {
    pc_context key;
    struct profconv_function function;
};
PC_DEFINE_TABLE(pc_top_levels, struct pc_top_level, pc_hash_u64, PC_SAME_VALUE);

struct pc_samples {
    struct pc_names names; /* may hold names that nothing uses any more */
    struct pc_contexts contexts;
    struct pc_arena arena;
    size_t abandoned_bytes;         /* of the arena, in arrays that merges have outgrown */
    struct pc_top_levels functions; /* in order of arrival */
    /* Unless it is NULL, `functions` have only their names and totals: see packed.h. */
    struct pc_packed_functions *packed;
    struct pc_names symbol_list; /* all functions of the binary, sampled or not */

    struct pc_releases gcc_makers; /* that built the binary, or that the file was for */
    bool is_from_gcc_file;

    bool has_contexts;
    bool is_probe_based;
    bool is_pre_inlined;
    bool is_flow_sensitive;
    bool flow_sensitivity_is_known; /* text and raw binary files do not say */
    bool is_partial;
    bool is_estimate; /* some counts come from samples without branch records; extbinary says so */
    bool summarizes_each_context;
    bool guids_have_unique_suffixes; /* some GUID is that of a name with .__uniq.N */
    bool has_saturated;              /* in a merge, which has warned of it */
    bool has_saturated_unheard;      /* in a draft, which has no session; writers warn of it */

    char *file;                        /* that it was read from, for warnings; may be NULL */
    char *binary_path;                 /* that it was symbolized with; may be NULL */
    struct pc_summary *stored_summary; /* of the file; NULL once anything has changed */
};

/* Finds a top-level function, or adds an empty one. The pointer lasts until the next is added. */
struct profconv_error *pc_samples_function(struct pc_samples *samples, pc_context context,
                                           struct profconv_function **ret);

/* Makes room for `count` top-level functions in a profile that has none. */
struct profconv_error *pc_samples_reserve(struct pc_samples *samples, size_t count);

/* Keeps the top-level functions whose index is set in `keep`, in their order. */
struct profconv_error *pc_samples_retain(struct pc_samples *samples, const bool *keep);

struct profconv_error *pc_samples_merge(const struct profconv_session *session,
                                        struct pc_samples *into, const struct pc_samples *from,
                                        uint64_t weight);

struct profconv_error *pc_samples_filter(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct pc_name_filter *filter);

/* Bare GUIDs and the symbol list stay as they are. */
struct profconv_error *pc_samples_rename(const struct profconv_session *session,
                                         struct pc_samples *samples, pc_rename_fn *rename,
                                         void *data);

/* *ret, to be freed, holds the indexes of `functions` in the order of every writer: falling total,
 * then name or context. */
struct profconv_error *pc_samples_sorted(const struct pc_samples *samples, uint32_t **ret);

/* Over all lines. With contexts, those of one function are added up first, unless
 * `summarizes_each_context`. */
struct profconv_error *pc_samples_summarize(const struct profconv_session *session,
                                            const struct pc_samples *samples,
                                            struct pc_summary *ret);

/* The same, and it shows each top-level function to `visit`, on any worker, while that is in the
 * cache. */
typedef void pc_top_level_fn(void *data, const struct pc_top_level *entry);

struct profconv_error *pc_samples_summarize_and_visit(const struct profconv_session *session,
                                                      const struct pc_samples *samples,
                                                      pc_top_level_fn *visit, void *data,
                                                      struct pc_summary *ret);

/* NULL where there is none. */
struct pc_line *pc_function_line(const struct profconv_function *function,
                                 struct profconv_location location);
struct pc_call_target *pc_function_target(const struct profconv_function *function,
                                          struct profconv_location location, pc_name name);
struct profconv_function *pc_function_inlinee(const struct profconv_function *function,
                                              struct profconv_location location, pc_name name);

/* How often the function was entered, as far as its samples tell. */
uint64_t pc_function_entry_estimate(const struct pc_samples *samples,
                                    const struct profconv_function *function);

#endif
