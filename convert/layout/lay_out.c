/* Laying out code: from a binary's address counts to an order of its functions and their blocks.
 *
 * hot_code.c turns addresses into functions, blocks, edges and calls. Each function's blocks are
 * ordered on their own, on all workers, and then the functions, at the size that is left of them.
 * The algorithms (ext_tsp.c, chains.c) know only graphs. A binary without a usable block address
 * map still gets an order of functions, and the layout keeps the reason for a format that needs
 * blocks. */
#include "layout/chains.h"
#include "layout/cluster.h"
#include "model/code_layout/code_layout.h"
#include "support/base/workers.h"
#include "symbolize/named_counts.h"

#include <math.h>
#include <profconv/lay_out.h>

#define BUILD_WITH_MAP                                                                             \
    "build with clang -fbasic-block-address-map, which is -fbasic-block-sections=labels up to "    \
    "clang 18"

enum { FUNCTION_ALIGNMENT = 16 };

struct job {
    const struct profconv_session *session;
    struct pc_function_symbols symbols;
    struct pc_block_map map;
    struct pc_hot_code code;
    struct pc_cluster *clusters; /* parallel to code.functions */
    struct pc_code_layout *layout;
};

static void job_deinit(struct job *job)
{
    for (size_t i = 0; job->clusters && i < job->code.functions.count; i++)
        pc_cluster_deinit(&job->clusters[i]);
    free(job->clusters);
    pc_hot_code_deinit(&job->code);
    pc_block_map_deinit(&job->map);
    pc_function_symbols_deinit(&job->symbols);
}

static const char *binary_path(const struct job *job)
{
    return profconv_binary_path(job->symbols.binary);
}

/* Clang 17 writes the maps of clang 18, and reads the cluster files of clang 16. */
static struct profconv_error *find_release(struct job *job)
{
    static const char clang_17[] = "clang version 17.";
    struct pc_cursor comment;
    PC_TRY(pc_binary_section(job->symbols.binary, ".comment", &comment));
    if (job->map.oldest_version < 2)
        job->layout->for_llvm = 16;
    else if (job->map.oldest_version == 2 &&
             memmem(comment.at, pc_cursor_left(&comment), clang_17, strlen(clang_17)))
        job->layout->for_llvm = 17;
    return NULL;
}

/* Takes the reason. */
static struct profconv_error *do_without_blocks(struct job *job, struct profconv_error *reason)
{
    reason = pc_error_in_file(reason, binary_path(job));
    if (pc_is_out_of_memory(reason))
        return reason;
    job->layout->lack_of_blocks = reason;
    return NULL;
}

static struct profconv_error *read_map(struct job *job)
{
    struct profconv_error *error = pc_binary_block_map(job->symbols.binary, &job->map);
    if (!error && job->map.parts.count)
        return find_release(job);
    pc_block_map_deinit(&job->map);
    return do_without_blocks(
        job, error ? error : pc_error(EMPTY, "has no block address map; " BUILD_WITH_MAP));
}

/* *ret is to be freed. */
static struct profconv_error *sort_by_address(const struct pc_pair_counts *pairs,
                                              struct pc_pair_count **ret)
{
    PC_FREED struct pc_keyed *order = NULL;
    PC_TRY(pc_new(&order, pairs->count));
    for (size_t i = 0; i < pairs->count; i++)
        order[i] = (struct pc_keyed){pairs->items[i].key.from, i};
    PC_TRY(pc_sort_keyed(order, pairs->count));
    PC_TRY(pc_new(ret, pairs->count));
    for (size_t i = 0; i < pairs->count; i++)
        (*ret)[i] = pairs->items[order[i].value];
    return NULL;
}

