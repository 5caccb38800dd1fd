/* Annotated source for all files, into one sink or into a folder. */
#include "report/coverage/annotate.h"
#include "report/coverage/folder.h"
#include "report/coverage/function_filter.h"
#include "support/base/workers.h"

struct showing {
    const struct profconv_session *session;
    const struct pc_coverage *coverage;
    struct profconv_annotation_options options;
    struct pc_coverage_style style;
    struct pc_function_filter filter;
    PC_VECTOR(struct pc_annotator) annotators;
    atomic_bool *was_missed;
    struct profconv_coverage_summary *summaries; /* for the index of a folder */
    const char *folder;
    struct profconv_sink *sink;
};

static void showing_deinit(struct showing *self)
{
    for (size_t i = 0; i < self->annotators.count; i++)
        pc_annotator_deinit(&self->annotators.items[i]);
    free(self->annotators.items);
    free(self->was_missed);
    free(self->summaries);
    pc_function_filter_deinit(&self->filter);
    pc_coverage_style_deinit(&self->style);
}

/* Marks the functions that pass, and sums them up. */
static struct profconv_error *filter_functions(struct showing *self,
                                               const struct pc_file_coverage *file, bool *passes,
                                               struct profconv_coverage_summary *summary)
{
    *summary = (struct profconv_coverage_summary){0};
    for (size_t i = 0; i < file->group_count; i++) {
        struct profconv_coverage_summary group = {0};
        for (size_t j = 0; j < file->groups[i].count; j++) {
            const struct pc_file_function *member = file->groups[i].members[j];
            PC_TRY(pc_function_passes(&self->filter, member, &passes[member - file->functions]));
            if (passes[member - file->functions])
                pc_summary_add_instantiation(&group, &member->summary);
        }
        pc_summary_add(summary, &group);
    }
    return NULL;
}

static void put_title(const struct profconv_annotation_options *options, struct profconv_sink *out)
{
    if (options->title && *options->title)
        pc_printf(out, "%s\n", options->title);
    pc_put_string(out, "Coverage Report\n");
    if (options->created)
        pc_printf(out, "Created: %s\n", options->created);
}

static struct profconv_error *show_file(void *data, const struct pc_file_visit *visit)
{
    struct showing *self = data;
    const struct pc_file_coverage *file = visit->file;
    struct profconv_coverage_summary summary = file->summary;
    bool *passes = NULL;
    if (pc_function_filter_is_set(&self->filter)) {
        PC_TRY(pc_arena_new(&visit->room->arena, &passes, file->function_count));
        PC_TRY(filter_functions(self, file, passes, &summary));
    }
    if (self->folder)
        self->summaries[file->index] = summary;
    if (file->view.segment_count == 0 || (passes && summary.of[PROFCONV_FUNCTIONS].total == 0))
        return NULL;

    struct pc_annotator *annotator = &self->annotators.items[visit->worker];
    PC_BUFFER(page);
    struct profconv_sink *out = self->folder ? &page : visit->out;
    bool is_readable = false;
    PC_TRY(pc_annotator_begin(annotator, visit, out, &is_readable));
    if (!is_readable)
        return NULL;
    if (self->folder)
        put_title(&self->options, out);
    if (!passes)
        PC_TRY(pc_annotate_file(annotator, self->folder || self->coverage->files.count > 1));
    for (size_t i = 0; passes && i < file->function_count; i++) {
        if (passes[i])
            PC_TRY(pc_annotate_function(annotator, &file->functions[i].function));
    }
    pc_put_char(out, '\n');
    return self->folder ? pc_write_annotated_file(self->folder, file->path, &page) : NULL;
}

static struct profconv_error *show_files(struct showing *self)
{
    bool is_filtered = pc_function_filter_is_set(&self->filter);
    unsigned parts = PC_FILE_VIEW | (is_filtered || self->folder ? PC_FILE_SUMMARY : 0) |
                     (is_filtered || !self->options.no_instantiations ? PC_FILE_NAMES : 0);
    struct pc_file_walk walk = {parts, show_file, self,
                                .compare_paths = is_filtered ? pc_text_compare : NULL};
    return pc_walk_files(self->session, self->coverage, &walk, self->sink);
}

static struct profconv_error *show(struct showing *self, const struct profconv_profile *profile,
                                   const struct profconv_annotation_options *options)
{
    const struct pc_coverage *coverage = self->coverage = profile->coverage;
    PC_TRY(pc_copy_options(&self->options, options));
    PC_TRY(pc_coverage_style_init(&self->style, profile, self->options.table));
    PC_TRY(pc_require_regions(coverage, "annotated text"));
    PC_TRY(pc_function_filter_init(&self->filter, self->session, &self->options));
    if (coverage->lacks_named_sources)
        return NULL;
    if (self->folder) {
        self->style.color = self->style.escapes_controls = false;
        PC_TRY(pc_new(&self->summaries, coverage->files.count));
    }
    PC_TRY(pc_new(&self->was_missed, pc_names_count(&coverage->paths)));
    for (unsigned i = 0; i < pc_worker_count(self->session); i++)
        PC_TRY(pc_vector_push(&self->annotators, {self->session, coverage, &self->style,
                                                  &self->options, .was_missed = self->was_missed}));
    PC_TRY(show_files(self));
    return self->folder ? pc_write_indexes(self->folder, &self->style, coverage, self->summaries,
                                           self->options.index_by_folder,
                                           pc_function_filter_is_set(&self->filter))
                        : NULL;
}

struct profconv_error *profconv_coverage_annotate(const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const struct profconv_annotation_options *options,
                                                  struct profconv_sink *sink)
{
    PC_CLEANUP(showing_deinit) struct showing self = {.session = session, .sink = sink};
    return show(&self, profile, options);
}

struct profconv_error *profconv_coverage_annotate_into(
    const struct profconv_session *session, const struct profconv_profile *profile,
    const struct profconv_annotation_options *options, const char *folder)
{
    if (!*folder)
        return pc_error(USAGE, "the folder to write has no name");
    PC_CLEANUP(showing_deinit) struct showing self = {.session = session, .folder = folder};
    return show(&self, profile, options);
}
