/* The public functions. */
#include "model/coverage/walk.h"

struct visitor {
    profconv_covered_file_fn *visit;
    void *data;
};

static struct profconv_error *call_visitor(void *data, const struct pc_file_visit *visit)
{
    const struct visitor *visitor = data;
    const struct pc_file_coverage *file = visit->file;
    return visitor->visit(visitor->data,
                          &(struct profconv_covered_file){file->path.bytes, file->summary,
                                                          file->lines, file->line_count});
}

struct profconv_error *profconv_coverage_visit(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               profconv_covered_file_fn *visit, void *data)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_COVERAGE));
    struct pc_file_walk walk = {PC_FILE_SUMMARY | PC_FILE_LINES, call_visitor,
                                &(struct visitor){visit, data}, .is_in_turn = true};
    return pc_walk_files(session, profile->coverage, &walk, NULL);
}

struct profconv_error *profconv_coverage_total(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               struct profconv_coverage_summary *ret)
{
    PC_FREED struct profconv_coverage_summary *summaries = NULL;
    PC_TRY(pc_profile_require(profile, PROFCONV_COVERAGE));
    PC_TRY(pc_summarize_files(session, profile->coverage, &summaries));
    *ret = pc_sum_of_files(profile->coverage, summaries);
    return NULL;
}
