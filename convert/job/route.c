#include "job/route.h"

#include "format_options.h"
#include "job/extension.h"
#include "registry.h"
#include "support/io/files.h"
#include "support/io/sink.h"

static const struct pc_step *default_step(const struct pc_job *job, unsigned kinds)
{
    for (const struct pc_step *const *step = job->steps; *step; step++) {
        if ((*step)->is_default && ((*step)->from & kinds))
            return *step;
    }
    return NULL;
}

static unsigned kinds_after(const struct pc_step *step, unsigned kinds)
{
    return (kinds & ~(unsigned)step->from) | step->to;
}

unsigned pc_kinds_by_default(const struct pc_job *job, unsigned kinds)
{
    unsigned passed = kinds;
    for (const struct pc_step *step; (step = default_step(job, kinds)); passed |= kinds)
        kinds = kinds_after(step, kinds);
    return passed;
}

static unsigned kinds_at_the_end(const struct pc_job *job, unsigned kinds)
{
    for (const struct pc_step *step; (step = default_step(job, kinds));)
        kinds = kinds_after(step, kinds);
    return kinds;
}

static unsigned reachable_kinds(const struct pc_job *job, unsigned kinds)
{
    unsigned by_default = pc_kinds_by_default(job, kinds);
    unsigned reachable = by_default;
    for (const struct pc_step *const *step = job->steps; *step; step++)
        reachable |= (*step)->from & by_default ? (*step)->to : 0;
    return reachable;
}

/* Some of `wanted` must be reachable. */
static void walk(const struct pc_job *job, unsigned kinds, unsigned wanted, struct pc_route *ret)
{
    unsigned by_default = wanted & pc_kinds_by_default(job, kinds);
    ret->kinds = by_default ? by_default : wanted & reachable_kinds(job, kinds);
    ret->first = kinds & wanted ? NULL : default_step(job, kinds);
    if ((kinds & wanted) || (ret->first && (ret->first->to & wanted)))
        return;
    for (const struct pc_step *const *step = job->steps; *step; step++) {
        if (((*step)->from & kinds) && ((*step)->to & wanted)) {
            ret->first = *step;
            ret->kinds = (*step)->to;
            return;
        }
    }
}

bool pc_is_of_one_binary(const struct pc_job *job, unsigned kinds)
{
    for (const struct pc_step *const *step = job->steps; *step; step++) {
        if (((*step)->from & kinds) && (*step)->scope == PC_EACH_BINARY)
            return true;
    }
    return false;
}

static struct profconv_error *format_by_extension(const struct pc_job *job, unsigned kinds,
                                                  const struct profconv_format **ret)
{
    struct pc_text name = pc_plain_output_path(job);
    PC_FREED char *path = NULL;
    PC_TRY(pc_path(&path, "%.*s", (int)name.length, name.bytes));
    unsigned by_default = pc_kinds_by_default(job, kinds);
    *ret = pc_format_for_path(job->session, path, by_default);
    if (*ret && !((*ret)->kinds & by_default))
        *ret = pc_format_for_path(job->session, path, reachable_kinds(job, kinds));
    return NULL;
}

/* A merge ignores the output's extension, as llvm-profdata does, unless nothing else can be meant:
 * no command line of LLVM's merges stacks, NAME.fdata is its kind's usual form, and NAME.unsym is
 * all that shards can become without a binary. */
static bool is_meant_in_merge(const struct pc_job *job, unsigned kinds,
                              const struct profconv_format *named)
{
    const struct pc_step *next = default_step(job, kinds);
    if (next && next->binary == PC_NEEDS_BINARY && !job->settings.binaries.count &&
        named->kinds == kinds)
        return true;
    return !job->settings.write.text &&
           (kinds == PROFCONV_STACKS || (named->flags & PROFCONV_FORMAT_FOR_COMPILERS));
}

struct profconv_error *pc_requested_format(const struct pc_job *job, unsigned kinds,
                                           const struct profconv_format **ret)
{
    const struct pc_settings *settings = &job->settings;
    *ret = NULL;
    if (!job->writes)
        return NULL;
    if (settings->write.format)
        return pc_format_named(job->session, settings->write.format, ret);
    if (settings->job.sample_format && (pc_kinds_by_default(job, kinds) & PROFCONV_SAMPLES))
        return pc_format_named(job->session, settings->job.sample_format, ret);
    if (job->output_path)
        PC_TRY(format_by_extension(job, kinds, ret));
    if (*ret && !job->extension_chooses && !is_meant_in_merge(job, kinds, *ret))
        *ret = NULL;
    return NULL;
}

