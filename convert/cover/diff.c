#include "cover/diff.h"

#include "model/coverage/record.h"
#include "support/io/files.h"
#include "support/io/lines.h"
#include "support/io/source_text.h"

struct added_line {
    uint32_t number;
    uint32_t hash; /* of its text */
};

/* From worst to best: how well a source file whose path ends in a changed file's stands for it. */
enum fit { NO_FIT, OTHER_TEXT, SAME_END, SAME_FILE };

struct changed_file {
    size_t first_line, line_end; /* among the added lines */
    enum fit fit;
    size_t file;         /* among the coverage's */
    struct pc_text root; /* what comes before the diff's path in that file's */
    bool is_ambiguous;
};

struct diff {
    struct pc_names paths;
    PC_VECTOR(struct changed_file) files; /* by path */
    PC_VECTOR(struct added_line) lines;

    struct profconv_sink old_path, new_path, plain;
    bool has_text, has_header, is_in_file;
    uint64_t old_left, new_left, next_number; /* of the open hunk */

    struct pc_chunker chunker;
    struct pc_chunk chunk;
    struct pc_source_text text;
    struct pc_arena arena;
};

static void diff_deinit(struct diff *self)
{
    pc_names_deinit(&self->paths);
    free(self->files.items);
    free(self->lines.items);
    pc_buffer_deinit(&self->old_path);
    pc_buffer_deinit(&self->new_path);
    pc_buffer_deinit(&self->plain);
    pc_chunker_deinit(&self->chunker);
    pc_chunk_deinit(&self->chunk);
    pc_source_text_deinit(&self->text);
    pc_arena_deinit(&self->arena);
}

static uint32_t hash_of_line(struct pc_text line)
{
    (void)pc_take_prefix(&line, PC_BYTE_ORDER_MARK);
    return (uint32_t)pc_text_hash(pc_text_trim(line));
}

/* A path ends at a tab, unless it is quoted as a C string. */
static struct profconv_error *read_path(struct pc_text text, struct profconv_sink *path)
{
    static const char letters[] = "abtnvfr";
    bool is_quoted = pc_take_prefix(&text, "\"");
    path->used = 0;
    for (size_t i = 0; i < text.length && text.bytes[i] != (is_quoted ? '"' : '\t'); i++) {
        const char *c = &text.bytes[i];
        if (!is_quoted || *c != '\\' || i + 1 == text.length) {
            pc_put_char(path, *c);
        } else if (i + 3 < text.length && pc_is_digit(c[1])) {
            pc_put_char(path, (char)((c[1] & 3) << 6 | (c[2] & 7) << 3 | (c[3] & 7)));
            i += 3;
        } else {
            const char *letter = memchr(letters, c[1], sizeof letters - 1);
            pc_put_char(path, (char)(letter ? '\a' + (letter - letters) : c[1]));
            i++;
        }
    }
    return pc_sink_check(path);
}

/* Without the folder that only tells the two sides apart, such as git's "b/". */
static struct pc_text without_side(struct pc_text old, struct pc_text new)
{
    const char *slash = memchr(new.bytes, '/', new.length);
    size_t length = slash ? (size_t)(slash - new.bytes) + 1 : 0;
    bool is_side =
        pc_text_is(old, "/dev/null")
            ? length == 2
            : length > 1 && !pc_text_has_prefix(old, (struct pc_text){new.bytes, length});
    return is_side ? pc_text_from(new, length) : new;
}

static struct profconv_error *open_file(struct diff *self, struct pc_text rest)
{
    PC_TRY(read_path(rest, &self->new_path));
    struct pc_text path = pc_text_trim(pc_buffer_text(&self->new_path));
    self->has_header = true;
    self->is_in_file = !pc_text_is(path, "/dev/null");
    if (!self->is_in_file)
        return NULL;
    self->plain.used = 0;
    pc_put_plain_path(&self->plain, pc_text_of(""),
                      without_side(pc_buffer_text(&self->old_path), path));
    PC_TRY(pc_sink_check(&self->plain));
    path = pc_buffer_text(&self->plain);
    while (pc_take_prefix(&path, "../"))
        ;
    pc_name name = 0;
    PC_TRY(pc_names_intern(&self->paths, path, &name));
    if (name < self->files.count)
        return pc_error(UNSUPPORTED,
                        "%.*s is changed a second time, which moves the lines of the first; give "
                        "one diff of the whole change",
                        PC_QUOTE(path));
    return pc_vector_push(&self->files, {self->lines.count, .line_end = self->lines.count});
}

