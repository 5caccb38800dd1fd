/* One reader's input, taken through every transform, writer and report that applies. */
#include "target.h"
#include "testing.h"

#include "correlate/records.h"
#include "job/inputs.h"
#include "model/profile.h"
#include "support/io/sink.h"
#include "support/io/source.h"

/* Opened once, which also shows that a failed job leaves a binary usable. */
static const struct profconv_binary *binary_for(unsigned kinds, struct pc_text bytes)
{
    static const char *const paths[] = {FIXTURES "/recordings/line", FIXTURES "/recordings/probe",
                                        FIXTURES "/memprof/histogram.debug"};
    static struct profconv_binary *binaries[PC_COUNT_OF(paths)];
    static struct profconv_session *session;
    size_t index =
        kinds & PROFCONV_RAW_HEAP ? 2 : pc_text_find(bytes, "/probe") || pc_text_find(bytes, "[0x");
    if (!session)
        session = test_session(&(struct profconv_session_options){.threads = 1}, NULL);
    if (!binaries[index])
        require(profconv_binary_open(session, paths[index], NULL, &binaries[index]));
    return binaries[index];
}

static struct profconv_error *read_pipe(void *data, void *buffer, size_t capacity, size_t *ret_size)
{
    struct pc_text *rest = data;
    *ret_size = pc_min(pc_min(capacity, rest->length), 1000);
    memcpy(buffer, rest->bytes, *ret_size);
    *rest = pc_text_from(*rest, *ret_size);
    return NULL;
}

/* Readers take other ways through a stream, so a checksum sends half of all inputs through one. */
static struct profconv_error *open_input(const struct profconv_session *session,
                                         struct pc_text *bytes, struct profconv_source **ret)
{
    if (bytes->length && pc_text_hash(*bytes) % 2)
        return profconv_source_open_callback(session, "input", read_pipe, bytes, ret);
    return profconv_source_open_memory(session, "input", bytes->bytes, bytes->length, ret);
}

/* `kinds` are those of the result, or 0 for the usual ones. */
static struct profconv_error *load(const struct profconv_session *session,
                                   const struct profconv_format *format, struct pc_text bytes,
                                   unsigned kinds, struct profconv_profile **ret)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    struct profconv_read_options read = {.size = sizeof read, .format = format->name};
    struct profconv_job_options options = {
        .size = sizeof options, .read = &read, .result_kinds = kinds};
    const struct profconv_binary *binary = NULL;
    if ((format->kinds & (PROFCONV_TRACE | PROFCONV_ADDRESS_COUNTS | PROFCONV_RAW_HEAP)) &&
        !(format->kinds & kinds)) {
        binary = binary_for(format->kinds, bytes);
        options.binaries = &binary;
        options.binary_count = 1;
    }
    PC_OWNED(correlator) struct profconv_correlator *correlator = NULL;
    if (format->kinds == PROFCONV_COUNTERS) {
        static const char *const files[] = {FIXTURES "/correlate/binary",
                                            FIXTURES "/correlate/debug-info"};
        struct profconv_correlation_options correlation = {
            .size = sizeof correlation, .paths = files, .path_count = PC_COUNT_OF(files)};
        PC_TRY(profconv_correlator_create(&correlation, &correlator));
        read.correlator = correlator;
    }
    PC_TRY(open_input(session, &bytes, &source));
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add_source(inputs, source, 1));
    return profconv_load(session, inputs, &options, ret);
}

static void write_and_read_back(const struct profconv_session *session,
                                const struct profconv_profile *profile)
{
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        PC_BUFFER(file);
        PC_OWNED(profile) struct profconv_profile *copy = NULL;
        struct profconv_write_options options = {.size = sizeof options, .format = format->name};
        if (format->write && (format->kinds & profconv_profile_kinds(profile)) &&
            succeeds(profconv_profile_write(session, profile, &options, &file)) && format->read &&
            file.used)
            require(load(session, format, pc_buffer_text(&file), format->kinds & PROFCONV_STACKS,
                         &copy));
    }
}

static struct profconv_error *read_trace(const struct profconv_session *session,
                                         const struct profconv_format *format, struct pc_text bytes,
                                         const struct profconv_trace_consumer *consumer)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_read_options options = {.size = sizeof options, .format = format->name};
    PC_TRY(open_input(session, &bytes, &source));
    return profconv_trace_read(session, source, &options, consumer);
}

