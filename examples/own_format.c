/* A format of one's own, which then works with detection, conversion and merging:
 *
 *     own_format OUT IN...      OUT.tally is written in it, and any IN may be
 *
 * A file is the line "tally", and then lines of "FUNCTION LINE COUNT". */
#include <inttypes.h>
#include <profconv/profconv.h>
#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "tally\n";
enum { MAGIC_SIZE = sizeof magic - 1 };

static unsigned probe_tally(const void *prefix, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(prefix, magic, MAGIC_SIZE) == 0 ? 8 * MAGIC_SIZE : 0;
}

static struct profconv_error *add_row(struct profconv_samples_builder *builder, const char *row)
{
    struct profconv_name name = {.text = row, .length = strcspn(row, " ")};
    struct profconv_line line = {0};
    char *end = NULL;
    line.location.line = (uint32_t)strtoul(row + name.length, &end, 10);
    const char *count = end;
    line.count = strtoull(count, &end, 10);
    if (end == count || *end)
        return profconv_error_create(PROFCONV_ERROR_MALFORMED, "'%s' is not FUNCTION LINE COUNT",
                                     row);

    profconv_function_id function = 0;
    struct profconv_error *error = profconv_samples_builder_enter(
        builder, PROFCONV_NO_CALLER, (struct profconv_location){0}, name, &function);
    return error ? error : profconv_samples_builder_add_line(builder, function, line);
}

static struct profconv_error *read_tally(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         struct profconv_profile *into)
{
    (void)session;
    (void)options;
    const void *bytes = NULL;
    size_t size = 0;
    struct profconv_error *error = profconv_source_read_all(source, &bytes, &size);
    if (error)
        return error;
    char *text = strndup(bytes, size);
    if (!text)
        return profconv_error_create(PROFCONV_ERROR_MEMORY, "out of memory");

    struct profconv_samples_builder *builder = NULL;
    char *rest = NULL;
    error = profconv_samples_builder_create(0, &builder);
    (void)strtok_r(text, "\n", &rest);
    for (const char *row = NULL; !error && (row = strtok_r(NULL, "\n", &rest));)
        error = add_row(builder, row);
    if (!error)
        error = profconv_samples_builder_finish(builder, into);
    profconv_samples_builder_destroy(builder);
    free(text);
    return error;
}

static struct profconv_error *write_tally(const struct profconv_session *session,
                                          const struct profconv_profile *from,
                                          const struct profconv_write_options *options,
                                          struct profconv_sink *sink)
{
    uint64_t least = profconv_setting_number(options, "least-count").value;
    profconv_session_tell(session, PROFCONV_WARNING, "a tally has no inlinees or calls");
    profconv_sink_write(sink, magic, MAGIC_SIZE);
    for (size_t i = 0; i < profconv_samples_count(from); i++) {
        const struct profconv_function *function = profconv_samples_at(from, i);
        struct profconv_name name = profconv_function_name(from, function);
        struct profconv_line line;
        if (!name.text)
            return profconv_error_create(PROFCONV_ERROR_UNSUPPORTED,
                                         "a tally needs names, not GUIDs");
        for (size_t j = 0; profconv_function_line(function, j, &line); j++) {
            if (line.count >= least)
                profconv_sink_printf(sink, "%s %" PRIu32 " %" PRIu64 "\n", name.text,
                                     line.location.line, line.count);
        }
    }
    return NULL;
}

/* Callers give these in the `settings` of their profconv_write_options. */
static const struct profconv_format_option tally_options[] = {
    {"least-count", PROFCONV_OPTION_NUMBER, "N", "leave out lines with a lower count", false},
    {0},
};

static const struct profconv_format tally = {
    .size = sizeof(struct profconv_format),
    .name = "tally",
    .description = "a count for each line of each function",
    .extensions = (const char *const[]){".tally", NULL},
    .kinds = PROFCONV_SAMPLES,
    .probe = probe_tally,
    .read = read_tally,
    .write = write_tally,
    .options = tally_options,
};

static struct profconv_error *merge(const struct profconv_session *session, const char *output,
                                    char **paths)
{
    struct profconv_inputs *inputs = NULL;
    struct profconv_error *error = profconv_inputs_create(&inputs);
    for (; !error && *paths; paths++)
        error = profconv_inputs_add(inputs, *paths, 1);
    if (!error)
        error = profconv_merge(session, inputs, output, NULL);
    profconv_inputs_destroy(inputs);
    return error;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: own_format OUT IN...\n", stderr);
        return 2;
    }
    struct profconv_session *session = NULL;
    struct profconv_error *error = profconv_session_create(NULL, &session);
    if (!error)
        error = profconv_format_register(session, &tally);
    if (!error)
        error = argc == 3 ? profconv_convert(session, argv[2], argv[1], NULL)
                          : merge(session, argv[1], argv + 2);
    int status = error != NULL;
    if (error)
        (void)fprintf(stderr, "%s\n", profconv_error_message(error));
    profconv_error_destroy(error);
    profconv_session_destroy(session);
    return status;
}
