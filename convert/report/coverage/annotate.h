/* Source text with its counts, and with macros, instantiations, branches and decisions set in. */
#ifndef PC_REPORT_COVERAGE_ANNOTATE_H
#define PC_REPORT_COVERAGE_ANNOTATE_H

#include "report/coverage/style.h"
#include "support/io/source_text.h"

struct pc_cached_text {
    pc_name key;
    bool is_readable;
    struct pc_source_text text;
};
PC_DEFINE_TABLE(pc_cached_texts, struct pc_cached_text, pc_hash_u64, PC_SAME_VALUE);

/* One worker's. The first five are set once, and the rest start zeroed. */
struct pc_annotator {
    const struct profconv_session *session;
    const struct pc_coverage *coverage;
    const struct pc_coverage_style *style;
    const struct profconv_annotation_options *options;
    atomic_bool *was_missed; /* by path, and shared: a warning has said that it cannot be read */

    const struct pc_file_visit *visit;
    struct profconv_sink *out;
    struct pc_source_text text;    /* of the file in hand */
    struct pc_cached_texts others; /* that macros came from */
    char apart[64];
};

void pc_annotator_deinit(struct pc_annotator *self);

/* Reads the file's text, and warns if it cannot. What follows is put into `out`. */
struct profconv_error *pc_annotator_begin(struct pc_annotator *self,
                                          const struct pc_file_visit *visit,
                                          struct profconv_sink *out, bool *ret_is_readable);

struct profconv_error *pc_annotate_file(struct pc_annotator *self, bool has_heading);
struct profconv_error *pc_annotate_function(struct pc_annotator *self,
                                            const struct pc_function *function);

#endif
