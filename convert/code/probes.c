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
    const struct pc_probe_choice *choice;

    uint64_t address; /* of the previous probe */
    bool knows_address;
    bool has_absolute_addresses; /* as before LLVM 16, when records did not count from a symbol */
};

void pc_probes_deinit(struct pc_probes *probes)
{
    pc_probe_descriptors_deinit(&probes->descriptors);
    free(probes->instances.items);
    free(probes->probes.items);
    free(probes->by_address.items);
    *probes = (struct pc_probes){0};
}

static void count_from_symbol(struct decoder *decoder, uint64_t guid)
{
    const struct pc_map_entry *symbol = pc_map_find(&decoder->choice->symbols, guid);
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
        keep = decoder->choice->wants_all || pc_map_find(&decoder->choice->functions, guid);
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

struct profconv_error *pc_probe_descriptors_read(struct pc_cursor cursor, pc_descriptor_fn *visit,
                                                 void *data)
{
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

struct profconv_error *pc_probes_read(const struct profconv_session *session,
                                      struct pc_cursor records, struct pc_cursor descriptors,
                                      const struct pc_probe_choice *choice, struct pc_probes *ret)
{
    struct decoder decoder = {.cursor = records, .probes = ret, .choice = choice};
    while (pc_cursor_left(&decoder.cursor)) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(
            read_record(&decoder, (struct pc_probe_instance){.caller = PC_NOT_INLINED}, true, 0));
        if (ret->probes.count > UINT32_MAX || ret->instances.count > UINT32_MAX)
            return pc_cursor_error(&decoder.cursor, LIMIT, "there are more than 2^32 probes");
    }
    PC_TRY(pc_sort_keyed(ret->by_address.items, ret->by_address.count));
    return pc_probe_descriptors_read(descriptors, keep_if_used, &ret->descriptors);
}

const struct pc_probe *pc_call_probe_at(const struct pc_probes *probes, uint64_t address)
{
    for (size_t index = pc_probes_from(probes, address);
         index < probes->by_address.count && probes->by_address.items[index].key == address;
         index++) {
        if (pc_probe_in_order(probes, index)->type != PC_BLOCK_PROBE)
            return pc_probe_in_order(probes, index);
    }
    return NULL;
}
