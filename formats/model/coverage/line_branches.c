#include "model/coverage/line_branches.h"

#include "model/coverage/sort.h"

/* Its key is its own start, or in a macro the starts of the expansions that lead to it. */
struct pc_keyed_branch {
    pc_position start;
    const pc_position *inner_starts;
    uint32_t inner_count;
    bool is_in_macro;
    const struct pc_branch *origin;
    uint64_t order; /* among those with one key; 0 where they are added up */
    uint64_t counts[2];
};

struct listing {
    struct pc_line_branches *branches;
    struct pc_arena *arena;
    uint64_t order, order_step;
    size_t combined_count;
};

void pc_line_branches_deinit(struct pc_line_branches *branches)
{
    free(branches->list.items);
    free(branches->keyed.items);
    free(branches->spare.items);
}

static inline int compare_keys(const struct pc_keyed_branch *a, const struct pc_keyed_branch *b)
{
    if (a->start != b->start)
        return PC_COMPARE(a->start, b->start);
    for (size_t i = 0; i < a->inner_count && i < b->inner_count; i++) {
        if (a->inner_starts[i] != b->inner_starts[i])
            return PC_COMPARE(a->inner_starts[i], b->inner_starts[i]);
    }
    return a->inner_count != b->inner_count ? PC_COMPARE(a->inner_count, b->inner_count)
                                            : PC_COMPARE(a->order, b->order);
}

static inline void add_counts(struct pc_keyed_branch *into, const struct pc_keyed_branch *other)
{
    into->counts[PC_TRUE_SIDE] += other->counts[PC_TRUE_SIDE];
    into->counts[PC_FALSE_SIDE] += other->counts[PC_FALSE_SIDE];
}

PC_DEFINE_COMBINING_SORT(sort_branches, struct pc_keyed_branch, compare_keys, add_counts);

static struct profconv_error *combine(struct listing *self)
{
    struct pc_line_branches *branches = self->branches;
    PC_TRY(pc_vector_reserve(&branches->spare, branches->keyed.count));
    self->combined_count = branches->keyed.count =
        sort_branches(branches->keyed.items, branches->spare.items, branches->keyed.count);
    return NULL;
}

static struct profconv_error *add_branch(struct listing *self, struct pc_keyed_branch keyed,
                                         const struct pc_branch *branch)
{
    if (pc_is_time_to_combine(self->branches->keyed.count, self->combined_count))
        PC_TRY(combine(self));
    keyed.origin = branch;
    keyed.order = self->order;
    self->order += self->order_step;
    memcpy(keyed.counts, branch->counts, sizeof keyed.counts);
    return pc_branch_is_folded(branch) ? NULL : pc_vector_push(&self->branches->keyed, keyed);
}

static struct profconv_error *key_of(const struct pc_function *function, uint32_t file_id,
                                     struct pc_arena *arena, struct pc_keyed_branch *ret)
{
    const struct pc_function_file *file = &function->files[file_id];
    pc_position *starts = NULL;
    ret->inner_count = file->depth - 1;
    PC_TRY(pc_arena_new(arena, &starts, ret->inner_count));
    for (; file->depth > 1; file = &function->files[file->parent])
        starts[file->depth - 2] = function->regions[file->expansion].start;
    ret->start = function->regions[file->expansion].start;
    ret->inner_starts = starts;
    return NULL;
}

static struct profconv_error *add_expansion(struct listing *self,
                                            const struct pc_function *function, uint32_t file_id)
{
    const struct pc_function_file *file = &function->files[file_id];
    for (size_t i = file->first_region; i < file->region_end; i++) {
        if (function->regions[i].expanded)
            PC_TRY(add_expansion(self, function, function->regions[i].expanded));
    }
    struct pc_keyed_branch keyed = {.is_in_macro = true};
    if (file->first_branch < file->branch_end)
        PC_TRY(key_of(function, file_id, self->arena, &keyed));
    for (size_t i = file->first_branch; i < file->branch_end; i++)
        PC_TRY(add_branch(self, keyed, &function->branches[i]));
    return NULL;
}

struct profconv_error *pc_list_line_branches(const struct pc_view *view, bool keeps_apart,
                                             struct pc_arena *arena,
                                             struct pc_line_branches *branches)
{
    /* llvm-cov numbers the file's own branches and those of macros each from 0. */
    struct listing self = {branches, arena, .order_step = keeps_apart ? 2 : 0};
    branches->keyed.count = branches->list.count = 0;
    for (size_t i = 0; i < view->branch_count; i++) {
        const struct pc_branch *branch = &view->branches[i];
        if (!pc_branch_is_folded(branch))
            PC_TRY(add_branch(&self, (struct pc_keyed_branch){.start = branch->start}, branch));
    }
    self.order = keeps_apart;
    for (size_t i = 0; i < view->expansion_count; i++)
        PC_TRY(add_expansion(&self, view->expansions[i].function,
                             view->expansions[i].region->expanded));

    PC_TRY(combine(&self));
    size_t count = branches->keyed.count;
    PC_TRY(pc_vector_reserve(&branches->list, count));
    for (size_t i = 0; i < count; i++) {
        const struct pc_keyed_branch *keyed = &branches->keyed.items[i];
        branches->list.items[branches->list.count++] =
            (struct pc_line_branch){{keyed->counts[PC_TRUE_SIDE], keyed->counts[PC_FALSE_SIDE]},
                                    pc_line_of(keyed->start),
                                    keyed->is_in_macro,
                                    keyed->origin};
    }
    return NULL;
}
