#include "registry.h"

#include "format_options.h"
#include "model/profile.h"
#include "support/base/text.h"

#define FORMAT_ADDRESS(name) &pc_format_##name,
static const struct profconv_format *const built_in[] = {PC_BUILT_IN_FORMATS(FORMAT_ADDRESS)};

size_t pc_built_in_format_count(void)
{
    return PC_COUNT_OF(built_in);
}

const struct profconv_format *profconv_format_at(const struct profconv_session *session,
                                                 size_t index)
{
    if (index < PC_COUNT_OF(built_in))
        return built_in[index];
    index -= PC_COUNT_OF(built_in);
    return index < session->state->added_formats.count ? session->state->added_formats.items[index]
                                                       : NULL;
}

const struct profconv_format *profconv_format_find(const struct profconv_session *session,
                                                   const char *name)
{
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        if (strcmp(format->name, name) == 0)
            break;
    }
    return format;
}

struct profconv_error *profconv_format_register(struct profconv_session *session,
                                                const struct profconv_format *format)
{
    PC_FREED struct profconv_format *copy = NULL;
    PC_TRY(pc_new(&copy, 1));
    PC_TRY(pc_copy_options(copy, format));
    if (!copy->name || !copy->kinds)
        return pc_error(USAGE, "a format needs a name and at least one kind");
    if (profconv_format_find(session, copy->name))
        return pc_error(USAGE, "there is already a format named %s", copy->name);
    if (!copy->open_trace_writer != !copy->close_trace_writer)
        return pc_error(USAGE, "%s needs both open_trace_writer and close_trace_writer",
                        copy->name);
    PC_TRY(pc_check_format_options(copy));
    PC_TRY(pc_vector_push(&session->state->added_formats, copy));
    copy = NULL;
    return NULL;
}

struct profconv_error *pc_format_named(const struct profconv_session *session, const char *name,
                                       const struct profconv_format **ret)
{
    *ret = profconv_format_find(session, name);
    if (*ret)
        return NULL;
    struct pc_suggestion suggestion = {.typed = pc_text_of(name)};
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++)
        pc_suggestion_offer(&suggestion, format->name);
    if (suggestion.best)
        return pc_error(USAGE, "no format is named '%s'; did you mean %s?", name, suggestion.best);
    return pc_error(USAGE, "no format is named '%s'; `profconv formats` lists them", name);
}

static bool has_extension_of(const struct profconv_format *format, const char *path)
{
    for (const char *const *extension = format->extensions; extension && *extension; extension++) {
        if (pc_text_ends_with(pc_text_of(path), *extension))
            return true;
    }
    return false;
}

const struct profconv_format *pc_format_for_path(const struct profconv_session *session,
                                                 const char *path, unsigned kinds)
{
    const struct profconv_format *of_other_kind = NULL;
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        if (!pc_format_is_writable(format) || !has_extension_of(format, path))
            continue;
        if (format->kinds & kinds)
            return format;
        of_other_kind = of_other_kind ? of_other_kind : format;
    }
    return of_other_kind;
}

/* Of the formats with `flag`, the first that holds the most of `kinds`. */
static const struct profconv_format *best_with_flag(const struct profconv_session *session,
                                                    unsigned kinds, unsigned flag)
{
    const struct profconv_format *best = NULL;
    const struct profconv_format *format = NULL;
    int most = 0;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        int held = __builtin_popcount(format->kinds & kinds);
        if (pc_format_is_writable(format) && (format->flags & flag) && held > most) {
            best = format;
            most = held;
        }
    }
    return best;
}

struct profconv_error *pc_format_for_writing(const struct profconv_session *session, unsigned kinds,
                                             const struct profconv_write_options *options,
                                             const struct profconv_format **ret)
{
    const struct profconv_format *format = NULL;
    if (options->format)
        PC_TRY(pc_format_named(session, options->format, &format));
    if (!format && !options->text)
        format = best_with_flag(session, kinds, PROFCONV_FORMAT_FOR_COMPILERS);
    if (!format)
        format = best_with_flag(session, kinds, PROFCONV_FORMAT_TEXT);
    const char *kind = profconv_kind_name(pc_first_kind(kinds));
    if (!format)
        return pc_error(UNSUPPORTED, "no format can be written from this %s", kind);
    if (!pc_format_is_writable(format))
        return pc_error(USAGE, "the format %s is only read; choose another", format->name);
    if (!(format->kinds & kinds))
        return pc_error(UNSUPPORTED,
                        "this %s cannot be written as %s, a format for %ss; choose another", kind,
                        format->name, profconv_kind_name(pc_first_kind(format->kinds)));
    PC_TRY(pc_check_settings(format, options));
    *ret = format;
    return NULL;
}
