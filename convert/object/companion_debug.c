/* Finding a binary's debug file, and making sure that it is of the same build. */
#include "object/companions.h"
#include "support/base/table.h"
#include "support/io/files.h"

#include <libdeflate.h>

enum { CRC_CHUNK = 256 << 10 };

static struct profconv_error *crc_of(const struct pc_object *file, uint32_t *ret)
{
    PC_FREED char *chunk = NULL;
    PC_TRY(pc_new(&chunk, CRC_CHUNK));
    uint32_t crc = 0;
    for (uint64_t offset = 0; offset < file->size; offset += CRC_CHUNK) {
        size_t size = 0;
        PC_TRY(pc_error_in_file(pc_read_fully_at(file->fd, offset, chunk, CRC_CHUNK, &size),
                                file->path));
        crc = libdeflate_crc32(crc, chunk, size);
    }
    *ret = crc;
    return NULL;
}

/* Splitting off a debug file leaves the address and size of all code as they were. */
static bool has_same_code_layout(const struct pc_object *a, const struct pc_object *b)
{
    uint64_t digests[2] = {0};
    const struct pc_object *files[2] = {a, b};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < files[side]->section_count; i++) {
            const struct pc_section *section = &files[side]->sections[i];
            if (section->is_code)
                digests[side] += pc_hash_pair(section->address, section->size);
        }
    }
    return a->section_count == 0 || digests[0] == digests[1];
}

static struct profconv_error *check_same_build(const struct pc_object *debug,
                                               const struct pc_object *binary)
{
    const char *remedy = "give the debug file of the same build with `binary.debug_binary`";
    if (debug->build_id.length && binary->build_id.length)
        return pc_text_equal(debug->build_id, binary->build_id)
                   ? NULL
                   : pc_other_build(debug, binary->path, binary->build_id, remedy);
    if (has_same_code_layout(binary, debug))
        return NULL;
    return pc_error_in_file(
        pc_error(MISMATCH, "it describes other code than that of %s; %s", binary->path, remedy),
        debug->path);
}

static struct profconv_error *check_has_dwarf(const struct pc_object *debug)
{
    if (pc_object_section(debug, ".debug_info"))
        return NULL;
    return pc_error_in_file(pc_error(UNSUPPORTED, "the debug file holds no DWARF; make it with "
                                                  "objcopy --only-keep-debug from a build with -g"),
                            debug->path);
}

static struct profconv_error *check_debug_file(const struct pc_object *debug, const void *wanted)
{
    const struct pc_object *binary = wanted;
    PC_TRY(check_same_build(debug, binary));
    PC_TRY(check_has_dwarf(debug));
    if (debug->build_id.length && binary->build_id.length)
        return NULL;
    uint32_t crc = 0;
    PC_TRY(crc_of(debug, &crc));
    if (crc == binary->debug_link_crc)
        return NULL;
    return pc_error_in_file(pc_error(MISMATCH,
                                     "its checksum is not the one in the debug link of %s; give "
                                     "the debug file of the same build with `binary.debug_binary`",
                                     binary->path),
                            debug->path);
}

static struct profconv_error *add_by_debug_link(pc_paths *paths, const struct pc_object *binary)
{
    PC_FREED char *named = NULL;
    PC_FREED char *real = NULL;
    PC_TRY(pc_folder_of(binary->path, &named));
    PC_TRY(pc_real_folder_of(binary, &real));
    const char *link = binary->debug_link;
    /* A link may repeat the binary's own name, for a file in another folder. */
    if (strcmp(link, pc_base_name(binary->path)) != 0) {
        PC_TRY(pc_paths_add(paths, "%s/%s", named, link));
        PC_TRY(pc_paths_add(paths, "%s/%s", real, link));
    }
    PC_TRY(pc_paths_add(paths, "%s/.debug/%s", real, link));
    PC_TRY(pc_paths_add(paths, PC_DEBUG_ROOT "%s/%s", real, link));
    return NULL;
}

struct profconv_error *pc_find_debug_file(const struct profconv_session *session,
                                          const struct pc_object *binary, const char *given,
                                          struct pc_object **ret)
{
    *ret = NULL;
    if (given) {
        PC_OWNED(object) struct pc_object *debug = NULL;
        PC_TRY(pc_object_open(given, &debug));
        struct profconv_error *mismatch = check_same_build(debug, binary);
        if (mismatch)
            PC_TRY(pc_unless_forced(session, mismatch));
        PC_TRY(check_has_dwarf(debug));
        *ret = pc_take(&debug);
        return NULL;
    }
    if (pc_object_section(binary, ".debug_info"))
        return NULL;
    PC_CLEANUP(pc_search_deinit) struct pc_search search = {.check = check_debug_file,
                                                            .wanted = binary};
    if (binary->debug_link)
        PC_TRY(add_by_debug_link(&search.paths, binary));
    PC_TRY(pc_paths_add_build_id(&search.paths, PC_DEBUG_ROOT, binary->build_id, ".debug"));
    PC_TRY(pc_paths_add_perf_cache(&search.paths, binary->build_id, "/debug"));
    PC_TRY(pc_open_first_fit(&search, ret));
    return *ret || !search.rejection ? NULL : pc_unless_forced(session, pc_take(&search.rejection));
}
