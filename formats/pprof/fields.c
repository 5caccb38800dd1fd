#include "pprof/fields.h"

#include "support/base/session.h"

static bool is_read(struct profconv_error *error)
{
    profconv_error_destroy(error);
    return !error;
}

static bool is_sample_type(struct pc_field *field)
{
    return field->value <= 12 && (field->value == 0 || (*field->bytes.at & ~0x18) == 0) &&
           is_read(pc_read_numbers(&field->bytes, NULL, 0));
}

/* The file has no magic number. Early on it has the type of a value, or the empty first string. */
unsigned pc_probe_pprof(const void *prefix, size_t size)
{
    struct pc_cursor file = pc_cursor_over(NULL, prefix, size);
    struct pc_field field;
    while (is_read(pc_read_field(&file, &field)) && field.number <= PC_PPROF_LAST_FIELD) {
        if (pc_is_message(&field, PC_PPROF_STRING))
            return field.value == 0 ? 16 : 0;
        if (pc_is_message(&field, PC_PPROF_SAMPLE_TYPE))
            return is_sample_type(&field) ? 24 : 0;
        bool is_setting = field.type == PC_VARINT && field.number > PC_PPROF_STRING;
        if (!is_setting && field.type != PC_DELIMITED)
            return 0;
    }
    return 0;
}

struct profconv_error *pc_read_repeated(struct pc_field *field, pc_number_list *list)
{
    if (field->type != PC_DELIMITED)
        return pc_vector_push(list, field->value);
    while (pc_cursor_left(&field->bytes)) {
        uint64_t number = 0;
        PC_TRY(pc_read_uleb(&field->bytes, &number));
        PC_TRY(pc_vector_push(list, number));
    }
    return NULL;
}

struct profconv_error *pc_find_fields(struct pc_cursor bytes, struct pc_pprof_file *file)
{
    file->size = pc_cursor_left(&bytes);
    while (pc_cursor_left(&bytes)) {
        const uint8_t *start = bytes.at;
        struct pc_field field;
        PC_TRY(pc_read_field(&bytes, &field));
        if (field.number > PC_PPROF_LAST_FIELD)
            continue;
        pc_keep_number(&field, file->numbers, PC_COUNT_OF(file->numbers));
        struct pc_cursor *span = &file->spans[field.number];
        if (file->counts[field.number]++ == 0) {
            *span = bytes;
            span->at = start;
        }
        span->end = bytes.at;
    }
    return NULL;
}

struct profconv_error *
pc_read_messages(const struct pc_pprof_file *file, uint64_t number,
                 struct profconv_error *(*read)(void *data, struct pc_cursor *message), void *data)
{
    for (struct pc_cursor rest = file->spans[number]; rest.at != rest.end;) {
        struct pc_field field;
        PC_TRY(pc_read_field(&rest, &field));
        if (field.number != number)
            continue;
        if (field.type != PC_DELIMITED)
            return pc_cursor_error(&rest, MALFORMED, "field %" PRIu64 " is not a message", number);
        PC_TRY(pc_check_cancelled(file->session));
        uint64_t offset = pc_cursor_offset(&field.bytes);
        PC_TRY(pc_error_at_offset(read(data, &field.bytes), rest.file, offset));
    }
    return NULL;
}

struct profconv_error *pc_define_id(struct pc_message_ids *ids, uint64_t id)
{
    if (id - 1 < ids->in_sequence || pc_map_find(&ids->others, id))
        return pc_error(MALFORMED, "%s %" PRIu64 " is defined twice", ids->sort, id);
    if (id - 1 > ids->in_sequence || ids->others.count)
        return pc_map_add(&ids->others, id, &(struct pc_map_entry *){NULL});
    ids->in_sequence++;
    return NULL;
}
