#include "cover/narrowing.h"

#include "cover/diff.h"
#include "cover/selection.h"
#include "support/base/workers.h"
#include "support/io/source_text.h"
#include "support/text/quantities.h"

#include <ctype.h>

#define MARKER "LCOV_EXCL_"

struct marked_file {
    bool is_unread;
    uint32_t open[2]; /* the line of a START that has had no STOP: of lines, and of branches */
};

struct marking {
    struct pc_coverage *coverage;
    struct marked_file *files;
};

static bool is_word(struct pc_text text, const char *word)
{
    return pc_take_prefix(&text, word) &&
           (!text.length || (!isalnum((unsigned char)text.bytes[0]) && text.bytes[0] != '_'));
}

/* As in lcov, a section takes in the line of its START, and not that of its STOP. */
static struct profconv_error *read_markers(struct pc_text line, uint32_t number,
                                           struct marked_file *file,
                                           struct pc_exclusions *exclusions)
{
    for (const char *at; (at = pc_text_find(line, MARKER));) {
        line = pc_text_between(at + strlen(MARKER), line.bytes + line.length);
        bool is_of_branches = pc_take_prefix(&line, "BR_");
        pc_line_ranges *ranges = is_of_branches ? &exclusions->branches : &exclusions->lines;
        uint32_t *open = &file->open[is_of_branches];
        if (is_word(line, "LINE")) {
            PC_TRY(pc_vector_push(ranges, {number, number}));
        } else if (is_word(line, "START") && !*open) {
            *open = number;
        } else if (is_word(line, "STOP") && *open) {
            PC_TRY(pc_vector_push(ranges, {*open, (uint32_t)pc_max(*open, number - 1)}));
            *open = 0;
        }
    }
    return NULL;
}

static struct profconv_error *mark_files(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct marking *self = data;
    PC_CLEANUP(pc_source_text_deinit) struct pc_source_text text = {0};
    for (size_t i = first; i < end; i++) {
        PC_OWNED(error) struct profconv_error *error =
            pc_source_text_load(&text, self->coverage->files.items[i].text_path);
        if (pc_is_out_of_memory(error))
            return pc_take(&error);
        self->files[i].is_unread = error;
        struct pc_text rest = {text.bytes.items, text.bytes.count};
        if (error || !pc_text_find(rest, MARKER))
            continue;
        uint32_t number = 0;
        for (struct pc_text line; pc_take_line(&rest, &line);)
            PC_TRY(read_markers(line, ++number, &self->files[i],
                                &self->coverage->exclusions.items[i]));
    }
    return NULL;
}

static struct profconv_error *find_markers(const struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    PC_FREED struct marked_file *files = NULL;
    PC_TRY(pc_new(&files, coverage->files.count));
    PC_TRY(pc_for_each_batch(covering->session, coverage->files.count, mark_files,
                             &(struct marking){coverage, files}));
    size_t unread = 0;
    const char *example = NULL;
    for (size_t i = 0; i < coverage->files.count; i++) {
        const char *path = coverage->files.items[i].text_path;
        if (files[i].is_unread && unread++ == 0)
            example = path;
        for (size_t kind = 0; kind < 2; kind++) {
            if (files[i].open[kind])
                pc_warn(covering->session,
                        "%s:%" PRIu32 ": this " MARKER
                        "%sSTART has no STOP, and so excludes nothing",
                        path, files[i].open[kind], kind ? "BR_" : "");
        }
    }
    /* Reports are often made where the sources are not, and then nothing is missed that was asked
     * for. */
    if (unread)
        profconv_session_tell(covering->session,
                              covering->options.exclusion_markers == PROFCONV_ON ? PROFCONV_WARNING
                                                                                 : PROFCONV_DETAIL,
                              "cannot look for markers in %zu source file%s, such as %s", unread,
                              pc_plural(unread), example);
    return NULL;
}

struct profconv_error *pc_narrow_coverage(const struct pc_covering *covering)
{
    const struct profconv_cover_options *options = &covering->options;
    struct pc_coverage *coverage = covering->coverage;
    coverage->unites_instantiations = options->union_instantiations;
    PC_TRY(pc_vector_append(&coverage->exclusions, NULL, coverage->files.count));
    if (options->diff)
        PC_TRY(pc_narrow_to_diff(covering->session, options->diff, coverage));
    if (pc_switch_or(options->exclusion_markers,
                     !options->lenient && !covering->session->options.match_llvm))
        PC_TRY(find_markers(covering));
    for (size_t i = 0; i < coverage->files.count; i++) {
        struct pc_exclusions *exclusions = &coverage->exclusions.items[i];
        pc_join_ranges(&exclusions->lines);
        pc_join_ranges(&exclusions->branches);
        if (exclusions->lines.count || exclusions->branches.count)
            coverage->files.items[i].exclusions = exclusions;
    }
    return NULL;
}

struct profconv_error *pc_narrow_tracefile(struct pc_covering *covering, size_t binary_count)
{
    struct pc_coverage *coverage = covering->coverage;
    if (pc_coverage_has_regions(coverage) || coverage->exclusions.count)
        return pc_error(
            USAGE, "the options were applied to this coverage when it was made; load it again");
    if (binary_count)
        return pc_error(
            USAGE,
            "`job.binary_paths` has no effect on tracefiles; give the counters, or leave it out");
    if (covering->options.union_instantiations)
        return pc_error(USAGE, "`coverage.union_instantiations` has no effect on tracefiles, whose "
                               "lines are a union already; leave it out");
    for (size_t i = 0; i < coverage->files.count; i++)
        PC_TRY(pc_vector_push(&covering->uses, {.path = coverage->files.items[i].path}));
    coverage->files.count = 0;
    PC_TRY(pc_select_files(covering));
    if (coverage->files.count == 0)
        PC_TRY(pc_no_file_is_left(covering));
    return pc_narrow_coverage(covering);
}
