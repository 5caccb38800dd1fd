/* Each copy of a function's code is measured under the functions that it was inlined into. A second
 * tree finds the copy for a context: it runs outward from each function, and stops where only one
 * copy is left. */
#include "symbolize/code_sizes.h"

#include "symbolize/generator.h"

struct size {
    uint64_t bytes : 63;
    uint64_t is_measured : 1;
};

struct outward_node {
    pc_context copy; /* that ends here, or else the first in LLVM's order that goes on from here */
    pc_context rest; /* the frame of `copy` that this node stands for, if it is the only copy */
    pc_context first_inliner;
    bool copy_ends_here;
    bool sizes_differ; /* among the copies that end here or go on from here */
};

struct pc_code_sizes {
    struct pc_names names;
    pc_name *name_ids;            /* for each name of the profile */
    struct pc_contexts copies;    /* without its index, once all are measured */
    PC_VECTOR(struct size) sizes; /* for each of `copies` */
    /* A key's `caller` is the frame inside, and its `call_site` is in the key's own function. */
    struct pc_contexts outward;
    PC_VECTOR(struct outward_node) nodes; /* for each of `outward` */
};

void pc_code_sizes_destroy(struct pc_code_sizes *sizes)
{
    if (!sizes)
        return;
    pc_names_deinit(&sizes->names);
    free(sizes->name_ids);
    pc_contexts_deinit(&sizes->copies);
    free(sizes->sizes.items);
    pc_contexts_deinit(&sizes->outward);
    free(sizes->nodes.items);
    free(sizes);
}

struct job {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    struct pc_sampled sampled;
    struct pc_probes probes;
    struct pc_map scopes; /* the copy of each */
    struct pc_code_sizes *sizes;
};

static void job_deinit(struct job *job)
{
    pc_sampled_deinit(&job->sampled);
    pc_probes_deinit(&job->probes);
    pc_map_deinit(&job->scopes);
    pc_code_sizes_destroy(job->sizes);
}

static struct profconv_error *add_bytes(struct pc_code_sizes *sizes, pc_context copy,
                                        uint64_t bytes)
{
    PC_TRY(pc_vector_extend_to(&sizes->sizes, sizes->copies.count + 1));
    sizes->sizes.items[copy] =
        (struct size){(sizes->sizes.items[copy].bytes + bytes) & INT64_MAX, true};
    return NULL;
}

static struct profconv_location call_site_of(const struct job *job, const struct pc_scope *scope)
{
    if (pc_binary_layout(job->binary)->uses_probes)
        return (struct profconv_location){pc_probe_index(scope->call_site.discriminator), 0};
    return pc_call_site(job->session, job->binary, scope->caller, scope->call_site);
}

static struct profconv_error *intern_scope(struct job *job, const struct pc_scope *scope,
                                           pc_context *ret)
{
    struct pc_map_entry *known = pc_map_find(&job->scopes, (uintptr_t)scope);
    if (known) {
        *ret = (pc_context)known->value;
        return NULL;
    }
    struct pc_context_key key = {0};
    if (scope->caller) {
        PC_TRY(intern_scope(job, scope->caller, &key.caller));
        key.call_site = call_site_of(job, scope);
    }
    PC_TRY(pc_names_intern(&job->sizes->names, pc_source_function_name(job->session, scope->name),
                           &key.name));
    PC_TRY(pc_context_intern(&job->sizes->copies, key, ret));
    PC_TRY(pc_map_add(&job->scopes, (uintptr_t)scope, &known));
    known->value = *ret;
    return NULL;
}

static struct profconv_error *add_runs(void *data, const struct pc_runs *runs)
{
    struct job *job = data;
    pc_context copy = PC_NO_CONTEXT;
    for (size_t i = 0; i < runs->count; i++) {
        if (i == 0 || runs->items[i].scope != runs->items[i - 1].scope)
            PC_TRY(intern_scope(job, runs->items[i].scope, &copy));
        PC_TRY(add_bytes(job->sizes, copy, runs->items[i].bytes));
    }
    return NULL;
}

static struct profconv_error *measure_code(struct job *job)
{
    PC_CLEANUP(pc_disjoint_ranges_deinit) struct pc_disjoint_ranges disjoint = {0};
    PC_TRY(pc_disjoint_ranges_add_functions(&disjoint, job->sampled.functions.items,
                                            job->sampled.functions.count));
    PC_TRY(pc_disjoint_ranges_cut(&disjoint));
    return pc_disjoint_ranges_visit(job->session, job->binary, &disjoint, add_runs, job);
}

/* For each descriptor, the top-level instance that counts, plus one. A function in several parts
 * has several, of which LLVM heeds the last. */
