/* Filling a sample profile on several workers. */
#include "model/samples_builder.h"

struct profconv_error *pc_samples_builder_init(struct pc_samples_builder *builder,
                                               const struct profconv_session *session,
                                               struct pc_samples *samples)
{
    *builder = (struct pc_samples_builder){.session = session, .samples = samples};
    PC_TRY(pc_new(&builder->workers, pc_worker_count(session)));
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        builder->workers[i].adder = pc_absorbing_adder(&builder->workers[i].arena);
    /* The calling thread carries on where the profile's arena stands, so that a long series of
     * small merges does not start a block each. */
    builder->workers[0].arena = samples->arena;
    samples->arena = (struct pc_arena){0};
    return NULL;
}

void pc_samples_builder_deinit(struct pc_samples_builder *builder)
{
    free(builder->repeats.items);
    if (!builder->workers)
        return;
    struct pc_samples *samples = builder->samples;
    samples->arena = builder->workers[0].arena;
    for (unsigned i = 0; i < pc_worker_count(builder->session); i++) {
        samples->abandoned_bytes += builder->workers[i].adder.abandoned_bytes;
        if (i > 0) {
            samples->abandoned_bytes += builder->workers[i].arena.room;
            pc_arena_adopt(&samples->arena, &builder->workers[i].arena);
        }
    }
    free(builder->workers);
}

struct profconv_error *pc_samples_builder_put(struct pc_samples_builder *builder, pc_context key,
                                              const struct profconv_function *function)
{
    struct pc_samples *samples = builder->samples;
    struct profconv_function named = *function;
    named.name = pc_context_node(&samples->contexts, key)->key.name;
    if (pc_top_levels_find(&samples->functions, key)) {
        named.location.line = key;
        return pc_vector_push(&builder->repeats, named);
    }
    struct pc_top_level *entry = NULL;
    PC_TRY(pc_top_levels_add(&samples->functions, key, &entry));
    entry->function = named;
    return NULL;
}

struct pc_sum_losses pc_samples_builder_losses(const struct pc_samples_builder *builder)
{
    struct pc_sum_losses losses = {0};
    for (unsigned i = 0; i < pc_worker_count(builder->session); i++)
        pc_sum_losses_add(&losses, builder->workers[i].adder.losses);
    return losses;
}

/* The repeats are first summed among themselves, as if they were inlinees of one function. */
static struct profconv_error *add_repeats(struct pc_samples_builder *builder)
{
    if (builder->repeats.count > UINT32_MAX)
        return pc_error(LIMIT, "more than 2^32 functions are repeated");
    struct pc_adder *adder = &builder->workers[0].adder;
    struct profconv_function all = {.inlinees = builder->repeats.items,
                                    .inlinee_count = (uint32_t)builder->repeats.count};
    PC_TRY(pc_adder_normalize(adder, &all));
    for (uint32_t i = 0; i < all.inlinee_count; i++) {
        struct profconv_function *first = NULL;
        PC_TRY(pc_samples_function(builder->samples, all.inlinees[i].location.line, &first));
        PC_TRY(pc_adder_add(adder, first, &all.inlinees[i]));
    }
    return NULL;
}

struct profconv_error *pc_samples_builder_finish(struct pc_samples_builder *builder,
                                                 const char *input)
{
    PC_TRY(add_repeats(builder));
    pc_warn_of_sum_losses(builder->session, &builder->samples->names,
                          pc_samples_builder_losses(builder), input);
    return NULL;
}
