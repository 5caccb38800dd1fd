/* The public functions that build a sample profile, over a draft. */
#include "model/samples/draft.h"
#include "model/saturation.h"
#include "support/base/workers.h"

enum {
    ALL_TRAITS = PROFCONV_HAS_CONTEXTS | PROFCONV_PROBE_BASED | PROFCONV_PRE_INLINED |
                 PROFCONV_FLOW_SENSITIVE | PROFCONV_PARTIAL,
};

static inline uint64_t hash_target(struct pc_drafted_key key)
{
    return pc_hash_pair(pc_drafted_line_hash(key), key.name);
}
PC_DEFINE_TABLE(target_sums, struct pc_drafted_target, hash_target, PC_SAME_BYTES);

struct profconv_samples_builder {
    struct pc_samples *samples; /* NULL once it is finished */
    struct pc_sample_draft draft;
    /* The draft keeps each repeat, and a caller may add one for every sample. */
    struct target_sums targets, vtables;
};

PC_DEFINE_OWNER(builder, struct profconv_samples_builder, profconv_samples_builder_destroy);
PC_DEFINE_OWNER(built_samples, struct pc_samples, pc_samples_destroy);

struct profconv_error *profconv_samples_builder_create(unsigned traits,
                                                       struct profconv_samples_builder **ret)
{
    if (traits & ~(unsigned)ALL_TRAITS)
        return pc_error(USAGE, "0x%x is not a mask of enum profconv_sample_trait", traits);
    PC_OWNED(builder) struct profconv_samples_builder *builder = NULL;
    PC_TRY(pc_new(&builder, 1));
    PC_TRY(pc_samples_create(&builder->samples));
    builder->samples->has_contexts = traits & PROFCONV_HAS_CONTEXTS;
    builder->samples->is_probe_based = traits & PROFCONV_PROBE_BASED;
    builder->samples->is_pre_inlined = traits & PROFCONV_PRE_INLINED;
    builder->samples->is_flow_sensitive = traits & PROFCONV_FLOW_SENSITIVE;
    builder->samples->flow_sensitivity_is_known = true;
    builder->samples->is_partial = traits & PROFCONV_PARTIAL;
    *ret = pc_take(&builder);
    return NULL;
}

void profconv_samples_builder_destroy(struct profconv_samples_builder *builder)
{
    if (!builder)
        return;
    pc_samples_destroy(builder->samples);
    pc_sample_draft_deinit(&builder->draft);
    target_sums_deinit(&builder->targets);
    target_sums_deinit(&builder->vtables);
    free(builder);
}

static struct profconv_error *check_unfinished(const struct profconv_samples_builder *builder)
{
    return builder->samples ? NULL : pc_error(USAGE, "the builder is finished");
}

static struct profconv_error *check_id(const struct profconv_samples_builder *builder,
                                       profconv_function_id function)
{
    PC_TRY(check_unfinished(builder));
    if (function == PROFCONV_NO_CALLER || function > builder->draft.tree.count)
        return pc_error(USAGE, "%" PRIu32 " is not a function of this builder", function);
    return NULL;
}

static struct profconv_error *open_function(struct profconv_samples_builder *builder,
                                            profconv_function_id function)
{
    PC_TRY(check_id(builder, function));
    return pc_sample_draft_open(&builder->draft, function);
}

static struct profconv_error *intern(struct profconv_samples_builder *builder,
                                     struct profconv_name name, pc_name *ret)
{
    return pc_names_intern_either(&builder->samples->names, pc_text_of_name(name), name.guid, ret);
}

struct profconv_error *profconv_samples_builder_enter(struct profconv_samples_builder *builder,
                                                      profconv_function_id caller,
                                                      struct profconv_location call_site,
                                                      struct profconv_name name,
                                                      profconv_function_id *ret)
{
    PC_TRY(caller ? check_id(builder, caller) : check_unfinished(builder));
    struct pc_context_key key = {.caller = caller};
    if (caller)
        key.call_site = call_site;
    PC_TRY(intern(builder, name, &key.name));
    return builder->samples->has_contexts ? pc_context_intern(&builder->draft.tree, key, ret)
                                          : pc_sample_draft_open_callee(&builder->draft, key, ret);
}

