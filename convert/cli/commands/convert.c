/* profconv IN OUT, and the command lines of llvm-profgen, create_llvm_prof and create_gcov. */
#include "job.h"
#include "options/groups.h"

#include <inttypes.h>

struct convert_settings {
    struct words recordings, sample_profiles; /* inputs that an option names */
    const char *symbol_order;
    const char *gcov_output;
    struct profconv_disassembly_options disassembly;
    struct profconv_trace_consumer mapping_printer;
    bool show_density, show_mappings, disassemble;
};

#define OWN(...) OWN_OPTION(struct convert_settings, __VA_ARGS__)

// clang-format off
static const struct option_group named_input_options = {.title = "Input", .is_llvms = true, .options = OPTIONS(
    OWN("perfscript", WORDS, recordings, "FILE",
        "IN, as llvm-profgen takes it", .alias = "ps", RARE),
    OWN("perfdata", WORDS, recordings, "FILE",
        "IN, as llvm-profgen takes it", .alias = "pd", RARE),
    OWN("unsymbolized-profile", WORDS, recordings, "FILE",
        "IN, as llvm-profgen takes it", .alias = "up", RARE),
    OWN("llvm-sample-profile", WORDS, sample_profiles, "FILE",
        "a sample profile as IN, to be trimmed, pre-inlined and nested like a new one",
        .field = "job.refine_samples", RARE),
    OWN("profile", WORDS, recordings, "FILE",
        "IN, as create_llvm_prof and create_gcov take it", RARE),
    {.name = "use_lbr", .type = FLAG,
     .help = "create_gcov's word that IN has branch records, which its content tells anyway", RARE},
    {.name = "profiler", .type = CHOICE, .value = "perf|text",
     .help = "create_llvm_prof's type of IN, which its content tells anyway", RARE})};

static const struct option_group out_options = {.title = "Output", .options = OPTIONS(
    OPTION("out", STRING, output, "OUT",
           "OUT, as create_llvm_prof takes it", RARE),
    OWN("gcov", STRING, gcov_output, "OUT",
        "OUT in GCC's format, as create_gcov takes it", RARE))};

static const struct option_group propeller_options = {.title = "Output", .options = OPTIONS(
    OWN("propeller_symorder", STRING, symbol_order, "FILE",
        "with --format=propeller, also write the symbol order", RARE),
    {.name = "propeller_output_module_name", .type = FLAG,
     .help = "create_llvm_prof's, for source files, which are named wherever a function needs it", RARE},
    {.name = "profiled_binary_name", .type = STRING, .value = "NAME",
     .help = "create_llvm_prof's name of --binary in IN, which its build ID tells anyway", RARE})};

static const struct option_group printing_options = {.title = "Recordings", .options = OPTIONS(
    OWN("show-density", FLAG, show_density, NULL,
        "also print the density on standard output", RARE),
    OWN("show-mmap-events", FLAG, show_mappings, NULL,
        "print each mapping on standard output", .field = "job.observer", RARE))};

static const struct option_group disassembly_options = {.title = "Disassembly", .options = OPTIONS(
    OWN("show-disassembly-only", FLAG, disassemble, NULL,
        "list the code of --binary on standard output, and stop", RARE),
    OWN("disassemble-functions", STRING, disassembly.functions, "NAME,...",
        "of these functions only", RARE,
        .needs = "show-disassembly-only"),
    OWN("show-source-locations", FLAG, disassembly.source_locations, NULL,
        "with each instruction's inline frames", RARE,
        .needs = "show-disassembly-only"),
    OWN("show-pseudo-probe", FLAG, disassembly.probes, NULL,
        "with the pseudo probes", RARE,
        .needs = "show-disassembly-only"),
    OWN("show-canonical-fname", FLAG, disassembly.canonical_names, NULL,
        "without the suffixes that optimization adds to names", RARE,
        .needs = "show-disassembly-only"))};
// clang-format on

static struct profconv_error *disassemble(struct run *run, struct convert_settings *own)
{
    const struct settings *settings = &run->settings;
    TRY(refuse_beside(run, "show-disassembly-only",
                      GROUPS(&disassembly_options, &named_input_options, &output_options,
                             &binary_options, &debug_info_options, &session_options,
                             &general_options)));
    if (settings->binaries.count != 1 || run->operands.count)
        return usage_error("--show-disassembly-only needs one --binary, and no other file");
    struct profconv_binary *binary = NULL;
    own->disassembly.size = sizeof own->disassembly;
    TRY(open_printed(run, NULL));
    TRY(profconv_binary_open(run->session, settings->binaries.items[0], &settings->binary,
                             &binary));
    struct profconv_error *error =
        profconv_binary_disassemble(run->session, binary, &own->disassembly, run->printed.sink);
    profconv_binary_close(binary);
    return error;
}

