/* The instrumentation profile: exact counts for each function, and what travels with them. */
#ifndef PC_MODEL_COUNTERS_COUNTERS_H
#define PC_MODEL_COUNTERS_COUNTERS_H

#include "model/profile.h"
#include "model/releases.h"
#include "model/summary.h"
#include "support/base/arena.h"
#include "support/base/text.h"

#include <profconv/counters.h>

/* A first counter above PC_MAX_COUNT is no count, but marks a function as hot or warm. */
#define PC_PSEUDO_HOT UINT64_MAX
#define PC_PSEUDO_WARM (UINT64_MAX - 1)
#define PC_MAX_COUNT (UINT64_MAX - 2)

enum { PC_DEFAULT_MAX_TRACES = 100 };

struct pc_counter_key {
    uint64_t guid; /* of the name */
    uint64_t hash; /* of the function's control flow */
};

/* Its name and arrays belong to the profile. A site's values are in the file's order until a merge
 * sorts them by count. */
struct pc_counter_record {
    struct pc_counter_key key;
    struct pc_text name; /* followed by a NUL */
    uint64_t *counts;
    uint8_t *bitmap;
    struct profconv_value_site *sites; /* one kind after the other; NULL if there are none */
    uint32_t count_count;              /* at least 1 */
    uint32_t bitmap_size;
    uint32_t site_counts[PROFCONV_VALUE_KINDS];
};

struct pc_counter_records {
    struct pc_counter_record *items;
    size_t count, capacity;
};

/* Files refer to a function or a vtable by the GUID of its name, which is the key. */
struct pc_counter_symbol {
    uint64_t key;
    struct pc_text name; /* followed by a NUL */
    bool is_vtable;
};
PC_DEFINE_TABLE(pc_counter_symbols, struct pc_counter_symbol, pc_hash_u64, PC_SAME_VALUE);

struct pc_binary_id {
    struct pc_text key;
};
PC_DEFINE_TABLE(pc_binary_ids, struct pc_binary_id, pc_text_hash, pc_text_equal);

struct pc_temporal_trace {
    PC_VECTOR(uint64_t) guids;
    uint64_t weight;
};

/* A sample of the traces of all runs. */
struct pc_temporal_traces {
    PC_VECTOR(struct pc_temporal_trace) kept;
    uint64_t seen;
    struct profconv_number limit; /* how many a merge keeps; PC_DEFAULT_MAX_TRACES */
    bool was_sampled;             /* a merge has reached that limit */
};

/* The records last until `take` returns. */
typedef struct profconv_error *pc_records_fn(void *data, unsigned worker,
                                             const struct pc_counter_record *records, size_t count);

/* One worker gives a batch of records to both in turn. */
struct pc_record_visitor {
    void *data;
    pc_records_fn *prepare; /* on all workers at once; may be NULL */
    pc_records_fn *take;    /* one batch at a time, in the order of the listing */
};

/* Zeroed it is empty. */
struct pc_counters {
    unsigned flags; /* a mask of enum profconv_counters_flag */
    struct pc_releases makers;

    struct pc_counter_records records; /* in order of arrival, one for each key */
    struct pc_slots index;             /* into `records` */
    bool has_namesakes;                /* some name has several records */
    struct pc_counter_symbols symbols; /* vtables, and functions that may have no record */
    struct pc_binary_ids binary_ids;
    struct pc_temporal_traces traces;
    struct pc_arena arena;

    /* About the file that it was read from, if any. */
    struct pc_counters_origin {
        const char *name;
        uint64_t version; /* as llvm-profdata prints it; 0 for text */
        bool is_raw;
        struct pc_counter_records listing; /* its records, if it repeats a key */

        /* Of each set, as the head of the file has them, or NULL. LLVM's may leave records out. */
        const struct pc_summary *stated_summaries;

        /* Unless NULL, the counters are streamed: `records` is empty, and each visit reads them
         * from the file. Such counters can be visited or be the `from` of a merge, and no more. */
        struct profconv_error *(*stream)(const struct profconv_session *session, const void *data,
                                         const struct pc_record_visitor *visitor);
        void *stream_data;
        void (*close_stream)(void *data); /* may be NULL */
    } origin;
};

PC_DEFINE_OWNER(counters, struct pc_counters, pc_counters_destroy);

void pc_counters_deinit(struct pc_counters *counters);

/* Empties it, and keeps some memory for the next use. */
void pc_counters_clear(struct pc_counters *counters);

/* ---- Records */

static inline bool pc_record_is_pseudo(const struct pc_counter_record *record)
{
    return record->counts[0] > PC_MAX_COUNT;
}

/* An IR profile may hold a plain and a context-sensitive set of records, which count the same
 * events twice. Bit 60 of the hash tells them apart. */
