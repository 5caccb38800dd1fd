/* Resolving addresses through mappings, file offsets and segments. */
#include "unwind/locator.h"

#include "model/trace/tasks.h"
#include "support/io/files.h"
#include "unwind/processes.h"

#include <assert.h>

struct profconv_error *pc_touched_files_init(struct pc_touched_files *files,
                                             struct pc_targets *targets, const char *trace_path)
{
    *files = (struct pc_touched_files){
        .targets = targets, .trace_path = trace_path, .known_count = targets->list.count};
    pthread_mutex_init(&files->lock, NULL);
    return pc_arena_copy(&files->arena, &files->known, targets->list.items, targets->list.count);
}

void pc_touched_files_deinit(struct pc_touched_files *files)
{
    pthread_mutex_destroy(&files->lock);
    for (size_t i = 0; i < files->by_index.count; i++) {
        if (files->by_index.items[i])
            profconv_error_destroy(files->by_index.items[i]->obstacle);
    }
    free(files->by_index.items);
    pc_map_deinit(&files->by_identity);
    pc_arena_deinit(&files->arena);
}

/* The system's own C and C++ libraries, in which many programs spend most of their time. */
static bool is_system_runtime(const struct pc_file *file)
{
    static const char *const names[] = {"ld",       "libc",      "libm",   "libpthread",
                                        "libgcc_s", "libstdc++", "libc++", "libc++abi"};
    struct pc_text path = pc_text_of(file->recorded.path);
    const char *base = pc_base_name(path.bytes);
    struct pc_text stem = {base, strcspn(base, ".-")}; /* as in libc.so.6 and libc-2.28.so */
    if (!pc_text_starts_with(path, "/lib") && !pc_text_starts_with(path, "/usr/lib"))
        return false;
    for (size_t i = 0; i < PC_COUNT_OF(names); i++) {
        if (pc_text_is(stem, names[i]))
            return strstr(base, ".so") != NULL;
    }
    return false;
}

const struct pc_file *pc_most_sampled(const struct pc_touched_files *files,
                                      const struct pc_file *except)
{
    const struct pc_file *own = NULL;
    const struct pc_file *runtime = NULL;
    for (size_t i = 0; i < files->by_index.count; i++) {
        const struct pc_file *file = files->by_index.items[i];
        if (!file || file == except || !pc_file_is_eligible(files->targets, file))
            continue;
        const struct pc_file **best = is_system_runtime(file) ? &runtime : &own;
        if (pc_is_more_sampled(file, *best))
            *best = file;
    }
    return own ? own : runtime;
}

void pc_locator_deinit(struct pc_locator *locator)
{
    free(locator->shares.items);
    free(locator->branches.items);
    free(locator->stack.items);
}

static struct profconv_error *add_discovered(struct pc_touched_files *files, struct pc_file *file)
{
    struct pc_targets *targets = files->targets;
    PC_TRY(pc_targets_add_mapped(targets, file, files->trace_path, PC_DISCOVERED));
    struct pc_target *target = targets->list.items[targets->list.count - 1];
    if (!targets->keeps_stacks && !pc_can_be_profiled(targets->options, target->binary)) {
        pc_targets_drop_last(targets);
        return pc_error(UNSUPPORTED, "%s has no debug information", file->recorded.path);
    }
    file->target = target;
    file->has_same_build_id = file->recorded.build_id_size &&
                              pc_binary_has_build_id(target->binary, file->recorded.build_id,
                                                     file->recorded.build_id_size);
    return NULL;
}

/* A file that cannot serve stays one of the other files. */
static struct profconv_error *discover(struct pc_touched_files *files, struct pc_file *file)
{
    PC_OWNED(error) struct profconv_error *error = add_discovered(files, file);
    if (!error || pc_is_out_of_memory(error))
        return pc_take(&error);
    PC_TRY(pc_check_cancelled(files->targets->session));
    file->obstacle = pc_take(&error);
    return NULL;
}

