/* The commands that print a report: show and overlap. */
#include "run.h"

#include <unistd.h>

static struct profconv_error *open_report(struct run *run)
{
    struct settings *settings = &run->settings;
    const char *output = settings->output ? settings->output : "-";
    bool is_terminal = strcmp(output, "-") == 0 && isatty(STDOUT_FILENO);
    settings->print.color = uses_color(settings->color, is_terminal);
    settings->print.width = is_terminal ? terminal_width() : 0;
    settings->print.json |= settings->show_format == SHOW_JSON;
    return profconv_sink_open_file(output, &run->printed);
}

/* Loads an operand into the same place in run->profiles. */
static struct profconv_error *load(struct run *run, size_t index)
{
    /* A report prints a name as it is stored, and no compiler will look it up. */
    run->settings.read.check_names = PROFCONV_OFF;
    struct profconv_inputs *inputs = NULL;
    TRY(profconv_inputs_create(&inputs));
    struct profconv_error *error =
        profconv_inputs_add(inputs, run->settings.operands.items[index], 1);
    if (!error)
        error = profconv_load(run->session, inputs, &run->settings.job, &run->profiles[index]);
    profconv_inputs_destroy(inputs);
    return error;
}

static uint32_t listed_kind(const struct settings *settings, const struct profconv_profile *profile)
{
    static const uint32_t listed[] = {PROFCONV_SAMPLES, PROFCONV_COUNTERS, PROFCONV_HEAP};
    if (settings->kind || !settings->wants_llvm_listing)
        return settings->kind;
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        if (profconv_profile_kinds(profile) & listed[i])
            return listed[i];
    }
    return 0;
}

static struct profconv_error *describe(struct run *run, struct profconv_source *source)
{
    const struct profconv_format *format = NULL;
    TRY(profconv_format_detect(run->session, source, &run->settings.read, &format));
    if (!format->describe)
        return profconv_error_create(PROFCONV_ERROR_UNSUPPORTED,
                                     "%s: the format %s has no sections to list",
                                     profconv_source_name(source), format->name);
    return format->describe(run->session, source, run->printed);
}

static struct profconv_error *show_sections(struct run *run)
{
    struct profconv_source *source = NULL;
    TRY(profconv_source_open_file(run->session, run->settings.operands.items[0], &source));
    struct profconv_error *error = describe(run, source);
    profconv_source_close(source);
    return error;
}

struct profconv_error *run_show(struct run *run)
{
    struct settings *settings = &run->settings;
    if (settings->operands.count != 1)
        return usage_error("show takes one file");
    TRY(open_report(run));
    if (settings->show_sections)
        return show_sections(run);
    TRY(load(run, 0));
    settings->print.llvm_kind = listed_kind(settings, run->profiles[0]);
    if (settings->show_format == SHOW_YAML && settings->print.llvm_kind != PROFCONV_HEAP)
        return usage_error("--show-format=yaml is for heap profiles");
    return profconv_show(run->session, run->profiles[0], &settings->show, run->printed);
}

struct profconv_error *run_overlap(struct run *run)
{
    struct settings *settings = &run->settings;
    if (settings->operands.count != 2)
        return usage_error("overlap takes two files");
    if (settings->min_similarity > 100)
        return usage_error("--min-similarity is a percentage, at most 100");
    TRY(open_report(run));
    for (size_t i = 0; i < 2; i++) {
        TRY(load(run, i));
        if (settings->ignore_unique_suffix)
            TRY(profconv_drop_unique_suffixes(run->session, run->profiles[i]));
    }
    settings->print.llvm_kind = listed_kind(settings, run->profiles[0]);
    double similarity = 0;
    TRY(profconv_overlap(run->session, run->profiles[0], run->profiles[1], &settings->overlap,
                         run->printed, &similarity));
    /* The gate takes the figure as it is printed, to three decimals. */
    run->missed_gate = similarity * 100 + 0.0005 < settings->min_similarity;
    if (!run->missed_gate)
        return NULL;
    return profconv_error_create(PROFCONV_ERROR_MISMATCH,
                                 "the similarity, %.3f%%, is below --min-similarity=%g",
                                 similarity * 100, settings->min_similarity);
}
