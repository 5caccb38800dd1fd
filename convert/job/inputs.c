#include "job/inputs.h"

#include "job/foreign_files.h"
#include "support/io/files.h"
#include "support/io/lines.h"
#include "support/io/source.h"

#include <dirent.h>
#include <search.h>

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

static struct profconv_error *append(struct profconv_inputs *inputs, struct pc_input input)
{
    if (input.weight == 0)
        return pc_error(USAGE, "the weight of %s must be 1 or more", input.name);
    PC_TRY(pc_arena_copy_text(&inputs->paths, input.name, strlen(input.name), &input.name));
    return pc_vector_push(&inputs->list, input);
}

/* Links may lead to a folder twice, or in a circle, so each is entered only the first time. */
struct folder_walk {
    struct profconv_inputs *inputs;
    uint64_t weight;
    void *entered; /* a tsearch tree of struct stat */
};

static void folder_walk_deinit(struct folder_walk *walk)
{
    tdestroy(walk->entered, free);
}

static int by_identity(const void *left, const void *right)
{
    const struct stat *a = left;
    const struct stat *b = right;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static struct profconv_error *mark_entered(struct folder_walk *walk, const struct stat *folder)
{
    PC_FREED struct stat *key = NULL;
    PC_TRY(pc_new(&key, 1));
    *key = *folder;
    if (!tsearch(key, &walk->entered, by_identity))
        return pc_out_of_memory();
    key = NULL;
    return NULL;
}

static struct profconv_error *add_folder(struct folder_walk *walk, const char *folder,
                                         const struct stat *status);

static struct profconv_error *add_folder_entry(struct folder_walk *walk, const char *folder,
                                               const char *name)
{
    PC_FREED char *path = NULL;
    struct stat status;
    PC_TRY(pc_path(&path, "%s%s%s", folder, *pc_base_name(folder) ? "/" : "", name));
    /* What cannot be examined, such as a dangling link, becomes an input, to be told of later. */
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return append(walk->inputs, (struct pc_input){path, NULL, walk->weight, true});
    return S_ISDIR(status.st_mode) ? add_folder(walk, path, &status) : NULL;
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

static struct profconv_error *add_folder(struct folder_walk *walk, const char *folder,
                                         const struct stat *status)
{
    if (tfind(status, &walk->entered, by_identity))
        return NULL;
    PC_TRY(mark_entered(walk, status));
    PC_FREED struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_child, by_name);
    if (count < 0)
        return pc_error_from_errno(folder, "list");
    struct profconv_error *error = NULL;
    bool takes_data_alone = is_recording(entries, count);
    for (int i = 0; i < count; i++) {
        if (!error && (!takes_data_alone || strcmp(entries[i]->d_name, "data") == 0))
            error = add_folder_entry(walk, folder, entries[i]->d_name);
        free(entries[i]);
    }
    return error;
}

struct profconv_error *profconv_inputs_add(struct profconv_inputs *inputs, const char *path,
                                           uint64_t weight)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return append(inputs, (struct pc_input){path, .weight = weight});
    size_t before = inputs->list.count;
    PC_CLEANUP(folder_walk_deinit) struct folder_walk walk = {inputs, .weight = weight};
    PC_TRY(add_folder(&walk, path, &status));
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
    return append(inputs,
                  (struct pc_input){profconv_source_name(source), source, .weight = weight});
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

bool pc_input_can_reopen(const struct pc_input *input, struct stat *ret)
{
    return !input->source && strcmp(input->name, "-") != 0 && stat(input->name, ret) == 0 &&
           S_ISREG(ret->st_mode);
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

struct profconv_error *pc_input_detect(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       const struct profconv_format **ret)
{
    const struct pc_foreign_file *foreign = NULL;
    PC_OWNED(error) struct profconv_error *unknown =
        profconv_format_detect(session, source, options, ret);
    if (unknown && profconv_error_code(unknown) == PROFCONV_ERROR_UNSUPPORTED)
        PC_TRY(pc_identify_foreign_file(source, &foreign));
    if (!foreign)
        return pc_take(&unknown);
    return pc_error_in_file(
        pc_error(UNSUPPORTED, "%s, not a profile or recording; %s", foreign->what,
                 foreign->is_binary ? "name the profiled binary in `job.binary_paths`"
                                    : "unpack it first"),
        profconv_source_name(source));
}
