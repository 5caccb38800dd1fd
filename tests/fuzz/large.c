/* The ways through a reader that only large files take. A fuzzer makes small ones, so they are
 * blown up: in text each form feed stands for a chunk's worth of blanks, and a binary profile
 * gets a long tail. */
#include "target.h"
#include "testing.h"

#include "indexed/stream.h"
#include "job/inputs.h"
#include "registry.h"
#include "support/io/source.h"

#include <unistd.h>

enum { CHUNK_SIZE = 64 << 10, MOST_CHUNKS = 32 };

static struct profconv_error *convert(const struct profconv_session *session,
                                      const struct profconv_format *format, const char *path,
                                      const char *other, struct profconv_sink *output)
{
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    struct profconv_read_options read = {.size = sizeof read, .format = format->name};
    struct profconv_job_options options = {.size = sizeof options, .read = &read};
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add(inputs, path, 1));
    if (other)
        PC_TRY(profconv_inputs_add(inputs, other, 1));
    return profconv_merge_to_sink(session, inputs, output, &options);
}

/* Three threads must come to the same result as one. */
static void read_in_parallel(const struct profconv_session *session,
                             const struct profconv_format *format, struct pc_text bytes)
{
    PC_BUFFER(text);
    for (size_t i = 0, chunks = 0; i < bytes.length; i++) {
        if (bytes.bytes[i] == '\f' && chunks++ < MOST_CHUNKS)
            pc_printf(&text, "%*s", CHUNK_SIZE, "");
        else
            pc_put_char(&text, bytes.bytes[i]);
    }
    MEMORY_FILE(file, pc_buffer_text(&text));
    PC_OWNED(session) struct profconv_session *parallel = NULL;
    struct profconv_session_options options = session->options;
    options.threads = 3;
    require(profconv_session_create(&options, &parallel));
    PC_BUFFER(expected);
    PC_BUFFER(output);
    if (succeeds(convert(session, format, file.path, NULL, &expected)) !=
            succeeds(convert(parallel, format, file.path, NULL, &output)) ||
        !pc_text_equal(pc_buffer_text(&expected), pc_buffer_text(&output)))
        require(pc_error(MISMATCH, "the result depends on the number of threads"));
}

/* A tail of zeros alone would be searched to its end. */
static void lengthen(const struct memory_file *file)
{
    if (pwrite(file->fd, "x", 1, lseek(file->fd, 0, SEEK_END)) != 1 ||
        ftruncate(file->fd, PC_LEAST_STREAMED_SIZE) != 0)
        abort();
}

static struct profconv_error *report(const struct profconv_session *session, const char *base_path,
                                     const char *test_path, uint32_t listing, bool compares)
{
    PC_OWNED(source) struct profconv_source *base = NULL;
    PC_OWNED(source) struct profconv_source *test = NULL;
    PC_BUFFER(output);
    struct profconv_print_options print = {.size = sizeof print, .llvm_kind = listing};
    struct profconv_show_options show = {.size = sizeof show, .print = &print};
    struct profconv_overlap_options overlap = {.size = sizeof overlap, .print = &print};
    show.all_functions = show.counts = show.call_targets = listing != 0;
    PC_TRY(profconv_source_open_file(session, base_path, &base));
    if (!compares)
        return profconv_show_streamed(session, base, &show, &output, &(bool){0});
    PC_TRY(profconv_source_open_file(session, test_path, &test));
    return profconv_overlap_streamed(session, base, test, &overlap, &output, &(double){0},
                                     &(bool){0});
}

/* The bytes are one profile, or two in a row. */
static void stream(const struct profconv_session *session, const struct profconv_format *format,
                   struct pc_text bytes)
{
    enum { MAGIC_SIZE = 8 };
    if (bytes.length < MAGIC_SIZE)
        return;
    const char *second = memmem(bytes.bytes + 1, bytes.length - 1, bytes.bytes, MAGIC_SIZE);
    MEMORY_FILE(base, second ? pc_text_between(bytes.bytes, second) : bytes);
    MEMORY_FILE(test, second ? pc_text_from(bytes, (size_t)(second - bytes.bytes)) : bytes);
    PC_BUFFER(output);
    /* It is added to a sum in memory, and then file is added to file. */
    lengthen(&test);
    (void)succeeds(convert(session, format, base.path, test.path, &output));
    lengthen(&base);
    (void)succeeds(convert(session, format, base.path, test.path, &output));
    unsigned kind = format->kinds & (PROFCONV_COUNTERS | PROFCONV_SAMPLES);
    for (unsigned i = 0; i < 4; i++)
        (void)succeeds(report(session, base.path, test.path, i & 1 ? kind : 0, i & 2));
}

void fuzz_large(const struct profconv_session *session, const struct profconv_format *format,
                struct pc_text bytes)
{
    if (format == &pc_format_profdata || format == &pc_format_extbinary)
        stream(session, format, bytes);
    else if (format == &pc_format_memprof_yaml || format == &pc_format_ctxprof_yaml)
        read_in_parallel(session, format, bytes);
}
