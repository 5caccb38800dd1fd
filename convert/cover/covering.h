/* From counters and binaries to coverage.
 *
 *     mappings -> file_tables -> join -> selection -> an index of functions for each source file
 *
 * The compiler's mapping needs neither debug information nor instructions. It is read once and kept
 * as it is. Of each function only the start is decoded to find its files, and the rest only if one
 * of them is selected: once here, so that damage shows before anything is written, and again by
 * whoever reports on that file. */
#ifndef PC_COVER_COVERING_H
#define PC_COVER_COVERING_H

#include "model/coverage/coverage.h"

#include <profconv/cover.h>

/* Where the mapping of one object lies. */
struct pc_mapped_object {
    uint32_t first_section, section_end; /* its records, among the coverage's sections */
};

/* One run of profconv_cover. */
struct pc_covering {
    const struct profconv_session *session;
    struct profconv_cover_options options;
    const char *counters_name;
    struct pc_coverage *coverage;

    PC_VECTOR(struct pc_mapped_object) objects;
    PC_VECTOR(struct pc_cursor) table_sections;
    struct pc_map table_of_hash;

    /* Each path of each function once, in load order. */
    PC_VECTOR(struct pc_path_use {
        pc_name path;
        uint32_t record;
    })
    uses;
};

/* Returns the refusal, unless the run is lenient or forced: then it becomes a warning. */
static inline struct profconv_error *pc_unless_lenient(const struct pc_covering *covering,
                                                       struct profconv_error *refusal)
{
    if (!covering->options.lenient)
        return pc_unless_forced(covering->session, refusal);
    if (pc_is_out_of_memory(refusal))
        return refusal;
    const char *file = profconv_error_file(refusal);
    pc_warn(covering->session, "%s%s%s", file ? file : "", file ? ": " : "",
            profconv_error_cause(refusal));
    profconv_error_destroy(refusal);
    return NULL;
}

static inline struct profconv_error *pc_no_file_is_left(const struct pc_covering *covering)
{
    return pc_unless_lenient(
        covering,
        pc_error(EMPTY, "no source file is left; check the filters, or give `session.force`"));
}

#endif
