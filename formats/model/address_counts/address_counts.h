/* Address counts: how often each range of instructions ran and each branch was taken, flat or per
 * calling context. */
#ifndef PC_MODEL_ADDRESS_COUNTS_ADDRESS_COUNTS_H
#define PC_MODEL_ADDRESS_COUNTS_ADDRESS_COUNTS_H

#include "model/contexts.h"
#include "model/profile.h"

#include <profconv/address_counts.h>

/* The link-time address that stands for anything outside the binary's code. */
#define PC_EXTERNAL_ADDRESS UINT64_C(1)

/* In a record, for an address that is not known. No base is subtracted from it. */
#define PC_NO_ADDRESS UINT64_MAX

enum pc_context_form {
    PC_FLAT,      /* every count is under PC_NO_CONTEXT */
    PC_POINTERS,  /* flat too, but samples without branch records: each a range of one address */
    PC_BY_BINARY, /* all counts are in `by_binary` */
    PC_LINE_CONTEXTS,  /* contexts are ids in `line_contexts` */
    PC_PROBE_CONTEXTS, /* contexts are ids in `call_stacks` */
};

static inline bool pc_form_has_contexts(enum pc_context_form form)
{
    return form >= PC_LINE_CONTEXTS;
}

/* A range from its first instruction to its last, or a branch from its source to its target. */
struct pc_address_pair {
    uint64_t from, to;
    uint64_t context;
};

struct pc_pair_count {
    struct pc_address_pair key;
    uint64_t count;
};

static inline uint64_t pc_address_pair_hash(struct pc_address_pair pair)
{
    return pc_hash_pair(pc_hash_u64(pair.from) + pair.context, pair.to);
}
PC_DEFINE_TABLE(pc_pair_counts, struct pc_pair_count, pc_address_pair_hash, PC_SAME_BYTES);

/* Interned lists of call instructions, outermost first. Ids run from 1; 0 is the empty list. */
struct pc_call_list {
    struct pc_call_list_key {
        uint64_t callers; /* the id of the list without its last call */
        uint64_t call;
    } key;
};

static inline uint64_t pc_call_list_hash(struct pc_call_list_key key)
{
    return pc_hash_pair(key.callers, key.call);
}
PC_DEFINE_TABLE(pc_call_lists, struct pc_call_list, pc_call_list_hash, PC_SAME_BYTES);

/* Addresses are held as an unsymbolized file spells them: the link-time address, external or not,
 * less the base that pc_address_base gives for the binary and the options. No result may depend on
 * the order of entries or of ids, which follows the threads. */
struct pc_address_counts {
    enum pc_context_form form;
    struct pc_pair_counts ranges, branches;

    /* Flat counts in more detail, where the unwinder was asked for it. A record is a branch, whose
     * `context` is the end of the range that followed it. If there are any, they hold all counts.
     */
    struct pc_pair_counts records, mispredictions;

    struct pc_names names;
    struct pc_contexts line_contexts;
    struct pc_call_lists call_stacks;

    /* Flat counts or pointers, by the id in `names` that spells their binary. They are offsets from
     * its first loadable segment, and 0 stands for a target outside. */
    PC_VECTOR(struct pc_address_counts *) by_binary;

    /* Listings go by link-time address, so they start at this spelling of PC_EXTERNAL_ADDRESS and
     * wrap around. Where the base is not known, negative offsets come first. */
    uint64_t first_in_order;
};

PC_DEFINE_OWNER(address_counts, struct pc_address_counts, pc_address_counts_destroy);

struct profconv_error *pc_address_counts_merge(const struct profconv_session *session,
                                               struct pc_address_counts *into,
                                               const struct pc_address_counts *from,
                                               uint64_t weight);

/* Adds `weight` times the records of flat counts. Where they have none, each branch stands for one
 * without a range, and each range for one without a source. */
struct profconv_error *pc_add_records(struct pc_pair_counts *into,
                                      const struct pc_address_counts *from, uint64_t weight);

