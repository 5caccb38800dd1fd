/* Interned function names. A name is known by its text, by its GUID alone, or by both; the text and
 * the GUID of one function always get the same id, whichever comes first. */
#ifndef PC_SUPPORT_BASE_NAMES_H
#define PC_SUPPORT_BASE_NAMES_H

#include "support/base/arena.h"
#include "support/base/session.h"
#include "support/base/table.h"
#include "support/base/text.h"

#include <stdatomic.h>

/* An index into one struct pc_names, from 0 in order of arrival. */
typedef uint32_t pc_name;

struct pc_name_record {
    struct pc_text text;   /* followed by a NUL; bytes is NULL where only the GUID is known */
    _Atomic uint64_t guid; /* 0 until someone asks, since MD5 is slow */
};

/* Zeroed it is empty. */
struct pc_names {
    PC_VECTOR(struct pc_name_record) records;
    struct pc_slots by_text; /* into `records` */
    struct pc_map by_guid;   /* of all names, once a bare GUID has arrived */
    size_t bare_guids;       /* names without text */
    struct pc_arena arena;
};

void pc_names_deinit(struct pc_names *names);

struct profconv_error *pc_names_intern(struct pc_names *names, struct pc_text text, pc_name *ret);
struct profconv_error *pc_names_intern_guid(struct pc_names *names, uint64_t guid, pc_name *ret);

/* The same for many, whose cache misses then overlap. Each is `stride` bytes after the last. */
struct profconv_error *pc_names_intern_guids(struct pc_names *names, const uint8_t *guids,
                                             size_t count, size_t stride, pc_name *ids);

/* Interns one name of another table. */
struct profconv_error *pc_names_import(struct pc_names *names, const struct pc_names *other,
                                       pc_name name, pc_name *ret);

/* Interns them all. *ret, to be freed, gives the id in `names` for each id of `other`. */
struct profconv_error *pc_names_import_all(struct pc_names *names, const struct pc_names *other,
                                           pc_name **ret);

/* Also finds a name that is known by the GUID of `text` alone. */
bool pc_names_find(const struct pc_names *names, struct pc_text text, pc_name *ret);

/* Goes through all names, unless a bare GUID has arrived or pc_names_index_guids was called. */
bool pc_names_find_guid(const struct pc_names *names, uint64_t guid, pc_name *ret);
struct profconv_error *pc_names_index_guids(struct pc_names *names);

/* Gives `text` to the bare GUID that it hashes to, if there is one. */
struct profconv_error *pc_names_recover(struct pc_names *names, struct pc_text text);

static inline size_t pc_names_count(const struct pc_names *names)
{
    return names->records.count;
}

/* `bytes` is NULL for a bare GUID. */
static inline struct pc_text pc_name_text(const struct pc_names *names, pc_name name)
{
    return names->records.items[name].text;
}

uint64_t pc_name_guid(const struct pc_names *names, pc_name name);

static inline struct pc_text pc_text_of_name(struct profconv_name name)
{
    return (struct pc_text){name.text, name.length};
}

static inline struct profconv_name pc_public_name(const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    return (struct profconv_name){text.bytes, text.length, pc_name_guid(names, name)};
}

/* Interns the text or, where its bytes are NULL, the GUID. */
static inline struct profconv_error *
pc_names_intern_either(struct pc_names *names, struct pc_text text, uint64_t guid, pc_name *ret)
{
    return text.bytes ? pc_names_intern(names, text, ret) : pc_names_intern_guid(names, guid, ret);
}

/* LLVM's order: bare GUIDs by value, then texts bytewise. */
int pc_name_compare(const struct pc_names *names, pc_name a, pc_name b);

/* *ret, to be freed, holds all ids in that order. */
struct profconv_error *pc_names_sorted(const struct profconv_session *session,
                                       const struct pc_names *names, pc_name **ret);

/* Brings distinct ids into that order, on all workers. */
struct profconv_error *pc_names_sort(const struct profconv_session *session,
                                     const struct pc_names *names, pc_name *ids, size_t count);

/* Whether a name is a number in decimal, as a bare GUID is written. */
bool pc_spells_guid(struct pc_text text, uint64_t *ret);

/* Interns a name as pc_put_name writes it. Only a number over 32 bits is taken for a GUID. */
struct profconv_error *pc_names_intern_spelled(struct pc_names *names, struct pc_text text,
                                               pc_name *ret);

/* If all names are numbers, the small ones become GUIDs too. Each keeps its id. */
struct profconv_error *pc_names_take_numbers_for_guids(struct pc_names *names);

/* A name with its hash, which any thread can work out beforehand. */
struct pc_spelling {
    const char *bytes;
    uint32_t length, hash;
};

/* The text is shorter than 4 GiB. */
static inline struct pc_spelling pc_spelling_of(struct pc_text text)
{
    return (struct pc_spelling){text.bytes, (uint32_t)text.length, (uint32_t)pc_text_hash(text)};
}

/* pc_names_intern_spelled for many names, whose cache misses then overlap. */
struct profconv_error *pc_names_intern_spellings(struct pc_names *names,
                                                 const struct pc_spelling *spellings, size_t count,
                                                 pc_name *ids);

/* Makes room for `more` names with text. */
struct profconv_error *pc_names_reserve(struct pc_names *names, size_t more);

#endif
