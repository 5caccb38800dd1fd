/* From the addresses of a running process to files, targets and link-time addresses. */
#ifndef PC_UNWIND_LOCATOR_H
#define PC_UNWIND_LOCATOR_H

#include "unwind/targets.h"

/* The files of one trace, which workers enter as their samples first touch them. Under
 * all_binaries, those with debug information then become targets. */
struct pc_touched_files {
    struct pc_targets *targets;
    const char *trace_path;

    /* The targets that there were at the start, which can be read without the lock. */
    struct pc_target **known;
    size_t known_count;

    pthread_mutex_t lock;
    PC_VECTOR(struct pc_file *) by_index; /* NULL for untouched files */
    struct pc_map by_identity;            /* indexes plus one, by identity_of */
    struct pc_arena arena;
};

/* Needs pc_touched_files_deinit even after an error. */
struct profconv_error *pc_touched_files_init(struct pc_touched_files *files,
                                             struct pc_targets *targets, const char *trace_path);
void pc_touched_files_deinit(struct pc_touched_files *files);

/* Of the eligible files but `except`, which may be NULL. The system's C and C++ libraries come
 * after all others, since hardly anyone compiles them. NULL if none has samples. */
const struct pc_file *pc_most_sampled(const struct pc_touched_files *files,
                                      const struct pc_file *except);

/* Addresses that all resolve alike. */
struct pc_mapped_range {
    uint64_t first, size;
    uint64_t bias;            /* added to an address, it gives the link-time address */
    struct pc_target *target; /* NULL: this is no target's code */
    uint32_t file;            /* an index, or PC_NO_FILE */
};

static inline bool pc_mapped_range_holds(const struct pc_mapped_range *range, uint64_t address)
{
    return address - range->first < range->size;
}

/* One worker's share of a file's samples. */
struct pc_file_share {
    struct pc_file *file;
    uint64_t samples, unused_samples, samples_in_no_code;
};

/* One stack often passes through the C library and a few others. */
enum { PC_OTHER_RANGES = 4 };

/* One for each worker. Zeroed but for `files`, it is ready. */
struct pc_locator {
    struct pc_touched_files *files;
    const struct profconv_address_space *space;
    int32_t pid;
    struct pc_mapped_range code;                    /* the last that was found with a target */
    struct pc_mapped_range others[PC_OTHER_RANGES]; /* the last without, replaced in turn */
    unsigned others_found;
    const struct profconv_mapping *kernel; /* the one that kernel_bias is for */
    uint64_t kernel_bias;
    PC_VECTOR(struct pc_file_share) shares; /* by file index */
    PC_VECTOR(struct profconv_branch) branches;
    PC_VECTOR(uint64_t) stack;
};

void pc_locator_deinit(struct pc_locator *locator);

/* Addresses are those of this sample from now on. */
static inline void pc_locator_enter(struct pc_locator *locator,
                                    const struct profconv_sample *sample)
{
    if (sample->space == locator->space && sample->pid == locator->pid)
        return;
    locator->space = sample->space;
    locator->pid = sample->pid;
    locator->code.size = 0;
    for (size_t i = 0; i < PC_OTHER_RANGES; i++)
        locator->others[i].size = 0;
}

/* Completes a range that holds `address` and lies within the mapping, and may make it smaller. */
struct profconv_error *pc_locate_in(struct pc_locator *locator,
                                    const struct profconv_mapping *mapping, uint64_t address,
                                    struct pc_mapped_range *range);

struct profconv_error *pc_locate_elsewhere(struct pc_locator *locator, uint64_t address,
                                           const struct pc_mapped_range **ret);

/* The range lasts until the next call. */
static inline struct profconv_error *pc_locate(struct pc_locator *locator, uint64_t address,
                                               const struct pc_mapped_range **ret)
{
    *ret = &locator->code;
    return pc_mapped_range_holds(*ret, address) ? NULL : pc_locate_elsewhere(locator, address, ret);
}

/* The file through which the branches touch the target last, or PC_NO_FILE. */
struct profconv_error *pc_locate_branches(struct pc_locator *locator,
                                          const struct pc_target *target,
                                          const struct profconv_sample *sample, uint32_t *ret);

/* Shows the sample's branches and stack as one target sees them: each address is a link-time
 * address in its executable segments or else PC_EXTERNAL_ADDRESS, and branches that stay outside
 * are gone. They last until the next call.  */
struct profconv_error *pc_link_sample(struct pc_locator *locator, const struct pc_target *target,
                                      struct profconv_sample *sample);

#endif
