/* Parts of llvm-profdata's output that several reports print. */
#ifndef PC_REPORT_LLVM_LAYOUT_H
#define PC_REPORT_LLVM_LAYOUT_H

#include "model/summary.h"
#include "support/io/sink.h"

#include <profconv/figures.h>

/* Pads the line that began at position `line_start` to `column`, with at least one space. */
void pc_pad_to_column(struct profconv_sink *sink, uint64_t line_start, size_t column);

/* "Detailed summary:", and a line for each cutoff of a profile with `block_count` counts. */
void pc_put_llvm_cutoffs(struct profconv_sink *sink, const struct pc_cutoff *cutoffs, size_t count,
                         uint64_t block_count);

/* The list of hot functions: its titles, and a row up to the name. */
#define PC_LLVM_SAMPLE_TITLES                                                                      \
    " Total sample (%)       Max sample        Entry sample    Function name\n"
void pc_put_llvm_hot_figures(struct profconv_sink *sink, const struct profconv_hotness *entry,
                             uint64_t whole);

#endif
