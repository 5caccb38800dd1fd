/* Building and merging address counts. */
#include "model/address_counts/address_counts.h"

#include "model/saturation.h"
#include "support/base/limits.h"

struct profconv_error *pc_address_counts_create(struct pc_address_counts **ret)
{
    PC_TRY(pc_new(ret, 1));
    (*ret)->first_in_order = (uint64_t)INT64_MIN;
    return NULL;
}

void pc_address_counts_destroy(struct pc_address_counts *self)
{
    if (!self)
        return;
    pc_pair_counts_deinit(&self->ranges);
    pc_pair_counts_deinit(&self->branches);
    pc_pair_counts_deinit(&self->records);
    pc_pair_counts_deinit(&self->mispredictions);
    for (size_t i = 0; i < self->by_binary.count; i++)
        pc_address_counts_destroy(self->by_binary.items[i]);
    free(self->by_binary.items);
    pc_names_deinit(&self->names);
    pc_contexts_deinit(&self->line_contexts);
    pc_call_lists_deinit(&self->call_stacks);
    free(self);
}

const char *pc_context_form_name(enum pc_context_form form)
{
    static const char *const names[] = {
        [PC_FLAT] = "counts without contexts",
        [PC_POINTERS] = "samples without branch records",
        [PC_BY_BINARY] = "counts that name their binaries",
        [PC_LINE_CONTEXTS] = "counts in contexts of source lines",
        [PC_PROBE_CONTEXTS] = "counts in contexts of pseudo probes",
    };
    return names[form];
}

bool pc_drops_plain_samples(const struct profconv_session *session, bool has_plain,
                            bool has_branches)
{
    if (has_plain && has_branches)
        pc_warn(session, "samples without branch records are left out, since others have them");
    return has_plain && has_branches;
}

static bool has_contexts(const struct pc_address_counts *counts)
{
    return pc_address_context_limit(counts) > 1;
}

static bool is_empty(const struct pc_address_counts *counts)
{
    return counts->ranges.count == 0 && counts->branches.count == 0 &&
           counts->by_binary.count == 0 && !has_contexts(counts);
}

bool pc_address_counts_suit(const struct pc_address_counts *counts, enum pc_context_form form)
{
    if (counts->form == form || is_empty(counts))
        return true;
    return pc_form_has_contexts(counts->form) && pc_form_has_contexts(form) &&
           !has_contexts(counts);
}

struct profconv_error *pc_address_counts_take_form(struct pc_address_counts *counts,
                                                   enum pc_context_form form)
{
    if (!pc_address_counts_suit(counts, form))
        return pc_error(MISMATCH, "%s cannot join %s; convert each to a sample profile first",
                        pc_context_form_name(form), pc_context_form_name(counts->form));
    counts->form = form;
    return NULL;
}

static struct profconv_error *parse_call_stack(struct pc_call_lists *stacks, struct pc_text text,
                                               uint64_t *ret)
{
    struct pc_text rest = text;
    uint64_t call = 0;
    *ret = 0;
    for (size_t depth = 0; pc_take_prefix(&rest, "0x") && pc_take_hex(&rest, &call); depth++) {
        if (depth == PC_MAX_NESTING)
            return pc_error(LIMIT, "a context has more than %d frames", PC_MAX_NESTING);
        PC_TRY(pc_call_list_intern(stacks, *ret, call, ret));
        if (rest.length == 0)
            return NULL;
        rest = pc_text_trim(rest);
        if (!pc_take_prefix(&rest, "@"))
            break;
        rest = pc_text_trim(rest);
    }
    return pc_error(MALFORMED, "expected call addresses such as \"0x223 @ 0x1bf\", not \"%.*s\"",
                    PC_QUOTE(text));
}

struct profconv_error *pc_address_context_parse(struct pc_address_counts *counts,
                                                struct pc_text text, uint64_t *ret)
{
    *ret = PC_NO_CONTEXT;
    text = pc_text_trim(text);
    if (text.length == 0 && pc_form_has_contexts(counts->form))
        return NULL;
    if (pc_text_starts_with(text, "0x")) {
        PC_TRY(pc_address_counts_take_form(counts, PC_PROBE_CONTEXTS));
        return parse_call_stack(&counts->call_stacks, text, ret);
    }
    pc_context context = PC_NO_CONTEXT;
    PC_TRY(pc_address_counts_take_form(counts, PC_LINE_CONTEXTS));
    if (text.length)
        PC_TRY(pc_context_parse(&counts->line_contexts, &counts->names, text, &context));
    *ret = context;
    return NULL;
}

