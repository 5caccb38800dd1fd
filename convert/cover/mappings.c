#include "cover/mappings.h"

#include "object/search.h"
#include "support/base/workers.h"
#include "support/io/sink.h"

#include <unistd.h>

enum content { RECORDS, TABLES, NAMES, NAMES_FOR_CORRELATION, CONTENT_COUNT };

static const struct {
    const char *usual, *in_coff;
} section_names[CONTENT_COUNT] = {
    [RECORDS] = {"__llvm_covfun", ".lcovfun"},
    [TABLES] = {"__llvm_covmap", ".lcovmap"},
    [NAMES] = {"__llvm_prf_names", ".lprfn"},
    [NAMES_FOR_CORRELATION] = {"__llvm_covnames", ".lcovn"},
};

struct part {
    enum content content;
    bool starts_object;
    struct pc_cursor bytes;
};

/* A file that was named, with all objects in it. */
struct binary {
    const struct profconv_session *session;
    const char *path, *architecture;
    PC_VECTOR(struct part) parts;
    PC_VECTOR(char *) blocks;
    PC_VECTOR(struct pc_text) build_ids;
    struct pc_arena arena;
};

struct reading {
    struct pc_covering *covering;
    PC_VECTOR(struct binary) binaries;
    struct pc_binary_ids build_ids;
    pc_paths found_paths;
};

bool pc_find_next_entry(struct pc_cursor *section)
{
    section->at +=
        pc_min(pc_padding((size_t)(section->at - section->start), 8), pc_cursor_left(section));
    /* Linkers may pad further. */
    while (pc_cursor_left(section) >= 8 && pc_load_u64(section->at) == 0)
        section->at += 8;
    return pc_cursor_left(section) > 0;
}

static const struct pc_section *next_section(const struct pc_object *object, enum content content,
                                             const struct pc_section *previous)
{
    const char *name = object->container == PC_COFF ? section_names[content].in_coff
                                                    : section_names[content].usual;
    do
        previous = pc_next_section(object, name, previous);
    while (previous && !(previous->has_bytes && previous->size));
    return previous;
}

static struct profconv_error *read_parts(struct binary *binary, const struct pc_object *object)
{
    PC_FREED PC_VECTOR(struct pc_joined_section) sections = {0};
    size_t first = binary->parts.count;
    for (enum content content = 0; content < CONTENT_COUNT; content++) {
        for (const struct pc_section *each = NULL; (each = next_section(object, content, each));) {
            PC_TRY(pc_vector_push(&binary->parts, {content, .starts_object = !sections.count}));
            PC_TRY(pc_vector_push(&sections, {.section = each}));
        }
    }
    const char *path = NULL;
    char *block = NULL;
    PC_TRY(pc_arena_copy_text(&binary->arena, object->path, strlen(object->path), &path));
    PC_TRY(pc_vector_reserve(&binary->blocks, 1));
    PC_TRY(pc_sections_join(binary->session, object, sections.items, sections.count, 0, &block,
                            &(size_t){0}));
    binary->blocks.items[binary->blocks.count++] = block;
    for (size_t i = 0; i < sections.count; i++) {
        struct pc_cursor *bytes = &binary->parts.items[first + i].bytes;
        *bytes = pc_cursor_over(path, block + sections.items[i].offset, sections.items[i].size);
        bytes->start_offset = sections.items[i].section->offset;
        bytes->big_endian = object->is_big_endian;
    }
    return NULL;
}

static struct profconv_error *read_object(void *data, struct pc_object **object)
{
    struct binary *binary = data;
    struct pc_text id = (*object)->build_id;
    if (id.length) {
        PC_TRY(pc_arena_copy_text(&binary->arena, id.bytes, id.length, &id.bytes));
        PC_TRY(pc_vector_push(&binary->build_ids, id));
    }
    bool has_mapping = next_section(*object, TABLES, NULL) || next_section(*object, RECORDS, NULL);
    return has_mapping ? read_parts(binary, *object) : NULL;
}

static struct profconv_error *read_binary(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct binary *binary = (struct binary *)data + item;
    return pc_objects_visit(binary->path, binary->architecture, read_object, binary);
}

static struct profconv_error *add_part(struct pc_covering *covering, const struct part *part)
{
    struct pc_coverage *coverage = covering->coverage;
    uint32_t section_count = (uint32_t)coverage->sections.count;
    if (part->starts_object)
        PC_TRY(pc_vector_push(&covering->objects, {section_count, section_count}));
    if (part->content == TABLES)
        return pc_vector_push(&covering->table_sections, part->bytes);
    if (part->content != RECORDS)
        return pc_vector_push(&coverage->other_names.blobs, part->bytes);
    covering->objects.items[covering->objects.count - 1].section_end++;
    return pc_vector_push(&coverage->sections, part->bytes);
}

static struct profconv_error *add_binary(struct reading *self, struct binary *binary)
{
    struct pc_coverage *coverage = self->covering->coverage;
    PC_TRY(pc_vector_append(&coverage->blocks, binary->blocks.items, binary->blocks.count));
    binary->blocks.count = 0;
    pc_arena_adopt(&coverage->arena, &binary->arena);
    for (size_t i = 0; i < binary->parts.count; i++)
        PC_TRY(add_part(self->covering, &binary->parts.items[i]));
    for (size_t i = 0; i < binary->build_ids.count; i++)
        PC_TRY(pc_binary_ids_insert(&self->build_ids, binary->build_ids.items[i],
                                    &(struct pc_binary_id *){NULL}));
    return NULL;
}

