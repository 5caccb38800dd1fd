/* The options that formats declare, and the settings that callers give them by name. */
#ifndef PC_FORMAT_OPTIONS_H
#define PC_FORMAT_OPTIONS_H

#include <profconv/format.h>

/* Refuses a descriptor whose options could not be given or listed. */
struct profconv_error *pc_check_format_options(const struct profconv_format *format);

/* Refuses a setting that the format does not declare, that is repeated, or whose value is wrong. */
struct profconv_error *pc_check_settings(const struct profconv_format *format,
                                         const struct profconv_write_options *options);

/* The name of the next member of the options that is set and stands for a setting which the format
 * lacks, or NULL. *next starts as 0. */
const char *pc_next_unused_member(const struct profconv_format *format,
                                  const struct profconv_write_options *options, size_t *next);

#endif
