/* Decoding .pseudo_probe and .pseudo_probe_desc. */
#include "code/probes.h"

#include "support/base/limits.h"

enum {
    TYPE_MASK = 0x0f,
    IS_SENTINEL = 0x20, /* no probe: it names the symbol that the next addresses count from */
    HAS_DISCRIMINATOR = 0x40,
    HAS_RELATIVE_ADDRESS = 0x80,
};

struct decoder {
    struct pc_cursor cursor;
    struct pc_probes *probes;
    bool wants_all;
    struct pc_map wanted;  /* GUIDs of functions */
    struct pc_map symbols; /* the address for each GUID of a symbol */

    uint64_t address; /* of the previous probe */
    bool knows_address;
    bool has_absolute_addresses; /* as before LLVM 16, when records did not count from a symbol */
};

static void decoder_deinit(struct decoder *decoder)
{
    pc_map_deinit(&decoder->wanted);
    pc_map_deinit(&decoder->symbols);
}

void pc_probes_deinit(struct pc_probes *probes)
{
    pc_probe_descriptors_deinit(&probes->descriptors);
    free(probes->instances.items);
    free(probes->probes.items);
    free(probes->by_address.items);
}

static struct profconv_error *add_name(struct pc_map *map, struct pc_text name, uint64_t value)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(map, profconv_guid(name.bytes, name.length), &entry));
    entry->value = pc_max(entry->value, value); /* of namesakes, the last */
    return NULL;
}

static struct profconv_error *want_function(struct decoder *decoder,
                                            const struct pc_binary_function *function,
                                            const struct pc_symbol *symbols, size_t symbol_count)
{
    PC_TRY(add_name(&decoder->wanted, function->name, 0));
    for (size_t i = 0; i < function->range_count; i++) {
        uint64_t start = function->ranges[i]->start;
        for (size_t at = pc_symbols_from(symbols, symbol_count, start);
             at < symbol_count && symbols[at].address == start; at++) {
            PC_TRY(add_name(&decoder->symbols, symbols[at].name, start));
            if (function->is_mismatched)
                PC_TRY(add_name(&decoder->wanted, pc_symbol_function_name(symbols[at].name), 0));
        }
    }
    return NULL;
}

static struct profconv_error *want_functions(struct decoder *decoder,
                                             const struct profconv_binary *binary,
                                             const struct pc_binary_function *const *functions,
                                             size_t function_count)
{
    size_t symbol_count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &symbol_count);
    decoder->wants_all = !functions;
    for (size_t i = 0; !functions && i < symbol_count; i++)
        PC_TRY(add_name(&decoder->symbols, symbols[i].name, symbols[i].address));
    for (size_t i = 0; functions && i < function_count; i++)
        PC_TRY(want_function(decoder, functions[i], symbols, symbol_count));
    return NULL;
}

static void count_from_symbol(struct decoder *decoder, uint64_t guid)
{
    const struct pc_map_entry *symbol = pc_map_find(&decoder->symbols, guid);
    decoder->knows_address = symbol != NULL;
    decoder->address = symbol ? symbol->value : 0;
}

static struct profconv_error *read_address(struct decoder *decoder, uint8_t flags)
{
    if (flags & HAS_RELATIVE_ADDRESS) {
        int64_t distance = 0;
        PC_TRY(pc_read_sleb(&decoder->cursor, &distance));
        decoder->address += (uint64_t)distance;
        return NULL;
    }
    PC_TRY(pc_read_u64(&decoder->cursor, &decoder->address));
    if (flags & IS_SENTINEL)
        count_from_symbol(decoder, decoder->address);
    else
        decoder->knows_address = decoder->has_absolute_addresses = true;
    return NULL;
}

/* Kept probes join the last instance. */
static struct profconv_error *read_probe(struct decoder *decoder, bool keep)
{
    struct pc_probes *probes = decoder->probes;
    struct profconv_location location = {0};
    uint8_t flags = 0;
    PC_TRY(pc_read_uleb32(&decoder->cursor, &location.line));
    PC_TRY(pc_read_u8(&decoder->cursor, &flags));
    PC_TRY(read_address(decoder, flags));
    if (flags & HAS_DISCRIMINATOR)
        PC_TRY(pc_read_uleb32(&decoder->cursor, &location.discriminator));
    if (!keep || (flags & IS_SENTINEL))
        return NULL;
    if ((flags & TYPE_MASK) > PC_DIRECT_CALL_PROBE)
        return pc_cursor_error(&decoder->cursor, MALFORMED, "a probe has the unknown type %d",
                               flags & TYPE_MASK);

    uint32_t instance = (uint32_t)probes->instances.count - 1;
    probes->instances.items[instance].probe_count++;
    if (decoder->knows_address)
        PC_TRY(pc_vector_push(&probes->by_address, {decoder->address, probes->probes.count}));
    return pc_vector_push(&probes->probes, {location, instance, flags & TYPE_MASK});
}

static struct profconv_error *add_instance(struct pc_probes *probes, uint64_t guid,
                                           struct pc_probe_instance instance)
{
    struct pc_probe_descriptor *descriptor = NULL;
    PC_TRY(pc_probe_descriptors_insert(&probes->descriptors, guid, &descriptor));
    instance.descriptor = (uint32_t)(descriptor - probes->descriptors.items);
    instance.first_probe = (uint32_t)probes->probes.count;
    return pc_vector_push(&probes->instances, instance);
}

