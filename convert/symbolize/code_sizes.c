/* Sizes lie in a tree that runs from each function outward, through those it was inlined into. */
#include "symbolize/code_sizes.h"

#include "symbolize/generator.h"

struct size {
    uint64_t bytes; /* unless measured, those of `first_inliner` */
    pc_context first_inliner;
    bool is_measured;
};

struct pc_code_sizes {
    struct pc_names names;
    pc_name *name_ids; /* for each name of the profile */
    /* A key's `caller` is the frame inside, and its `call_site` is in the key's own function. */
    struct pc_contexts tree;
    PC_VECTOR(struct size) sizes;
};

void pc_code_sizes_destroy(struct pc_code_sizes *sizes)
{
    if (!sizes)
        return;
    pc_names_deinit(&sizes->names);
    free(sizes->name_ids);
    pc_contexts_deinit(&sizes->tree);
    free(sizes->sizes.items);
    free(sizes);
}

/* The frames of a scope or a probe instance, as a list that runs outward. */
struct copy {
    uint64_t key; /* the scope, or the instance's index */
    pc_name name;
    uint32_t inliner; /* an index plus one; 0: none */
    struct profconv_location call_site;
    uint64_t bytes;
    bool is_measured;
};
PC_DEFINE_TABLE(copies, struct copy, pc_hash_u64, PC_SAME_VALUE);

struct job {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct pc_binary_function *const *functions;
    size_t function_count;
    struct pc_code_sizes *sizes;
};

static struct profconv_error *add_copies(struct pc_code_sizes *sizes, const struct copies *copies)
{
    for (size_t i = 0; i < copies->count; i++) {
        const struct copy *copy = &copies->items[i];
        struct pc_context_key key = {.name = copy->name};
        pc_context node = PC_NO_CONTEXT;
        if (!copy->is_measured)
            continue;
        PC_TRY(pc_context_intern(&sizes->tree, key, &node));
        while (copy->inliner) {
            key = (struct pc_context_key){.caller = node, .call_site = copy->call_site};
            copy = &copies->items[copy->inliner - 1];
            key.name = copy->name;
            PC_TRY(pc_context_intern(&sizes->tree, key, &node));
        }
        PC_TRY(pc_vector_append(&sizes->sizes, NULL, sizes->tree.count + 1 - sizes->sizes.count));
        sizes->sizes.items[node].bytes += copies->items[i].bytes;
        sizes->sizes.items[node].is_measured = true;
    }
    return NULL;
}

/* With probes, a call's discriminator holds the index of its probe. */
static struct profconv_location call_site_of(const struct job *job, const struct pc_scope *scope)
{
    if (!pc_binary_layout(job->binary)->uses_probes)
        return pc_call_site(job->session, job->binary, scope->caller, scope->call_site);
    return (struct profconv_location){pc_probe_index(scope->call_site.discriminator), 0};
}

/* *ret is an index plus one. */
static struct profconv_error *intern_scope(const struct job *job, struct copies *copies,
                                           const struct pc_scope *scope, uint32_t *ret)
{
    struct copy *copy = copies_find(copies, (uintptr_t)scope);
    if (!copy) {
        struct copy added = {.key = (uintptr_t)scope};
        if (scope->caller) {
            PC_TRY(intern_scope(job, copies, scope->caller, &added.inliner));
            added.call_site = call_site_of(job, scope);
        }
        PC_TRY(pc_names_intern(&job->sizes->names, scope->name, &added.name));
        PC_TRY(copies_add(copies, added.key, &copy));
        *copy = added;
    }
    *ret = (uint32_t)(copy - copies->items) + 1;
    return NULL;
}

static struct profconv_error *measure_code(const struct job *job)
{
    PC_CLEANUP(pc_coverage_deinit) struct pc_coverage coverage = {0};
    PC_CLEANUP(copies_deinit) struct copies copies = {0};
    PC_FREED struct pc_runs runs = {0};
    PC_TRY(pc_cover_functions(&coverage, job->functions, job->function_count));
    PC_TRY(pc_coverage_cut(&coverage));
    PC_TRY(pc_coverage_runs(job->session, job->binary, &coverage, &runs));
    for (size_t i = 0; i < runs.count; i++) {
        uint32_t copy = 0;
        PC_TRY(intern_scope(job, &copies, runs.items[i].scope, &copy));
        copies.items[copy - 1].bytes += runs.items[i].bytes;
        copies.items[copy - 1].is_measured = true;
    }
    return add_copies(job->sizes, &copies);
}

/* For each descriptor, the top-level instance that counts, plus one. A function in several parts
 * has several, of which LLVM heeds the last. */
static struct profconv_error *choose_records(const struct job *job, const struct pc_probes *probes,
                                             size_t *records)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map measured = {0};
    struct pc_map_entry *entry = NULL;
    for (size_t i = 0; i < job->function_count; i++) {
        struct pc_text name = job->functions[i]->name;
        PC_TRY(pc_map_insert(&measured, profconv_guid(name.bytes, name.length), &entry));
    }
    for (uint32_t i = 0; i < probes->instances.count; i++) {
        if (probes->instances.items[i].caller == PC_NOT_INLINED &&
            pc_map_find(&measured, pc_instance_descriptor(probes, i)->key))
            records[probes->instances.items[i].descriptor] = (size_t)i + 1;
    }
    return NULL;
}

