/* Merging one sample profile into another. */
#include "model/samples/filler.h"
#include "support/base/workers.h"

/* Less waste than this is not worth a copy of the profile. */
enum { TOLERATED_WASTE = 1 << 20 };

struct merge {
    struct pc_samples_filler *filler;
    const struct pc_samples *from;
    uint32_t *indexes; /* for each function of `from`, its index in the result */
    size_t old_count;  /* functions from this index on are new */
};

static struct profconv_error *check_trait(bool ours, bool theirs, const char *with,
                                          const char *without, const char *remedy)
{
    if (ours == theirs)
        return NULL;
    return pc_error(MISMATCH, "this one %s, and the other %s; %s", theirs ? with : without,
                    ours ? with : without, remedy);
}

static struct profconv_error *check_compatible(const struct pc_samples *into,
                                               const struct pc_samples *from)
{
    PC_TRY(check_trait(into->is_probe_based, from->is_probe_based, "is probe-based",
                       "is line-based", "merge profiles of builds with the same flags"));
    PC_TRY(check_trait(into->has_contexts, from->has_contexts, "has calling contexts",
                       "has no contexts", "first nest the contexts with `transform.layout`=nest"));
    if (!into->flow_sensitivity_is_known || !from->flow_sensitivity_is_known)
        return NULL;
    return check_trait(into->is_flow_sensitive, from->is_flow_sensitive,
                       "has flow-sensitive discriminators", "has plain discriminators",
                       "merge profiles of builds with the same flags");
}

/* A profile without functions says nothing about the other. */
static void merge_flags(struct pc_samples *into, const struct pc_samples *from)
{
    if (into->functions.count == 0) {
        into->has_contexts = from->has_contexts;
        into->is_probe_based = from->is_probe_based;
        into->is_pre_inlined = into->is_flow_sensitive = into->flow_sensitivity_is_known = false;
    } else if (from->functions.count == 0) {
        return;
    }
    into->is_pre_inlined |= from->is_pre_inlined;
    into->is_flow_sensitive |= from->is_flow_sensitive;
    into->flow_sensitivity_is_known |= from->flow_sensitivity_is_known;
    pc_releases_widen(&into->gcc_makers, from->gcc_makers);
    into->is_from_gcc_file |= from->is_from_gcc_file;
    into->is_partial |= from->is_partial;
    into->guids_have_unique_suffixes |= from->guids_have_unique_suffixes;
}

static struct profconv_error *index_functions(struct merge *merge, const pc_name *name_ids)
{
    struct pc_samples *into = merge->filler->samples;
    PC_FREED pc_context *context_ids = NULL;
    PC_TRY(pc_contexts_import_all(&into->contexts, &merge->from->contexts, name_ids, &context_ids));
    for (size_t i = 0; i < merge->from->functions.count; i++) {
        struct pc_top_level *entry = NULL;
        pc_context key = context_ids[merge->from->functions.items[i].key];
        PC_TRY(pc_top_levels_insert(&into->functions, key, &entry));
        merge->indexes[i] = (uint32_t)(entry - into->functions.items);
    }
    return NULL;
}

static struct profconv_error *add_functions(void *data, unsigned worker, size_t first, size_t end)
{
    const struct merge *merge = data;
    struct pc_adder *adder = &merge->filler->workers[worker].adder;
    struct pc_unpacker *unpacker = &merge->filler->workers[worker].unpacker;
    for (size_t i = first; i < end; i++) {
        const struct profconv_function *from = NULL;
        PC_TRY(pc_unpack_function(unpacker, merge->from, &merge->from->functions.items[i], &from));
        struct profconv_function *into =
            &merge->filler->samples->functions.items[merge->indexes[i]].function;
        PC_TRY(merge->indexes[i] < merge->old_count ? pc_adder_add(adder, into, from)
                                                    : pc_adder_copy(adder, from, into));
    }
    return NULL;
}

static struct profconv_error *merge_functions(const struct profconv_session *session,
                                              struct pc_samples *into,
                                              const struct pc_samples *from, uint64_t weight)
{
    PC_SAMPLES_FILLER(filler);
    PC_FREED pc_name *name_ids = NULL;
    PC_FREED uint32_t *indexes = NULL;
    PC_TRY(pc_samples_filler_init(&filler, session, into));
    if (pc_samples_names(from) != &into->names)
        PC_TRY(pc_names_import_all(&into->names, &from->names, &name_ids));
    PC_TRY(pc_new(&indexes, from->functions.count));
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        filler.workers[i].adder = (struct pc_adder){
            .arena = &filler.workers[i].arena, .weight = weight, .name_ids = name_ids};

    struct merge merge = {&filler, from, indexes, into->functions.count};
    PC_TRY(index_functions(&merge, name_ids));
    PC_TRY(pc_for_each_batch(session, from->functions.count, add_functions, &merge));

    struct pc_sum_losses losses = pc_samples_filler_losses(&filler);
    losses.saturated &= !into->has_saturated;
    into->has_saturated |= losses.saturated;
    pc_warn_of_sum_losses(session, &into->names, losses, from->file);
    return NULL;
}

/* Moves all functions to a new arena once half of the old one is waste. */
static struct profconv_error *reclaim_waste(struct pc_samples *samples)
{
    if (samples->abandoned_bytes < pc_max(samples->arena.reserved / 2, TOLERATED_WASTE))
        return NULL;
    PC_CLEANUP(pc_arena_deinit) struct pc_arena old = samples->arena;
    samples->arena = (struct pc_arena){0};
    samples->abandoned_bytes = 0;
    struct pc_adder copier = {.arena = &samples->arena, .weight = 1};
    for (size_t i = 0; i < samples->functions.count; i++) {
        struct profconv_function *function = &samples->functions.items[i].function;
        PC_TRY(pc_adder_copy(&copier, function, function));
    }
    return NULL;
}

struct profconv_error *pc_samples_merge(const struct profconv_session *session,
                                        struct pc_samples *into, const struct pc_samples *from,
                                        uint64_t weight)
{
    if (into->functions.count && from->functions.count)
        PC_TRY(check_compatible(into, from));
    merge_flags(into, from);
    into->has_saturated_unheard |= from->has_saturated_unheard;
    into->is_estimate |= from->is_estimate;
    free(pc_take(&into->stored_summary));
    PC_FREED pc_name *symbol_ids = NULL;
    PC_TRY(pc_names_import_all(&into->symbol_list, &from->symbol_list, &symbol_ids));
    PC_TRY(merge_functions(session, into, from, weight));
    return reclaim_waste(into);
}
