/* Reading and writing through a format's descriptor. */
#include "model/profile.h"
#include "registry.h"
#include "support/io/lines.h"
#include "support/io/sink.h"
#include "support/io/source.h"

static struct profconv_error *highest_bid(const struct profconv_session *session,
                                          struct pc_text prefix, const struct profconv_format **ret)
{
    if (prefix.length == 0)
        return pc_error(EMPTY, "the file is empty; check the step that wrote it");
    (void)pc_take_prefix(&prefix, PC_BYTE_ORDER_MARK);

    const struct profconv_format *best = NULL;
    const struct profconv_format *tied = NULL;
    const struct profconv_format *format = NULL;
    unsigned highest = 0;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        unsigned bid = format->probe ? format->probe(prefix.bytes, prefix.length) : 0;
        if (bid > highest) {
            highest = bid;
            best = format;
            tied = NULL;
        } else if (bid && bid == highest) {
            tied = format;
        }
    }
    if (!best && !memchr(prefix.bytes, '\0', prefix.length))
        PC_TRY(pc_check_line_ends(prefix));
    if (!best)
        return pc_error(UNSUPPORTED,
                        "not a profile or recording in any known format; if it is "
                        "one, name the format with `read.format` to see what is wrong");
    if (tied)
        return pc_error(UNSUPPORTED, "the format could be %s or %s; choose with `read.format`",
                        best->name, tied->name);
    *ret = best;
    return NULL;
}

struct profconv_error *profconv_format_detect(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              const struct profconv_read_options *options,
                                              const struct profconv_format **ret)
{
    struct profconv_read_options full;
    PC_TRY(pc_copy_options(&full, options));
    const struct profconv_format *format = NULL;
    if (full.format) {
        PC_TRY(pc_format_named(session, full.format, &format));
    } else {
        const void *prefix = NULL;
        size_t size = 0;
        PC_TRY(profconv_source_peek(source, PROFCONV_PROBE_SIZE, &prefix, &size));
        PC_TRY(pc_error_in_file(highest_bid(session, (struct pc_text){prefix, size}, &format),
                                profconv_source_name(source)));
    }
    if (!format->read && !format->read_trace)
        return pc_error(USAGE, "the format %s is only written", format->name);
    *ret = format;
    return NULL;
}

struct profconv_error *profconv_profile_read(const struct profconv_session *session,
                                             struct profconv_source *source,
                                             const struct profconv_read_options *options,
                                             struct profconv_profile **ret)
{
    const char *name = profconv_source_name(source);
    const struct profconv_format *format = NULL;
    struct profconv_read_options full;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(profconv_format_detect(session, source, &full, &format));
    if (!format->read)
        return pc_error_in_file(
            pc_error(UNSUPPORTED, "a recording is not a profile yet; convert it first"), name);

    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(name, &profile));
    PC_TRY(pc_error_in_file(format->read(session, source, &full, profile), name));
    profile->format = format;
    profile->file_size = pc_source_size(source);
    *ret = pc_take(&profile);
    return NULL;
}

struct profconv_error *profconv_trace_read(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           const struct profconv_trace_consumer *consumer)
{
    const struct profconv_format *format = NULL;
    struct profconv_read_options full;
    struct profconv_trace_consumer full_consumer;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_copy_options(&full_consumer, consumer));
    PC_TRY(profconv_format_detect(session, source, &full, &format));
    struct profconv_error *error =
        format->read_trace
            ? format->read_trace(session, source, &full, &full_consumer)
            : pc_error(UNSUPPORTED, "a file in the format %s is not a recording", format->name);
    return pc_error_in_file(error, profconv_source_name(source));
}

struct profconv_error *profconv_profile_write(const struct profconv_session *session,
                                              const struct profconv_profile *profile,
                                              const struct profconv_write_options *options,
                                              struct profconv_sink *sink)
{
    const struct profconv_format *format = NULL;
    struct profconv_write_options full;
    unsigned kinds = pc_current_kinds(profile);
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_check_cancelled(session));
    PC_TRY(pc_format_for_writing(session, kinds, &full, &format));
    PC_TRY(format->write(session, profile, &full, sink));
    if (kinds & ~format->kinds)
        pc_warn(session, "the %s was left out, since the format %s cannot hold it",
                profconv_kind_name(pc_first_kind(kinds & ~format->kinds)), format->name);
    return pc_sink_check(sink);
}
