#include "job/inputs.h"

#include "support/io/files.h"
#include "support/io/lines.h"
#include "support/io/source.h"

#include <dirent.h>
#include <elf.h>
#include <sys/stat.h>

struct profconv_error *profconv_inputs_create(struct profconv_inputs **ret)
{
    return pc_new(ret, 1);
}

void profconv_inputs_destroy(struct profconv_inputs *inputs)
{
    if (!inputs)
        return;
    free(inputs->list.items);
    pc_arena_deinit(&inputs->paths);
    free(inputs);
}

static struct profconv_error *append(struct profconv_inputs *inputs, const char *name,
                                     struct profconv_source *source, uint64_t weight)
{
    if (weight == 0)
        return pc_error(USAGE, "the weight of %s must be 1 or more", name);
    PC_TRY(pc_arena_copy_text(&inputs->paths, name, strlen(name), &name));
    return pc_vector_push(&inputs->list, {name, source, weight});
}

static struct profconv_error *add_folder(struct profconv_inputs *inputs, const char *folder,
                                         uint64_t weight);

/* A link to a folder is not followed, since it could lead in a circle. */
static struct profconv_error *add_folder_entry(struct profconv_inputs *inputs, const char *folder,
                                               const char *name, uint64_t weight)
{
    PC_FREED char *path = NULL;
    struct stat status;
    PC_TRY(pc_path(&path, "%s%s%s", folder, *pc_base_name(folder) ? "/" : "", name));
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(inputs, path, weight);
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    return is_special ? NULL : append(inputs, path, NULL, weight);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* `perf record --threads` and `--kcore` write one recording as a folder, which begins at `data`. */
static bool is_recording(struct dirent *const *entries, int count)
{
    bool has_data = false;
    bool has_companion = false;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        has_data |= strcmp(name, "data") == 0;
        has_companion |= strcmp(name, "data.0") == 0 || strcmp(name, "kcore_dir") == 0;
    }
    return has_data && has_companion;
}

static struct profconv_error *add_folder(struct profconv_inputs *inputs, const char *folder,
                                         uint64_t weight)
{
    PC_FREED struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_child, by_name);
    if (count < 0)
        return pc_error_from_errno(folder, "list");
    struct profconv_error *error = NULL;
    bool takes_data_alone = is_recording(entries, count);
    for (int i = 0; i < count; i++) {
        if (!error && (!takes_data_alone || strcmp(entries[i]->d_name, "data") == 0))
            error = add_folder_entry(inputs, folder, entries[i]->d_name, weight);
        free(entries[i]);
    }
    return error;
}

struct profconv_error *profconv_inputs_add(struct profconv_inputs *inputs, const char *path,
                                           uint64_t weight)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return append(inputs, path, NULL, weight);
    size_t before = inputs->list.count;
    PC_TRY(add_folder(inputs, path, weight));
    if (inputs->list.count == before)
        return pc_error_in_file(pc_error(EMPTY, "the folder holds no files"), path);
    return NULL;
}

static struct profconv_error *add_entry(void *inputs, struct pc_text entry)
{
    uint64_t weight = 1;
    struct pc_text rest = entry;
    if (pc_take_decimal(&rest, &weight)) {
        rest = pc_text_trim(rest);
        if (pc_take_prefix(&rest, ","))
            entry = pc_text_trim(rest);
        else
            weight = 1;
    }
    PC_FREED char *path = NULL;
    PC_TRY(pc_path(&path, "%.*s", (int)entry.length, entry.bytes));
    return profconv_inputs_add(inputs, path, weight);
}

struct profconv_error *profconv_inputs_add_weighted(struct profconv_inputs *inputs,
                                                    const char *entry)
{
    return add_entry(inputs, pc_text_of(entry));
}

struct profconv_error *profconv_inputs_add_list(const struct profconv_session *session,
                                                struct profconv_inputs *inputs, const char *path)
{
    return pc_read_list_file(session, path, add_entry, inputs);
}

struct profconv_error *profconv_inputs_add_source(struct profconv_inputs *inputs,
                                                  struct profconv_source *source, uint64_t weight)
{
    return append(inputs, profconv_source_name(source), source, weight);
}

size_t profconv_inputs_count(const struct profconv_inputs *inputs)
{
    return inputs->list.count;
}

const char *profconv_inputs_name(const struct profconv_inputs *inputs, size_t index)
{
    return inputs->list.items[index].name;
}

uint64_t profconv_inputs_weight(const struct profconv_inputs *inputs, size_t index)
{
    return inputs->list.items[index].weight;
}

struct profconv_error *pc_input_open(const struct profconv_session *session,
                                     const struct pc_input *input, struct profconv_source **opened,
                                     struct profconv_source **ret)
{
    if (!input->source)
        PC_TRY(profconv_source_open_file(session, input->name, opened));
    *ret = input->source ? input->source : *opened;
    return NULL;
}

bool pc_input_is_file(const struct pc_input *input, const struct stat *file)
{
    struct stat status;
    const char *path = input->source ? pc_source_path(input->source) : input->name;
    return path &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           pc_is_same_file(&status, file);
}

bool pc_concerns_one_input(const struct profconv_error *error)
{
    enum profconv_error_code code = profconv_error_code(error);
    return code != PROFCONV_ERROR_MEMORY && code != PROFCONV_ERROR_USAGE &&
           code != PROFCONV_ERROR_CANCELLED;
}

#define MAGIC(bytes) (bytes), sizeof(bytes) - 1

static const struct pc_foreign_file foreign_files[] = {
    {MAGIC(ELFMAG), "a program", true},
    {MAGIC("!<arch>\n"), "a static library", true},
    {MAGIC("!<thin>\n"), "a static library", true},
    {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O program", true},
    {MAGIC("\xce\xfa\xed\xfe"), "a Mach-O program", true},
    {MAGIC("\xca\xfe\xba\xbe"), "a Mach-O or Java program", true},
    {MAGIC("MZ\x90\0"), "a Windows program", true},
    {MAGIC("MZx\0"), "a Windows program", true},
    {MAGIC("\0asm"), "a WebAssembly program", true},
    {MAGIC("BC\xc0\xde"), "LLVM bitcode", true},
    {MAGIC("\3757zXZ\0"), "an xz file", false},
    {MAGIC("BZh91AY&SY"), "a bzip2 file", false},
    {MAGIC("\x04\x22\x4d\x18"), "an LZ4 file", false},
    {MAGIC("PK\3\4"), "a zip file", false},
};

struct profconv_error *pc_identify_foreign_file(struct profconv_source *source,
                                                const struct pc_foreign_file **ret)
{
    *ret = NULL;
    for (size_t i = 0; i < PC_COUNT_OF(foreign_files) && !*ret; i++) {
        const struct pc_foreign_file *file = &foreign_files[i];
        const void *start = NULL;
        size_t size = 0;
        PC_TRY(profconv_source_peek(source, file->magic_size, &start, &size));
        if (size == file->magic_size && memcmp(start, file->magic, size) == 0)
            *ret = file;
    }
    return NULL;
}
