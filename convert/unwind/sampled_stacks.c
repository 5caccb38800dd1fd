#include "unwind/sampled_stacks.h"

#include "model/trace/tasks.h"
#include "unwind/processes.h"

void pc_located_samples_deinit(struct pc_located_samples *located)
{
    free(located->samples.items);
    free(located->sites.items);
}

struct profconv_sample pc_without_branches(const struct profconv_sample *sample)
{
    struct profconv_sample plain = *sample;
    plain.branch_count = 0;
    if (sample->stack_depth)
        plain.ip = sample->stack[0];
    else if (!sample->ip && sample->branch_count)
        plain.ip = sample->branches[0].to;
    return plain;
}

static struct profconv_error *locate_site(struct pc_locator *locator, uint64_t address,
                                          struct pc_code_site *ret)
{
    const struct pc_mapped_range *range = NULL;
    PC_TRY(pc_locate(locator, address, &range));
    *ret = (struct pc_code_site){address, range->file, .is_linked = range->target != NULL};
    if (range->target) {
        ret->address += range->bias;
    } else if (range->file != PC_NO_FILE && address <= INT64_MAX) {
        const struct profconv_mapping *mapping =
            profconv_address_space_find(locator->space, address).mapping;
        if (!pc_is_anonymous(mapping->file))
            ret->address += mapping->offset - mapping->start;
        else if (mapping->pid > 0)
            ret->pid = (uint32_t)mapping->pid & INT32_MAX;
    }
    return NULL;
}

/* Where samples name no process, a choice of processes applies to the mappings. */
static bool lies_in_other_process(const struct pc_locator *locator, uint64_t address)
{
    const struct profconv_recording_options *options = locator->files->targets->options;
    if (!pc_chooses_mappings(options, locator->pid))
        return false;
    const struct profconv_mapping *mapping =
        profconv_address_space_find(locator->space, address).mapping;
    return mapping && mapping->pid != PROFCONV_KERNEL && !pc_is_chosen_pid(options, mapping->pid);
}

struct profconv_error *pc_locate_stack(struct pc_locator *locator,
                                       const struct profconv_sample *sample,
                                       const struct profconv_sample_details *details,
                                       struct pc_located_samples *located)
{
    if (lies_in_other_process(locator, sample->ip))
        return NULL;
    bool has_stack = sample->stack_depth && !locator->files->targets->options->ignore_stacks;
    const uint64_t *stack = has_stack ? sample->stack : &sample->ip;
    size_t depth = has_stack ? sample->stack_depth : 1;
    /* A chain of frame pointers ends in 0. */
    while (depth > 1 && stack[depth - 1] == 0)
        depth--;
    PC_TRY(pc_vector_reserve(&located->sites, depth));
    for (size_t i = depth; i-- > 0;) {
        /* The byte before a return address has the line, and the function, of the call. */
        uint64_t address = stack[i] - (stack[i] && pc_is_return_address(stack, i));
        PC_TRY(locate_site(locator, address, &located->sites.items[located->sites.count++]));
    }
    uint64_t period = pc_is_usable_period(details->period, 1) ? details->period : 0;
    return pc_vector_push(&located->samples, {depth, sample->weight, period, details->event});
}

void pc_sampled_stacks_deinit(struct pc_sampled_stacks *stacks)
{
    pc_code_sites_deinit(&stacks->sites);
    pc_sampled_tree_deinit(&stacks->tree);
    free(stacks->path.items);
    free(stacks->event);
}

static struct profconv_error *find_stack(struct pc_sampled_stacks *stacks,
                                         const struct pc_code_site *sites, size_t depth,
                                         struct pc_sampled_stack **ret)
{
    size_t shared = 0;
    for (; shared < pc_min(depth, stacks->path.count); shared++) {
        uint32_t site = stacks->tree.items[stacks->path.items[shared] - 1].key.frame;
        if (!PC_SAME_BYTES(stacks->sites.items[site].key, sites[shared]))
            break;
    }
    stacks->path.count = shared;
    for (size_t i = shared; i < depth; i++) {
        struct pc_code_site_entry *site = NULL;
        PC_TRY(pc_code_sites_insert(&stacks->sites, sites[i], &site));
        struct pc_call_link link = {i ? stacks->path.items[i - 1] : PROFCONV_NO_STACK,
                                    (uint32_t)(site - stacks->sites.items)};
        PC_TRY(pc_sampled_tree_insert(&stacks->tree, link, ret));
        PC_TRY(pc_vector_push(&stacks->path, (pc_call_stack)(*ret - stacks->tree.items) + 1));
    }
    *ret = &stacks->tree.items[stacks->path.items[depth - 1] - 1];
    return NULL;
}

struct profconv_error *pc_sampled_stacks_take(struct pc_sampled_stacks *stacks,
                                              struct pc_located_samples *located)
{
    const struct pc_code_site *sites = located->sites.items;
    for (size_t i = 0; i < located->samples.count; i++) {
        const struct pc_located_sample *sample = &located->samples.items[i];
        if (stacks->tree.count == 0 && sample->event)
            PC_TRY(pc_copy_string(sample->event, &stacks->event));
        struct pc_sampled_stack *stack = NULL;
        PC_TRY(find_stack(stacks, sites, sample->depth, &stack));
        sites += sample->depth;
        pc_add_count(&stack->samples, sample->weight);
        pc_add_count(&stack->events, pc_saturating_multiply(sample->weight, sample->period));
        pc_add_count(&stacks->samples, sample->weight);
        stacks->lacks_periods |= sample->period == 0;
    }
    located->samples.count = 0;
    located->sites.count = 0;
    return NULL;
}