static bool take_range(struct pc_text *text, const char *sign, uint64_t *ret_start,
                       uint64_t *ret_count)
{
    *ret_count = 1;
    return pc_take_prefix(text, sign) && pc_take_decimal(text, ret_start) &&
           (!pc_take_prefix(text, ",") || pc_take_decimal(text, ret_count));
}

static struct profconv_error *open_hunk(struct diff *self, struct pc_text line)
{
    if (pc_text_starts_with(line, "@@@"))
        return pc_error(UNSUPPORTED,
                        "this is the combined diff of a merge; compare with one parent");
    if (!self->has_header || !take_range(&line, "@@ -", &(uint64_t){0}, &self->old_left) ||
        !take_range(&line, " +", &self->next_number, &self->new_left) ||
        (self->new_left && !self->next_number))
        return pc_error(MALFORMED, "expected '@@ -LINE,COUNT +LINE,COUNT @@', after '+++ PATH'");
    if (pc_saturating_add(self->next_number, self->new_left) > PC_MAX_SOURCE_LINES)
        return pc_error(MALFORMED, "a source file has at most %d lines", PC_MAX_SOURCE_LINES);
    return NULL;
}

/* Editors take the space off an empty line of context. */
static struct profconv_error *read_hunk_line(struct diff *self, struct pc_text line)
{
    int sign = line.length ? line.bytes[0] : ' ';
    bool is_old = sign == ' ' || sign == '-';
    bool is_new = sign == ' ' || sign == '+';
    if (sign == '\\')
        return NULL;
    if ((!is_old && !is_new) || is_old > self->old_left || is_new > self->new_left)
        return pc_error(
            MALFORMED,
            "the hunk does not have the lines that its '@@' counts; make the diff again");
    if (sign == '+' && self->is_in_file) {
        PC_TRY(pc_vector_push(&self->lines,
                              {(uint32_t)self->next_number, hash_of_line(pc_text_from(line, 1))}));
        self->files.items[self->files.count - 1].line_end++;
    }
    self->old_left -= is_old;
    self->new_left -= is_new;
    self->next_number += is_new;
    return NULL;
}

/* Between files there may be anything, such as a commit's message. */
static struct profconv_error *read_line(struct diff *self, struct pc_text line)
{
    if (self->old_left || self->new_left)
        return read_hunk_line(self, line);
    if (pc_take_prefix(&line, "--- "))
        return read_path(line, &self->old_path);
    if (pc_take_prefix(&line, "+++ "))
        return open_file(self, line);
    if (pc_text_starts_with(line, "@@"))
        return open_hunk(self, line);
    self->has_text |= pc_text_trim(line).length > 0;
    /* A change of mode or name has no more than this. */
    self->has_header |= pc_text_starts_with(line, "diff --git ");
    return NULL;
}

static struct profconv_error *read_diff(const struct profconv_session *session, struct diff *self,
                                        const char *path)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_TRY(profconv_source_open_file(session, path, &source));
    self->chunker = pc_line_reader_over(source).chunker;
    do {
        PC_TRY(pc_chunker_next(&self->chunker, &self->chunk));
        struct pc_text rest = self->chunk.text;
        uint64_t number = self->chunk.first_line;
        for (struct pc_text line; pc_take_line(&rest, &line); number++)
            PC_TRY(pc_error_at_line(read_line(self, line), path, number, 0));
    } while (self->chunk.text.length);
    if (self->old_left || self->new_left)
        return pc_error(MALFORMED, "the last hunk is cut short; make the diff again");
    if (self->has_text && !self->has_header)
        return pc_error(MALFORMED,
                        "this is no unified diff; use `git diff --no-color` or `diff -u`");
    return NULL;
}

/* A file that cannot be read is taken on trust. */
static struct profconv_error *has_other_text(struct diff *self, const struct changed_file *changed,
                                             const char *path, bool *ret)
{
    PC_OWNED(error) struct profconv_error *error = pc_source_text_read(&self->text, path);
    *ret = false;
    if (error)
        return pc_unless_incidental(pc_take(&error));
    for (size_t i = changed->first_line; i < changed->line_end && !*ret; i++) {
        struct added_line line = self->lines.items[i];
        *ret = line.number > self->text.lines.count ||
               hash_of_line(self->text.lines.items[line.number - 1]) != line.hash;
    }
    return NULL;
}

