#include "support/names.h"

#include "support/sink.h"

#include <md5.h>

uint64_t profconv_guid(const char *name, size_t length)
{
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)name, length);
    MD5Final(digest, &state);
    return pc_load_u64(digest);
}

void pc_names_deinit(struct pc_names *names)
{
    free(names->records.items);
    pc_names_by_text_deinit(&names->by_text);
    pc_map_deinit(&names->by_guid);
    pc_arena_deinit(&names->arena);
    *names = (struct pc_names){0};
}

uint64_t pc_name_guid(const struct pc_names *names, pc_name name)
{
    struct pc_name_record *record = &names->records.items[name];
    uint64_t guid = atomic_load_explicit(&record->guid, memory_order_relaxed);
    if (guid == 0 && record->text.bytes) {
        guid = profconv_guid(record->text.bytes, record->text.length);
        atomic_store_explicit(&record->guid, guid, memory_order_relaxed);
    }
    return guid;
}

static struct profconv_error *add_record(struct pc_names *names, uint64_t guid, pc_name *ret)
{
    PC_TRY(pc_vector_append(&names->records, NULL, 1));
    *ret = (pc_name)(names->records.count - 1);
    atomic_init(&names->records.items[*ret].guid, guid);
    names->bare_guids++;
    return NULL;
}

static struct profconv_error *give_text(struct pc_names *names, pc_name name, struct pc_text text)
{
    struct pc_name_by_text *entry = NULL;
    PC_TRY(pc_arena_copy_text(&names->arena, text.bytes, text.length, &text.bytes));
    PC_TRY(pc_names_by_text_add(&names->by_text, text, &entry));
    entry->name = name;
    names->records.items[name].text = text;
    names->bare_guids--;
    return NULL;
}

static struct profconv_error *index_by_guid(struct pc_names *names, pc_name name)
{
    uint64_t guid = pc_name_guid(names, name);
    if (pc_map_find(&names->by_guid, guid))
        return NULL;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_add(&names->by_guid, guid, &entry));
    entry->value = name;
    return NULL;
}

struct profconv_error *pc_names_intern_guid(struct pc_names *names, uint64_t guid, pc_name *ret)
{
    if (names->by_guid.count == 0) {
        for (pc_name name = 0; name < names->records.count; name++)
            PC_TRY(index_by_guid(names, name));
    }
    const struct pc_map_entry *known = pc_map_find(&names->by_guid, guid);
    if (known) {
        *ret = (pc_name)known->value;
        return NULL;
    }
    PC_TRY(add_record(names, guid, ret));
    return index_by_guid(names, *ret);
}

static bool find_bare_guid(const struct pc_names *names, uint64_t guid, pc_name *ret)
{
    const struct pc_map_entry *known = pc_map_find(&names->by_guid, guid);
    if (!known || pc_name_text(names, (pc_name)known->value).bytes)
        return false;
    *ret = (pc_name)known->value;
    return true;
}

/* `guid` saves hashing the text, unless it is 0. */
static struct profconv_error *intern_text(struct pc_names *names, struct pc_text text,
                                          uint64_t guid, pc_name *ret)
{
    const struct pc_name_by_text *known = pc_names_by_text_find(&names->by_text, text);
    if (known) {
        *ret = known->name;
        return NULL;
    }
    bool keeps_guids = names->by_guid.count > 0;
    if (keeps_guids && guid == 0)
        guid = profconv_guid(text.bytes, text.length);
    if (!find_bare_guid(names, guid, ret))
        PC_TRY(add_record(names, guid, ret));
    PC_TRY(give_text(names, *ret, text));
    return keeps_guids ? index_by_guid(names, *ret) : NULL;
}

struct profconv_error *pc_names_intern(struct pc_names *names, struct pc_text text, pc_name *ret)
{
    return intern_text(names, text, 0, ret);
}

struct profconv_error *pc_names_import(struct pc_names *names, const struct pc_names *other,
                                       pc_name name, pc_name *ret)
{
    const struct pc_name_record *record = &other->records.items[name];
    uint64_t guid = atomic_load_explicit(&record->guid, memory_order_relaxed);
    return record->text.bytes ? intern_text(names, record->text, guid, ret)
                              : pc_names_intern_guid(names, guid, ret);
}

struct profconv_error *pc_names_import_all(struct pc_names *names, const struct pc_names *other,
                                           pc_name **ret)
{
    PC_FREED pc_name *ids = NULL;
    PC_TRY(pc_new(&ids, pc_names_count(other)));
    for (pc_name name = 0; name < pc_names_count(other); name++)
        PC_TRY(pc_names_import(names, other, name, &ids[name]));
    *ret = pc_take(&ids);
    return NULL;
}

bool pc_names_find(const struct pc_names *names, struct pc_text text, pc_name *ret)
{
    const struct pc_name_by_text *known = pc_names_by_text_find(&names->by_text, text);
    if (known)
        *ret = known->name;
    return known || (names->bare_guids &&
                     find_bare_guid(names, profconv_guid(text.bytes, text.length), ret));
}

struct profconv_error *pc_names_recover(struct pc_names *names, struct pc_text text)
{
    pc_name name = 0;
    if (names->bare_guids && find_bare_guid(names, profconv_guid(text.bytes, text.length), &name))
        return give_text(names, name, text);
    return NULL;
}

int pc_name_compare(const struct pc_names *names, pc_name a, pc_name b)
{
    if (a == b)
        return 0;
    struct pc_text first = pc_name_text(names, a);
    struct pc_text second = pc_name_text(names, b);
    if (first.bytes && second.bytes)
        return pc_text_compare(first, second);
    if (first.bytes || second.bytes)
        return first.bytes ? 1 : -1;
    return PC_COMPARE(pc_name_guid(names, a), pc_name_guid(names, b));
}

static int compare_ids(const void *a, const void *b, void *names)
{
    return pc_name_compare(names, *(const pc_name *)a, *(const pc_name *)b);
}

struct profconv_error *pc_names_sorted(const struct pc_names *names, pc_name **ret)
{
    PC_TRY(pc_new(ret, pc_names_count(names)));
    for (pc_name name = 0; name < pc_names_count(names); name++)
        (*ret)[name] = name;
    pc_sort(*ret, pc_names_count(names), sizeof **ret, compare_ids, pc_unconst(names));
    return NULL;
}

void pc_put_name(struct profconv_sink *sink, const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (text.bytes)
        pc_put_text(sink, text);
    else
        pc_put_decimal(sink, pc_name_guid(names, name));
}
