#include "groups.h"

// clang-format off
const struct option_group input_options = {.title = "Input", .options = OPTIONS(
    OPTION("from", STRING, read.format, "FORMAT",
           "read this format instead of recognizing it", RARE),
    OPTION("fs-discriminator-pass", CHOICE, discriminator_pass, "Base|Pass1|Pass2|Pass3|PassLast",
           "of flow-sensitive discriminators, keep the bits up to this pass",
           .field = "transform.discriminator_bits", RARE))};

const struct option_group unit_options = {.title = "Input", .options = OPTIONS(
    OPTION("unit", STRING, job.stack_unit, "NAME",
           "weigh call stacks in this unit, such as samples or alloc_objects", RARE))};

const struct option_group kind_options = {.title = "Input", .options = OPTIONS(
    OPTION("sample", PRESET, kind, NULL,
           "accept only inputs that give a sample profile", .preset = PROFCONV_SAMPLES,
           .field = "job.expected_kinds", RARE),
    OPTION("instr", PRESET, kind, NULL,
           "accept only instrumentation and heap profiles", .preset = PROFCONV_COUNTERS,
           .field = "job.expected_kinds", RARE),
    OPTION("memory", PRESET, kind, NULL,
           "accept only heap profiles", .preset = PROFCONV_HEAP,
           .field = "job.expected_kinds", RARE))};

const struct option_group report_options = {.title = "Report", .options = OPTIONS(
    OPTION("cold-only", FLAG, transform.cold_only, NULL,
           "of a heap profile, only the cold allocation contexts"),
    OPTION("profile-isfs", FLAG, transform.mark_flow_sensitive, NULL,
           "take the discriminators of a text profile as flow-sensitive", RARE),
    OPTION("json", FLAG, print.json, NULL,
           "print JSON"),
    OPTION("no-demangle", FLAG, print.mangled_names, NULL,
           "print names as the profile has them"))};

const struct option_group llvm_listing_options = {.title = "llvm-profdata's listings", .is_llvms = true, .options = OPTIONS(
    OPTION("sample", PRESET, kind, NULL,
           "the listing of a sample profile", .preset = PROFCONV_SAMPLES,
           .field = "print.llvm_kind"),
    OPTION("instr", PRESET, kind, NULL,
           "the listing of an instrumentation profile", .preset = PROFCONV_COUNTERS,
           .field = "print.llvm_kind"))};

const struct option_group output_options = {.title = "Output", .options = OPTIONS(
    OPTION("output", STRING, output, "OUT",
           "where to write; - is standard output", .alias = "o"))};

const struct option_group page_options = {.title = "Output", .options = OPTIONS(
    SETTING("title", STRING, "TEXT", "the heading of a page", RARE),
    SETTING("source-folder", STRING, "DIR", "where to look for the source files of a page", RARE),
    SETTING("no-source", FLAG, NULL, "leave source text out of a page"))};

const struct option_group format_options = {.title = "Output", .options = OPTIONS(
    OPTION("format", STRING, write.format, "FORMAT",
           "write this format; `profconv formats` lists them"),
    OPTION("text", FLAG, write.text, NULL,
           "write the text form"),
    OPTION("extbinary", FORMAT, job.sample_format, NULL,
           "write a sample profile as extbinary, the default", RARE),
    OPTION("compbinary", FORMAT, job.sample_format, NULL,
           "write a sample profile as compbinary, for LLVM 16 and earlier", RARE),
    OPTION("skip-symbolization", FLAG, skip_symbolization, NULL,
           "the same as --format=unsymbolized", RARE),
    OPTION("for-llvm", U32, write.for_llvm, "N",
           "write the format version that LLVM release N reads"),
    OPTION("gen-partial-profile", FLAG, transform.mark_partial, NULL,
           "extbinary: functions without samples are not to be taken as cold", RARE),
    OPTION("profile-isfs", FLAG, transform.mark_flow_sensitive, NULL,
           "extbinary: discriminators are flow-sensitive", RARE),
    OPTION("prof-sym-list", STRING, transform.symbol_list_file, "FILE",
           "extbinary: add these names, one a line, to the symbol list", RARE),
    OPTION("drop-profile-symbol-list", FLAG, transform.drop_symbol_list, NULL,
           "extbinary: leave out the inputs' symbol lists", RARE),
    OPTION("keep-vtable-symbols", SWITCH, write.vtables, NULL,
           "write vtable names and counts; on unless --match-llvm",
           .alias = "extbinary-write-vtable-type-prof", RARE))};

