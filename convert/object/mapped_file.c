/* Finding a file that a trace names. */
#include "binary/binary.h"
#include "model/trace/tasks.h"
#include "object/search.h"
#include "support/io/files.h"

/* perf pads a short ID with zeros to 20 bytes, and cuts a longer one there. */
static bool is_recorded_id(struct pc_text recorded, struct pc_text id)
{
    enum { PERF_ID_SIZE = 20 };
    if (recorded.length != PERF_ID_SIZE || id.length == 0)
        return pc_text_equal(recorded, id);
    char padded[PERF_ID_SIZE] = {0};
    memcpy(padded, id.bytes, pc_min(id.length, sizeof padded));
    return memcmp(padded, recorded.bytes, sizeof padded) == 0;
}

bool pc_binary_has_build_id(const struct profconv_binary *binary, const uint8_t *id, size_t size)
{
    struct pc_text own = {0};
    own.bytes = (const char *)profconv_binary_build_id(binary, &own.length);
    return is_recorded_id((struct pc_text){(const char *)id, size}, own);
}

static struct profconv_error *check_mapped(const struct pc_elf_file *file, const void *wanted)
{
    const struct pc_text *id = wanted;
    if (id->length == 0 || is_recorded_id(*id, file->build_id))
        return NULL;
    return pc_other_build(file, "the recording", *id,
                          "give the build that was recorded with --binary");
}

struct profconv_error *pc_binary_open_mapped(const struct profconv_session *session,
                                             const struct profconv_mapped_file *file,
                                             const char *trace_path,
                                             const struct profconv_binary_options *options,
                                             struct profconv_binary **ret)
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

    PC_OWNED(elf) struct pc_elf_file *found = NULL;
    PC_TRY(pc_open_first_fit(&search, &found));
    if (found)
        return profconv_binary_open(session, found->path, options, ret);
    if (search.rejection)
        return pc_take(&search.rejection);
    return pc_error_in_file(pc_error(IO, "this sampled file is not at that path, beside the "
                                         "recording or in perf's cache; name it with --binary"),
                            file->path);
}
