/* Adding one instrumentation profile to another. */
#include "model/counters/counters.h"
#include "model/saturation.h"

#include <stdio.h>

static const char *const trouble_texts[PC_TROUBLE_COUNT] = {
    [PC_OTHER_SHAPE] = "counters or sites do not match an earlier record's, and were left out",
    [PC_SATURATED] = "a count overflowed and stays at the maximum",
    [PC_TOO_MANY_VALUES] = "a site has over 255 values, so the rarest were left out",
};

enum { RECORDS_AHEAD = 16 };

struct merge {
    struct pc_counters *into;
    uint64_t weight;
    uint64_t new_value_weight; /* for a value that its site has not seen yet */
    struct pc_merge_troubles *troubles;
    const struct pc_counter_record *last_troubled[PC_TROUBLE_COUNT];
};

static void note_trouble(struct merge *merge, enum pc_merge_trouble trouble,
                         const struct pc_counter_record *record)
{
    if (!merge->troubles->of[trouble].records)
        (void)snprintf(merge->troubles->of[trouble].first_name,
                       sizeof merge->troubles->of[trouble].first_name, "%.*s",
                       PC_QUOTE(record->name));
    merge->troubles->of[trouble].records += merge->last_troubled[trouble] != record;
    merge->last_troubled[trouble] = record;
}

static uint64_t add_value(struct merge *merge, uint64_t count, uint64_t more, uint64_t weight,
                          const struct pc_counter_record *record)
{
    bool has_saturated = false;
    pc_add_weighted(&count, more, weight, &has_saturated);
    if (has_saturated)
        note_trouble(merge, PC_SATURATED, record);
    return count;
}

/* A site moves to new memory only when it gains a value, which it can do 255 times at most. */
static struct profconv_error *store_values(struct pc_arena *arena, struct profconv_value_site *site,
                                           const struct profconv_value *values, size_t count)
{
    bool fits = count <= site->value_count;
    site->value_count = count;
    if (!fits)
        return pc_arena_copy(arena, &site->values, values, count);
    if (count)
        memcpy(pc_unconst(site->values), values, count * sizeof *values);
    return NULL;
}

static struct profconv_error *copy_site(struct merge *merge, struct profconv_value_site *into,
                                        const struct profconv_value_site *from,
                                        const struct pc_counter_record *record)
{
    struct profconv_value values[PROFCONV_MAX_SITE_VALUES];
    pc_site_sorted(from, PC_BY_FALLING_COUNT, values);
    for (size_t i = 0; i < from->value_count; i++)
        values[i].count = add_value(merge, 0, values[i].count, merge->weight, record);
    return store_values(&merge->into->arena, into, values, from->value_count);
}

/* The usual merge of two runs: the same values in the same order, which the sums keep. */
static bool add_to_same_values(const struct merge *merge, struct profconv_value_site *into,
                               const struct profconv_value_site *from)
{
    if (into->value_count != from->value_count || merge->weight != 1)
        return false;
    uint64_t last = UINT64_MAX;
    for (size_t i = 0; i < from->value_count; i++) {
        struct profconv_value ours = into->values[i];
        struct profconv_value theirs = from->values[i];
        /* A value that repeats pairs off in order only if ours are sorted. */
        if (ours.value != theirs.value || (i && ours.count > into->values[i - 1].count) ||
            (ours.count | theirs.count) >> 62 || ours.count + theirs.count >= last)
            return false;
        last = ours.count + theirs.count;
    }
    struct profconv_value *sums = pc_unconst(into->values);
    for (size_t i = 0; i < from->value_count; i++)
        sums[i].count += from->values[i].count;
    return true;
}

static struct profconv_error *merge_site(struct merge *merge, struct profconv_value_site *into,
                                         const struct profconv_value_site *from,
                                         const struct pc_counter_record *record)
{
    struct pc_value_pairs pairs;
    struct profconv_value values[PC_COUNT_OF(pairs.items)];
    pc_pair_values(into, from, &pairs);
    size_t count = pairs.count;
    for (size_t i = 0; i < count; i++) {
        const struct pc_value_pair *pair = &pairs.items[i];
        uint64_t weight = pair->is_ours ? merge->weight : merge->new_value_weight;
        values[i] = (struct profconv_value){
            pair->value, add_value(merge, pair->ours, pair->theirs, weight, record)};
    }
    pc_sort_values(values, count, PC_BY_FALLING_COUNT_THEN_VALUE);
    if (count > PROFCONV_MAX_SITE_VALUES)
        note_trouble(merge, PC_TOO_MANY_VALUES, record);
    return store_values(&merge->into->arena, into, values, pc_min(count, PROFCONV_MAX_SITE_VALUES));
}

