/* Names without what depends on the path of a build, so that two builds can be compared. */
#include "model/counters/counters.h"
#include "report/figures/subject.h"
#include "support/text/canonical_name.h"

bool pc_has_unique_suffixes(const struct pc_names *names)
{
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (pc_has_unique_suffix(pc_name_text(names, name)))
            return true;
    }
    return false;
}

struct renaming {
    enum profconv_kind kind;
    struct profconv_sink *buffer;
};

/* A unique suffix is a hash of the source's path, and an instrumented local function is named
 * "directory/file.c;function". */
static struct pc_text portable_name(void *data, struct pc_text name)
{
    const struct renaming *renaming = data;
    const char *end = name.bytes + name.length;
    const char *slash = memrchr(name.bytes, '/', name.length);
    if (slash && renaming->kind == PROFCONV_COUNTERS)
        name = pc_text_between(slash + 1, end);
    renaming->buffer->used = 0;
    for (const char *suffix; (suffix = pc_text_find(name, PC_UNIQUE_SUFFIX));) {
        pc_put_text(renaming->buffer, pc_text_between(name.bytes, suffix));
        name = pc_text_between(suffix + strlen(PC_UNIQUE_SUFFIX), end);
        while (name.length && pc_is_digit(name.bytes[0]))
            name = pc_text_from(name, 1);
    }
    pc_put_text(renaming->buffer, name);
    return pc_buffer_text(renaming->buffer);
}

/* Functions that come to share a name are added up, which their checksums must not prevent. */
static void forget_checksums(struct profconv_function *function)
{
    function->checksum = 0;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        forget_checksums(&function->inlinees[i]);
}

static struct profconv_error *rename_samples(const struct profconv_session *session,
                                             struct profconv_profile *profile,
                                             struct renaming *renaming)
{
    struct pc_samples *samples = profile->samples;
    if (samples->names.bare_guids)
        pc_warn(session, "%s: names that are known by their MD5 alone keep their unique suffixes",
                profile->name);
    if (!pc_has_unique_suffixes(&samples->names))
        return NULL;
    for (size_t i = 0; i < samples->functions.count; i++)
        forget_checksums(&samples->functions.items[i].function);
    return pc_samples_rename(session, samples, portable_name, renaming);
}

struct profconv_error *profconv_drop_unique_suffixes(const struct profconv_session *session,
                                                     struct profconv_profile *profile)
{
    PC_BUFFER(buffer);
    if (profile->samples)
        PC_TRY(rename_samples(session, profile, &(struct renaming){PROFCONV_SAMPLES, &buffer}));
    if (profile->counters)
        PC_TRY(pc_counters_rename(session, profile->counters, portable_name,
                                  &(struct renaming){PROFCONV_COUNTERS, &buffer}));
    return pc_sink_check(&buffer);
}
