#include "binary/search.h"

#include "support/files.h"
#include "support/sink.h"
#include "support/table.h"

#include <libdeflate.h>
#include <limits.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum { CRC_CHUNK = 256 << 10 };

void pc_paths_deinit(pc_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
}

static struct profconv_error *new_slot(pc_paths *paths)
{
    return pc_vector_append(paths, NULL, 1);
}

#define ADD_PATH(paths, ...)                                                                       \
    do {                                                                                           \
        PC_TRY(new_slot(paths));                                                                   \
        PC_TRY(pc_path(&(paths)->items[(paths)->count - 1], __VA_ARGS__));                         \
    } while (0)

static struct profconv_error *id_as_hex(struct pc_text id, char **ret)
{
    PC_BUFFER(hex);
    pc_put_hex_bytes(&hex, id.bytes, id.length);
    pc_put_char(&hex, '\0');
    PC_TRY(pc_sink_check(&hex));
    *ret = pc_take(&hex.bytes);
    return NULL;
}

/* Adds ROOT/.build-id/ab/cdef and a suffix. */
static struct profconv_error *add_by_build_id(pc_paths *paths, const char *root, struct pc_text id,
                                              const char *suffix)
{
    if (id.length < 2)
        return NULL;
    PC_FREED char *hex = NULL;
    PC_TRY(id_as_hex(id, &hex));
    ADD_PATH(paths, "%s/.build-id/%.2s/%s%s", root, hex, hex + 2, suffix);
    return NULL;
}

/* perf keeps a copy of each sampled file, and of its debug file. */
static struct profconv_error *add_from_perf_cache(pc_paths *paths, struct pc_text id,
                                                  const char *suffix)
{
    const char *chosen = secure_getenv("PERF_BUILDID_DIR");
    const char *home = secure_getenv("HOME");
    if (chosen)
        return add_by_build_id(paths, chosen, id, suffix);
    if (!home)
        return NULL;
    PC_FREED char *root = NULL;
    PC_TRY(pc_path(&root, "%s/.debug", home));
    return add_by_build_id(paths, root, id, suffix);
}

/* The folder that really holds a file, whatever links led to it. */
static struct profconv_error *real_folder_of(const struct pc_elf_file *file, char **ret)
{
    char resolved[PATH_MAX];
    return pc_folder_of(realpath(file->path, resolved) ? resolved : file->path, ret);
}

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

static struct profconv_error *other_build(const struct pc_elf_file *file, const char *owner,
                                          struct pc_text wanted, const char *remedy)
{
    PC_FREED char *found_hex = NULL;
    PC_FREED char *wanted_hex = NULL;
    PC_TRY(id_as_hex(file->build_id, &found_hex));
    PC_TRY(id_as_hex(wanted, &wanted_hex));
    return pc_error_in_file(pc_error(MISMATCH, "its build ID is %s, but %s has %s; %s",
                                     *found_hex ? found_hex : "missing", owner, wanted_hex, remedy),
                            file->path);
}

struct search {
    pc_paths paths;
    /* Returns why the file will not do. */
    struct profconv_error *(*check)(const struct pc_elf_file *candidate, const void *wanted);
    const void *wanted;
    struct profconv_error *rejection; /* of the first file that was passed over */
};

static void search_deinit(struct search *search)
{
    pc_paths_deinit(&search->paths);
    profconv_error_destroy(search->rejection);
}

static struct profconv_error *open_first_fit(struct search *search, struct pc_elf_file **ret)
{
    *ret = NULL;
    for (size_t i = 0; i < search->paths.count && !*ret; i++) {
        if (access(search->paths.items[i], F_OK) != 0)
            continue;
        PC_OWNED(elf) struct pc_elf_file *file = NULL;
        PC_OWNED(error) struct profconv_error *error = pc_elf_open(search->paths.items[i], &file);
        if (!error && search->check)
            error = search->check(file, search->wanted);
        if (!error)
            *ret = pc_take(&file);
        else if (profconv_error_code(error) == PROFCONV_ERROR_MEMORY)
            return pc_take(&error);
        else if (!search->rejection)
            search->rejection = pc_take(&error);
    }
    return NULL;
}

/* Debug files */

static struct profconv_error *crc_of(const struct pc_elf_file *file, uint32_t *ret)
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
static bool has_same_code_layout(const struct pc_elf_file *a, const struct pc_elf_file *b)
{
    uint64_t digests[2] = {0};
    const struct pc_elf_file *files[2] = {a, b};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < files[side]->section_count; i++) {
            const Elf64_Shdr *header = &files[side]->sections[i].header;
            if (header->sh_flags & SHF_EXECINSTR)
                digests[side] += pc_hash_pair(header->sh_addr, header->sh_size);
        }
    }
    return a->section_count == 0 || digests[0] == digests[1];
}

