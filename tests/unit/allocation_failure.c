/* Each allocation of each job fails in turn, those of the libraries below included. The job must
 * then say "out of memory" or give its usual result, and leak nothing. */
#include "testing.h"

#include "support/io/files.h"
#include "support/io/source.h"

#include <dlfcn.h>
#include <errno.h>
#include <profconv/profconv.h>
#include <stdio.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

#if SANITIZED
#define REAL(function) __interceptor_##function
#else
#define REAL(function) __libc_##function
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*)
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *block);

static atomic_long allocations_left = -1; /* the one that finds 0 here fails */
static atomic_long live_blocks;

/* The loader allocates before a sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address")))
#define INTERPOSED __attribute__((visibility("default"))) UNCHECKED

UNCHECKED static bool must_fail(void)
{
    if (atomic_fetch_sub(&allocations_left, 1) != 0)
        return false;
    errno = ENOMEM;
    return true;
}

UNCHECKED static bool is_in(const void *caller, const char *name)
{
    Dl_info info;
    return dladdr(caller, &info) &&
           (strstr(info.dli_fname, name) || (info.dli_sname && strstr(info.dli_sname, name)));
}

/* libdw 0.188 does not check the allocations of its hash tables, which have an odd number of slots
 * of 16 bytes and one to spare. It leaks one when tsearch fails to file a unit. */
UNCHECKED static bool is_unchecked(const void *caller, size_t size)
{
    return (is_in(caller, "libdw") && size >= 192 && size % 32 == 0) || is_in(caller, "tsearch");
}

UNCHECKED static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

INTERPOSED void *malloc(size_t size)
{
    bool fails = must_fail() && !is_unchecked(__builtin_return_address(0), size);
    return fails ? NULL : counted(REAL(malloc)(size));
}

INTERPOSED void *calloc(size_t count, size_t size)
{
    bool fails = must_fail() && !is_unchecked(__builtin_return_address(0), count * size);
    return fails ? NULL : counted(REAL(calloc)(count, size));
}

INTERPOSED void *realloc(void *block, size_t size)
{
    if (!block)
        return malloc(size);
    /* It also loses the list of its threads' memory if that cannot grow. */
    bool fails = must_fail() && !is_in(__builtin_return_address(0), "libdw");
    return fails ? NULL : REAL(realloc)(block, size ? size : 1);
}

INTERPOSED void *reallocarray(void *block, size_t count, size_t size)
{
    return realloc(block, pc_saturating_multiply(count, size));
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : counted(REAL(memalign)(alignment, size));
}

INTERPOSED int posix_memalign(void **ret, size_t alignment, size_t size)
{
    *ret = aligned_alloc(alignment, size);
    return *ret ? 0 : ENOMEM;
}

