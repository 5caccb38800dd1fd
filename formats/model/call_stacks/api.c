/* The public calls that walk and build a stack profile. */
#include "model/call_stacks/call_stacks.h"

#include "support/io/sink.h"

size_t profconv_stacks_unit_count(const struct profconv_profile *profile)
{
    return profile->call_stacks ? profile->call_stacks->unit_count : 0;
}

struct profconv_unit profconv_stacks_unit_at(const struct profconv_profile *profile, size_t index)
{
    const struct pc_call_stacks *stacks = profile->call_stacks;
    if (index >= profconv_stacks_unit_count(profile))
        return (struct profconv_unit){0};
    return pc_spelled_unit(stacks, stacks->units[index]);
}

struct profconv_error *profconv_stacks_add_unit(struct profconv_profile *profile,
                                                struct profconv_unit unit)
{
    if (!unit.name || !unit.measure)
        return pc_error(USAGE, "a unit needs a name and a measure");
    if (!profile->call_stacks)
        PC_TRY(pc_call_stacks_create(&profile->call_stacks));
    return pc_call_stacks_add_unit(profile->call_stacks, unit);
}

size_t profconv_stacks_main_unit(const struct profconv_profile *profile)
{
    return profile->call_stacks ? profile->call_stacks->main_unit : 0;
}

struct profconv_error *profconv_stacks_choose_unit(struct profconv_profile *profile,
                                                   const char *name)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_STACKS));
    PC_BUFFER(others);
    for (size_t i = 0; i < profconv_stacks_unit_count(profile); i++) {
        const char *own = profconv_stacks_unit_at(profile, i).name;
        if (strcmp(own, name) == 0) {
            profile->call_stacks->main_unit = i;
            profile->call_stacks->is_unit_chosen = true;
            return NULL;
        }
        pc_printf(&others, "%s%s", i ? ", " : "", own);
    }
    PC_TRY(pc_sink_check(&others));
    return pc_error_in_file(pc_error(USAGE, "has no unit named '%s'; choose from: %.*s", name,
                                     (int)others.used, pc_buffer_text(&others).bytes),
                            profile->name);
}

size_t profconv_stacks_count(const struct profconv_profile *profile)
{
    return profile->call_stacks ? profile->call_stacks->nodes.count : 0;
}

static bool has_stack(const struct profconv_profile *profile, size_t stack)
{
    return stack && stack <= profconv_stacks_count(profile);
}

static const char *text_if_known(const struct pc_call_stacks *stacks, pc_text_id text)
{
    return text ? pc_call_stacks_text(stacks, text) : NULL;
}

bool profconv_stacks_frame(const struct profconv_profile *profile, size_t stack,
                           struct profconv_stack_frame *ret)
{
    if (!has_stack(profile, stack))
        return false;
    const struct pc_call_stacks *stacks = profile->call_stacks;
    const struct pc_call_frame *frame = pc_call_frame_of(stacks, (pc_call_stack)stack);
    struct pc_code_mapping mapping = {0};
    if (frame->mapping)
        mapping = stacks->mappings.items[frame->mapping - 1].key;
    struct profconv_stack_frame result = {
        .function = pc_public_name(&stacks->names, frame->function),
        .file = text_if_known(stacks, frame->file),
        .line = frame->line,
        .first_line = frame->first_line,
        .address = frame->address,
        .mapped_file = text_if_known(stacks, mapping.path),
        .build_id = text_if_known(stacks, mapping.build_id),
        .mapping_start = mapping.start,
        .mapping_limit = mapping.limit,
        .mapping_offset = mapping.offset,
        .is_inlined = frame->is_inlined,
    };
    pc_copy_result(ret, &result);
    return true;
}

bool profconv_stacks_label(const struct profconv_profile *profile, size_t stack, size_t index,
                           struct profconv_label *ret)
{
    const struct pc_call_stacks *stacks = profile->call_stacks;
    uint32_t id =
        has_stack(profile, stack) ? pc_call_frame_of(stacks, (pc_call_stack)stack)->labels : 0;
    for (; id && index; index--)
        id = stacks->labels.items[id - 1].key.next;
    if (!id)
        return false;
    struct pc_label label = stacks->labels.items[id - 1].key;
    *ret = (struct profconv_label){pc_call_stacks_text(stacks, label.key),
                                   text_if_known(stacks, label.text), label.number,
                                   text_if_known(stacks, label.measure)};
    return true;
}

size_t profconv_stacks_caller(const struct profconv_profile *profile, size_t stack)
{
    return has_stack(profile, stack)
               ? pc_call_node_of(profile->call_stacks, (pc_call_stack)stack)->key.caller
               : PROFCONV_NO_STACK;
}

uint64_t profconv_stacks_weight(const struct profconv_profile *profile, size_t stack, size_t unit)
{
    return has_stack(profile, stack) && unit < profile->call_stacks->unit_count
               ? pc_call_weights(profile->call_stacks, (pc_call_stack)stack)[unit]
               : 0;
}

static struct profconv_error *intern_text(struct pc_call_stacks *stacks, const char *text,
                                          pc_text_id *ret)
{
    return pc_names_intern(&stacks->texts, pc_text_of(text ? text : ""), ret);
}

static struct profconv_error *intern_frame(struct pc_call_stacks *stacks,
                                           const struct profconv_stack_frame *given,
                                           struct pc_call_frame *ret)
{
    *ret = (struct pc_call_frame){given->address, .line = given->line,
                                  .first_line = given->first_line, .is_inlined = given->is_inlined};
    PC_TRY(intern_text(stacks, given->file, &ret->file));
    struct pc_code_mapping mapping = {given->mapping_start, given->mapping_limit,
                                      .offset = given->mapping_offset};
    PC_TRY(intern_text(stacks, given->mapped_file, &mapping.path));
    PC_TRY(intern_text(stacks, given->build_id, &mapping.build_id));
    if (mapping.path || mapping.build_id || mapping.limit)
        PC_TRY(pc_call_stacks_mapping(stacks, mapping, &ret->mapping));

    struct pc_text name = pc_text_of_name(given->function);
    if (!name.bytes && !given->function.guid)
        return pc_call_stacks_name_unknown(stacks, pc_call_stacks_text(stacks, mapping.path),
                                           &ret->function);
    if (name.bytes && !name.length)
        name = pc_text_of(name.bytes);
    return pc_names_intern_either(&stacks->names, name, given->function.guid, &ret->function);
}

struct profconv_error *profconv_stacks_add(struct profconv_profile *profile, size_t caller,
                                           const struct profconv_stack_frame *frame,
                                           const uint64_t *weights, size_t *ret_stack)
{
    struct profconv_stack_frame given;
    PC_TRY(pc_copy_options(&given, frame));
    if (!profconv_stacks_unit_count(profile))
        return pc_error(USAGE, "a stack profile needs a unit before its first stack");
    if (caller ? !has_stack(profile, caller) : given.is_inlined)
        return pc_error(USAGE, "the caller %zu is no stack of the profile", caller);
    struct pc_call_frame interned;
    pc_call_stack stack = (pc_call_stack)caller;
    PC_TRY(intern_frame(profile->call_stacks, &given, &interned));
    PC_TRY(pc_call_stacks_push_new(profile->call_stacks, interned, &stack));
    if (weights)
        PC_TRY(pc_call_stacks_weigh(profile->call_stacks, stack, weights, 1));
    if (ret_stack)
        *ret_stack = stack;
    return NULL;
}