static struct profconv_error *check_same_build(const struct pc_elf_file *debug,
                                               const struct pc_elf_file *binary)
{
    const char *remedy = "give the debug file of the same build with --debug-binary";
    if (debug->build_id.length && binary->build_id.length)
        return pc_text_equal(debug->build_id, binary->build_id)
                   ? NULL
                   : other_build(debug, binary->path, binary->build_id, remedy);
    if (has_same_code_layout(binary, debug))
        return NULL;
    return pc_error_in_file(
        pc_error(MISMATCH, "it describes other code than that of %s; %s", binary->path, remedy),
        debug->path);
}

static struct profconv_error *check_has_dwarf(const struct pc_elf_file *debug)
{
    if (pc_elf_section(debug, ".debug_info"))
        return NULL;
    return pc_error_in_file(pc_error(UNSUPPORTED, "the debug file holds no DWARF; make it with "
                                                  "objcopy --only-keep-debug from a build with -g"),
                            debug->path);
}

static struct profconv_error *check_debug_file(const struct pc_elf_file *debug, const void *wanted)
{
    const struct pc_elf_file *binary = wanted;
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
                                     "the debug file of the same build with --debug-binary",
                                     binary->path),
                            debug->path);
}

static struct profconv_error *add_by_debug_link(pc_paths *paths, const struct pc_elf_file *binary)
{
    PC_FREED char *named = NULL;
    PC_FREED char *real = NULL;
    PC_TRY(pc_folder_of(binary->path, &named));
    PC_TRY(real_folder_of(binary, &real));
    const char *link = binary->debug_link;
    /* A link may repeat the binary's own name, for a file in another folder. */
    if (strcmp(link, pc_base_name(binary->path)) != 0) {
        ADD_PATH(paths, "%s/%s", named, link);
        ADD_PATH(paths, "%s/%s", real, link);
    }
    ADD_PATH(paths, "%s/.debug/%s", real, link);
    ADD_PATH(paths, DEBUG_ROOT "%s/%s", real, link);
    return NULL;
}

struct profconv_error *pc_find_debug_file(const struct profconv_session *session,
                                          const struct pc_elf_file *binary, const char *given,
                                          struct pc_elf_file **ret)
{
    *ret = NULL;
    if (given) {
        PC_OWNED(elf) struct pc_elf_file *debug = NULL;
        PC_TRY(pc_elf_open(given, &debug));
        struct profconv_error *mismatch = check_same_build(debug, binary);
        if (mismatch)
            PC_TRY(pc_unless_forced(session, mismatch));
        PC_TRY(check_has_dwarf(debug));
        *ret = pc_take(&debug);
        return NULL;
    }
    if (pc_elf_section(binary, ".debug_info"))
        return NULL;
    PC_CLEANUP(search_deinit) struct search search = {.check = check_debug_file, .wanted = binary};
    if (binary->debug_link)
        PC_TRY(add_by_debug_link(&search.paths, binary));
    PC_TRY(add_by_build_id(&search.paths, DEBUG_ROOT, binary->build_id, ".debug"));
    PC_TRY(add_from_perf_cache(&search.paths, binary->build_id, "/debug"));
    PC_TRY(open_first_fit(&search, ret));
    return *ret || !search.rejection ? NULL : pc_unless_forced(session, pc_take(&search.rejection));
}

/* Supplements */

struct supplement_link {
    struct pc_text path; /* empty: there is no link */
    struct pc_text id;
};

/* Reads DWARF 5's .debug_sup, which a supplement has too, or the GNU section before it. */
static struct profconv_error *read_supplement_link(const struct pc_elf_file *file,
                                                   struct supplement_link *ret)
{
    const struct pc_section *standard = pc_elf_section(file, ".debug_sup");
    struct pc_text content = {0};
    PC_TRY(pc_elf_content(file, standard ? standard : pc_elf_section(file, ".gnu_debugaltlink"),
                          &content));
    if (content.length == 0)
        return NULL;
    struct pc_cursor cursor = pc_cursor_over(file->path, content.bytes, content.length);
    PC_TRY(pc_cursor_skip(&cursor, standard ? 3 : 0)); /* a version and a flag */
    PC_TRY(pc_read_string(&cursor, &ret->path));
    uint64_t id_size = pc_cursor_left(&cursor);
    if (standard)
        PC_TRY(pc_read_uleb(&cursor, &id_size));
    ret->id = (struct pc_text){(const char *)cursor.at, id_size};
    return pc_cursor_skip(&cursor, id_size);
}

