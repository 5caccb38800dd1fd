#include "cover/selection.h"

#include "support/io/files.h"
#include "support/io/source_text.h"
#include "support/text/pattern.h"

#include <ctype.h>

struct moved_folder {
    struct pc_text from, to;
};

/* A name by which a source may select a file. */
struct alias {
    struct pc_text name;
    uint32_t file;
};

struct selecting {
    const struct profconv_cover_options *options;
    PC_VECTOR(struct pc_pattern) patterns;
    PC_VECTOR(struct moved_folder) moves;
    PC_VECTOR(struct pc_source_file) files; /* all that are not ignored, by path */
    PC_VECTOR(struct alias) aliases;
    struct pc_text here; /* the current folder */
    struct profconv_sink buffer;
    struct pc_arena arena;
};

static void selecting_deinit(struct selecting *self)
{
    for (size_t i = 0; i < self->patterns.count; i++)
        pc_pattern_deinit(&self->patterns.items[i]);
    free(self->patterns.items);
    free(self->moves.items);
    free(self->files.items);
    free(self->aliases.items);
    pc_buffer_deinit(&self->buffer);
    pc_arena_deinit(&self->arena);
}

static struct profconv_error *take_buffer(struct selecting *self, struct pc_arena *arena,
                                          struct pc_text *ret)
{
    PC_TRY(pc_sink_check(&self->buffer));
    *ret = pc_buffer_text(&self->buffer);
    self->buffer.used = 0;
    return pc_arena_copy_text(arena, ret->bytes, ret->length, &ret->bytes);
}

static struct profconv_error *plain_path(struct selecting *self, struct pc_text folder,
                                         struct pc_text path, struct pc_text *ret)
{
    pc_put_plain_path(&self->buffer, folder, path);
    return take_buffer(self, &self->arena, ret);
}

/* To llvm-cov "\w" is a "w". glibc gives such pairs meanings of its own. */
static struct profconv_error *add_pattern(struct selecting *self, const char *source)
{
    for (const char *c = source; *c; c++) {
        bool is_escape = c[0] == '\\' && c[1];
        if (is_escape && !isalpha((unsigned char)c[1]) && !strchr("<>`'", c[1]))
            pc_put_char(&self->buffer, '\\');
        c += is_escape;
        pc_put_char(&self->buffer, *c);
    }
    struct pc_text text;
    PC_TRY(take_buffer(self, &self->arena, &text));
    PC_TRY(pc_vector_append(&self->patterns, NULL, 1));
    return pc_pattern_init(&self->patterns.items[self->patterns.count - 1], text.bytes);
}

static struct profconv_error *add_move(struct selecting *self, const char *pair)
{
    const char *comma = strchr(pair, ',');
    if (!comma || comma == pair || !comma[1])
        return pc_error(USAGE, "`coverage.moved_folders` takes FROM,TO, not '%s'", pair);
    struct moved_folder move;
    PC_TRY(plain_path(self, pc_text_of(""), pc_text_between(pair, comma), &move.from));
    PC_TRY(plain_path(self, pc_text_of(""), pc_text_of(comma + 1), &move.to));
    return pc_vector_push(&self->moves, move);
}

static struct profconv_error *read_options(struct selecting *self)
{
    const struct profconv_cover_options *options = self->options;
    PC_TRY(pc_vector_reserve(&self->patterns, options->ignored_path_count));
    for (size_t i = 0; i < options->ignored_path_count; i++) {
        /* An unset variable in a script must not leave out every file. */
        if (*options->ignored_paths[i])
            PC_TRY(add_pattern(self, options->ignored_paths[i]));
    }
    for (size_t i = 0; i < options->moved_folder_count; i++)
        PC_TRY(add_move(self, options->moved_folders[i]));
    return NULL;
}

struct profconv_error *pc_check_selection(const struct profconv_cover_options *options)
{
    PC_CLEANUP(selecting_deinit) struct selecting self = {.options = options};
    return read_options(&self);
}

static struct profconv_error *is_ignored(struct selecting *self, struct pc_text path, bool *ret)
{
    *ret = false;
    for (size_t i = 0; i < self->patterns.count && !*ret; i++) {
        *ret = pc_pattern_matches_text(&self->patterns.items[i], path);
        PC_TRY(pc_pattern_check(&self->patterns.items[i]));
    }
    return NULL;
}

/* Both are plain. The empty folder, which "." becomes, holds every path. */
static bool take_folder(struct pc_text *path, struct pc_text folder)
{
    struct pc_text rest = *path;
    if (!pc_take_prefix(&rest, folder.bytes))
        return false;
    if (!pc_take_prefix(&rest, "/") && folder.length && !pc_text_is(folder, "/"))
        return false;
    *path = rest;
    return true;
}

static struct profconv_error *find_text(struct selecting *self, struct pc_coverage *coverage,
                                        struct pc_source_file *file)
{
    struct pc_text path = pc_coverage_path(coverage, file->path);
    file->text_path = path.bytes;
    if (self->moves.count)
        PC_TRY(plain_path(self, pc_text_of(""), path, &path));
    for (size_t i = 0; i < self->moves.count; i++) {
        if (!take_folder(&path, self->moves.items[i].from))
            continue;
        pc_put_plain_path(&self->buffer, self->moves.items[i].to, path);
        PC_TRY(take_buffer(self, &coverage->arena, &path));
        file->text_path = path.bytes;
        break;
    }
    return NULL;
}

