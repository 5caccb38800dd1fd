#include "model/code_layout/code_layout.h"

struct profconv_error *pc_code_layout_create(struct pc_code_layout **ret)
{
    return pc_new(ret, 1);
}

void pc_code_layout_destroy(struct pc_code_layout *self)
{
    if (!self)
        return;
    free(self->functions.items);
    pc_arena_deinit(&self->arena);
    profconv_error_destroy(self->lack_of_blocks);
    free(self);
}

const struct profconv_ordered_function *
profconv_code_layout_function(const struct profconv_profile *profile, size_t index)
{
    const struct pc_code_layout *layout = profile->code_layout;
    return layout && index < layout->functions.count ? &layout->functions.items[index] : NULL;
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->code_layout->functions.count == 0;
}

const struct pc_kind pc_kind_code_layout = {.name = "code layout", .is_empty = is_empty};
