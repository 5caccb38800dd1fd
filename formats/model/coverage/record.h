/* Decoding a function's record, and working out its counts from its counters. */
#ifndef PC_MODEL_COVERAGE_RECORD_H
#define PC_MODEL_COVERAGE_RECORD_H

#include "model/coverage/coverage.h"
#include "model/coverage/decisions.h"

/* Some outputs have a row for each line that a region spans. */
#define PC_MAX_SOURCE_LINES (1 << 24)

/* One worker's room for decoding. Zeroed it is ready. */
struct pc_record_decoder {
    PC_VECTOR(struct pc_function_file) files;
    PC_VECTOR(struct pc_region) regions;
    PC_VECTOR(struct pc_branch) branches;
    PC_VECTOR(struct pc_mcdc_region) mcdc_regions;
    PC_VECTOR(struct pc_expression) expressions;
};

void pc_record_decoder_deinit(struct pc_record_decoder *decoder);

typedef PC_VECTOR(pc_name) pc_path_list;

/* Reads no more than the record's start: the path of each file ID, of which there is at least one.
 * *ret_is_placeholder tells whether it has the shape of a function that was seen and never used. */
struct profconv_error *pc_record_paths(const struct pc_coverage *coverage,
                                       const struct pc_mapping_record *record, pc_path_list *paths,
                                       bool *ret_is_placeholder);

/* Counters lie scattered, and waiting for them would take longer than decoding. So fetch those of
 * two records that will be decoded: `sooner` after PC_SOONER others, and `later` after PC_LATER.
 * pc_record_decode does it for those that follow in load order. GCC would drop a call of this. */
enum { PC_SOONER = 4, PC_LATER = 8 };

__attribute__((always_inline)) static inline void
pc_prefetch_records(const struct pc_mapping_record *sooner, const struct pc_mapping_record *later)
{
    pc_prefetch(later->bytes);
    pc_prefetch(later->bytes + later->size);
    if (later->counters) {
        pc_prefetch(&later->counters->name);
        pc_prefetch(&later->counters->count_count);
    }
    if (sooner->counters) {
        pc_prefetch(sooner->counters->name.bytes);
        pc_prefetch(sooner->counters->counts);
        pc_prefetch(sooner->counters->counts + sooner->counters->count_count - 1);
    }
}

/* The function's arrays last until the decoder's next use. Its decisions go to the arena, and
 * without one they are not made. *ret_fits tells whether it has all the counters that it uses; if
 * not, it is to be left out. */
struct profconv_error *pc_record_decode(const struct pc_coverage *coverage, size_t index,
                                        struct pc_record_decoder *decoder, struct pc_arena *arena,
                                        struct pc_function *ret, bool *ret_fits);

/* Decodes the records that are marked, on all workers, and unmarks those that do not fit.
 * `lacks_bitmap` and `briefs` may be NULL, or are filled in for the others. */
struct profconv_error *pc_check_records(const struct profconv_session *session,
                                        const struct pc_coverage *coverage, bool *is_marked,
                                        bool *lacks_bitmap, struct pc_function_brief *briefs);

/* Moves the arrays that the decoder lent into an arena. */
struct profconv_error *pc_function_keep(struct pc_function *function, struct pc_arena *arena);

#endif
