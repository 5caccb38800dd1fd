#include "record/x86_64/page_copies.h"

#include "record/process.h"

void pc_page_copies_reset(struct pc_page_copies *copies, pid_t tid, size_t limit)
{
    copies->tid = tid;
    copies->count = 0;
    copies->limit = pc_min(limit, PC_MOST_PAGES);
    if (++copies->generation == 0) {
        memset(copies->slots, 0, sizeof copies->slots);
        copies->generation = 1;
    }
}

uint8_t *pc_copy_of(struct pc_page_copies *copies, uint64_t address)
{
    uint64_t number = address / PC_PAGE_SIZE;
    for (size_t at = pc_hash_u64(number);; at++) {
        struct pc_page_slot *slot = &copies->slots[at % PC_PAGE_SLOTS];
        if (slot->generation != copies->generation) {
            if (copies->count == copies->limit ||
                !pc_read_memory(copies->tid, number * PC_PAGE_SIZE, copies->pages[copies->count],
                                PC_PAGE_SIZE))
                return NULL;
            *slot = (struct pc_page_slot){number, copies->generation, (uint32_t)copies->count++};
        }
        if (slot->number == number)
            return copies->pages[slot->index] + address % PC_PAGE_SIZE;
    }
}

bool pc_load(struct pc_page_copies *copies, uint64_t address, void *bytes, size_t size)
{
    size_t part = pc_min(size, pc_left_in_page(address));
    const uint8_t *copy = pc_copy_of(copies, address);
    if (!copy)
        return false;
    memmove(bytes, copy, part);
    return part == size || pc_load(copies, address + part, (char *)bytes + part, size - part);
}

bool pc_store(struct pc_page_copies *copies, uint64_t address, const void *bytes, size_t size)
{
    size_t part = pc_min(size, pc_left_in_page(address));
    uint8_t *copy = pc_copy_of(copies, address);
    if (!copy)
        return false;
    memmove(copy, bytes, part);
    return part == size ||
           pc_store(copies, address + part, (const char *)bytes + part, size - part);
}