/* In the order of a recording, each look-up in a large binary would miss the cache. */
static struct profconv_error *collect_by_address(const struct profconv_binary *binary,
                                                 const struct pc_address_counts *counts,
                                                 uint64_t base, struct pc_sampled *ret)
{
    PC_FREED struct pc_pair_count *ranges = NULL;
    PC_FREED struct pc_pair_count *branches = NULL;
    PC_TRY(sort_by_address(&counts->ranges, &ranges));
    PC_TRY(sort_by_address(&counts->branches, &branches));
    struct pc_address_counts sorted = {.ranges = {ranges, .count = counts->ranges.count},
                                       .branches = {branches, .count = counts->branches.count}};
    return pc_sampled_collect(binary, &sorted, base, ret);
}

static struct profconv_error *find_hot_code(struct job *job, const struct profconv_binary *binary,
                                            const struct pc_address_counts *counts, uint64_t base,
                                            const char *input)
{
    const struct profconv_session *session = job->session;
    PC_CLEANUP(pc_sampled_deinit) struct pc_sampled sampled = {0};
    PC_TRY(collect_by_address(binary, counts, base, &sampled));
    PC_TRY(pc_sampled_decode(session, binary, &sampled));
    PC_TRY(
        pc_unless_forced(session, pc_error_in_file(pc_sampled_check_fit(binary, &sampled), input)));
    PC_TRY(counts->form == PC_POINTERS ? pc_hot_code_add_pointers(session, &job->code, counts, base)
                                       : pc_hot_code_add_branches(&job->code, &sampled));
    if (job->code.functions.count)
        return NULL;
    return pc_unless_forced(
        session,
        pc_error_in_file(pc_error(EMPTY,
                                  "no sample lies in a function that has a symbol; "
                                  "record for longer, or give the binary as it was before `strip`"),
                         binary_path(job)));
}

/* A map may cover only the files that were built with the flag. */
static struct profconv_error *check_map_covers_work(struct job *job)
{
    uint64_t weights[2] = {0};
    bool has_blocks = false;
    for (size_t i = 0; i < job->code.functions.count; i++) {
        const struct pc_hot_function *function = &job->code.functions.items[i];
        has_blocks |= function->blocks.count > 0;
        pc_add_count(&weights[function->blocks.count > 0], function->weight);
    }
    if (has_blocks && weights[false] > weights[true])
        pc_warn(job->session,
                "%s: most of the work is in code without a block address map; " BUILD_WITH_MAP,
                binary_path(job));
    if (has_blocks || job->layout->lack_of_blocks)
        return NULL;
    return do_without_blocks(
        job, pc_error(EMPTY, "no code that ran has a block address map; " BUILD_WITH_MAP));
}

static struct profconv_error *make_cluster(void *data, unsigned worker, size_t index)
{
    (void)worker;
    struct job *job = data;
    struct pc_hot_function *function = &job->code.functions.items[index];
    return function->blocks.count ? pc_cluster_make(job->session, function, &job->clusters[index])
                                  : NULL;
}

/* Falls slowly, so that a call gains from being in the same line, page or huge page alike. */
static double call_score(double distance)
{
    return 1 / sqrt(sqrt(fmax(fabs(distance), 1)));
}

/* Where a call will lie in its function. */
static uint64_t site_offset(const struct job *job, const struct pc_hot_call *call)
{
    const struct pc_hot_function *caller = &job->code.functions.items[call->caller];
    if (caller->blocks.count == 0)
        return call->site - caller->key;
    const struct pc_mapped_block *block = &caller->blocks.items[call->block];
    return job->clusters[call->caller].offsets[call->block] +
           pc_saturating_subtract(block->size, block->end - call->site);
}

static int compare_calls(const void *a, const void *b, void *data)
{
    const struct pc_hot_function *functions = data;
    const struct pc_hot_call *first = a;
    const struct pc_hot_call *second = b;
    return first->site != second->site
               ? PC_COMPARE(first->site, second->site)
               : PC_COMPARE(functions[first->callee].key, functions[second->callee].key);
}

