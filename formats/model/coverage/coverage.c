#include "model/coverage/coverage.h"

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
    free(self->blocks.items);
    free(self->files.items);
    free(self->records.items);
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
    bool has_prefix =
        path.length && name.length > path.length && memcmp(name.bytes, path.bytes, path.length) == 0;
    return has_prefix ? pc_text_from(name, path.length + 1) : name;
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->coverage->files.count == 0;
}

const struct pc_kind pc_kind_coverage = {
    .name = "coverage report",
    .is_empty = is_empty,
};