static struct profconv_error *add_file(struct pc_touched_files *files,
                                       const struct profconv_mapping *mapping)
{
    const struct profconv_mapped_file *recorded = mapping->file;
    struct pc_file *file = NULL;
    PC_TRY(pc_arena_new(&files->arena, &file, 1));
    *file = (struct pc_file){*recorded, .offset = mapping->offset, .length = mapping->length};
    PC_TRY(pc_arena_copy(&files->arena, &file->recorded.path, recorded->path,
                         strlen(recorded->path) + 1));
    PC_TRY(pc_arena_copy(&files->arena, &file->recorded.build_id, recorded->build_id,
                         recorded->build_id_size));
    pc_targets_identify(files->targets, file);
    if (files->targets->options->all_binaries && !file->target && !file->other_build &&
        pc_file_is_eligible(files->targets, file))
        PC_TRY(discover(files, file));
    files->by_index.items[recorded->index] = file;
    return NULL;
}

/* Each container shows the files of its image on a device of its own. To count them apart would
 * take time and memory for every container, so the device plays no part in this hash. */
static uint64_t identity_of(const struct profconv_mapping *mapping)
{
    const struct profconv_mapped_file *file = mapping->file;
    uint64_t hash = pc_hash_pair(profconv_mapped_file_details(file)->inode, mapping->length);
    hash = pc_hash_pair(hash, pc_text_hash(pc_text_of(file->path)));
    struct pc_text id = {(const char *)file->build_id, file->build_id_size};
    return id.length ? pc_hash_pair(hash, pc_text_hash(id)) : hash;
}

static struct profconv_error *enter_file(struct pc_touched_files *files,
                                         const struct profconv_mapping *mapping,
                                         struct pc_file **ret)
{
    size_t index = mapping->file->index;
    PC_TRY(pc_vector_extend_to(&files->by_index, index + 1));
    if (!files->by_index.items[index]) {
        struct pc_map_entry *same = NULL;
        PC_TRY(pc_map_insert(&files->by_identity, identity_of(mapping), &same));
        if (!same->value) {
            PC_TRY(add_file(files, mapping));
            same->value = index + 1;
        }
        index = same->value - 1;
    }
    *ret = files->by_index.items[index];
    return NULL;
}

static struct profconv_error *file_of(struct pc_locator *locator,
                                      const struct profconv_mapping *mapping, struct pc_file **ret)
{
    size_t index = mapping->file->index;
    PC_TRY(pc_vector_extend_to(&locator->shares, index + 1));
    struct pc_file_share *share = &locator->shares.items[index];
    if (!share->file) {
        pthread_mutex_lock(&locator->files->lock);
        struct profconv_error *error = enter_file(locator->files, mapping, &share->file);
        pthread_mutex_unlock(&locator->files->lock);
        PC_TRY(error);
    }
    *ret = share->file;
    index = share->file->recorded.index;
    PC_TRY(pc_vector_extend_to(&locator->shares, index + 1));
    locator->shares.items[index].file = *ret;
    return NULL;
}

/* Keeps at most `below` addresses before `address`, and `above` from it on. */
static void narrow(struct pc_mapped_range *range, uint64_t address, uint64_t below, uint64_t above)
{
    uint64_t position = address - range->first;
    below = pc_min(below, position);
    range->first = address - below;
    range->size = below + pc_min(above, range->size - position);
}

/* Gives the range to the target if `address` lies in an executable segment, and cuts it to that
 * segment or else to the gap between them. `position` is its file offset or link-time address. */
static void find_segment(struct pc_mapped_range *range, struct pc_target *target, uint64_t address,
                         uint64_t position, bool is_offset)
{
    const struct pc_layout *layout = pc_binary_layout(target->binary);
    for (size_t i = 0; i < layout->segment_count && !range->target; i++) {
        const struct pc_segment *segment = &layout->segments[i];
        uint64_t start = is_offset ? segment->offset : segment->address;
        if (!segment->executable)
            continue;
        if (position < start) {
            narrow(range, address, UINT64_MAX, start - position);
        } else if (position - start >= segment->file_size) {
            narrow(range, address, position - start - segment->file_size, UINT64_MAX);
        } else {
            narrow(range, address, position - start, segment->file_size - (position - start));
            range->target = target;
            range->bias = segment->address + (position - start) - address;
        }
    }
}