/* Several are read side by side, and a single one on all workers. */
static struct profconv_error *read_binaries(struct reading *self, size_t first)
{
    const struct profconv_session *session = self->covering->session;
    struct profconv_session alone = pc_single_threaded(session);
    size_t count = self->binaries.count - first;
    if (count == 0)
        return NULL;
    struct binary *binaries = self->binaries.items + first;
    for (size_t i = 0; i < count; i++)
        binaries[i].session = count > 1 ? &alone : session;
    PC_TRY(pc_for_each(session, count, read_binary, binaries));
    for (size_t i = 0; i < count; i++)
        PC_TRY(add_binary(self, &binaries[i]));
    return NULL;
}

static struct profconv_error *lacks_binary(const struct pc_covering *covering, struct pc_text id)
{
    PC_BUFFER(digits);
    pc_put_hex_bytes(&digits, id.bytes, id.length);
    PC_TRY(pc_sink_check(&digits));
    return pc_error_in_file(pc_error(MISMATCH,
                                     "the binary with the build ID %.*s was not found; name it, or "
                                     "give `coverage.debug_folders`",
                                     PC_QUOTE(pc_buffer_text(&digits))),
                            covering->counters_name);
}

static struct profconv_error *find_by_id(struct reading *self, struct pc_text id)
{
    const struct profconv_cover_options *options = &self->covering->options;
    for (size_t i = 0; id.length > 1 && i < pc_max(options->debug_folder_count, 1); i++) {
        const char *root = options->debug_folder_count ? options->debug_folders[i] : PC_DEBUG_ROOT;
        PC_TRY(pc_paths_add_build_id(&self->found_paths, root, id, ".debug"));
        const char *path = self->found_paths.items[self->found_paths.count - 1];
        if (access(path, F_OK) == 0)
            return pc_vector_push(&self->binaries, {.path = path});
    }
    return options->check_binary_ids ? lacks_binary(self->covering, id) : NULL;
}

static int compare_ids(const void *a, const void *b, void *data)
{
    (void)data;
    return pc_text_compare(((const struct pc_binary_id *)a)->key,
                           ((const struct pc_binary_id *)b)->key);
}

static struct profconv_error *find_unnamed_binaries(struct reading *self)
{
    const struct pc_binary_ids *ids = &self->covering->coverage->counters->binary_ids;
    PC_FREED PC_VECTOR(struct pc_binary_id) sorted = {0};
    PC_TRY(pc_vector_append(&sorted, ids->items, ids->count));
    pc_sort(sorted.items, sorted.count, sizeof *sorted.items, compare_ids, NULL);
    for (size_t i = 0; i < sorted.count; i++) {
        if (!pc_binary_ids_find(&self->build_ids, sorted.items[i].key))
            PC_TRY(find_by_id(self, sorted.items[i].key));
    }
    return NULL;
}

/* Scripts know an uninstrumented binary by llvm-cov's words. */
static struct profconv_error *check_mappings(const struct reading *self)
{
    const struct pc_covering *covering = self->covering;
    if (self->binaries.count == 0)
        return pc_error(USAGE, "coverage needs the binaries that wrote the counters; give "
                               "`job.binary_paths`");
    if (covering->objects.count == 0)
        return pc_error_in_file(pc_error(EMPTY,
                                         "no coverage data found%s; build with "
                                         "`-fprofile-instr-generate -fcoverage-mapping`",
                                         self->binaries.count > 1 ? " here or in the others" : ""),
                                self->binaries.items[0].path);
    for (size_t i = 0; i < self->binaries.count; i++) {
        if (self->binaries.items[i].parts.count == 0)
            pc_warn(covering->session, "%s has no coverage mapping", self->binaries.items[i].path);
    }
    return NULL;
}

static void reading_deinit(struct reading *self)
{
    for (size_t i = 0; i < self->binaries.count; i++) {
        struct binary *binary = &self->binaries.items[i];
        for (size_t j = 0; j < binary->blocks.count; j++)
            free(binary->blocks.items[j]);
        free(binary->blocks.items);
        free(binary->parts.items);
        free(binary->build_ids.items);
        pc_arena_deinit(&binary->arena);
    }
    free(self->binaries.items);
    pc_binary_ids_deinit(&self->build_ids);
    pc_paths_deinit(&self->found_paths);
}

struct profconv_error *pc_read_mappings(struct pc_covering *covering, const char *const *paths,
                                        size_t count)
{
    const struct profconv_cover_options *options = &covering->options;
    PC_CLEANUP(reading_deinit) struct reading self = {.covering = covering};
    if (options->architecture_count > 1 && options->architecture_count != count)
        return pc_error(USAGE,
                        "there are %zu architectures for %zu binaries; give "
                        "`coverage.architectures` once, or once for each",
                        options->architecture_count, count);
    for (size_t i = 0; i < count; i++) {
        size_t choices = options->architecture_count;
        const char *architecture = choices ? options->architectures[i % choices] : NULL;
        PC_TRY(pc_vector_push(&self.binaries, {.path = paths[i], .architecture = architecture}));
    }
    PC_TRY(read_binaries(&self, 0));
    PC_TRY(find_unnamed_binaries(&self));
    PC_TRY(read_binaries(&self, count));
    return check_mappings(&self);
}
