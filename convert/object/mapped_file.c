#include "object/mapped_file.h"

#include "model/trace/tasks.h"
#include "object/search.h"
#include "support/io/files.h"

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

static struct profconv_error *check_mapped(const struct pc_object *file, const void *wanted)
{
    const struct pc_text *id = wanted;
    if (id->length == 0 || pc_has_recorded_id(file, *id))
        return NULL;
    return pc_other_build(file, "the recording", *id,
                          "give the build that was recorded with `job.binary_paths`");
}

struct profconv_error *pc_find_mapped_file(const struct profconv_mapped_file *file, const char *trace_path, struct pc_object **ret)
{
    struct pc_text id = {(const char *)file->build_id, file->build_id_size};
    PC_CLEANUP(pc_search_deinit) struct pc_search search = {.check = check_mapped, .wanted = &id};
    bool is_kernel = pc_kernel_anchor(file->path);
    if (trace_path) {
        const char *name = is_kernel ? "vmlinux" : pc_base_name(file->path);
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
    return pc_error_in_file(pc_error(IO, "this sampled file is not at that path, beside the "
                                         "recording or in perf's cache; name it with `job.binary_paths`"),
                            file->path);
}