/* The kernel's mapping has no file offset. In its range perf records where one symbol lay, and the
 * whole kernel has moved as far as that symbol. */
static uint64_t kernel_bias(const struct pc_target *target, const struct profconv_mapping *mapping)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(target->binary, &count);
    struct pc_text anchor = pc_text_of(pc_kernel_anchor(mapping->file->path));
    uint64_t linked = pc_binary_layout(target->binary)->preferred_base;
    for (size_t i = 0; anchor.length && i < count; i++) {
        if (pc_text_equal(symbols[i].name, anchor)) {
            linked = symbols[i].address;
            break;
        }
    }
    return linked - pc_max(mapping->start, mapping->offset);
}

struct profconv_error *pc_locate_in(struct pc_locator *locator,
                                    const struct profconv_mapping *mapping, uint64_t address,
                                    struct pc_mapped_range *range)
{
    struct pc_file *file = NULL;
    PC_TRY(file_of(locator, mapping, &file));
    range->file = file->recorded.index;
    if (!file->target)
        return NULL;
    if (!pc_kernel_anchor(mapping->file->path)) {
        find_segment(range, file->target, address,
                     address - mapping->start +
                         pc_binary_mapped_offset(file->target->binary, mapping),
                     true);
        return NULL;
    }
    if (locator->kernel != mapping)
        locator->kernel_bias = kernel_bias(file->target, mapping);
    locator->kernel = mapping;
    find_segment(range, file->target, address, address + locator->kernel_bias, false);
    return NULL;
}

/* Without a mapping, a binary is taken to lie where it was linked. One that can be loaded anywhere
 * was linked near 0, where the small numbers in a broken stack point too, so it gets this benefit
 * only if nothing at all is mapped. */
static void locate_unmapped(const struct pc_touched_files *files, bool nothing_is_mapped,
                            uint64_t address, struct pc_mapped_range *range)
{
    for (size_t i = 0; i < files->known_count; i++) {
        struct pc_target *target = files->known[i];
        if (target->origin == PC_GIVEN &&
            (nothing_is_mapped || !pc_binary_layout(target->binary)->is_position_independent))
            find_segment(range, target, address, address, false);
    }
}

static bool is_filtered_out(const struct pc_locator *locator,
                            const struct profconv_mapping *mapping)
{
    const struct profconv_recording_options *options = locator->files->targets->options;
    return pc_chooses_mappings(options, locator->pid) && mapping->pid != PROFCONV_KERNEL &&
           !pc_is_chosen_pid(options, mapping->pid);
}

struct profconv_error *pc_locate_elsewhere(struct pc_locator *locator, uint64_t address,
                                           const struct pc_mapped_range **ret)
{
    for (*ret = locator->others; *ret < locator->others + PC_OTHER_RANGES; ++*ret) {
        if (pc_mapped_range_holds(*ret, address))
            return NULL;
    }
    struct profconv_region region = profconv_address_space_find(locator->space, address);
    struct pc_mapped_range range = {.first = region.first,
                                    .size = pc_saturating_add(region.last - region.first, 1),
                                    .file = PC_NO_FILE};
    if (region.mapping && !is_filtered_out(locator, region.mapping))
        PC_TRY(pc_locate_in(locator, region.mapping, address, &range));
    else
        locate_unmapped(locator->files, range.size == UINT64_MAX, address, &range);
    struct pc_mapped_range *kept =
        range.target ? &locator->code : &locator->others[locator->others_found++ % PC_OTHER_RANGES];
    *kept = range;
    *ret = kept;
    return NULL;
}