INTERPOSED void free(void *block)
{
    live_blocks -= block != NULL;
    REAL(free)(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*)

enum action {
    WRITE,
    WRITE_FILE,
    SHOW,
    SHOW_STREAMED,
    OVERLAP,
    OVERLAP_STREAMED,
    OVERLAP_PAGE,
    CHECK,
    ORDER,
    ANNOTATE
};

/* The paths of inputs that make_inputs writes. */
typedef char made_path[32];
static made_path large_counters, large_samples, large_yaml, large_heap_yaml, simpleperf_text,
    remapping, own_stacks;
static char output_path[] = P_tmpdir "/profconv-XXXXXX";

/* Paths are below the fixtures' folder. */
struct job {
    const char *name;
    const char *inputs[3];
    const char *binary;
    const char *format;
    const char *function;
    const char *correlated; /* the file that describes raw counters */
    const char *diff, *remapping;
    enum action action;
    uint32_t llvm_kind;
    enum profconv_layout layout;
    uint32_t threads;
    bool edits; /* it normalizes, scales and drops call targets */
};

// clang-format off
static const struct job jobs[] = {
    {"stale: lines", .inputs = {"recordings/gcc-line.contexts.txt"}, .binary = "recordings/line", .action = CHECK},
    {"stale: probes", .inputs = {"samples/probes.txt"}, .binary = "recordings/probe", .action = CHECK},
    {"source: lines", .inputs = {"recordings/line.unsym"}, .binary = "recordings/line", .action = SHOW, .function = "one_round"},
    {"edit: samples", .inputs = {"recordings/line.txt", "samples/lines.txt"}, .edits = true},
    {"edit: counters", .inputs = {"instr/ir-22.profdata", "instr/ir-22.profraw"}, .edits = true},
    {"trace: text to lines", .inputs = {"recordings/line.perfscript.zst"}},
    {"trace: perf.data to line contexts", .inputs = {"recordings/fs.data.zst"}, .binary = "recordings/fs"},
    {"trace: text to probe contexts", .inputs = {"recordings/probe.cs.perfscript.zst"}, .binary = "recordings/probe"},
    {"trace: on three threads", .inputs = {"recordings/gcc-line.data.zst"}, .threads = 3},
    {"trace: to aggregated text", .inputs = {"recordings/line.data.zst"}, .format = "aggperfscript"},
    {"trace: to perf.data", .inputs = {"recordings/line.data.zst"}, .format = "perfdata"},
    {"trace: to unsymbolized", .inputs = {"recordings/line.cs.perfscript.zst"}, .format = "unsymbolized"},
    {"unsymbolized: to probes", .inputs = {"recordings/probe.unsym", "recordings/probe.unsym"}, .binary = "recordings/probe"},
    {"unsymbolized: of a kernel module", .inputs = {"objects/driver.unsym"}, .binary = "objects/driver.ko"},
    {"unsymbolized: to clusters", .inputs = {"layout/tolls.unsym"}, .binary = "layout/tolls", .format = "propeller"},
    {"trace: to a symbol order", .inputs = {"recordings/gcc-line.data.zst"}, .format = "symbol-order"},
    {"unsymbolized: of simpleperf", .inputs = {simpleperf_text}, .binary = "objects/driver.ko"},
    {"samples: rename", .inputs = {"recordings/line.contexts.txt"}, .remapping = remapping},
    {"samples: difference page", .inputs = {"recordings/line.txt", "recordings/fs.txt"}, .action = OVERLAP_PAGE},
    {"samples: merge", .inputs = {"samples/lines.22.md5", "samples/lines.22.binary", "samples/vtables.txt"}, .threads = 3},
    {"samples: packed merge", .inputs = {"samples/lines.22.extbinary", large_samples}},
    {"samples: packed to text", .inputs = {large_samples}, .format = "text", .action = WRITE_FILE},
    {"samples: packed listing", .inputs = {"samples/lines.22.extbinary"}, .action = SHOW_STREAMED, .llvm_kind = PROFCONV_SAMPLES},
    {"samples: packed overlap", .inputs = {"samples/lines.22.extbinary", "samples/lines.22.split"}, .action = OVERLAP_STREAMED, .llvm_kind = PROFCONV_SAMPLES},
    {"samples: compact", .inputs = {"samples/lines.16.compbinary"}, .binary = "recordings/line", .format = "compbinary"},
    {"samples: nest", .inputs = {"samples/contexts.22.zlib"}, .format = "text", .layout = PROFCONV_LAYOUT_NESTED},
    {"samples: flatten", .inputs = {"recordings/line.txt"}, .format = "binary", .layout = PROFCONV_LAYOUT_FLAT},
    {"samples: for GCC", .inputs = {"recordings/gcc-line.unsym"}, .binary = "recordings/gcc-line", .format = "gcov"},
    {"samples: from GCC", .inputs = {"gcov/tariff-16.afdo", "gcov/tariff-16.afdo"}, .format = "gcov"},
    {"samples: folded", .inputs = {"recordings/line.contexts.txt"}, .format = "folded", .function = "count"},
    {"stacks: of a recording", .inputs = {own_stacks}, .binary = "recordings/line", .format = "pprof", .function = "count"},
    {"stacks: of generated code", .inputs = {"jit/trace.perfscript"}, .format = "pprof"},
    {"stacks: of a heap profile", .inputs = {"memprof/parts.yaml"}, .format = "folded"},
    {"stacks: merge", .inputs = {"stacks/line.pb.gz", "stacks/line.folded"}, .format = "folded"},
    {"stacks: show", .inputs = {"stacks/line.pb.gz"}, .action = SHOW, .function = "mix"},
    {"stacks: overlap", .inputs = {"stacks/line.pb.gz", "stacks/line.folded"}, .action = OVERLAP},
    {"trace: pprof", .inputs = {"stacks/line.pb.gz"}, .binary = "recordings/line", .format = "text"},
    {"trace: gperftools", .inputs = {"stacks/line.gperftools"}, .binary = "recordings/line", .format = "text"},
    {"stacks: svg", .inputs = {"recordings/line.contexts.txt"}, .format = "svg"},
    {"stacks: lines of samples", .inputs = {"recordings/line.contexts.txt"}, .binary = "recordings/line", .format = "html"},
    {"stacks: html", .inputs = {own_stacks}, .binary = "recordings/line", .format = "html"},
    {"samples: show", .inputs = {"recordings/probe.contexts.txt"}, .action = SHOW},
    {"samples: explain", .inputs = {"recordings/line.txt"}, .action = SHOW, .function = "mix"},
    {"samples: listing", .inputs = {"recordings/line.txt"}, .action = SHOW, .llvm_kind = PROFCONV_SAMPLES},
    {"samples: overlap", .inputs = {"recordings/line.txt", "recordings/fs.txt"}, .action = OVERLAP},
    {"counters: merge", .inputs = {"instr/ir-22.profraw", "instr/ir-22.profraw", "instr/ir-22.profdata"}},
    {"counters: filter", .inputs = {"instr/ir-22.profdata"}, .function = "main", .threads = 2},
    {"counters: text", .inputs = {"instr/ir-22.proftext", "instr/ir-14.profraw"}, .format = "proftext"},
    {"counters: show", .inputs = {"instr/ir-22.profdata"}, .action = SHOW},
    {"counters: listing", .inputs = {"instr/ir-22.profdata"}, .action = SHOW, .llvm_kind = PROFCONV_COUNTERS},
    {"counters: overlap", .inputs = {"instr/ir-22.profdata", "instr/ir-14.proftext"}, .action = OVERLAP},
    {"counters: rename", .inputs = {"instr/ir-22.profdata"}, .remapping = remapping},
    {"counters: order", .inputs = {"instr/ir-22.profdata"}, .action = ORDER},
    {"counters: correlated by sections", .inputs = {"correlate/binary.profraw", "correlate/binary.profraw"}, .correlated = "correlate/binary"},
    {"counters: correlated by DWARF", .inputs = {"correlate/debug-info.profraw"}, .correlated = "correlate/debug-info"},
    {"counters: streamed merge", .inputs = {large_counters, large_counters}},
    {"counters: streamed into a sum", .inputs = {"instr/ir-22.profraw", large_counters}},
    {"counters: streamed overlap", .inputs = {large_counters, large_counters}, .action = OVERLAP_STREAMED},
    {"counters: streamed overlap listing", .inputs = {large_counters, large_counters}, .action = OVERLAP_STREAMED, .llvm_kind = PROFCONV_COUNTERS},
    {"counters: streamed show", .inputs = {large_counters}, .action = SHOW_STREAMED},
    {"counters: streamed listing", .inputs = {large_counters}, .action = SHOW_STREAMED, .llvm_kind = PROFCONV_COUNTERS},
    {"heap: raw to indexed", .inputs = {"memprof/histogram.memprofraw"}, .binary = "memprof/histogram.debug"},
    {"heap: raw listing", .inputs = {"memprof/histogram.memprofraw"}, .binary = "memprof/histogram.debug", .action = SHOW, .llvm_kind = PROFCONV_HEAP},
    {"heap: merge", .inputs = {"memprof/parts.v2.profdata", "memprof/parts.v4.profdata"}, .format = "memprof-yaml"},
    {"heap: from YAML", .inputs = {"memprof/parts.yaml"}, .function = "main"},
    {"heap: YAML in chunks", .inputs = {large_heap_yaml}, .threads = 2},
    {"heap: listing", .inputs = {"memprof/parts.v4.profdata"}, .action = SHOW, .llvm_kind = PROFCONV_HEAP, .threads = 2},
    {"heap: show", .inputs = {"memprof/parts.v3.profdata"}, .action = SHOW},
    {"heap: overlap", .inputs = {"memprof/parts.v3.profdata", "memprof/parts.v4.profdata"}, .action = OVERLAP},
    {"bolt: from a recording", .inputs = {"recordings/gcc-line.data.zst", "bolt/gcc-line.fdata"}, .binary = "recordings/gcc-line", .format = "bolt", .function = "m"},
    {"bolt: from address counts", .inputs = {"recordings/line.unsym"}, .binary = "recordings/line", .format = "bolt"},
    {"bolt: of a rewritten binary", .inputs = {"bolt/rewritten.unsym"}, .binary = "bolt/rewritten", .format = "bolt"},
    {"bolt: show", .inputs = {"bolt/line.fdata"}, .action = SHOW, .function = "main"},
    {"bolt: overlap", .inputs = {"bolt/line.fdata", "bolt/gcc-line.fdata"}, .action = OVERLAP},
    {"coverage: lcov", .inputs = {"coverage/gate.profraw", "coverage/gate.profraw"}, .binary = "coverage/gate", .format = "lcov", .threads = 2},
    {"coverage: tracefiles to Cobertura", .inputs = {"coverage/gate.lcov", "coverage/gate.lcov"}, .format = "cobertura"},
    {"coverage: overlap", .inputs = {"coverage/gate.lcov", "coverage/gate.lcov"}, .action = OVERLAP},
    {"coverage: JSON", .inputs = {"coverage/gate.profraw"}, .binary = "coverage/gate", .format = "coverage-json"},
    {"coverage: of a diff", .inputs = {"coverage/gate.profraw"}, .binary = "coverage/gate", .format = "lcov", .diff = "coverage/gate.diff"},
    {"coverage: tracefile of a diff", .inputs = {"coverage/gate.lcov"}, .format = "lcov", .diff = "coverage/gate.diff"},
    {"coverage: html", .inputs = {"coverage/gate.profraw"}, .binary = "coverage/gate", .format = "html"},
    {"coverage: annotate", .inputs = {"coverage/gate.profraw"}, .binary = "coverage/gate", .action = ANNOTATE},
    {"contextual: YAML in chunks", .inputs = {large_yaml}, .threads = 2},
    {"contextual: merge", .inputs = {"contextual/server.yaml", "contextual/server.yaml"}},
    {"contextual: to YAML", .inputs = {"contextual/server.yaml"}, .format = "ctxprof-yaml", .threads = 2},
    {"contextual: overlap", .inputs = {"contextual/server.yaml", "contextual/server.yaml"}, .action = OVERLAP},
    {"contextual: show", .inputs = {"contextual/server.yaml"}, .action = SHOW},
};
// clang-format on

struct attempt {
    struct profconv_session *session;
    struct profconv_inputs *inputs;
    struct profconv_profile *profiles[2];
    struct profconv_binary *binary;
    struct profconv_correlator *correlator;
    struct profconv_source *sources[2];
    struct profconv_sink *sink;
};

static void attempt_deinit(struct attempt *attempt)
{
    profconv_sink_close(attempt->sink);
    profconv_source_close(attempt->sources[0]);
    profconv_source_close(attempt->sources[1]);
    profconv_correlator_destroy(attempt->correlator);
    profconv_binary_close(attempt->binary);
    profconv_profile_destroy(attempt->profiles[0]);
    profconv_profile_destroy(attempt->profiles[1]);
    profconv_inputs_destroy(attempt->inputs);
    profconv_session_destroy(attempt->session);
}

static struct profconv_error *choose_inputs(struct attempt *attempt, const char *const *paths,
                                            size_t count)
{
    profconv_inputs_destroy(pc_take(&attempt->inputs));
    PC_TRY(profconv_inputs_create(&attempt->inputs));
    for (size_t i = 0; i < count && paths[i]; i++)
        PC_TRY(profconv_inputs_add(attempt->inputs, paths[i], 1));
    return NULL;
}

static struct profconv_error *
report(const struct job *job, const struct profconv_job_options *options, struct attempt *attempt)
{
    const struct profconv_session *session = attempt->session;
    struct profconv_profile **profiles = attempt->profiles;
    struct profconv_sink *sink = attempt->sink;
    struct profconv_source **sources = attempt->sources;
    for (size_t i = 0; job->inputs[i]; i++) {
        if (job->action == SHOW_STREAMED || job->action == OVERLAP_STREAMED) {
            PC_TRY(profconv_source_open_file(session, job->inputs[i], &sources[i]));
            continue;
        }
        PC_TRY(choose_inputs(attempt, &job->inputs[i], 1));
        PC_TRY(profconv_load(session, attempt->inputs, options, &profiles[i]));
    }
    struct profconv_print_options print = {.size = sizeof print, .llvm_kind = job->llvm_kind};
    struct profconv_show_options show = {.size = sizeof show,
                                         .print = &print,
                                         .function = job->function,
                                         .all_functions = job->llvm_kind};
    struct profconv_overlap_options overlap = {.size = sizeof overlap, .print = &print};
    bool is_streamed = false;
    switch (job->action) {
    case CHECK:
        PC_TRY(profconv_binary_open(session, job->binary, NULL, &attempt->binary));
        return profconv_check(session, profiles[0], attempt->binary, NULL, sink, NULL);
    case SHOW:
        return profconv_show(session, profiles[0], &show, sink);
    case SHOW_STREAMED:
        PC_TRY(profconv_show_streamed(session, sources[0], &show, sink, &is_streamed));
        return is_streamed ? NULL : pc_error(USAGE, "it was not streamed");
    case OVERLAP_STREAMED:
        PC_TRY(profconv_overlap_streamed(session, sources[0], sources[1], &overlap, sink, NULL,
                                         &is_streamed));
        return is_streamed ? NULL : pc_error(USAGE, "it was not streamed");
    case ORDER:
        return profconv_order(session, profiles[0], NULL, sink);
    case ANNOTATE:
        PC_TRY(profconv_coverage_table(session, profiles[0], NULL, sink, NULL));
        return profconv_coverage_annotate(session, profiles[0], NULL, sink);
    case OVERLAP_PAGE:
        return profconv_overlap_page(session, profiles[0], profiles[1], NULL, sink, NULL);
    default:
        return profconv_overlap(session, profiles[0], profiles[1], &overlap, sink, NULL);
    }
}

static void ignore_message(void *data, enum profconv_severity severity, const char *text)
{
    (void)data;
    (void)severity;
    (void)text;
}

static struct profconv_error *run_job(const struct job *job, uint64_t *ret_digest)
{
    PC_CLEANUP(attempt_deinit) struct attempt attempt = {0};
    /* A sanitizer cannot start a thread without memory. */
    uint32_t threads = job->threads && !SANITIZED ? job->threads : 1;
    struct profconv_session_options session = {
        .size = sizeof session, .on_message = ignore_message, .threads = threads};
    struct profconv_write_options write = {.size = sizeof write, .format = job->format};
    struct profconv_transform_options transform = {.size = sizeof transform,
                                                   .layout = job->layout,
                                                   .remapping_file = job->remapping,
                                                   .keep_functions =
                                                       job->action == WRITE ? job->function : NULL};
    struct profconv_read_options read = {.size = sizeof read};
    struct profconv_correlation_options correlation = {
        .size = sizeof correlation, .paths = &job->correlated, .path_count = 1};
    static const char *const moved[] = {".,coverage"};
    struct profconv_cover_options coverage = {.size = sizeof coverage,
                                              .moved_folders = moved,
                                              .moved_folder_count = 1,
                                              .diff = job->diff};
    struct profconv_job_options options = {.size = sizeof options,
                                           .read = &read,
                                           .write = &write,
                                           .transform = &transform,
                                           .binary_paths = &job->binary,
                                           .binary_path_count = job->binary != NULL};
    if (strncmp(job->name, "coverage", strlen("coverage")) == 0)
        options.coverage = &coverage;
    if (job->action == ANNOTATE)
        options.result_kinds = PROFCONV_COVERAGE;
    if (job->correlated)
        PC_TRY(profconv_correlator_create(&correlation, &attempt.correlator));
    read.correlator = attempt.correlator;
    if (job->edits) {
        static const char *const targets[] = {"square"};
        transform.drop_targets = targets;
        transform.drop_target_count = PC_COUNT_OF(targets);
        transform.scale = 0.5;
        options.flags |= PROFCONV_JOB_NORMALIZE;
    }
    PC_TRY(profconv_session_create(&session, &attempt.session));
    PC_TRY(profconv_sink_open_memory(&attempt.sink));
    if (job->action == WRITE) {
        PC_TRY(choose_inputs(&attempt, job->inputs, PC_COUNT_OF(job->inputs)));
        PC_TRY(profconv_merge_to_sink(attempt.session, attempt.inputs, attempt.sink, &options));
    } else if (job->action == WRITE_FILE) {
        struct stat written;
        PC_TRY(choose_inputs(&attempt, job->inputs, PC_COUNT_OF(job->inputs)));
        PC_TRY(profconv_merge(attempt.session, attempt.inputs, output_path, &options));
        assert_int_equal(stat(output_path, &written), 0);
        pc_put_decimal(attempt.sink, (uint64_t)written.st_size);
        assert_int_equal(unlink(output_path), 0);
    } else {
        PC_TRY(report(job, &options, &attempt));
    }
    PC_TRY(profconv_sink_commit(attempt.sink));
    *ret_digest = pc_text_hash(pc_buffer_text(attempt.sink));
    return NULL;
}

static void fail_each_allocation(void **state)
{
    const struct job *job = *state;
    uint64_t expected = 0;
    assert_ok(run_job(job, &expected));
    long turn = 0;
    for (bool has_failed = true; has_failed; turn++) {
        long live_before = live_blocks;
        uint64_t digest = expected;
        allocations_left = turn;
        struct profconv_error *error = run_job(job, &digest);
        has_failed = atomic_exchange(&allocations_left, -1) < 0;
        if (error && profconv_error_code(error) != PROFCONV_ERROR_MEMORY)
            fail_msg("allocation %ld: %s", turn, profconv_error_message(error));
        profconv_error_destroy(error);
        if (digest != expected)
            fail_msg("allocation %ld: the result is different", turn);
        /* A sanitizer allocates behind these functions, and finds leaks itself. */
        long leaked = live_blocks - live_before;
        if (leaked && !SANITIZED)
            fail_msg("allocation %ld: %ld blocks leaked", turn, leaked);
    }
    assert_true(turn > 10);
}

/* The file lasts as long as the process. */
static void make_input(made_path path, struct pc_text content)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    assert_ok(pc_write_fully(fd, content.bytes, content.length));
    (void)snprintf(path, sizeof(made_path), "/proc/self/fd/%d", fd);
}

