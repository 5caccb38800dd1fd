#include "model/coverage/file.h"

#include "model/coverage/sort.h"
#include "support/base/keyed.h"

struct computing {
    const struct pc_coverage *coverage;
    const struct pc_source_file *source;
    unsigned parts;
    struct pc_coverage_room *room;
    size_t combined_count;
};

void pc_coverage_room_deinit(struct pc_coverage_room *room)
{
    pc_record_decoder_deinit(&room->decoder);
    pc_segmenter_deinit(&room->segmenter);
    pc_arena_deinit(&room->arena);
    pc_segmenter_deinit(&room->of_file);
    pc_map_deinit(&room->united.seen);
    pc_line_branches_deinit(&room->line_branches);
    free(room->functions.items);
    free(room->groups.items);
    free(room->branches.items);
    free(room->decisions.items);
    free(room->expansions.items);
    free(room->lines.items);
}

static bool wants_view(const struct computing *self)
{
    return self->parts & (PC_FILE_VIEW | PC_FILE_LINES | PC_FILE_LINE_BRANCHES);
}

static struct profconv_error *add_to_view(struct computing *self,
                                          const struct pc_function *function)
{
    struct pc_coverage_room *room = self->room;
    for (uint32_t id = 0; id < function->file_count; id++) {
        const struct pc_function_file *file = &function->files[id];
        if (file->path != self->source->path)
            continue;
        PC_TRY(pc_segmenter_add(&room->of_file, function, id));
        if (file->first_branch < file->branch_end)
            PC_TRY(pc_vector_append(&room->branches, function->branches + file->first_branch,
                                    file->branch_end - file->first_branch));
    }
    for (size_t i = 0; i < function->decision_count; i++) {
        if (function->files[function->decisions[i].file_id].path == self->source->path)
            PC_TRY(pc_vector_push(&room->decisions, function->decisions[i]));
    }
    if (!pc_is_time_to_combine(room->of_file.regions.count, self->combined_count))
        return NULL;
    PC_TRY(pc_segmenter_combine(&room->of_file));
    self->combined_count = room->of_file.regions.count;
    return NULL;
}

/* The room has been reserved, so that expansions can point at the function. */
static struct profconv_error *add_own(struct computing *self, const struct pc_function *decoded)
{
    struct pc_coverage_room *room = self->room;
    struct pc_file_function *own = &room->functions.items[room->functions.count++];
    struct pc_function *function = &own->function;
    *function = *decoded;
    if (self->parts & PC_FILE_NAMES)
        function->name =
            pc_record_name(self->coverage, &self->coverage->records.items[function->record]);
    if (self->parts & PC_FILE_SUMMARY) {
        PC_TRY(pc_summarize_function(function, self->source->exclusions,
                                     self->coverage->unites_instantiations ? &room->united : NULL,
                                     &room->segmenter, &own->summary));
        if (own->summary.of[PROFCONV_FUNCTIONS].total == 0) {
            room->functions.count--;
            return NULL;
        }
    }
    bool has_macros = function->file_count > 1 && (self->parts & PC_FILE_LINE_BRANCHES);
    if (!has_macros && !(self->parts & PC_FILE_VIEW)) {
        *function = (struct pc_function){function->name, function->record, function->count,
                                         .start = function->start};
        return NULL;
    }
    PC_TRY(pc_function_keep(function, &room->arena));
    for (size_t i = 0; function->file_count > 1 && i < function->files[0].region_end; i++) {
        if (function->regions[i].expanded &&
            !pc_is_excluded(self->source->exclusions, PROFCONV_LINES,
                            pc_line_of(function->regions[i].start)))
            PC_TRY(pc_vector_push(&room->expansions, {function, &function->regions[i]}));
    }
    return NULL;
}

