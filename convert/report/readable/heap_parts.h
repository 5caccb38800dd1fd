/* What the readable reports on heap profiles share. */
#ifndef PC_REPORT_READABLE_HEAP_PARTS_H
#define PC_REPORT_READABLE_HEAP_PARTS_H

#include "report/figures/heap_overview.h"
#include "report/options.h"
#include "report/readable/parts.h"

/* Unless the reader asks for some contexts, a report shows a few, with their innermost frames. */
enum { PC_DEFAULT_CONTEXTS = 5, PC_DEFAULT_FRAMES = 8 };

static inline size_t pc_frame_limit(const char *function, struct profconv_number top)
{
    return function || top.given ? SIZE_MAX : PC_DEFAULT_FRAMES;
}

/* A fact that says whether a context is cold, and why. */
void pc_add_verdict(struct pc_text_table *facts, const char *label,
                    const struct profconv_heap_context *context);

void pc_put_heap_stack(struct profconv_sink *sink, const struct profconv_print_options *print,
                       const struct profconv_profile *profile, profconv_heap_stack stack,
                       size_t frame_limit);

/* These add members to an open object. */
void pc_json_heap_totals(struct pc_json *json, const struct profconv_profile *profile,
                         const struct profconv_heap_totals *totals);
void pc_json_heap_context(struct pc_json *json, const struct profconv_heap_context *context);
void pc_json_heap_stack(struct pc_json *json, const struct profconv_profile *profile,
                        profconv_heap_stack stack);

#endif
