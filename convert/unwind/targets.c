/* Matching binaries with a trace's files: by build ID where both have one, else by name. */
#include "unwind/targets.h"

#include "model/trace/tasks.h"

#include <errno.h>

static void destroy_target(struct pc_target *target)
{
    for (size_t i = 0; i < target->groups.count; i++)
        pc_group_deinit(&target->groups.items[i]);
    free(target->groups.items);
    profconv_binary_close(target->opened);
    free(target->real_path);
    free(target->recorded_path);
    free(target->alias);
    free(target);
}
PC_DEFINE_OWNER(target, struct pc_target, destroy_target);

void pc_targets_drop_last(struct pc_targets *targets)
{
    destroy_target(targets->list.items[--targets->list.count]);
}

void pc_targets_end_trace(struct pc_targets *targets, size_t earlier_count, bool is_refused)
{
    while (is_refused && targets->list.count > earlier_count)
        pc_targets_drop_last(targets);
    for (size_t i = 0; i < earlier_count; i++)
        pc_free_owned(&targets->list.items[i]->alias);
}

void pc_targets_deinit(struct pc_targets *targets)
{
    while (targets->list.count)
        pc_targets_drop_last(targets);
    free(targets->list.items);
}

static struct profconv_error *create_target(struct pc_targets *targets,
                                            enum pc_target_origin origin, struct pc_target **ret)
{
    PC_TRY(pc_vector_reserve(&targets->list, 1));
    PC_TRY(pc_new(ret, 1));
    (*ret)->origin = origin;
    (*ret)->index = targets->list.count;
    return NULL;
}

struct profconv_error *pc_targets_add_given(struct pc_targets *targets,
                                            const struct profconv_binary *binary)
{
    PC_OWNED(target) struct pc_target *target = NULL;
    PC_TRY(pc_binary_require_code(binary));
    PC_TRY(create_target(targets, PC_GIVEN, &target));
    target->binary = binary;
    target->real_path = realpath(profconv_binary_path(binary), NULL);
    if (!target->real_path && errno == ENOMEM)
        return pc_out_of_memory();
    /* A pattern such as libapp.so* names one file several times. */
    for (size_t i = 0; target->real_path && i < targets->list.count; i++) {
        const char *other = targets->list.items[i]->real_path;
        if (other && strcmp(other, target->real_path) == 0)
            return NULL;
    }
    targets->list.items[targets->list.count++] = pc_take(&target);
    return NULL;
}

struct profconv_error *pc_targets_add_mapped(struct pc_targets *targets, const struct pc_file *file,
                                             const char *trace_path, enum pc_target_origin origin)
{
    PC_OWNED(target) struct pc_target *target = NULL;
    PC_TRY(create_target(targets, origin, &target));
    PC_TRY(pc_copy_string(file->recorded.path, &target->recorded_path));
    struct profconv_binary_options options;
    PC_TRY(pc_copy_options(&options, targets->options->binary));
    struct profconv_error *error = pc_binary_open_mapped(targets->session, &file->recorded,
                                                         trace_path, &options, &target->opened);
    if (origin == PC_DISCOVERED && pc_drop_foreign_debug_file(&error, &options))
        error = pc_binary_open_mapped(targets->session, &file->recorded, trace_path, &options,
                                      &target->opened);
    PC_TRY(error);
    if (origin == PC_DISCOVERED)
        PC_TRY(pc_binary_load_functions(target->opened));
    target->binary = target->opened;
    targets->list.items[targets->list.count++] = pc_take(&target);
    return NULL;
}

bool pc_file_is_eligible(const struct pc_targets *targets, const struct pc_file *file)
{
    const struct profconv_recording_options *options = targets->options;
    if (pc_kernel_anchor(file->recorded.path))
        return options->kernel;
    if (options->kernel && !options->all_binaries)
        return false;
    struct pc_text path = pc_text_of(file->recorded.path);
    return path.length && !pc_text_starts_with(path, "[") && !pc_is_anonymous(&file->recorded);
}

const char *pc_target_name(const struct pc_target *target)
{
    const char *path = pc_target_path(target);
    const char *recorded = target->recorded_path;
    if (!recorded || pc_binary_has_name(target->binary, path, recorded))
        return path;
    return pc_kernel_anchor(recorded) ? "vmlinux" : recorded;
}

uint64_t pc_target_samples(const struct pc_target *target)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < target->groups.count; i++)
        pc_add_count(&sum, target->groups.items[i].used);
    return sum;
}

/* Linux alone is linked in the upper half of the address space. */
bool pc_target_is_kernel(const struct pc_target *target)
{
    return pc_binary_layout(target->binary)->preferred_base > INT64_MAX;
}

static bool has_name(const struct pc_targets *targets, const struct pc_target *target,
                     const struct profconv_mapped_file *file)
{
    if (target->origin == PC_DISCOVERED)
        return strcmp(file->path, target->recorded_path) == 0;
    if (target->alias)
        return strcmp(file->path, target->alias) == 0;
    if (pc_kernel_anchor(file->path))
        return pc_target_is_kernel(target) ||
               (targets->options->kernel && targets->list.count == 1 &&
                !pc_binary_layout(target->binary)->is_kernel_module);
    const char *paths[] = {pc_target_path(target), target->real_path, target->recorded_path};
    for (size_t i = 0; i < PC_COUNT_OF(paths); i++) {
        if (paths[i] && pc_binary_has_name(target->binary, paths[i], file->path))
            return true;
    }
    return false;
}

void pc_targets_identify(const struct pc_targets *targets, struct pc_file *file)
{
    for (size_t i = 0; i < targets->list.count; i++) {
        struct pc_target *target = targets->list.items[i];
        size_t id_size = 0;
        (void)profconv_binary_build_id(target->binary, &id_size);
        bool comparable = id_size && file->recorded.build_id_size;
        if (comparable && pc_binary_has_build_id(target->binary, file->recorded.build_id,
                                                 file->recorded.build_id_size)) {
            file->target = target;
            file->other_build = NULL;
            file->has_same_build_id = true;
            return;
        }
        if (file->target || !has_name(targets, target, &file->recorded))
            continue;
        if (!comparable)
            file->target = target;
        else if (target->origin != PC_DISCOVERED)
            file->other_build = target;
    }
    if (!file->target && targets->session->options.force)
        file->target = file->other_build;
}

bool pc_is_more_sampled(const struct pc_file *file, const struct pc_file *other)
{
    if (!other || file->samples != other->samples)
        return file->samples > (other ? other->samples : 0);
    int order = strcmp(file->recorded.path, other->recorded.path);
    return order ? order < 0 : file->recorded.index < other->recorded.index;
}

bool pc_target_could_be(const struct pc_target *target, const struct pc_file *file)
{
    const struct pc_layout *layout = pc_binary_layout(target->binary);
    for (size_t i = 0; i < layout->segment_count; i++) {
        const struct pc_segment *segment = &layout->segments[i];
        uint64_t end = segment->offset + segment->file_size;
        for (uint64_t page = 4 << 10; segment->executable && page <= 64 << 10; page *= 4) {
            if (file->offset == (segment->offset & -page) &&
                file->offset + file->length == end + pc_padding(end, page))
                return true;
        }
    }
    return false;
}
