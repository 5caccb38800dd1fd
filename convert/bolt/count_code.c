/* Each branch, each fall-through and each sample becomes a code count. */
#include "bolt/blocks.h"
#include "model/code_counts/code_counts.h"
#include "model/saturation.h"
#include "support/base/keyed.h"
#include "support/base/workers.h"
#include "symbolize/named_counts.h"
#include "symbolize/sampled.h"

#include <profconv/count_code.h>

struct counting {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct pc_address_counts *counts;
    const char *input;
    uint64_t base;
    struct pc_code_counts *into;

    struct pc_bolt_functions functions;
    struct pc_translation translation;
    pc_name *names; /* for each function, its id plus one once it has a count */
    struct pc_code_location unknown;
    struct pc_blocks blocks;
    PC_VECTOR(struct pc_arrival) arrivals;
};

static void counting_deinit(struct counting *self)
{
    pc_bolt_functions_deinit(&self->functions);
    pc_translation_deinit(&self->translation);
    free(self->names);
    pc_blocks_deinit(&self->blocks);
    free(self->arrivals.items);
}

/* The start of the function, which for a cold part of BOLT's is that of the whole. */
static struct profconv_error *locate_function(struct counting *self,
                                              const struct pc_bolt_function *function,
                                              struct pc_code_location *ret)
{
    pc_name *name = &self->names[function - self->functions.list.items];
    if (!*name) {
        const struct pc_moved_part *part = pc_moved_part_of(&self->translation, function);
        PC_BUFFER(spelling);
        pc_put_bolt_name(&spelling, &self->functions,
                         part ? pc_bolt_function_at(&self->functions, part->hot_start) : function);
        PC_TRY(pc_sink_check(&spelling));
        if (memchr(spelling.bytes, '\n', spelling.used))
            return pc_error(UNSUPPORTED,
                            "the name of the function at 0x%" PRIx64 " holds a line end",
                            function->start);
        PC_TRY(pc_names_intern(&self->into->names, pc_buffer_text(&spelling), name));
        ++*name;
    }
    *ret = (struct pc_code_location){.name = *name - 1, .is_symbol = true};
    return NULL;
}

static struct profconv_error *locate(struct counting *self, uint64_t address, bool is_source,
                                     struct pc_code_location *ret)
{
    const struct pc_bolt_function *function = pc_bolt_function_at(&self->functions, address);
    *ret = self->unknown;
    if (!function)
        return NULL;
    const struct pc_moved_part *part = pc_moved_part_of(&self->translation, function);
    PC_TRY(locate_function(self, function, ret));
    ret->offset = part ? pc_original_offset(&self->translation, part, address, is_source)
                       : address - function->start;
    return NULL;
}

static struct profconv_error *count_samples(struct counting *self)
{
    for (size_t i = 0; i < self->counts->ranges.count; i++) {
        const struct pc_pair_count *sampled = &self->counts->ranges.items[i];
        struct pc_code_count count = {.key.event = PROFCONV_CODE_SAMPLE, .count = sampled->count};
        PC_TRY(locate(self, sampled->key.from + self->base, false, &count.key.from));
        count.key.to = count.key.from;
        if (count.key.from.is_symbol && count.count)
            PC_TRY(pc_code_counts_add(self->into, count, 1));
    }
    return NULL;
}

/* A return is no edge: the caller's flow goes on from its call. */
static struct profconv_error *count_branch(struct counting *self, const struct pc_arrival *branch,
                                           uint64_t mispredicted)
{
    struct pc_code_count count = {.count = branch->count, .mispredicted = mispredicted};
    if (branch->source == PC_NO_ADDRESS || pc_arrives_by(branch, PC_RETURN))
        return NULL;
    PC_TRY(locate(self, branch->source, true, &count.key.from));
    PC_TRY(locate(self, branch->target, false, &count.key.to));
    bool is_ours = count.key.from.is_symbol || count.key.to.is_symbol;
    return is_ours ? pc_vector_push(&self->into->table, count) : NULL;
}

