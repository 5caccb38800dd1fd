/* Building and walking code counts. */
#include "model/code_counts/code_counts.h"

#include "model/saturation.h"
#include "support/base/keyed.h"

enum { LOOKAHEAD = 16 };

struct profconv_error *pc_code_counts_create(struct pc_code_counts **ret)
{
    return pc_new(ret, 1);
}

void pc_code_counts_destroy(struct pc_code_counts *self)
{
    pc_code_table_deinit(&self->table);
    pc_names_deinit(&self->names);
    free(self);
}

struct profconv_error *pc_code_counts_take_form(struct pc_code_counts *counts,
                                                struct pc_code_form form)
{
    if (counts->table.count == 0)
        counts->form = form;
    if (counts->form.has_samples != form.has_samples)
        return pc_error(MISMATCH, "one has branches and the other only samples (no_lbr); "
                                  "record all runs in the same way");
    if (counts->form.is_translated != form.is_translated)
        return pc_error(MISMATCH, "only one is of a binary that BOLT has rewritten "
                                  "(boltedcollection); record all runs on the same binary");
    return NULL;
}

struct profconv_error *pc_code_counts_add(struct pc_code_counts *counts, struct pc_code_count added,
                                          uint64_t weight)
{
    struct pc_code_count *sum = NULL;
    PC_TRY(pc_code_table_insert(&counts->table, added.key, &sum));
    pc_add_weighted(&sum->count, added.count, weight, &counts->has_saturated);
    pc_add_weighted(&sum->mispredicted, added.mispredicted, weight, &counts->has_saturated);
    return NULL;
}

struct profconv_error *pc_code_counts_index(struct pc_code_counts *counts)
{
    struct pc_code_table *table = &counts->table;
    size_t count = table->count;
    PC_TRY(pc_slots_grow(&table->slots, 2 * count + 1));
    table->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct pc_code_count *later = &table->items[pc_min(i + LOOKAHEAD, count - 1)];
        pc_prefetch_slot(&table->slots, (uint32_t)pc_code_key_hash(later->key));
        PC_TRY(pc_code_counts_add(counts, table->items[i], 1));
    }
    return NULL;
}

struct profconv_error *pc_unknown_location(struct pc_code_counts *counts,
                                           struct pc_code_location *ret)
{
    *ret = (struct pc_code_location){0};
    return pc_names_intern(&counts->names, pc_text_of("[unknown]"), &ret->name);
}

struct pc_text pc_code_symbol(struct pc_text name)
{
    const char *slash = pc_text_find(name, "/");
    return slash ? pc_text_between(name.bytes, slash) : name;
}

static int compare_names(const void *left, const void *right, void *names)
{
    return pc_name_compare(names, *(const pc_name *)left, *(const pc_name *)right);
}

static int compare_locations(struct pc_code_location a, struct pc_code_location b,
                             const uint32_t *ranks)
{
    if (a.name != b.name)
        return PC_COMPARE(ranks[a.name], ranks[b.name]);
    return a.offset != b.offset ? PC_COMPARE(a.offset, b.offset)
                                : PC_COMPARE(a.is_symbol, b.is_symbol);
}

struct ranking {
    const struct pc_code_count *counts;
    const uint32_t *ranks; /* by name */
};

static int compare_counts(const void *data, uint64_t left, uint64_t right)
{
    const struct ranking *ranking = data;
    const struct pc_code_key *a = &ranking->counts[left].key;
    const struct pc_code_key *b = &ranking->counts[right].key;
    int order = compare_locations(a->from, b->from, ranking->ranks);
    return order ? order : compare_locations(a->to, b->to, ranking->ranks);
}