static struct profconv_error *merge_sites(struct merge *merge, struct pc_counter_record *into,
                                          const struct pc_counter_record *from)
{
    for (unsigned kind = 0; kind < PROFCONV_VALUE_KINDS; kind++) {
        if (into->site_counts[kind] != from->site_counts[kind]) {
            note_trouble(merge, PC_OTHER_SHAPE, from);
            continue;
        }
        for (size_t i = 0; i < from->site_counts[kind]; i++) {
            struct profconv_value_site *ours = pc_record_site(into, kind, i);
            const struct profconv_value_site *theirs = pc_record_site(from, kind, i);
            if ((ours->value_count || theirs->value_count) &&
                !add_to_same_values(merge, ours, theirs))
                PC_TRY(merge_site(merge, ours, theirs, from));
        }
    }
    return NULL;
}

static void add_counts(struct merge *merge, uint64_t *into, const struct pc_counter_record *from)
{
    const uint64_t *added = from->counts;
    const uint64_t weight = merge->weight;
    bool has_saturated = false;
    for (size_t i = 0, count = from->count_count; i < count; i++) {
        uint64_t sum = pc_saturating_add(into[i], pc_saturating_multiply(added[i], weight));
        if (__builtin_expect(sum > PC_MAX_COUNT, 0)) {
            sum = PC_MAX_COUNT;
            has_saturated = true;
        }
        into[i] = sum;
    }
    if (has_saturated)
        note_trouble(merge, PC_SATURATED, from);
}

/* Adds without a check of each sum, and takes all back unless none can have come near the limit. */
static inline bool add_small_counts(uint64_t *into, const struct pc_counter_record *from)
{
    const uint64_t *added = from->counts;
    size_t count = from->count_count;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= into[i] | added[i];
        into[i] += added[i];
    }
    for (size_t i = 0; bits >> 62 && i < count; i++)
        into[i] -= added[i];
    return bits >> 62 == 0;
}

static inline bool has_counts(const struct pc_counter_record *record)
{
    for (size_t i = 0; i < record->count_count; i++) {
        if (record->counts[i])
            return true;
    }
    return false;
}

static inline struct profconv_error *merge_record(struct merge *merge,
                                                  struct pc_counter_record *into,
                                                  const struct pc_counter_record *from)
{
    if (into->count_count != from->count_count ||
        pc_record_is_pseudo(into) != pc_record_is_pseudo(from)) {
        note_trouble(merge, PC_OTHER_SHAPE, from);
        return NULL;
    }
    if (pc_record_is_pseudo(into)) {
        into->counts[0] = pc_max(into->counts[0], from->counts[0]);
        return NULL;
    }
    /* Most functions never ran. Memory that is only read stays in the caches of all workers. */
    if (has_counts(from) && !(merge->weight == 1 && add_small_counts(into->counts, from)))
        add_counts(merge, into->counts, from);
    if (into->bitmap_size != from->bitmap_size) {
        note_trouble(merge, PC_OTHER_SHAPE, from);
        return NULL;
    }
    for (size_t i = 0; i < from->bitmap_size; i++)
        into->bitmap[i] |= from->bitmap[i];
    return into->sites || from->sites ? merge_sites(merge, into, from) : NULL;
}

static struct profconv_error *copy_record(struct merge *merge, const struct pc_counter_record *from)
{
    struct pc_counters *into = merge->into;
    struct pc_counter_record copy = *from;
    const struct pc_counter_record *namesake = pc_counters_find_name(into, from->key.guid);
    if (namesake)
        copy.name = namesake->name;
    else
        PC_TRY(pc_arena_copy_text(&into->arena, from->name.bytes, from->name.length,
                                  &copy.name.bytes));
    if (merge->weight == 1 || pc_record_is_pseudo(from)) {
        PC_TRY(pc_arena_copy(&into->arena, &copy.counts, from->counts, from->count_count));
    } else {
        PC_TRY(pc_arena_new(&into->arena, &copy.counts, from->count_count));
        add_counts(merge, copy.counts, from);
    }
    if (from->bitmap_size)
        PC_TRY(pc_arena_copy(&into->arena, &copy.bitmap, from->bitmap, from->bitmap_size));
    size_t site_count = pc_sites_before(from, PROFCONV_VALUE_KINDS);
    if (site_count)
        PC_TRY(pc_arena_new(&into->arena, &copy.sites, site_count));
    for (size_t i = 0; i < site_count; i++)
        PC_TRY(copy_site(merge, &copy.sites[i], &from->sites[i], from));