struct profconv_error *pc_address_counts_take(struct pc_address_counts *counts,
                                              struct pc_pair_counts *pairs, uint64_t context,
                                              struct profconv_address_count entry)
{
    if (counts->form == PC_POINTERS && (pairs != &counts->ranges || entry.from != entry.to))
        return pc_error(MALFORMED,
                        "instruction pointers are ranges of one address, without branches");
    return pc_count_pair(pairs, (struct pc_address_pair){entry.from, entry.to, context},
                         entry.count);
}

struct profconv_error *profconv_address_counts_add(struct profconv_profile *profile,
                                                   const struct profconv_address_block *block)
{
    struct profconv_address_block full;
    PC_TRY(pc_copy_options(&full, block));
    if (full.context && full.holds_pointers)
        return pc_error(USAGE, "a block of instruction pointers has no context");
    if (!profconv_profile_kinds(profile))
        PC_TRY(pc_address_counts_create(&profile->address_counts));
    PC_TRY(pc_profile_require(profile, PROFCONV_ADDRESS_COUNTS));

    struct pc_address_counts *counts = profile->address_counts;
    uint64_t context = PC_NO_CONTEXT;
    PC_TRY(full.context
               ? pc_address_context_parse(counts, pc_text_of(full.context), &context)
               : pc_address_counts_take_form(counts, full.holds_pointers ? PC_POINTERS : PC_FLAT));
    for (size_t i = 0; i < full.range_count; i++)
        PC_TRY(pc_address_counts_take(counts, &counts->ranges, context, full.ranges[i]));
    for (size_t i = 0; i < full.branch_count; i++)
        PC_TRY(pc_address_counts_take(counts, &counts->branches, context, full.branches[i]));
    return NULL;
}

/* *ret, to be freed, gives the id in `into` for each context id of `from`. */
static struct profconv_error *import_contexts(struct pc_address_counts *into,
                                              const struct pc_address_counts *from,
                                              pc_context **ret)
{
    if (from->form == PC_LINE_CONTEXTS) {
        PC_FREED pc_name *name_ids = NULL;
        PC_TRY(pc_names_import_all(&into->names, &from->names, &name_ids));
        return pc_contexts_import_all(&into->line_contexts, &from->line_contexts, name_ids, ret);
    }
    PC_FREED pc_context *ids = NULL;
    PC_TRY(pc_new(&ids, pc_address_context_limit(from)));
    for (size_t i = 0; i < from->call_stacks.count; i++) {
        struct pc_call_list_key key = from->call_stacks.items[i].key;
        uint64_t id = 0;
        PC_TRY(pc_call_list_intern(&into->call_stacks, ids[key.callers], key.call, &id));
        ids[i + 1] = (pc_context)id;
    }
    *ret = pc_take(&ids);
    return NULL;
}

static struct profconv_error *merge_pairs(struct pc_pair_counts *into,
                                          const struct pc_pair_counts *from,
                                          const pc_context *context_ids, uint64_t weight,
                                          bool *has_saturated)
{
    for (size_t i = 0; i < from->count; i++) {
        struct pc_address_pair pair = from->items[i].key;
        pair.context = context_ids[pair.context];
        struct pc_pair_count *entry = NULL;
        PC_TRY(pc_pair_counts_insert(into, pair, &entry));
        pc_add_weighted(&entry->count, from->items[i].count, weight, has_saturated);
    }
    return NULL;
}

struct profconv_error *pc_add_records(struct pc_pair_counts *into,
                                      const struct pc_address_counts *from, uint64_t weight)
{
    const struct pc_pair_counts *lists[] = {&from->records, &from->branches, &from->ranges};
    for (size_t list = 0; list < (from->records.count ? 1 : PC_COUNT_OF(lists)); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            struct pc_pair_count entry = lists[list]->items[i];
            if (lists[list] == &from->branches)
                entry.key.context = PC_NO_ADDRESS;
            if (lists[list] == &from->ranges)
                entry.key = (struct pc_address_pair){PC_NO_ADDRESS, entry.key.from, entry.key.to};
            PC_TRY(pc_count_pair(into, entry.key, pc_saturating_multiply(entry.count, weight)));
        }
    }
    return NULL;
}

