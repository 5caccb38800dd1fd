/* All of the library. profconv/base.h states the conventions, and profconv/convert.h is the place
 * to start. */
#ifndef PROFCONV_PROFCONV_H
#define PROFCONV_PROFCONV_H

#include <profconv/address_counts.h>
#include <profconv/check.h>
#include <profconv/contextual.h>
#include <profconv/convert.h>
#include <profconv/correlate.h>
#include <profconv/count_code.h>
#include <profconv/counters.h>
#include <profconv/coverage_report.h>
#include <profconv/demangle.h>
#include <profconv/figures.h>
#include <profconv/heap.h>
#include <profconv/heap_figures.h>
#include <profconv/lay_out.h>
#include <profconv/order.h>
#include <profconv/pages.h>
#include <profconv/record.h>
#include <profconv/report.h>
#include <profconv/samples.h>
#include <profconv/stacks.h>
#include <profconv/symbolize.h>

#endif
