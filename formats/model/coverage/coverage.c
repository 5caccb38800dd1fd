#include "model/coverage/coverage.h"

#include "model/saturation.h"

struct profconv_error *pc_coverage_create(struct pc_coverage **ret)
{
    PC_TRY(pc_new(ret, 1));
    (*ret)->other_names.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return NULL;
}

void pc_coverage_destroy(struct pc_coverage *self)
{
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.items[i]);
    for (size_t i = 0; i < self->exclusions.count; i++) {
        free(self->exclusions.items[i].lines.items);
        free(self->exclusions.items[i].branches.items);
    }
    free(self->exclusions.items);
    pc_tracefile_deinit(&self->tracefile);
    free(self->blocks.items);
    free(self->files.items);
    free(self->records.items);
    free(self->briefs);
    free(self->tables.items);
    free(self->sections.items);
    free(self->other_names.blobs.items);
    pc_function_names_deinit(&self->other_names.found);
    pc_names_deinit(&self->paths);
    pc_release_counters(&self->counters);
    pc_arena_deinit(&self->arena);
    free(self);
}

static bool selection_lacks_names(const struct pc_coverage *coverage)
{
    for (size_t i = 0; i < coverage->files.count; i++) {
        const struct pc_source_file *file = &coverage->files.items[i];
        for (size_t j = 0; j < file->record_count; j++) {
            if (!coverage->records.items[file->records[j]].counters)
                return true;
        }
    }
    return false;
}

struct profconv_error *pc_coverage_find_names(const struct profconv_session *session,
                                              const struct pc_coverage *coverage, bool of_all)
{
    if (!of_all && !selection_lacks_names(coverage))
        return NULL;
    struct pc_other_names *names = pc_unconst(&coverage->other_names);
    pthread_mutex_lock(&names->lock);
    struct profconv_error *error =
        names->find_names ? names->find_names(session, pc_unconst(coverage)) : NULL;
    if (!error)
        names->find_names = NULL;
    pthread_mutex_unlock(&names->lock);
    return error;
}

/* A local function's name starts with that of its file and a separator, which go if they only
 * repeat its path. */
struct pc_text pc_record_name(const struct pc_coverage *coverage,
                              const struct pc_mapping_record *record)
{
    struct pc_text name =
        record->counters ? record->counters->name
                         : pc_function_names_find(&coverage->other_names.found, record->guid)->text;
    struct pc_text path = pc_coverage_path(coverage, record->path);
    bool has_prefix = path.length && name.length > path.length && pc_text_has_prefix(name, path);
    return has_prefix ? pc_text_from(name, path.length + 1) : name;
}

struct profconv_error *pc_require_regions(const struct pc_coverage *coverage, const char *purpose)
{
    return pc_coverage_has_regions(coverage)
               ? NULL
               : pc_error(UNSUPPORTED,
                          "%s needs regions, which no tracefile has; start from the counters, or "
                          "write lcov, Cobertura or HTML",
                          purpose);
}

struct profconv_error *pc_points_of_path(struct pc_coverage *coverage, struct pc_text path,
                                         struct pc_points **ret)
{
    pc_name name = 0;
    PC_TRY(pc_names_intern(&coverage->paths, path, &name));
    if (name >= coverage->tracefile.of_path.count) {
        PC_TRY(pc_vector_extend_to(&coverage->tracefile.of_path, (size_t)name + 1));
        PC_TRY(pc_vector_push(&coverage->files,
                              {name, .text_path = pc_coverage_path(coverage, name).bytes}));
    }
    *ret = &coverage->tracefile.of_path.items[name];
    return pc_points_open(*ret);
}

static int compare_files(const void *a, const void *b, void *paths)
{
    return pc_name_compare(paths, ((const struct pc_source_file *)a)->path,
                           ((const struct pc_source_file *)b)->path);
}

void pc_sort_source_files(struct pc_coverage *coverage)
{
    struct pc_source_file *files = coverage->files.items;
    pc_sort(files, coverage->files.count, sizeof *files, compare_files, &coverage->paths);
    for (size_t i = 0; i < coverage->files.count; i++)
        files[i].mapping_size = coverage->tracefile.of_path.items[files[i].path].count;
}

static struct profconv_error *check_versions(const struct pc_coverage *into,
                                             const struct pc_coverage *from)
{
    for (size_t i = 0; i < from->files.count; i++) {
        const struct pc_points *points = &from->tracefile.of_path.items[from->files.items[i].path];
        struct pc_text path = pc_coverage_path(from, from->files.items[i].path);
        pc_name same = 0;
        if (!pc_names_find(&into->paths, path, &same))
            continue;
        PC_CLEANUP(pc_points_view_deinit) struct pc_points view = {0};
        for (size_t j = 0; j < points->count; j++) {
            const struct pc_coverage_point *point = &points->items[j];
            if (!point->checksum)
                continue;
            if (!view.items)
                PC_TRY(pc_points_view(&into->tracefile.of_path.items[same], &view));
            if (pc_checksums_differ(
                    point, pc_same_point(&from->tracefile, point, &into->tracefile, &view)))
                return pc_other_version(path);
        }
    }
    return NULL;
}

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *sum,
                                    const struct profconv_profile *more, uint64_t weight)
{
    struct pc_coverage *into = sum->coverage;
    const struct pc_coverage *from = more->coverage;
    if (pc_coverage_has_regions(into) || pc_coverage_has_regions(from))
        return pc_error(MISMATCH, "coverage adds up as counters or as tracefiles, and not mixed; "
                                  "write the counters' coverage as lcov first");
    PC_TRY(check_versions(into, from));
    PC_FREED pc_name *labels = NULL;
    PC_TRY(pc_names_import_all(&into->tracefile.labels, &from->tracefile.labels, &labels));
    bool has_saturated = false;
    for (size_t i = 0; i < from->files.count; i++) {
        const struct pc_source_file *file = &from->files.items[i];
        const struct pc_points *points = &from->tracefile.of_path.items[file->path];
        struct pc_points *sums = NULL;
        PC_TRY(pc_points_of_path(into, pc_coverage_path(from, file->path), &sums));
        for (size_t j = 0; j < points->count; j++) {
            struct pc_coverage_point point = points->items[j];
            point.key.label = point.key.measure == PROFCONV_LINES ? 0 : labels[point.key.label];
            if (!pc_is_excluded(file->exclusions, point.key.measure, point.line))
                PC_TRY(pc_add_point(sums, &point, weight, &has_saturated, &(bool){false}));
        }
        pc_points_close(sums, points->count);
    }
    pc_sort_source_files(into);
    if (has_saturated)
        pc_warn_of_saturation(session, more->name);
    return NULL;
}

static bool is_empty(const struct profconv_profile *profile)
{
    /* A diff may leave no file, and then that is the answer. */
    return profile->coverage->files.count == 0 && profile->coverage->exclusions.count == 0;
}

const struct pc_kind pc_kind_coverage = {
    .name = "coverage report",
    .merge = merge,
    .is_empty = is_empty,
};
