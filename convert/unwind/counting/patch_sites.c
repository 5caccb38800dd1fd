#include "unwind/counting/patch_sites.h"

#include "object/intervals.h"

struct profconv_error *pc_patch_site_at(const struct profconv_binary *binary, uint64_t address,
                                        struct pc_patch_site *ret)
{
    *ret = (struct pc_patch_site){0};
    const struct pc_kernel_patches *patches = NULL;
    PC_TRY(pc_binary_kernel_patches(binary, &patches));
    size_t count = pc_count_up_to(patches->sites, patches->count, address);
    if (count == 0 || address - patches->sites[count - 1].start > UINT8_MAX)
        return NULL;
    struct pc_patch_site site = patches->sites[count - 1];
    const struct pc_instruction *first = NULL;
    PC_TRY(pc_binary_instruction_at(binary, site.start, &first));
    if (!first)
        return NULL;
    site.size = (uint8_t)pc_max(site.size, first->size);
    site.may_call |= first->class == PC_CALL;
    site.may_return &= first->class == PC_DIRECT_JUMP;
    if (address - site.start < site.size)
        *ret = site;
    return NULL;
}
