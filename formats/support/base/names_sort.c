/* Sorting names. Mangled names share long prefixes, so this merge sort remembers how much each has
 * in common with the one before it, and never compares those bytes again. */
#include "support/base/names.h"
#include "support/base/workers.h"

/* One worker sorts this many names on its own; larger runs are merged in a round each. */
enum { BLOCK = 1 << 14 };

struct entry {
    pc_name name;
    uint32_t shared; /* a length of prefix in common with the entry before it in its run */
};

struct sorter {
    const struct pc_names *names;
    struct entry *from, *to;
    size_t count;
    size_t width; /* of the runs that are sorted */
};

/* Given that the texts agree in *shared bytes, extends that to all that they share. */
static inline bool is_before(struct pc_text a, struct pc_text b, uint32_t *shared)
{
    size_t limit = pc_min(a.length, b.length);
    size_t at = *shared;
    for (; at + 8 <= limit; at += 8) {
        uint64_t difference = pc_load_u64(a.bytes + at) ^ pc_load_u64(b.bytes + at);
        if (difference) {
            at += (size_t)__builtin_ctzll(difference) / 8;
            break;
        }
    }
    while (at < limit && a.bytes[at] == b.bytes[at])
        at++;
    *shared = (uint32_t)pc_min(at, UINT32_MAX);
    return at < limit ? (uint8_t)a.bytes[at] < (uint8_t)b.bytes[at] : a.length < b.length;
}

/* Merges the runs [first, middle) and [middle, end). The head of each is measured against the last
 * entry put out, so the one that shares more with that comes first. */
static void merge_runs(const struct pc_names *names, struct entry *first, struct entry *middle,
                       const struct entry *end, struct entry *out)
{
    struct entry *left = first;
    struct entry *right = middle;
    while (left < middle && right < end) {
        bool takes_left = left->shared > right->shared;
        if (left->shared == right->shared) {
            uint32_t shared = left->shared;
            takes_left = is_before(pc_name_text(names, left->name),
                                   pc_name_text(names, right->name), &shared);
            (takes_left ? right : left)->shared = shared;
        }
        *out++ = *(takes_left ? left : right);
        left += takes_left;
        right += !takes_left;
    }
    if (left < middle)
        memcpy(out, left, (size_t)(middle - left) * sizeof *out);
    else
        memcpy(out, right, (size_t)(end - right) * sizeof *out);
}

static struct profconv_error *merge_pair(void *data, unsigned worker, size_t pair)
{
    (void)worker;
    const struct sorter *sorter = data;
    size_t first = pair * 2 * sorter->width;
    merge_runs(sorter->names, sorter->from + first,
               sorter->from + pc_min(first + sorter->width, sorter->count),
               sorter->from + pc_min(first + 2 * sorter->width, sorter->count), sorter->to + first);
    return NULL;
}

/* Sorts into `to` what both arrays hold. Going depth first keeps the texts in the cache. */
static void sort_range(const struct pc_names *names, struct entry *from, struct entry *to,
                       size_t count)
{
    if (count < 2)
        return;
    sort_range(names, to, from, count / 2);
    sort_range(names, to + count / 2, from + count / 2, count - count / 2);
    merge_runs(names, from, from + count / 2, from + count, to);
}

static struct profconv_error *sort_block(void *data, unsigned worker, size_t block)
{
    (void)worker;
    const struct sorter *sorter = data;
    size_t first = block * BLOCK;
    sort_range(sorter->names, sorter->to + first, sorter->from + first,
               pc_min(BLOCK, sorter->count - first));
    return NULL;
}

static struct profconv_error *sort_texts(const struct profconv_session *session,
                                         const struct pc_names *names, pc_name *ids, size_t count)
{
    PC_FREED struct entry *entries = NULL;
    PC_TRY(pc_new(&entries, 2 * count));
    for (size_t i = 0; i < count; i++)
        entries[i].name = entries[count + i].name = ids[i];
    struct sorter sorter = {names, entries, entries + count, count, BLOCK};
    size_t blocks = (count + BLOCK - 1) / BLOCK;
    PC_TRY(pc_for_each(session, blocks, sort_block, &sorter));
    for (size_t runs = blocks; runs > 1; runs = (runs + 1) / 2) {
        PC_TRY(pc_for_each(session, (runs + 1) / 2, merge_pair, &sorter));
        sorter = (struct sorter){names, sorter.to, sorter.from, count, 2 * sorter.width};
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = sorter.from[i].name;
    return NULL;
}

static int compare_ids(const void *a, const void *b, void *names)
{
    return pc_name_compare(names, *(const pc_name *)a, *(const pc_name *)b);
}

struct profconv_error *pc_names_sort(const struct profconv_session *session,
                                     const struct pc_names *names, pc_name *ids, size_t count)
{
    size_t guid_count = 0;
    for (size_t i = 0; names->bare_guids && i < count; i++) {
        pc_name name = ids[i];
        if (!pc_name_text(names, name).bytes) {
            ids[i] = ids[guid_count];
            ids[guid_count++] = name;
        }
    }
    pc_sort(ids, guid_count, sizeof *ids, compare_ids, pc_unconst(names));
    return sort_texts(session, names, ids + guid_count, count - guid_count);
}

struct profconv_error *pc_names_sorted(const struct profconv_session *session,
                                       const struct pc_names *names, pc_name **ret)
{
    PC_TRY(pc_new(ret, pc_names_count(names)));
    for (pc_name name = 0; name < pc_names_count(names); name++)
        (*ret)[name] = name;
    return pc_names_sort(session, names, *ret, pc_names_count(names));
}
