/* All of the library. profconv/base.h states the conventions, and profconv/convert.h is the place
 * to start. */
#ifndef PROFCONV_PROFCONV_H
#define PROFCONV_PROFCONV_H

#include <profconv/convert.h>
#include <profconv/report.h>
#include <profconv/samples.h>
#include <profconv/symbolize.h>

#endif
