#include "cover/file_tables.h"
#include "cover/join.h"
#include "cover/mappings.h"
#include "cover/narrowing.h"
#include "cover/other_names.h"
#include "cover/selection.h"
#include "model/coverage/record.h"

/* `file_of_path` is NULL for a path that is not selected. */
static struct profconv_error *check_records(const struct pc_covering *covering,
                                            struct pc_source_file *const *file_of_path)
{
    struct pc_coverage *coverage = covering->coverage;
    size_t count = coverage->records.count;
    PC_FREED bool *is_selected = NULL;
    PC_TRY(pc_new(&is_selected, count));
    for (size_t i = 0; i < covering->uses.count; i++) {
        struct pc_source_file *file = file_of_path[covering->uses.items[i].path];
        if (file) {
            is_selected[covering->uses.items[i].record] = true;
            file->record_count++;
        }
    }
    PC_TRY(pc_arena_copy(&coverage->arena, &coverage->is_listed, is_selected, count));
    PC_FREED bool *lacks_bitmap = NULL;
    PC_TRY(pc_new(&lacks_bitmap, count));
    if (covering->options.for_summaries && !covering->options.union_instantiations)
        PC_TRY(pc_new(&coverage->briefs, count));
    PC_TRY(pc_check_records(covering->session, coverage, coverage->is_listed, lacks_bitmap,
                            coverage->briefs));
    const bool *first = memchr(lacks_bitmap, true, count);
    if (first)
        pc_warn(covering->session,
                "%s lacks the MC/DC bitmaps of %s and perhaps others, so their conditions count as "
                "not covered",
                covering->counters_name,
                coverage->records.items[first - lacks_bitmap].counters->name.bytes);
    PC_FREED PC_VECTOR(struct pc_text) names = {0};
    for (size_t i = 0; i < count; i++) {
        if (is_selected[i] && !coverage->is_listed[i])
            PC_TRY(pc_vector_push(&names, coverage->records.items[i].counters->name));
    }
    pc_name_left_out(covering, names.items, names.count, "the profile has too few counters");
    return NULL;
}

/* Gives each file its functions, and drops those that are left without any. */
static struct profconv_error *index_files(const struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    struct pc_source_file *files = coverage->files.items;
    PC_FREED struct pc_source_file **file_of_path = NULL;
    PC_TRY(pc_new(&file_of_path, pc_names_count(&coverage->paths)));
    for (size_t i = 0; i < coverage->files.count; i++)
        file_of_path[files[i].path] = &files[i];
    PC_TRY(check_records(covering, file_of_path));

    for (size_t i = 0; i < coverage->files.count; i++) {
        PC_TRY(pc_arena_new(&coverage->arena, &files[i].records, files[i].record_count));
        files[i].record_count = 0;
    }
    for (size_t i = 0; i < covering->uses.count; i++) {
        struct pc_path_use use = covering->uses.items[i];
        struct pc_source_file *file = file_of_path[use.path];
        if (file && coverage->is_listed[use.record]) {
            file->records[file->record_count++] = use.record;
            file->mapping_size += coverage->records.items[use.record].size;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < coverage->files.count; i++) {
        if (files[i].record_count)
            files[kept++] = files[i];
    }
    coverage->files.count = kept;
    return kept ? NULL : pc_no_file_is_left(covering);
}

static void covering_deinit(struct pc_covering *self)
{
    free(self->objects.items);
    free(self->table_sections.items);
    free(self->uses.items);
    pc_map_deinit(&self->table_of_hash);
}

struct profconv_error *profconv_cover(const struct profconv_session *session,
                                      const char *const *binary_paths, size_t binary_path_count,
                                      const struct profconv_cover_options *options,
                                      struct profconv_profile *profile)
{
    PC_CLEANUP(covering_deinit) struct pc_covering self = {.session = session,
                                                           .counters_name = profile->name};
    PC_TRY(pc_copy_options(&self.options, options));
    PC_TRY(pc_check_selection(&self.options));
    self.coverage = profile->coverage;
    if (self.coverage)
        return pc_narrow_tracefile(&self, binary_path_count);
    if (profconv_profile_kinds(profile))
        PC_TRY(pc_profile_require(profile, PROFCONV_COUNTERS));
    else
        PC_TRY(pc_counters_create(&profile->counters));

    PC_OWNED(coverage) struct pc_coverage *coverage = NULL;
    PC_TRY(pc_coverage_create(&coverage));
    self.coverage = coverage;
    coverage->counters = pc_take(&profile->counters);
    coverage->keeps_negative_counts = session->options.match_llvm;
    coverage->other_names.find_names = pc_find_other_names;
    PC_TRY(pc_read_mappings(&self, binary_paths, binary_path_count));
    PC_TRY(pc_read_file_tables(&self));
    PC_TRY(pc_join_records(&self));
    PC_TRY(pc_select_files(&self));
    PC_TRY(index_files(&self));
    PC_TRY(pc_narrow_coverage(&self));
    pc_profile_drop(profile, ~0U);
    profile->coverage = pc_take(&coverage);
    return NULL;
}