struct pc_counted_binary {
    uint8_t build_id[20]; /* filled with zeros, and all zeros where it is not known */
    struct pc_text path;
};

/* Adds to the counts of one binary, and gives `into` the form PC_BY_BINARY. */
struct profconv_error *pc_address_counts_add_binary(const struct profconv_session *session,
                                                    struct pc_address_counts *into,
                                                    const struct pc_counted_binary *binary,
                                                    const struct pc_address_counts *from,
                                                    uint64_t weight);

/* Its path is followed by a NUL. */
struct pc_counted_binary pc_counted_binary_at(const struct pc_address_counts *counts, size_t index);

static inline struct profconv_error *pc_count_pair(struct pc_pair_counts *pairs,
                                                   struct pc_address_pair pair, uint64_t count)
{
    struct pc_pair_count *entry = NULL;
    PC_TRY(pc_pair_counts_insert(pairs, pair, &entry));
    pc_add_count(&entry->count, count);
    return NULL;
}

/* The id of the list `callers` with one more call. */
static inline struct profconv_error *
pc_call_list_intern(struct pc_call_lists *stacks, uint64_t callers, uint64_t call, uint64_t *ret)
{
    struct pc_call_list *stack = NULL;
    PC_TRY(pc_call_lists_insert(stacks, (struct pc_call_list_key){callers, call}, &stack));
    *ret = (uint64_t)(stack - stacks->items) + 1;
    return NULL;
}

/* Context ids lie below this. */
static inline size_t pc_address_context_limit(const struct pc_address_counts *counts)
{
    return counts->line_contexts.count + counts->call_stacks.count + 1;
}

/* Whether the counts could be of this form. The empty context alone suits lines and probes. */
bool pc_address_counts_suit(const struct pc_address_counts *counts, enum pc_context_form form);

/* Such as "counts without contexts". */
const char *pc_context_form_name(enum pc_context_form form);

/* Refuses a form that does not suit what the counts hold. */
struct profconv_error *pc_address_counts_take_form(struct pc_address_counts *counts,
                                                   enum pc_context_form form);

/* Interns "main:3 @ work", "0x223 @ 0x1bf" or "", and gives the counts that form. */
struct profconv_error *pc_address_context_parse(struct pc_address_counts *counts,
                                                struct pc_text text, uint64_t *ret);

/* pc_count_pair for an entry from outside, which must suit the form. `pairs` lies in `counts`. */
struct profconv_error *pc_address_counts_take(struct pc_address_counts *counts,
                                              struct pc_pair_counts *pairs, uint64_t context,
                                              struct profconv_address_count entry);

/* An index that finds the entries of each context. */
struct pc_grouped_pairs {
    const struct pc_pair_count *items;
    uint32_t *indexes; /* into `items`, in order of context */
    uint32_t *starts;  /* into `indexes`, for each context */
};

/* *ret must be zeroed, and needs pc_grouped_pairs_deinit even after an error. */
struct profconv_error *pc_group_by_context(const struct pc_address_counts *counts,
                                           const struct pc_pair_counts *pairs,
                                           struct pc_grouped_pairs *ret);
void pc_grouped_pairs_deinit(struct pc_grouped_pairs *grouped);

static inline size_t pc_group_size(const struct pc_grouped_pairs *grouped, size_t context)
{
    return grouped->starts[context + 1] - grouped->starts[context];
}

static inline bool pc_groups_have_counts(const struct pc_grouped_pairs *ranges,
                                         const struct pc_grouped_pairs *branches, size_t context)
{
    return pc_group_size(ranges, context) || pc_group_size(branches, context);
}

static inline const struct pc_pair_count *pc_group_entry(const struct pc_grouped_pairs *grouped,
                                                         size_t context, size_t index)
{
    return &grouped->items[grouped->indexes[grouped->starts[context] + index]];
}

/* Whether samples without branch records must be left out, which it then warns of. Estimates are on
 * a scale of their own, so they cannot stand beside true counts. */
bool pc_drops_plain_samples(const struct profconv_session *session, bool has_plain,
                            bool has_branches);

#endif
