/* Pseudo probes in a disassembly listing, spelled as llvm-profgen spells them. */
#include "code/probes.h"

static void put_name(struct profconv_sink *sink, const struct pc_probe_descriptor *descriptor)
{
    pc_put_printable(sink, descriptor->name.bytes, descriptor->name.length);
}

static struct profconv_error *collect(void *descriptors,
                                      const struct pc_probe_descriptor *descriptor)
{
    struct pc_probe_descriptor *entry = NULL;
    PC_TRY(pc_probe_descriptors_insert(descriptors, descriptor->key, &entry));
    if (!entry->name.bytes)
        *entry = *descriptor;
    return NULL;
}

static int compare_guids(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE(((const struct pc_probe_descriptor *)a)->key,
                      ((const struct pc_probe_descriptor *)b)->key);
}

struct profconv_error *pc_put_probe_descriptors(struct profconv_sink *sink,
                                                struct pc_cursor descriptors)
{
    PC_CLEANUP(pc_probe_descriptors_deinit) struct pc_probe_descriptors all = {0};
    PC_TRY(pc_probe_descriptors_read(descriptors, collect, &all));
    pc_sort(all.items, all.count, sizeof *all.items, compare_guids, NULL);
    pc_put_string(sink, "Pseudo Probe Desc:\n");
    for (size_t i = 0; i < all.count; i++) {
        pc_printf(sink, "GUID: %" PRIu64 " Name: ", all.items[i].key);
        put_name(sink, &all.items[i]);
        pc_printf(sink, "\nHash: %" PRIu64 "\n", all.items[i].checksum);
    }
    return NULL;
}

static void put_callers(struct profconv_sink *sink, const struct pc_probes *probes,
                        uint32_t inlinee)
{
    const struct pc_probe_instance *instance = &probes->instances.items[inlinee];
    if (instance->caller == PC_NOT_INLINED)
        return;
    put_callers(sink, probes, instance->caller);
    pc_put_string(sink, " @ ");
    put_name(sink, pc_instance_descriptor(probes, instance->caller));
    pc_printf(sink, ":%" PRIu32, instance->call_site);
}

static void put_probe(struct profconv_sink *sink, const struct pc_probes *probes,
                      const struct pc_probe *probe)
{
    static const char *const type_names[] = {
        [PC_BLOCK_PROBE] = "Block",
        [PC_INDIRECT_CALL_PROBE] = "IndirectCall",
        [PC_DIRECT_CALL_PROBE] = "DirectCall",
    };
    pc_put_string(sink, " [Probe]:\tFUNC: ");
    put_name(sink, pc_instance_descriptor(probes, probe->instance));
    pc_printf(sink, " Index: %" PRIu32 "  ", probe->location.line);
    if (probe->location.discriminator)
        pc_printf(sink, "Discriminator: %" PRIu32 "  ", probe->location.discriminator);
    pc_printf(sink, "Type: %s  ", type_names[probe->type]);
    if (probes->instances.items[probe->instance].caller != PC_NOT_INLINED)
        pc_put_string(sink, "Inlined:");
    put_callers(sink, probes, probe->instance);
    pc_put_char(sink, '\n');
}

void pc_put_probes_at(struct profconv_sink *sink, const struct pc_probes *probes, uint64_t address)
{
    for (size_t index = pc_probes_from(probes, address);
         index < probes->by_address.count && probes->by_address.items[index].key == address;
         index++)
        put_probe(sink, probes, pc_probe_in_order(probes, index));
}
