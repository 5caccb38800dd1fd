/* Names without what depends on the path of a build, so that two builds can be compared. */
#include "report/figures/subject.h"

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

struct profconv_error *pc_make_names_portable(const struct profconv_session *session,
                                              struct pc_subject *subject)
{
    if (subject->samples->names.bare_guids)
        pc_warn(session, "%s: names that are known by their MD5 alone keep their unique suffixes",
                subject->profile->name);
    if (!subject->recast) {
        PC_TRY(pc_samples_create(&subject->recast));
        PC_TRY(pc_samples_merge(session, subject->recast, subject->samples, 1));
        subject->samples = subject->recast;
    }
    for (size_t i = 0; i < subject->recast->functions.count; i++)
        forget_checksums(&subject->recast->functions.items[i].function);
    PC_BUFFER(buffer);
    struct renaming renaming = {subject->kind, &buffer};
    PC_TRY(pc_samples_rename(session, subject->recast, portable_name, &renaming));
    return pc_sink_check(&buffer);
}
