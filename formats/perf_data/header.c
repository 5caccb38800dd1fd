#include "perf_data/header.h"

#include "model/trace/tasks.h"
#include "support/io/files.h"

#include <stdio.h>

enum {
    SECTION_SIZE = 16,
    FIRST_ATTR_SIZE = 64, /* of struct perf_event_attr, which has grown since */
    BRANCH_TYPE_OFFSET = 72,
    BUILD_ID_FIELD_SIZE = 24,
    UPDATE_OF_NAME = 2,
    MOST_TRAILING_BYTES = 1 << 16,
};

void pc_perf_header_deinit(struct pc_perf_header *header)
{
    free(header->thread_files.items);
    free(header->features.items);
    free(header->events.items);
    pc_map_deinit(&header->event_of_id);
    pc_perf_build_ids_deinit(&header->build_ids);
    pc_arena_deinit(&header->arena);
    profconv_error_destroy(header->damage);
}

struct profconv_error *pc_perf_note_damage(struct pc_perf_header *header,
                                           struct profconv_error *error)
{
    if (!error || profconv_error_code(error) != PROFCONV_ERROR_MALFORMED)
        return error;
    if (header->damage)
        profconv_error_destroy(error);
    else
        header->damage = pc_error_in_file(error, profconv_source_name(header->source));
    return NULL;
}

struct profconv_error *pc_perf_truncated(const struct pc_perf_header *header,
                                         const struct profconv_source *source)
{
    bool has_data = header->is_pipe || header->events.count;
    struct profconv_error *error =
        pc_error(MALFORMED, "the recording is truncated; copy or record it again%s",
                 has_data ? ", or use `session.force` to take what is there" : "");
    return pc_error_at_offset(error, profconv_source_name(source),
                              header->is_read_once ? pc_source_position(source)
                                                   : pc_source_size(source));
}

struct profconv_error *pc_perf_joined(const char *file, uint64_t offset)
{
    struct profconv_error *error =
        pc_error(MALFORMED, "a second recording has been joined to the first; give each as a file "
                            "of its own, or use `session.force` to take the first alone");
    return pc_error_at_offset(error, file, offset);
}

/* A section's bytes, and a cursor over them. */
struct loaded {
    PC_VECTOR(uint8_t) bytes;
    struct pc_cursor cursor;
};

static void loaded_deinit(struct loaded *loaded)
{
    free(loaded->bytes.items);
}

static struct profconv_error *check_bounds(const struct pc_perf_header *header,
                                           struct pc_perf_section section)
{
    uint64_t size = pc_source_size(header->source);
    bool fits = section.size <= pc_saturating_subtract(size, section.offset);
    return fits ? NULL : pc_perf_truncated(header, header->source);
}

static struct profconv_error *load(const struct pc_perf_header *header,
                                   struct pc_perf_section section, struct loaded *loaded)
{
    size_t size = 0;
    PC_TRY(check_bounds(header, section));
    PC_TRY(pc_vector_reserve(&loaded->bytes, section.size));
    PC_TRY(pc_source_read_at(header->source, section.offset, loaded->bytes.items, section.size,
                             &size));
    loaded->cursor =
        pc_cursor_over(profconv_source_name(header->source), loaded->bytes.items, size);
    loaded->cursor.start_offset = section.offset;
    loaded->cursor.big_endian = header->big_endian;
    return NULL;
}

static struct profconv_error *read_section(struct pc_cursor *cursor, struct pc_perf_section *ret)
{
    PC_TRY(pc_read_u64(cursor, &ret->offset));
    return pc_read_u64(cursor, &ret->size);
}

static struct profconv_error *keep_text(struct pc_perf_header *header, struct pc_text text,
                                        struct pc_text *ret)
{
    ret->length = text.length;
    return pc_arena_copy_text(&header->arena, text.bytes, text.length, &ret->bytes);
}

