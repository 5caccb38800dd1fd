/* The ways through a reader that only large files take. A fuzzer makes small ones, so they are
 * blown up: in text each form feed stands for a chunk's worth of blanks, and an indexed profile
 * gets zeros at its end. */
#include "target.h"
#include "testing.h"

#include "job/inputs.h"
#include "registry.h"
#include "support/io/source.h"

#include <unistd.h>

enum { CHUNK_SIZE = 64 << 10, MOST_CHUNKS = 32, STREAMED_SIZE = 4 << 20 };

static struct profconv_error *convert(const struct profconv_session *session,
                                      const struct profconv_format *format, const char *path,
                                      size_t copies, struct profconv_sink *output)
{
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    struct profconv_read_options read = {.size = sizeof read, .format = format->name};
    struct profconv_job_options options = {.size = sizeof options, .read = &read};
    PC_TRY(profconv_inputs_create(&inputs));
    for (size_t i = 0; i < copies; i++)
        PC_TRY(profconv_inputs_add(inputs, path, 1));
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
    if (succeeds(convert(session, format, file.path, 1, &expected)) !=
            succeeds(convert(parallel, format, file.path, 1, &output)) ||
        !pc_text_equal(pc_buffer_text(&expected), pc_buffer_text(&output)))
        require(pc_error(MISMATCH, "the result depends on the number of threads"));
}

static void stream(const struct profconv_session *session, struct pc_text bytes)
{
    MEMORY_FILE(file, bytes);
    PC_BUFFER(output);
    if (ftruncate(file.fd, (off_t)bytes.length + STREAMED_SIZE) != 0)
        return;
    const uint32_t listings[] = {0, PROFCONV_COUNTERS};
    for (size_t i = 0; i < PC_COUNT_OF(listings); i++) {
        PC_OWNED(source) struct profconv_source *source = NULL;
        struct profconv_print_options print = {.size = sizeof print, .llvm_kind = listings[i]};
        struct profconv_show_options show = {.size = sizeof show, .print = &print};
        show.all_functions = show.counts = show.call_targets = i > 0;
        if (succeeds(profconv_source_open_file(session, file.path, &source)))
            (void)succeeds(profconv_show_streamed(session, source, &show, &output, &(bool){0}));
    }
    (void)succeeds(convert(session, &pc_format_profdata, file.path, 2, &output));
}

void fuzz_large(const struct profconv_session *session, const struct profconv_format *format,
                struct pc_text bytes)
{
    if (format == &pc_format_profdata)
        stream(session, bytes);
    else if (format == &pc_format_memprof_yaml || format == &pc_format_ctxprof_yaml)
        read_in_parallel(session, format, bytes);
}