struct profconv_error *pc_locate_branches(struct pc_locator *locator,
                                          const struct pc_target *target,
                                          const struct profconv_sample *sample, uint32_t *ret)
{
    const struct pc_mapped_range *range = NULL;
    for (size_t i = 0; i < sample->branch_count; i++) {
        PC_TRY(pc_locate(locator, sample->branches[i].to, &range));
        if (range->target != target)
            PC_TRY(pc_locate(locator, sample->branches[i].from, &range));
        if (range->target == target) {
            *ret = range->file;
            return NULL;
        }
    }
    *ret = PC_NO_FILE;
    return NULL;
}

/* Returns whether every address lay in a range that the locator remembers, as nearly all do. Nobody
 * can predict where a program calls a library, so this has no branch, and compilers vectorize it.
 */
__attribute__((always_inline)) static inline bool
link_by_known_ranges(const struct pc_locator *restrict locator, const uint64_t *restrict addresses,
                     size_t count, uint64_t *restrict linked)
{
    uint64_t bias = locator->code.bias;
    uint64_t all_known = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t is_code = -(uint64_t)pc_mapped_range_holds(&locator->code, addresses[i]);
        uint64_t is_known = is_code;
        for (size_t other = 0; other < PC_OTHER_RANGES; other++)
            is_known |= -(uint64_t)pc_mapped_range_holds(&locator->others[other], addresses[i]);
        all_known &= is_known;
        linked[i] = ((addresses[i] + bias) & is_code) | (PC_EXTERNAL_ADDRESS & ~is_code);
    }
    return all_known;
}

/* Only from AVX2 on can an x86 compare enough addresses at once. */
#ifdef __x86_64__
__attribute__((target("avx2"))) static bool link_with_avx2(const struct pc_locator *locator,
                                                           const uint64_t *addresses, size_t count,
                                                           uint64_t *linked)
{
    return link_by_known_ranges(locator, addresses, count, linked);
}
#endif

static bool link_quickly(const struct pc_locator *locator, const uint64_t *addresses, size_t count,
                         uint64_t *linked)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return link_with_avx2(locator, addresses, count, linked);
#endif
    return link_by_known_ranges(locator, addresses, count, linked);
}

static struct profconv_error *link_addresses(struct pc_locator *locator,
                                             const struct pc_target *target,
                                             const uint64_t *addresses, size_t count,
                                             uint64_t *linked)
{
    if (!count ||
        (locator->code.target == target && link_quickly(locator, addresses, count, linked)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct pc_mapped_range *range = NULL;
        PC_TRY(pc_locate(locator, addresses[i], &range));
        linked[i] = range->target == target ? addresses[i] + range->bias : PC_EXTERNAL_ADDRESS;
    }
    return NULL;
}

static size_t drop_external_branches(struct profconv_branch *branches, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct profconv_branch branch = branches[i];
        branches[kept] = branch;
        kept += ((branch.from ^ PC_EXTERNAL_ADDRESS) | (branch.to ^ PC_EXTERNAL_ADDRESS)) != 0;
    }
    return kept;
}

struct profconv_error *pc_link_sample(struct pc_locator *locator, const struct pc_target *target,
                                      struct profconv_sample *sample)
{
    static_assert(sizeof(struct profconv_branch) == 2 * sizeof(uint64_t), "it is two addresses");
    PC_TRY(pc_vector_reserve(&locator->branches, sample->branch_count));
    PC_TRY(link_addresses(locator, target, (const uint64_t *)sample->branches,
                          2 * (size_t)sample->branch_count, (uint64_t *)locator->branches.items));
    sample->branches = locator->branches.items;
    sample->branch_count =
        (uint32_t)drop_external_branches(locator->branches.items, sample->branch_count);

    PC_TRY(pc_vector_reserve(&locator->stack, sample->stack_depth));
    PC_TRY(
        link_addresses(locator, target, sample->stack, sample->stack_depth, locator->stack.items));
    sample->stack = locator->stack.items;
    return NULL;
}
