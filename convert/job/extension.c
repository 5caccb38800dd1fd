#include "job/extension.h"

#include "registry.h"
#include "support/io/compressing_sink.h"

#include <strings.h>

/* What readers of these names expect is no compiler's profile. A format that declares one of them
 * takes it over. */
static const char *const foreign_extensions[] = {
    ".7z",      ".br",         ".bz2",  ".csv",  ".dot",  ".fdata", ".gcda", ".gif",
    ".gz",      ".htm",        ".html", ".info", ".jpeg", ".jpg",   ".json", ".jsonl",
    ".lcov",    ".lz4",        ".lzma", ".md",   ".pb",   ".pdf",   ".png",  ".pprof",
    ".profraw", ".memprofraw", ".svg",  ".tar",  ".tgz",  ".toml",  ".tsv",  ".xls",
    ".xlsx",    ".xml",        ".xz",   ".zip",  ".zst",  ".zstd",
};

struct pc_text pc_plain_output_path(const struct pc_job *job)
{
    struct pc_text path = pc_text_of(job->output_path ? job->output_path : "");
    if (job->name_is_promise)
        (void)pc_take_compression_suffix(&path);
    return path;
}

/* Such as ".txt" for "a.txt.gz". Empty where there is none. */
static struct pc_text extension_of(const struct pc_job *job)
{
    struct pc_text path = pc_plain_output_path(job);
    const char *dot = memrchr(path.bytes, '.', path.length);
    return pc_text_from(path, dot && !strchr(dot, '/') ? (size_t)(dot - path.bytes) : path.length);
}

static bool is_foreign(struct pc_text extension)
{
    for (size_t i = 0; i < PC_COUNT_OF(foreign_extensions); i++) {
        if (strlen(foreign_extensions[i]) == extension.length &&
            strncasecmp(foreign_extensions[i], extension.bytes, extension.length) == 0)
            return true;
    }
    return false;
}

static bool declares(const struct profconv_format *format, struct pc_text extension)
{
    for (const char *const *own = format->extensions; extension.length && own && *own; own++) {
        struct pc_text text = pc_text_of(*own);
        if (text.length >= extension.length &&
            pc_text_equal(pc_text_from(text, text.length - extension.length), extension))
            return true;
    }
    return false;
}

static bool is_declared(const struct profconv_session *session, struct pc_text extension)
{
    /* That of a compression says nothing by itself, though ".pb.gz" ends in one. */
    (void)pc_take_compression_suffix(&extension);
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        if (pc_format_is_writable(format) && declares(format, extension))
            return true;
    }
    return false;
}

struct profconv_error *pc_check_extension_is_known(const struct pc_job *job)
{
    struct pc_text extension = extension_of(job);
    if (!job->extension_chooses || job->settings.write.format || !is_foreign(extension) ||
        is_declared(job->session, extension))
        return NULL;
    return pc_error_in_file(
        pc_error(USAGE,
                 "no format that can be written has the extension %.*s; end the name in .prof for "
                 "the form that compilers read, or in .txt for text",
                 (int)extension.length, extension.bytes),
        job->output_path);
}

struct profconv_error *pc_check_extension_fits(const struct pc_job *job,
                                               const struct profconv_format *format)
{
    struct pc_text extension = extension_of(job);
    bool is_plain_text = pc_text_is(extension, ".txt") && pc_may_be_text(format);
    if (declares(format, extension) || is_plain_text)
        return NULL;
    /* llvm-profdata's users give any name to a merge, so only the most misleading get a warning. */
    if (!is_foreign(extension) && !(job->name_is_promise && is_declared(job->session, extension)))
        return NULL;
    return pc_if_strict(
        job, job->name_is_promise ? PROFCONV_JOB_STRICT_OUTPUT : 0,
        pc_error_in_file(
            pc_error(USAGE,
                     "the format is %s, which is not what %.*s stands for; choose another name",
                     format->name, (int)extension.length, extension.bytes),
            job->output_path));
}