static struct profconv_error *list_files(struct selecting *self, const struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    PC_FREED bool *is_used = NULL;
    PC_FREED pc_name *sorted = NULL;
    PC_TRY(pc_new(&is_used, pc_names_count(&coverage->paths)));
    for (size_t i = 0; i < covering->uses.count; i++)
        is_used[covering->uses.items[i].path] = true;
    PC_TRY(pc_arena_new(&coverage->arena, &coverage->text_paths, pc_names_count(&coverage->paths)));
    PC_TRY(pc_names_sorted(covering->session, &coverage->paths, &sorted));
    for (size_t i = 0; i < pc_names_count(&coverage->paths); i++) {
        struct pc_source_file file = {.path = sorted[i]};
        bool is_left_out = false;
        if (!is_used[file.path])
            continue;
        PC_TRY(find_text(self, coverage, &file));
        coverage->text_paths[file.path] = file.text_path;
        PC_TRY(is_ignored(self, pc_coverage_path(coverage, file.path), &is_left_out));
        if (!is_left_out)
            PC_TRY(pc_vector_push(&self->files, file));
    }
    return NULL;
}

static int compare_aliases(const void *left, const void *right, void *data)
{
    (void)data;
    const struct alias *a = left;
    const struct alias *b = right;
    int order = pc_text_compare(a->name, b->name);
    return order ? order : PC_COMPARE(a->file, b->file);
}

/* llvm-cov compares with the path as the compiler wrote it, so that a relative one never fits. */
static struct profconv_error *list_aliases(struct selecting *self,
                                           const struct pc_coverage *coverage)
{
    for (uint32_t i = 0; i < self->files.count; i++) {
        struct pc_text path = pc_coverage_path(coverage, self->files.items[i].path);
        struct pc_text text_path = pc_text_of(self->files.items[i].text_path);
        PC_TRY(pc_vector_push(&self->aliases, {path, i}));
        if (self->options->lenient && text_path.bytes == path.bytes)
            continue;
        PC_TRY(plain_path(self, self->here, text_path, &text_path));
        PC_TRY(pc_vector_push(&self->aliases, {text_path, i}));
    }
    pc_sort(self->aliases.items, self->aliases.count, sizeof *self->aliases.items, compare_aliases,
            NULL);
    return NULL;
}

static size_t first_alias_from(const struct selecting *self, struct pc_text name)
{
    size_t low = 0;
    for (size_t high = self->aliases.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pc_text_compare(self->aliases.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct profconv_error *select_source(struct selecting *self, struct pc_coverage *coverage,
                                            struct pc_text source, bool *is_taken, bool *ret_fits)
{
    for (size_t i = first_alias_from(self, source); i < self->aliases.count; i++) {
        struct alias alias = self->aliases.items[i];
        if (!pc_text_starts_with(alias.name, source.bytes))
            break;
        if (alias.name.length > source.length && !take_folder(&alias.name, source))
            continue;
        if (!is_taken[alias.file])
            PC_TRY(pc_vector_push(&coverage->files, self->files.items[alias.file]));
        *ret_fits = is_taken[alias.file] = true;
    }
    return NULL;
}

static struct profconv_error *select_sources(struct selecting *self, struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    PC_FREED char *here = getcwd(NULL, 0);
    PC_FREED bool *is_taken = NULL;
    if (!here)
        return pc_error_from_errno(".", "find the current folder");
    self->here = pc_text_of(here);
    PC_TRY(pc_new(&is_taken, self->files.count));
    PC_TRY(list_aliases(self, coverage));
    bool has_real_source = false;
    for (size_t i = 0; i < self->options->source_count; i++) {
        const char *given = self->options->sources[i];
        struct pc_text source;
        bool fits = false;
        bool is_left_out = false;
        PC_TRY(plain_path(self, self->here, pc_text_of(given), &source));
        PC_TRY(select_source(self, coverage, source, is_taken, &fits));
        PC_TRY(is_ignored(self, source, &is_left_out));
        has_real_source |= fits || (!is_left_out && access(given, F_OK) == 0);
        if (!fits && !is_left_out)
            PC_TRY(pc_unless_lenient(
                covering, pc_error_in_file(pc_error(MISMATCH, "no source file with coverage lies "
                                                              "there; check the path, or give "
                                                              "`coverage.moved_folders`"),
                                           given)));
    }
    coverage->lacks_named_sources = has_real_source && coverage->files.count == 0;
    return NULL;
}

struct profconv_error *pc_select_files(struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    PC_CLEANUP(selecting_deinit) struct selecting self = {.options = &covering->options};
    PC_TRY(read_options(&self));
    PC_TRY(list_files(&self, covering));
    if (self.options->source_count) {
        PC_TRY(select_sources(&self, covering));
        if (coverage->files.count || !self.options->lenient)
            return NULL;
        pc_warn(covering->session, "the sources that were named select no file");
    }
    return pc_vector_append(&coverage->files, self.files.items, self.files.count);
}