static struct profconv_error *offer(struct diff *self, pc_name name, const char *text_path,
                                    size_t file, struct pc_text root)
{
    struct changed_file *changed = &self->files.items[name];
    struct stat here;
    struct stat there;
    bool both_exist =
        stat(pc_name_text(&self->paths, name).bytes, &here) == 0 && stat(text_path, &there) == 0;
    bool is_same = both_exist && pc_is_same_file(&here, &there);
    bool differs = false;
    PC_TRY(has_other_text(self, changed, text_path, &differs));
    enum fit fit = is_same ? SAME_FILE : SAME_END;
    if (differs)
        fit = both_exist && !is_same ? NO_FIT : OTHER_TEXT;
    /* Of /app/util.c and /app/lib/util.c, "util.c" is the first. */
    bool is_rival = fit == SAME_END && changed->fit == SAME_END;
    if (fit > changed->fit || (is_rival && pc_text_has_prefix(changed->root, root))) {
        *changed =
            (struct changed_file){changed->first_line, changed->line_end, fit, file, .root = root};
        return pc_arena_copy_text(&self->arena, root.bytes, root.length, &changed->root.bytes);
    }
    changed->is_ambiguous |= is_rival && !pc_text_has_prefix(root, changed->root);
    return NULL;
}

/* Offers each source file to the longest path of the diff that its own ends in. */
static struct profconv_error *match_files(struct diff *self, const struct pc_coverage *coverage)
{
    PC_FREED char *here = getcwd(NULL, 0);
    if (!here)
        return pc_error_from_errno(".", "find the current folder");
    for (size_t i = 0; i < coverage->files.count; i++) {
        const char *text_path = coverage->files.items[i].text_path;
        self->plain.used = 0;
        pc_put_plain_path(&self->plain, pc_text_of(here), pc_text_of(text_path));
        PC_TRY(pc_sink_check(&self->plain));
        struct pc_text path = pc_buffer_text(&self->plain);
        for (size_t start = 0; start < path.length; start++) {
            pc_name name = 0;
            if ((start && path.bytes[start - 1] != '/') ||
                !pc_names_find(&self->paths, pc_text_from(path, start), &name))
                continue;
            PC_TRY(offer(self, name, text_path, i, (struct pc_text){path.bytes, start}));
            break;
        }
    }
    return NULL;
}

static struct profconv_error *exclude_the_rest(const struct diff *self,
                                               const struct changed_file *changed,
                                               pc_line_ranges *excluded)
{
    uint32_t next = 0;
    for (size_t i = changed->first_line; i < changed->line_end; i++) {
        uint32_t number = self->lines.items[i].number;
        if (number < next)
            return pc_error(MALFORMED, "its hunks are out of order; make the diff again");
        if (number > next)
            PC_TRY(pc_vector_push(excluded, {next, number - 1}));
        next = number + 1;
    }
    return pc_vector_push(excluded, {next, UINT32_MAX});
}

static struct profconv_error *narrow(const struct profconv_session *session, const char *path,
                                     struct pc_coverage *coverage)
{
    PC_CLEANUP(diff_deinit) struct diff self = {0};
    struct pc_source_file *files = coverage->files.items;
    PC_TRY(read_diff(session, &self, path));
    PC_TRY(match_files(&self, coverage));
    for (pc_name name = 0; name < self.files.count; name++) {
        const struct changed_file *changed = &self.files.items[name];
        if (changed->fit == NO_FIT || changed->first_line == changed->line_end)
            continue;
        if (changed->is_ambiguous)
            return pc_error(MISMATCH,
                            "several source files end in %s; run this in the diff's folder, or "
                            "choose with `coverage.sources`",
                            pc_name_text(&self.paths, name).bytes);
        if (changed->fit == OTHER_TEXT)
            PC_TRY(pc_unless_forced(
                session, pc_error(MISMATCH,
                                  "%s does not have the lines that the diff adds; give the diff "
                                  "that leads to these sources, or `session.force`",
                                  files[changed->file].text_path)));
        struct pc_exclusions *exclusions = &coverage->exclusions.items[changed->file];
        PC_TRY(exclude_the_rest(&self, changed, &exclusions->lines));
    }
    size_t kept = 0;
    for (size_t i = 0; i < coverage->files.count; i++) {
        struct pc_exclusions exclusions = coverage->exclusions.items[i];
        if (exclusions.lines.count == 0)
            continue;
        coverage->exclusions.items[i] = (struct pc_exclusions){0};
        coverage->exclusions.items[kept] = exclusions;
        files[kept++] = files[i];
    }
    coverage->files.count = kept;
    if (kept == 0)
        pc_warn(session, "%s adds no line to a source file that has coverage", path);
    return NULL;
}

struct profconv_error *pc_narrow_to_diff(const struct profconv_session *session, const char *path,
                                         struct pc_coverage *coverage)
{
    return pc_error_in_file(narrow(session, path, coverage), path);
}
