/* Names without what depends on the path of a build, so that two builds can be compared. */
#include "model/counters/counters.h"
#include "model/samples/samples.h"
#include "support/io/sink.h"
#include "support/text/canonical_name.h"
#include "transform/kinds.h"

/* A unique suffix is a hash of the source's path. */
static struct pc_text without_unique_suffixes(void *buffer, struct pc_text name)
{
    struct profconv_sink *result = buffer;
    const char *end = name.bytes + name.length;
    result->used = 0;
    for (const char *suffix; (suffix = pc_text_find(name, PC_UNIQUE_SUFFIX));) {
        pc_put_text(result, pc_text_between(name.bytes, suffix));
        name = pc_text_between(suffix + strlen(PC_UNIQUE_SUFFIX), end);
        while (name.length && pc_is_digit(name.bytes[0]))
            name = pc_text_from(name, 1);
    }
    pc_put_text(result, name);
    return pc_buffer_text(result);
}

/* Functions that come to share a name are added up, which their checksums must not prevent. */
static void forget_checksums(struct profconv_function *function)
{
    function->checksum = 0;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        forget_checksums(&function->inlinees[i]);
}

struct profconv_error *pc_make_samples_portable(const struct profconv_session *session,
                                                struct profconv_profile *profile)
{
    struct pc_samples *samples = profile->samples;
    if (samples->names.bare_guids)
        pc_warn(session, "%s: names that are known by their MD5 alone keep their unique suffixes",
                profile->name);
    if (!pc_has_unique_suffixes(&samples->names))
        return NULL;
    for (size_t i = 0; i < samples->functions.count; i++)
        forget_checksums(&samples->functions.items[i].function);
    PC_BUFFER(buffer);
    PC_TRY(pc_samples_rename(session, profile->samples, without_unique_suffixes, &buffer));
    return pc_sink_check(&buffer);
}

/* An instrumented local function is named "directory/file.c;function". */
static struct pc_text without_paths(void *buffer, struct pc_text name)
{
    const char *slash = memrchr(name.bytes, '/', name.length);
    return without_unique_suffixes(
        buffer, slash ? pc_text_between(slash + 1, name.bytes + name.length) : name);
}

struct profconv_error *pc_make_counters_portable(const struct profconv_session *session,
                                                 struct profconv_profile *profile)
{
    PC_BUFFER(buffer);
    PC_TRY(pc_counters_rename(session, profile->counters, without_paths, &buffer));
    return pc_sink_check(&buffer);
}

struct profconv_error *pc_make_stacks_portable(const struct profconv_session *session,
                                               struct profconv_profile *profile)
{
    PC_BUFFER(buffer);
    PC_TRY(pc_kind_call_stacks.rename(session, profile, without_unique_suffixes, &buffer));
    return pc_sink_check(&buffer);
}
