#include "cover/other_names.h"

#include "encoding/name_blob.h"
#include "support/base/workers.h"

/* A binary lists names in no relation to its records, so each one has to be hashed. */
struct worker {
    const struct pc_function_names *wanted;
    PC_VECTOR(struct pc_function_name) found;
    struct pc_arena arena;
    char apart[PC_CACHE_LINE];
};

struct finding {
    struct pc_coverage *coverage;
    PC_VECTOR(struct pc_cursor) blobs;
    PC_VECTOR(struct worker) workers;
};

static void finding_deinit(struct finding *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        free(self->workers.items[i].found.items);
        pc_arena_adopt(&self->coverage->arena, &self->workers.items[i].arena);
    }
    free(self->workers.items);
    free(self->blobs.items);
}

/* A translation unit that is linked into several binaries has the same blob in each. */
static struct profconv_error *list_blobs(struct finding *self)
{
    const struct pc_other_names *names = &self->coverage->other_names;
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    for (size_t i = 0; i < names->blobs.count; i++) {
        struct pc_cursor section = names->blobs.items[i];
        while (pc_cursor_left(&section) && *section.at == 0)
            section.at++;
        for (struct pc_cursor blob; pc_cursor_left(&section);) {
            struct pc_map_entry *entry = NULL;
            PC_TRY(pc_name_blobs_take(&section, 1, &blob));
            PC_TRY(pc_map_insert(&seen, pc_hash_bytes(blob.at, pc_cursor_left(&blob)), &entry));
            if (entry->value++ == 0)
                PC_TRY(pc_vector_push(&self->blobs, blob));
        }
    }
    return NULL;
}

static struct profconv_error *try_name(void *data, struct pc_text name)
{
    struct worker *worker = data;
    uint64_t guid = profconv_guid(name.bytes, name.length);
    if (!pc_function_names_find(worker->wanted, guid))
        return NULL;
    PC_TRY(pc_arena_copy_text(&worker->arena, name.bytes, name.length, &name.bytes));
    return pc_vector_push(&worker->found, {guid, name});
}

static struct profconv_error *search_blob(void *data, unsigned worker, size_t item)
{
    const struct finding *self = data;
    self->workers.items[worker].wanted = &self->coverage->other_names.found;
    return pc_name_blobs_read(self->blobs.items[item], try_name, &self->workers.items[worker]);
}

static struct profconv_error *check_names(const struct pc_coverage *coverage)
{
    for (size_t i = 0; i < coverage->records.count; i++) {
        const struct pc_mapping_record *record = &coverage->records.items[i];
        if (!record->counters &&
            !pc_function_names_find(&coverage->other_names.found, record->guid)->text.bytes)
            return pc_error_in_file(pc_error(MALFORMED,
                                             "damaged or stripped: it lacks the name of a function "
                                             "in %s; name the binary as it was linked",
                                             pc_coverage_path(coverage, record->path).bytes),
                                    coverage->sections.items[record->section].file);
    }
    return NULL;
}

struct profconv_error *pc_find_other_names(const struct profconv_session *session,
                                           struct pc_coverage *coverage)
{
    struct pc_function_names *names = &coverage->other_names.found;
    for (size_t i = 0; i < coverage->records.count; i++) {
        if (!coverage->records.items[i].counters)
            PC_TRY(pc_function_names_insert(names, coverage->records.items[i].guid,
                                            &(struct pc_function_name *){NULL}));
    }
    if (names->count == 0)
        return NULL;
    PC_CLEANUP(finding_deinit) struct finding self = {.coverage = coverage};
    PC_TRY(list_blobs(&self));
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    PC_TRY(pc_for_each(session, self.blobs.count, search_blob, &self));
    for (size_t i = 0; i < self.workers.count; i++) {
        for (size_t j = 0; j < self.workers.items[i].found.count; j++) {
            struct pc_function_name found = self.workers.items[i].found.items[j];
            *pc_function_names_find(names, found.key) = found;
        }
    }
    return check_names(coverage);
}