/* Before the ranges and branches are merged. */
static struct profconv_error *merge_records(struct pc_address_counts *into,
                                            const struct pc_address_counts *from, uint64_t weight)
{
    if (into->records.count == 0 && from->records.count == 0)
        return NULL;
    if (into->records.count == 0) {
        struct pc_address_counts earlier = {.ranges = into->ranges, .branches = into->branches};
        PC_TRY(pc_add_records(&into->records, &earlier, 1));
    }
    return pc_add_records(&into->records, from, weight);
}

struct profconv_error *pc_address_counts_add_binary(const struct profconv_session *session,
                                                    struct pc_address_counts *into,
                                                    const struct pc_counted_binary *binary,
                                                    const struct pc_address_counts *from,
                                                    uint64_t weight)
{
    PC_FREED char *spelling = NULL;
    size_t length = sizeof binary->build_id + binary->path.length;
    pc_name id = 0;
    PC_TRY(pc_address_counts_take_form(into, PC_BY_BINARY));
    PC_TRY(pc_new(&spelling, length));
    memcpy(spelling, binary->build_id, sizeof binary->build_id);
    memcpy(spelling + sizeof binary->build_id, binary->path.bytes, binary->path.length);
    PC_TRY(pc_names_intern(&into->names, (struct pc_text){spelling, length}, &id));
    while (id >= into->by_binary.count) {
        PC_TRY(pc_vector_reserve(&into->by_binary, 1));
        PC_TRY(pc_address_counts_create(&into->by_binary.items[into->by_binary.count]));
        into->by_binary.count++;
    }
    return pc_address_counts_merge(session, into->by_binary.items[id], from, weight);
}

struct pc_counted_binary pc_counted_binary_at(const struct pc_address_counts *counts, size_t index)
{
    struct pc_text spelling = pc_name_text(&counts->names, (pc_name)index);
    struct pc_counted_binary binary = {.path = pc_text_from(spelling, sizeof binary.build_id)};
    memcpy(binary.build_id, spelling.bytes, sizeof binary.build_id);
    return binary;
}

struct profconv_error *pc_address_counts_merge(const struct profconv_session *session,
                                               struct pc_address_counts *into,
                                               const struct pc_address_counts *from,
                                               uint64_t weight)
{
    PC_TRY(pc_check_cancelled(session));
    for (size_t i = 0; i < from->by_binary.count; i++) {
        struct pc_counted_binary binary = pc_counted_binary_at(from, i);
        PC_TRY(
            pc_address_counts_add_binary(session, into, &binary, from->by_binary.items[i], weight));
    }
    if (into->by_binary.count)
        return is_empty(from) ? NULL : pc_address_counts_take_form(into, from->form);
    bool has_plain = into->form == PC_POINTERS || from->form == PC_POINTERS;
    bool has_branches = into->form != PC_POINTERS || from->form != PC_POINTERS;
    if (!is_empty(into) && !is_empty(from) &&
        pc_drops_plain_samples(session, has_plain, has_branches)) {
        if (from->form == PC_POINTERS)
            return NULL;
        pc_pair_counts_clear(&into->ranges);
    }
    if (is_empty(into)) {
        into->form = from->form;
        into->first_in_order = from->first_in_order;
    }
    if (!pc_address_counts_suit(from, into->form))
        PC_TRY(pc_address_counts_take_form(into, from->form));

    PC_FREED pc_context *context_ids = NULL;
    PC_TRY(import_contexts(into, from, &context_ids));
    bool has_saturated = false;
    PC_TRY(merge_records(into, from, weight));
    PC_TRY(merge_pairs(&into->mispredictions, &from->mispredictions, context_ids, weight,
                       &has_saturated));
    PC_TRY(merge_pairs(&into->ranges, &from->ranges, context_ids, weight, &has_saturated));
    PC_TRY(merge_pairs(&into->branches, &from->branches, context_ids, weight, &has_saturated));
    if (has_saturated)
        pc_warn_of_saturation(session, NULL);
    return NULL;
}

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    return pc_address_counts_merge(session, into->address_counts, from->address_counts, weight);
}

static bool part_is_empty(const struct profconv_profile *profile)
{
    return is_empty(profile->address_counts);
}

const struct pc_kind pc_kind_address_counts = {
    .name = "unsymbolized profile",
    .may_be_written_empty = true,
    .merge = merge,
    .is_empty = part_is_empty,
};
