/* Reading the fields of a protocol buffer, and finding messages by their ids. */
#ifndef PC_PPROF_FIELDS_H
#define PC_PPROF_FIELDS_H

#include "pprof/pprof.h"
#include "support/base/table.h"
#include "support/io/cursor.h"

struct pc_field {
    uint64_t number;
    enum pc_wire_type type;
    uint64_t value;         /* the length, if it is delimited */
    struct pc_cursor bytes; /* only if it is */
};

static inline struct profconv_error *pc_read_field(struct pc_cursor *message, struct pc_field *ret)
{
    uint64_t tag = 0;
    PC_TRY(pc_read_uleb(message, &tag));
    ret->number = tag >> 3;
    ret->value = 0;
    ret->type = (enum pc_wire_type)(tag & 7);
    switch (ret->number ? tag & 7 : 7) {
    case PC_VARINT:
        return pc_read_uleb(message, &ret->value);
    case PC_FIXED_64:
        return pc_read_uint(message, 8, &ret->value);
    case PC_FIXED_32:
        return pc_read_uint(message, 4, &ret->value);
    case PC_DELIMITED:
        PC_TRY(pc_read_uleb(message, &ret->value));
        return pc_read_part(message, ret->value, &ret->bytes);
    default:
        return pc_cursor_error(message, MALFORMED, "%#" PRIx64 " is no tag of a field", tag);
    }
}

static inline bool pc_is_message(const struct pc_field *field, uint64_t number)
{
    return field->number == number && field->type == PC_DELIMITED;
}

/* Stores a number under that of its field, if there is such an entry. */
static inline void pc_keep_number(const struct pc_field *field, uint64_t *numbers, size_t count)
{
    if (field->type != PC_DELIMITED && field->number < count)
        numbers[field->number] = field->value;
}

static inline struct profconv_error *pc_read_numbers(struct pc_cursor *message, uint64_t *numbers,
                                                     size_t count)
{
    while (pc_cursor_left(message)) {
        struct pc_field field;
        PC_TRY(pc_read_field(message, &field));
        pc_keep_number(&field, numbers, count);
    }
    return NULL;
}

typedef PC_VECTOR(uint64_t) pc_number_list;

/* Appends the numbers of a repeated field, packed or not. */
struct profconv_error *pc_read_repeated(struct pc_field *field, pc_number_list *list);

/* A file's fields, by their numbers. */
struct pc_pprof_file {
    const struct profconv_session *session;
    size_t size;
    struct pc_cursor spans[PC_PPROF_LAST_FIELD + 1]; /* from the first occurrence to the last */
    size_t counts[PC_PPROF_LAST_FIELD + 1];
    uint64_t numbers[PC_PPROF_LAST_FIELD + 1];
};

struct profconv_error *pc_find_fields(struct pc_cursor bytes, struct pc_pprof_file *file);

/* Hands `read` each message with that number, and places its error there. */
struct profconv_error *
pc_read_messages(const struct pc_pprof_file *file, uint64_t number,
                 struct profconv_error *(*read)(void *data, struct pc_cursor *message), void *data);

/* The ids of one sort of message. Most files count them up from 1, which needs no table. */
struct pc_message_ids {
    const char *sort;
    size_t in_sequence;
    struct pc_map others;
};

/* Gives the id the next index, from 0. */
struct profconv_error *pc_define_id(struct pc_message_ids *ids, uint64_t id);

static inline struct profconv_error *pc_index_of_id(const struct pc_message_ids *ids, uint64_t id,
                                                    size_t *ret)
{
    *ret = id - 1;
    if (*ret < ids->in_sequence)
        return NULL;
    const struct pc_map_entry *other = pc_map_find(&ids->others, id);
    if (!other)
        return pc_error(MALFORMED, "%s %" PRIu64 " is not defined", ids->sort, id);
    *ret = ids->in_sequence + (size_t)(other - ids->others.items);
    return NULL;
}

#endif
