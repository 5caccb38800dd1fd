#include "transform/editing/counts.h"

#include "model/address_counts/address_counts.h"
#include "model/call_stacks/call_stacks.h"
#include "model/code_counts/code_counts.h"
#include "model/contextual/contextual.h"
#include "model/counters/counters.h"
#include "model/samples/samples.h"

static void visit_function(struct profconv_function *function, bool is_top_level,
                           struct pc_count_visitor *visitor)
{
    struct pc_calls calls = pc_function_calls(function);
    visitor->visit(visitor, &function->total, is_top_level);
    if (function->linkage)
        visitor->visit(visitor, &function->linkage->head, false);
    for (uint32_t i = 0; i < function->line_count; i++)
        visitor->visit(visitor, &function->lines[i].count, false);
    for (uint32_t i = 0; i < calls.target_count; i++)
        visitor->visit(visitor, &calls.targets[i].count, false);
    for (uint32_t i = 0; i < calls.vtable_count; i++)
        visitor->visit(visitor, &calls.vtables[i].count, false);
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        visit_function(&function->inlinees[i], false, visitor);
}

static void visit_samples(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    struct pc_samples *samples = profile->samples;
    pc_free_owned(&samples->stored_summary);
    for (size_t i = 0; i < samples->functions.count; i++)
        visit_function(&samples->functions.items[i].function, true, visitor);
}

static void visit_record(struct pc_counter_record *record, bool is_in_total,
                         struct pc_count_visitor *visitor)
{
    if (pc_record_is_pseudo(record))
        return;
    for (size_t i = 0; i < record->count_count; i++) {
        visitor->visit(visitor, &record->counts[i], is_in_total);
        record->counts[i] = pc_min(record->counts[i], PC_MAX_COUNT);
    }
    for (size_t site = 0; site < pc_sites_before(record, PROFCONV_VALUE_KINDS); site++) {
        struct profconv_value *values = pc_unconst(record->sites[site].values);
        for (size_t i = 0; i < record->sites[site].value_count; i++)
            visitor->visit(visitor, &values[i].count, false);
    }
}

static void visit_counters(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    struct pc_counters *counters = profile->counters;
    /* Context-sensitive records count the same events again, if there are plain ones. */
    enum pc_record_set set = pc_counters_set(counters, true);
    for (size_t i = 0; i < counters->records.count; i++) {
        if (pc_record_is_in(pc_counters_set(counters, false), &counters->records.items[i]))
            set = pc_counters_set(counters, false);
    }
    counters->origin.listing.count = 0;
    for (size_t i = 0; i < counters->records.count; i++) {
        struct pc_counter_record *record = &counters->records.items[i];
        visit_record(record, pc_record_is_in(set, record), visitor);
    }
}

static void visit_contextual(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    for (size_t i = 0; i < profile->contextual->nodes.count; i++) {
        struct pc_contextual_node *node = &profile->contextual->nodes.items[i];
        visitor->visit(visitor, &node->root_entries, false);
        for (size_t j = 0; j < node->count_count; j++)
            visitor->visit(visitor, &node->counts[j], true);
    }
}

static void visit_stacks(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    struct pc_call_stacks *stacks = profile->call_stacks;
    for (size_t unit = 0; unit < stacks->unit_count; unit++) {
        visitor->series = unit + 1;
        for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++)
            visitor->visit(visitor, &pc_call_weights(stacks, stack)[unit],
                           unit == stacks->main_unit);
    }
    visitor->series = 0;
}

static void visit_code_counts(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    struct pc_code_table *table = &profile->code_counts->table;
    for (size_t i = 0; i < table->count; i++) {
        visitor->visit(visitor, &table->items[i].count, true);
        visitor->visit(visitor, &table->items[i].mispredicted, false);
    }
}

static void visit_pairs(struct pc_pair_counts *pairs, bool is_in_total,
                        struct pc_count_visitor *visitor)
{
    for (size_t i = 0; i < pairs->count; i++)
        visitor->visit(visitor, &pairs->items[i].count, is_in_total);
}

static void visit_addresses(struct pc_address_counts *counts, struct pc_count_visitor *visitor)
{
    visit_pairs(&counts->ranges, true, visitor);
    visit_pairs(&counts->branches, false, visitor);
    visit_pairs(&counts->records, false, visitor);
    visit_pairs(&counts->mispredictions, false, visitor);
    for (size_t i = 0; i < counts->by_binary.count; i++)
        visit_addresses(counts->by_binary.items[i], visitor);
}

static void visit_address_counts(struct profconv_profile *profile, struct pc_count_visitor *visitor)
{
    visit_addresses(profile->address_counts, visitor);
}

/* A heap profile is missing on purpose: the compiler weighs its counts against sizes and times. */
static const struct {
    enum profconv_kind kind;
    void (*walk)(struct profconv_profile *profile, struct pc_count_visitor *visitor);
} walks[] = {
    {PROFCONV_SAMPLES, visit_samples},         {PROFCONV_COUNTERS, visit_counters},
    {PROFCONV_CONTEXTUAL, visit_contextual},   {PROFCONV_STACKS, visit_stacks},
    {PROFCONV_CODE_COUNTS, visit_code_counts}, {PROFCONV_ADDRESS_COUNTS, visit_address_counts},
};

struct profconv_error *pc_visit_counts(struct profconv_profile *profile,
                                       struct pc_count_visitor *visitor)
{
    unsigned kinds = pc_current_kinds(profile);
    unsigned others = kinds;
    for (size_t i = 0; i < PC_COUNT_OF(walks); i++)
        others &= ~(unsigned)walks[i].kind;
    if (others)
        return pc_error_in_file(pc_error(USAGE, "this %s cannot be scaled or normalized",
                                         profconv_kind_name(pc_first_kind(others))),
                                profile->name);
    if (profile->counters && (profile->counters->flags & PROFCONV_COUNTERS_BYTE_COVERAGE))
        return pc_error_in_file(pc_error(USAGE, "its counters tell only whether code ran, so they "
                                                "cannot be scaled or normalized"),
                                profile->name);
    for (size_t i = 0; i < PC_COUNT_OF(walks); i++) {
        if (kinds & walks[i].kind)
            walks[i].walk(profile, visitor);
    }
    return NULL;
}