static void copy_trace_and_read_back(const struct profconv_session *session,
                                     const struct profconv_format *from, struct pc_text bytes)
{
    const struct profconv_format *to = NULL;
    for (size_t i = 0; (to = profconv_format_at(session, i)); i++) {
        if (!to->open_trace_writer)
            continue;
        PC_BUFFER(file);
        struct profconv_trace_consumer writer = {.size = sizeof writer};
        require(to->open_trace_writer(session, &file, &writer));
        bool is_complete = succeeds(read_trace(session, from, bytes, &writer));
        if (succeeds(to->close_trace_writer(&writer, is_complete)) && is_complete && file.used)
            require(read_trace(session, to, pc_buffer_text(&file),
                               &(struct profconv_trace_consumer){.size = sizeof writer}));
    }
}

static void report(const struct profconv_session *session, const struct profconv_profile *profile)
{
    unsigned kinds = profconv_profile_kinds(profile);
    const uint32_t listings[] = {0, kinds & (PROFCONV_SAMPLES | PROFCONV_COUNTERS),
                                 kinds & PROFCONV_HEAP};
    for (size_t i = 0; i < PC_COUNT_OF(listings); i++) {
        if (i && !listings[i])
            continue;
        PC_BUFFER(text);
        double similarity = 0;
        struct profconv_print_options print = {
            .size = sizeof print, .llvm_kind = listings[i], .width = 80};
        struct profconv_show_options show = {.size = sizeof show, .print = &print};
        struct profconv_overlap_options overlap = {.size = sizeof overlap, .print = &print};
        show.all_functions = show.counts = show.call_targets = show.detailed_summary = i > 0;
        (void)succeeds(profconv_show(session, profile, &show, &text));
        (void)succeeds(profconv_overlap(session, profile, profile, &overlap, &text, &similarity));
        print.json = i == 0;
        (void)succeeds(profconv_overlap(session, profile, profile, &overlap, &text, &similarity));
        (void)succeeds(profconv_show(session, profile, &show, &text));
        print.json = false;
        show.function = "a";
        (void)succeeds(profconv_show(session, profile, &show, &text));
    }
}

static struct profconv_error *merge_and_transform(const struct profconv_session *session,
                                                  const struct profconv_profile *profile)
{
    PC_OWNED(profile) struct profconv_profile *sum = NULL;
    struct profconv_refine_options refine = {.size = sizeof refine, .no_code_sizes = true};
    struct profconv_transform_options transform = {.size = sizeof transform,
                                                   .drop_functions = "b",
                                                   .layout = PROFCONV_LAYOUT_FLAT,
                                                   .sparse = true,
                                                   .scale = 0.3};
    PC_TRY(profconv_profile_create("sum", &sum));
    PC_TRY(profconv_profile_merge(session, sum, profile, 1));
    PC_TRY(profconv_profile_merge(session, sum, profile, 3));
    if (sum->samples)
        PC_TRY(profconv_refine(session, sum, NULL, NULL, &refine));
    return profconv_transform(session, sum, &transform);
}

static void detect_and_describe(const struct profconv_session *session,
                                const struct profconv_format *format, struct pc_text bytes)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_BUFFER(text);
    const struct profconv_format *detected = NULL;
    if (!succeeds(
            profconv_source_open_memory(session, "input", bytes.bytes, bytes.length, &source)))
        return;
    if (succeeds(profconv_format_detect(session, source, NULL, &detected)) && format->describe)
        (void)succeeds(format->describe(session, source, &text));
}

void fuzz_format(const struct profconv_session *session, const struct profconv_format *format,
                 struct pc_text bytes)
{
    detect_and_describe(session, format, bytes);
    if (format->read_trace)
        copy_trace_and_read_back(session, format, bytes);
    const unsigned results[] = {0, PROFCONV_STACKS};
    /* The stacks of a trace take many times longer, since each file that it maps is opened. */
    size_t count = format->read || pc_text_hash(bytes) % 16 < 2 ? PC_COUNT_OF(results) : 1;
    for (size_t i = 0; i < count; i++) {
        PC_OWNED(profile) struct profconv_profile *profile = NULL;
        if (!succeeds(load(session, format, bytes, results[i], &profile)) ||
            (profile->coverage && !fuzz_tracefile(session, profile)))
            continue;
        write_and_read_back(session, profile);
        report(session, profile);
        (void)succeeds(merge_and_transform(session, profile));
        if (profile->call_stacks)
            break;
    }
}
