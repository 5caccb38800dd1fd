/* Code coverage: regions, branches and decisions of source files, with their counts.
 *
 * A large program has millions of regions, and few reports need them all at once. So the model is
 * only an index. It keeps each function as the compiler encoded it, beside its counters, and lists
 * for each source file the functions that reach into it. Writers and reports go through walk.h,
 * which works out one file at a time on each worker, and only the parts that were asked for.
 *
 *     record -> function (function.h) -> view (view.h) -> file (file.h) -> walk.h
 *
 * What was read from tracefiles has no records, and its files are made from tracefile.h. */
#ifndef PC_MODEL_COVERAGE_COVERAGE_H
#define PC_MODEL_COVERAGE_COVERAGE_H

#include "model/counters/counters.h"
#include "model/coverage/exclusions.h"
#include "model/coverage/tracefile/tracefile.h"
#include "support/base/names.h"
#include "support/io/cursor.h"

#include <profconv/coverage.h>

/* The paths that the functions of one translation unit refer to by index. */
struct pc_file_table {
    const pc_name *paths;
    uint32_t count;
};

/* A function as a binary maps it. */
struct pc_mapping_record {
    const uint8_t *bytes;
    const struct pc_counter_record *counters; /* NULL: it never ran */
    uint64_t guid, hash;
    uint32_t size;
    uint32_t section; /* which holds the bytes */
    uint32_t table;
    pc_name path; /* of its main file */
};

/* All that a summary needs of a function. */
struct pc_function_brief {
    uint64_t start; /* a pc_position */
    uint64_t count;
    uint32_t covered[PROFCONV_FUNCTIONS], totals[PROFCONV_FUNCTIONS]; /* by measure */
};

struct pc_source_file {
    pc_name path;
    const char *text_path; /* where its text is read */
    /* The functions with a region in it, in load order, as indexes of records. */
    uint32_t *records;
    uint32_t record_count;
    size_t mapping_size;                    /* of those records: a measure of the work */
    const struct pc_exclusions *exclusions; /* or NULL */
};

/* Names of functions, by GUID. */
struct pc_function_name {
    uint64_t key;
    struct pc_text text; /* followed by a NUL */
};
PC_DEFINE_TABLE(pc_function_names, struct pc_function_name, pc_hash_u64, PC_SAME_VALUE);

struct pc_coverage {
    PC_VECTOR(struct pc_source_file) files; /* those selected, in the order of reports */
    bool lacks_named_sources;               /* none of the named ones fitted, so all were taken */

    PC_VECTOR(struct pc_mapping_record) records; /* in load order */
    bool *is_listed; /* for each: `files` lists it, and it is known to decode and to fit */
    struct pc_function_brief *briefs; /* for each that is listed, to save decoding it; or NULL */
    PC_VECTOR(struct pc_file_table) tables;
    PC_VECTOR(struct pc_cursor) sections; /* eight bytes that may be read follow each */
    struct pc_names paths;
    const char **text_paths; /* as in a file, for each path that a record has, selected or not */
    struct pc_counters *counters; /* never NULL where there are records */
    bool keeps_negative_counts;
    bool unites_instantiations;
    PC_VECTOR(struct pc_exclusions) exclusions; /* which the files point at */
    struct pc_tracefile tracefile;              /* instead of records */

    /* The counters name the functions that they know. The other names are costly and often not
     * needed, so `find_names` is called once, when they first are. */
    struct pc_other_names {
        struct profconv_error *(*find_names)(const struct profconv_session *session,
                                             struct pc_coverage *coverage);
        PC_VECTOR(struct pc_cursor) blobs;
        struct pc_function_names found;
        pthread_mutex_t lock;
    } other_names;

    PC_VECTOR(char *) blocks; /* which the cursors lie in */
    struct pc_arena arena;
};

PC_DEFINE_OWNER(coverage, struct pc_coverage, pc_coverage_destroy);

/* Followed by a NUL. */
static inline struct pc_text pc_coverage_path(const struct pc_coverage *coverage, pc_name path)
{
    return pc_name_text(&coverage->paths, path);
}

static inline bool pc_coverage_has_regions(const struct pc_coverage *coverage)
{
    return coverage->counters;
}

/* Refuses what was read from tracefiles. `purpose` is as in "llvm-cov's JSON". */
struct profconv_error *pc_require_regions(const struct pc_coverage *coverage, const char *purpose);

/* Finds or adds a source file of a tracefile, and opens it. *ret lasts until the next call. */
struct profconv_error *pc_points_of_path(struct pc_coverage *coverage, struct pc_text path,
                                         struct pc_points **ret);

/* Brings the files into the order of their paths, after such calls. */
void pc_sort_source_files(struct pc_coverage *coverage);

static inline bool pc_coverage_is_binary(const struct pc_coverage *coverage)
{
    return coverage->counters && (coverage->counters->flags & PROFCONV_COUNTERS_BYTE_COVERAGE);
}

/* Makes pc_record_name work for the functions of the selected files, or for all. */
struct profconv_error *pc_coverage_find_names(const struct profconv_session *session,
                                              const struct pc_coverage *coverage, bool of_all);

/* Followed by a NUL. */
struct pc_text pc_record_name(const struct pc_coverage *coverage,
                              const struct pc_mapping_record *record);

#endif