static struct profconv_error *check_supplement(const struct pc_elf_file *file, const void *wanted)
{
    const struct supplement_link *link = wanted;
    struct supplement_link own = {.id = file->build_id};
    PC_TRY(read_supplement_link(file, &own));
    if (pc_text_equal(own.id, link->id))
        return NULL;
    return other_build(file, "the link to it", link->id,
                       "install the dwz supplement of the same build");
}

struct profconv_error *pc_find_supplement(const struct pc_elf_file *debug, struct pc_elf_file **ret)
{
    *ret = NULL;
    struct supplement_link link = {0};
    PC_TRY(read_supplement_link(debug, &link));
    if (link.path.length == 0)
        return NULL;
    const char *path = link.path.bytes;
    PC_CLEANUP(search_deinit) struct search search = {.check = check_supplement, .wanted = &link};
    PC_FREED char *folder = NULL;
    PC_TRY(real_folder_of(debug, &folder));
    ADD_PATH(&search.paths, "%s/%s", *path == '/' ? "/." : folder, path);
    ADD_PATH(&search.paths, "%s/%s", folder, pc_base_name(path));
    PC_TRY(add_by_build_id(&search.paths, DEBUG_ROOT, link.id, ".debug"));
    PC_TRY(open_first_fit(&search, ret));
    if (*ret)
        return NULL;
    if (search.rejection)
        return pc_take(&search.rejection);
    return pc_error_in_file(pc_error(IO,
                                     "part of its debug information is in the dwz supplement %s, "
                                     "which is missing; install it, or put it beside this file",
                                     path),
                            debug->path);
}

/* Split units */

struct profconv_error *pc_find_package(const struct pc_elf_file *binary,
                                       const struct pc_elf_file *debug, const char *given,
                                       struct pc_elf_file **ret)
{
    if (given)
        return pc_elf_open(given, ret);
    char resolved[PATH_MAX];
    PC_CLEANUP(search_deinit) struct search search = {0};
    ADD_PATH(&search.paths, "%s.dwp", binary->path);
    if (realpath(binary->path, resolved))
        ADD_PATH(&search.paths, "%s.dwp", resolved);
    ADD_PATH(&search.paths, "%s.dwp", debug->path);
    PC_TRY(open_first_fit(&search, ret));
    return *ret ? NULL : pc_take(&search.rejection);
}

struct profconv_error *pc_split_unit_paths(const struct pc_elf_file *binary, const char *folder,
                                           const char *name, pc_paths *paths)
{
    PC_FREED char *beside = NULL;
    PC_TRY(pc_folder_of(binary->path, &beside));
    if (*name == '/' || !*folder)
        ADD_PATH(paths, "%s", name);
    else
        ADD_PATH(paths, "%s/%s", folder, name);
    ADD_PATH(paths, "%s/%s", beside, name);
    ADD_PATH(paths, "%s/%s", beside, pc_base_name(name));
    return NULL;
}

/* Files that a trace names */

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
    return other_build(file, "the recording", *id,
                       "give the build that was recorded with --binary");
}

struct profconv_error *pc_binary_open_mapped(const struct profconv_session *session,
                                             const struct profconv_mapped_file *file,
                                             const char *trace_path,
                                             const struct profconv_binary_options *options,
                                             struct profconv_binary **ret)
{
    struct pc_text id = {(const char *)file->build_id, file->build_id_size};
    PC_CLEANUP(search_deinit) struct search search = {.check = check_mapped, .wanted = &id};
    bool is_kernel = pc_text_starts_with(pc_text_of(file->path), "[kernel.kallsyms]");
    if (trace_path) {
        const char *name = is_kernel ? "vmlinux" : pc_base_name(file->path);
        ADD_PATH(&search.paths, "%.*s%s", (int)(pc_base_name(trace_path) - trace_path), trace_path,
                 name);
    }
    ADD_PATH(&search.paths, "%s", file->path);
    PC_TRY(add_from_perf_cache(&search.paths, id, "/elf"));
    /* A distribution's debug package holds the whole kernel. */
    if (is_kernel)
        PC_TRY(add_by_build_id(&search.paths, DEBUG_ROOT, id, ".debug"));

    PC_OWNED(elf) struct pc_elf_file *found = NULL;
    PC_TRY(open_first_fit(&search, &found));
    if (found)
        return profconv_binary_open(session, found->path, options, ret);
    if (search.rejection)
        return pc_take(&search.rejection);
    return pc_error_in_file(pc_error(IO, "this sampled file is not at that path, beside the "
                                         "recording or in perf's cache; name it with --binary"),
                            file->path);
}
