#include "report/coverage/function_filter.h"

#include "support/io/source.h"

#include <fnmatch.h>

static struct profconv_error *read_allowlist(struct pc_function_filter *filter,
                                             const struct profconv_session *session,
                                             const char *path)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_open_file(session, path, &source));
    PC_TRY(pc_source_skip_byte_order_mark(source));
    PC_TRY(profconv_source_read_all(source, &bytes, &size));
    struct pc_text rest = {bytes, size};
    uint64_t number = 1;
    for (struct pc_text line; pc_take_line(&rest, &line); number++) {
        line = pc_text_trim(line);
        if (line.length == 0 || line.bytes[0] == '#' || line.bytes[0] == '[')
            continue;
        if (!pc_take_prefix(&line, "allowlist_fun:"))
            return pc_error_at_line(
                pc_error(MALFORMED, "'%.*s' is not allowlist_fun:PATTERN", PC_QUOTE(line)), path,
                number, 0);
        line = pc_text_trim(line);
        PC_TRY(pc_arena_copy_text(&filter->arena, line.bytes, line.length, &line.bytes));
        PC_TRY(pc_vector_push(&filter->globs, line.bytes));
    }
    return NULL;
}

struct profconv_error *pc_function_filter_init(struct pc_function_filter *filter,
                                               const struct profconv_session *session,
                                               const struct profconv_annotation_options *options)
{
    filter->options = options;
    filter->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    filter->has_names =
        options->name_part_count || options->name_pattern_count || options->allowlist_count;
    filter->has_percentages = options->lines_below || options->lines_above ||
                              options->regions_below || options->regions_above;
    PC_TRY(pc_vector_append(&filter->patterns, NULL, options->name_pattern_count));
    for (size_t i = 0; i < options->name_pattern_count; i++)
        PC_TRY(pc_pattern_init(&filter->patterns.items[i], options->name_patterns[i]));
    for (size_t i = 0; i < options->allowlist_count; i++)
        PC_TRY(read_allowlist(filter, session, options->allowlists[i]));
    return NULL;
}

void pc_function_filter_deinit(struct pc_function_filter *filter)
{
    for (size_t i = 0; i < filter->patterns.count; i++)
        pc_pattern_deinit(&filter->patterns.items[i]);
    free(filter->patterns.items);
    free((void *)filter->globs.items);
    pc_arena_deinit(&filter->arena);
}

static bool is_outside(struct profconv_covered figure, const double *below, const double *above)
{
    double percent = pc_percent_covered(figure);
    return (below && percent < *below) || (above && percent > *above);
}

/* A pattern is for one thread at a time. */
static struct profconv_error *matches_a_pattern(struct pc_function_filter *filter,
                                                struct pc_text name, bool *ret)
{
    struct profconv_error *error = NULL;
    pthread_mutex_lock(&filter->lock);
    for (size_t i = 0; i < filter->patterns.count && !*ret && !error; i++) {
        *ret = pc_pattern_matches_text(&filter->patterns.items[i], name);
        error = pc_pattern_check(&filter->patterns.items[i]);
    }
    pthread_mutex_unlock(&filter->lock);
    return error;
}

struct profconv_error *pc_function_passes(struct pc_function_filter *filter,
                                          const struct pc_file_function *function, bool *ret)
{
    const struct profconv_annotation_options *options = filter->options;
    const struct profconv_covered *figures = function->summary.of;
    struct pc_text name = function->function.name;
    *ret = false;
    if (filter->has_percentages &&
        !is_outside(figures[PROFCONV_LINES], options->lines_below, options->lines_above) &&
        !is_outside(figures[PROFCONV_REGIONS], options->regions_below, options->regions_above))
        return NULL;
    *ret = !filter->has_names;
    for (size_t i = 0; i < options->name_part_count && !*ret; i++)
        *ret = strstr(name.bytes, options->name_parts[i]) != NULL;
    for (size_t i = 0; i < filter->globs.count && !*ret; i++)
        *ret = fnmatch(filter->globs.items[i], name.bytes, 0) == 0;
    return *ret ? NULL : matches_a_pattern(filter, name, ret);
}
