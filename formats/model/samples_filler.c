/* Filling a sample profile on several workers. */
#include "model/samples_filler.h"

enum { CROWD = 2048 };

struct profconv_error *pc_samples_filler_init(struct pc_samples_filler *filler,
                                              const struct profconv_session *session,
                                              struct pc_samples *samples)
{
    *filler = (struct pc_samples_filler){.session = session, .samples = samples};
    PC_TRY(pc_new(&filler->workers, pc_worker_count(session)));
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        filler->workers[i].adder = pc_absorbing_adder(&filler->workers[i].arena);
    /* The calling thread carries on where the profile's arena stands, so that a long series of
     * small merges does not start a block each. */
    filler->workers[0].arena = samples->arena;
    samples->arena = (struct pc_arena){0};
    return NULL;
}

void pc_samples_filler_deinit(struct pc_samples_filler *filler)
{
    pc_map_deinit(&filler->crowded);
    free(filler->repeats.items);
    if (!filler->workers)
        return;
    struct pc_samples *samples = filler->samples;
    samples->arena = filler->workers[0].arena;
    for (unsigned i = 0; i < pc_worker_count(filler->session); i++) {
        samples->abandoned_bytes += filler->workers[i].adder.abandoned_bytes;
        if (i > 0) {
            samples->abandoned_bytes += filler->workers[i].arena.room;
            pc_arena_adopt(&samples->arena, &filler->workers[i].arena);
        }
    }
    free(filler->workers);
}

static struct profconv_error *add_repeat(struct pc_samples_filler *filler, struct pc_adder *adder,
                                         struct pc_top_level *sum,
                                         const struct profconv_function *function)
{
    if (!pc_map_find(&filler->crowded, sum->key)) {
        struct pc_map_entry *mark = NULL;
        adder->shifted_entries = 0;
        PC_TRY(pc_adder_add(adder, &sum->function, function));
        return adder->shifted_entries > CROWD ? pc_map_add(&filler->crowded, sum->key, &mark)
                                              : NULL;
    }
    if (!pc_adder_admits(adder, &sum->function, function))
        return NULL;
    struct profconv_function repeat;
    PC_TRY(pc_adder_copy(adder, function, &repeat));
    repeat.name = sum->function.name;
    repeat.location = (struct profconv_location){.line = sum->key};
    return pc_vector_push(&filler->repeats, repeat);
}

struct profconv_error *pc_samples_filler_put_named(struct pc_samples_filler *filler,
                                                   unsigned worker, pc_context key, pc_name name,
                                                   const struct profconv_function *function)
{
    struct pc_samples *samples = filler->samples;
    struct pc_adder *adder = &filler->workers[worker].adder;
    struct pc_top_level *entry = pc_top_levels_find(&samples->functions, key);
    if (entry)
        return add_repeat(filler, adder, entry, function);
    PC_TRY(pc_top_levels_add(&samples->functions, key, &entry));
    PC_TRY(pc_adder_copy(adder, function, &entry->function));
    entry->function.name = name;
    entry->function.location = (struct profconv_location){0};
    return NULL;
}

struct profconv_error *pc_samples_filler_put(struct pc_samples_filler *filler, unsigned worker,
                                             pc_context key,
                                             const struct profconv_function *function)
{
    pc_name name = pc_context_node(&filler->samples->contexts, key)->key.name;
    return pc_samples_filler_put_named(filler, worker, key, name, function);
}

struct pc_sum_losses pc_samples_filler_losses(const struct pc_samples_filler *filler)
{
    struct pc_sum_losses losses = {0};
    for (unsigned i = 0; i < pc_worker_count(filler->session); i++)
        pc_sum_losses_add(&losses, filler->workers[i].adder.losses);
    return losses;
}

/* The repeats are first summed among themselves, as if they were inlinees of one function. */
static struct profconv_error *add_repeats(struct pc_samples_filler *filler)
{
    if (filler->repeats.count > UINT32_MAX)
        return pc_error(LIMIT, "more than 2^32 functions are repeated");
    struct pc_adder *adder = &filler->workers[0].adder;
    struct profconv_function all = {.inlinees = filler->repeats.items,
                                    .inlinee_count = (uint32_t)filler->repeats.count};
    PC_TRY(pc_adder_normalize(adder, &all));
    for (uint32_t i = 0; i < all.inlinee_count; i++) {
        struct profconv_function *first = NULL;
        PC_TRY(pc_samples_function(filler->samples, all.inlinees[i].location.line, &first));
        PC_TRY(pc_adder_add(adder, first, &all.inlinees[i]));
    }
    return NULL;
}

struct profconv_error *pc_samples_filler_finish(struct pc_samples_filler *filler, const char *input)
{
    if (input)
        PC_TRY(pc_copy_string(input, &filler->samples->file));
    PC_TRY(add_repeats(filler));
    pc_warn_of_sum_losses(filler->session, &filler->samples->names,
                          pc_samples_filler_losses(filler), input);
    return NULL;
}