    return pc_counters_append(into, &copy);
}

/* The worker that added the last input has these counters in its cache. */
__attribute__((always_inline)) static inline void
prefetch_later(const struct pc_counter_records *records, const struct pc_counter_record *record)
{
    if (!record || (size_t)(record - records->items) + RECORDS_AHEAD >= records->count)
        return;
    record += RECORDS_AHEAD;
    for (size_t i = 0; i < pc_min(record->count_count, 256); i += 8)
        __builtin_prefetch(record->counts + i, 1);
    __builtin_prefetch(record->counts + record->count_count - 1, 1);
}

static struct profconv_error *add_records(struct merge *merge,
                                          const struct pc_counter_record *added, size_t count)
{
    merge->troubles->record_count += count;
    const struct pc_counter_record *present = NULL;
    for (size_t i = 0; i < count; i++) {
        present = pc_counters_find_next(merge->into, present, added[i].key);
        prefetch_later(&merge->into->records, present);
        PC_TRY(present ? merge_record(merge, pc_unconst(present), &added[i])
                       : copy_record(merge, &added[i]));
    }
    return NULL;
}

bool pc_records_have_one_shape(const struct pc_counter_record *a, const struct pc_counter_record *b)
{
    return pc_records_count_alike(a, b) && a->bitmap_size == b->bitmap_size &&
           pc_record_is_pseudo(a) == pc_record_is_pseudo(b);
}

struct profconv_error *pc_counters_add(struct pc_counters *into,
                                       const struct pc_counter_record *record)
{
    struct merge merge = {.into = into,
                          .weight = 1,
                          .new_value_weight = 1,
                          .troubles = &(struct pc_merge_troubles){0}};
    into->origin.listing.count = 0;
    return add_records(&merge, record, 1);
}

/* LLVM forgets an input's weight for a value that is new to a site that it already has. */
static uint64_t weight_of_new_values(const struct profconv_session *session, uint64_t weight)
{
    return session->options.match_llvm ? 1 : weight;
}

struct profconv_error *pc_counters_add_records(const struct profconv_session *session,
                                               struct pc_counters *into,
                                               const struct pc_counter_record *records,
                                               size_t count, uint64_t weight,
                                               struct pc_merge_troubles *troubles)
{
    struct merge merge = {into, weight, weight_of_new_values(session, weight),
                          .troubles = troubles};
    return add_records(&merge, records, count);
}

void pc_merge_troubles_add(struct pc_merge_troubles *into, const struct pc_merge_troubles *later)
{
    into->record_count += later->record_count;
    for (size_t i = 0; i < PC_TROUBLE_COUNT; i++) {
        if (into->of[i].records)
            into->of[i].records += later->of[i].records;
        else
            into->of[i] = later->of[i];
    }
}

void pc_warn_of_troubles(const struct profconv_session *session,
                         const struct pc_merge_troubles *troubles, const char *file)
{
    for (size_t i = 0; i < PC_TROUBLE_COUNT; i++) {
        if (troubles->of[i].records)
            pc_warn(session, "%s: in %zu of %zu functions, first in %s, %s",
                    file ? file : "merging", troubles->of[i].records, troubles->record_count,
                    troubles->of[i].first_name, trouble_texts[i]);
    }
}

struct profconv_error *pc_counters_add_all(const struct profconv_session *session,
                                           struct pc_counters *into,
                                           const struct pc_counter_records *records,
                                           uint64_t weight, const char *file)
{
    struct pc_merge_troubles troubles = {0};
    PC_TRY(
        pc_counters_add_records(session, into, records->items, records->count, weight, &troubles));
    pc_warn_of_troubles(session, &troubles, file);
    return NULL;
}

struct streamed_merge {
    const struct profconv_session *session;
    struct pc_counters *into;
    uint64_t weight;
    struct pc_merge_troubles troubles;
};

static struct profconv_error *add_batch(void *data, unsigned worker,
                                        const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    struct streamed_merge *self = data;
    return pc_counters_add_records(self->session, self->into, records, count, self->weight,
                                   &self->troubles);
}