/* The items of the graph are the functions of `by_address`, which `order` then indexes. */
static struct profconv_error *order_functions(struct job *job, const struct pc_keyed *by_address,
                                              uint32_t *order)
{
    struct pc_hot_code *code = &job->code;
    PC_FREED struct pc_chain_item *items = NULL;
    PC_FREED struct pc_chain_edge *edges = NULL;
    PC_FREED uint32_t *item_of = NULL;
    PC_TRY(pc_new(&items, code->functions.count));
    PC_TRY(pc_new(&edges, code->calls.count));
    PC_TRY(pc_new(&item_of, code->functions.count));
    double total_size = 0;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        size_t index = by_address[i].value;
        const struct pc_hot_function *function = &code->functions.items[index];
        uint64_t size = function->blocks.count ? job->clusters[index].size : function->size;
        items[i] = (struct pc_chain_item){size + pc_padding(size, FUNCTION_ALIGNMENT),
                                          (double)function->weight};
        item_of[index] = i;
        total_size += (double)items[i].size;
    }
    pc_sort(code->calls.items, code->calls.count, sizeof *code->calls.items, compare_calls,
            code->functions.items);
    for (size_t i = 0; i < code->calls.count; i++) {
        const struct pc_hot_call *call = &code->calls.items[i];
        edges[i] = (struct pc_chain_edge){item_of[call->caller], item_of[call->callee],
                                          site_offset(job, call), 0, (double)call->count};
    }
    return pc_order_in_chains(job->session,
                              &(struct pc_chain_graph){items, edges, code->functions.count,
                                                       code->calls.count, call_score,
                                                       .score_apart = call_score(total_size)},
                              order);
}

static struct profconv_error *add_function(struct job *job, size_t index)
{
    struct pc_code_layout *layout = job->layout;
    const struct pc_cluster *cluster = &job->clusters[index];
    struct profconv_ordered_function function = {.block_count = cluster->ids.count,
                                                 .has_cold_part = cluster->has_cold_part};
    if (cluster->ids.count)
        PC_TRY(pc_arena_copy(&layout->arena, &function.blocks, cluster->ids.items,
                             cluster->ids.count));
    PC_TRY(pc_name_function(&job->symbols, job->code.functions.items[index].key, &layout->arena,
                            &function));
    layout->namesake_count += function.block_count != cluster->ids.count;
    return pc_vector_push(&layout->functions, function);
}

static struct profconv_error *fill_layout(struct job *job)
{
    size_t count = job->code.functions.count;
    PC_FREED struct pc_keyed *by_address = NULL;
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_new(&job->clusters, count));
    PC_TRY(pc_new(&by_address, count));
    PC_TRY(pc_new(&order, count));
    PC_TRY(pc_for_each(job->session, count, make_cluster, job));
    for (size_t i = 0; i < count; i++)
        by_address[i] = (struct pc_keyed){job->code.functions.items[i].key, i};
    PC_TRY(pc_sort_keyed(by_address, count));
    PC_TRY(order_functions(job, by_address, order));
    for (size_t i = 0; i < count; i++)
        PC_TRY(add_function(job, by_address[order[i]].value));
    return NULL;
}

struct profconv_error *profconv_lay_out(const struct profconv_session *session,
                                        const struct profconv_binary *binary,
                                        const struct profconv_profile *counts,
                                        const struct profconv_recording_options *options,
                                        struct profconv_profile **ret)
{
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_CLEANUP(pc_binary_counts_deinit) struct pc_binary_counts own = {0};
    PC_TRY(pc_counts_of_binary(session, counts, binary, options, &own));
    PC_TRY(profconv_profile_create(counts->name, &profile));
    PC_TRY(pc_code_layout_create(&profile->code_layout));

    PC_CLEANUP(job_deinit) struct job job = {.session = session, .layout = profile->code_layout};
    job.code = (struct pc_hot_code){.symbols = &job.symbols, .map = &job.map};
    PC_TRY(pc_function_symbols_read(session, binary, &job.symbols));
    PC_TRY(read_map(&job));
    PC_TRY(find_hot_code(&job, binary, own.counts, own.base, counts->name));
    PC_TRY(check_map_covers_work(&job));
    PC_TRY(fill_layout(&job));
    *ret = pc_take(&profile);
    return NULL;
}
