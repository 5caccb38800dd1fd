/* Walking and building address counts, the content of an unsymbolized profile. */
#ifndef PROFCONV_ADDRESS_COUNTS_H
#define PROFCONV_ADDRESS_COUNTS_H

#include <profconv/profile.h>

/* A range from its first instruction to its last, or a branch from its source to its target.
 * Addresses are offsets or link-time addresses, as the options in recording.h say. */
struct profconv_address_count {
    uint64_t from, to;
    uint64_t count;
};

/* The counts under one calling context. */
struct profconv_address_block {
    size_t size;
    /* NULL in a flat profile. Else callers first, as "main:3 @ work" for a binary with lines or as
     * the call instructions "0x223 @ 0x1bf" for one with probes, and "" where none is known. */
    const char *context;
    const struct profconv_address_count *ranges, *branches;
    size_t range_count, branch_count;
    /* The recording had no branch records, and each range is one sampled instruction. Such a block
     * has neither a context nor branches. */
    bool holds_pointers;
};

/* Hands `visit` each block, in order of context and address, and stops at its first error. The
 * block is lent for that call, which is made on another thread if the caller's stack is small. */
PROFCONV_API struct profconv_error *profconv_address_counts_visit(
    const struct profconv_profile *profile,
    struct profconv_error *(*visit)(void *data, const struct profconv_address_block *block),
    void *data);

/* Adds to a profile that is empty or holds address counts of the same form. The block is copied. */
PROFCONV_API struct profconv_error *
profconv_address_counts_add(struct profconv_profile *profile,
                            const struct profconv_address_block *block);

#endif