/* Converts the text, which it uses as its buffer. */
static void make_converted(made_path path, struct profconv_sink *text, const char *format)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, as_string(text));
    (void)write_as(session, profile, format, text);
    make_input(path, pc_buffer_text(text));
}

/* Where the machine has the recorded C library and its debug file, each turn would read them. */
static void make_without_libraries(made_path path, const char *recording)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_BUFFER(kept);
    assert_ok(profconv_source_open_file(session, recording, &source));
    struct pc_cursor all;
    assert_ok(pc_source_cursor(source, &all));
    struct pc_text rest = {(const char *)all.at, pc_cursor_left(&all)};
    for (struct pc_text line; pc_take_line(&rest, &line);) {
        if (!pc_text_find(line, " /usr/"))
            pc_printf(&kept, "%.*s\n", (int)line.length, line.bytes);
    }
    make_input(path, pc_buffer_text(&kept));
}

/* The large ones have few parts, and so few allocations to fail. */
static int make_inputs(void **state)
{
    (void)state;
    enum { FUNCTIONS = 32, FUNCTION_SIZE = 136000, YAML_CHUNKS = 3, YAML_CHUNK_SIZE = 64 << 10 };
    PC_BUFFER(counters);
    PC_BUFFER(samples);
    PC_BUFFER(yaml);
    PC_BUFFER(heap);
    pc_put_string(&counters, ":ir\n");
    for (int i = 1; i <= FUNCTIONS; i++) {
        pc_printf(&counters, "f%d\n1\n%d\n", i, FUNCTION_SIZE / 8);
        for (int j = 0; j < FUNCTION_SIZE / 8; j++)
            pc_put_string(&counters, "1\n");
        pc_printf(&samples, "f%0*d:5:1\n 1: 5\n", FUNCTION_SIZE, i);
    }
    pc_put_string(&yaml, "---\nFlatProfiles:\n");
    pc_put_string(&heap, "---\nHeapProfileRecords:\n");
    for (int i = 1; i <= YAML_CHUNKS; i++) {
        pc_printf(&yaml, "  - Guid: %d\n    Counters: [1] #%*s\n", i, YAML_CHUNK_SIZE, "");
        pc_printf(&heap,
                  "  - GUID: f%d\n    CallSites:\n      - Frames:\n          - { Function: f%d, "
                  "LineOffset: 1, Column: 1, IsInlineFrame: false }\n#%*s\n",
                  i, i, YAML_CHUNK_SIZE, "");
    }
    make_converted(large_counters, &counters, "profdata");
    make_converted(large_samples, &samples, "extbinary");
    make_input(large_yaml, pc_buffer_text(&yaml));
    make_input(large_heap_yaml, pc_buffer_text(&heap));
    make_input(simpleperf_text, pc_text_of("1\n0-1:10\n0\n1\n1->40:10\n// /driver.ko\n"));
    make_input(remapping, pc_text_of("main start\nmix start\n"));
    make_without_libraries(own_stacks, "recordings/line.cs.perfscript.zst");
    return close(mkstemp(output_path)) || unlink(output_path);
}

/* An argument such as "heap*" chooses jobs by name. */
int main(int argc, char **argv)
{
    struct CMUnitTest tests[PC_COUNT_OF(jobs)];
    for (size_t i = 0; i < PC_COUNT_OF(jobs); i++)
        tests[i] = (struct CMUnitTest){.name = jobs[i].name,
                                       .test_func = fail_each_allocation,
                                       .initial_state = pc_unconst(&jobs[i])};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return chdir(FIXTURES) == 0 ? cmocka_run_group_tests(tests, make_inputs, NULL) : 1;
}
