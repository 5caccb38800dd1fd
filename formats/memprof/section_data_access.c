/* The data-access profiles that end a section of version 4. */
#include "encoding/name_blob.h"
#include "memprof/layout.h"

enum { LOCATION_SIZE = 12, RECORD_SIZE = 25 };

/* The blob lists the strings that records refer to, and then the cold symbols. */
struct reader {
    struct pc_data_access *into;
    uint64_t string_count, names_seen;
    PC_VECTOR(const char *) strings;
    struct pc_arena arena;
    PC_VECTOR(struct profconv_data_location) locations;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->strings.items);
    pc_arena_deinit(&reader->arena);
    free(reader->locations.items);
}

static struct profconv_error *take_name(void *data, struct pc_text name)
{
    struct reader *reader = data;
    if (reader->names_seen++ >= reader->string_count)
        return pc_data_access_add_cold_symbol(reader->into, name);
    const char *copy = NULL;
    PC_TRY(pc_arena_copy_text(&reader->arena, name.bytes, name.length, &copy));
    return pc_vector_push(&reader->strings, copy);
}

static struct profconv_error *find_string(const struct reader *reader,
                                          const struct pc_cursor *cursor, uint64_t index,
                                          const char **ret)
{
    if (index >= reader->strings.count)
        return pc_cursor_error(cursor, MALFORMED,
                               "string index %" PRIu64 " exceeds the table of %zu", index,
                               reader->strings.count);
    *ret = reader->strings.items[index];
    return NULL;
}

static struct profconv_error *read_record(struct reader *reader, struct pc_cursor *cursor)
{
    struct profconv_data_access access = {0};
    uint8_t is_literal = 0;
    PC_TRY(pc_read_u64(cursor, &access.literal_hash));
    PC_TRY(pc_read_u8(cursor, &is_literal));
    if (!is_literal)
        PC_TRY(find_string(reader, cursor, access.literal_hash, &access.symbol));
    PC_TRY(pc_read_u64(cursor, &access.count));
    PC_TRY(pc_read_u64_count(cursor, LOCATION_SIZE, &access.location_count));
    reader->locations.count = 0;
    for (size_t i = 0; i < access.location_count; i++) {
        struct profconv_data_location location = {0};
        uint64_t file = 0;
        PC_TRY(pc_read_u64(cursor, &file));
        PC_TRY(find_string(reader, cursor, file, &location.file));
        PC_TRY(pc_read_u32(cursor, &location.line));
        PC_TRY(pc_vector_push(&reader->locations, location));
    }
    access.locations = reader->locations.items;
    return pc_data_access_add(reader->into, &access);
}

struct profconv_error *pc_data_access_read(struct pc_cursor *cursor, struct pc_data_access *into)
{
    PC_CLEANUP(reader_deinit) struct reader reader = {.into = into};
    uint64_t count = 0;
    PC_TRY(pc_read_u64(cursor, &reader.string_count));
    PC_TRY(pc_read_u64(cursor, &count));
    PC_TRY(pc_name_blob_read(cursor, take_name, &reader));
    if (reader.names_seen != pc_saturating_add(reader.string_count, count))
        return pc_cursor_error(cursor, MALFORMED,
                               "the data-access profiles have %" PRIu64 " names, not %" PRIu64
                               " strings and %" PRIu64 " cold symbols",
                               reader.names_seen, reader.string_count, count);

    PC_TRY(pc_read_u64_count(cursor, sizeof(uint64_t), &count));
    for (uint64_t hash = 0; count > 0; count--) {
        PC_TRY(pc_read_u64(cursor, &hash));
        PC_TRY(pc_data_access_add_cold_literal(into, hash));
    }
    PC_TRY(pc_read_u64_count(cursor, RECORD_SIZE, &count));
    for (; count > 0; count--)
        PC_TRY(read_record(&reader, cursor));
    return NULL;
}

static struct profconv_error *put_names(const struct pc_data_access *access,
                                        struct profconv_sink *file)
{
    PC_FREED PC_VECTOR(struct pc_text) names = {0};
    for (size_t i = 0; i < pc_names_count(&access->strings); i++)
        PC_TRY(pc_vector_push(&names, pc_data_string(access, i)));
    for (size_t i = 0; i < access->cold_symbols.count; i++)
        PC_TRY(pc_vector_push(&names, pc_data_string(access, access->cold_symbols.items[i].key)));
    pc_put_u64(file, pc_names_count(&access->strings));
    pc_put_u64(file, access->cold_symbols.count);
    return pc_name_blob_write(names.items, names.count, file);
}

static void put_record(const struct pc_data_access *access, const struct pc_data_record *record,
                       struct profconv_sink *file)
{
    pc_put_u64(file, record->key.value);
    pc_put_char(file, (char)record->key.is_literal);
    pc_put_u64(file, record->count);
    pc_put_u64(file, record->locations.count);
    for (size_t i = 0; i < record->locations.count; i++) {
        pc_name string = 0;
        (void)pc_names_find(&access->strings, pc_text_of(record->locations.items[i].file), &string);
        pc_put_u64(file, string);
        pc_put_u32(file, record->locations.items[i].line);
    }
}

struct profconv_error *pc_data_access_write(const struct pc_data_access *access,
                                            struct profconv_sink *file)
{
    PC_TRY(put_names(access, file));
    pc_put_u64(file, access->cold_literals.count);
    for (size_t i = 0; i < access->cold_literals.count; i++)
        pc_put_u64(file, access->cold_literals.items[i].key);
    pc_put_u64(file, access->records.count);
    for (size_t i = 0; i < access->records.count; i++)
        put_record(access, &access->records.items[i], file);
    return NULL;
}
