/* The readable reports: one file prints each, as tables or as JSON, from figures that were worked
 * out elsewhere. This header has what those on samples and counters share. */
#ifndef PC_REPORT_READABLE_PARTS_H
#define PC_REPORT_READABLE_PARTS_H

#include "report/kinds.h"
#include "report/print/text_table.h"
#include "support/text/json.h"
#include "support/text/quantities.h"

#include <profconv/figures.h>

/* What things are called in a profile of one kind. */
struct pc_vocabulary {
    enum profconv_kind kind;
    bool has_lines; /* with discriminators and inlinees, and not numbered counters */
    const char *json_kind;
    const char *unit;                                   /* "samples" */
    const char *total_title, *entry_title, *site_title; /* of columns */
    const char *llvm_hot_titles;
};

/* For the kinds that a struct pc_subject can be. */
const struct pc_vocabulary *pc_vocabulary_of(enum profconv_kind kind);

/* What every report says of counts that were not counted. */
#define PC_ESTIMATE_NOTICE "estimated from samples without branch records"

/* The members "name", "demangled" and "guid". */
void pc_json_name(struct pc_json *json, struct profconv_name name);

/* A threshold, or null where nothing can be hot. */
void pc_json_hot_count(struct pc_json *json, uint64_t hot_count);

/* The members that say how hot a function or a context is. */
void pc_json_hotness(struct pc_json *json, const struct profconv_hotness *hotness, uint64_t whole);

/* The cells of a row that come before its name. */
void pc_cells_of_hotness(struct pc_text_table *table, const struct profconv_hotness *hotness,
                         uint64_t whole);

/* By how many percentage points a share has moved. */
void pc_cell_points(struct pc_text_table *table, double points);

/* The members "file", "format" and "bytes". */
void pc_json_file(struct pc_json *json, const struct profconv_profile *profile);
void pc_add_file_fact(struct pc_text_table *facts, const struct profconv_profile *profile);

/* Whether clang can use the file as it is. */
bool pc_compilers_read(const struct profconv_profile *profile);

#endif