static struct profconv_error *name_event(struct pc_perf_header *header, size_t index,
                                         struct pc_cursor *cursor)
{
    struct pc_text name;
    PC_TRY(pc_read_string(cursor, &name));
    bool is_named = name.length && index < header->events.count;
    return is_named ? keep_text(header, name, &header->events.items[index].name) : NULL;
}

/* Compilers fill a bit field from its high end on big-endian machines. */
static bool has_flag(const struct pc_perf_header *header, uint64_t flags, unsigned position)
{
    return flags >> (header->big_endian ? 63 - position : position) & 1;
}

/* From a struct perf_event_attr, and the ids that its records carry. */
static struct profconv_error *add_event(struct pc_perf_header *header, struct pc_cursor attr,
                                        struct pc_cursor ids)
{
    struct pc_perf_event event = {0};
    struct pc_cursor later = attr;
    uint32_t type = 0;
    uint64_t config = 0;
    uint64_t flags = 0;
    PC_TRY(pc_read_u32(&attr, &type));
    PC_TRY(pc_cursor_skip(&attr, sizeof(uint32_t))); /* size */
    PC_TRY(pc_read_u64(&attr, &config));
    PC_TRY(pc_read_u64(&attr, &event.period));
    PC_TRY(pc_read_u64(&attr, &event.sample_type));
    PC_TRY(pc_read_u64(&attr, &event.read_format));
    PC_TRY(pc_read_u64(&attr, &flags));
    if (has_flag(header, flags, PC_PERF_FREQUENCY))
        event.period = 0;
    event.marks_all_records = has_flag(header, flags, PC_PERF_SAMPLE_ID_ALL);
    event.lacks_user_stacks = has_flag(header, flags, PC_PERF_EXCLUDE_CALLCHAIN_USER);
    if (pc_cursor_left(&later) > BRANCH_TYPE_OFFSET) {
        PC_TRY(pc_cursor_skip(&later, BRANCH_TYPE_OFFSET));
        PC_TRY(pc_read_u64(&later, &event.branch_type));
    }

    char name[48];
    (void)snprintf(name, sizeof name, "type%" PRIu32 "-config%#" PRIx64, type, config);
    PC_TRY(keep_text(header, pc_text_of(name), &event.name));
    PC_TRY(pc_vector_push(&header->events, event));
    while (pc_cursor_left(&ids)) {
        uint64_t id = 0;
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_read_u64(&ids, &id));
        PC_TRY(pc_map_insert(&header->event_of_id, id, &entry));
        entry->value = header->events.count - 1;
    }
    return NULL;
}

static struct profconv_error *read_events(struct pc_perf_header *header,
                                          struct pc_perf_section section, uint64_t entry_size)
{
    PC_CLEANUP(loaded_deinit) struct loaded entries = {0};
    PC_CLEANUP(loaded_deinit) struct loaded ids = {0};
    PC_TRY(load(header, section, &entries));
    if (entry_size < FIRST_ATTR_SIZE + SECTION_SIZE)
        return pc_cursor_error(&entries.cursor, MALFORMED,
                               "damaged: an event cannot have %" PRIu64 " bytes", entry_size);
    for (uint64_t id_bytes = 0; pc_cursor_left(&entries.cursor);) {
        struct pc_cursor attr;
        PC_TRY(pc_read_part(&entries.cursor, entry_size - SECTION_SIZE, &attr));
        PC_TRY(read_section(&entries.cursor, &section));
        PC_TRY(load(header, section, &ids));
        id_bytes += section.size;
        if (id_bytes > pc_source_size(header->source))
            return pc_cursor_error(&entries.cursor, MALFORMED, "damaged: events share their ids");
        PC_TRY(add_event(header, attr, ids.cursor));
    }
    return NULL;
}

