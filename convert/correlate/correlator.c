/* Choosing the file that describes a raw profile's counters. */
#include "correlate/records.h"
#include "object/search.h"
#include "support/io/sink.h"

#include <unistd.h>

struct candidate {
    const char *path;
    struct pc_text build_id;
    struct pc_counter_areas areas;
    pc_correlated_functions *functions; /* NULL until they are read */
    size_t counter_size;                /* of the profile that they were read for */
};

struct correlator {
    struct profconv_correlator interface;
    pthread_mutex_t lock;
    pc_paths paths, debug_folders;
    size_t paths_opened;
    PC_VECTOR(struct candidate) candidates;
    struct pc_arena arena;
};

/* Among a job's binaries may be archives and others that did not write the profile. */
static struct profconv_error *consider(struct correlator *self, const char *path)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_OWNED(error) struct profconv_error *error = pc_object_open(path, &file);
    if (error)
        return profconv_error_code(error) == PROFCONV_ERROR_UNSUPPORTED ? NULL : pc_take(&error);
    if (!pc_may_hold_records(file))
        return NULL;
    struct candidate candidate = {.build_id = file->build_id, .areas = pc_counter_areas_of(file)};
    PC_TRY(pc_arena_copy_text(&self->arena, path, strlen(path), &candidate.path));
    PC_TRY(pc_arena_copy_text(&self->arena, file->build_id.bytes, file->build_id.length,
                              &candidate.build_id.bytes));
    return pc_vector_push(&self->candidates, candidate);
}

static bool fits(const struct candidate *candidate, const struct pc_raw_module *module)
{
    return candidate->areas.counters == pc_cursor_left(&module->counters) &&
           candidate->areas.bitmap == pc_cursor_left(&module->bitmap) &&
           (!candidate->functions || candidate->counter_size == module->counter_size);
}

static struct candidate *with_build_id(const struct correlator *self, struct pc_text id)
{
    for (size_t i = 0; id.length && i < self->candidates.count; i++) {
        if (pc_text_equal(self->candidates.items[i].build_id, id))
            return &self->candidates.items[i];
    }
    return NULL;
}

static struct profconv_error *search_folders(struct correlator *self, struct pc_text id)
{
    PC_CLEANUP(pc_paths_deinit) pc_paths paths = {0};
    for (size_t i = 0; id.length > 1 && i < self->debug_folders.count; i++) {
        if (with_build_id(self, id))
            break;
        PC_TRY(pc_paths_add_build_id(&paths, self->debug_folders.items[i], id, ".debug"));
        if (access(paths.items[i], F_OK) == 0)
            PC_TRY(consider(self, paths.items[i]));
    }
    return NULL;
}

static struct profconv_error *lacks_file(struct pc_text id)
{
    PC_BUFFER(wanted);
    pc_put_string(&wanted, id.length ? "the build ID " : "as many counters");
    pc_put_hex_bytes(&wanted, id.bytes, id.length);
    PC_TRY(pc_sink_check(&wanted));
    return pc_error(MISMATCH,
                    "it holds counters without their functions, and no ELF or dSYM file that "
                    "describes functions has %.*s; name the build that wrote it, or its debug file",
                    PC_QUOTE(pc_buffer_text(&wanted)));
}

/* Where either lacks a build ID, only the number of counters can tell. */
static struct profconv_error *choose(struct correlator *self, const struct pc_raw_module *module,
                                     struct pc_text id, struct candidate **ret)
{
    for (; self->paths_opened < self->paths.count; self->paths_opened++)
        PC_TRY(consider(self, self->paths.items[self->paths_opened]));
    PC_TRY(search_folders(self, id));
    *ret = with_build_id(self, id);
    if (*ret)
        return fits(*ret, module)
                   ? NULL
                   : pc_error(MISMATCH, "its counters do not fit those of %s", (*ret)->path);
    for (size_t i = 0; i < self->candidates.count; i++) {
        struct candidate *candidate = &self->candidates.items[i];
        if ((id.length && candidate->build_id.length) || !fits(candidate, module))
            continue;
        if (*ret && strcmp((*ret)->path, candidate->path) != 0)
            return pc_error(MISMATCH, "it could be of %s or of %s; link with `--build-id`",
                            (*ret)->path, candidate->path);
        *ret = candidate;
    }
    return *ret ? NULL : lacks_file(id);
}

static struct profconv_error *load(const struct profconv_session *session, struct correlator *self,
                                   const struct pc_raw_module *module, struct candidate *candidate)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_FREED pc_correlated_functions functions = {0};
    PC_TRY(pc_object_open(candidate->path, &file));
    struct pc_counter_areas areas = pc_counter_areas_of(file);
    if (!PC_SAME_BYTES(areas, candidate->areas))
        return pc_error(IO, "it changed while in use");
    PC_TRY(pc_read_counter_records(session, file, module, &self->arena, &functions));
    PC_TRY(pc_arena_copy(&self->arena, &candidate->functions, &functions, 1));
    candidate->counter_size = module->counter_size;
    functions.items = NULL;
    return NULL;
}

static struct profconv_error *find(const struct profconv_session *session,
                                   const struct profconv_correlator *correlator,
                                   const struct pc_raw_module *module, struct pc_text build_id,
                                   const pc_correlated_functions **ret)
{
    struct correlator *self = pc_unconst(correlator);
    struct candidate *candidate = NULL;
    pthread_mutex_lock(&self->lock);
    struct profconv_error *error = choose(self, module, build_id, &candidate);
    if (!error && !candidate->functions)
        error = pc_error_in_file(load(session, self, module, candidate), candidate->path);
    if (!error)
        *ret = candidate->functions;
    pthread_mutex_unlock(&self->lock);
    return error;
}

void profconv_correlator_destroy(struct profconv_correlator *correlator)
{
    struct correlator *self = (struct correlator *)correlator;
    if (!self)
        return;
    for (size_t i = 0; i < self->candidates.count; i++)
        free(self->candidates.items[i].functions ? self->candidates.items[i].functions->items
                                                 : NULL);
    free(self->candidates.items);
    pc_paths_deinit(&self->paths);
    pc_paths_deinit(&self->debug_folders);
    pc_arena_deinit(&self->arena);
    free(self);
}

struct profconv_error *
profconv_correlator_create(const struct profconv_correlation_options *options,
                           struct profconv_correlator **ret)
{
    struct profconv_correlation_options full;
    struct correlator *self = NULL;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_new(&self, 1));
    PC_OWNED(correlator) struct profconv_correlator *owned = &self->interface;
    self->interface.find = find;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (size_t i = 0; i < full.path_count; i++)
        PC_TRY(pc_paths_add(&self->paths, "%s", full.paths[i]));
    for (size_t i = 0; i < pc_max(full.debug_folder_count, 1); i++)
        PC_TRY(pc_paths_add(&self->debug_folders, "%s",
                            full.debug_folder_count ? full.debug_folders[i] : PC_DEBUG_ROOT));
    *ret = pc_take(&owned);
    return NULL;
}