/* Records have no length, so one that is not kept must be read all the same. */
static struct profconv_error *
read_record(struct decoder *decoder, struct pc_probe_instance instance, bool keep, size_t depth)
{
    struct pc_cursor *cursor = &decoder->cursor;
    uint64_t guid = 0;
    uint32_t probe_count = 0;
    uint32_t inlinee_count = 0;
    if (depth == PC_MAX_NESTING)
        return pc_cursor_error(cursor, LIMIT, "inlining is deeper than %d levels", PC_MAX_NESTING);
    PC_TRY(pc_read_u64(cursor, &guid));
    PC_TRY(pc_read_uleb32(cursor, &probe_count));
    PC_TRY(pc_read_uleb32(cursor, &inlinee_count));
    if (depth == 0) {
        keep = decoder->wants_all || pc_map_find(&decoder->wanted, guid);
        if (!decoder->has_absolute_addresses)
            count_from_symbol(decoder, guid);
    }

    struct pc_probe_instance inlinee = {.caller = (uint32_t)decoder->probes->instances.count};
    if (keep)
        PC_TRY(add_instance(decoder->probes, guid, instance));
    for (uint32_t i = 0; i < probe_count; i++)
        PC_TRY(read_probe(decoder, keep));
    for (uint32_t i = 0; i < inlinee_count; i++) {
        PC_TRY(pc_read_uleb32(cursor, &inlinee.call_site));
        PC_TRY(read_record(decoder, inlinee, keep, depth + 1));
    }
    return NULL;
}

struct profconv_error *pc_probe_descriptors_visit(
    const struct profconv_binary *binary,
    struct profconv_error *(*visit)(void *data, const struct pc_probe_descriptor *descriptor),
    void *data)
{
    struct pc_cursor cursor;
    PC_TRY(pc_binary_section(binary, ".pseudo_probe_desc", &cursor));
    while (pc_cursor_left(&cursor)) {
        struct pc_probe_descriptor descriptor = {0};
        uint64_t length = 0;
        const uint8_t *name = NULL;
        PC_TRY(pc_read_u64(&cursor, &descriptor.key));
        PC_TRY(pc_read_u64(&cursor, &descriptor.checksum));
        PC_TRY(pc_read_uleb(&cursor, &length));
        PC_TRY(pc_read_bytes(&cursor, length, &name));
        descriptor.name = (struct pc_text){(const char *)name, length};
        PC_TRY(visit(data, &descriptor));
    }
    return NULL;
}

static struct profconv_error *keep_if_used(void *descriptors,
                                           const struct pc_probe_descriptor *descriptor)
{
    struct pc_probe_descriptor *used = pc_probe_descriptors_find(descriptors, descriptor->key);
    if (used && !used->name.bytes)
        *used = *descriptor;
    return NULL;
}

static struct profconv_error *read_descriptors(const struct profconv_binary *binary,
                                               struct pc_probe_descriptors *descriptors)
{
    PC_TRY(pc_probe_descriptors_visit(binary, keep_if_used, descriptors));
    for (size_t i = 0; i < descriptors->count; i++) {
        if (descriptors->items[i].name.length == 0)
            return pc_error_in_file(
                pc_error(MALFORMED,
                         ".pseudo_probe_desc lacks the function with GUID %" PRIu64
                         ", which has probes; link again, and keep both probe sections whole",
                         descriptors->items[i].key),
                profconv_binary_path(binary));
    }
    return NULL;
}

struct profconv_error *pc_probes_decode(const struct profconv_session *session,
                                        const struct profconv_binary *binary,
                                        const struct pc_binary_function *const *functions,
                                        size_t function_count, struct pc_probes *ret)
{
    PC_CLEANUP(decoder_deinit) struct decoder decoder = {.probes = ret};
    PC_TRY(want_functions(&decoder, binary, functions, function_count));
    PC_TRY(pc_binary_section(binary, ".pseudo_probe", &decoder.cursor));
    while (pc_cursor_left(&decoder.cursor)) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(
            read_record(&decoder, (struct pc_probe_instance){.caller = PC_NOT_INLINED}, true, 0));
        if (ret->probes.count > UINT32_MAX || ret->instances.count > UINT32_MAX)
            return pc_cursor_error(&decoder.cursor, LIMIT, "there are more than 2^32 probes");
    }
    PC_TRY(pc_sort_keyed(ret->by_address.items, ret->by_address.count));
    return read_descriptors(binary, &ret->descriptors);
}

const struct pc_probe *pc_call_probe_at(const struct pc_probes *probes, uint64_t address)
{
    for (size_t place = pc_probes_from(probes, address);
         place < probes->by_address.count && probes->by_address.items[place].key == address;
         place++) {
        if (pc_probe_in_place(probes, place)->type != PC_BLOCK_PROBE)
            return pc_probe_in_place(probes, place);
    }
    return NULL;
}

const struct pc_probe_descriptor *pc_probe_owner(const struct pc_probes *probes,
                                                 const struct pc_function_range *range)
{
    size_t place = pc_probes_from(probes, range->start);
    if (place == probes->by_address.count || probes->by_address.items[place].key >= range->end)
        return NULL;
    uint32_t instance = pc_probe_in_place(probes, place)->instance;
    while (probes->instances.items[instance].caller != PC_NOT_INLINED)
        instance = probes->instances.items[instance].caller;
    return pc_instance_descriptor(probes, instance);
}
