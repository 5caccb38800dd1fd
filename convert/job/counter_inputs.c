#include "job/counter_inputs.h"

#include "registry.h"

void pc_reused_counters_deinit(struct pc_reused_counters *self)
{
    pc_raw_reader_deinit(&self->reader);
    pc_profile_drop(&self->profile, PROFCONV_COUNTERS);
}

bool pc_can_reuse_counters(const struct profconv_format *format)
{
    return format == &pc_format_profraw;
}

struct profconv_error *pc_read_reused_counters(const struct profconv_session *session,
                                               struct pc_reused_counters *self,
                                               struct profconv_source *source,
                                               const struct profconv_read_options *options)
{
    struct profconv_profile *profile = &self->profile;
    if (!profile->counters)
        PC_TRY(pc_counters_create(&profile->counters));
    pc_counters_clear(profile->counters);
    self->reader.drops_overwritten = options->flags & PROFCONV_READ_DROP_OVERWRITTEN;
    self->reader.correlator = options->correlator;
    PC_TRY(pc_raw_read(session, &self->reader, source, profile->counters));
    profile->name = pc_unconst(profile->counters->origin.name);
    return NULL;
}

void pc_bound_temporal_traces(const struct pc_settings *settings, struct profconv_profile *profile)
{
    if (profile->counters)
        profile->counters->traces.limit = settings->transform.max_traces;
}
