#include "object/mapped_file.h"

#include "model/trace/tasks.h"
#include "object/search.h"
#include "support/io/files.h"

#include <strings.h>

/* perf pads a short ID with zeros to 20 bytes, and cuts a longer one there. */
bool pc_has_recorded_id(const struct pc_object *file, struct pc_text recorded)
{
    enum { PERF_ID_SIZE = 20 };
    struct pc_text id = file->build_id;
    if (recorded.length != PERF_ID_SIZE || id.length == 0)
        return pc_text_equal(recorded, id);
    char padded[PERF_ID_SIZE] = {0};
    memcpy(padded, id.bytes, pc_min(id.length, sizeof padded));
    return memcmp(padded, recorded.bytes, sizeof padded) == 0;
}

static const char *windows_base_name(const char *path)
{
    const char *separator = strrchr(path, '\\');
    return pc_base_name(separator ? separator + 1 : path);
}

/* perf names a module by its file, which may be compressed, or else as [NAME]. */
static struct pc_text module_name(const char *path)
{
    struct pc_text name = pc_text_of(pc_base_name(path));
    const char *end =
        pc_take_prefix(&name, "[") ? pc_text_find(name, "]") : pc_text_find(name, ".ko");
    return pc_text_between(name.bytes, end ? end : name.bytes);
}

/* The kernel takes a hyphen for an underscore. */
static bool is_same_module(struct pc_text a, struct pc_text b)
{
    for (size_t i = 0; i < a.length && i < b.length; i++) {
        if (a.bytes[i] != b.bytes[i] && !(strchr("-_", a.bytes[i]) && strchr("-_", b.bytes[i])))
            return false;
    }
    return a.length && a.length == b.length;
}

bool pc_has_recorded_name(const struct pc_object *file, const char *path, const char *recorded)
{
    if (file->container == PC_COFF)
        return strcasecmp(windows_base_name(path), windows_base_name(recorded)) == 0;
    return strcmp(pc_base_name(path), pc_base_name(recorded)) == 0 ||
           (file->type == PC_KERNEL_MODULE &&
            is_same_module(module_name(path), module_name(recorded)));
}

/* Recorders on Windows give the base of an image, but the offset of its code. An image is always
 * loaded at a multiple of 64 KiB, so the address alone tells. */
uint64_t pc_mapped_offset(const struct pc_object *file, const struct profconv_mapping *mapping)
{
    enum { IMAGE_ALIGNMENT = 64 << 10 };
    if (file->container == PC_COFF)
        return mapping->start % IMAGE_ALIGNMENT;
    return file->type == PC_KERNEL_MODULE ? 0 : mapping->offset;
}

static struct profconv_error *check_mapped(const struct pc_object *file, const void *wanted)
{
    const struct pc_text *id = wanted;
    if (id->length == 0 || pc_has_recorded_id(file, *id))
        return NULL;
    return pc_other_build(file, "the recording", *id,
                          "give the build that was recorded with `job.binary_paths`");
}

struct profconv_error *pc_find_mapped_file(const struct profconv_mapped_file *file,
                                           const char *trace_path, struct pc_object **ret)
{
    struct pc_text id = {(const char *)file->build_id, file->build_id_size};
    PC_CLEANUP(pc_search_deinit) struct pc_search search = {.check = check_mapped, .wanted = &id};
    bool is_kernel = pc_kernel_anchor(file->path);
    if (trace_path) {
        const char *name = is_kernel ? "vmlinux" : windows_base_name(file->path);
        PC_TRY(pc_paths_add(&search.paths, "%.*s%s", (int)(pc_base_name(trace_path) - trace_path),
                            trace_path, name));
    }
    PC_TRY(pc_paths_add(&search.paths, "%s", file->path));
    PC_TRY(pc_paths_add_perf_cache(&search.paths, id, "/elf"));
    /* A distribution's debug package holds the whole kernel. */
    if (is_kernel)
        PC_TRY(pc_paths_add_build_id(&search.paths, PC_DEBUG_ROOT, id, ".debug"));

    PC_TRY(pc_open_first_fit(&search, ret));
    if (*ret)
        return NULL;
    if (search.rejection)
        return pc_take(&search.rejection);
    return pc_error_in_file(
        pc_error(IO, "this sampled file is not at that path, beside the "
                     "recording or in perf's cache; name it with `job.binary_paths`"),
        file->path);
}
