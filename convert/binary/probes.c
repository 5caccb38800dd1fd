/* The pseudo probes of a binary's functions. */
#include "binary/binary.h"
#include "binary/parts.h"

static void choice_deinit(struct pc_probe_choice *choice)
{
    pc_map_deinit(&choice->functions);
    pc_map_deinit(&choice->symbols);
}

static struct profconv_error *add_name(struct pc_map *map, struct pc_text name, uint64_t value)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(map, profconv_guid(name.bytes, name.length), &entry));
    entry->value = pc_max(entry->value, value); /* of namesakes, the last */
    return NULL;
}

static struct profconv_error *want_function(struct pc_probe_choice *choice,
                                            const struct pc_binary_function *function,
                                            const struct pc_symbol *symbols, size_t symbol_count)
{
    PC_TRY(add_name(&choice->functions, function->name, 0));
    for (size_t i = 0; i < function->range_count; i++) {
        uint64_t start = function->ranges[i]->start;
        for (size_t at = pc_symbols_from(symbols, symbol_count, start);
             at < symbol_count && symbols[at].address == start; at++) {
            PC_TRY(add_name(&choice->symbols, symbols[at].name, start));
            if (function->is_mismatched)
                PC_TRY(add_name(&choice->functions, pc_symbol_function_name(symbols[at].name), 0));
        }
    }
    return NULL;
}

static struct profconv_error *want_functions(struct pc_probe_choice *choice,
                                             const struct profconv_binary *binary,
                                             const struct pc_binary_function *const *functions,
                                             size_t function_count)
{
    size_t symbol_count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &symbol_count);
    choice->wants_all = !functions;
    for (size_t i = 0; !functions && i < symbol_count; i++)
        PC_TRY(add_name(&choice->symbols, symbols[i].name, symbols[i].address));
    for (size_t i = 0; functions && i < function_count; i++)
        PC_TRY(want_function(choice, functions[i], symbols, symbol_count));
    return NULL;
}

static const struct pc_probe_descriptor *first_nameless(const struct pc_probes *probes)
{
    for (size_t i = 0; i < probes->descriptors.count; i++) {
        if (probes->descriptors.items[i].name.length == 0)
            return &probes->descriptors.items[i];
    }
    return NULL;
}

/* Partial inlining moves blocks of NAME into a function such as NAME.1.extracted. Their probes keep
 * NAME's indexes, but those of calls get the GUID of the new name, which has no descriptor. */
struct outlining {
    struct pc_probes *probes;
    struct pc_probe_choice *choice;
    PC_VECTOR(struct pc_keyed)
    candidates;                          /* GUIDs: of a possible origin, and of what was outlined */
    struct pc_probe_descriptors origins; /* by the GUID of what was outlined */
};

static void outlining_deinit(struct outlining *outlining)
{
    free(outlining->candidates.items);
    pc_probe_descriptors_deinit(&outlining->origins);
}

static struct profconv_error *add_candidates(void *data, struct pc_text name)
{
    struct outlining *outlining = data;
    uint64_t guid = pc_text_find(name, ".") ? profconv_guid(name.bytes, name.length) : 0;
    const struct pc_probe_descriptor *used =
        pc_probe_descriptors_find(&outlining->probes->descriptors, guid);
    for (size_t i = 0; used && !used->name.length && i < name.length; i++) {
        if (name.bytes[i] == '.')
            PC_TRY(pc_vector_push(&outlining->candidates, {profconv_guid(name.bytes, i), guid}));
    }
    return NULL;
}

/* A name may have dots of its own, so the longest is the origin. */
static struct profconv_error *take_if_origin(void *data,
                                             const struct pc_probe_descriptor *descriptor)
{
    struct outlining *outlining = data;
    const struct pc_keyed *candidates = outlining->candidates.items;
    for (size_t i = pc_count_below(candidates, outlining->candidates.count, descriptor->key);
         i < outlining->candidates.count && candidates[i].key == descriptor->key; i++) {
        struct pc_probe_descriptor *origin = NULL;
        PC_TRY(pc_probe_descriptors_insert(&outlining->origins, candidates[i].value, &origin));
        if (descriptor->name.length > origin->name.length)
            *origin =
                (struct pc_probe_descriptor){origin->key, descriptor->checksum, descriptor->name};
        PC_TRY(add_name(&outlining->choice->functions, descriptor->name, 0));
    }
    return NULL;
}