const struct option_group declared_options = {.title = "Output", .declared_for_kinds = UINT32_MAX};

const struct option_group binary_options = {.title = "Binaries", .options = OPTIONS(
    OPTION("binary", WORDS, binaries, "FILE",
           "the profiled executable or library; may repeat",
           .alias = "profiled-binary", .field = "job.binary_paths"))};

const struct option_group debug_info_options = {.title = "Binaries", .options = OPTIONS(
    OPTION("all-binaries", FLAG, recording.all_binaries, NULL,
           "take every mapped file with debug information; if OUT is a folder, one profile each", RARE),
    OPTION("debug-binary", STRING, binary.debug_binary, "FILE",
           "the binary's separate debug file"),
    OPTION("dwp", STRING, binary.dwp, "FILE",
           "the binary's split DWARF package, if not BINARY.dwp", RARE),
    OPTION("use-dwarf-correlation", FLAG, binary.ignore_probes, NULL,
           "use lines even if the binary has pseudo probes", RARE))};

const struct option_group recording_options = {.title = "Recordings", .options = OPTIONS(
    OPTION("event", STRING, read.event, "NAME",
           "count this event; by default the first with branch records", RARE),
    OPTION("pid", WORDS, pids, "PID",
           "count only this process; may repeat", .field = "recording.pids", .llvm_keeps_last = true),
    OPTION("comm", WORDS, process_names, "NAME",
           "count only processes of this name; may repeat", .field = "recording.commands"),
    OPTION("with-children", FLAG, recording.with_children, NULL,
           "also count the processes that descend from those", RARE),
    OPTION("kernel", FLAG, recording.kernel, NULL,
           "count the Linux kernel, and find it by its build ID", RARE))};

const struct option_group counting_options = {.title = "Recordings", .options = OPTIONS(
    OPTION("ignore-stack-samples", FLAG, recording.ignore_stacks, NULL,
           "use no call stacks, and so no calling contexts"),
    OPTION("use-offset", NO_FLAG, recording.absolute_addresses, NULL,
           "unsymbolized profiles hold offsets, not addresses (default: on)", RARE),
    OPTION("use-first-loadable-segment-as-base", FLAG, recording.offsets_from_first_segment, NULL,
           "those offsets start at the first segment, not the first executable one", RARE))};

const struct option_group symbolizing_options = {.title = "Recordings", .options = OPTIONS(
    OPTION("report", STRING, report, "FILE",
           "write the account of the samples as JSON", RARE),
    OPTION("min-density", REAL, min_density, "DENSITY",
           "below it, write nothing and exit with status 3"),
    OPTION("profile-density-threshold", REAL, job.enough_density, "DENSITY",
           "below this density, advise recording more (default: as the program needs)", RARE),
    OPTION("profile-density-cutoff-hot", NUMBER, job.density_cutoff, "N",
           "the millionths of all samples that density is measured over (default: 990000)", RARE),
    OPTION("load-function-from-symbol", NO_FLAG, binary.no_functions_from_symbols, NULL,
           "with probes, find functions that DWARF lacks in the symbol table (default: on)", RARE),
    OPTION("fill-zero-for-all-funcs", FLAG, recording.zero_fill_all, NULL,
           "give zero counts to functions without samples too", RARE),
    OPTION("update-total-samples", FLAG, recording.update_totals, NULL,
           "make each total the sum of its lines and inlinees", RARE),
    OPTION("populate-profile-symbol-list", FLAG, recording.symbol_list, NULL,
           "list all functions of the binary in the profile", RARE),
    OPTION("data-access-perftrace", STRING, recording.data_access_trace, "FILE",
           "count vtables from the `perf report -D` text of a memory access recording", RARE))};

