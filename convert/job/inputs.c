#include "job/inputs.h"

#include "support/io/files.h"
#include "support/io/lines.h"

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

struct profconv_error *pc_refuse_program(struct profconv_source *source)
{
    const void *magic = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_peek(source, SELFMAG, &magic, &size));
    if (!pc_text_is((struct pc_text){magic, size}, ELFMAG))
        return NULL;
    return pc_error_in_file(pc_error(UNSUPPORTED, "a program, not a profile or recording; name the "
                                                  "profiled binary as --binary=FILE"),
                            profconv_source_name(source));
}
