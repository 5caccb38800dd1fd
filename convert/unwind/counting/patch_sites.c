#include "unwind/counting/patch_sites.h"

#include "object/intervals.h"

struct profconv_error *pc_patch_site_at(const struct profconv_binary *binary, uint64_t address,
                                        struct pc_patch_site *ret)
{
    *ret = (struct pc_patch_site){0};
    const struct pc_kernel_patches *patches = NULL;
    PC_TRY(pc_binary_kernel_patches(binary, &patches));
    const struct pc_instruction *around = NULL;
    if (patches->count)
        PC_TRY(pc_binary_instruction_before(binary, address + 1, &around));
    if (!around)
        return NULL;
    /* A table may list a site by the byte after its prefix. */
    uint64_t last_byte = pc_max(address, around->address + around->size - 1);
    size_t count = pc_count_up_to(patches->sites, patches->count, last_byte);
    if (count == 0 || last_byte - patches->sites[count - 1].start > UINT8_MAX)
        return NULL;
    struct pc_patch_site site = patches->sites[count - 1];
    const struct pc_instruction *first = NULL;
    PC_TRY(pc_binary_instruction_before(binary, site.start + 1, &first));
    if (!first || site.start - first->address >= first->size)
        return NULL;
    uint64_t size = pc_max(site.start - first->address + site.size, first->size);
    site.start = first->address;
    site.size = (uint8_t)pc_min(size, UINT8_MAX);
    site.may_call |= first->class == PC_CALL;
    site.may_return &= first->class == PC_DIRECT_JUMP;
    if (address - site.start < site.size)
        *ret = site;
    return NULL;
}
