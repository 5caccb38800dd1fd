/* The commands that write a profile: the plain conversion, and merge. */
#include "run.h"

#include <inttypes.h>
#include <unistd.h>

static struct profconv_error *on_outcome(void *data, const struct profconv_outcome *outcome)
{
    struct run *run = data;
    const struct settings *settings = &run->settings;
    /* A gate that cannot be checked must not pass in silence. */
    bool has_density = outcome->density >= 0;
    if ((settings->min_density > 0 && !has_density && !outcome->refusal) ||
        (settings->report && !has_density && !outcome->account))
        return usage_error(
            "--report and --min-density apply only when a recording becomes a profile");
    if (!settings->quiet && !outcome->refusal)
        TRY(console_outcome(&run->console, outcome, NULL));
    if (settings->report)
        TRY(console_outcome(&run->console, outcome, settings->report));
    if (!has_density)
        return NULL;
    if (settings->show_density) {
        struct profconv_number cutoff = settings->job.density_cutoff;
        profconv_sink_printf(
            run->printed,
            "Functions with density >= %.1f account for %.2f%% total sample counts.\n",
            outcome->density, cutoff.given ? (double)cutoff.value / 1e4 : 99.0);
    }
    run->missed_gate = outcome->density < settings->min_density;
    if (!run->missed_gate)
        return NULL;
    return profconv_error_create(
        PROFCONV_ERROR_EMPTY, "the density, %.1f, is below --min-density=%g; record more samples",
        outcome->density, settings->min_density);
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

static struct profconv_error *prepare_job(struct run *run)
{
    struct settings *settings = &run->settings;
    struct profconv_job_options *job = &settings->job;
    job->on_outcome = on_outcome;
    job->data = run;
    job->skip_bad_inputs = settings->failure_mode != FAIL_ON_ANY;
    job->refine_samples = settings->sample_profiles.count > 0;
    /* To llvm-profdata, heap profiles are instrumentation profiles too. */
    job->expected_kinds =
        settings->kind | (settings->kind == PROFCONV_COUNTERS ? PROFCONV_HEAP : 0);
    settings->transform.merged_base_profiles = settings->refine.merged_base_profiles;
    if (settings->skip_symbolization)
        settings->write.format = "unsymbolized";
    if (settings->write.format && strcmp(settings->write.format, "gcc") == 0)
        return usage_error(
            "--format=gcc is not supported, nor does LLVM write it; use create_gcov");
    if (settings->write.text && job->sample_format)
        return usage_error("--text and --%s ask for different formats", job->sample_format);
    if (settings->show_mappings || settings->show_density)
        TRY(profconv_sink_open_file("-", &run->printed));
    if (settings->show_mappings) {
        PROFCONV_INIT(run->mapping_printer);
        run->mapping_printer.data = run->printed;
        run->mapping_printer.consume_in_order = print_mappings;
        job->observer = &run->mapping_printer;
    }
    return NULL;
}

static struct profconv_error *add_all(struct profconv_inputs *inputs, const struct words *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        TRY(profconv_inputs_add(inputs, paths->items[i], 1));
    return NULL;
}

static struct profconv_error *merge_inputs(struct run *run)
{
    const struct settings *settings = &run->settings;
    const char *output = settings->output ? settings->output : "-";
    bool is_asked_for = settings->write.text || settings->write.format;
    if (!is_asked_for && (!settings->output || (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))))
        return usage_error("name the output file with -o, or print the profile with --text");
    return profconv_merge(run->session, run->inputs, output, &settings->job);
}

static struct profconv_error *disassemble(struct run *run)
{
    const struct settings *settings = &run->settings;
    if (settings->binaries.count != 1)
        return usage_error("--show-disassembly-only needs one --binary");
    struct profconv_binary *binary = NULL;
    TRY(profconv_sink_open_file("-", &run->printed));
    TRY(profconv_binary_open(run->session, settings->binaries.items[0], &settings->binary,
                             &binary));
    struct profconv_error *error =
        profconv_binary_disassemble(run->session, binary, &settings->disassembly, run->printed);
    profconv_binary_close(binary);
    return error;
}

struct profconv_error *run_convert(struct run *run)
{
    const struct settings *settings = &run->settings;
    const struct words *operands = &settings->operands;
    if (settings->disassemble)
        return disassemble(run);
    if (settings->disassembly.source_locations)
        return usage_error("--show-source-locations goes with --show-disassembly-only");
    TRY(prepare_job(run));

    size_t named_inputs = settings->recordings.count + settings->sample_profiles.count;
    if (operands->count + named_inputs + (settings->output != NULL) != 2 ||
        (named_inputs && !settings->output))
        return usage_error("give one input and one output, as in `profconv perf.data app.prof`; "
                           "`profconv merge` takes more inputs");
    if (named_inputs) {
        TRY(add_all(run->inputs, &settings->recordings));
        TRY(add_all(run->inputs, &settings->sample_profiles));
        return merge_inputs(run);
    }
    const char *output = settings->output ? settings->output : operands->items[1];
    return profconv_convert(run->session, operands->items[0], output, &settings->job);
}

static struct profconv_error *list_inputs(struct run *run)
{
    TRY(profconv_sink_open_file("-", &run->printed));
    for (size_t i = 0; i < profconv_inputs_count(run->inputs); i++)
        profconv_sink_printf(run->printed, "%" PRIu64 ",%s\n",
                             profconv_inputs_weight(run->inputs, i),
                             profconv_inputs_name(run->inputs, i));
    return NULL;
}

struct profconv_error *run_merge(struct run *run)
{
    const struct settings *settings = &run->settings;
    TRY(prepare_job(run));
    TRY(add_all(run->inputs, &settings->operands));
    for (size_t i = 0; i < settings->weighted_inputs.count; i++) {
        const char *entry = settings->weighted_inputs.items[i];
        size_t digits = strspn(entry, "0123456789");
        if (digits == 0 || entry[digits] != ',')
            return usage_error("--weighted-input takes WEIGHT,FILE, not '%s'", entry);
        TRY(profconv_inputs_add_weighted(run->inputs, entry));
    }
    for (size_t i = 0; i < settings->input_lists.count; i++)
        TRY(profconv_inputs_add_list(run->session, run->inputs, settings->input_lists.items[i]));
    return settings->list_inputs ? list_inputs(run) : merge_inputs(run);
}