struct profconv_error *pc_requested_kinds(const struct pc_job *job, unsigned *ret)
{
    const struct profconv_format *format = NULL;
    PC_TRY(pc_requested_format(job, 0, &format));
    *ret = format ? format->kinds : job->settings.job.result_kinds;
    return NULL;
}

struct profconv_error *pc_kinds_to_read(const struct pc_job *job,
                                        const struct profconv_format *format, unsigned *ret)
{
    const struct pc_settings *settings = &job->settings;
    unsigned own = format->kinds & ~(unsigned)PROFCONV_TRACE;
    *ret = format->read ? own : PROFCONV_TRACE;
    if (!format->read || !format->read_trace || !(own & PROFCONV_STACKS))
        return NULL;
    const struct profconv_format *output = NULL;
    PC_TRY(pc_requested_format(job, PROFCONV_TRACE, &output));
    unsigned wanted =
        output ? output->kinds : settings->job.result_kinds | settings->job.expected_kinds;
    bool is_for_compiler = job->name_is_promise && !settings->write.text;
    if (settings->binaries.count || (wanted ? !(wanted & own) : is_for_compiler))
        *ret = PROFCONV_TRACE;
    return NULL;
}

struct profconv_error *pc_needs_no_debug_info(const struct pc_job *job, bool *ret)
{
    unsigned wanted = 0;
    PC_TRY(pc_requested_kinds(job, &wanted));
    size_t last_steps = 0;
    size_t without = 0;
    for (const struct pc_step *const *step = job->steps; *step; step++) {
        last_steps += ((*step)->to & wanted) != 0;
        without += ((*step)->to & wanted) && (*step)->no_debug_info;
    }
    *ret = last_steps && without == last_steps;
    return NULL;
}

static const char *kind_name(unsigned kinds)
{
    return profconv_kind_name(pc_first_kind(kinds));
}

static struct profconv_error *no_route(const struct pc_job *job, unsigned kinds,
                                       const struct profconv_format *wanted)
{
    PC_BUFFER(choices);
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(job->session, i)); i++) {
        if (pc_format_is_writable(format) && (format->kinds & reachable_kinds(job, kinds)))
            pc_printf(&choices, "%s%s", choices.used ? ", " : "", format->name);
    }
    PC_TRY(pc_sink_check(&choices));
    return pc_error(
        UNSUPPORTED,
        "this %s cannot become %s, a format for %ss; with `write.format`, choose from: %.*s",
        kind_name(kinds), wanted->name, kind_name(wanted->kinds), (int)choices.used,
        pc_buffer_text(&choices).bytes);
}

static struct profconv_error *choose_format(const struct pc_job *job, unsigned kinds,
                                            const struct profconv_format **ret)
{
    const struct profconv_format *format = NULL;
    struct profconv_write_options write = job->settings.write;
    /* A lenient job drops the settings that the format lacks when it comes to write. */
    if (!(job->settings.job.flags & PROFCONV_JOB_STRICT_OUTPUT))
        write.setting_count = 0;
    PC_TRY(pc_requested_format(job, kinds, &format));
    if (!format)
        return pc_format_for_writing(job->session, kinds_at_the_end(job, kinds), &write, ret);
    if (!pc_format_is_writable(format))
        return pc_error(USAGE, "the format %s is only read; choose another", format->name);
    if (!(format->kinds & reachable_kinds(job, kinds)))
        return no_route(job, kinds, format);
    *ret = format;
    return pc_check_settings(format, &write);
}

struct profconv_error *pc_find_route(const struct pc_job *job, unsigned kinds, struct pc_route *ret)
{
    unsigned wanted = job->settings.job.result_kinds;
    ret->format = NULL;
    if (job->writes)
        PC_TRY(choose_format(job, kinds, &ret->format));
    if (ret->format)
        wanted = ret->format->kinds;
    else if (!wanted)
        wanted = kinds_at_the_end(job, kinds);
    else if ((wanted & PROFCONV_TRACE) || !(wanted & reachable_kinds(job, kinds)))
        return pc_error(UNSUPPORTED, "no %s can be loaded from this %s", kind_name(wanted),
                        kind_name(kinds));
    walk(job, kinds, wanted, ret);
    return NULL;
}

struct profconv_error *pc_route_input(const struct pc_job *job, const char *name, unsigned kinds,
                                      struct pc_route *ret)
{
    unsigned expected = job->settings.job.expected_kinds;
    if (expected && !(expected & pc_kinds_by_default(job, kinds)))
        return pc_error_in_file(
            pc_error(
                MISMATCH,
                "this %s is of another kind than was asked for; leave out `job.expected_kinds`",
                kind_name(kinds)),
            name);
    return pc_error_in_file(pc_find_route(job, kinds, ret), name);
}
