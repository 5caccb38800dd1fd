/* Cutting a sample profile down by function name. */
#include "model/samples/samples.h"

#include "support/text/demangle.h"
#include "support/text/name_filter.h"
#include "support/text/pattern.h"
#include "support/text/put_name.h"

static struct profconv_name name_with_buffer(struct profconv_sink *buffer)
{
    pc_put_char(buffer, '\0');
    return (struct profconv_name){buffer->bytes, buffer->used - 1, 0};
}

/* A context matches as it is spelled, so any of its frames can. */
static struct profconv_name name_of_top_level(const void *data, size_t index,
                                              struct profconv_sink *buffer)
{
    const struct pc_samples *samples = data;
    const struct pc_top_level *entry = &samples->functions.items[index];
    struct profconv_name name = pc_name_to_filter(&samples->names, entry->function.name);
    if (!samples->has_contexts || !name.text)
        return name;
    pc_put_context(buffer, &samples->contexts, &samples->names, entry->key);
    return name_with_buffer(buffer);
}

/* Frames are demangled one by one, since each recurs in many contexts. */
static struct profconv_error *add_demangled_frames(const struct profconv_session *session,
                                                   const struct pc_samples *samples,
                                                   struct pc_name_filter filter, uint8_t *verdicts)
{
    PC_FREED uint8_t *of_names = NULL;
    filter.forms = PC_DEMANGLED_ONLY;
    PC_TRY(pc_filter_names(session, &filter, &samples->names, &of_names));
    for (size_t i = 0; i < samples->functions.count; i++) {
        for (pc_context context = samples->functions.items[i].key; context != PC_NO_CONTEXT;) {
            struct pc_context_key frame = pc_context_node(&samples->contexts, context)->key;
            verdicts[i] |= of_names[frame.name];
            context = frame.caller;
        }
    }
    return NULL;
}

/* A walk that drops the inlinees whose path matches, such as "main:2 @ parse:4.1 @ hash". */
struct pruning {
    const struct pc_names *names;
    struct pc_pattern pattern;
    bool demangles;
    struct profconv_sink path;
    bool has_dropped;
};

static void pruning_deinit(struct pruning *self)
{
    pc_pattern_deinit(&self->pattern);
    pc_buffer_deinit(&self->path);
}

static void extend_path(struct pruning *self, pc_name name)
{
    struct pc_text text = pc_name_text(self->names, name);
    if (self->demangles && text.bytes)
        pc_put_demangled(&self->path, text);
    else
        pc_put_name(&self->path, self->names, name);
}

static bool path_matches(struct pruning *self)
{
    pc_put_char(&self->path, '\0');
    if (self->path.failed)
        return false;
    struct pc_text path = {self->path.bytes, --self->path.used};
    return self->demangles ? pc_pattern_matches_demangled(&self->pattern, path)
                           : pc_pattern_matches_text(&self->pattern, path);
}

/* The path ends in the function's name. Returns the samples that have left its total. */
static uint64_t prune(struct pruning *self, struct profconv_function *function)
{
    size_t length = self->path.used;
    uint64_t dropped = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        struct profconv_function *inlinee = &function->inlinees[i];
        self->path.used = length;
        pc_put_char(&self->path, ':');
        pc_put_location(&self->path, inlinee->location);
        pc_put_string(&self->path, PC_FRAME_SEPARATOR);
        extend_path(self, inlinee->name);
        if (path_matches(self)) {
            pc_add_count(&dropped, inlinee->total);
            self->has_dropped = true;
        } else {
            pc_add_count(&dropped, prune(self, inlinee));
            function->inlinees[kept++] = *inlinee;
        }
    }
    function->inlinee_count = kept;
    function->total = pc_saturating_subtract(function->total, dropped);
    return dropped;
}

static struct profconv_error *drop_inlinees(struct pc_samples *samples, const char *pattern,
                                            bool demangles)
{
    PC_CLEANUP(pruning_deinit) struct pruning self = {.names = &samples->names,
                                                      .demangles = demangles};
    PC_TRY(pc_pattern_init(&self.pattern, pattern));
    for (size_t i = 0; i < samples->functions.count; i++) {
        self.path.used = 0;
        extend_path(&self, samples->functions.items[i].function.name);
        (void)prune(&self, &samples->functions.items[i].function);
    }
    if (self.has_dropped)
        free(pc_take(&samples->stored_summary));
    PC_TRY(pc_sink_check(&self.path));
    return pc_pattern_check(&self.pattern);
}

/* Only a pattern with two frames or more means an inlinee, so that others keep LLVM's meaning. */
static struct profconv_error *filter_inlinees(struct pc_samples *samples,
                                              const struct pc_name_filter *filter)
{
    for (size_t i = 0; i < filter->drop.count; i++) {
        if (!strstr(filter->drop.items[i], PC_FRAME_SEPARATOR))
            continue;
        PC_TRY(drop_inlinees(samples, filter->drop.items[i], false));
        if (filter->forms != PC_STORED_ONLY)
            PC_TRY(drop_inlinees(samples, filter->drop.items[i], true));
    }
    return NULL;
}

struct profconv_error *pc_samples_filter(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct pc_name_filter *filter)
{
    struct pc_samples *samples = profile->samples;
    size_t count = samples->functions.count;
    struct pc_name_filter of_top_levels = *filter;
    if (samples->has_contexts)
        of_top_levels.forms = PC_STORED_ONLY;
    PC_FREED uint8_t *verdicts = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_filter_list(session, &of_top_levels, count, name_of_top_level, samples, &verdicts));
    if (of_top_levels.forms != filter->forms)
        PC_TRY(add_demangled_frames(session, samples, *filter, verdicts));
    PC_TRY(pc_new(&is_kept, count));
    for (size_t i = 0; i < count; i++)
        is_kept[i] = pc_passes(verdicts[i]);
    PC_TRY(pc_samples_retain(samples, is_kept));
    return filter_inlinees(samples, filter);
}
