/* Walking, querying and building a sample profile.
 *
 * A profile is a list of top-level functions. Each has counts for its lines, the targets of its
 * calls, and inlinees, which are functions in turn. In a profile with contexts, a function appears
 * once for each chain of callers.
 *
 * A function that takes an `index` counts from 0, and returns NULL or false past the last. A
 * profile without samples looks like one without functions. */
#ifndef PROFCONV_SAMPLES_H
#define PROFCONV_SAMPLES_H

#include <profconv/profile.h>

/* A line's offset from the start of its function, or a probe's index. */
struct profconv_location {
    uint32_t line, discriminator;
};

/* A frame of a calling context. Contexts begin with the outermost caller. */
struct profconv_frame {
    struct profconv_name name;
    struct profconv_location call_site; /* of the next frame; zero or ignored on the last */
};

struct profconv_line {
    struct profconv_location location;
    uint64_t count;
};

/* A function that was called, or a vtable that was seen, at a location. */
struct profconv_target {
    struct profconv_location location;
    struct profconv_name name;
    uint64_t count;
};

enum profconv_sample_trait {
    PROFCONV_HAS_CONTEXTS = 1 << 0,
    PROFCONV_PROBE_BASED = 1 << 1,    /* locations are probes, and functions have checksums */
    PROFCONV_PRE_INLINED = 1 << 2,    /* attributes tell the compiler what to inline */
    PROFCONV_FLOW_SENSITIVE = 1 << 3, /* of its discriminators */
    PROFCONV_PARTIAL = 1 << 4,        /* a function without samples need not be cold */
};

enum profconv_attribute {
    PROFCONV_WAS_INLINED = 1 << 0,
    PROFCONV_SHOULD_BE_INLINED = 1 << 1,
    PROFCONV_DUPLICATED_INTO_BASE = 1 << 2,
};

/* A name to look for or to add. Where one has a text, its `guid` is ignored. */
static inline struct profconv_name profconv_name_of_text(const char *text)
{
    struct profconv_name name = {text, strlen(text), 0};
    return name;
}

static inline struct profconv_name profconv_name_of_guid(uint64_t guid)
{
    struct profconv_name name = {NULL, 0, guid};
    return name;
}

/* ---- The profile */

/* The samples of one function, at top level, in one context or inlined at one call site. */
struct profconv_function;

/* A mask of enum profconv_sample_trait. */
PROFCONV_API unsigned profconv_samples_traits(const struct profconv_profile *profile);

/* The top-level functions, in the order in which they were read or added. */
PROFCONV_API size_t profconv_samples_count(const struct profconv_profile *profile);
PROFCONV_API const struct profconv_function *
profconv_samples_at(const struct profconv_profile *profile, size_t index);

/* Returns the number of frames in a top-level function's context, which is 1 in a profile without
 * contexts, and stores the first `capacity` of them. */
PROFCONV_API size_t profconv_samples_context(const struct profconv_profile *profile, size_t index,
                                             struct profconv_frame *frames, size_t capacity);

/* The top-level function with this context, or with this name and no callers. NULL if there is
 * none. A text finds a function that is known by its GUID, and the other way round. */
PROFCONV_API const struct profconv_function *
profconv_samples_find_context(const struct profconv_profile *profile,
                              const struct profconv_frame *frames, size_t count);
PROFCONV_API const struct profconv_function *
profconv_samples_find(const struct profconv_profile *profile, struct profconv_name name);

/* Among names with text, a search by GUID goes through them all. After this call it takes constant
 * time. What the profile has lent stays valid. */
PROFCONV_API struct profconv_error *profconv_samples_index_guids(struct profconv_profile *profile);

/* The symbol list, which names all functions of the binary, sampled or not. */
PROFCONV_API bool profconv_samples_symbol(const struct profconv_profile *profile, size_t index,
                                          struct profconv_name *ret);

/* ---- A function. `profile` is the one that lent it */

PROFCONV_API struct profconv_name profconv_function_name(const struct profconv_profile *profile,
                                                         const struct profconv_function *function);

