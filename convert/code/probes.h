/* Pseudo probes: marks that the compiler left on blocks and calls, in two sections of a binary. */
#ifndef PC_CODE_PROBES_H
#define PC_CODE_PROBES_H

#include "object/intervals.h"
#include "support/base/keyed.h"
#include "support/base/session.h"
#include "support/base/table.h"
#include "support/io/cursor.h"
#include "support/io/sink.h"

#include <profconv/samples.h>

enum pc_probe_type { PC_BLOCK_PROBE, PC_INDIRECT_CALL_PROBE, PC_DIRECT_CALL_PROBE };

/* The index of the probe on a function's first block. */
#define PC_ENTRY_PROBE 1U

#define PC_NOT_INLINED UINT32_MAX

struct pc_probe {
    struct profconv_location location; /* its index and discriminator */
    uint32_t instance;
    uint32_t type; /* an enum pc_probe_type */
};

struct pc_probe_descriptor {
    uint64_t key; /* the function's GUID */
    uint64_t checksum;
    struct pc_text name;
};
PC_DEFINE_TABLE(pc_probe_descriptors, struct pc_probe_descriptor, pc_hash_u64, PC_SAME_VALUE);

/* A function's own probes, or those of one inlined copy of a function. */
struct pc_probe_instance {
    uint32_t descriptor;
    uint32_t caller;    /* an earlier instance, or PC_NOT_INLINED */
    uint32_t call_site; /* a probe index in `caller`; 0 where the compiler lost it */
    uint32_t first_probe, probe_count;
};

/* Zeroed it is empty. Names are lent by the sections. */
struct pc_probes {
    struct pc_probe_descriptors descriptors;       /* of the instances */
    PC_VECTOR(struct pc_probe_instance) instances; /* each followed by all that are inside it */
    PC_VECTOR(struct pc_probe) probes;
    PC_VECTOR(struct pc_keyed) by_address; /* indexes into `probes`; ties in file order */
};

/* Which records to decode, and where their addresses count from. Zeroed it is empty. */
struct pc_probe_choice {
    bool wants_all;
    struct pc_map functions; /* the GUIDs of those that are wanted */
    struct pc_map symbols;   /* the address for each GUID of a symbol */
};

/* Decodes .pseudo_probe, and names its instances from .pseudo_probe_desc where that has them. *ret
 * must be zeroed, and needs pc_probes_deinit even after an error. */
struct profconv_error *pc_probes_read(const struct profconv_session *session,
                                      struct pc_cursor records, struct pc_cursor descriptors,
                                      const struct pc_probe_choice *choice, struct pc_probes *ret);
void pc_probes_deinit(struct pc_probes *probes);

typedef struct profconv_error *pc_descriptor_fn(void *data,
                                                const struct pc_probe_descriptor *descriptor);

/* Hands `visit` all of .pseudo_probe_desc, in file order. */
struct profconv_error *pc_probe_descriptors_read(struct pc_cursor cursor, pc_descriptor_fn *visit,
                                                 void *data);

/* The index in `by_address` of the first probe at or after `address`. */
static inline size_t pc_probes_from(const struct pc_probes *probes, uint64_t address)
{
    return pc_count_below(probes->by_address.items, probes->by_address.count, address);
}

static inline const struct pc_probe *pc_probe_in_order(const struct pc_probes *probes, size_t index)
{
    return &probes->probes.items[probes->by_address.items[index].value];
}

static inline const struct pc_probe_descriptor *
pc_instance_descriptor(const struct pc_probes *probes, uint32_t instance)
{
    return &probes->descriptors.items[probes->instances.items[instance].descriptor];
}

/* The probe of the call instruction at `address`, or NULL. */
const struct pc_probe *pc_call_probe_at(const struct pc_probes *probes, uint64_t address);

/* The lines of a disassembly listing: all descriptors, and the probes at one address. */
struct profconv_error *pc_put_probe_descriptors(struct profconv_sink *sink,
                                                struct pc_cursor descriptors);
void pc_put_probes_at(struct profconv_sink *sink, const struct pc_probes *probes, uint64_t address);

#endif
