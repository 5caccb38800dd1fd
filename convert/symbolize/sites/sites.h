/* The sites of a binary's functions: the way back from a sample profile to the code.
 *
 * A profile speaks of a function by its name, wherever that was inlined, and of a location in it by
 * a line offset or a probe. So this index pools all copies of a function, and lists the locations
 * at which it has code and what it calls there. It is filled function by function, since the few
 * that a profile names usually answer every question. */
#ifndef PC_SYMBOLIZE_SITES_SITES_H
#define PC_SYMBOLIZE_SITES_SITES_H

#include "binary/binary.h"
#include "model/contexts.h"

/* In place of a callee: any code at all, and an indirect call. */
#define PC_NO_CALLEE UINT32_MAX
#define PC_ANY_CALLEE (UINT32_MAX - 1)

struct pc_site_key {
    pc_name function, callee; /* an inlined callee counts as called */
    struct profconv_location location;
};

static inline uint64_t pc_site_hash(struct pc_site_key key)
{
    return pc_hash_pair((uint64_t)key.function << 32 | key.callee, pc_location_order(key.location));
}

struct pc_site {
    struct pc_site_key key;
    uint64_t address; /* of some code that is there */
    bool has_no_line; /* the compiler gave it line 0 */
};
PC_DEFINE_TABLE(pc_site_table, struct pc_site, pc_site_hash, PC_SAME_BYTES);

/* Set the members above `names`, and leave the others zeroed. */
struct pc_sites {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    bool by_probes;
    bool decodes_calls;          /* otherwise only inlined callees are listed */
    uint32_t discriminator_mask; /* the bits that tell locations apart */

    struct pc_names names;
    struct pc_site_table table;
    struct pc_map addresses; /* for each function that has a site, that of its first */
    bool *is_added;          /* for each of pc_binary_functions */
};

void pc_sites_deinit(struct pc_sites *sites);

/* Interns a name without the suffixes that the optimizer adds. */
struct profconv_error *pc_sites_name(struct pc_sites *sites, struct profconv_name name,
                                     pc_name *ret);

/* Adds the code of the functions that have one of these names, or of all others for NULL. */
struct profconv_error *pc_sites_add(struct pc_sites *sites, const struct pc_names *names);

static inline struct pc_site_key pc_site_key_of(const struct pc_sites *sites, pc_name function,
                                                struct profconv_location location, pc_name callee)
{
    location.discriminator &= sites->discriminator_mask;
    return (struct pc_site_key){function, callee, location};
}

/* The frame of the function at one of its addresses. It is zeroed where DWARF has none. */
struct profconv_error *pc_sites_frame(struct pc_sites *sites, pc_name function, uint64_t address,
                                      struct pc_source_frame *ret);

#endif