static struct profconv_error *read_event_record(struct pc_perf_header *header,
                                                struct pc_cursor body)
{
    struct pc_cursor attr = body;
    uint32_t size = 0;
    PC_TRY(pc_cursor_skip(&attr, sizeof(uint32_t))); /* type */
    PC_TRY(pc_read_u32(&attr, &size));
    PC_TRY(pc_read_part(&body, size ? size : FIRST_ATTR_SIZE, &attr));
    return add_event(header, attr, body);
}

static struct profconv_error *read_event_names(struct pc_perf_header *header,
                                               struct pc_cursor cursor)
{
    uint32_t count = 0;
    uint32_t attr_size = 0;
    PC_TRY(pc_read_u32(&cursor, &count));
    PC_TRY(pc_read_u32(&cursor, &attr_size));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id_count = 0;
        uint32_t name_size = 0;
        struct pc_cursor name;
        struct pc_cursor ids;
        PC_TRY(pc_cursor_skip(&cursor, attr_size));
        PC_TRY(pc_read_u32(&cursor, &id_count));
        PC_TRY(pc_read_u32(&cursor, &name_size));
        PC_TRY(pc_read_part(&cursor, name_size, &name));
        PC_TRY(pc_read_part(&cursor, id_count * sizeof(uint64_t), &ids));
        uint64_t id = 0;
        if (id_count)
            PC_TRY(pc_read_u64(&ids, &id));
        const struct pc_map_entry *entry = id_count ? pc_map_find(&header->event_of_id, id) : NULL;
        PC_TRY(name_event(header, entry ? entry->value : i, &name));
    }
    return NULL;
}

static struct profconv_error *read_event_update(struct pc_perf_header *header,
                                                struct pc_cursor body)
{
    uint64_t kind = 0;
    uint64_t id = 0;
    PC_TRY(pc_read_u64(&body, &kind));
    PC_TRY(pc_read_u64(&body, &id));
    const struct pc_map_entry *entry = pc_map_find(&header->event_of_id, id);
    return kind == UPDATE_OF_NAME && entry ? name_event(header, entry->value, &body) : NULL;
}

static struct profconv_error *read_build_id(struct pc_perf_header *header,
                                            struct pc_perf_record record)
{
    const uint8_t *field = NULL;
    struct pc_text path;
    PC_TRY(pc_cursor_skip(&record.body, sizeof(uint32_t))); /* pid */
    PC_TRY(pc_read_bytes(&record.body, BUILD_ID_FIELD_SIZE, &field));
    PC_TRY(pc_read_string(&record.body, &path));
    if (pc_perf_is_of_guest(&record))
        return NULL;
    struct pc_text id = {(const char *)field, PC_PERF_BUILD_ID_SIZE};
    if (record.misc & PC_PERF_BUILD_ID_HAS_SIZE)
        id.length = pc_min(field[PC_PERF_BUILD_ID_SIZE], PC_PERF_BUILD_ID_SIZE);

    struct pc_perf_build_id *entry = pc_perf_build_ids_find(&header->build_ids, path);
    if (entry) {
        entry->id.length = pc_text_equal(entry->id, id) ? id.length : 0;
        return NULL;
    }
    PC_TRY(keep_text(header, path, &path));
    PC_TRY(pc_perf_build_ids_add(&header->build_ids, path, &entry));
    return keep_text(header, id, &entry->id);
}

struct pc_text pc_perf_build_id_of(const struct pc_perf_header *header, struct pc_text path)
{
    if (pc_text_starts_with(path, PC_KERNEL_PATH))
        path = pc_text_of(PC_KERNEL_PATH);
    const struct pc_perf_build_id *entry = pc_perf_build_ids_find(&header->build_ids, path);
    return entry ? entry->id : (struct pc_text){0};
}

