/* Reading and writing through a format's descriptor. */
#include "model/profile.h"
#include "registry.h"
#include "support/base/limits.h"
#include "support/base/workers.h"
#include "support/io/lines.h"
#include "support/io/sink.h"
#include "support/io/source.h"

struct bids {
    const struct profconv_format *best, *tied;
    unsigned highest;
};

/* Among the session's first `count` formats. */
static struct bids take_bids(const struct profconv_session *session, size_t count,
                             struct pc_text prefix)
{
    (void)pc_take_prefix(&prefix, PC_BYTE_ORDER_MARK);
    struct bids bids = {0};
    const struct profconv_format *format = NULL;
    for (size_t i = 0; i < count && (format = profconv_format_at(session, i)); i++) {
        unsigned bid = format->probe ? format->probe(prefix.bytes, prefix.length) : 0;
        if (bid > bids.highest)
            bids = (struct bids){.best = format, .highest = bid};
        else if (bid && bid == bids.highest)
            bids.tied = format;
    }
    return bids;
}

static struct profconv_error *peek(struct profconv_source *source, size_t size, struct pc_text *ret)
{
    const void *bytes = NULL;
    PC_TRY(profconv_source_peek(source, size, &bytes, &ret->length));
    ret->bytes = bytes;
    return NULL;
}

static struct profconv_error *recognize(const struct profconv_session *session,
                                        struct profconv_source *source,
                                        const struct profconv_format **ret)
{
    size_t size = PROFCONV_PROBE_SIZE;
    struct pc_text prefix;
    PC_TRY(peek(source, size, &prefix));
    if (prefix.length == 0)
        return pc_error(EMPTY, "the file is empty; check the step that wrote it");
    struct bids bids = take_bids(session, SIZE_MAX, prefix);

    /* Text may open with a longer line or header than that. Only the built-in formats are shown
     * more, since others are promised PROFCONV_PROBE_SIZE. */
    while (!bids.best && !memchr(prefix.bytes, '\0', prefix.length)) {
        PC_TRY(pc_check_line_ends(prefix));
        if (prefix.length < size || size > PC_MAX_LINE_LENGTH)
            break;
        size *= 8;
        PC_TRY(peek(source, size, &prefix));
        bids = take_bids(session, pc_built_in_format_count(), prefix);
    }
    if (!bids.best)
        return pc_error(UNSUPPORTED,
                        "not a profile or recording in any known format; if it is "
                        "one, name the format with `read.format` to see what is wrong");
    if (bids.tied)
        return pc_error(UNSUPPORTED, "the format could be %s or %s; choose with `read.format`",
                        bids.best->name, bids.tied->name);
    *ret = bids.best;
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
    PC_TRY(full.format ? pc_format_named(session, full.format, &format)
                       : pc_error_in_file(recognize(session, source, &format),
                                          profconv_source_name(source)));
    if (!format->read && !format->read_trace)
        return pc_error(USAGE, "the format %s is only written", format->name);
    *ret = format;
    return NULL;
}

/* The arguments of a format's `read`, which like its `write` may recurse with the profile. */
struct read_call {
    const struct profconv_format *format;
    const struct profconv_session *session;
    struct profconv_source *source;
    const struct profconv_read_options *options;
    struct profconv_profile *into;
};

static struct profconv_error *call_read(void *data)
{
    const struct read_call *call = data;
    return call->format->read(call->session, call->source, call->options, call->into);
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
    struct read_call call = {format, session, source, &full, profile};
    PC_TRY(pc_error_in_file(pc_with_deep_stack(call_read, &call), name));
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

struct write_call {
    const struct profconv_format *format;
    const struct profconv_session *session;
    const struct profconv_profile *from;
    const struct profconv_write_options *options;
    struct profconv_sink *sink;
};

static struct profconv_error *call_write(void *data)
{
    const struct write_call *call = data;
    return call->format->write(call->session, call->from, call->options, call->sink);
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
    PC_TRY(pc_with_deep_stack(call_write,
                              &(struct write_call){format, session, profile, &full, sink}));
    if (kinds & ~format->kinds)
        pc_warn(session, "the %s was left out, since the format %s cannot hold it",
                profconv_kind_name(pc_first_kind(kinds & ~format->kinds)), format->name);
    return pc_sink_check(sink);
}