const struct option_group context_options = {.title = "Calling contexts", .options = OPTIONS(
    OPTION("compress-recursion", NUMBER, recording.max_recursion_length, "N",
           "fold repeats of up to N frames; 0: none (default: no limit)", RARE),
    OPTION("csprof-max-context-depth", NUMBER, recording.max_context_depth, "N",
           "keep N callers of each function (default: no limit)", RARE),
    OPTION("csprof-max-unsymbolized-context-depth", NUMBER, recording.max_call_stack_depth, "N",
           "the same, before probes are expanded (default: no limit)", RARE),
    OPTION("infer-missing-frames", NO_FLAG, recording.no_missing_frames, NULL,
           "restore the frames that tail calls removed (default: on)", RARE),
    OPTION("max-search-depth", NUMBER, recording.max_tail_call_depth, "N",
           "follow at most N tail calls to do so (default: no limit)", RARE),
    OPTION("csprof-merge-cold-context", SWITCH, refine.merge_cold_contexts, NULL,
           "merge cold contexts into shorter ones; on unless the pre-inliner runs", RARE),
    OPTION("csprof-max-cold-context-depth", NUMBER, refine.cold_context_depth, "N",
           "the frames that those keep (default: 1)", RARE),
    OPTION("gen-cs-nested-profile", NO_FLAG, refine.no_nesting, NULL,
           "nest contexts in their callers (default: on)", RARE),
    OPTION("generate-merged-base-profiles", FLAG, refine.merged_base_profiles, NULL,
           "also add each nested context to its function's own profile", RARE))};

const struct option_group pre_inliner_options = {.title = "Pre-inliner", .options = OPTIONS(
    OPTION("csspgo-preinliner", NO_FLAG, refine.no_pre_inliner, NULL,
           "decide inlining in a profile with contexts (default: on)", RARE),
    OPTION("use-context-cost-for-preinliner", NO_FLAG, refine.no_code_sizes, NULL,
           "weigh functions by their bytes of code, not their lines (default: on)", RARE),
    OPTION("csspgo-replay-preinline", FLAG, refine.replay_inlining, NULL,
           "inline just what the profiled build inlined", RARE),
    OPTION("csspgo-preinliner-multiplier-for-previous-inlining", NUMBER, refine.was_inlined_multiplier, "N",
           "allow N times the size for what that build inlined (default: 100)", RARE),
    OPTION("sample-profile-hot-inline-threshold", NUMBER, refine.hot_inline_size, "N",
           "scales the size below which a hot callee is inlined (default: 1500)", RARE),
    OPTION("sample-profile-cold-inline-threshold", NUMBER, refine.cold_inline_size, "N",
           "the size below which a cold callee is inlined (default: 0)", RARE),
    OPTION("sample-profile-inline-growth-limit", NUMBER, refine.inline_growth, "N",
           "a function may grow to N times its size (default: 12)", RARE),
    OPTION("sample-profile-inline-limit-min", NUMBER, refine.min_inline_budget, "N",
           "but always to this size (default: 100)", RARE),
    OPTION("sample-profile-inline-limit-max", NUMBER, refine.max_inline_budget, "N",
           "and never past this size (default: 50000)", RARE),
    OPTION("sort-profiled-scc-member", NO_FLAG, refine.no_cycle_sorting, NULL,
           "take mutually recursive functions along their hottest calls (default: on)", RARE),
    OPTION("mark-all-context-preinlined", FLAG, refine.mark_pre_inlined, NULL,
           "mark every function and inlinee as to be inlined", RARE))};