enum pc_record_set { PC_PLAIN_RECORDS, PC_CONTEXT_SENSITIVE_RECORDS, PC_ALL_RECORDS };

static inline bool pc_record_is_in(enum pc_record_set set, const struct pc_counter_record *record)
{
    return set == PC_ALL_RECORDS || set == (record->key.hash >> 60 & 1);
}

/* The set that a report looks at. */
static inline enum pc_record_set pc_counters_set(const struct pc_counters *counters,
                                                 bool context_sensitive)
{
    if (!(counters->flags & PROFCONV_COUNTERS_IR))
        return PC_ALL_RECORDS;
    return context_sensitive ? PC_CONTEXT_SENSITIVE_RECORDS : PC_PLAIN_RECORDS;
}

/* The number of sites of the kinds before `kind`, which may be PROFCONV_VALUE_KINDS. */
static inline size_t pc_sites_before(const struct pc_counter_record *record, unsigned kind)
{
    size_t count = 0;
    for (unsigned earlier = 0; earlier < kind; earlier++)
        count += record->site_counts[earlier];
    return count;
}

static inline struct profconv_value_site *pc_record_site(const struct pc_counter_record *record,
                                                         unsigned kind, size_t site)
{
    return &record->sites[pc_sites_before(record, kind) + site];
}

/* Whether they have as many counters and sites. */
static inline bool pc_records_count_alike(const struct pc_counter_record *a,
                                          const struct pc_counter_record *b)
{
    return a->count_count == b->count_count && PC_SAME_BYTES(a->site_counts, b->site_counts);
}

/* How many kinds have sites. */
unsigned pc_record_kind_count(const struct pc_counter_record *record);

/* The sum wraps. */
uint64_t pc_record_sum(const struct pc_counter_record *record);
uint64_t pc_record_max(const struct pc_counter_record *record);

/* ---- Value sites */

enum pc_value_order { PC_BY_FALLING_COUNT, PC_BY_FALLING_COUNT_THEN_VALUE, PC_BY_VALUE };

/* Ties stay as they were. There are at most twice PROFCONV_MAX_SITE_VALUES. */
void pc_sort_values(struct profconv_value *values, size_t count, enum pc_value_order order);
void pc_site_sorted(const struct profconv_value_site *site, enum pc_value_order order,
                    struct profconv_value ret[PROFCONV_MAX_SITE_VALUES]);

/* The values of two sites side by side: ours by falling count, and then those that only they
 * have. A site that lacks one counts it 0. */
struct pc_value_pairs {
    size_t count;
    struct pc_value_pair {
        uint64_t value, ours, theirs;
        bool is_ours;
    } items[2 * PROFCONV_MAX_SITE_VALUES];
};

void pc_pair_values(const struct profconv_value_site *ours,
                    const struct profconv_value_site *theirs, struct pc_value_pairs *ret);

/* ---- Querying */

/* Empty ones if it has none. */
const struct pc_counters *pc_counters_of(const struct profconv_profile *profile);

const struct pc_counter_record *pc_counters_find(const struct pc_counters *counters,
                                                 struct pc_counter_key key);

/* One of the records of that name, and always the same one, or NULL. */
const struct pc_counter_record *pc_counters_find_name(const struct pc_counters *counters,
                                                      uint64_t guid);

/* Two runs of one program list their functions in one order, so the record after the one found
 * last is tried first. `last` may be NULL. */
static inline const struct pc_counter_record *
pc_counters_find_next(const struct pc_counters *counters, const struct pc_counter_record *last,
                      struct pc_counter_key key)
{
    bool is_next = last && last + 1 < counters->records.items + counters->records.count &&
                   PC_SAME_BYTES(last[1].key, key);
    return is_next ? last + 1 : pc_counters_find(counters, key);
}

/* `bytes` is NULL where it is not known. */
struct pc_text pc_counters_name(const struct pc_counters *counters, uint64_t guid);

/* The records as the file listed them. */
static inline const struct pc_counter_records *
pc_counters_listing(const struct pc_counters *counters)
{
    return counters->origin.listing.count ? &counters->origin.listing : &counters->records;
}

static inline bool pc_counters_are_streamed(const struct pc_counters *counters)
{
    return counters->origin.stream != NULL;
}

/* Goes through the listing. */
struct profconv_error *pc_counters_visit(const struct profconv_session *session,
                                         const struct pc_counters *counters,
                                         const struct pc_record_visitor *visitor);

/* *ret, to be freed, points at all records. Those of one name are together, and go by hash. */
struct profconv_error *pc_counters_grouped(const struct pc_counters *counters,
                                           const struct pc_counter_record ***ret);

/* The same, with the names in order, which takes much longer. */
struct profconv_error *pc_counters_by_name(const struct profconv_session *session,
                                           const struct pc_counters *counters,
                                           const struct pc_counter_record ***ret);

