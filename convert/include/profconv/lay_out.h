/* Laying out code turns address counts into an order of functions and of their blocks. */
#ifndef PROFCONV_LAY_OUT_H
#define PROFCONV_LAY_OUT_H

#include <profconv/code_layout.h>
#include <profconv/recording.h>

/* Makes a code layout of the address counts in `counts`, which the formats "propeller" and
 * "symbol-order" write. Of `options` it reads how addresses are spelled. If the binary was opened
 * without debug information and its symbols do not suffice, it is opened once more, with it. */
PROFCONV_API struct profconv_error *
profconv_lay_out(const struct profconv_session *session, const struct profconv_binary *binary,
                 const struct profconv_profile *counts,
                 const struct profconv_recording_options *options, struct profconv_profile **ret);

#endif