static struct profconv_error *read_feature(struct pc_perf_header *header, uint64_t feature,
                                           struct pc_cursor cursor)
{
    if (feature == PC_PERF_FEATURE_EVENT_DESC)
        return read_event_names(header, cursor);
    while (feature == PC_PERF_FEATURE_BUILD_ID && pc_cursor_left(&cursor)) {
        struct pc_perf_record record;
        PC_TRY(pc_perf_read_record(&cursor, &record));
        PC_TRY(read_build_id(header, record));
    }
    return NULL;
}

struct profconv_error *pc_perf_header_update(struct pc_perf_header *header,
                                             struct pc_perf_record record)
{
    uint64_t feature = 0;
    switch (record.type) {
    case PC_PERF_HEADER_ATTR:
        return read_event_record(header, record.body);
    case PC_PERF_EVENT_UPDATE:
        return read_event_update(header, record.body);
    case PC_PERF_HEADER_BUILD_ID:
        return read_build_id(header, record);
    case PC_PERF_HEADER_FEATURE:
        PC_TRY(pc_read_u64(&record.body, &feature));
        return feature == PC_PERF_FEATURE_EVENT_DESC ? read_event_names(header, record.body) : NULL;
    default:
        return NULL;
    }
}

/* After the data comes one section for each bit that is set in the header. */
static struct profconv_error *list_features(struct pc_perf_header *header, struct pc_cursor bitmap,
                                            uint64_t offset)
{
    PC_CLEANUP(loaded_deinit) struct loaded entry = {0};
    bool has_short_words = false;
    for (unsigned first = 0; first < PC_PERF_FEATURE_COUNT; first += 64) {
        uint64_t bits = 0;
        PC_TRY(pc_read_u64(&bitmap, &bits));
        /* The bitmap is made of the machine's longs, and every recording names its host. */
        if (first == 0 && header->big_endian)
            has_short_words = bits >> (32 + PC_PERF_FEATURE_HOSTNAME) & 1;
        for (bits = has_short_words ? bits << 32 | bits >> 32 : bits; bits; bits &= bits - 1) {
            struct pc_perf_feature_section feature = {.feature =
                                                          first + (unsigned)__builtin_ctzll(bits)};
            PC_TRY(load(header, (struct pc_perf_section){offset, SECTION_SIZE}, &entry));
            PC_TRY(read_section(&entry.cursor, &feature.section));
            PC_TRY(pc_vector_push(&header->features, feature));
            offset += SECTION_SIZE;
        }
    }
    return NULL;
}

/* They lie beside the file with the header, as data.0, data.1 and so on. */
static struct profconv_error *find_thread_files(struct pc_perf_header *header)
{
    const char *path = pc_source_path(header->source);
    PC_FREED char *folder = NULL;
    if (path)
        PC_TRY(pc_folder_of(path, &folder));
    while (folder) {
        PC_FREED char *file = NULL;
        struct pc_text kept;
        PC_TRY(pc_path(&file, "%s/data.%zu", folder, header->thread_files.count));
        if (access(file, F_OK) != 0)
            break;
        PC_TRY(keep_text(header, pc_text_of(file), &kept));
        PC_TRY(pc_vector_push(&header->thread_files, kept.bytes));
    }
    if (header->thread_files.count)
        return NULL;
    return pc_error(UNSUPPORTED,
                    "`perf record --threads` has put the samples in data.0 and other "
                    "files, which are not beside this one; name it where perf wrote it");
}

/* Old releases of perf leave some bytes after the last section. */
static struct profconv_error *check_end(const struct pc_perf_header *header)
{
    PC_CLEANUP(loaded_deinit) struct loaded rest = {0};
    uint64_t end = header->data.offset + header->data.size;
    for (size_t i = 0; i < header->features.count; i++)
        end = pc_max(end, header->features.items[i].section.offset +
                              header->features.items[i].section.size);
    uint64_t size =
        pc_min(pc_saturating_subtract(pc_source_size(header->source), end), MOST_TRAILING_BYTES);
    PC_TRY(load(header, (struct pc_perf_section){end, size}, &rest));
    for (size_t at = 0; at + sizeof(uint64_t) <= pc_cursor_left(&rest.cursor); at++) {
        if (pc_perf_is_magic(pc_load_u64(rest.bytes.items + at)))
            return pc_perf_joined(profconv_source_name(header->source), end + at);
    }
    return NULL;
}

