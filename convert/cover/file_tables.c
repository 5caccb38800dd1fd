#include "cover/file_tables.h"

#include "cover/mappings.h"
#include "support/base/workers.h"
#include "support/io/compression.h"
#include "support/io/source_text.h"

/* A file stores the version less one. */
enum { OLDEST_VERSION = 4, VERSION_WITH_FOLDER = 6, NEWEST_VERSION = 7 };

struct stored_table {
    struct pc_cursor bytes;
    uint32_t version;
};

struct worker {
    uint64_t hash;
    struct profconv_sink text; /* the paths, one after another */
    PC_VECTOR(size_t) ends;
    char apart[PC_CACHE_LINE];
};

struct reading {
    struct pc_covering *covering;
    PC_VECTOR(struct stored_table) tables;
    PC_VECTOR(struct worker) workers;
};

static void reading_deinit(struct reading *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        pc_buffer_deinit(&self->workers.items[i].text);
        free(self->workers.items[i].ends.items);
    }
    free(self->workers.items);
    free(self->tables.items);
}

static struct profconv_error *take_table(struct pc_cursor *section, struct stored_table *ret)
{
    struct pc_cursor start = *section;
    uint32_t header[4];
    for (size_t i = 0; i < PC_COUNT_OF(header); i++)
        PC_TRY(pc_read_u32(section, &header[i]));
    ret->version = header[3] + 1;
    if (ret->version < OLDEST_VERSION || ret->version > NEWEST_VERSION)
        return pc_cursor_error(&start, UNSUPPORTED,
                               "coverage mapping version %u is not among those read, %d to %d; "
                               "build with a compiler of LLVM 11 to 23",
                               ret->version, OLDEST_VERSION, NEWEST_VERSION);
    if (header[0] || header[2])
        return pc_cursor_error(&start, MALFORMED, "damaged coverage mapping: not a table of files");
    return pc_read_part(section, header[1], &ret->bytes);
}

static struct profconv_error *read_paths(struct pc_cursor paths, uint32_t count, bool has_folder,
                                         const char *given_folder, struct worker *worker)
{
    struct pc_text folder = {0};
    PC_TRY(pc_cursor_expect(&paths, count, 1));
    for (size_t i = 0; i < count; i++) {
        uint32_t length = 0;
        const uint8_t *bytes = NULL;
        PC_TRY(pc_read_uleb32(&paths, &length));
        PC_TRY(pc_read_bytes(&paths, length, &bytes));
        struct pc_text path = {(const char *)bytes, length};
        if (memchr(bytes, '\0', length))
            return pc_cursor_error(&paths, MALFORMED, "damaged coverage mapping: not a path");
        struct pc_text after_letter = pc_text_from(path, pc_min(length, 1));
        bool has_drive =
            pc_text_starts_with(after_letter, ":\\") || pc_text_starts_with(after_letter, ":/");
        if (i == 0)
            folder = given_folder && *given_folder ? pc_text_of(given_folder) : path;
        if (i == 0 || !has_folder || has_drive || pc_text_starts_with(path, "/"))
            pc_put_text(&worker->text, path);
        else
            pc_put_plain_path(&worker->text, folder, path);
        PC_TRY(pc_vector_push(&worker->ends, worker->text.used));
    }
    return pc_sink_check(&worker->text);
}

static struct profconv_error *decode_table(void *data, unsigned worker_index, size_t item)
{
    const struct reading *self = data;
    struct worker *worker = &self->workers.items[worker_index];
    struct stored_table table = self->tables.items[item];
    worker->hash = profconv_guid((const char *)table.bytes.at, pc_cursor_left(&table.bytes));
    worker->text.used = worker->ends.count = 0;

    uint32_t count = 0;
    uint32_t plain_size = 0;
    uint32_t packed_size = 0;
    PC_FREED uint8_t *inflated = NULL;
    PC_TRY(pc_read_uleb32(&table.bytes, &count));
    PC_TRY(pc_read_uleb32(&table.bytes, &plain_size));
    PC_TRY(pc_read_uleb32(&table.bytes, &packed_size));
    struct pc_cursor paths = table.bytes;
    if (packed_size) {
        PC_TRY(pc_read_zlib(&table.bytes, packed_size, plain_size, &inflated));
        uint64_t offset = pc_cursor_offset(&paths);
        paths = pc_cursor_over(paths.file, inflated, plain_size);
        paths.start_offset = offset;
    }
    return read_paths(paths, count, table.version >= VERSION_WITH_FOLDER,
                      self->covering->options.compilation_dir, worker);
}

static struct profconv_error *add_table(void *data, unsigned worker_index, size_t item)
{
    (void)item;
    const struct reading *self = data;
    const struct worker *worker = &self->workers.items[worker_index];
    struct pc_coverage *coverage = self->covering->coverage;
    struct pc_map_entry *entry = NULL;
    if (pc_map_find(&self->covering->table_of_hash, worker->hash))
        return NULL;
    PC_TRY(pc_map_add(&self->covering->table_of_hash, worker->hash, &entry));
    entry->value = coverage->tables.count;

    pc_name *paths = NULL;
    const char *text = pc_buffer_text(&worker->text).bytes;
    PC_TRY(pc_arena_new(&coverage->arena, &paths, worker->ends.count));
    for (size_t i = 0, start = 0; i < worker->ends.count; start = worker->ends.items[i++])
        PC_TRY(pc_names_intern(&coverage->paths,
                               pc_text_between(text + start, text + worker->ends.items[i]),
                               &paths[i]));
    return pc_vector_push(&coverage->tables, {paths, (uint32_t)worker->ends.count});
}

struct profconv_error *pc_read_file_tables(struct pc_covering *covering)
{
    PC_CLEANUP(reading_deinit) struct reading self = {.covering = covering};
    for (size_t i = 0; i < covering->table_sections.count; i++) {
        struct pc_cursor section = covering->table_sections.items[i];
        for (struct stored_table table; pc_find_next_entry(&section);) {
            PC_TRY(take_table(&section, &table));
            PC_TRY(pc_vector_push(&self.tables, table));
        }
    }
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(covering->session)));
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = self.tables.count,
        .stages = {{.run = decode_table}, {.run = add_table, .in_order = true}},
    };
    return pc_pipeline_run(covering->session, &pipeline);
}