struct profconv_error *profconv_samples_builder_add_line(struct profconv_samples_builder *builder,
                                                         profconv_function_id function,
                                                         struct profconv_line line)
{
    PC_TRY(open_function(builder, function));
    return pc_sample_draft_add_to_line(&builder->draft, function, line.location, line.count);
}

static struct profconv_error *add_to_target(struct profconv_samples_builder *builder,
                                            struct target_sums *sums, profconv_function_id function,
                                            struct profconv_target target)
{
    struct pc_drafted_key key = {.function = function, .location = target.location};
    struct pc_drafted_target *sum = NULL;
    PC_TRY(open_function(builder, function));
    PC_TRY(intern(builder, target.name, &key.name));
    PC_TRY(target_sums_insert(sums, key, &sum));
    pc_add_weighted(&sum->count, target.count, 1, &builder->draft.has_saturated);
    return NULL;
}

struct profconv_error *profconv_samples_builder_add_target(struct profconv_samples_builder *builder,
                                                           profconv_function_id function,
                                                           struct profconv_target target)
{
    return add_to_target(builder, &builder->targets, function, target);
}

struct profconv_error *profconv_samples_builder_add_vtable(struct profconv_samples_builder *builder,
                                                           profconv_function_id function,
                                                           struct profconv_target vtable)
{
    return add_to_target(builder, &builder->vtables, function, vtable);
}

struct profconv_error *profconv_samples_builder_add_head(struct profconv_samples_builder *builder,
                                                         profconv_function_id function,
                                                         uint64_t count)
{
    PC_TRY(open_function(builder, function));
    pc_sample_draft_add_head(&builder->draft, function, count);
    return NULL;
}

struct profconv_error *
profconv_samples_builder_set_own_total(struct profconv_samples_builder *builder,
                                       profconv_function_id function, uint64_t total)
{
    PC_TRY(open_function(builder, function));
    pc_drafted(&builder->draft, function)->total = total;
    return NULL;
}

struct profconv_error *
profconv_samples_builder_set_metadata(struct profconv_samples_builder *builder,
                                      profconv_function_id function, uint64_t checksum,
                                      uint32_t attributes)
{
    PC_TRY(open_function(builder, function));
    pc_drafted(&builder->draft, function)->checksum = checksum;
    pc_drafted(&builder->draft, function)->attributes = attributes;
    /* The text format has no other way to say so, and all formats should agree. */
    builder->samples->is_pre_inlined |= (attributes & PROFCONV_SHOULD_BE_INLINED) != 0;
    return NULL;
}

struct profconv_error *profconv_samples_builder_add_symbol(struct profconv_samples_builder *builder,
                                                           const char *name)
{
    pc_name id = 0;
    PC_TRY(check_unfinished(builder));
    return pc_names_intern(&builder->samples->symbol_list, pc_text_of(name), &id);
}

static struct profconv_error *finish(struct profconv_samples_builder *builder,
                                     struct profconv_profile *into)
{
    PC_TRY(check_unfinished(builder));
    if (profconv_profile_kinds(into))
        return pc_error(USAGE, "%s is not empty; build into a new profile and merge that",
                        into->name);
    PC_OWNED(built_samples) struct pc_samples *samples = pc_take(&builder->samples);
    for (size_t i = 0; i < builder->targets.count; i++)
        PC_TRY(pc_sample_draft_add_target(&builder->draft, builder->targets.items[i].key,
                                          builder->targets.items[i].count));
    for (size_t i = 0; i < builder->vtables.count; i++)
        PC_TRY(pc_sample_draft_add_vtable(&builder->draft, builder->vtables.items[i].key,
                                          builder->vtables.items[i].count));
    PC_TRY(pc_sample_draft_seal(&builder->draft, samples));
    into->samples = pc_take(&samples);
    return NULL;
}

struct finish_call {
    struct profconv_samples_builder *builder;
    struct profconv_profile *into;
};

static struct profconv_error *call_finish(void *data)
{
    const struct finish_call *call = data;
    return finish(call->builder, call->into);
}

struct profconv_error *profconv_samples_builder_finish(struct profconv_samples_builder *builder,
                                                       struct profconv_profile *into)
{
    struct finish_call call = {builder, into};
    return pc_with_deep_stack(call_finish, &call);
}
