#include "job/route.h"

#include "registry.h"
#include "support/io/sink.h"

/* The transforms between kinds, each after those that lead to it. */
static const struct step {
    unsigned from, to;
} steps[] = {
    {PROFCONV_TRACE, PROFCONV_ADDRESS_COUNTS},
    {PROFCONV_ADDRESS_COUNTS, PROFCONV_SAMPLES},
    {PROFCONV_RAW_HEAP, PROFCONV_HEAP},
};

static unsigned kinds_on_the_way(unsigned kinds)
{
    for (size_t i = 0; i < PC_COUNT_OF(steps); i++)
        kinds |= kinds & steps[i].from ? steps[i].to : 0;
    return kinds;
}

static unsigned kinds_at_the_end(unsigned kinds)
{
    kinds = kinds_on_the_way(kinds);
    for (size_t i = 0; i < PC_COUNT_OF(steps); i++)
        kinds &= ~steps[i].from;
    return kinds;
}

struct profconv_error *pc_requested_format(const struct pc_job *job, unsigned kinds,
                                           const struct profconv_format **ret)
{
    *ret = NULL;
    if (!job->writes)
        return NULL;
    if (job->write.format)
        return pc_format_named(job->session, job->write.format, ret);
    if (job->options.sample_format && (kinds_on_the_way(kinds) & PROFCONV_SAMPLES))
        return pc_format_named(job->session, job->options.sample_format, ret);
    if (!job->output_path)
        return NULL;
    const struct profconv_format *by_name =
        pc_format_for_path(job->session, job->output_path, kinds_on_the_way(kinds));
    /* Merging shards into NAME.unsym can mean nothing else when no binary is known. */
    bool stays_unsymbolized = by_name && by_name->kinds == kinds &&
                              kinds == PROFCONV_ADDRESS_COUNTS && job->binaries.count == 0;
    *ret = job->extension_chooses || stays_unsymbolized ? by_name : NULL;
    return NULL;
}

static struct profconv_error *no_route(const struct pc_job *job, unsigned kinds,
                                       const struct profconv_format *wanted)
{
    PC_BUFFER(choices);
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(job->session, i)); i++) {
        if (pc_format_is_writable(format) && (format->kinds & kinds_on_the_way(kinds)))
            pc_printf(&choices, "%s%s", choices.used ? ", " : "", format->name);
    }
    PC_TRY(pc_sink_check(&choices));
    return pc_error(UNSUPPORTED,
                    "this %s cannot become %s, a format for %ss; with --format, choose from: %.*s",
                    profconv_kind_name(pc_first_kind(kinds)), wanted->name,
                    profconv_kind_name(pc_first_kind(wanted->kinds)), (int)choices.used,
                    pc_buffer_text(&choices).bytes);
}

struct profconv_error *pc_find_route(const struct pc_job *job, unsigned kinds, struct pc_route *ret)
{
    unsigned expected = job->options.expected_kinds;
    if (expected && !(expected & kinds_on_the_way(kinds)))
        return pc_error(MISMATCH,
                        "this %s is of another kind than was asked for; leave out --sample, "
                        "--instr or --memory",
                        profconv_kind_name(pc_first_kind(kinds)));

    const struct profconv_format *format = NULL;
    PC_TRY(pc_requested_format(job, kinds, &format));
    if (format && !pc_format_is_writable(format))
        return pc_error(USAGE, "the format %s is only read; choose another", format->name);
    if (format && !(format->kinds & kinds_on_the_way(kinds)))
        return no_route(job, kinds, format);
    if (!format && job->writes)
        PC_TRY(pc_format_for_writing(job->session, kinds_at_the_end(kinds), &job->write, &format));

    ret->format = format;
    ret->kinds = format ? format->kinds & kinds_on_the_way(kinds) : kinds_at_the_end(kinds);
    return NULL;
}