static int compare_sources(const void *records, uint64_t a, uint64_t b)
{
    const struct pc_pair_count *items = records;
    return PC_COMPARE(items[a].key.from, items[b].key.from);
}

static uint64_t linked(const struct counting *self, uint64_t address)
{
    return address == PC_NO_ADDRESS ? address : address + self->base;
}

static struct profconv_error *list_arrivals(struct counting *self)
{
    PC_CLEANUP(pc_pair_counts_deinit) struct pc_pair_counts made = {0};
    if (self->counts->records.count == 0)
        PC_TRY(pc_add_records(&made, self->counts, 1));
    const struct pc_pair_counts *records = made.count ? &made : &self->counts->records;
    PC_FREED struct pc_keyed *order = NULL;
    PC_TRY(pc_new(&order, records->count));
    for (size_t i = 0; i < records->count; i++)
        order[i] = (struct pc_keyed){linked(self, records->items[i].key.to), i};
    PC_TRY(pc_rank_keyed(order, records->count, SIZE_MAX, compare_sources, records->items));
    PC_TRY(pc_vector_reserve(&self->arrivals, records->count));
    for (size_t i = 0; i < records->count; i++) {
        const struct pc_pair_count *record = &records->items[order[i].value];
        if (record->count)
            PC_TRY(pc_vector_push(&self->arrivals, {.target = order[i].key,
                                                    .source = linked(self, record->key.from),
                                                    .end = linked(self, record->key.context),
                                                    .count = record->count}));
    }
    /* In this order most sources lie near the one before, and so in the cache. */
    for (size_t i = 0; i < self->arrivals.count; i++) {
        struct pc_arrival *arrival = &self->arrivals.items[i];
        PC_TRY(pc_binary_instruction_at(self->binary, arrival->source, &arrival->instruction));
    }
    return NULL;
}

static struct profconv_error *count_branches(struct counting *self)
{
    const struct pc_arrival *arrivals = self->arrivals.items;
    for (size_t i = 0; i < self->arrivals.count;) {
        struct pc_arrival branch = arrivals[i];
        for (i++; i < self->arrivals.count && arrivals[i].target == branch.target &&
                  arrivals[i].source == branch.source;
             i++)
            pc_add_count(&branch.count, arrivals[i].count);
        const struct pc_pair_count *missed = pc_pair_counts_find(
            &self->counts->mispredictions,
            (struct pc_address_pair){branch.source - self->base, branch.target - self->base,
                                     PC_NO_CONTEXT});
        /* A repeated record is dropped only after its misprediction was counted. */
        PC_TRY(count_branch(self, &branch, missed ? pc_min(missed->count, branch.count) : 0));
    }
    return NULL;
}

static struct profconv_error *count_boundaries(struct counting *self)
{
    struct pc_code_count count = {0};
    for (size_t i = 0; i < self->blocks.boundaries.count; i++) {
        const struct pc_boundary *boundary = &self->blocks.boundaries.items[i];
        if (!boundary->count)
            continue;
        PC_TRY(locate_function(self, self->blocks.function, &count.key.from));
        count.key.to = count.key.from;
        count.key.from.offset = boundary->from;
        count.key.to.offset = boundary->to;
        count.count = pc_saturated(boundary->count);
        PC_TRY(pc_vector_push(&self->into->table, count));
    }
    return NULL;
}

static struct profconv_error *count_fall_throughs(struct counting *self)
{
    for (size_t first = 0, next = 0; first < self->arrivals.count; first = next) {
        const struct pc_arrival *arrivals = self->arrivals.items;
        const struct pc_bolt_function *function =
            pc_bolt_function_at(&self->functions, arrivals[next++].target);
        if (!function)
            continue;
        while (next < self->arrivals.count && arrivals[next].target < function->end)
            next++;
        PC_TRY(pc_check_cancelled(self->session));
        PC_TRY(pc_count_fall_throughs(&self->blocks, &self->functions, &self->translation, function,
                                      arrivals + first, next - first));
        PC_TRY(count_boundaries(self));
    }
    return NULL;
}

