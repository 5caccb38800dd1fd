/* Walking and building a stack profile: call stacks that are weighed in one or more units.
 *
 * The stacks form a tree. A stack is its innermost frame and the stack of its callers, and has an
 * id from 1 to profconv_stacks_count that is above its caller's. Its weights are its own: they do
 * not include those of the stacks below it. A profile without a stack part looks empty. */
#ifndef PROFCONV_STACKS_H
#define PROFCONV_STACKS_H

#include <profconv/profile.h>

/* The caller of an outermost frame. */
#define PROFCONV_NO_STACK 0

/* As pprof has them: "samples" in "count", "cpu" in "nanoseconds", "alloc_space" in "bytes". */
struct profconv_unit {
    const char *name, *measure;
};

PROFCONV_API size_t profconv_stacks_unit_count(const struct profconv_profile *profile);

/* Zeros past the last. */
PROFCONV_API struct profconv_unit profconv_stacks_unit_at(const struct profconv_profile *profile,
                                                          size_t index);

/* All units come before the first stack. The first is the main one, until another is chosen. */
PROFCONV_API struct profconv_error *profconv_stacks_add_unit(struct profconv_profile *profile,
                                                             struct profconv_unit unit);

/* The index of the unit that reports, and formats with room for only one, go by. */
PROFCONV_API size_t profconv_stacks_main_unit(const struct profconv_profile *profile);
PROFCONV_API struct profconv_error *profconv_stacks_choose_unit(struct profconv_profile *profile,
                                                                const char *name);

/* The struct is growable, like options: prepare it with PROFCONV_INIT. Whatever is not known is 0
 * or NULL. */
struct profconv_stack_frame {
    size_t size;
    struct profconv_name function; /* when adding, a length of 0 stands for that of the text */
    const char *file;
    uint32_t line;       /* in the file: where it runs, or where it calls the next frame */
    uint32_t first_line; /* of the function */

    /* An inlined frame has the address of its caller. That of a call lies within the call
     * instruction. The mapping holds the addresses from `start` up to `limit`. */
    uint64_t address;
    const char *mapped_file;
    const char *build_id; /* in hexadecimal */
    uint64_t mapping_start, mapping_limit, mapping_offset;

    bool is_inlined; /* into its caller */
};

PROFCONV_API size_t profconv_stacks_count(const struct profconv_profile *profile);

/* The innermost frame. False for an id that is no stack's. */
PROFCONV_API bool profconv_stacks_frame(const struct profconv_profile *profile, size_t stack,
                                        struct profconv_stack_frame *ret);

/* What a pprof file tells of a sample besides its frames, such as its thread. Samples with other
 * labels are other stacks. */
struct profconv_label {
    const char *key;
    const char *text; /* NULL where the value is a number */
    int64_t number;
    const char *measure; /* of the number, or NULL */
};

/* From index 0. False past the last. */
PROFCONV_API bool profconv_stacks_label(const struct profconv_profile *profile, size_t stack,
                                        size_t index, struct profconv_label *ret);

/* Both give 0 for an id or a unit that the profile does not have. */
PROFCONV_API size_t profconv_stacks_caller(const struct profconv_profile *profile, size_t stack);
PROFCONV_API uint64_t profconv_stacks_weight(const struct profconv_profile *profile, size_t stack,
                                             size_t unit);

/* Finds or adds the stack that is `frame` on top of `caller`, and adds `weights`, which has one for
 * each unit, or is NULL. Weights stop at 2^64 - 1. `ret_stack` may be NULL. */
PROFCONV_API struct profconv_error *profconv_stacks_add(struct profconv_profile *profile,
                                                        size_t caller,
                                                        const struct profconv_stack_frame *frame,
                                                        const uint64_t *weights, size_t *ret_stack);

#endif