static void add_brief(struct pc_coverage_room *room, const struct pc_function_brief *brief,
                      size_t index)
{
    struct pc_file_function *own = &room->functions.items[room->functions.count++];
    own->function = (struct pc_function){
        .record = (uint32_t)index, .count = brief->count, .start = brief->start};
    for (size_t i = 0; i < PROFCONV_FUNCTIONS; i++)
        own->summary.of[i] =
            (struct profconv_covered){.covered = brief->covered[i], .total = brief->totals[i]};
    for (size_t i = PROFCONV_FUNCTIONS; i < PROFCONV_MEASURES; i++)
        own->summary.of[i] = (struct profconv_covered){.covered = brief->count > 0, .total = 1};
}

static struct profconv_error *add_record(struct computing *self, size_t index)
{
    struct pc_coverage_room *room = self->room;
    bool is_own = self->coverage->records.items[index].path == self->source->path;
    if (!is_own && !wants_view(self))
        return NULL;
    if (self->coverage->briefs && self->parts == PC_FILE_SUMMARY && !self->source->exclusions) {
        add_brief(room, &self->coverage->briefs[index], index);
        return NULL;
    }
    bool wants_decisions = self->parts & (is_own ? PC_FILE_VIEW | PC_FILE_SUMMARY : PC_FILE_VIEW);
    struct pc_function function;
    PC_TRY(pc_record_decode(self->coverage, index, &room->decoder,
                            wants_decisions ? &room->arena : NULL, &function, &(bool){false}));
    if (wants_view(self))
        PC_TRY(add_to_view(self, &function));
    return is_own ? add_own(self, &function) : NULL;
}

static inline int compare_starts(const struct pc_keyed *a, const struct pc_keyed *b)
{
    return a->key != b->key ? PC_COMPARE(a->key, b->key) : PC_COMPARE(a->value, b->value);
}

/* No two are equal. */
#define KEEP_BOTH(into, other) (void)(other)
PC_DEFINE_COMBINING_SORT(sort_starts, struct pc_keyed, compare_starts, KEEP_BOTH);

static struct profconv_error *group_functions(struct pc_coverage_room *room)
{
    const struct pc_file_function **sorted = NULL;
    size_t count = room->functions.count;
    PC_TRY(pc_arena_new(&room->arena, &sorted, count));
    struct pc_keyed *starts = NULL;
    PC_TRY(pc_arena_new(&room->arena, &starts, 2 * count));
    for (size_t i = 0; i < count; i++)
        starts[i] = (struct pc_keyed){room->functions.items[i].function.start, i};
    (void)sort_starts(starts, starts + count, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &room->functions.items[starts[i].value];
        if (i == 0 || starts[i].key != starts[i - 1].key)
            PC_TRY(pc_vector_push(&room->groups, {.members = &sorted[i]}));
        room->groups.items[room->groups.count - 1].count++;
    }
    return NULL;
}

static void summarize(struct pc_file_coverage *file)
{
    for (size_t i = 0; i < file->group_count; i++) {
        struct profconv_coverage_summary group = {0};
        for (size_t j = 0; j < file->groups[i].count; j++)
            pc_summary_add_instantiation(&group, &file->groups[i].members[j]->summary);
        pc_summary_add(&file->summary, &group);
    }
}

static struct profconv_error *list_lines(struct pc_coverage_room *room,
                                         struct pc_file_coverage *file)
{
    struct pc_line_walk walk = pc_walk_lines(&file->view);
    for (uint32_t line = 0; walk.rest < walk.end; line++) {
        if (!walk.first || !walk.rest[-1].has_count)
            line = pc_line_of(walk.rest->start);
        pc_walk_to_line(&walk, line);
        if (walk.has_count)
            PC_TRY(pc_vector_push(&room->lines, {line, walk.count}));
    }
    file->lines = room->lines.items;
    file->line_count = room->lines.count;
    return NULL;
}

static bool excludes_branch(const struct computing *self, uint32_t line)
{
    return pc_is_excluded(self->source->exclusions, PROFCONV_BRANCHES, line);
}

