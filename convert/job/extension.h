/* An output's extension is a promise: that format is written, or the job is refused. Names that
 * stand for no one format, such as app.prof, app.afdo and default.profdata, promise nothing; for
 * app.afdo see gcc_output.h. */
#ifndef PC_JOB_EXTENSION_H
#define PC_JOB_EXTENSION_H

#include "job/job.h"

/* A descriptor does not say whether its format is text, but most binary ones have no extension. */
static inline bool pc_may_be_text(const struct profconv_format *format)
{
    return format->extensions || (format->flags & PROFCONV_FORMAT_TEXT);
}

/* The output's path without a suffix that asks for compression. Empty for a sink. */
struct pc_text pc_plain_output_path(const struct pc_job *job);

/* Before any input is read: refuses a name that asks for a format that there is no writer for. */
struct profconv_error *pc_check_extension_is_known(const struct pc_job *job);

/* Objects where options have chosen another format than the name. */
struct profconv_error *pc_check_extension_fits(const struct pc_job *job,
                                               const struct profconv_format *format);

#endif
