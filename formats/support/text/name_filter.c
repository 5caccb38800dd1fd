#include "support/text/name_filter.h"

#include "support/base/workers.h"
#include "support/text/demangle.h"
#include "support/text/pattern.h"

struct worker {
    struct pc_pattern *patterns; /* those to keep, then those to drop; NULL until it first works */
    struct profconv_sink stored, demangled;
    char padding[PC_CACHE_LINE];
};

struct filtering {
    const struct pc_name_filter *filter;
    size_t pattern_count;
    pc_name_at_fn *name_at;
    const void *data;
    PC_VECTOR(struct worker) workers;
    uint8_t *verdicts;
};

void pc_name_filter_deinit(struct pc_name_filter *filter)
{
    free(filter->keep.items);
    free(filter->drop.items);
}

static void filtering_deinit(struct filtering *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        struct worker *worker = &self->workers.items[i];
        for (size_t at = 0; worker->patterns && at < self->pattern_count; at++)
            pc_pattern_deinit(&worker->patterns[at]);
        free(worker->patterns);
        pc_buffer_deinit(&worker->stored);
        pc_buffer_deinit(&worker->demangled);
    }
    free(self->workers.items);
    free(self->verdicts);
}

static struct profconv_error *compile_patterns(const struct filtering *self, struct worker *worker)
{
    const struct pc_name_filter *filter = self->filter;
    PC_TRY(pc_new(&worker->patterns, self->pattern_count));
    for (size_t i = 0; i < filter->keep.count; i++)
        PC_TRY(pc_pattern_init(&worker->patterns[i], filter->keep.items[i]));
    for (size_t i = 0; i < filter->drop.count; i++)
        PC_TRY(pc_pattern_init(&worker->patterns[filter->keep.count + i], filter->drop.items[i]));
    return NULL;
}

/* `demangled` has no bytes if it is not to be tried. */
static bool matches(struct pc_pattern *pattern, enum pc_name_forms forms, struct profconv_name name,
                    struct pc_text demangled)
{
    if (demangled.bytes && pc_pattern_matches_demangled(pattern, demangled))
        return true;
    if (forms == PC_DEMANGLED_ONLY)
        return false;
    return name.text ? pc_pattern_matches_text(pattern, pc_text_of_name(name))
                     : pc_pattern_matches_guid(pattern, name.guid);
}

static uint8_t judge(const struct filtering *self, struct worker *worker, struct profconv_name name)
{
    const struct pc_name_filter *filter = self->filter;
    struct pc_text demangled = {0};
    if (name.text && filter->forms != PC_STORED_ONLY)
        demangled = pc_demangle_into(&worker->demangled, pc_text_of_name(name));
    uint8_t verdict = filter->keep.count ? 0 : PC_IS_WANTED;
    for (size_t i = 0; i < self->pattern_count; i++) {
        uint8_t bit = i < filter->keep.count ? PC_IS_WANTED : PC_IS_DROPPED;
        if (!(verdict & bit) && matches(&worker->patterns[i], filter->forms, name, demangled))
            verdict |= bit;
    }
    return verdict;
}

static struct profconv_error *judge_batch(void *data, unsigned index, size_t first, size_t end)
{
    struct filtering *self = data;
    struct worker *worker = &self->workers.items[index];
    if (!worker->patterns)
        PC_TRY(compile_patterns(self, worker));
    for (size_t i = first; i < end; i++) {
        worker->stored.used = 0;
        struct profconv_name name = self->name_at(self->data, i, &worker->stored);
        PC_TRY(pc_sink_check(&worker->stored));
        self->verdicts[i] = judge(self, worker, name);
    }
    for (size_t i = 0; i < self->pattern_count; i++)
        PC_TRY(pc_pattern_check(&worker->patterns[i]));
    return pc_sink_check(&worker->demangled);
}

struct profconv_error *pc_filter_list(const struct profconv_session *session,
                                      const struct pc_name_filter *filter, size_t count,
                                      pc_name_at_fn *name_at, const void *data, uint8_t **ret)
{
    PC_CLEANUP(filtering_deinit) struct filtering self = {
        .filter = filter,
        .pattern_count = filter->keep.count + filter->drop.count,
        .name_at = name_at,
        .data = data,
    };
    PC_TRY(pc_vector_extend_to(&self.workers, pc_worker_count(session)));
    PC_TRY(pc_new(&self.verdicts, count));
    /* A wrong pattern is refused even where there are no names. */
    PC_TRY(compile_patterns(&self, &self.workers.items[0]));
    PC_TRY(pc_for_each_batch(session, count, judge_batch, &self));
    *ret = pc_take(&self.verdicts);
    return NULL;
}

static struct profconv_name name_of_table(const void *names, size_t index,
                                          struct profconv_sink *buffer)
{
    (void)buffer;
    return pc_name_to_filter(names, (pc_name)index);
}

struct profconv_error *pc_filter_names(const struct profconv_session *session,
                                       const struct pc_name_filter *filter,
                                       const struct pc_names *names, uint8_t **ret)
{
    return pc_filter_list(session, filter, pc_names_count(names), name_of_table, names, ret);
}