/* An inlinee that left probes but no instructions is known to cost nothing. */
static struct profconv_error *measure_vanished_code(const struct job *job,
                                                    const struct pc_probes *probes)
{
    PC_CLEANUP(copies_deinit) struct copies copies = {0};
    PC_FREED pc_name *names = NULL;
    PC_FREED size_t *records = NULL;
    PC_TRY(pc_new(&names, probes->descriptors.count));
    PC_TRY(pc_new(&records, probes->descriptors.count));
    PC_TRY(choose_records(job, probes, records));
    for (size_t i = 0; i < probes->descriptors.count; i++)
        PC_TRY(pc_names_intern(&job->sizes->names, probes->descriptors.items[i].name, &names[i]));

    bool record_counts = false;
    for (size_t i = 0; i < probes->instances.count; i++) {
        const struct pc_probe_instance *instance = &probes->instances.items[i];
        struct copy *copy = NULL;
        PC_TRY(copies_add(&copies, i, &copy));
        if (instance->caller == PC_NOT_INLINED)
            record_counts = records[instance->descriptor] == i + 1;
        else
            copy->inliner = instance->caller + 1;
        copy->name = names[instance->descriptor];
        copy->call_site.line = instance->call_site;
        copy->is_measured = record_counts && instance->probe_count > 0;
    }
    return add_copies(job->sizes, &copies);
}

/* Gives each node that was not measured the size of its first inliner, in LLVM's order. */
static void fill_gaps(struct pc_code_sizes *sizes)
{
    for (pc_context id = (pc_context)sizes->tree.count; id != PC_NO_CONTEXT; id--) {
        struct pc_context_key key = pc_context_node(&sizes->tree, id)->key;
        struct size *inner = &sizes->sizes.items[key.caller];
        if (inner->is_measured)
            continue;
        if (inner->first_inliner == PC_NO_CONTEXT ||
            pc_sibling_order(&sizes->names, key) <
                pc_sibling_order(&sizes->names,
                                 pc_context_node(&sizes->tree, inner->first_inliner)->key)) {
            inner->first_inliner = id;
            inner->bytes = sizes->sizes.items[id].bytes;
        }
    }
}

static struct profconv_error *find_named_functions(const struct job *job,
                                                   const struct pc_samples *samples,
                                                   struct pc_sampled *sampled)
{
    const struct pc_binary_function *const *functions = NULL;
    size_t count = 0;
    PC_FREED bool *is_in_context = NULL;
    PC_TRY(pc_binary_functions(job->session, job->binary, &functions, &count));
    PC_TRY(pc_new(&is_in_context, pc_names_count(&samples->names)));
    for (size_t i = 0; i < samples->contexts.count; i++)
        is_in_context[samples->contexts.items[i].key.name] = true;
    for (size_t i = 0; i < count; i++) {
        pc_name name = 0;
        if (pc_names_find(&samples->names, functions[i]->name, &name) && is_in_context[name])
            PC_TRY(pc_vector_push(&sampled->functions, functions[i]));
    }
    return NULL;
}

struct profconv_error *pc_code_sizes_create(const struct profconv_session *session,
                                            const struct profconv_binary *binary,
                                            const struct pc_address_counts *counts,
                                            const struct profconv_recording_options *options,
                                            const struct pc_samples *samples,
                                            struct pc_code_sizes **ret)
{
    PC_OWNED(code_sizes) struct pc_code_sizes *sizes = NULL;
    PC_CLEANUP(pc_sampled_deinit) struct pc_sampled sampled = {0};
    PC_TRY(pc_new(&sizes, 1));
    PC_TRY(pc_vector_append(&sizes->sizes, NULL, 1));
    PC_TRY(pc_names_import_all(&sizes->names, &samples->names, &sizes->name_ids));

    struct job job = {.session = session, .binary = binary, .sizes = sizes};
    if (counts)
        PC_TRY(pc_sampled_collect(session, binary, counts, pc_address_base(binary, options),
                                  &sampled));
    else
        PC_TRY(find_named_functions(&job, samples, &sampled));
    job.functions = sampled.functions.items;
    job.function_count = sampled.functions.count;
    PC_TRY(measure_code(&job));
    if (pc_binary_layout(binary)->uses_probes && job.function_count) {
        PC_CLEANUP(pc_probes_deinit) struct pc_probes probes = {0};
        PC_TRY(pc_probes_decode(session, binary, job.functions, job.function_count, &probes));
        PC_TRY(measure_vanished_code(&job, &probes));
    }
    fill_gaps(sizes);
    *ret = pc_take(&sizes);
    return NULL;
}

uint64_t pc_code_size(const struct pc_code_sizes *sizes, const struct pc_frame *frames,
                      size_t count)
{
    const struct size *best = &sizes->sizes.items[PC_NO_CONTEXT];
    struct pc_context_key key = {0};
    for (size_t i = count; i-- > 0;) {
        key.name = sizes->name_ids[frames[i].name];
        if (key.caller != PC_NO_CONTEXT)
            key.call_site = frames[i].location;
        const struct pc_context_node *node = pc_contexts_find(&sizes->tree, key);
        if (!node)
            break;
        key.caller = (pc_context)(node - sizes->tree.items) + 1;
        const struct size *size = &sizes->sizes.items[key.caller];
        if (size->is_measured || !best->is_measured)
            best = size;
    }
    return best->bytes;
}
