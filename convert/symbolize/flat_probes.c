/* Probe profiles without contexts. A function's instances are nested as its profile is, so they are
 * copied as they lie, and only repeats are added up. */
#include "model/samples/function_sum.h"
#include "symbolize/generator.h"

struct job {
    struct pc_generator *generator;
    struct pc_adder adder;
    struct pc_disjoint_ranges code;
    uint32_t *parts; /* for each probe, the part of `code` that holds it plus one, or 0 */
    PC_VECTOR(struct pc_keyed) calls; /* sampled branches, in order of instance and probe index */
    size_t next_call;
    uint32_t next_instance;
    PC_VECTOR(struct profconv_function) inlinees; /* of the instances that are being built */
};

static void job_deinit(struct job *job)
{
    pc_disjoint_ranges_deinit(&job->code);
    free(job->parts);
    free(job->calls.items);
    free(job->inlinees.items);
}

static struct profconv_error *find_parts(struct job *job)
{
    const struct pc_probes *probes = &job->generator->probes;
    PC_TRY(pc_cut_sampled_code(job->generator, &job->code));
    PC_TRY(pc_new(&job->parts, probes->probes.count));
    const struct pc_counted_range *parts = job->code.parts.items;
    for (uint32_t rank = 0, i = 0; rank < probes->by_address.count; rank++) {
        struct pc_keyed probe = probes->by_address.items[rank];
        while (i < job->code.parts.count && parts[i].end <= probe.key)
            i++;
        if (i < job->code.parts.count && parts[i].start <= probe.key)
            job->parts[probe.value] = i + 1;
    }
    return NULL;
}

static struct profconv_error *list_calls(struct job *job)
{
    const struct pc_generator *generator = job->generator;
    const struct pc_sampled_pairs *branches = &generator->sampled.branches.distinct;
    for (size_t i = 0; i < branches->count; i++) {
        if (generator->callees[i] == PC_NO_NAME)
            continue;
        const struct pc_probe *probe =
            pc_call_probe_at(&generator->probes, branches->items[i].key.from);
        if (probe)
            PC_TRY(pc_vector_push(&job->calls,
                                  {(uint64_t)probe->instance << 32 | probe->location.line, i}));
    }
    return pc_sort_keyed(job->calls.items, job->calls.count);
}

/* Every call target needs a line, and the function has room for those. */
static struct profconv_error *add_calls(struct job *job, uint32_t count,
                                        struct profconv_function *function)
{
    const struct pc_generator *generator = job->generator;
    struct pc_calls calls = {.target_count = count};
    PC_TRY(pc_arena_new(job->adder.arena, &calls.targets, count));
    for (uint32_t i = 0; i < count; i++) {
        struct pc_keyed call = job->calls.items[job->next_call++];
        struct profconv_location site = {(uint32_t)call.key, 0};
        calls.targets[i] = (struct pc_call_target){
            site, generator->sampled.branches.distinct.items[call.value].count,
            generator->callees[call.value]};
        function->lines[function->line_count++].location = site;
    }
    return pc_function_set_calls(job->adder.arena, function, calls);
}

static struct profconv_error *add_lines(struct job *job, uint32_t index,
                                        struct profconv_function *function)
{
    const struct pc_probes *probes = &job->generator->probes;
    const struct pc_probe_instance *instance = &probes->instances.items[index];
    uint32_t call_count = 0;
    while (job->next_call + call_count < job->calls.count &&
           job->calls.items[job->next_call + call_count].key >> 32 == index)
        call_count++;
    PC_TRY(pc_arena_new(job->adder.arena, &function->lines,
                        (size_t)instance->probe_count + call_count));

    uint64_t head = 0;
    for (uint32_t i = instance->first_probe; i < instance->first_probe + instance->probe_count;
         i++) {
        if (job->parts[i] == 0)
            continue;
        struct pc_line line = {probes->probes.items[i].location,
                               job->code.parts.items[job->parts[i] - 1].count};
        function->lines[function->line_count++] = line;
        pc_add_count(&function->total, line.count);
        if (line.location.line == PC_ENTRY_PROBE && !pc_has_call_site(instance))
            pc_add_count(&head, line.count);
    }
    PC_TRY(pc_function_set_head(job->adder.arena, function, head));
    return call_count ? add_calls(job, call_count, function) : NULL;
}

static struct profconv_error *add_top_level(struct job *job,
                                            const struct profconv_function *function)
{
    struct pc_samples *samples = job->generator->samples;
    pc_context context = PC_NO_CONTEXT;
    struct profconv_function *sum = NULL;
    size_t before = samples->functions.count;
    PC_TRY(pc_context_intern(&samples->contexts, (struct pc_context_key){.name = function->name},
                             &context));
    PC_TRY(pc_samples_function(samples, context, &sum));
    if (samples->functions.count == before)
        return pc_adder_accumulate(&job->adder, sum, function);
    *sum = *function;
    return NULL;
}

/* Takes the next instance and all that are inside it. */
static struct profconv_error *add_instance(struct job *job)
{
    const struct pc_probes *probes = &job->generator->probes;
    uint32_t index = job->next_instance++;
    const struct pc_probe_instance *instance = &probes->instances.items[index];
    struct profconv_function function = {.location.line = instance->call_site,
                                         .checksum =
                                             pc_instance_descriptor(probes, index)->checksum};
    PC_TRY(add_lines(job, index, &function));

    size_t first = job->inlinees.count;
    while (job->next_instance < probes->instances.count &&
           probes->instances.items[job->next_instance].caller == index)
        PC_TRY(add_instance(job));
    function.inlinee_count = (uint32_t)(job->inlinees.count - first);
    job->inlinees.count = first;
    if (function.inlinee_count)
        PC_TRY(pc_arena_copy(job->adder.arena, &function.inlinees, job->inlinees.items + first,
                             function.inlinee_count));
    else if (function.line_count == 0)
        return NULL;
    for (uint32_t i = 0; i < function.inlinee_count; i++)
        pc_add_count(&function.total, function.inlinees[i].total);

    PC_TRY(pc_instance_name(job->generator, index, &function.name));
    PC_TRY(pc_adder_normalize(&job->adder, &function));
    return pc_has_call_site(instance) ? pc_vector_append(&job->inlinees, &function, 1)
                                      : add_top_level(job, &function);
}

struct profconv_error *pc_generate_flat_probes(struct pc_generator *generator)
{
    struct pc_samples *samples = generator->samples;
    PC_CLEANUP(job_deinit) struct job job = {generator,
                                             .adder = pc_absorbing_adder(&samples->arena)};
    PC_TRY(find_parts(&job));
    PC_TRY(list_calls(&job));
    pc_free_owned(&generator->probes.by_address.items); /* which makes room for the profile */
    while (job.next_instance < generator->probes.instances.count)
        PC_TRY(add_instance(&job));
    for (size_t i = 0; i < samples->functions.count; i++)
        PC_TRY(pc_adder_settle(&job.adder, &samples->functions.items[i].function));
    return NULL;
}