static struct profconv_error *print_mappings(void *sink, unsigned worker,
                                             const struct profconv_batch *batch)
{
    (void)worker;
    for (size_t i = 0; i < batch->mapping_count; i++) {
        const struct profconv_mapping *mapping = batch->mappings[i].mapping;
        profconv_sink_printf(sink, "Mmap: Binary ");
        profconv_sink_write_printable(sink, mapping->file->path);
        profconv_sink_printf(sink, " loaded at 0x%" PRIx64 ": \n", mapping->start);
    }
    return NULL;
}

static void observe_mappings(struct run *run, struct profconv_trace_consumer *printer)
{
    PROFCONV_INIT(*printer);
    printer->data = run->printed.sink;
    printer->consume_in_order = print_mappings;
    run->settings.job.observer = printer;
}

static bool is_tool(const struct run *run, const char *name)
{
    return run->tool && strcmp(run->tool, name) == 0;
}

/* Under their own names both read perf.data unless told otherwise. create_llvm_prof writes text,
 * and takes --gcov for --out. */
static struct profconv_error *take_autofdo_defaults(struct run *run, struct convert_settings *own)
{
    struct settings *settings = &run->settings;
    bool is_for_llvm = is_tool(run, "create_llvm_prof");
    bool is_for_gcc = is_tool(run, "create_gcov");
    if (own->gcov_output && settings->output)
        return usage_error("--gcov names the output too; give one name");
    if (own->gcov_output)
        settings->output = own->gcov_output;
    if (is_for_llvm)
        settings->write.text |= !names_format(settings);
    else if (!names_format(settings) && (is_for_gcc || own->gcov_output))
        settings->write.format = "gcov";
    if (!is_for_llvm && !is_for_gcc)
        return NULL;
    if (is_for_gcc && !settings->output)
        settings->output = "fbdata.afdo";
    if (!settings->output)
        return usage_error("name the output file with --out");
    return own->recordings.count ? NULL : add_word(&own->recordings, "perf.data");
}

static struct profconv_error *run_convert(struct run *run)
{
    struct convert_settings *own = run->own;
    struct settings *settings = &run->settings;
    const struct words *operands = &run->operands;
    if (own->disassemble)
        return disassemble(run, own);
    TRY(take_autofdo_defaults(run, own));

    size_t named_inputs = own->recordings.count + own->sample_profiles.count;
    if (operands->count + named_inputs + (settings->output != NULL) != 2 ||
        (named_inputs && !settings->output))
        return usage_error("give one input and one output, as in `profconv perf.data app.prof`; "
                           "`profconv merge` takes more inputs");
    struct job job = {.output = settings->output ? settings->output : operands->items[1],
                      .input = named_inputs ? NULL : operands->items[0],
                      .symbol_order = own->symbol_order,
                      .prints_density = own->show_density};
    TRY(add_inputs(run, &own->recordings));
    TRY(add_inputs(run, &own->sample_profiles));
    if (job.input)
        TRY(profconv_inputs_add(run->inputs, job.input, 1));

    bool prints = own->show_mappings || own->show_density;
    if (prints && strcmp(job.output, "-") == 0 && !is_terminal("-") && !is_llvms_command_line(run))
        return usage_error("--%s would print into the profile; name a file as OUT",
                           own->show_density ? "show-density" : "show-mmap-events");
    if (prints)
        TRY(open_printed(run, NULL));
    if (own->show_mappings)
        observe_mappings(run, &own->mapping_printer);
    settings->job.refine_samples = own->sample_profiles.count > 0;
    if (!is_llvms_command_line(run))
        settings->job.flags = STRICT_JOB;
    return run_job(run, &job);
}

const struct command convert_command = {
    .name = "",
    .stands_in_for = TOOLS("llvm-profgen", "create_llvm_prof", "create_gcov"),
    .operands = "IN OUT",
    .summary = "convert a recording or a profile",
    .description =
        "IN is recognized by its content. OUT gets the form that compilers read, unless "
        "its extension or --format names another. The name - is standard input or output. "
        "llvm-profgen's options work too.",
    .examples =
        EXAMPLES({"profconv perf.data app.prof", "a profile for clang -fprofile-sample-use"},
                 {"profconv perf.data app.html", "a page on where the time goes"},
                 {"profconv app.prof -", "a profile as text"}),
    .groups = GROUPS(&input_options, &unit_options, &kind_options, &named_input_options,
                     &output_options, &out_options, &propeller_options, &format_options,
                     &declared_options, &binary_options, &debug_info_options, &recording_options,
                     &counting_options, &symbolizing_options, &printing_options, REFINING_GROUPS,
                     &disassembly_options, CLOSING_GROUPS),
    .own_size = sizeof(struct convert_settings),
    .run = run_convert,
};