/* The other workers read ahead while one adds. */
static struct profconv_error *add_streamed(const struct profconv_session *session,
                                           struct pc_counters *into, const struct pc_counters *from,
                                           uint64_t weight)
{
    struct streamed_merge merge = {session, into, .weight = weight};
    PC_TRY(pc_counters_visit(session, from,
                             &(struct pc_record_visitor){.data = &merge, .take = add_batch}));
    pc_warn_of_troubles(session, &merge.troubles, from->origin.name);
    return NULL;
}

static bool has_records(const struct pc_counters *counters)
{
    return counters->records.count || pc_counters_are_streamed(counters);
}

/* A file has one set of flags, by which the compiler interprets all of its counters. */
static const struct {
    unsigned flag;
    const char *with, *without;
} meanings[] = {
    {PROFCONV_COUNTERS_IR, "IR-level counters", "front-end counters"},
    {PROFCONV_COUNTERS_ENTRY_ONLY, "function entry coverage", "counters for all blocks"},
    {PROFCONV_COUNTERS_BYTE_COVERAGE, "single-byte coverage", "full counts"},
    {PROFCONV_COUNTERS_ENTRY_FIRST, "the entry counter first", "counters in the usual order"},
    {PROFCONV_COUNTERS_LOOP_ENTRIES, "counters on loop entries", "counters in the usual places"},
};

/* LLVM joins the flags, and so misreads one side's counters, in all but these cases. */
static unsigned conflicting_flags(const struct profconv_session *session, unsigned into,
                                  unsigned from)
{
    unsigned placed = PROFCONV_COUNTERS_ENTRY_FIRST | PROFCONV_COUNTERS_LOOP_ENTRIES;
    bool llvm_refuses = (into & PROFCONV_COUNTERS_ENTRY_ONLY && from & placed) ||
                        (from & PROFCONV_COUNTERS_ENTRY_ONLY && into & placed);
    return session->options.match_llvm && !llvm_refuses ? 0 : into ^ from;
}

struct profconv_error *pc_counters_check_flags(const struct profconv_session *session,
                                               unsigned into, unsigned from)
{
    unsigned conflicts = conflicting_flags(session, into, from);
    for (size_t i = 0; i < PC_COUNT_OF(meanings); i++) {
        if (!(conflicts & meanings[i].flag))
            continue;
        bool is_set = from & meanings[i].flag;
        return pc_unless_forced(
            session, pc_error(MISMATCH,
                              "this one has %s and the other %s; merge only profiles of programs "
                              "that were instrumented with the same options",
                              is_set ? meanings[i].with : meanings[i].without,
                              is_set ? meanings[i].without : meanings[i].with));
    }
    return NULL;
}

/* The flags of a profile without records bind nothing. */
static struct profconv_error *merge_flags(const struct profconv_session *session,
                                          struct pc_counters *into, const struct pc_counters *from)
{
    unsigned temporal = (into->flags | from->flags) & PROFCONV_COUNTERS_TEMPORAL;
    if (into->records.count == 0) {
        into->flags = from->flags;
    } else if (has_records(from)) {
        PC_TRY(pc_counters_check_flags(session, into->flags, from->flags));
        into->flags |= from->flags;
    }
    into->flags |= temporal;
    return NULL;
}

struct profconv_error *pc_counters_merge_labels(struct pc_counters *into,
                                                const struct pc_counters *from)
{
    if (has_records(from))
        pc_releases_widen(&into->makers, from->makers);
    for (size_t i = 0; i < from->symbols.count; i++)
        PC_TRY(pc_counters_add_symbol(into, from->symbols.items[i]));
    for (size_t i = 0; i < from->binary_ids.count; i++)
        PC_TRY(pc_counters_add_binary_id(into, from->binary_ids.items[i].key));
    return NULL;
}

struct profconv_error *pc_counters_merge(const struct profconv_session *session,
                                         struct pc_counters *into, const struct pc_counters *from,
                                         uint64_t weight)
{
    PC_TRY(merge_flags(session, into, from));
    free(into->origin.listing.items);
    into->origin = (struct pc_counters_origin){0};

    PC_TRY(pc_counters_merge_labels(into, from));
    /* A trace gets its weight once, as it leaves its raw file. */
    PC_TRY(
        pc_temporal_traces_merge(&into->traces, &from->traces, from->origin.is_raw ? weight : 1));
    if (pc_counters_are_streamed(from))
        return add_streamed(session, into, from, weight);
    return pc_counters_add_all(session, into, &from->records, weight, from->origin.name);
}
