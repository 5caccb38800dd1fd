/* The public functions that walk and query a sample profile. */
#include "model/samples/samples.h"

static bool find_name(const struct pc_names *names, struct profconv_name name, pc_name *ret)
{
    return name.text ? pc_names_find(names, pc_text_of_name(name), ret)
                     : pc_names_find_guid(names, name.guid, ret);
}

unsigned profconv_samples_traits(const struct profconv_profile *profile)
{
    const struct pc_samples *samples = profile->samples;
    if (!samples)
        return 0;
    return (samples->has_contexts ? PROFCONV_HAS_CONTEXTS : 0U) |
           (samples->is_probe_based ? PROFCONV_PROBE_BASED : 0U) |
           (samples->is_pre_inlined ? PROFCONV_PRE_INLINED : 0U) |
           (samples->is_flow_sensitive ? PROFCONV_FLOW_SENSITIVE : 0U) |
           (samples->is_partial ? PROFCONV_PARTIAL : 0U);
}

size_t profconv_samples_count(const struct profconv_profile *profile)
{
    return profile->samples ? profile->samples->functions.count : 0;
}

const struct profconv_function *profconv_samples_at(const struct profconv_profile *profile,
                                                    size_t index)
{
    if (index >= profconv_samples_count(profile))
        return NULL;
    return &profile->samples->functions.items[index].function;
}

size_t profconv_samples_context(const struct profconv_profile *profile, size_t index,
                                struct profconv_frame *frames, size_t capacity)
{
    if (index >= profconv_samples_count(profile))
        return 0;
    const struct pc_samples *samples = profile->samples;
    pc_context context = samples->functions.items[index].key;
    size_t depth = pc_context_node(&samples->contexts, context)->depth;
    struct profconv_location call_site = {0};
    for (size_t i = depth; i-- > 0;) {
        const struct pc_context_key *key = &pc_context_node(&samples->contexts, context)->key;
        if (i < capacity)
            frames[i] =
                (struct profconv_frame){pc_public_name(&samples->names, key->name), call_site};
        call_site = key->call_site;
        context = key->caller;
    }
    return depth;
}

const struct profconv_function *
profconv_samples_find_context(const struct profconv_profile *profile,
                              const struct profconv_frame *frames, size_t count)
{
    const struct pc_samples *samples = profile->samples;
    if (!samples)
        return NULL;
    struct pc_context_key key = {0};
    for (size_t i = 0; i < count; i++) {
        if (!find_name(&samples->names, frames[i].name, &key.name))
            return NULL;
        key.caller = pc_context_find(&samples->contexts, key);
        if (key.caller == PC_NO_CONTEXT)
            return NULL;
        key.call_site = frames[i].call_site;
    }
    const struct pc_top_level *entry = pc_top_levels_find(&samples->functions, key.caller);
    return entry ? &entry->function : NULL;
}

const struct profconv_function *profconv_samples_find(const struct profconv_profile *profile,
                                                      struct profconv_name name)
{
    return profconv_samples_find_context(profile, &(struct profconv_frame){.name = name}, 1);
}

struct profconv_error *profconv_samples_index_guids(struct profconv_profile *profile)
{
    return profile->samples ? pc_names_index_guids(&profile->samples->names) : NULL;
}

bool profconv_samples_symbol(const struct profconv_profile *profile, size_t index,
                             struct profconv_name *ret)
{
    if (!profile->samples || index >= pc_names_count(&profile->samples->symbol_list))
        return false;
    *ret = pc_public_name(&profile->samples->symbol_list, (pc_name)index);
    return true;
}

struct profconv_name profconv_function_name(const struct profconv_profile *profile,
                                            const struct profconv_function *function)
{
    return pc_public_name(&profile->samples->names, function->name);
}

uint64_t profconv_function_total(const struct profconv_function *function)
{
    return function->total;
}

uint64_t profconv_function_head(const struct profconv_function *function)
{
    return pc_function_head(function);
}

uint64_t profconv_function_checksum(const struct profconv_function *function)
{
    return function->checksum;
}

uint32_t profconv_function_attributes(const struct profconv_function *function)
{
    return function->attributes;
}

struct profconv_location profconv_function_call_site(const struct profconv_function *function)
{
    return function->location;
}

bool profconv_function_line(const struct profconv_function *function, size_t index,
                            struct profconv_line *ret)
{
    if (index >= function->line_count)
        return false;
    *ret = (struct profconv_line){function->lines[index].location, function->lines[index].count};
    return true;
}

static bool target_at(const struct profconv_profile *profile, const struct pc_call_target *targets,
                      size_t count, size_t index, struct profconv_target *ret)
{
    if (index >= count)
        return false;
    *ret = (struct profconv_target){targets[index].location,
                                    pc_public_name(&profile->samples->names, targets[index].name),
                                    targets[index].count};
    return true;
}

bool profconv_function_target(const struct profconv_profile *profile,
                              const struct profconv_function *function, size_t index,
                              struct profconv_target *ret)
{
    struct pc_calls calls = pc_function_calls(function);
    return target_at(profile, calls.targets, calls.target_count, index, ret);
}

bool profconv_function_vtable(const struct profconv_profile *profile,
                              const struct profconv_function *function, size_t index,
                              struct profconv_target *ret)
{
    struct pc_calls calls = pc_function_calls(function);
    return target_at(profile, calls.vtables, calls.vtable_count, index, ret);
}

const struct profconv_function *profconv_function_inlinee(const struct profconv_function *function,
                                                          size_t index)
{
    return index < function->inlinee_count ? &function->inlinees[index] : NULL;
}

bool profconv_function_find_line(const struct profconv_function *function,
                                 struct profconv_location location, uint64_t *ret_count)
{
    const struct pc_line *line = pc_function_line(function, location);
    if (line)
        *ret_count = line->count;
    return line != NULL;
}

const struct profconv_function *
profconv_function_find_inlinee(const struct profconv_profile *profile,
                               const struct profconv_function *function,
                               struct profconv_location call_site, struct profconv_name name)
{
    pc_name id = 0;
    if (!find_name(&profile->samples->names, name, &id))
        return NULL;
    return pc_function_inlinee(function, call_site, id);
}
