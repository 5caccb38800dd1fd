/* The precision and the order of each division are LLVM's, since the last digit depends on them. */
#include "report/llvm/layout.h"

void pc_pad_to_column(struct profconv_sink *sink, uint64_t line_start, size_t column)
{
    uint64_t length = pc_sink_position(sink) - line_start;
    pc_put_repeated(sink, ' ', pc_max(pc_saturating_subtract(column, length), 1));
}

void pc_put_llvm_cutoffs(struct profconv_sink *sink, const struct pc_cutoff *cutoffs, size_t count,
                         uint64_t block_count)
{
    pc_put_string(sink, "Detailed summary:\n");
    for (size_t i = 0; i < count; i++) {
        float of_blocks =
            block_count ? 100 * (float)cutoffs[i].count_count / (float)block_count : 0;
        float of_counts = 100 * (float)cutoffs[i].cutoff / (float)PC_CUTOFF_SCALE;
        pc_printf(sink,
                  "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                  " account for %.6g%% of the total counts.\n",
                  cutoffs[i].count_count, (double)of_blocks, cutoffs[i].min_count,
                  (double)of_counts);
    }
}

void pc_put_llvm_hot_figures(struct profconv_sink *sink, const struct profconv_hotness *entry,
                             uint64_t whole)
{
    uint64_t line_start = pc_sink_position(sink);
    double percent = whole ? (double)entry->total * 100 / (double)whole : 0;
    pc_printf(sink, " %" PRIu64 " (%.2f%%)", entry->total, percent);
    pc_pad_to_column(sink, line_start, 24);
    pc_put_decimal(sink, entry->max_count);
    pc_pad_to_column(sink, line_start, 42);
    pc_put_decimal(sink, entry->entry_count);
    pc_pad_to_column(sink, line_start, 58);
}