/* ---- Summaries, which leave pseudo records out */

struct profconv_error *pc_histogram_add_records(struct pc_histogram *histogram,
                                                const struct pc_counter_record *records,
                                                size_t count, enum pc_record_set set);

struct profconv_error *pc_counters_summarize(const struct profconv_session *session,
                                             const struct pc_counters *counters,
                                             enum pc_record_set set, struct pc_summary *ret);

/* ---- Building. A reader appends to `records` whatever its file lists, and then calls
 * pc_counters_settle. The `from` of a merge need not be settled. */

struct profconv_error *pc_counters_set_origin(struct pc_counters *counters, const char *name);

/* Indexes the records and adds up those of one key. */
struct profconv_error *pc_counters_settle(const struct profconv_session *session,
                                          struct pc_counters *counters);

/* Only indexes them, and stops where a key repeats. */
struct profconv_error *pc_counters_index(struct pc_counters *counters, bool *ret_repeats);

/* Gives settled counters a record under a new key. Its name and arrays are not copied. */
struct profconv_error *pc_counters_append(struct pc_counters *counters,
                                          const struct pc_counter_record *record);

/* Copies the symbol, unless its GUID is known. */
struct profconv_error *pc_counters_add_symbol(struct pc_counters *counters,
                                              struct pc_counter_symbol symbol);

/* `counters` is a struct pc_counters; the function suits visitors of names. */
struct profconv_error *pc_counters_add_vtable_name(void *counters, struct pc_text name);

struct profconv_error *pc_counters_add_binary_id(struct pc_counters *counters, struct pc_text id);

/* Keeps the records that are marked, and the names of all that they and the traces refer to. */
struct profconv_error *pc_counters_retain(const struct profconv_session *session,
                                          struct pc_counters *counters, const bool *is_kept);

/* Renames vtables too. */
struct profconv_error *pc_counters_rename(const struct profconv_session *session,
                                          struct pc_counters *counters, pc_rename_fn *rename,
                                          void *data);

/* ---- Merging */

struct profconv_error *pc_counters_merge(const struct profconv_session *session,
                                         struct pc_counters *into, const struct pc_counters *from,
                                         uint64_t weight);

/* The part of a merge that concerns no records or traces. */
struct profconv_error *pc_counters_merge_labels(struct pc_counters *into,
                                                const struct pc_counters *from);

/* Adds one record, whose shape must be that of any present under its key. */
struct profconv_error *pc_counters_add(struct pc_counters *into,
                                       const struct pc_counter_record *record);

bool pc_records_have_one_shape(const struct pc_counter_record *a,
                               const struct pc_counter_record *b);

/* A PROFCONV_ERROR_MISMATCH if counters under these flags mean different things. */
struct profconv_error *pc_counters_check_flags(const struct profconv_session *session,
                                               unsigned into, unsigned from);

enum pc_merge_trouble { PC_OTHER_SHAPE, PC_SATURATED, PC_TOO_MANY_VALUES, PC_TROUBLE_COUNT };

/* What went amiss in adding the records of one input. Zeroed it is empty. */
struct pc_merge_troubles {
    size_t record_count;
    struct {
        size_t records;
        char first_name[128];
    } of[PC_TROUBLE_COUNT];
};

void pc_merge_troubles_add(struct pc_merge_troubles *into, const struct pc_merge_troubles *later);

/* One warning for each kind. `file` may be NULL. */
void pc_warn_of_troubles(const struct profconv_session *session,
                         const struct pc_merge_troubles *troubles, const char *file);

/* Adds records that may repeat keys. */
struct profconv_error *pc_counters_add_records(const struct profconv_session *session,
                                               struct pc_counters *into,
                                               const struct pc_counter_record *records,
                                               size_t count, uint64_t weight,
                                               struct pc_merge_troubles *troubles);

/* The same, with the warnings. */
struct profconv_error *pc_counters_add_all(const struct profconv_session *session,
                                           struct pc_counters *into,
                                           const struct pc_counter_records *records,
                                           uint64_t weight, const char *file);

/* ---- Temporal traces */

void pc_temporal_traces_deinit(struct pc_temporal_traces *traces);

/* Appends an empty trace, whatever the limit. */
struct profconv_error *pc_temporal_traces_add(struct pc_temporal_traces *traces, uint64_t weight,
                                              struct pc_temporal_trace **ret);

/* Past the limit, it keeps a sample that depends on the order of merging alone. A limit that
 * `from` was given passes to `into`. */
struct profconv_error *pc_temporal_traces_merge(struct pc_temporal_traces *into,
                                                const struct pc_temporal_traces *from,
                                                uint64_t weight);

#endif
