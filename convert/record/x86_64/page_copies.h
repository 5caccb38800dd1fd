/* A stopped thread's memory as running ahead sees it. Each page is copied when it is first used,
 * and writes change only the copy. */
#ifndef PC_RECORD_X86_64_PAGE_COPIES_H
#define PC_RECORD_X86_64_PAGE_COPIES_H

#include "support/base/table.h"

#include <sys/types.h>

enum { PC_PAGE_SIZE = 4096, PC_MOST_PAGES = 512, PC_PAGE_SLOTS = 2 * PC_MOST_PAGES };

struct pc_page_copies {
    pid_t tid;
    uint32_t generation; /* of the slots that are in use */
    size_t count, limit;
    struct pc_page_slot {
        uint64_t number;
        uint32_t generation, index;
    } slots[PC_PAGE_SLOTS];
    _Alignas(PC_PAGE_SIZE) uint8_t pages[PC_MOST_PAGES][PC_PAGE_SIZE];
};

/* Drops all copies. At most `limit` new ones will be made. */
void pc_page_copies_reset(struct pc_page_copies *copies, pid_t tid, size_t limit);

static inline size_t pc_left_in_page(uint64_t address)
{
    return PC_PAGE_SIZE - address % PC_PAGE_SIZE;
}

/* The copy of a byte, which those up to the end of its page follow. NULL if it cannot be had. */
uint8_t *pc_copy_of(struct pc_page_copies *copies, uint64_t address);

/* For at most a page. They return false if a copy cannot be had. */
bool pc_load(struct pc_page_copies *copies, uint64_t address, void *bytes, size_t size);
bool pc_store(struct pc_page_copies *copies, uint64_t address, const void *bytes, size_t size);

#endif