/* Neither needs the other, and in a large binary they take about as long. */
static struct profconv_error *list_functions_or_arrivals(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct counting *self = data;
    if (item == 0)
        return pc_bolt_functions_init(&self->functions, self->binary);
    return self->counts->form == PC_POINTERS ? NULL : list_arrivals(self);
}

static struct profconv_error *prepare(struct counting *self, const struct profconv_binary *binary)
{
    size_t symbol_count = 0;
    (void)pc_binary_symbols(binary, &symbol_count);
    if (symbol_count == 0)
        return pc_error(UNSUPPORTED, "has no symbols, by which BOLT knows functions; give the copy "
                                     "that was not stripped, or link without -s");
    PC_TRY(pc_binary_require_code(binary));
    PC_TRY(pc_for_each(self->session, 2, list_functions_or_arrivals, self));
    PC_TRY(pc_translation_read(&self->translation, &self->functions));
    PC_TRY(pc_new(&self->names, self->functions.list.count));

    size_t id_size = 0;
    const uint8_t *id = profconv_binary_build_id(binary, &id_size);
    self->into->binary = id_size ? pc_hash_bytes(id, id_size)
                                 : pc_text_hash(pc_text_of(profconv_binary_path(binary)));
    self->into->form = (struct pc_code_form){.has_samples = self->counts->form == PC_POINTERS,
                                             .is_translated = self->functions.is_rewritten};
    return pc_unknown_location(self->into, &self->unknown);
}

/* Records come only from the unwinder, which has checked them. Other counts may be from a file. */
static struct profconv_error *check_fit(struct counting *self, const struct profconv_binary *binary)
{
    PC_CLEANUP(pc_sampled_deinit) struct pc_sampled sampled = {0};
    if (self->counts->records.count)
        return NULL;
    PC_TRY(pc_sampled_collect(binary, self->counts, self->base, &sampled));
    PC_TRY(pc_sampled_decode(self->session, binary, &sampled));
    for (size_t i = 0; i < sampled.ranges.distinct.count; i++) {
        struct pc_sampled_pair *range = &sampled.ranges.distinct.items[i];
        const struct pc_bolt_function *function =
            pc_bolt_function_at(&self->functions, range->key.from);
        range->fits |= function && pc_is_plt_code(function);
    }
    return pc_unless_forced(self->session,
                            pc_error_in_file(pc_sampled_check_fit(binary, &sampled), self->input));
}

static struct profconv_error *count_all(struct counting *self, const struct profconv_binary *binary)
{
    PC_TRY(prepare(self, binary));
    PC_TRY(check_fit(self, binary));
    if (self->into->form.has_samples)
        return count_samples(self);
    PC_TRY(pc_vector_reserve(&self->into->table, 2 * self->arrivals.count));
    PC_TRY(count_branches(self));
    PC_TRY(count_fall_throughs(self));
    return pc_code_counts_index(self->into);
}

struct profconv_error *profconv_count_code(const struct profconv_session *session,
                                           const struct profconv_binary *binary,
                                           const struct profconv_profile *counts,
                                           const struct profconv_recording_options *options,
                                           struct profconv_profile **ret)
{
    PC_CLEANUP(pc_binary_counts_deinit) struct pc_binary_counts own = {0};
    PC_TRY(pc_counts_of_binary(session, counts, binary, options, &own));
    if (pc_form_has_contexts(own.counts->form))
        return pc_error_in_file(pc_error(UNSUPPORTED,
                                         "counts in contexts are cut at each inlined call; convert "
                                         "the recording itself"),
                                counts->name);

    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(counts->name, &profile));
    PC_TRY(pc_code_counts_create(&profile->code_counts));
    PC_CLEANUP(counting_deinit) struct counting self = {
        .session = session,
        .binary = binary,
        .counts = own.counts,
        .input = counts->name,
        .base = own.base,
        .into = profile->code_counts,
    };
    PC_TRY(pc_error_in_file(count_all(&self, binary), profconv_binary_path(binary)));
    if (self.into->has_saturated)
        pc_warn_of_saturation(session, counts->name);
    *ret = pc_take(&profile);
    return NULL;
}