static struct profconv_error *exclude_from_view(const struct computing *self)
{
    struct pc_coverage_room *room = self->room;
    size_t kept = 0;
    for (size_t i = 0; i < room->branches.count; i++) {
        if (!excludes_branch(self, pc_line_of(room->branches.items[i].start)))
            room->branches.items[kept++] = room->branches.items[i];
    }
    room->branches.count = kept;
    kept = 0;
    for (size_t i = 0; i < room->decisions.count; i++) {
        if (!excludes_branch(self, pc_line_of(room->decisions.items[i].start)))
            room->decisions.items[kept++] = room->decisions.items[i];
    }
    room->decisions.count = kept;
    return pc_exclude_segments(self->source->exclusions, &room->of_file);
}

static struct profconv_error *complete_view(const struct computing *self,
                                            struct pc_file_coverage *file)
{
    struct pc_coverage_room *room = self->room;
    PC_TRY(pc_segmenter_run(&room->of_file));
    if (self->source->exclusions)
        PC_TRY(exclude_from_view(self));
    file->view = (struct pc_view){room->of_file.segments.items, room->branches.items,
                                  room->decisions.items,        room->expansions.items,
                                  room->of_file.segments.count, room->branches.count,
                                  room->decisions.count,        room->expansions.count};
    if (self->parts & PC_FILE_LINES)
        PC_TRY(list_lines(room, file));
    if (!(self->parts & PC_FILE_LINE_BRANCHES))
        return NULL;
    PC_TRY(pc_list_line_branches(&file->view, self->parts & PC_FILE_BRANCHES_APART, &room->arena,
                                 &room->line_branches));
    struct pc_line_branch *list = room->line_branches.list.items;
    file->line_branches = list;
    for (size_t i = 0; i < room->line_branches.list.count; i++) {
        if (!list[i].is_in_macro || !excludes_branch(self, list[i].line))
            list[file->line_branch_count++] = list[i];
    }
    return NULL;
}

struct profconv_error *pc_file_coverage_compute(const struct pc_coverage *coverage, size_t index,
                                                unsigned parts, struct pc_coverage_room *room,
                                                struct pc_file_coverage *ret)
{
    const struct pc_source_file *source = &coverage->files.items[index];
    /* Only its summary tells whether a function has a line left. */
    parts |= source->exclusions ? PC_FILE_SUMMARY : 0;
    struct computing self = {coverage, source, parts, .room = room};
    *ret =
        (struct pc_file_coverage){source, index, .path = pc_coverage_path(coverage, source->path)};
    pc_map_deinit(&room->united.seen);
    room->united = (struct pc_instantiation_union){0};
    pc_arena_clear(&room->arena);
    room->functions.count = room->groups.count = room->branches.count = 0;
    room->decisions.count = room->expansions.count = room->lines.count = 0;
    PC_TRY(pc_vector_reserve(&room->functions, source->record_count));
    for (size_t i = 0; i < source->record_count; i++) {
        if (i + PC_LATER < source->record_count && wants_view(&self))
            pc_prefetch_records(&coverage->records.items[source->records[i + PC_SOONER]],
                                &coverage->records.items[source->records[i + PC_LATER]]);
        PC_TRY(add_record(&self, source->records[i]));
    }
    bool has_regions = pc_coverage_has_regions(coverage);
    if (!has_regions)
        PC_TRY(pc_fill_from_tracefile(&coverage->tracefile, parts, room, ret));
    PC_TRY(group_functions(room));

    ret->functions = room->functions.items;
    ret->function_count = room->functions.count;
    ret->groups = room->groups.items;
    ret->group_count = room->groups.count;
    if (parts & PC_FILE_SUMMARY)
        summarize(ret);
    for (size_t i = 0; coverage->unites_instantiations && i < PROFCONV_FUNCTIONS; i++)
        ret->summary.of[i] = room->united.summary.of[i];
    return has_regions && wants_view(&self) ? complete_view(&self, ret) : NULL;
}