struct profconv_error *pc_code_counts_sorted(const struct pc_code_counts *counts,
                                             const struct pc_code_count ***ret)
{
    size_t name_count = pc_names_count(&counts->names);
    PC_FREED pc_name *names = NULL;
    PC_FREED uint32_t *ranks = NULL;
    PC_TRY(pc_new(&names, name_count));
    PC_TRY(pc_new(&ranks, name_count));
    for (pc_name i = 0; i < name_count; i++)
        names[i] = i;
    pc_sort(names, name_count, sizeof *names, compare_names, pc_unconst(&counts->names));
    for (uint32_t i = 0; i < name_count; i++)
        ranks[names[i]] = i;

    /* The event and the source nearly always decide, and mostly fit one word. */
    const struct pc_code_table *table = &counts->table;
    PC_FREED struct pc_keyed *order = NULL;
    PC_TRY(pc_new(&order, table->count));
    for (size_t i = 0; i < table->count; i++) {
        const struct pc_code_key *key = &table->items[i].key;
        order[i] = (struct pc_keyed){key->event << 62 | (uint64_t)ranks[key->from.name] << 22 |
                                         pc_min(key->from.offset, (1 << 22) - 1),
                                     i};
    }
    PC_TRY(pc_rank_keyed(order, table->count, SIZE_MAX, compare_counts,
                         &(struct ranking){table->items, ranks}));
    PC_TRY(pc_new(ret, table->count));
    for (size_t i = 0; i < table->count; i++)
        (*ret)[i] = &table->items[order[i].value];
    return NULL;
}

static struct profconv_code_location public_location(const struct pc_code_counts *counts,
                                                     struct pc_code_location location)
{
    return (struct profconv_code_location){pc_name_text(&counts->names, location.name).bytes,
                                           location.offset, location.is_symbol};
}

struct profconv_error *profconv_code_counts_visit(
    const struct profconv_profile *profile,
    struct profconv_error *(*visit)(void *data, const struct profconv_code_count *count),
    void *data)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_CODE_COUNTS));
    const struct pc_code_counts *counts = profile->code_counts;
    PC_FREED const struct pc_code_count **sorted = NULL;
    PC_TRY(pc_code_counts_sorted(counts, &sorted));
    for (size_t i = 0; i < counts->table.count; i++) {
        pc_prefetch(sorted[pc_min(i + LOOKAHEAD, counts->table.count - 1)]);
        struct profconv_code_count count = {
            .size = sizeof count,
            .event = (enum profconv_code_event)sorted[i]->key.event,
            .is_translated = counts->form.is_translated,
            .from = public_location(counts, sorted[i]->key.from),
            .to = public_location(counts, sorted[i]->key.to),
            .count = sorted[i]->count,
            .mispredicted = sorted[i]->mispredicted,
        };
        PC_TRY(visit(data, &count));
    }
    return NULL;
}

/* No file could spell the others. */
static bool is_valid_name(const char *name)
{
    return name && *name && !strpbrk(name, "\r\n");
}

static struct profconv_error *intern_location(struct pc_code_counts *counts,
                                              struct profconv_code_location location,
                                              struct pc_code_location *ret)
{
    *ret = (struct pc_code_location){.offset = location.offset, .is_symbol = location.is_symbol};
    return pc_names_intern(&counts->names, pc_text_of(location.name), &ret->name);
}

struct profconv_error *profconv_code_counts_add(struct profconv_profile *profile,
                                                const struct profconv_code_count *count)
{
    struct profconv_code_count full;
    PC_TRY(pc_copy_options(&full, count));
    bool is_sample = full.event == PROFCONV_CODE_SAMPLE;
    if (is_sample)
        full.to = full.from;
    if ((unsigned)full.event > PROFCONV_CODE_ACCESS ||
        (full.mispredicted && full.event != PROFCONV_CODE_BRANCH))
        return pc_error(USAGE, "a code count is of a branch, which alone can be mispredicted, "
                               "of a sample or of an access");
    if (!is_valid_name(full.from.name) || !is_valid_name(full.to.name))
        return pc_error(USAGE, "a location of a code count needs a name of one line");
    if (!profconv_profile_kinds(profile))
        PC_TRY(pc_code_counts_create(&profile->code_counts));
    PC_TRY(pc_profile_require(profile, PROFCONV_CODE_COUNTS));

    struct pc_code_counts *counts = profile->code_counts;
    struct pc_code_form form = {full.event == PROFCONV_CODE_ACCESS ? counts->form.has_samples
                                                                   : is_sample,
                                full.is_translated};
    PC_TRY(pc_error_prefix(pc_code_counts_take_form(counts, form),
                           "a count cannot join those before it: "));
    struct pc_code_count added = {{.event = full.event}, full.count, full.mispredicted};
    PC_TRY(intern_location(counts, full.from, &added.key.from));
    PC_TRY(intern_location(counts, full.to, &added.key.to));
    return pc_code_counts_add(counts, added, 1);
}
