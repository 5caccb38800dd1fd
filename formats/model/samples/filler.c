/* Filling a sample profile on several workers. */
#include "model/samples/filler.h"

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
    if (!filler->workers)
        return;
    struct pc_samples *samples = filler->samples;
    samples->arena = filler->workers[0].arena;
    for (unsigned i = 0; i < pc_worker_count(filler->session); i++) {
        samples->abandoned_bytes += filler->workers[i].adder.abandoned_bytes;
        pc_unpacker_deinit(&filler->workers[i].unpacker);
        if (i > 0) {
            samples->abandoned_bytes += filler->workers[i].arena.room;
            pc_arena_adopt(&samples->arena, &filler->workers[i].arena);
        }
    }
    free(filler->workers);
}

struct profconv_error *pc_samples_filler_put_named(struct pc_samples_filler *filler,
                                                   unsigned worker, pc_context key, pc_name name,
                                                   const struct profconv_function *function)
{
    struct pc_samples *samples = filler->samples;
    struct pc_adder *adder = &filler->workers[worker].adder;
    struct pc_top_level *entry = pc_top_levels_find(&samples->functions, key);
    if (entry)
        return pc_adder_accumulate(adder, &entry->function, function);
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

struct profconv_error *pc_samples_filler_finish(struct pc_samples_filler *filler, const char *input)
{
    if (input)
        PC_TRY(pc_copy_string(input, &filler->samples->file));
    struct pc_top_levels *functions = &filler->samples->functions;
    for (size_t i = 0; i < functions->count; i++)
        PC_TRY(pc_adder_settle(&filler->workers[0].adder, &functions->items[i].function));
    pc_warn_of_sum_losses(filler->session, &filler->samples->names,
                          pc_samples_filler_losses(filler), input);
    return NULL;
}