/* Its samples, those of inlinees included. It is stored, and need not be the sum of the lines. */
PROFCONV_API uint64_t profconv_function_total(const struct profconv_function *function);
/* The samples of calls to it. Files keep them at top level only. */
PROFCONV_API uint64_t profconv_function_head(const struct profconv_function *function);
PROFCONV_API uint64_t profconv_function_checksum(const struct profconv_function *function);
/* A mask of enum profconv_attribute. */
PROFCONV_API uint32_t profconv_function_attributes(const struct profconv_function *function);
/* Where an inlinee lies in its caller. */
PROFCONV_API struct profconv_location
profconv_function_call_site(const struct profconv_function *function);

/* Each of these four goes by rising location. */
PROFCONV_API bool profconv_function_line(const struct profconv_function *function, size_t index,
                                         struct profconv_line *ret);
PROFCONV_API bool profconv_function_target(const struct profconv_profile *profile,
                                           const struct profconv_function *function, size_t index,
                                           struct profconv_target *ret);
PROFCONV_API bool profconv_function_vtable(const struct profconv_profile *profile,
                                           const struct profconv_function *function, size_t index,
                                           struct profconv_target *ret);
PROFCONV_API const struct profconv_function *
profconv_function_inlinee(const struct profconv_function *function, size_t index);

/* False where the function has no line at the location, which is not the same as a count of 0. */
PROFCONV_API bool profconv_function_find_line(const struct profconv_function *function,
                                              struct profconv_location location,
                                              uint64_t *ret_count);
PROFCONV_API const struct profconv_function *
profconv_function_find_inlinee(const struct profconv_profile *profile,
                               const struct profconv_function *function,
                               struct profconv_location call_site, struct profconv_name name);

/* ---- Building. Counts may arrive in any order and any number of times; they add up and saturate.
 * Names are copied. After an error other than PROFCONV_ERROR_USAGE, only destroy the builder. */

struct profconv_samples_builder;

/* A function in one builder. */
typedef uint32_t profconv_function_id;
#define PROFCONV_NO_CALLER 0U

/* `traits` is a mask of enum profconv_sample_trait. */
PROFCONV_API struct profconv_error *
profconv_samples_builder_create(unsigned traits, struct profconv_samples_builder **ret);
PROFCONV_API void profconv_samples_builder_destroy(struct profconv_samples_builder *builder);

/* Finds or adds a function. With a caller it is that one's inlinee or, in a profile with contexts,
 * a context one frame longer. A context that is given nothing but callees stays out of the profile.
 */
PROFCONV_API struct profconv_error *
profconv_samples_builder_enter(struct profconv_samples_builder *builder,
                               profconv_function_id caller, struct profconv_location call_site,
                               struct profconv_name name, profconv_function_id *ret);

/* A line's count also goes to the totals of the function and of those that it is inlined in. */
PROFCONV_API struct profconv_error *
profconv_samples_builder_add_line(struct profconv_samples_builder *builder,
                                  profconv_function_id function, struct profconv_line line);
/* Adds nothing to the count of the line. */
PROFCONV_API struct profconv_error *
profconv_samples_builder_add_target(struct profconv_samples_builder *builder,
                                    profconv_function_id function, struct profconv_target target);
PROFCONV_API struct profconv_error *
profconv_samples_builder_add_vtable(struct profconv_samples_builder *builder,
                                    profconv_function_id function, struct profconv_target vtable);
PROFCONV_API struct profconv_error *
profconv_samples_builder_add_head(struct profconv_samples_builder *builder,
                                  profconv_function_id function, uint64_t count);

/* Replaces what the function's lines have added to its total so far. Inlinees still add theirs. */
PROFCONV_API struct profconv_error *
profconv_samples_builder_set_own_total(struct profconv_samples_builder *builder,
                                       profconv_function_id function, uint64_t total);
PROFCONV_API struct profconv_error *
profconv_samples_builder_set_metadata(struct profconv_samples_builder *builder,
                                      profconv_function_id function, uint64_t checksum,
                                      uint32_t attributes);

PROFCONV_API struct profconv_error *
profconv_samples_builder_add_symbol(struct profconv_samples_builder *builder, const char *name);

/* Moves the functions to a profile that is empty. The builder can then only be destroyed. */
PROFCONV_API struct profconv_error *
profconv_samples_builder_finish(struct profconv_samples_builder *builder,
                                struct profconv_profile *into);

#endif
