#include "job/output_path.h"

#include "job/foreign_files.h"
#include "job/inputs.h"
#include "support/base/session.h"
#include "support/io/compressing_sink.h"
#include "support/io/files.h"
#include "support/io/output_file.h"
#include "support/io/source.h"

static bool would_replace(const char *path, struct stat *ret)
{
    return pc_standard_output_named(path) < 0 && stat(path, ret) == 0 && S_ISREG(ret->st_mode) &&
           ret->st_size > 0;
}

static struct profconv_error *check_content(const struct profconv_session *session,
                                            const char *path)
{
    PC_OWNED(source) struct profconv_source *older = NULL;
    const struct pc_foreign_file *foreign = NULL;
    PC_TRY(profconv_source_open_file(session, path, &older));
    /* Compressed data that is cut short may be what is left of a recording. */
    PC_TRY(profconv_source_peek(older, PROFCONV_PROBE_SIZE, &(const void *){NULL}, &(size_t){0}));
    PC_TRY(pc_identify_foreign_file(older, &foreign));
    if (foreign)
        return pc_error(
            UNSUPPORTED, "%s, which no output may replace; name another output%s", foreign->what,
            foreign->is_binary ? ", and the profiled binary in `job.binary_paths`" : "");

    const struct profconv_format *format = NULL;
    PC_OWNED(error) struct profconv_error *unknown =
        profconv_format_detect(session, older, NULL, &format);
    if (unknown)
        return pc_concerns_one_input(unknown) ? NULL : pc_take(&unknown);
    if ((format->read || !format->read_trace) && !(format->flags & PROFCONV_FORMAT_RECORDED))
        return NULL;
    return pc_error(UNSUPPORTED,
                    "a %s (%s), which no output may replace; name another output, or remove the "
                    "file first",
                    format->read_trace ? "recording" : "raw profile", format->name);
}

struct profconv_error *pc_open_output(const struct profconv_session *session, const char *path,
                                      bool may_compress, struct profconv_sink **ret)
{
    struct stat older;
    struct profconv_session silent = *session;
    silent.options.on_progress = NULL;
    if (would_replace(path, &older))
        PC_TRY(pc_error_in_file(check_content(&silent, path), path));

    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    struct pc_text name = pc_text_of(path);
    PC_TRY(profconv_sink_open_file(path, &sink));
    if (may_compress)
        PC_TRY(pc_sink_compress(&sink, pc_take_compression_suffix(&name)));
    *ret = pc_take(&sink);
    return NULL;
}

struct profconv_error *profconv_output_open(const struct profconv_session *session,
                                            const char *path, const struct profconv_inputs *inputs,
                                            struct profconv_sink **ret)
{
    struct stat older;
    size_t count = inputs && would_replace(path, &older) ? inputs->list.count : 0;
    for (size_t i = 0; i < count; i++) {
        if (pc_input_is_file(&inputs->list.items[i], &older))
            return pc_error_in_file(
                pc_error(UNSUPPORTED, "an input, which this output would replace; name another"),
                path);
    }
    return pc_open_output(session, path, true, ret);
}
