/* Dropping call targets by name. The count of the call itself stays, since it still ran. */
#include "model/counters/counters.h"
#include "model/samples/samples.h"
#include "support/text/name_filter.h"
#include "transform/editing/editing.h"

/* Returns how many it dropped. */
static size_t drop_from_function(struct profconv_function *function, const uint8_t *verdicts)
{
    size_t dropped = 0;
    if (function->linkage) {
        struct pc_calls *calls = &function->linkage->calls;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < calls->target_count; i++) {
            if (pc_passes(verdicts[calls->targets[i].name]))
                calls->targets[kept++] = calls->targets[i];
        }
        dropped = calls->target_count - kept;
        calls->target_count = kept;
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        dropped += drop_from_function(&function->inlinees[i], verdicts);
    return dropped;
}

static struct profconv_error *drop_from_samples(const struct profconv_session *session,
                                                struct pc_samples *samples,
                                                const struct pc_name_filter *filter,
                                                size_t *dropped)
{
    PC_FREED uint8_t *verdicts = NULL;
    PC_TRY(pc_filter_names(session, filter, &samples->names, &verdicts));
    for (size_t i = 0; i < samples->functions.count; i++)
        *dropped += drop_from_function(&samples->functions.items[i].function, verdicts);
    return NULL;
}

struct called {
    const struct pc_counters *counters;
    struct pc_map guids;
};

static void called_deinit(struct called *called)
{
    pc_map_deinit(&called->guids);
}

static struct profconv_name name_of_called(const void *data, size_t index,
                                           struct profconv_sink *buffer)
{
    (void)buffer;
    const struct called *called = data;
    uint64_t guid = called->guids.items[index].key;
    struct pc_text name = pc_counters_name(called->counters, guid);
    return (struct profconv_name){name.bytes, name.length, guid};
}

static struct profconv_error *list_called(struct called *called,
                                          const struct pc_counter_record *record)
{
    for (size_t i = 0; i < record->site_counts[PROFCONV_CALL_TARGETS]; i++) {
        const struct profconv_value_site *site = pc_record_site(record, PROFCONV_CALL_TARGETS, i);
        for (size_t j = 0; j < site->value_count; j++)
            PC_TRY(pc_map_insert(&called->guids, site->values[j].value,
                                 &(struct pc_map_entry *){NULL}));
    }
    return NULL;
}

static size_t drop_from_site(struct profconv_value_site *site, const struct pc_map *guids,
                             const uint8_t *verdicts)
{
    struct profconv_value *values = pc_unconst(site->values);
    size_t count = site->value_count;
    site->value_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pc_passes(verdicts[pc_map_find(guids, values[i].value) - guids->items]))
            values[site->value_count++] = values[i];
    }
    return count - site->value_count;
}

static struct profconv_error *drop_from_counters(const struct profconv_session *session,
                                                 struct pc_counters *counters,
                                                 const struct pc_name_filter *filter,
                                                 size_t *dropped)
{
    PC_CLEANUP(called_deinit) struct called called = {.counters = counters};
    PC_FREED uint8_t *verdicts = NULL;
    for (size_t i = 0; i < counters->records.count; i++)
        PC_TRY(list_called(&called, &counters->records.items[i]));
    PC_TRY(pc_filter_list(session, filter, called.guids.count, name_of_called, &called, &verdicts));
    counters->origin.listing.count = 0;
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        for (size_t site = 0; site < record->site_counts[PROFCONV_CALL_TARGETS]; site++)
            *dropped += drop_from_site(pc_record_site(record, PROFCONV_CALL_TARGETS, site),
                                       &called.guids, verdicts);
    }
    return NULL;
}

struct profconv_error *pc_drop_call_targets(const struct profconv_session *session,
                                            struct profconv_profile *profile,
                                            const struct profconv_transform_options *options)
{
    if (options->drop_target_count == 0)
        return NULL;
    if (!profile->samples && !profile->counters)
        return pc_error(USAGE, "only sample and instrumentation profiles have call targets; leave "
                               "out `transform.drop_targets`");
    PC_CLEANUP(pc_name_filter_deinit) struct pc_name_filter filter = {
        .forms = options->match_mangled_only ? PC_STORED_ONLY : PC_STORED_AND_DEMANGLED};
    PC_TRY(pc_vector_append(&filter.drop, options->drop_targets, options->drop_target_count));
    size_t dropped = 0;
    PC_TRY(profile->samples ? drop_from_samples(session, profile->samples, &filter, &dropped)
                            : drop_from_counters(session, profile->counters, &filter, &dropped));
    if (dropped == 0)
        pc_warn(session, "no call target of %s matches `transform.drop_targets`", profile->name);
    return NULL;
}