static struct profconv_error *read_chosen(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct pc_probe_choice *choice,
                                          struct pc_probes *ret)
{
    struct pc_cursor records;
    struct pc_cursor descriptors;
    PC_FREED char *owned = NULL;
    PC_TRY(pc_sections_load(pc_binary_file_with(binary, ".pseudo_probe"), ".pseudo_probe", &owned,
                            &records));
    PC_TRY(pc_binary_section(binary, ".pseudo_probe_desc", &descriptors));
    return pc_probes_read(session, records, descriptors, choice, ret);
}

/* Reads the probes again with those of the origins, which get the outlined ones too. */
static struct profconv_error *rejoin_outlined(const struct profconv_session *session,
                                              const struct profconv_binary *binary,
                                              struct outlining *outlining)
{
    struct pc_probes *probes = outlining->probes;
    PC_TRY(pc_binary_visit_names(session, binary, add_candidates, outlining));
    PC_TRY(pc_sort_keyed(outlining->candidates.items, outlining->candidates.count));
    PC_TRY(pc_probe_descriptors_visit(binary, take_if_origin, outlining));
    pc_probes_deinit(probes);
    PC_TRY(read_chosen(session, binary, outlining->choice, probes));
    for (size_t i = 0; i < outlining->origins.count; i++) {
        struct pc_probe_descriptor origin = outlining->origins.items[i];
        struct pc_probe_descriptor *used =
            pc_probe_descriptors_find(&probes->descriptors, origin.key);
        if (used)
            *used = origin;
    }
    return NULL;
}

struct profconv_error *pc_probes_decode(const struct profconv_session *session,
                                        const struct profconv_binary *binary,
                                        const struct pc_binary_function *const *functions,
                                        size_t function_count, struct pc_probes *ret)
{
    PC_CLEANUP(choice_deinit) struct pc_probe_choice choice = {0};
    PC_TRY(want_functions(&choice, binary, functions, function_count));
    PC_TRY(read_chosen(session, binary, &choice, ret));
    PC_CLEANUP(outlining_deinit) struct outlining outlining = {.probes = ret, .choice = &choice};
    /* An origin may hold code that was outlined from yet another function. */
    for (size_t wanted = SIZE_MAX; first_nameless(ret) && wanted != choice.functions.count;) {
        wanted = choice.functions.count;
        PC_TRY(rejoin_outlined(session, binary, &outlining));
    }
    const struct pc_probe_descriptor *nameless = first_nameless(ret);
    if (!nameless)
        return NULL;
    return pc_error_in_file(
        pc_error(MALFORMED,
                 ".pseudo_probe_desc lacks the function with GUID %" PRIu64
                 ", which has probes; link again, and keep both probe sections whole",
                 nameless->key),
        profconv_binary_path(binary));
}

struct profconv_error *pc_probe_descriptors_visit(const struct profconv_binary *binary,
                                                  pc_descriptor_fn *visit, void *data)
{
    struct pc_cursor descriptors;
    PC_TRY(pc_binary_section(binary, ".pseudo_probe_desc", &descriptors));
    return pc_probe_descriptors_read(descriptors, visit, data);
}

const struct pc_probe_descriptor *pc_probe_owner(const struct pc_probes *probes,
                                                 const struct pc_function_range *range)
{
    size_t first = pc_probes_from(probes, range->start);
    if (first == probes->by_address.count || probes->by_address.items[first].key >= range->end)
        return NULL;
    uint32_t instance = pc_probe_in_order(probes, first)->instance;
    while (probes->instances.items[instance].caller != PC_NOT_INLINED)
        instance = probes->instances.items[instance].caller;
    return pc_instance_descriptor(probes, instance);
}