const struct option_group transform_options = {.title = "Editing", .options = OPTIONS(
    OPTION("function", WORDS, kept_functions, "REGEX",
           "keep only the functions that match; may repeat",
           .field = "transform.keep_patterns", .llvm_keeps_last = true),
    OPTION("no-function", WORDS, dropped_functions, "REGEX",
           "drop the functions that match; may repeat",
           .field = "transform.drop_patterns", .llvm_keeps_last = true),
    OPTION("no-call-target", WORDS, dropped_targets, "REGEX",
           "drop the call targets that match; may repeat", .field = "transform.drop_targets", RARE),
    OPTION("scale", REAL, scale, "FACTOR",
           "multiply all counts, as by 0.5", .field = "transform.scale"),
    OPTION("remapping-file", STRING, transform.remapping_file, "FILE",
           "rename functions by the lines OLD NEW of this file", .alias = "r", RARE),
    OPTION("output-size-limit", U64, job.size_limit, "BYTES",
           "samples: drop the coldest functions until the file fits", RARE),
    OPTION("trim-cold-profile", FLAG, refine.trim_cold, NULL,
           "recordings: drop cold functions and contexts", RARE),
    OPTION("convert-sample-profile-layout", CHOICE, transform.layout, "keep|nest|flat",
           "samples: nest contexts in their callers, or make every inlinee a function", RARE),
    OPTION("sample-merge-cold-context", FLAG, transform.merge_cold_contexts, NULL,
           "samples: merge cold contexts into shorter ones", RARE),
    OPTION("sample-frame-depth-for-cold-context", NUMBER, transform.cold_context_depth, "N",
           "the frames that those keep (default: 1)", RARE),
    OPTION("sample-trim-cold-context", FLAG, transform.trim_cold_contexts, NULL,
           "samples: drop cold contexts", RARE),
    OPTION("topn", NUMBER, transform.largest_contexts, "N",
           "heap: keep the N largest allocation contexts", RARE),
    OPTION("cold-only", FLAG, transform.cold_only, NULL,
           "heap: keep the cold allocation contexts", RARE),
    OPTION("sparse", FLAG, transform.sparse, NULL,
           "counters: drop functions that never ran", RARE),
    OPTION("temporal-profile-max-trace-length", NUMBER, transform.max_trace_length, "N",
           "counters: keep N functions of each temporal trace (default: 10000)", RARE),
    OPTION("temporal-profile-trace-reservoir-size", NUMBER, transform.max_traces, "N",
           "counters: keep N temporal traces (default: 100)", RARE))};

const struct option_group threshold_options = {.title = "Hot and cold", .options = OPTIONS(
    OPTION("profile-summary-cutoff-hot", NUMBER, thresholds.hot_cutoff, "N",
           "the largest counts that make N millionths of all are hot (default: 990000)", RARE),
    OPTION("profile-summary-cutoff-cold", NUMBER, thresholds.cold_cutoff, "N",
           "the counts past N millionths of all are cold (default: 999999)", RARE),
    OPTION("profile-summary-hot-count", NUMBER, thresholds.hot_count, "N",
           "counts from N up are hot", RARE),
    OPTION("profile-summary-cold-count", NUMBER, thresholds.cold_count, "N",
           "counts up to N are cold", RARE),
    OPTION("profile-summary-contextless", NO_FLAG, transform.summarize_each_context, NULL,
           "add up the contexts of each function before counts are ranked (default: on)", RARE))};

const struct option_group session_options = {.title = "General", .options = OPTIONS(
    OPTION("num-threads", U32, session.threads, "N",
           "use N threads; by default one for each core", .alias = "j"),
    OPTION("force", FLAG, session.force, NULL,
           "accept an empty, partial or foreign result"),
    OPTION("match-llvm", FLAG, session.match_llvm, NULL,
           "miscount and drop data where LLVM 22 does, to compare with it", RARE),
    OPTION("show-detailed-warning", FLAG, session.details, NULL,
           "list each case that a warning sums up", RARE))};

const struct option_group general_options = {.title = "General", .options = OPTIONS(
    OPTION("quiet", FLAG, quiet, NULL,
           "print nothing on standard error but errors", .alias = "q"),
    OPTION("color", SWITCH, color, NULL,
           "use colour; by default on a terminal, unless NO_COLOR is set", RARE),
    OPTION("help", FLAG, help, NULL,
           "show the usual options", .alias = "h", RARE),
    OPTION("help-hidden", FLAG, help_hidden, NULL,
           "show all options and the exit statuses"),
    OPTION("help-list", FLAG, help_hidden, NULL,
           "the same as --help-hidden", .alias = "help-list-hidden", RARE),
    OPTION("version", FLAG, version, NULL,
           "show the version", RARE),
    {.name = "print-options", .alias = "print-all-options", .type = FLAG,
     .help = "print nothing, as in LLVM's releases", RARE})};
// clang-format on
