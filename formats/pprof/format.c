/* The descriptor of pprof's protocol buffer. */
#include "pprof/pprof.h"
#include "registry.h"

static struct profconv_error *read_trace(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer)
{
    if (options->event)
        return pc_error(USAGE, "a pprof file has no events to choose from; leave out `read.event`");
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(profconv_source_name(source), &profile));
    PC_TRY(pc_read_pprof(session, source, options, profile));
    return pc_replay_stacks(session, profile, consumer);
}

const struct profconv_format pc_format_pprof = {
    .size = sizeof(struct profconv_format),
    .name = "pprof",
    .description = "pprof's protocol buffer",
    .extensions = (const char *const[]){".pb.gz", ".pb", ".pprof", NULL},
    .kinds = PROFCONV_STACKS,
    .flags = PROFCONV_FORMAT_FOR_COMPILERS,
    .probe = pc_probe_pprof,
    .read = pc_read_pprof,
    .write = pc_write_pprof,
    .read_trace = read_trace,
};
