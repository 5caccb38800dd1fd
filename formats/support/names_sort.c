/* Sorting names. Mangled names share long prefixes, so this merge sort remembers how much each has
 * in common with the one before it, and never compares those bytes again. */
#include "support/names.h"
#include "support/workers.h"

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
    while (at + 8 <= limit && pc_load_u64(a.bytes + at) == pc_load_u64(b.bytes + at))
        at += 8;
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
        *out++ = takes_left ? *left++ : *right++;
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

static size_t pair_count(const struct sorter *sorter)
{
    return (sorter->count + 2 * sorter->width - 1) / (2 * sorter->width);
}

static void end_round(struct sorter *sorter)
{
    struct entry *merged = sorter->to;
    sorter->to = sorter->from;
    sorter->from = merged;
    sorter->width *= 2;
}

/* Leaves the result in `from`. */
static struct profconv_error *sort_block(void *data, unsigned worker, size_t index)
{
    const struct sorter *all = data;
    size_t first = index * BLOCK;
    struct sorter block = {all->names, all->from + first, all->to + first,
                           pc_min(BLOCK, all->count - first), 1};
    for (; block.width < block.count; end_round(&block)) {
        for (size_t pair = 0, pairs = pair_count(&block); pair < pairs; pair++)
            PC_TRY(merge_pair(&block, worker, pair));
    }
    if (block.from != all->from + first)
        memcpy(block.to, block.from, block.count * sizeof *block.to);
    return NULL;
}

static struct profconv_error *sort_texts(const struct profconv_session *session,
                                         const struct pc_names *names, pc_name *ids, size_t count)
{
    PC_FREED struct entry *entries = NULL;
    PC_TRY(pc_new(&entries, 2 * count));
    for (size_t i = 0; i < count; i++)
        entries[i].name = ids[i];
    struct sorter sorter = {names, entries, entries + count, count, BLOCK};
    PC_TRY(pc_for_each(session, (count + BLOCK - 1) / BLOCK, sort_block, &sorter));
    for (; sorter.width < count; end_round(&sorter))
        PC_TRY(pc_for_each(session, pair_count(&sorter), merge_pair, &sorter));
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

struct profconv_error *pc_names_sorted(const struct pc_names *names, pc_name **ret)
{
    PC_TRY(pc_new(ret, pc_names_count(names)));
    for (pc_name name = 0; name < pc_names_count(names); name++)
        (*ret)[name] = name;
    pc_sort(*ret, pc_names_count(names), sizeof **ret, compare_ids, pc_unconst(names));
    return NULL;
}