static struct profconv_error *choose_records(const struct job *job, size_t *records)
{
    const struct pc_probes *probes = &job->probes;
    PC_CLEANUP(pc_map_deinit) struct pc_map measured = {0};
    struct pc_map_entry *entry = NULL;
    for (size_t i = 0; i < job->sampled.functions.count; i++) {
        struct pc_text name = job->sampled.functions.items[i]->name;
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
static struct profconv_error *measure_vanished_code(const struct job *job)
{
    const struct pc_probes *probes = &job->probes;
    PC_FREED pc_name *names = NULL;
    PC_FREED size_t *records = NULL;
    PC_FREED pc_context *copies = NULL;
    PC_TRY(pc_new(&names, probes->descriptors.count));
    PC_TRY(pc_new(&records, probes->descriptors.count));
    PC_TRY(pc_new(&copies, probes->instances.count));
    PC_TRY(choose_records(job, records));
    for (size_t i = 0; i < probes->descriptors.count; i++)
        PC_TRY(pc_names_intern(&job->sizes->names, probes->descriptors.items[i].name, &names[i]));

    PC_TRY(pc_contexts_reserve(&job->sizes->copies, probes->instances.count));
    for (size_t i = 0; i < probes->instances.count; i++) {
        const struct pc_probe_instance *instance = &probes->instances.items[i];
        bool is_inlined = instance->caller != PC_NOT_INLINED;
        struct pc_context_key key = {is_inlined ? copies[instance->caller] : PC_NO_CONTEXT,
                                     {instance->call_site, 0},
                                     names[instance->descriptor]};
        if (is_inlined ? key.caller == PC_NO_CONTEXT : records[instance->descriptor] != i + 1)
            continue;
        PC_TRY(pc_context_intern(&job->sizes->copies, key, &copies[i]));
        if (instance->probe_count)
            PC_TRY(add_bytes(job->sizes, copies[i], 0));
    }
    return NULL;
}

/* Moves a copy from *node, which stands for its frame *frame, to the node for the next one out. */
static struct profconv_error *step_outward(struct pc_code_sizes *sizes, pc_context *node,
                                           pc_context *frame)
{
    struct pc_context_key key = {.caller = *node};
    if (*node != PC_NO_CONTEXT) {
        key.call_site = pc_context_node(&sizes->copies, *frame)->key.call_site;
        *frame = pc_context_node(&sizes->copies, *frame)->key.caller;
    }
    key.name = pc_context_node(&sizes->copies, *frame)->key.name;
    PC_TRY(pc_context_intern(&sizes->outward, key, node));
    return pc_vector_extend_to(&sizes->nodes, sizes->outward.count + 1);
}

static struct outward_node node_for(const struct pc_code_sizes *sizes, pc_context copy,
                                    pc_context frame)
{
    bool ends_here = pc_context_node(&sizes->copies, frame)->key.caller == PC_NO_CONTEXT;
    return (struct outward_node){copy, ends_here ? PC_NO_CONTEXT : frame,
                                 .copy_ends_here = ends_here};
}

static struct profconv_error *index_copy(struct pc_code_sizes *sizes, pc_context copy)
{
    for (pc_context node = PC_NO_CONTEXT, frame = copy;;) {
        PC_TRY(step_outward(sizes, &node, &frame));
        struct outward_node found = sizes->nodes.items[node];
        struct outward_node own = node_for(sizes, copy, frame);
        if (found.rest != PC_NO_CONTEXT) {
            /* The copy that was here is no longer alone. */
            pc_context next = node;
            PC_TRY(step_outward(sizes, &next, &found.rest));
            sizes->nodes.items[next] = node_for(sizes, found.copy, found.rest);
            sizes->nodes.items[node].rest = PC_NO_CONTEXT;
        }
        if (found.copy == PC_NO_CONTEXT || own.copy_ends_here) {
            sizes->nodes.items[node] = own;
            return NULL;
        }
    }
}

static uint64_t bytes_at(const struct pc_code_sizes *sizes, const struct outward_node *node)
{
    return sizes->sizes.items[node->copy].bytes;
}

static struct profconv_error *index_copies(struct pc_code_sizes *sizes)
{
    for (pc_context copy = 1; copy < sizes->sizes.count; copy++) {
        if (sizes->sizes.items[copy].is_measured)
            PC_TRY(index_copy(sizes, copy));
    }
    for (pc_context id = (pc_context)sizes->outward.count; id != PC_NO_CONTEXT; id--) {
        struct pc_context_key key = pc_context_node(&sizes->outward, id)->key;
        struct outward_node *inner = &sizes->nodes.items[key.caller];
        inner->sizes_differ |= sizes->nodes.items[id].sizes_differ ||
                               bytes_at(sizes, inner) != bytes_at(sizes, &sizes->nodes.items[id]);
        if (inner->copy_ends_here)
            continue;
        if (inner->first_inliner == PC_NO_CONTEXT ||
            pc_sibling_order(&sizes->names, key) <
                pc_sibling_order(&sizes->names,
                                 pc_context_node(&sizes->outward, inner->first_inliner)->key)) {
            inner->first_inliner = id;
            inner->copy = sizes->nodes.items[id].copy;
        }
    }
    return NULL;
}

static struct profconv_error *find_named_functions(struct job *job,
                                                   const struct pc_samples *samples)
{
    size_t count = 0;
    PC_FREED bool *is_in_context = NULL;
    const struct pc_binary_function *const *functions = pc_binary_functions(job->binary, &count);
    PC_TRY(pc_new(&is_in_context, pc_names_count(&samples->names)));
    for (size_t i = 0; i < samples->contexts.count; i++)
        is_in_context[samples->contexts.items[i].key.name] = true;
    for (size_t i = 0; i < count; i++) {
        pc_name name = 0;
        if (pc_names_find(&samples->names, functions[i]->name, &name) && is_in_context[name])
            PC_TRY(pc_vector_push(&job->sampled.functions, functions[i]));
    }
    return NULL;
}

/* Of the job's sampled functions. */
static struct profconv_error *measure(struct job *job, struct pc_code_sizes **ret)
{
    const struct pc_sampled *sampled = &job->sampled;
    PC_TRY(pc_new(&job->sizes, 1));
    PC_TRY(pc_vector_append(&job->sizes->sizes, NULL, 1));
    PC_TRY(pc_vector_append(&job->sizes->nodes, NULL, 1));
    PC_TRY(measure_code(job));
    pc_map_deinit(&job->scopes);
    if (pc_binary_layout(job->binary)->uses_probes && sampled->functions.count) {
        PC_TRY(pc_probes_decode(job->session, job->binary, sampled->functions.items,
                                sampled->functions.count, &job->probes));
        PC_TRY(measure_vanished_code(job));
    }
    /* The symbolizer is growing meanwhile, and can use this memory. */
    pc_probes_deinit(&job->probes);
    job->probes = (struct pc_probes){0};
    pc_free_owned(&job->sizes->copies.slots.items);
    PC_TRY(index_copies(job->sizes));
    *ret = pc_take(&job->sizes);
    return NULL;
}

struct profconv_error *pc_measure_sampled_code(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct pc_address_counts *counts,
                                               const struct profconv_recording_options *options,
                                               struct pc_code_sizes **ret)
{
    PC_CLEANUP(job_deinit) struct job job = {.session = session, .binary = binary};
    PC_TRY(pc_sampled_collect(binary, counts, pc_address_base(binary, options), &job.sampled));
    return measure(&job, ret);
}

struct profconv_error *pc_measure_named_code(const struct profconv_session *session,
                                             const struct profconv_binary *binary,
                                             const struct pc_samples *samples,
                                             struct pc_code_sizes **ret)
{
    PC_CLEANUP(job_deinit) struct job job = {.session = session, .binary = binary};
    PC_TRY(find_named_functions(&job, samples));
    return measure(&job, ret);
}

struct profconv_error *pc_code_sizes_use_names(struct pc_code_sizes *sizes,
                                               const struct pc_names *names)
{
    PC_TRY(pc_names_import_all(&sizes->names, names, &sizes->name_ids));
    /* The pre-inliner needs the GUIDs, many of which measuring has worked out. */
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        uint64_t guid = sizes->names.records.items[sizes->name_ids[name]].guid;
        if (guid)
            atomic_store_explicit(&names->records.items[name].guid, guid, memory_order_relaxed);
    }
    return NULL;
}

/* Whether the inliners of `frame` are the innermost callers of `call`. */
static bool is_inlined_in(const struct pc_code_sizes *sizes, pc_context frame, pc_key_fn *key_of,
                          const void *tree, struct pc_context_key call)
{
    struct pc_context_key key = pc_context_node(&sizes->copies, frame)->key;
    while (key.caller != PC_NO_CONTEXT) {
        if (call.caller == PC_NO_CONTEXT || !PC_SAME_BYTES(key.call_site, call.call_site))
            return false;
        key = pc_context_node(&sizes->copies, key.caller)->key;
        call = key_of(tree, call.caller);
        if (key.name != sizes->name_ids[call.name])
            return false;
    }
    return true;
}

/* The longest copy that is all part of the context wins, and else the one that shares the most. */
uint64_t pc_code_size(const struct pc_code_sizes *sizes, pc_key_fn *key_of, const void *tree,
                      pc_context context)
{
    const struct outward_node *best = &sizes->nodes.items[PC_NO_CONTEXT];
    for (struct pc_context_key key = {0}; context != PC_NO_CONTEXT;) {
        struct pc_context_key call = key_of(tree, context);
        key.name = sizes->name_ids[call.name];
        pc_context found = pc_context_find(&sizes->outward, key);
        if (!found)
            break;
        key = (struct pc_context_key){found, call.call_site, 0};
        const struct outward_node *node = &sizes->nodes.items[key.caller];
        bool is_last = node->rest != PC_NO_CONTEXT;
        if (node->copy_ends_here || !best->copy_ends_here ||
            (is_last && is_inlined_in(sizes, node->rest, key_of, tree, call)))
            best = node;
        if (is_last || (best == node && !node->sizes_differ))
            break;
        context = call.caller;
    }
    return bytes_at(sizes, best);
}