static struct profconv_error *read_features(struct pc_perf_header *header, struct pc_cursor bitmap)
{
    PC_CLEANUP(loaded_deinit) struct loaded loaded = {0};
    PC_TRY(list_features(header, bitmap, header->data.offset + header->data.size));
    for (size_t i = 0; i < header->features.count; i++) {
        struct pc_perf_feature_section entry = header->features.items[i];
        if (entry.feature == PC_PERF_FEATURE_DIR_FORMAT)
            PC_TRY(find_thread_files(header));
        PC_TRY(check_bounds(header, entry.section));
        if (entry.feature == PC_PERF_FEATURE_BUILD_ID ||
            entry.feature == PC_PERF_FEATURE_EVENT_DESC) {
            PC_TRY(load(header, entry.section, &loaded));
            PC_TRY(read_feature(header, entry.feature, loaded.cursor));
        }
    }
    return check_end(header);
}

static struct profconv_error *read_file_header(struct pc_perf_header *header)
{
    PC_CLEANUP(loaded_deinit) struct loaded loaded = {0};
    struct pc_cursor *cursor = &loaded.cursor;
    struct pc_perf_section events;
    uint64_t entry_size = 0;
    PC_TRY(load(header, (struct pc_perf_section){0, PC_PERF_FILE_HEADER_SIZE}, &loaded));
    PC_TRY(pc_cursor_skip(cursor, PC_PERF_PIPE_HEADER_SIZE));
    PC_TRY(pc_read_u64(cursor, &entry_size));
    PC_TRY(read_section(cursor, &events));
    PC_TRY(read_section(cursor, &header->data));
    PC_TRY(pc_cursor_skip(cursor, SECTION_SIZE)); /* no longer used */
    PC_TRY(read_events(header, events, entry_size));

    /* perf fills in the size as it finishes, so one that was killed leaves 0. */
    uint64_t held = pc_saturating_subtract(pc_source_size(header->source), header->data.offset);
    if (header->data.size && header->data.size <= held)
        return pc_perf_note_damage(header, read_features(header, *cursor));
    header->data.size = held;
    return pc_perf_note_damage(header, pc_perf_truncated(header, header->source));
}

struct profconv_error *pc_perf_header_read(struct profconv_source *source,
                                           struct pc_perf_header *header)
{
    const void *bytes = NULL;
    size_t size = 0;
    header->source = source;
    PC_TRY(profconv_source_peek(source, PC_PERF_PIPE_HEADER_SIZE, &bytes, &size));
    if (size < PC_PERF_PIPE_HEADER_SIZE)
        return pc_perf_truncated(header, source);

    struct pc_cursor start = pc_cursor_over(profconv_source_name(source), bytes, size);
    uint64_t magic = 0;
    uint64_t header_size = 0;
    PC_TRY(pc_read_u64(&start, &magic));
    header->big_endian = start.big_endian = magic != PC_PERF_MAGIC;
    if (!pc_perf_is_magic(magic))
        return pc_error(UNSUPPORTED, "not a perf.data file: it does not begin with PERFILE2");
    PC_TRY(pc_read_u64(&start, &header_size));
    header->is_pipe = header_size == PC_PERF_PIPE_HEADER_SIZE;
    if (!header->is_pipe) {
        /* The names of its events and its build IDs come after the data. */
        PC_TRY(pc_source_spool(source));
        return read_file_header(header);
    }
    header->is_read_once = !pc_source_is_seekable(source);
    uint64_t end = header->is_read_once ? UINT64_MAX : pc_source_size(source);
    header->data = (struct pc_perf_section){header_size, end - header_size};
    return NULL;
}
